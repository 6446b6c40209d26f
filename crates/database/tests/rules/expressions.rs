use firebowl_database::{Bound, Limit, Order, Query};
use serde_json::{Value as Json, json};

use crate::{World, compile, path};

fn outcome(rule: &str) -> &'static str {
    let Ok(rules) = compile(json!({ "things": { "$id": { ".read": rule } } })) else { return "refused" };
    let thing = json!({ "name": "Ada", "count": 2, "flag": true, "inner": { "x": 1, ".priority": 5 } });
    match World::new(rules, json!({ "things": { "one": thing } })).read("things/one") {
        Ok(_) => "true",
        Err(denial) if denial.contains("` failed: ") => "error",
        Err(_) => "false",
    }
}

#[test]
fn each_expression_has_its_outcome() {
    let cases = include_str!("expressions.txt").lines().filter(|line| !line.starts_with('#'));
    let cases = cases.filter_map(|line| line.split_once(' ')).map(|(wanted, rule)| (wanted, outcome(rule), rule));
    assert_eq!(cases.filter(|(wanted, got, _)| wanted != got).collect::<Vec<_>>(), []);
}

#[test]
fn the_claims_of_a_signed_out_caller_are_null() {
    let rules = json!({ ".read": "auth == null && auth.uid != 'ada' && auth.token.admin == null" });
    assert_eq!(World { auth: Json::Null, ..World::of(rules, Json::Null) }.read(""), Ok(vec![]));
}

#[test]
fn rules_see_the_query() {
    let at = |value: &str| Some(Bound { value: value.into(), key: None, inclusive: true });
    let by = |order, start, end| Query { order, start, end, limit: None };
    let limited = |limit| Query { limit: Some(limit), ..Query::default() };
    let cases = [
        ("query.orderByKey && query.limitToFirst <= 10 && query.limitToLast == null", limited(Limit::First(10))),
        ("query.limitToLast == 3 && query.orderByChild == null", limited(Limit::Last(3))),
        (
            "query.orderByChild == 'a/b' && query.equalTo == auth.uid",
            by(Order::Child(path("a/b")), at("ada"), at("ada")),
        ),
        ("query.orderByValue && query.endAt == 'b' && query.equalTo == null", by(Order::Value, at("ada"), at("b"))),
        ("query.orderByPriority && !query.orderByKey && query.startAt == 'a'", by(Order::Priority, at("a"), None)),
    ];
    for (rule, own) in &cases {
        let world = World::of(json!({ ".read": rule }), Json::Null);
        for (_, query) in &cases {
            assert_eq!(world.query("", query).is_ok(), query == own, "{rule} with {query:?}");
        }
    }
}
