//! One location's children in other orders than their keys'. An index is built for the first query that needs it, and
//! writes keep it current. `.indexOn` only decides what production would refuse.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Included, Unbounded};
use std::ops::RangeBounds;

use crate::query::{Position, Span};
use crate::{Key, Node, Order};

/// Fewer children than this are just sorted.
const LEAST_TO_INDEX: usize = 64;
/// The least recently used one goes when a location would have more.
const MOST_INDEXES: usize = 8;

pub(crate) type Row = (Position, Node);

/// The most recently used is last.
#[derive(Debug, Default)]
pub(crate) struct Indexes(Vec<(Order, BTreeMap<Position, Node>)>);

impl Indexes {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn apply(&mut self, old: &Node, new: &Node, changed: &[&Key]) {
        // Building it again, if it is ever needed, costs less than this much upkeep.
        if new.child_count() < LEAST_TO_INDEX.max(changed.len()) {
            self.0.clear();
        }
        for (order, index) in &mut self.0 {
            for key in changed {
                index.remove(&order.position(key, old.child(key)));
                index.extend(
                    Some(new.child(key)).filter(|it| it.exists()).map(|it| (order.position(key, it), it.clone())),
                );
            }
        }
    }

    /// Up to `most` children of `parent` in `span`, starting from either end.
    pub(crate) fn read(&mut self, parent: &Node, order: &Order, span: Span, from_end: bool, most: usize) -> Vec<Row> {
        let Some(children) = parent.branch().filter(|_| !is_empty(&span)) else { return Vec::new() };
        let row = |(key, child): (&Key, &Node)| (order.position(key, child), child.clone());
        if *order == Order::Key {
            // A bound with no key is at one extreme, where it leaves out either all or nothing.
            let key = |edge: &std::ops::Bound<Position>| match edge.as_ref().map(Position::key) {
                Included(Some(key)) => Included(key.clone()),
                Excluded(Some(key)) => Excluded(key.clone()),
                _ => Unbounded,
            };
            let mut rows = take(children.range((key(&span.0), key(&span.1))).map(row), from_end, most);
            rows.retain(|(position, _)| span.contains(position));
            return rows;
        }

        let known = self.0.iter().position(|(own, _)| own == order).map(|place| self.0.remove(place).1);
        let index = known.unwrap_or_else(|| parent.children().map(row).collect());
        let rows = take(index.range(span).map(|(position, child)| (position.clone(), child.clone())), from_end, most);
        if index.len() >= LEAST_TO_INDEX {
            self.0.drain(..(self.0.len() + 1).saturating_sub(MOST_INDEXES));
            self.0.push((order.clone(), index));
        }
        rows
    }
}

fn take(rows: impl DoubleEndedIterator<Item = Row>, from_end: bool, most: usize) -> Vec<Row> {
    if from_end { rows.rev().take(most).collect() } else { rows.take(most).collect() }
}

fn is_empty(span: &Span) -> bool {
    match span {
        (Included(start), Included(end)) => start > end,
        (Included(start) | Excluded(start), Included(end) | Excluded(end)) => start >= end,
        _ => false,
    }
}
