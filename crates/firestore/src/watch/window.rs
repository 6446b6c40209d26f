//! The results of a live query that has a limit or an offset.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Delta, Target, deltas};
use crate::{Change, Doc, Query, Store};

#[derive(Debug)]
pub(super) struct Window {
    query: Arc<Query>,
    results: BTreeMap<Vec<u8>, Doc>,
    /// The last result's position, when the window is full. Nothing beyond it matters.
    edge: Option<Vec<u8>>,
}

impl Window {
    pub(super) fn of(target: &Target, store: &Store) -> Option<Self> {
        let Target::Query(query) = target else { return None };
        (query.spec().limit.is_some() || query.spec().offset > 0).then(|| {
            let mut window = Self { query: query.clone(), results: BTreeMap::new(), edge: None };
            window.fill(store, None);
            window
        })
    }

    pub(super) fn reaches(&self, position: &[u8]) -> bool {
        let backwards = self.query.is_backwards();
        self.edge.as_deref().is_none_or(|edge| if backwards { position >= edge } else { position <= edge })
    }

    pub(super) fn apply(&mut self, changes: &[&Change], store: &Store) -> Vec<Delta> {
        // Any change ahead of an offset shifts every result.
        if self.query.spec().offset > 0 {
            let before: Vec<_> = std::mem::take(&mut self.results).into_values().collect();
            return deltas(&before, &self.fill(store, None), store);
        }

        let old = changes.iter().filter_map(|change| self.query.position(change.old.as_ref()?));
        let mut departed: Vec<Doc> = old.filter_map(|position| self.results.remove(&position)).collect();
        let new = changes.iter().filter_map(|change| change.new.as_ref());
        let matching = new.filter_map(|doc| Some((self.query.position_of_match(doc)?, doc.clone())));
        let mut arrived: BTreeMap<_, _> = matching.filter(|(position, _)| self.reaches(position)).collect();
        self.results.extend(arrived.clone());

        while self.results.len() > self.limit() {
            let last = if self.query.is_backwards() { self.results.pop_first() } else { self.results.pop_last() };
            departed.extend(last.filter(|(position, _)| arrived.remove(position).is_none()).map(|(_, doc)| doc));
        }
        let mut arrived: Vec<Doc> = arrived.into_values().collect();
        match self.edge.take() {
            Some(edge) if self.results.len() < self.limit() => arrived.extend(self.fill(store, Some(&edge))),
            _ => self.find_edge(),
        }
        deltas(&departed, &arrived, store)
    }

    /// Reads from the index until the window is full, and returns what it added.
    fn fill(&mut self, store: &Store, after: Option<&[u8]>) -> Vec<Doc> {
        let added = self.query.run_after(store, after, Some(self.limit() - self.results.len())).documents;
        self.results.extend(added.iter().filter_map(|doc| Some((self.query.position(doc)?, doc.clone()))));
        self.find_edge();
        added
    }

    fn find_edge(&mut self) {
        let mut positions = self.results.keys();
        let last = if self.query.is_backwards() { positions.next() } else { positions.next_back() };
        self.edge = last.filter(|_| self.results.len() == self.limit()).cloned();
    }

    fn limit(&self) -> usize {
        self.query.spec().limit.unwrap_or(usize::MAX)
    }
}
