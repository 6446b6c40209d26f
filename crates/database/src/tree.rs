//! One database's data, with its listeners and indexes.
//!
//! Those are kept in a trie of locations. A commit walks the trie along what changed, so it never visits a listener or
//! an index that it cannot affect.

use std::collections::{BTreeMap, HashMap};

use crate::index::Indexes;
use crate::view::{Edit, View};
use crate::{Key, Node, Path, Query, Update, Write};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WatchId(u64);

#[derive(Debug, Default)]
pub struct Tree {
    root: Node,
    locations: Location,
    last_id: u64,
}

#[derive(Debug, Default)]
struct Location {
    children: HashMap<Key, Location>,
    views: BTreeMap<WatchId, View>,
    indexes: Indexes,
}

impl Tree {
    pub fn root(&self) -> &Node {
        &self.root
    }

    pub fn get(&mut self, path: &Path, query: Query) -> Node {
        let node = self.root.at(path);
        if query.is_whole() {
            return node.clone();
        }
        self.locations.visit(path, |location| View::new(query, node, &mut location.indexes).1)
    }

    /// With the data that the listener starts with.
    pub fn watch(&mut self, path: &Path, query: Query) -> (WatchId, Node) {
        self.last_id += 1;
        let (id, node) = (WatchId(self.last_id), self.root.at(path));
        self.locations.visit(path, |location| {
            let (view, data) = View::new(query, node, &mut location.indexes);
            location.views.insert(id, view);
            (id, data)
        })
    }

    pub fn unwatch(&mut self, path: &Path, id: WatchId) {
        self.locations.visit(path, |location| location.views.remove(&id));
    }

    /// `root` must be what `write` makes of the present one. Returns what each affected listener must be told.
    pub fn commit(&mut self, write: &Write, root: Node) -> Vec<(WatchId, Update)> {
        let (old, mut updates) = (std::mem::replace(&mut self.root, root), Vec::new());
        self.locations.apply(write, &mut Vec::new(), (&old, &self.root), &mut updates);
        updates
    }
}

impl Location {
    /// A location that is left with nothing in it is removed.
    fn visit<T>(&mut self, path: &[Key], visit: impl FnOnce(&mut Self) -> T) -> T {
        let Some((key, rest)) = path.split_first() else { return visit(self) };
        let child = self.children.entry(key.clone()).or_default();
        let outcome = child.visit(rest, visit);
        if child.is_unused() {
            self.children.remove(key);
        }
        outcome
    }

    fn is_unused(&self) -> bool {
        self.children.is_empty() && self.views.is_empty() && self.indexes.is_empty()
    }

    fn apply(
        &mut self,
        write: &Write,
        path: &mut Vec<Key>,
        (old, new): (&Node, &Node),
        updates: &mut Vec<(WatchId, Update)>,
    ) {
        if old == new || self.is_unused() {
            return;
        }
        let changed = old.changed_children(new);
        self.indexes.apply(old, new, &changed);
        if changed.is_empty() && old.value() == new.value() && old.priority() == new.priority() {
            return;
        }
        let edit = Edit { write, path, old, new, changed: &changed };
        updates
            .extend(self.views.iter_mut().filter_map(|(id, view)| Some((*id, view.apply(&edit, &mut self.indexes)?))));

        let priority = Key::unchecked(crate::path::PRIORITY);
        for key in changed.into_iter().chain([&priority]) {
            let Some(child) = self.children.get_mut(key) else { continue };
            path.push(key.clone());
            child.apply(write, path, (old.child(key), new.child(key)), updates);
            path.pop();
            if child.is_unused() {
                self.children.remove(key);
            }
        }
    }
}
