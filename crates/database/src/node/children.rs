use std::ops::Bound;

use imbl::OrdMap;
use imbl::ordmap::DiffItem;
use itertools::{Either, EitherOrBoth, Itertools};

use crate::{Key, Node};

/// Most objects are small, and a list holds those in a fraction of a tree's memory.
const MOST_IN_LIST: usize = 32;

/// None is empty.
#[derive(Debug, Clone)]
pub(crate) enum Children {
    Few(Vec<(Key, Node)>),
    Many(OrdMap<Key, Node>),
}

impl Default for Children {
    fn default() -> Self {
        Self::Few(Vec::new())
    }
}

impl Children {
    pub(super) fn new(mut entries: Vec<(Key, Node)>) -> Self {
        entries.reverse();
        entries.sort_by(|(left, _), (right, _)| left.cmp(right));
        entries.dedup_by(|(left, _), (right, _)| left == right);
        entries.retain(|(_, node)| node.exists());
        entries.shrink_to_fit();
        if entries.len() > MOST_IN_LIST { Self::Many(entries.into_iter().collect()) } else { Self::Few(entries) }
    }

    pub(super) fn len(&self) -> usize {
        match self {
            Self::Few(list) => list.len(),
            Self::Many(map) => map.len(),
        }
    }

    pub(super) fn get(&self, key: &Key) -> Option<&Node> {
        match self {
            Self::Few(list) => list.iter().find(|(own, _)| own == key).map(|(_, node)| node),
            Self::Many(map) => map.get(key),
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&Key, &Node)> {
        self.range((Bound::Unbounded, Bound::Unbounded))
    }

    pub(crate) fn range(&self, keys: (Bound<Key>, Bound<Key>)) -> impl DoubleEndedIterator<Item = (&Key, &Node)> {
        match self {
            Self::Few(list) => {
                let inside = list.iter().filter(move |(key, _)| std::ops::RangeBounds::contains(&keys, key));
                Either::Left(inside.map(|(key, node)| (key, node)))
            }
            Self::Many(map) => Either::Right(map.range(keys)),
        }
    }

    /// The child is moved out while it is edited, so that an edit of an unshared tree copies nothing.
    pub(super) fn edit(&mut self, key: &Key, edit: impl FnOnce(Node) -> Node) {
        match self {
            Self::Few(list) => {
                let found = list.binary_search_by(|(own, _)| own.cmp(key));
                let node = edit(found.map(|place| list.remove(place).1).unwrap_or_default());
                if node.exists() {
                    list.reserve_exact(1);
                    list.insert(found.unwrap_or_else(|place| place), (key.clone(), node));
                }
                if list.len() > MOST_IN_LIST {
                    *self = Self::Many(list.drain(..).collect());
                }
            }
            Self::Many(map) => match edit(map.get_mut(key).map(std::mem::take).unwrap_or_default()) {
                node if node.exists() => _ = map.insert(key.clone(), node),
                _ => _ = map.remove(key),
            },
        }
    }

    pub(super) fn diff<'a>(&'a self, newer: &'a Self) -> Vec<&'a Key> {
        if let (Self::Many(old), Self::Many(new)) = (self, newer) {
            let key = |(DiffItem::Add(key, _) | DiffItem::Remove(key, _) | DiffItem::Update { new: (key, _), .. })| key;
            return old.diff(new).map(key).collect();
        }
        let pairs = self.iter().merge_join_by(newer.iter(), |(old, _), (new, _)| old.cmp(new));
        let changed = pairs.filter(|pair| !matches!(pair, EitherOrBoth::Both((_, old), (_, new)) if old == new));
        changed.map(|pair| pair.reduce(|old, _| old).0).collect()
    }
}
