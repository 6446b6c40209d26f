//! Running a query.

use std::cell::Cell;
use std::ops::{ControlFlow, Range};

use itertools::Itertools;

use super::Query;
use crate::tree::Tree;
use crate::{Doc, Result, Store, key, require};

#[derive(Debug, Default)]
pub struct Results {
    pub documents: Vec<Doc>,
    /// How many the offset passed over.
    pub skipped: usize,
    pub index_entries_read: usize,
}

impl Query {
    pub fn run(&self, store: &Store) -> Results {
        self.run_after(store, None, self.spec.limit)
    }

    /// Goes on from a [`Self::position`], with another limit.
    pub fn run_after(&self, store: &Store, position: Option<&[u8]>, limit: Option<usize>) -> Results {
        let mut documents = Vec::with_capacity(limit.unwrap_or(0).min(64));
        let (skipped, index_entries_read) = self.visit(store, position, limit, |doc| documents.push(doc.clone()));
        Results { documents, skipped, index_entries_read }
    }

    /// At most `count` results that cut all of them into equal parts.
    pub fn partition(&self, store: &Store, count: usize) -> Result<Vec<Doc>> {
        let spec = &self.spec;
        let is_plain = spec.filter.is_none() && spec.start.is_none() && spec.end.is_none() && spec.limit.is_none();
        require!(
            spec.scope.collection().is_none()
                && self.columns.is_empty()
                && !self.backwards
                && is_plain
                && spec.offset == 0,
            "A partition query must be a collection group ordered by __name__ ascending, with no filter, cursor, limit \
             or offset."
        );
        require!(count > 0, "partition_count must be positive.");
        let all = self.run(store).documents;
        let parts = all.len().min(count.saturating_add(1));
        Ok((1..parts).filter_map(|part| all.get(part * all.len() / parts).cloned()).collect())
    }

    /// Returns how many results the offset passed over, and how many index entries were read.
    pub(super) fn visit(
        &self,
        store: &Store,
        after: Option<&[u8]>,
        limit: Option<usize>,
        mut visit: impl FnMut(&Doc),
    ) -> (usize, usize) {
        let (offset, mut seen) = (self.spec.offset, 0);
        let end = match limit {
            Some(0) => return (0, 0),
            Some(limit) => offset.saturating_add(limit),
            None => usize::MAX,
        };
        let entries = self.scan(store, &self.positions_after(after), |doc| {
            seen += 1;
            if seen > offset {
                visit(doc);
            }
            if seen < end { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        (seen.min(offset), entries)
    }

    /// The number of matches, if the indexes alone can tell.
    pub(super) fn count_entries(&self, store: &Store) -> Option<usize> {
        let exact = self.branches.iter().all(|branch| !branch.has_residual());
        let disjoint = match self.shapes.as_slice() {
            _ if self.branches.len() == 1 => true,
            [shape] => shape.prefix.contains.is_none() && self.branches.iter().map(|it| &it.prefix).all_unique(),
            _ => false,
        };
        (exact && disjoint).then(|| {
            let branches = self.branches.iter().zip(self.trees(store));
            branches
                .map(|(it, tree)| it.ranges_within(&self.bounds).iter().map(|keys| tree.count(keys)).sum::<usize>())
                .sum()
        })
    }

    fn positions_after(&self, position: Option<&[u8]>) -> Range<Vec<u8>> {
        let Range { start, end } = self.bounds.clone();
        match position.map(<[u8]>::to_vec) {
            None => start..end,
            Some(position) if self.backwards => start..end.min(position),
            Some(position) => start.max(key::after(position))..end,
        }
    }

    fn scan(&self, store: &Store, positions: &Range<Vec<u8>>, visit: impl FnMut(&Doc) -> ControlFlow<()>) -> usize {
        let (trees, entries, backwards) = (self.trees(store), &Cell::new(0), self.backwards);
        let streams = self.branches.iter().zip(&trees).map(|(branch, tree)| {
            let (mut ranges, mut scratch) = (branch.ranges_within(positions), Vec::new());
            if backwards {
                ranges.reverse();
            }
            ranges
                .into_iter()
                .flat_map(move |keys| tree.range(&keys, backwards))
                .inspect(move |_| entries.set(entries.get() + 1))
                .filter(move |(_, doc)| branch.passes_residual(self.scope(), doc, &mut scratch))
                .map(|(key, doc)| (key.get(branch.prefix.len()..).unwrap_or_default(), doc))
        });
        // A merge reads one match ahead in each branch, which a single branch has no need to.
        _ = if self.branches.len() == 1 {
            streams.flatten().map(|(_, doc)| doc).try_for_each(visit)
        } else {
            let merged = streams.kmerge_by(|(left, _), (right, _)| if backwards { left > right } else { left < right });
            merged.map(|(_, doc)| doc).dedup().try_for_each(visit)
        };
        entries.get()
    }

    /// One for each branch.
    fn trees(&self, store: &Store) -> Vec<Tree> {
        let mut shared: Vec<Option<Tree>> = vec![None; self.shapes.len()];
        let trees = self.branches().map(|(branch, shape)| match (&branch.only, shared.get_mut(branch.shape)) {
            (Some(path), _) => shape.tree_of(store.get(path).filter(|_| self.scope().contains(path)).into_iter()),
            (None, Some(tree)) => tree.get_or_insert_with(|| store.tree(shape)).clone(),
            (None, None) => Tree::default(),
        });
        trees.collect()
    }
}
