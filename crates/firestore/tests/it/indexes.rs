//! The bounds on the indexes that queries build.

use firebowl_firestore::{
    Change, Database, DatabaseName, Doc, FieldPath, Fields, Index, IndexLease, Order, ParentPath, Query, QuerySpec,
    Scope, Value, proto,
};

/// Its shape differs for each `number`.
fn query(number: usize) -> Query {
    let fields =
        ["text".to_owned()].into_iter().chain((0..8).filter(|bit| number >> bit & 1 == 1).map(|bit| format!("f{bit}")));
    let order_by = fields.map(|name| Order { field: FieldPath::parse(&name).unwrap(), descending: false }).collect();
    let scope = Scope::new(&ParentPath::default(), Some("c"), false).unwrap();
    Query::new(&DatabaseName::new("p", "d"), QuerySpec { order_by, ..QuerySpec::all(scope) }).unwrap()
}

fn put(database: &mut Database, id: usize, text: &str) {
    let mut bytes = Vec::new();
    for name in (0..8).map(|bit| format!("f{bit}")).chain(["text".to_owned()]) {
        let value = if name == "text" { Value::String(text) } else { Value::Null };
        proto::put_entry(&mut bytes, proto::tag::DOCUMENT_FIELD, &name, |out| value.write(out));
    }
    let (path, version) = (format!("c/{id}"), database.next_version(0));
    let new = Doc::new(&path, Fields::parse(&bytes).unwrap().view(), version, version);
    database.commit(version, &[Change { old: database.store().get(&path).cloned(), new: Some(new) }]);
}

fn build(database: &mut Database, number: usize) -> IndexLease {
    let store = database.store().clone();
    database.adopt(Index::build(query(number).index_shapes().next().unwrap(), &store), &store)
}

/// Asking counts as a use.
fn is_kept(database: &Database, number: usize) -> bool {
    database.store().lease(query(number).index_shapes().next().unwrap()).is_some()
}

#[test]
fn the_least_recently_used_go_when_there_are_too_many_and_a_leased_one_stays() {
    let mut database = Database::new(0);
    put(&mut database, 0, "");
    let _lease = build(&mut database, 0);
    for number in 1..100 {
        build(&mut database, number);
        assert!(is_kept(&database, 1));
    }
    let kept: Vec<_> = (0..100).filter(|number| is_kept(&database, *number)).collect();
    assert_eq!(kept, [0, 1].into_iter().chain(38..100).collect::<Vec<_>>());
}

#[test]
fn they_keep_within_their_memory() {
    let mut database = Database::new(0);
    (0..2).for_each(|id| put(&mut database, id, &"x".repeat(1_000_000)));
    (0..20).for_each(|number| _ = build(&mut database, number));
    assert!((30_000_000..=32 << 20).contains(&database.store().index_weight()));
    assert_eq!([0, 19].map(|number| is_kept(&database, number)), [false, true]);
}

#[test]
fn one_that_is_only_written_to_goes() {
    let mut database = Database::new(0);
    put(&mut database, 0, "");
    build(&mut database, 0);
    (0..10_100).for_each(|round| put(&mut database, 0, &round.to_string()));
    assert_eq!(database.store().index_weight(), 0);
}
