//! What a request or a transaction touches, and when two of them conflict.

use std::sync::Arc;

use foldhash::HashSet;

use crate::{Change, Query, Scope};

#[derive(Debug, Clone, Default)]
pub(super) struct Locks {
    pub(super) documents: HashSet<Box<str>>,
    /// A query locks all that could match it, so that no phantom appears.
    pub(super) queries: Vec<Arc<Query>>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Footprint {
    pub(super) shared: Locks,
    pub(super) exclusive: Locks,
    pub(super) changes: Vec<Change>,
}

impl Locks {
    pub(super) fn extend(&mut self, other: Self) {
        self.documents.extend(other.documents);
        self.queries.extend(other.queries);
    }

    pub(super) fn sees(&self, change: &Change) -> bool {
        self.documents.contains(change.path())
            || self.queries.iter().any(|query| change.sides().any(|doc| query.matches(doc)))
    }

    fn overlaps(&self, other: &Self) -> bool {
        let reaches = |one: &Self, other: &Self| {
            one.queries.iter().any(|query| other.documents.iter().any(|path| query.scope().contains(path)))
        };
        !self.documents.is_disjoint(&other.documents)
            || reaches(self, other)
            || reaches(other, self)
            || self.queries.iter().any(|own| other.queries.iter().any(|query| may_overlap(own.scope(), query.scope())))
    }
}

fn may_overlap(left: &Scope, right: &Scope) -> bool {
    let nested = left.prefix().starts_with(right.prefix()) || right.prefix().starts_with(left.prefix());
    nested && left.collection_id().zip(right.collection_id()).is_none_or(|(left, right)| left == right)
}

impl Footprint {
    pub(super) fn conflicts_with(&self, other: &Self) -> bool {
        self.disturbs(other) || other.disturbs(self)
    }

    fn disturbs(&self, other: &Self) -> bool {
        [&other.shared, &other.exclusive]
            .into_iter()
            .any(|locks| self.exclusive.overlaps(locks) || self.changes.iter().any(|change| locks.sees(change)))
    }

    /// All of it, as locks.
    pub(super) fn into_locks(self) -> Locks {
        let mut locks = self.exclusive;
        locks.extend(self.shared);
        locks.documents.extend(self.changes.iter().map(|change| change.path().into()));
        locks
    }
}
