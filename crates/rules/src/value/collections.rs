//! Maps, sets and the difference of two maps.

use std::sync::Arc;

use super::Value;

type Entry = (Arc<str>, Value);

/// Entries in the order of their keys.
#[derive(Debug, Clone, Default)]
pub struct Map(Arc<Entries>);

#[derive(Debug, Default)]
struct Entries {
    sorted: Vec<Entry>,
    /// The keys of a literal as they were written, which is the order that `values()` gives.
    written: Vec<Arc<str>>,
}

impl Map {
    pub(crate) fn literal(entries: Vec<Entry>) -> Self {
        let mut written: Vec<Arc<str>> = Vec::new();
        for (key, _) in &entries {
            if !written.contains(key) {
                written.push(key.clone());
            }
        }
        Self(Arc::new(Entries { sorted: sorted(entries), written }))
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        let index = self.entries().binary_search_by(|(candidate, _)| (**candidate).cmp(key)).ok()?;
        self.entries().get(index).map(|(_, value)| value)
    }

    pub fn entries(&self) -> &[(Arc<str>, Value)] {
        &self.0.sorted
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = Value> {
        self.entries().iter().map(|(key, _)| Value::String(key.clone()))
    }

    pub(crate) fn values(&self) -> Value {
        match self.0.written.as_slice() {
            [] => self.entries().iter().map(|(_, value)| value.clone()).collect(),
            written => written.iter().filter_map(|key| self.get(key).cloned()).collect(),
        }
    }

    pub(crate) fn with(&self, key: &str, value: Value) -> Self {
        self.entries().iter().cloned().chain([(key.into(), value)]).collect()
    }

    pub(crate) fn is_same_object(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// The last of several entries with one key wins.
impl<K: Into<Arc<str>>> FromIterator<(K, Value)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, Value)>>(entries: I) -> Self {
        let entries = entries.into_iter().map(|(key, value)| (key.into(), value)).collect();
        Self(Arc::new(Entries { sorted: sorted(entries), written: Vec::new() }))
    }
}

fn sorted(mut entries: Vec<Entry>) -> Vec<Entry> {
    if !entries.is_sorted_by(|(a, _), (b, _)| a < b) {
        entries.reverse();
        entries.sort_by(|(a, _), (b, _)| a.cmp(b));
        entries.dedup_by(|(a, _), (b, _)| a == b);
    }
    entries
}

/// Distinct values in order. Unlike a list, a set takes 1 and 1.0 for the same value.
#[derive(Debug, Clone)]
pub struct Set(Arc<[Value]>);

impl Set {
    pub fn items(&self) -> &[Value] {
        &self.0
    }

    pub(crate) fn contains(&self, value: &Value) -> bool {
        self.0.binary_search_by(|item| item.loose_order(value)).is_ok()
    }
}

impl FromIterator<Value> for Set {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> Self {
        let mut items: Vec<Value> = items.into_iter().collect();
        items.sort_by(Value::loose_order);
        items.dedup_by(|a, b| a.loose_order(b).is_eq());
        Self(items.into())
    }
}

/// The result of `new.diff(old)`.
#[derive(Debug)]
pub struct MapDiff {
    pub new: Map,
    pub old: Map,
}

impl MapDiff {
    pub(crate) fn added(&self) -> impl Iterator<Item = Value> {
        only_in(&self.new, &self.old)
    }

    pub(crate) fn removed(&self) -> impl Iterator<Item = Value> {
        only_in(&self.old, &self.new)
    }

    pub(crate) fn changed(&self) -> impl Iterator<Item = Value> {
        self.shared(false)
    }

    pub(crate) fn unchanged(&self) -> impl Iterator<Item = Value> {
        self.shared(true)
    }

    fn shared(&self, same: bool) -> impl Iterator<Item = Value> {
        let wanted =
            move |(key, new): &&Entry| self.old.get(key).is_some_and(|old| new.loose_order(old).is_eq() == same);
        self.new.entries().iter().filter(wanted).map(|(key, _)| Value::String(key.clone()))
    }
}

fn only_in(map: &Map, other: &Map) -> impl Iterator<Item = Value> {
    map.entries().iter().filter(|(key, _)| other.get(key).is_none()).map(|(key, _)| Value::String(key.clone()))
}
