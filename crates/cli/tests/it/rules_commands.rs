//! `firebowl rules check` and `firebowl rules test`.

use serde_json::{Value, json};

use crate::support::{Folder, OPEN_RULES, assert_has};

fn rules(condition: &str) -> String {
    OPEN_RULES.replace("true", condition)
}

/// Two cases that alice and bob may get a document.
fn suite(condition: &str) -> String {
    let case = |uid| {
        let request = json!({ "method": "get", "path": "/databases/(default)/documents/a/b", "auth": { "uid": uid } });
        json!({ "expectation": "ALLOW", "request": request })
    };
    let source = json!({ "files": [{ "name": "firestore.rules", "content": rules(condition) }] });
    json!({ "source": source, "testSuite": { "testCases": [case("alice"), case("bob")] } }).to_string()
}

#[test]
fn check_fails_on_errors_and_not_on_warnings() {
    for (source, status, printed) in [
        (rules("request.auth != null"), 0, "a.rules: no problems"),
        (format!("\u{feff}{}", rules("request.auth != null").replace('\n', "\r\n")), 0, "a.rules: no problems"),
        (rules("true"), 0, "warning: this rule is open to anyone"),
        (rules("isAdmin()"), 1, "error: unknown function `isAdmin`\n --> a.rules:5:29"),
        (rules("1 +"), 1, "5 |       allow read, write: if 1 +;\n  |                                ^"),
        (r#"/* Database */ {"rules": {".read": "auth != null"}}"#.to_owned(), 0, "a.rules: no problems"),
        (r#"{"rules": {".read": true}}"#.to_owned(), 0, "warning: this rule is open to anyone: read on /"),
        (r#"{"rules": {".read": "aut"}}"#.to_owned(), 1, "error: unknown variable `aut`\n --> a.rules:1:22"),
    ] {
        let ended = Folder::with(&[("a.rules", &source)]).run(&["rules", "check", "a.rules"]);
        assert_eq!((ended.status, ended.stdout.as_str()), (status, ""), "{}", ended.stderr);
        assert_has(&ended.stderr, printed);
    }
}

#[test]
fn check_without_a_file_takes_each_of_the_projects() {
    let config =
        r#"{"firestore": [{"database": "(default)", "rules": "a.rules"}, {"database": "ledger", "rules": "b.rules"}]}"#;
    let folder = Folder::with(&[("firebase.json", config), ("a.rules", &rules("nobody")), ("b.rules", OPEN_RULES)]);
    let ended = folder.run(&["rules", "check", "--json"]);
    let reply: Value = serde_json::from_str(&ended.stdout).unwrap();
    let place = |issue: &Value| {
        json!([issue["severity"], issue["sourcePosition"]["fileName"], issue["sourcePosition"]["line"]])
    };
    let places: Value = reply["issues"].as_array().unwrap().iter().map(place).collect();
    assert_eq!((ended.status, places), (1, json!([["ERROR", "a.rules", 5], ["WARNING", "b.rules", 5]])));
}

#[test]
fn test_prints_the_reply_of_the_api() {
    for (condition, status, states) in [
        ("request.auth != null", 0, json!(["SUCCESS", "SUCCESS"])),
        ("request.auth.uid == 'alice'", 1, json!(["SUCCESS", "FAILURE"])),
        ("1 +", 1, json!([null, null])),
    ] {
        let ended = Folder::with(&[("t.json", &suite(condition))]).run(&["rules", "test", "t.json", "--json"]);
        let reply: Value = serde_json::from_str(&ended.stdout).unwrap();
        assert_eq!((ended.status, json!([0, 1].map(|index| &reply["testResults"][index]["state"]))), (status, states));
        assert_eq!(reply["issues"][0]["severity"] == "ERROR", condition == "1 +");
    }
}

#[test]
fn test_explains_each_failure() {
    let ended = Folder::with(&[("t.json", &suite("request.auth.uid == 'alice'"))]).run(&["rules", "test", "t.json"]);
    let expected = "\
FAILURE testCases[1], get /databases/(default)/documents/a/b: expected ALLOW, but it is denied
  firestore.rules:5: `request.auth.uid == 'alice'` is false
    request.auth.uid = 'bob'
2 cases: 1 passed, 1 failed
";
    assert_eq!((ended.status, ended.stderr.as_str()), (1, expected));
}

#[test]
fn bad_input_is_status_two() {
    let folder = Folder::with(&[("cut.json", r#"{"source": "#), ("other.json", "{}")]);
    for (arguments, printed) in [
        (&["rules", "check"][..], "this project has no rules"),
        (&["rules", "check", "gone.rules"], "gone.rules does not exist"),
        (&["rules", "test", "cut.json"], "cut.json"),
        (&["rules", "test", "other.json"], "other.json: source.files"),
    ] {
        let ended = folder.run(arguments);
        assert_eq!(ended.status, 2, "{arguments:?}");
        assert_has(&ended.stderr, printed);
    }
}
