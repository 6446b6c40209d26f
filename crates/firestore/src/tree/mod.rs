//! A persistent B+ tree from keys to documents: a collection, or an index.
//!
//! General persistent maps lack three things that this has: subtree sizes, so that counting a range does not walk it;
//! keys packed in their page, with no allocation each; and a bulk load that fills its pages.

mod diff;
mod page;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::Arc;

use self::page::Page;
use crate::Doc;

/// A clone is a snapshot. A change copies only the pages on its path that a snapshot shares.
#[derive(Debug, Clone, Default)]
pub(crate) struct Tree {
    node: Arc<Node>,
    len: usize,
}

/// Only the root may be empty.
#[derive(Debug, Clone)]
enum Node {
    Leaf(Page<Doc>),
    /// A child's key is above all those before it and not above any in it. The first child's is not used.
    Branch(Page<Tree>),
}

impl Default for Node {
    fn default() -> Self {
        Self::Leaf(Page::default())
    }
}

/// Whether two are the same snapshot.
impl PartialEq for Tree {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.node, &other.node)
    }
}

impl Tree {
    /// The keys must ascend.
    pub(crate) fn from_sorted<'a>(entries: impl IntoIterator<Item = (&'a [u8], Doc)>) -> Self {
        let mut level = Self::level(Page::pack(entries), Node::Leaf);
        while level.len() > 1 {
            level = Self::level(Page::pack(level), Node::Branch);
        }
        level.pop().map(|(_, root)| root).unwrap_or_default()
    }

    fn level<T>(pages: Vec<Page<T>>, node: fn(Page<T>) -> Node) -> Vec<(Vec<u8>, Self)> {
        pages.into_iter().map(|page| (page.key(0).to_vec(), Self::of(node(page)))).collect()
    }

    fn of(node: Node) -> Self {
        let len = match &node {
            Node::Leaf(page) => page.len(),
            Node::Branch(page) => page.items().map(|child| child.len).sum(),
        };
        Self { node: Arc::new(node), len }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn get(&self, key: &[u8]) -> Option<&Doc> {
        match &*self.node {
            Node::Leaf(page) => page.item(page.search(key).ok()?),
            Node::Branch(page) => page.item(page.child_for(key))?.get(key),
        }
    }

    pub(crate) fn first(&self) -> Option<&Doc> {
        self.leaf_with(0)?.0.item(0)
    }

    /// Replaces any entry with this key.
    pub(crate) fn insert(&mut self, key: &[u8], doc: Doc) {
        if let Some((separator, right)) = self.insert_and_split(key, doc) {
            let mut root = Page::default();
            root.insert(0, &[], std::mem::take(self));
            root.insert(1, &separator, right);
            *self = Self::of(Node::Branch(root));
        }
    }

    pub(crate) fn remove(&mut self, key: &[u8]) {
        self.remove_below(key);
        while let Node::Branch(page) = &*self.node
            && page.len() <= 1
        {
            *self = page.item(0).cloned().unwrap_or_default();
        }
    }

    pub(crate) fn iter(&self) -> Entries<'_> {
        Entries { tree: self, ranks: 0..self.len, backwards: false, leaf: None }
    }

    pub(crate) fn range<'a>(&'a self, keys: &Range<Vec<u8>>, backwards: bool) -> Entries<'a> {
        Entries { tree: self, ranks: self.ranks(keys), backwards, leaf: None }
    }

    pub(crate) fn count(&self, keys: &Range<Vec<u8>>) -> usize {
        self.ranks(keys).len()
    }

    fn ranks(&self, keys: &Range<Vec<u8>>) -> Range<usize> {
        self.rank(&keys.start)..self.rank(&keys.end)
    }

    /// How many keys are below `key`.
    fn rank(&self, key: &[u8]) -> usize {
        match &*self.node {
            Node::Leaf(page) => page.search(key).unwrap_or_else(|place| place),
            Node::Branch(page) => {
                let place = page.child_for(key);
                let before: usize = page.items().take(place).map(|child| child.len).sum();
                before + page.item(place).map_or(0, |child| child.rank(key))
            }
        }
    }

    /// The leaf that has the entry of this rank, and the rank of its first.
    fn leaf_with(&self, rank: usize) -> Option<(&Page<Doc>, usize)> {
        let (mut tree, mut first) = (self, 0);
        loop {
            match &*tree.node {
                Node::Leaf(page) => return Some((page, first)),
                Node::Branch(page) => {
                    tree = page.items().find(|child| {
                        let is_inside = rank < first + child.len;
                        first += if is_inside { 0 } else { child.len };
                        is_inside
                    })?;
                }
            }
        }
    }

    /// Returns the new right sibling, with its key, if this node had to split.
    fn insert_and_split(&mut self, key: &[u8], doc: Doc) -> Option<(Vec<u8>, Self)> {
        let (separator, right) = match Arc::make_mut(&mut self.node) {
            Node::Leaf(page) => {
                match page.search(key) {
                    Ok(place) => *page.item_mut(place)? = doc,
                    Err(place) => page.insert(place, key, doc),
                }
                self.len = page.len();
                page.split_if_full().map(|right| (right.key(0).to_vec(), Node::Leaf(right)))?
            }
            Node::Branch(page) => {
                let place = page.child_for(key);
                let child = page.item_mut(place)?;
                let before = child.len;
                let sibling = child.insert_and_split(key, doc);
                self.len = self.len + child.len + sibling.as_ref().map_or(0, |(_, sibling)| sibling.len) - before;
                let (separator, sibling) = sibling?;
                page.insert(place + 1, &separator, sibling);
                page.split_if_full().map(|right| (right.key(0).to_vec(), Node::Branch(right)))?
            }
        };
        let right = Self::of(right);
        self.len -= right.len;
        Some((separator, right))
    }

    /// A node goes when it is empty. Sparse ones are not merged: a page takes only the memory that it uses.
    fn remove_below(&mut self, key: &[u8]) -> Option<()> {
        match Arc::make_mut(&mut self.node) {
            Node::Leaf(page) => page.remove(page.search(key).ok()?),
            Node::Branch(page) => {
                let place = page.child_for(key);
                let child = page.item_mut(place)?;
                child.remove_below(key)?;
                if child.len == 0 {
                    page.remove(place);
                }
            }
        }
        self.len -= 1;
        Some(())
    }
}

pub(crate) struct Entries<'a> {
    tree: &'a Tree,
    ranks: Range<usize>,
    backwards: bool,
    leaf: Option<(&'a Page<Doc>, usize)>,
}

impl<'a> Iterator for Entries<'a> {
    type Item = (&'a [u8], &'a Doc);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let rank = if self.backwards { self.ranks.next_back() } else { self.ranks.next() }?;
        if self.leaf.is_none_or(|(page, first)| !(first..first + page.len()).contains(&rank)) {
            self.leaf = self.tree.leaf_with(rank);
        }
        let (page, first) = self.leaf?;
        Some((page.key(rank - first), page.item(rank - first)?))
    }
}
