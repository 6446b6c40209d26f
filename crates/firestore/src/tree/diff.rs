//! What differs between two snapshots, at a cost that follows the difference.

use std::cmp::Ordering;

use super::{Node, Tree};
use crate::{Change, Doc};

#[derive(Clone, Copy)]
enum Part<'a> {
    Subtree(&'a Tree),
    Entry(&'a [u8], &'a Doc),
}

impl Tree {
    pub(crate) fn diff(&self, newer: &Self, report: &mut impl FnMut(Change)) {
        // What is left of each side, with the next part last.
        let (mut old, mut new) = (vec![Part::Subtree(self)], vec![Part::Subtree(newer)]);
        loop {
            let order = match (old.last().copied(), new.last().copied()) {
                (None, None) => return,
                (Some(Part::Subtree(left)), Some(Part::Subtree(right))) if left == right => Ordering::Equal,
                // Opening the larger first brings the two sides to the subtrees that they share.
                (Some(Part::Subtree(left)), Some(Part::Subtree(right))) if left.len < right.len => {
                    open(&mut new);
                    continue;
                }
                (Some(Part::Subtree(left)), Some(Part::Entry(key, _))) if left.starts_after(key) => Ordering::Greater,
                (Some(Part::Entry(key, _)), Some(Part::Subtree(right))) if right.starts_after(key) => Ordering::Less,
                (Some(Part::Subtree(_)), _) => {
                    open(&mut old);
                    continue;
                }
                (_, Some(Part::Subtree(_))) => {
                    open(&mut new);
                    continue;
                }
                (Some(Part::Entry(left, _)), Some(Part::Entry(right, _))) => left.cmp(right),
                (Some(_), None) => Ordering::Less,
                (None, Some(_)) => Ordering::Greater,
            };
            let take = |side: &mut Vec<Part<'_>>, is_next: bool| match side.pop_if(|_| is_next)? {
                Part::Entry(_, doc) => Some(doc.clone()),
                Part::Subtree(_) => None,
            };
            let change = Change { old: take(&mut old, order.is_le()), new: take(&mut new, order.is_ge()) };
            if change.old != change.new {
                report(change);
            }
        }
    }

    fn starts_after(&self, key: &[u8]) -> bool {
        self.iter().next().is_some_and(|(first, _)| first > key)
    }
}

/// Replaces the next part, a subtree, with its own parts.
fn open(side: &mut Vec<Part<'_>>) {
    let Some(Part::Subtree(tree)) = side.pop() else { return };
    match &*tree.node {
        Node::Branch(page) => side.extend(page.items().rev().map(Part::Subtree)),
        Node::Leaf(page) => {
            side.extend(
                (0..page.len()).rev().filter_map(|place| Some(Part::Entry(page.key(place), page.item(place)?))),
            );
        }
    }
}
