//! What one listener has, and what it must be told after a write.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Included};
use std::ops::RangeBounds;

use crate::index::{Indexes, Row};
use crate::query::{Position, Span};
use crate::{Key, Node, Path, Query, Write};

/// One write, as one listener sees it. Paths start at the root.
#[derive(Debug, Clone, PartialEq)]
pub enum Update {
    Put(Path, Node),
    /// New values for paths under this one.
    Patch(Path, Vec<(Path, Node)>),
}

#[derive(Debug)]
pub(crate) struct View {
    query: Query,
    span: Span,
    /// The results, if there is a limit. Without one, a child's own change tells whether it enters or leaves.
    window: BTreeSet<Position>,
}

/// What a write did to one location.
pub(crate) struct Edit<'a> {
    pub(crate) write: &'a Write,
    pub(crate) path: &'a [Key],
    pub(crate) old: &'a Node,
    pub(crate) new: &'a Node,
    pub(crate) changed: &'a [&'a Key],
}

impl View {
    /// With the data that it starts with.
    pub(crate) fn new(query: Query, node: &Node, indexes: &mut Indexes) -> (Self, Node) {
        let mut view = Self { span: query.span(), query, window: BTreeSet::new() };
        if view.query.is_whole() {
            return (view, node.clone());
        }
        let rows = view.fill(node, view.span.clone(), indexes);
        (view, rows.into_iter().filter_map(|(position, child)| Some((position.key()?.clone(), child))).collect())
    }

    pub(crate) fn apply(&mut self, edit: &Edit<'_>, indexes: &mut Indexes) -> Option<Update> {
        if self.query.is_whole() {
            return Some(edit.as_written());
        }
        let told = if self.query.limit.is_some() { self.move_window(edit, indexes) } else { self.filter(edit) };
        let told: Vec<_> = told.into_iter().map(|(key, node)| (Path::from([key].as_slice()), node)).collect();
        (!told.is_empty()).then(|| Update::Patch(edit.path.into(), told))
    }

    fn filter(&self, edit: &Edit<'_>) -> BTreeMap<Key, Node> {
        let inside = |key, parent: &Node| self.query.order.position_in(&self.span, key, parent.child(key)).is_some();
        let told = edit.changed.iter().filter_map(|key| match (inside(key, edit.old), inside(key, edit.new)) {
            (_, true) => Some(((*key).clone(), edit.new.child(key).clone())),
            (was_inside, false) => was_inside.then(|| ((*key).clone(), Node::default())),
        });
        told.collect()
    }

    fn move_window(&mut self, edit: &Edit<'_>, indexes: &mut Indexes) -> BTreeMap<Key, Node> {
        let (order, from_end) = (self.query.order.clone(), self.query.is_from_end());
        // A full window cannot be reached from beyond its far edge, except by refilling it from there.
        let far_edge = if from_end { self.window.first() } else { self.window.last() };
        let far_edge = far_edge.filter(|_| self.window.len() == self.query.most()).cloned();
        let (mut reach, mut beyond) = (self.span.clone(), self.span.clone());
        match (far_edge.clone(), from_end) {
            (Some(edge), true) => (reach.0, beyond.1) = (Included(edge.clone()), Excluded(edge)),
            (Some(edge), false) => (reach.1, beyond.0) = (Included(edge.clone()), Excluded(edge)),
            (None, _) => {}
        }

        let (mut left, mut entered) = (BTreeSet::new(), BTreeMap::new());
        for key in edit.changed {
            if self.window.remove(&order.position(key, edit.old.child(key))) {
                left.insert((*key).clone());
            }
            let child = edit.new.child(key);
            if let Some(position) = order.position_in(&self.span, key, child).filter(|it| reach.contains(it)) {
                self.window.insert(position);
                entered.insert((*key).clone(), child.clone());
            }
        }
        while self.window.len() > self.query.most() {
            let last = if from_end { self.window.pop_first() } else { self.window.pop_last() };
            left.extend(last.and_then(|it| it.key().cloned()).filter(|key| entered.remove(key).is_none()));
        }
        if far_edge.is_some() && self.window.len() < self.query.most() {
            let rows = self.fill(edit.new, beyond, indexes).into_iter();
            entered.extend(rows.filter_map(|(position, child)| Some((position.key()?.clone(), child))));
        }
        left.into_iter().map(|key| (key, Node::default())).chain(entered).collect()
    }

    /// Reads from the index until the window is full, and returns what it added.
    fn fill(&mut self, node: &Node, span: Span, indexes: &mut Indexes) -> Vec<Row> {
        let room = self.query.most() - self.window.len();
        let rows = indexes.read(node, &self.query.order, span, self.query.is_from_end(), room);
        if self.query.limit.is_some() {
            self.window.extend(rows.iter().map(|(position, _)| position.clone()));
        }
        rows
    }
}

impl Edit<'_> {
    /// The part of the write that falls under this location, in the form that it was made.
    fn as_written(&self) -> Update {
        let Self { write, path, new, .. } = *self;
        let base = if write.path().len() > path.len() { &**write.path() } else { path };
        let under = write.paths().filter(|written| written.len() > base.len() && written.starts_with(base));
        let node = new.at(base.get(path.len()..).unwrap_or_default());
        let relative = under.filter_map(|written| written.get(base.len()..));
        let parts: Vec<_> = relative.map(|relative| (relative.into(), node.at(relative).clone())).collect();
        if parts.is_empty() { Update::Put(base.into(), node.clone()) } else { Update::Patch(base.into(), parts) }
    }
}
