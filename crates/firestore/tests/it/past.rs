//! Reads at a past time, and listing.

use firebowl_firestore::{Code, DocumentPath, Listed, ParentPath, limits};

use crate::model::{Data, Dice, Documents, Mirror, Val, compare_paths, paths};

#[test]
fn a_past_read_equals_a_scan_of_that_time() {
    for seed in 0..20 {
        let (mut dice, mut mirror, mut moments) = (Dice::new(seed, 6), Mirror::new(), Vec::new());
        let (ask, query) = dice.query();
        let _leases = dice.one_in(2).then(|| mirror.index(&query, &mirror.store().clone()));
        for _ in 0..15 {
            if dice.one_in(8) {
                mirror.clear()
            } else {
                _ = mirror.churn(&mut dice, 25)
            }
            moments.push((mirror.version, mirror.model.clone()));
        }
        for (version, model) in moments {
            let (time, now) = (version + dice.pick(&[0, 9]), mirror.version + 9);
            let whole = mirror.engine.store_at(time, now, &|_| true).unwrap();
            let read = whole.documents_under("").map(|doc| (doc.path().to_owned(), doc.fields().into()));
            assert_eq!(Documents::from_iter(read), model);
            let part = mirror.engine.store_at(time, now, &|path| query.scope().contains(path)).unwrap();
            assert_eq!(paths(&query.run(&part).documents), ask.scan(&model), "{ask:?}");
        }
    }
}

#[test]
fn a_read_time_must_be_within_the_last_hour() {
    let (mut mirror, now) = (Mirror::new(), 2 * limits::READ_TIME_AGE);
    let mut refusal = |time| mirror.engine.store_at(time, now, &|_| true).err().map(|error| error.code);
    assert_eq!(refusal(now + 1), Some(Code::InvalidArgument));
    assert_eq!([refusal(now), refusal(limits::READ_TIME_AGE)], [None, None]);
    assert_eq!(refusal(limits::READ_TIME_AGE - 1), Some(Code::FailedPrecondition));
}

#[test]
fn a_time_that_history_has_let_go_of_is_refused_and_not_guessed() {
    let mut mirror = Mirror::new();
    let large = |byte| Data([("a".into(), Val::Bytes(vec![byte; 1_000_000]))].into());
    (0..40).for_each(|byte| _ = mirror.commit(vec![("c/a".into(), Some(large(byte)))]));
    let now = mirror.version;
    assert_eq!(mirror.engine.store_at(11, now, &|_| true).unwrap_err().code, Code::FailedPrecondition);
    assert!(mirror.engine.store_seen_at(11, &|_| true).is_none());
    let recent = mirror.engine.store_at(now - 1, now, &|_| true).unwrap();
    assert!(Data::from(recent.get("c/a").unwrap().fields()) == large(38));
}

#[test]
fn listing_finds_missing_parents_and_collections_from_any_point() {
    for seed in 0..60 {
        let (mut dice, mut mirror) = (Dice::new(seed, 3), Mirror::new());
        (0..3).for_each(|_| _ = mirror.churn(&mut dice, 12));
        for collection in ["c", "d", "c/a/c", "d/__id7__/c", "none"] {
            let ids = segments_after(&format!("{collection}/"), &mirror.model);
            let expected = ids.iter().map(|id| format!("{collection}/{id}"));
            let expected: Vec<_> = expected.map(|path| (mirror.model.contains_key(&path), path)).collect();
            for (place, after) in starts(&ids) {
                let listed = mirror.store().documents_and_parents(collection, after);
                let listed: Vec<_> = listed.map(|it| (matches!(it, Listed::Found(_)), it.path().to_owned())).collect();
                assert_eq!(listed, expected[place..]);
            }
        }
        for parent in ["", "c/a", "d/__id7__"] {
            let parent = DocumentPath::parse(parent).map(ParentPath::from).unwrap_or_default();
            let ids = segments_after(parent.as_prefix(), &mirror.model);
            for (place, after) in starts(&ids) {
                assert_eq!(Vec::from_iter(mirror.store().collection_ids(&parent, after)), ids[place..]);
            }
        }
    }
}

fn segments_after<'a>(prefix: &str, model: &'a Documents) -> Vec<&'a str> {
    let mut segments: Vec<_> = model.keys().filter_map(|path| path.strip_prefix(prefix)?.split('/').next()).collect();
    segments.sort_by(|left, right| compare_paths(left, right));
    segments.dedup();
    segments
}

fn starts<'a>(ids: &[&'a str]) -> impl Iterator<Item = (usize, Option<&'a str>)> {
    [None].into_iter().chain(ids.iter().copied().map(Some)).enumerate()
}
