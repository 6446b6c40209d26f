//! Requests of the Rules Test API. The expected verdicts follow that API's recorded behaviour and its reference.

use firebowl_rules::test_api::run;
use serde_json::{Value as Json, json};

use crate::support::{assert_has, file};

/// The reply to one case: a get of `c/a%20b` that is expected to be allowed, with `extra` merged in.
fn reply(condition: &str, extra: Json) -> Json {
    let path = "/databases/(default)/documents/c/a%20b";
    let request = json!({ "method": "get", "path": path, "time": "2024-05-06T07:08:09Z" });
    let mut case = json!({ "expectation": "ALLOW", "request": request });
    case.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    let content = file(&format!("match /c/{{id}} {{ allow get: if {condition}; }}"));
    let body =
        json!({ "source": { "files": [{ "name": "r", "content": content }] }, "testSuite": { "testCases": [case] } });
    run(&body).unwrap().to_json()["testResults"][0].take()
}

#[test]
fn rules_see_only_what_the_case_spells_out() {
    let stored = json!({ "resource": { "data": { "n": 1 } } });
    for (condition, extra, state) in [
        ("request.time.year() == 2024 && request.path[4] == id && id == 'a b'", json!({}), "SUCCESS"),
        ("id == 'a%20b'", json!({ "pathEncoding": "PLAIN" }), "SUCCESS"),
        ("resource.data.n is int", stored.clone(), "SUCCESS"),
        ("resource.id == id", stored, "FAILURE"),
        ("resource == null", json!({}), "FAILURE"),
        ("resource == null", json!({ "resource": null }), "SUCCESS"),
        ("request.auth == null", json!({}), "FAILURE"),
        ("false", json!({ "expectation": "DENY" }), "SUCCESS"),
    ] {
        assert_eq!(reply(condition, extra)["state"], state, "{condition}");
    }
}

#[test]
fn an_exact_mock_wins_over_one_for_any_path() {
    let mocks = json!({ "functionMocks": [
        { "function": "exists", "args": [{ "anyValue": {} }], "result": { "value": false } },
        { "function": "exists", "args": [{ "exactValue": "/t/1" }], "result": { "value": true } },
        { "function": "get", "args": [{ "exactValue": "/t/1" }], "result": { "value": { "data": { "n": 1 } } } },
        { "function": "get", "args": [{ "exactValue": "/t/2" }], "result": { "undefined": {} } },
    ] });
    let passed = reply("exists(/t/1) && !exists(/t/2) && get(/t/1).data.n == 1", mocks.clone());
    assert_eq!(passed["state"], "SUCCESS");
    assert_eq!(passed["functionCalls"][2], json!({ "function": "get", "args": ["/t/1"] }));
    assert_has(&reply("get(/t/2) == null", mocks.clone())["debugMessages"][0], "is undefined");
    let unmocked = reply("get(/t/3) == null", mocks);
    assert_has(&unmocked["debugMessages"][0], "Error: r line [3], column [31]. Function not found error: Name: [get].");
    assert_eq!(unmocked["errorPosition"]["line"], 3);
}

#[test]
fn expression_reports_come_on_request() {
    let operands = |level| {
        let reply = reply("id != '' || id == ''", json!({ "expressionReportLevel": level }));
        reply["expressionReports"][0]["children"].as_array().map(Vec::len)
    };
    assert_eq!(["NONE", "VISITED", "FULL"].map(operands), [None, Some(1), Some(2)]);
}

#[test]
fn a_bad_body_is_refused_with_its_place() {
    let source = json!({ "files": [{ "name": "r", "content": file("allow get;") }] });
    let with_case = |case| json!({ "source": source, "testSuite": { "testCases": [case] } });
    for (body, message) in [
        (json!([]), "source.files"),
        (json!({ "source": source, "tests": [] }), "tests: unknown field"),
        (with_case(json!({ "expectation": "MAYBE", "request": {} })), "testCases[0]: unknown variant `MAYBE`"),
        (with_case(json!({ "expectation": "DENY", "request": { "method": "read" } })), "testCases[0].request.method"),
        (with_case(json!({ "expectation": "DENY", "request": { "method": "get" } })), "testCases[0].request.path"),
    ] {
        assert_has(run(&body).unwrap_err().message, message);
    }
}
