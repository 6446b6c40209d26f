use firebowl_database::{Order, Write};
use serde_json::{Value as Json, json};

use crate::{World, path, set, update};

fn assert_verdicts(world: &World, cases: &[(Write, bool)]) {
    for (write, is_allowed) in cases {
        let verdict = world.write(write);
        assert_eq!(verdict.is_ok(), *is_allowed, "{write:?}: {verdict:?}");
    }
}

#[test]
fn a_grant_cascades_down_and_never_up() {
    let (open, closed) = (json!({ ".read": true, ".write": true }), json!({ ".read": false, ".write": false }));
    let own = json!({ ".read": "$user == auth.uid", ".write": "$user == auth.uid", "inner": closed });
    let rules = json!({ "users": { "$user": own }, "rest": { "named": {}, "$other": open }, ".write": "root.parent().exists()" });
    let world = World::of(rules, Json::Null);
    for (at, is_allowed) in [
        ("users/ada", true),
        ("users/ada/inner/deep", true),
        ("users/ada/.priority", true),
        ("users/bob", false),
        ("users/.priority", false),
        ("users", false),
        ("rest/any", true),
        ("rest/named", false),
        ("rest/.priority", false),
        ("unknown", false),
        ("", false),
    ] {
        assert_eq!((world.read(at).is_ok(), world.write(&set(at, json!(1))).is_ok()), (is_allowed, is_allowed), "{at}");
    }
    let updates = [
        (update("", json!({ "users/ada/a": 1, "rest/b": 1 })), true),
        (update("users", json!({ "ada": 1, "bob": null })), false),
        (update("users", json!({})), true),
    ];
    assert_verdicts(&world, &updates);
}

#[test]
fn validation_covers_ancestors_and_new_data_but_not_siblings_or_deletions() {
    let text = json!({ ".validate": "newData.isString()" });
    let user = json!({ ".validate": "newData.hasChild('name')", "name": text, "tags": { "$tag": text }, "$other": { ".validate": false } });
    let data = json!({ "users": { "ada": { "name": "Ada", "old": 1 }, "bob": { "name": "Bob" }, "bad": { "x": 1 } } });
    let cases = [
        (set("users/ada/name", json!("A")), true),
        (set("users/ada/name", json!(1)), false),
        (set("users/ada/name", Json::Null), false),
        (set("users/bob/name", Json::Null), true),
        (set("users/ada/old", Json::Null), true),
        (set("users/ada/extra/deep", json!(1)), false),
        (set("users/eve/tags/a", json!("a")), false),
        (set("", json!({ "users": { "eve": { "name": "Eve", "tags": ["a", "b"] } } })), true),
        (set("", json!({ "users": { "eve": { "name": "Eve", "tags": ["a", 2] } } })), false),
        (update("users/eve", json!({ "name": "Eve", "tags/a": "a", ".priority": 1 })), true),
        (update("users", json!({ "eve/name": "Eve", "ada/tags/a": 1 })), false),
        (set("users/ada/.priority", json!(1)), true),
        (set("users/bad/.priority", json!(1)), false),
    ];
    assert_verdicts(&World::of(json!({ ".write": true, "users": { "$user": user } }), data), &cases);
}

#[test]
fn each_rule_sees_the_tree_after_the_whole_update() {
    let order =
        json!({ ".write": "newData.parent().parent().child('stock/held').exists() && !root.hasChild('stock')" });
    let stamp = json!({ ".write": true, ".validate": "newData.val() == now && newData.getPriority() == null" });
    let rules = json!({ "orders": { "$o": order }, "stock": { ".write": true }, "at": stamp });
    let cases = [
        (update("", json!({ "orders/1": "x", "stock/held": 1 })), true),
        (set("orders/1", json!("x")), false),
        (set("at", json!({ ".sv": "timestamp" })), true),
        (set("at/.priority", json!(1)), false),
    ];
    assert_verdicts(&World::of(rules, json!({ "at": crate::NOW })), &cases);
}

#[test]
fn a_read_gives_what_the_allowing_rule_read() {
    let rule = "root.child('members').hasChild(auth.uid) && data.child('open').val() == true || root.hasChild('x')";
    let rules = json!({ ".read": "root.hasChild('public')", "$room": { ".read": rule } });
    let world = World::of(rules, json!({ "members": { "ada": 1 }, "a": { "open": true } }));
    assert_eq!(world.read("a/messages"), Ok(vec![path("a/open"), path("members/ada")]));
}

#[test]
fn an_index_holds_at_its_own_location() {
    let rules = json!({ "a": { ".indexOn": "x" }, "$other": { ".indexOn": [".value", "y/z"] } });
    let rules = World::of(rules, Json::Null).rules;
    let child = |name| Order::Child(path(name));
    for (at, order, exists) in [
        ("a", child("x"), true),
        ("a", Order::Value, false),
        ("a/deeper", child("x"), false),
        ("", child("x"), false),
        ("b", Order::Value, true),
        ("b", child("y/z"), true),
        ("b", child("y"), false),
    ] {
        assert_eq!(rules.has_index(&path(at), &order), exists, "{at} by {order}");
    }
}
