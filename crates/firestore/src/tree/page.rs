//! One node's entries, in order, with all their keys in one buffer.

use std::cmp::Ordering;

/// Tests use small pages, so that a few hundred entries make a deep tree.
const MOST_ENTRIES: usize = if cfg!(test) { 6 } else { 24 };
/// A page of long keys splits sooner, so that copying it stays cheap.
const MOST_KEY_BYTES: usize = 16 << 10;
const FEWEST_TO_SPLIT: usize = 4;
/// Buffers grow by this many entries, where doubling would leave a third of the memory unused.
const GROWTH: usize = 6;

#[derive(Debug, Clone)]
pub(super) struct Page<T> {
    keys: Vec<u8>,
    /// Each item, with where its key ends.
    entries: Vec<(usize, T)>,
}

impl<T> Default for Page<T> {
    fn default() -> Self {
        Self { keys: Vec::new(), entries: Vec::new() }
    }
}

impl<T> Page<T> {
    /// Full pages of entries that are in order.
    pub(super) fn pack<K: AsRef<[u8]>>(entries: impl IntoIterator<Item = (K, T)>) -> Vec<Self> {
        let (mut pages, mut page) = (Vec::new(), Self::default());
        for (key, item) in entries {
            if page.is_full() {
                pages.push(page.take_from(0));
            }
            page.keys.extend_from_slice(key.as_ref());
            page.entries.push((page.keys.len(), item));
        }
        pages.extend((page.len() > 0).then(|| page.take_from(0)));
        pages
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    pub(super) fn key(&self, place: usize) -> &[u8] {
        self.keys.get(self.start(place)..self.start(place + 1)).unwrap_or_default()
    }

    #[inline]
    pub(super) fn item(&self, place: usize) -> Option<&T> {
        self.entries.get(place).map(|(_, item)| item)
    }

    pub(super) fn item_mut(&mut self, place: usize) -> Option<&mut T> {
        self.entries.get_mut(place).map(|(_, item)| item)
    }

    pub(super) fn items(&self) -> impl DoubleEndedIterator<Item = &T> {
        self.entries.iter().map(|(_, item)| item)
    }

    /// As `slice::binary_search`.
    pub(super) fn search(&self, key: &[u8]) -> Result<usize, usize> {
        self.search_from(0, key)
    }

    /// The last entry whose key is not above `key`, taking the first one's to be below all.
    pub(super) fn child_for(&self, key: &[u8]) -> usize {
        self.search_from(1, key).unwrap_or_else(|place| place - 1)
    }

    pub(super) fn insert(&mut self, place: usize, key: &[u8], item: T) {
        let spare = GROWTH.min(self.len() + 1);
        if self.entries.len() == self.entries.capacity() {
            self.entries.reserve_exact(spare);
        }
        if self.keys.len() + key.len() > self.keys.capacity() {
            self.keys.reserve_exact(key.len().max(spare * key.len().min(64)));
        }
        let (start, end) = (self.start(place), self.keys.len());
        self.keys.extend_from_slice(key);
        self.keys.copy_within(start..end, start + key.len());
        self.keys.get_mut(start..start + key.len()).into_iter().for_each(|gap| gap.copy_from_slice(key));
        self.entries.insert(place, (start, item));
        self.entries.iter_mut().skip(place).for_each(|(end, _)| *end += key.len());
    }

    pub(super) fn remove(&mut self, place: usize) {
        let length = self.keys.drain(self.start(place)..self.start(place + 1)).len();
        self.entries.remove(place);
        self.entries.iter_mut().skip(place).for_each(|(end, _)| *end -= length);
        if self.entries.capacity() > self.len() + 2 * GROWTH {
            *self = self.take_from(0);
        }
    }

    /// Gives up its upper half.
    pub(super) fn split_if_full(&mut self) -> Option<Self> {
        let right = self.is_full().then(|| self.take_from(self.len() / 2))?;
        *self = self.take_from(0);
        Some(right)
    }

    fn is_full(&self) -> bool {
        self.len() >= MOST_ENTRIES || self.len() >= FEWEST_TO_SPLIT && self.keys.len() >= MOST_KEY_BYTES
    }

    /// Moves the entries from `place` on into a page with no room to spare.
    fn take_from(&mut self, place: usize) -> Self {
        let start = self.start(place);
        let entries = self.entries.drain(place..).map(|(end, item)| (end - start, item)).collect();
        Self { keys: self.keys.drain(start..).as_slice().to_vec(), entries }
    }

    #[inline]
    fn start(&self, place: usize) -> usize {
        self.entries.get(place.wrapping_sub(1)).map_or(0, |(end, _)| *end)
    }

    fn search_from(&self, mut low: usize, key: &[u8]) -> Result<usize, usize> {
        let mut high = self.len();
        while low < high {
            let middle = low.midpoint(high);
            match self.key(middle).cmp(key) {
                Ordering::Less => low = middle + 1,
                Ordering::Equal => return Ok(middle),
                Ordering::Greater => high = middle,
            }
        }
        Err(low)
    }
}
