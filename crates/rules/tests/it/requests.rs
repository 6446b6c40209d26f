//! What rules see of a request and its documents, and which rules apply to it.

use firebowl_rules::{Method, Value};
use serde_json::json;

use crate::support::{Call, compile, condition, file, rules};

#[test]
fn a_request_shows_its_caller_time_path_and_documents() {
    let update = Call {
        before: json!({ "c/x": { "n": 1 } }),
        after: json!({ "c/x": { "n": 2 } }),
        ..Call::new(Method::Update, "c/x")
    };
    for text in [
        "request.auth.uid == 'alice' && request.auth.token.email == 'alice@example.com'",
        "request.method == 'update' && request.time.nanos() == 123456000",
        "request.path == /databases/$(database)/documents/c/$(id) && database == '(default)'",
        "request.resource.data.n == resource.data.n + 1",
        "resource.id == 'x' && request.resource.id == 'x' && resource.__name__ == request.path",
        "request['resource']['data'].n == 2 && 'auth' in request && !('query' in request)",
    ] {
        assert!(update.allowed(&condition(text)), "{text}");
    }
}

#[test]
fn what_is_absent_is_null() {
    assert!(Call { auth: Value::Null, ..Call::get() }.allowed(&condition("request.auth == null")));
    assert!(Call::create(json!({})).allowed(&condition("resource == null")));
    assert!(!Call::create(json!({})).allowed(&condition("resource.id == id")));
    assert!(Call::new(Method::Delete, "c/x").allowed(&condition("request.resource == null")));
    assert!(!Call::get().allowed(&condition("request.resource == null")));
}

#[test]
fn documents_are_read_once_and_only_when_needed() {
    let reads = |text| {
        let call = Call { before: json!({ "c/x": { "n": 1 } }), ..Call::get() };
        assert!(call.explain(&condition(text)).allowed);
        call.reads.get()
    };
    assert_eq!(reads("request.auth != null || resource.data.n == 1"), 0);
    assert_eq!(reads("resource.data.n == 1 && resource.id == 'x'"), 1);
    assert_eq!(reads("get(request.path).data.n == 1 && get(request.path).id == 'x'"), 1);
}

#[test]
fn lookups_see_the_state_before_or_after_the_commit() {
    let call = Call {
        before: json!({ "t/1": { "n": 1 }, "t/1/u/2": {} }),
        after: json!({ "t/1": { "n": 2 }, "t/2": {} }),
        ..Call::new(Method::Create, "c/x")
    };
    for (text, allowed) in [
        ("get(@/t/1).data.n == 1 && getAfter(@/t/1).data.n == 2 && get(@/t/1).id == '1'", true),
        ("!exists(@/t/2) && existsAfter(@/t/2)", true),
        ("get(@/t/2) == null", false),
        ("!exists(@/t)", false),
        ("!exists(@/t/$(''))", false),
        ("exists(@/t/1/u/2) && !exists(@/t/$('1/u/2'))", true),
        ("!exists(/databases/other/documents/t/2)", false),
    ] {
        assert_eq!(call.allowed(&condition(&text.replace('@', "/databases/$(database)/documents"))), allowed, "{text}");
    }
}

#[test]
fn methods_are_grouped_as_read_and_write() {
    let all = [Method::Get, Method::List, Method::Create, Method::Update, Method::Delete];
    for (methods, expected) in [("read", "get list"), ("write", "create update delete"), ("get, delete", "get delete")]
    {
        let rules = rules(&format!("match /c/{{id}} {{ allow {methods} }}"));
        let allowed = all.into_iter().filter(|method| Call::new(*method, "c/x").allowed(&rules));
        assert_eq!(allowed.map(Method::name).collect::<Vec<_>>().join(" "), expected);
    }
}

#[test]
fn a_recursive_wildcard_may_be_empty_only_in_version_two() {
    let two = file("match /c/{id}/{rest=**} { allow get; }");
    let one = two.replace("rules_version = '2';", "");
    let verdicts = |source| ["c/x", "c/x/d/y"].map(|path| Call::new(Method::Get, path).allowed(&compile(source)));
    assert_eq!([verdicts(&one), verdicts(&two)], [[false, true], [true, true]]);
    let middle = rules("match /{top=**} { match /d/{id} { allow get: if top == /c/x && id == 'y'; } }");
    assert!(Call::new(Method::Get, "c/x/d/y").allowed(&middle));
}

#[test]
fn functions_have_lexical_scope_and_put_off_errors() {
    for (functions, allowed) in [
        ("function f(a) { return g(); } function g() { return database == '(default)'; }", true),
        ("function f(a) { return id == 'x'; }", false),
        ("function f(a) { return inner(); }", false),
        ("function f(a) { let b = {}.missing; return true; }", true),
        ("function f(a) { return a == 1; }", false),
        ("function f(a, b) { return true; }", false),
        (
            "function f(a) { let b = 2; let c = g(b + 1, g(b, 1)); return c == 2 && b == 2; } function g(x, y) { return x - y; }",
            true,
        ),
        ("function f(a) { return get(1); } function get(resource) { return resource == 1; }", true),
    ] {
        let body = "match /c/{id} { function inner() { return true; } allow get: if f({}.missing); }";
        assert_eq!(Call::get().allowed(&rules(&format!("{functions} {body}"))), allowed, "{functions}");
    }
}

/// The limit is from Firebase's documentation.
#[test]
fn storage_rules_see_objects_and_two_firestore_documents() {
    let call = Call {
        path: vec!["b", "bucket", "o", "a.png"],
        before: json!({ "a.png": { "size": 5 }, "t/1": { "n": 1 } }),
        ..Call::get()
    };
    let allowed = |text: &str| {
        let text = text.replace('@', "/databases/(default)/documents");
        call.allowed(&compile(&format!(
            "service firebase.storage {{ match /b/{{b}}/o/{{name}} {{ allow get: if {text}; }} }}"
        )))
    };
    assert!(allowed("resource.size == 5 && firestore.get(@/t/1).data.n == 1 && !firestore.exists(@/t/2)"));
    assert!(!allowed("firestore.exists(@/t/1) && !firestore.exists(@/t/2) && !firestore.exists(@/t/3)"));
    assert!(!allowed("exists(@/t/1)"));
}
