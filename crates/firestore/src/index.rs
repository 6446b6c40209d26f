//! Ordered indexes. They are derived from the documents: built for the first query of a shape, kept current by
//! commits, and dropped when they cost more than they save.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use imbl::OrdMap;

use crate::tree::Tree;
use crate::{Change, Doc, FieldPath, Map, Scope, Store, Value, key};

/// All of a database's indexes may take this many times the memory of its documents, or [`LEAST_BUDGET`].
const BUDGET_FACTOR: usize = 2;
const LEAST_BUDGET: usize = 32 << 20;
const MOST_INDEXES: usize = 1024;
/// Bounds the work that indexes add to one write.
const MOST_PER_ROUTE: usize = 64;
/// An index is dropped once the writes since its last use exceed its entries by this much: by then, keeping it has
/// cost more than building it again will.
const SPARE_WRITES: usize = 10_000;
/// The memory of an entry, besides its key's bytes.
const ENTRY_WEIGHT: usize = 24;

/// What an index holds. An entry's key is its prefix, then its order columns, then the document's name, ascending.
/// A document that lacks any of the fields has no entry.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct IndexShape {
    pub(crate) scope: Scope,
    pub(crate) prefix: Prefix,
    pub(crate) columns: Vec<Column>,
}

/// The fields that a query fixes to one value.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Prefix {
    pub(crate) equal: Vec<FieldPath>,
    /// An array field. The document has a key for each distinct item.
    pub(crate) contains: Option<FieldPath>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Column {
    pub(crate) field: FieldPath,
    pub(crate) inverted: bool,
}

impl Prefix {
    /// Calls `visit` with each prefix that `fields` has. It may call twice with one.
    pub(crate) fn each(&self, fields: Map<'_>, key: &mut Vec<u8>, mut visit: impl FnMut(&mut Vec<u8>)) {
        key.clear();
        for field in &self.equal {
            let Some(value) = fields.get_path(field) else { return };
            key::put_value(key, value);
        }
        let Some(field) = &self.contains else { return visit(key) };
        let Some(Value::Array(items)) = fields.get_path(field) else { return };
        let shared = key.len();
        for item in items.iter() {
            key.truncate(shared);
            key::put_value(key, item);
            visit(key);
        }
    }
}

/// Appends the part of a key that follows its prefix.
pub(crate) fn put_position(out: &mut Vec<u8>, scope: &Scope, columns: &[Column], doc: &Doc) -> Option<()> {
    for column in columns {
        let start = out.len();
        key::put_value(out, doc.fields().get_path(&column.field)?);
        if column.inverted {
            key::invert(out.split_at_mut(start).1);
        }
    }
    key::put_path(out, scope.relative(doc.path()));
    Some(())
}

impl IndexShape {
    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    /// Whether a collection's own tree is this index.
    pub(crate) fn is_by_id(&self) -> bool {
        self.scope.collection().is_some() && self.columns.is_empty() && self.prefix == Prefix::default()
    }

    fn each_key(&self, doc: &Doc, key: &mut Vec<u8>, mut visit: impl FnMut(&[u8])) {
        self.prefix.each(doc.fields(), key, |key| {
            if put_position(key, &self.scope, &self.columns, doc).is_some() {
                visit(key);
            }
        });
    }

    pub(crate) fn tree_of<'a>(&self, docs: impl Iterator<Item = &'a Doc>) -> Tree {
        let (mut entries, mut keys, mut key) = (Vec::new(), Vec::new(), Vec::with_capacity(64));
        for doc in docs {
            self.each_key(doc, &mut key, |key| {
                entries.push((head(key), keys.len()..keys.len() + key.len(), doc.clone()));
                keys.extend_from_slice(key);
            });
        }
        let key = |place: &Range<usize>| keys.get(place.clone()).unwrap_or_default();
        entries.sort_unstable_by(|left, right| left.0.cmp(&right.0).then_with(|| key(&left.1).cmp(key(&right.1))));
        entries.dedup_by(|left, right| left.2 == right.2 && key(&left.1) == key(&right.1));
        Tree::from_sorted(entries.into_iter().map(|(_, place, doc)| (key(&place), doc)))
    }
}

/// A key's first bytes, which settle most comparisons without a visit to the rest.
fn head(key: &[u8]) -> [u64; 3] {
    let mut bytes = key.iter().copied();
    [(); 3].map(|()| u64::from_be_bytes([(); 8].map(|()| bytes.next().unwrap_or(0))))
}

#[derive(Debug, Clone)]
pub struct Index {
    usage: Arc<Usage>,
    tree: Tree,
    key_bytes: usize,
}

/// Shared by every snapshot of an index. It decides only when the index is dropped, never a result.
#[derive(Debug)]
struct Usage {
    shape: IndexShape,
    last_use: AtomicU64,
    writes_since_use: AtomicUsize,
    leases: Arc<()>,
}

