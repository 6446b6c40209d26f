//! What recent commits replaced, for reads at a past time and for listeners that resume.

use std::collections::VecDeque;

use crate::{Change, Doc, Store, limits};

const BUDGET: usize = 32 << 20;
const ENTRY_WEIGHT: usize = 96;

#[derive(Debug, Default)]
pub(crate) struct History {
    /// Oldest first.
    entries: VecDeque<Entry>,
    weight: usize,
    /// No moment before this can be recovered.
    horizon: i64,
}

#[derive(Debug)]
pub(crate) struct Entry {
    version: i64,
    undo: Undo,
    weight: usize,
}

#[derive(Debug)]
pub(crate) enum Undo {
    Changes(Vec<Change>),
    /// The commit replaced this whole store.
    Store(Store),
}

impl History {
    /// Returns the entries that no longer fit, and their weight.
    pub(crate) fn record(&mut self, version: i64, undo: Undo) -> (Vec<Entry>, usize) {
        let held = |change: &Change| size_of::<Change>() + change.old.as_ref().map_or(0, Doc::weight);
        let weight = ENTRY_WEIGHT
            + match &undo {
                Undo::Changes(changes) => changes.iter().map(held).sum(),
                // Its trees take about as much again.
                Undo::Store(store) => 2 * store.weight(),
            };
        self.entries.push_back(Entry { version, undo, weight });
        self.weight += weight;

        let (mut evicted, before) = (Vec::new(), self.weight);
        let oldest = version - limits::READ_TIME_AGE;
        while let Some(entry) = self.entries.pop_front_if(|entry| self.weight > BUDGET || entry.version < oldest) {
            self.weight -= entry.weight;
            self.horizon = entry.version;
            evicted.push(entry);
        }
        (evicted, before - self.weight)
    }

    /// The store as it was at `time`, if the history reaches that far. Only documents that pass `matters` go back.
    pub(crate) fn rewind(&self, current: &Store, time: i64, matters: &dyn Fn(&str) -> bool) -> Option<Store> {
        if time < self.horizon {
            return None;
        }
        let later = self.entries.range(self.entries.partition_point(|entry| entry.version <= time)..);
        let (mut store, mut changes) = (current, Vec::new());
        for entry in later {
            match &entry.undo {
                Undo::Changes(some) => changes.extend(some.iter().filter(|change| matters(change.path()))),
                Undo::Store(replaced) => {
                    store = replaced;
                    break;
                }
            }
        }
        let mut store = store.clone();
        changes.into_iter().rev().for_each(|change| store.apply(&change.reversed()));
        Some(store)
    }
}
