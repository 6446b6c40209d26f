//! A client that applies its deltas holds what a plain scan finds, after every commit.

use std::collections::{BTreeMap, BTreeSet};

use firebowl_firestore::{Delta, Doc, DocumentPath, Target, WatchId, Watchers};

use crate::model::{Ask, Dice, Mirror};

struct Client {
    target: Target,
    /// `None` for a target that names documents.
    ask: Option<Ask>,
    held: BTreeMap<String, Doc>,
    /// Its watch, or the time at which it went offline.
    connection: Result<WatchId, i64>,
}

#[test]
fn listeners_follow_commits_clears_and_resumes() {
    let deltas: usize = (0..30).map(|seed| run(Dice::new(seed, 6), 30, 40)).sum();
    assert!(deltas > 3000, "only {deltas} deltas were sent");
}

#[test]
fn windows_refill_from_large_collections() {
    let deltas: usize = (0..2).map(|seed| run(Dice::new(seed, 150), 500, 30)).sum();
    assert!(deltas > 300, "only {deltas} deltas were sent");
}

/// Returns how many deltas live listeners got.
fn run(mut dice: Dice, documents: usize, commits: usize) -> usize {
    let (mut mirror, mut watchers, mut leases, mut sent) = (Mirror::new(), Watchers::default(), Vec::new(), 0);
    let mut clients = dice.some(16..17, Client::new);
    mirror.fill(&mut dice, documents);
    for _ in 0..commits {
        for client in &mut clients {
            match client.connection {
                Ok(id) if dice.one_in(20) => {
                    watchers.remove(id);
                    client.connection = Err(mirror.version);
                }
                Err(time) if dice.one_in(3) => {
                    if let (Target::Query(query), false) = (&client.target, dice.one_in(4)) {
                        leases.extend(mirror.index(query, &mirror.store().clone()));
                    }
                    let seen = mirror.engine.store_seen_at(time, &client.target.path_filter()).unwrap();
                    let (deltas, count) = client.target.deltas(&seen, mirror.store());
                    client.receive(deltas, &mirror);
                    assert_eq!(count, client.held.len());
                    client.connection = Ok(watchers.add(client.target.clone(), mirror.store()));
                }
                _ => {}
            }
        }

        let told = if dice.one_in(40) {
            let old = mirror.store().clone();
            mirror.clear();
            watchers.replace(&old, mirror.store())
        } else {
            let most = dice.pick(&[1, 3, documents]);
            watchers.apply(&mirror.churn(&mut dice, most), mirror.store())
        };
        let mut told = BTreeMap::from_iter(told);
        sent += told.values().map(Vec::len).sum::<usize>();
        for client in &mut clients {
            if let Ok(id) = client.connection {
                client.receive(told.remove(&id).unwrap_or_default(), &mirror);
            }
        }
        assert!(told.is_empty(), "a removed target was told {told:?}");
    }
    sent
}

impl Client {
    fn new(dice: &mut Dice) -> Self {
        let (ask, target) = if dice.one_in(8) {
            let paths = BTreeSet::from_iter(dice.some(1..5, Dice::path));
            (None, Target::Documents(paths.iter().map(|path| DocumentPath::parse(path).unwrap()).collect()))
        } else {
            let (ask, query) = dice.query();
            (Some(ask), Target::Query(query.into()))
        };
        Self { target, ask, held: BTreeMap::new(), connection: Err(1) }
    }

    /// Each delta must be news, and of the right kind.
    fn receive(&mut self, deltas: Vec<Delta>, mirror: &Mirror) {
        let ask = &self.ask;
        for delta in deltas {
            let path = delta.doc().path();
            let (held, stored) = (self.held.remove(path), mirror.store().get(path));
            let is_right = match &delta {
                Delta::Result(doc) => stored == Some(doc) && held.as_ref() != stored,
                Delta::Deleted(doc) => stored.is_none() && held.as_ref() == Some(doc),
                Delta::Left(doc) => stored == Some(doc) && held.is_some_and(|held| held != *doc),
                Delta::Displaced(doc) => stored == Some(doc) && held.as_ref() == stored,
            };
            assert!(is_right, "{delta:?} with {stored:?} stored, for {ask:?}");
            if let Delta::Result(doc) = &delta {
                self.held.insert(path.into(), doc.clone());
            }
        }
        let expected = match (ask, &self.target) {
            (None, Target::Documents(paths)) => {
                paths.iter().map(|path| &**path).filter(|path| mirror.model.contains_key(*path)).collect()
            }
            _ => ask.as_ref().unwrap().scan(&mirror.model),
        };
        let expected = expected.into_iter().map(|path| (path.to_owned(), mirror.store().get(path).unwrap().clone()));
        assert_eq!(self.held, BTreeMap::from_iter(expected), "{ask:?}");
    }
}