/// While one exists, its index is kept.
#[derive(Debug, Clone)]
pub struct IndexLease(#[expect(dead_code, reason = "only its count matters")] Arc<()>);

impl Index {
    pub fn build(shape: &IndexShape, store: &Store) -> Self {
        let tree = shape.tree_of(store.documents(&shape.scope));
        let key_bytes = tree.iter().map(|(key, _)| key.len()).sum();
        let usage =
            Usage { shape: shape.clone(), last_use: 0.into(), writes_since_use: 0.into(), leases: Arc::new(()) };
        Self { usage: Arc::new(usage), tree, key_bytes }
    }

    pub(crate) fn shape(&self) -> &IndexShape {
        &self.usage.shape
    }

    pub(crate) fn tree(&self) -> &Tree {
        &self.tree
    }

    pub(crate) fn lease(&self) -> IndexLease {
        IndexLease(self.usage.leases.clone())
    }

    pub(crate) fn apply(&mut self, change: &Change) {
        let mut key = Vec::with_capacity(64);
        for (doc, add) in [(&change.old, false), (&change.new, true)] {
            let Some(doc) = doc else { continue };
            self.usage.shape.each_key(doc, &mut key, |key| {
                let before = self.tree.len();
                if add {
                    self.tree.insert(key, doc.clone())
                } else {
                    self.tree.remove(key)
                }
                self.key_bytes = self.key_bytes + key.len() * self.tree.len() - key.len() * before;
            });
        }
    }

    fn weight(&self) -> usize {
        self.tree.len() * ENTRY_WEIGHT + self.key_bytes
    }

    fn is_leased(&self) -> bool {
        Arc::strong_count(&self.usage.leases) > 1
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Indexes {
    by_route: OrdMap<Arc<str>, Vec<Index>>,
    uses: Arc<AtomicU64>,
    count: usize,
    weight: usize,
    /// Whether an index has been added or gone stale since the last trim.
    needs_trim: bool,
    /// What the last trim had to leave. Leased indexes can keep this above the budget.
    trimmed_weight: usize,
}

impl Indexes {
    pub(crate) fn weight(&self) -> usize {
        self.weight
    }

    /// Counts as a use.
    pub(crate) fn find(&self, shape: &IndexShape) -> Option<&Index> {
        let index = self.by_route.get(shape.scope.route())?.iter().find(|index| index.shape() == shape)?;
        self.touch(index);
        Some(index)
    }

    fn touch(&self, index: &Index) {
        index.usage.last_use.store(self.uses.fetch_add(1, Relaxed), Relaxed);
        index.usage.writes_since_use.store(0, Relaxed);
    }

    pub(crate) fn add(&mut self, index: Index) -> IndexLease {
        let lease = index.lease();
        self.touch(&index);
        self.count += 1;
        self.weight += index.weight();
        self.needs_trim = true;
        self.by_route.entry(index.shape().scope.route().into()).or_default().push(index);
        lease
    }

    pub(crate) fn apply(&mut self, change: &Change) {
        if self.count == 0 {
            return;
        }
        let path = change.path();
        for route in Scope::routes_to(path) {
            // A mutable lookup copies shared nodes even when it misses.
            if !self.by_route.contains_key(route) {
                continue;
            }
            let indexes = self.by_route.get_mut(route).into_iter().flatten();
            for index in indexes.filter(|index| index.shape().scope.contains(path)) {
                self.weight -= index.weight();
                index.apply(change);
                self.weight += index.weight();
                index.usage.writes_since_use.fetch_add(1, Relaxed);
                self.needs_trim |= is_stale(index);
            }
        }
    }

    pub(crate) fn emptied(&self) -> Self {
        let mut emptied = Self { uses: self.uses.clone(), ..Self::default() };
        for index in self.all().filter(|index| index.is_leased()) {
            emptied.add(Index { usage: index.usage.clone(), tree: Tree::default(), key_bytes: 0 });
        }
        emptied
    }

    /// Drops stale indexes, and then the least recently used until the rest fit.
    pub(crate) fn trim(&mut self, documents_weight: usize) -> Vec<Index> {
        let budget = LEAST_BUDGET.max(BUDGET_FACTOR * documents_weight);
        if !std::mem::take(&mut self.needs_trim) && self.weight <= budget.max(self.trimmed_weight + LEAST_BUDGET / 8) {
            return Vec::new();
        }
        let mut candidates: Vec<Index> = self.all().filter(|index| !index.is_leased()).cloned().collect();
        candidates.sort_by_cached_key(|index| index.usage.last_use.load(Relaxed));
        candidates.retain(|index| {
            let route = index.shape().scope.route();
            let crowded = self.by_route.get(route).is_some_and(|siblings| siblings.len() > MOST_PER_ROUTE);
            let drop = crowded || self.weight > budget || self.count > MOST_INDEXES || is_stale(index);
            if drop {
                self.remove(index);
            }
            drop
        });
        self.trimmed_weight = self.weight;
        candidates
    }

    fn remove(&mut self, index: &Index) {
        let route = index.shape().scope.route();
        let Some(siblings) = self.by_route.get_mut(route) else { return };
        siblings.retain(|sibling| !Arc::ptr_eq(&sibling.usage, &index.usage));
        if siblings.is_empty() {
            self.by_route.remove(route);
        }
        self.count -= 1;
        self.weight -= index.weight();
    }

    fn all(&self) -> impl Iterator<Item = &Index> {
        self.by_route.values().flatten()
    }
}

fn is_stale(index: &Index) -> bool {
    index.usage.writes_since_use.load(Relaxed) > index.tree.len() + SPARE_WRITES && !index.is_leased()
}
