//! The text of a denial, and the trace behind it.

use firebowl_rules::{Method, Step, Value};
use insta::assert_snapshot;
use serde_json::json;

use crate::support::{Call, rules};

const RULES: &str = "function isOwner(post) {
  return request.auth != null && post.owner == request.auth.uid;
}
match /c/{id} {
  allow get, list: if resource.data.meta.public == true || isOwner(resource.data);
  allow create: if isOwner(request.resource.data)
    && request.resource.data.keys().hasOnly(['owner', 'text']);
  allow update: if !exists(/databases/$(database)/documents/banned/$(request.auth.uid));
}
match /teams/{id} {
  allow list: if request.auth.uid in resource.data.members && 18 <= resource.data.age;
  allow get: if resource.data;
}
match /users/{id} { allow list: if id == request.auth.uid; }";

#[test]
fn a_denial_names_the_line_the_condition_and_its_values() {
    let calls = [
        ("allowed", Call::create(json!({ "owner": "alice" }))),
        ("false in a function", Call::create(json!({ "owner": "bob\n\u{1b}[0m" }))),
        ("signed out", Call { auth: Value::Null, ..Call::create(json!({})) }),
        ("missing field", Call::create(json!({ "text": "hi" }))),
        ("extra field", Call::create(json!({ "owner": "alice", "admin": true }))),
        ("lookup", Call { before: json!({ "banned/alice": {} }), ..Call::new(Method::Update, "c/x") }),
        ("missing document", Call::get()),
        ("not a bool", Call { before: json!({ "teams/x": {} }), ..Call::new(Method::Get, "teams/x") }),
        ("no rule for the method", Call::new(Method::Delete, "c/x")),
        ("no rule for the path", Call::new(Method::Get, "other/x")),
        ("unfiltered query", Call::list("c", "")),
        ("one alternative", Call::list("c", r#"owner in ["alice","bob"] & meta.public == false"#)),
        ("membership", Call::list("teams", "")),
        ("weak range", Call::list("teams", r#"members contains "alice" & age > 10"#)),
        ("wildcard in a query", Call::list("users", "")),
        ("collection group", Call::group("c")),
    ];
    let rules = rules(RULES);
    assert_snapshot!(calls.map(|(name, call)| format!("# {name}\n{}", call.explain(&rules))).join("\n\n"));
}

#[test]
fn the_trace_holds_every_evaluated_expression() {
    let explanation = Call::create(json!({ "owner": "bob" })).explain(&rules(RULES));
    let mut pending: Vec<(usize, &Step)> = vec![(0, explanation.attempts[0].condition.as_ref().unwrap())];
    let mut lines = vec![explanation.attempts[0].pattern.clone()];
    while let Some((depth, step)) = pending.pop() {
        let (line, text) = (explanation.line(step.span), explanation.text(step.span).lines().next().unwrap());
        lines.push(format!("{line} {}{text} => {}", "  ".repeat(depth), step.outcome.as_ref().unwrap()));
        pending.extend(step.children.iter().rev().map(|child| (depth + 1, child)));
    }
    assert_snapshot!(lines.join("\n"));
}
