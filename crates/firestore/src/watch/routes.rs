//! Finds the targets that a change may affect. A query is filed under the index keys that it reads, so a changed
//! document needs one lookup for each shape of query, however many targets have that shape.

use std::ops::Range;

use foldhash::HashMap;

use super::{Target, WatchId};
use crate::index::put_position;
use crate::{Change, IndexShape, Scope};

#[derive(Debug, Default)]
pub(super) struct Routes {
    documents: HashMap<Box<str>, Vec<WatchId>>,
    queries: HashMap<Box<str>, HashMap<IndexShape, ByPrefix>>,
}

/// With each target, the span of the keys that it reads.
type ByPrefix = HashMap<Vec<u8>, Vec<(WatchId, Range<Vec<u8>>)>>;

impl Routes {
    pub(super) fn add(&mut self, id: WatchId, target: &Target) {
        match target {
            Target::Documents(paths) => {
                paths.iter().for_each(|path| self.documents.entry(Box::from(&**path)).or_default().push(id));
            }
            Target::Query(query) => {
                for (branch, shape) in query.branches() {
                    let Some((first, last)) = branch.ranges.first().zip(branch.ranges.last()) else { continue };
                    let shapes = self.queries.entry(query.scope().route().into()).or_default();
                    let targets = shapes.entry(shape.clone()).or_default().entry(branch.prefix.clone()).or_default();
                    targets.push((id, first.start.clone()..last.end.clone()));
                }
            }
        }
    }

    pub(super) fn remove(&mut self, id: WatchId, target: &Target) {
        match target {
            Target::Documents(paths) => {
                for path in paths.iter() {
                    prune(&mut self.documents, &**path, |ids| {
                        ids.retain(|other| *other != id);
                        ids.is_empty()
                    });
                }
            }
            Target::Query(query) => prune(&mut self.queries, query.scope().route(), |shapes| {
                for (branch, shape) in query.branches() {
                    prune(shapes, shape, |by_prefix| {
                        prune(by_prefix, &branch.prefix, |targets| {
                            targets.retain(|(other, _)| *other != id);
                            targets.is_empty()
                        });
                        by_prefix.is_empty()
                    });
                }
                shapes.is_empty()
            }),
        }
    }

    /// Calls `found`, perhaps more than once for a target. For a query it passes a position of the document.
    pub(super) fn find(&self, change: &Change, mut found: impl FnMut(WatchId, Option<&[u8]>)) {
        let path = change.path();
        self.documents.get(path).into_iter().flatten().for_each(|id| found(*id, None));

        let mut key = Vec::new();
        let shapes = Scope::routes_to(path).into_iter().filter_map(|route| self.queries.get(route)).flatten();
        for (shape, by_prefix) in shapes.filter(|(shape, _)| shape.scope.contains(path)) {
            for doc in change.sides() {
                shape.prefix.each(doc.fields(), &mut key, |key| {
                    let (Some(targets), prefix) = (by_prefix.get(key), key.len()) else { return };
                    if put_position(key, &shape.scope, &shape.columns, doc).is_some() {
                        let reading = targets.iter().filter(|(_, span)| span.contains(key));
                        reading.for_each(|(id, _)| found(*id, key.get(prefix..)));
                    }
                });
            }
        }
    }
}

/// Edits an entry, and removes it if `edit` says that it is now empty.
fn prune<K, Q, V>(map: &mut HashMap<K, V>, key: &Q, edit: impl FnOnce(&mut V) -> bool)
where
    K: std::borrow::Borrow<Q> + std::hash::Hash + Eq,
    Q: std::hash::Hash + Eq + ?Sized,
{
    if map.get_mut(key).is_some_and(edit) {
        map.remove(key);
    }
}
