//! Live targets. A commit is matched only against those that it can affect, and none runs its query again.

mod routes;
mod window;

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use self::routes::Routes;
use self::window::Window;
use crate::{Change, Doc, DocumentPath, Query, Store};

#[derive(Debug, Clone)]
pub enum Target {
    /// Distinct paths.
    Documents(Arc<[DocumentPath]>),
    Query(Arc<Query>),
}

/// What happened to one document, as one target sees it.
#[derive(Debug, Clone, PartialEq)]
pub enum Delta {
    /// It is a result, and is new or changed.
    Result(Doc),
    /// The last version of a result that was deleted.
    Deleted(Doc),
    /// The new version of a result that changed and is one no longer.
    Left(Doc),
    /// An unchanged result that others have pushed past the limit.
    Displaced(Doc),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WatchId(u64);

#[derive(Debug, Default)]
pub struct Watchers {
    views: HashMap<WatchId, View>,
    routes: Routes,
    last_id: u64,
}

/// Without a limit or an offset, a change alone tells whether it enters or leaves, so nothing is kept.
#[derive(Debug)]
struct View {
    target: Target,
    window: Option<Window>,
}

impl Delta {
    pub fn doc(&self) -> &Doc {
        let (Self::Result(doc) | Self::Deleted(doc) | Self::Left(doc) | Self::Displaced(doc)) = self;
        doc
    }
}

impl Target {
    pub fn results(&self, store: &Store) -> Vec<Doc> {
        match self {
            Self::Documents(paths) => paths.iter().filter_map(|path| store.get(path).cloned()).collect(),
            Self::Query(query) => query.run(store).documents,
        }
    }

    /// What a listener that has the results in `old` must be told to have those in `new`, and how many those are.
    pub fn deltas(&self, old: &Store, new: &Store) -> (Vec<Delta>, usize) {
        let results = self.results(new);
        (deltas(&self.results(old), &results, new), results.len())
    }

    /// A test of whether a path may be among the results, which takes no longer for a target that names many.
    pub fn path_filter(&self) -> impl Fn(&str) -> bool {
        let named: HashSet<&str> = match self {
            Self::Documents(paths) => paths.iter().map(|path| &**path).collect(),
            Self::Query(_) => HashSet::default(),
        };
        move |path| match self {
            Self::Documents(_) => named.contains(path),
            Self::Query(query) => query.scope().contains(path),
        }
    }
}

impl Watchers {
    pub fn add(&mut self, target: Target, store: &Store) -> WatchId {
        self.last_id += 1;
        let id = WatchId(self.last_id);
        self.routes.add(id, &target);
        self.views.insert(id, View { window: Window::of(&target, store), target });
        id
    }

    pub fn remove(&mut self, id: WatchId) {
        if let Some(view) = self.views.remove(&id) {
            self.routes.remove(id, &view.target);
        }
    }

    /// What each affected target must be told of a commit. `store` has the commit in it.
    pub fn apply(&mut self, changes: &[Change], store: &Store) -> Vec<(WatchId, Vec<Delta>)> {
        let mut affected: BTreeMap<WatchId, Vec<&Change>> = BTreeMap::new();
        for change in changes.iter().take_while(|_| !self.views.is_empty()) {
            self.routes.find(change, |id, position| {
                let window = self.views.get(&id).and_then(|view| view.window.as_ref());
                if window.zip(position).is_none_or(|(window, position)| window.reaches(position)) {
                    let own = affected.entry(id).or_default();
                    own.extend(own.last().is_none_or(|last| !std::ptr::eq(*last, change)).then_some(change));
                }
            });
        }
        let told = affected.into_iter().filter_map(|(id, own)| Some((id, self.views.get_mut(&id)?.apply(&own, store))));
        told.filter(|(_, deltas)| !deltas.is_empty()).collect()
    }

    /// As [`Self::apply`], for a commit that replaced the whole store.
    pub fn replace(&mut self, old: &Store, new: &Store) -> Vec<(WatchId, Vec<Delta>)> {
        let told = self.views.iter_mut().map(|(id, view)| {
            view.window = Window::of(&view.target, new);
            (*id, view.target.deltas(old, new).0)
        });
        told.filter(|(_, deltas)| !deltas.is_empty()).collect()
    }
}

impl View {
    fn apply(&mut self, changes: &[&Change], store: &Store) -> Vec<Delta> {
        if let Some(window) = &mut self.window {
            return window.apply(changes, store);
        }
        let is_result = |doc: &&Doc| if let Target::Query(query) = &self.target { query.matches(doc) } else { true };
        let delta = |Change { old, new }: &Change| match new.as_ref().filter(is_result) {
            Some(new) => Some(Delta::Result(new.clone())),
            None => old.as_ref().filter(is_result).map(|old| departure(old, new.as_ref())),
        };
        changes.iter().copied().filter_map(delta).collect()
    }
}

fn deltas(before: &[Doc], after: &[Doc], store: &Store) -> Vec<Delta> {
    let old: HashMap<&str, &Doc> = before.iter().map(|doc| (doc.path(), doc)).collect();
    let staying: HashSet<&str> = after.iter().map(Doc::path).collect();
    let departed = before.iter().filter(|doc| !staying.contains(doc.path()));
    let arrived = after.iter().filter(|doc| old.get(doc.path()) != Some(doc));
    departed.map(|doc| departure(doc, store.get(doc.path()))).chain(arrived.cloned().map(Delta::Result)).collect()
}

fn departure(old: &Doc, stored: Option<&Doc>) -> Delta {
    match stored {
        None => Delta::Deleted(old.clone()),
        Some(stored) if stored == old => Delta::Displaced(old.clone()),
        Some(stored) => Delta::Left(stored.clone()),
    }
}
