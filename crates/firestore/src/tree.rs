//! A persistent ordered map from keys to documents: a collection, or an index.

use std::ops::{Bound, Range};

use imbl::OrdMap;
use imbl::ordmap::DiffItem;

use crate::key::Key;
use crate::{Change, Doc};

/// `==` asks whether two are the same snapshot.
#[derive(Debug, Clone, Default)]
pub(crate) struct Tree(OrdMap<Key, Doc>);

impl Tree {
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn get(&self, key: &[u8]) -> Option<&Doc> {
        self.0.get(key)
    }

    pub(crate) fn first(&self) -> Option<&Doc> {
        self.0.get_min().map(|(_, doc)| doc)
    }

    pub(crate) fn insert(&mut self, key: &[u8], doc: Doc) {
        self.0.insert(Key::new(key), doc);
    }

    pub(crate) fn remove(&mut self, key: &[u8]) {
        self.0.remove(key);
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&[u8], &Doc)> {
        self.0.iter().map(|(key, doc)| (key.as_bytes(), doc))
    }

    pub(crate) fn range<'a>(
        &'a self,
        keys: &Range<Vec<u8>>,
        backwards: bool,
    ) -> impl Iterator<Item = (&'a [u8], &'a Doc)> + use<'a> {
        let end = (&keys.end).max(&keys.start);
        let bounds = (Bound::Included(keys.start.as_slice()), Bound::Excluded(end.as_slice()));
        let mut entries = self.0.range::<_, [u8]>(bounds);
        std::iter::from_fn(move || if backwards { entries.next_back() } else { entries.next() })
            .map(|(key, doc)| (key.as_bytes(), doc))
    }

    pub(crate) fn count(&self, keys: &Range<Vec<u8>>) -> usize {
        self.range(keys, false).count()
    }

    pub(crate) fn diff(&self, newer: &Self, report: &mut impl FnMut(Change)) {
        for item in self.0.diff(&newer.0) {
            let (old, new) = match item {
                DiffItem::Add(_, new) => (None, Some(new)),
                DiffItem::Update { old: (_, old), new: (_, new) } => (Some(old), Some(new)),
                DiffItem::Remove(_, old) => (Some(old), None),
            };
            report(Change { old: old.cloned(), new: new.cloned() });
        }
    }
}

/// The entries must be in order.
impl FromIterator<(Key, Doc)> for Tree {
    fn from_iter<I: IntoIterator<Item = (Key, Doc)>>(entries: I) -> Self {
        Self(entries.into_iter().collect())
    }
}

impl PartialEq for Tree {
    fn eq(&self, other: &Self) -> bool {
        self.0.ptr_eq(&other.0)
    }
}
