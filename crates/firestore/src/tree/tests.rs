use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Tree;
use crate::{Doc, Map};

type Model = BTreeMap<Vec<u8>, Doc>;

/// Short ones collide often, and long ones fill a page by their bytes.
fn key() -> impl Strategy<Value = Vec<u8>> {
    let short = || prop::collection::vec(0..6_u8, 0..4);
    prop_oneof![30 => short(), 1 => short().prop_map(|key| key.repeat(3000))]
}

fn doc(key: &[u8]) -> Doc {
    Doc::new(&format!("{:?}", &key[..key.len().min(9)]), Map::default(), 0, 0)
}

fn assert_same(tree: &Tree, model: &Model, (start, end): &(Vec<u8>, Vec<u8>)) {
    let entries = || model.iter().map(|(key, doc)| (key.as_slice(), doc));
    assert!(tree.iter().eq(entries()));
    assert_eq!((tree.len(), tree.first(), tree.get(start)), (model.len(), model.values().next(), model.get(start)));

    let keys = start.clone()..end.clone();
    let inside = || entries().filter(|(key, _)| start.as_slice() <= *key && *key < end.as_slice());
    assert!(tree.range(&keys, false).eq(inside()));
    assert!(tree.range(&keys, true).eq(inside().rev()));
    assert_eq!(tree.count(&keys), inside().count());
}

fn assert_diff((old, old_model): &(Tree, Model), new: &Tree, new_model: &Model) {
    let mut reported = Vec::new();
    old.diff(new, &mut |change| reported.push((change.old, change.new)));
    let keys: std::collections::BTreeSet<_> = old_model.keys().chain(new_model.keys()).collect();
    let sides = keys.into_iter().map(|key| (old_model.get(key).cloned(), new_model.get(key).cloned()));
    assert_eq!(reported, sides.filter(|(old, new)| old != new).collect::<Vec<_>>());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn it_behaves_as_an_ordered_map_with_snapshots(
        loaded in prop::collection::btree_set(key(), 0..200),
        rounds in prop::collection::vec((prop::collection::vec(key(), 0..150), 0..3_usize, (key(), key())), 1..12),
    ) {
        let mut model: Model = loaded.into_iter().map(|key| (key.clone(), doc(&key))).collect();
        let mut tree = Tree::from_sorted(model.iter().map(|(key, doc)| (key.as_slice(), doc.clone())));
        let mut snapshots = Vec::new();
        for (keys, action, range) in rounds {
            snapshots.push((tree.clone(), model.clone()));
            let doomed = model.keys().filter(|key| action == 2 && **key >= range.0).cloned().collect::<Vec<_>>();
            for key in keys.iter().chain(&doomed) {
                if action == 0 {
                    let doc = doc(key);
                    tree.insert(key, doc.clone());
                    model.insert(key.clone(), doc);
                } else {
                    tree.remove(key);
                    model.remove(key);
                }
            }
            assert_same(&tree, &model, &range);
            for snapshot in &snapshots {
                assert_same(&snapshot.0, &snapshot.1, &range);
                assert_diff(snapshot, &tree, &model);
            }
        }
    }
}
