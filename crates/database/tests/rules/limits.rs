use firebowl_database::rules::Rules;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value as Json, json};

use crate::{World, compile, set};

fn nest(open: &str, core: &str, close: &str, times: usize) -> String {
    [&open.repeat(times), core, &close.repeat(times)].concat()
}

#[test]
fn deep_expressions_work_up_to_the_limit_and_are_refused_beyond() {
    for (open, core, close, tail) in [
        ("(", "false", ")", ""),
        ("!", "false", "", ""),
        ("false ? true : ", "false", "", ""),
        ("(false || ", "false", ")", ""),
        ("", "1", " + 1", " == 0"),
        ("", "root", ".child('a')", ".exists()"),
        ("'a'.replace('b', ", "'c'", ")", " == ''"),
        ("auth[", "'a'", "]", " == ''"),
    ] {
        let rules = |times| compile(json!({ ".read": nest(open, core, close, times) + tail }));
        let world = World::new(rules(96).unwrap(), Json::Null);
        assert!(world.read("").unwrap_err().starts_with("rules.json:1: "), "{open}{close}");
        assert!(world.rules.coverage_json()["report"].is_array() && world.rules.coverage_html().contains("1 of 1"));
        assert!(rules(5000).unwrap_err().contains("more than 100 levels deep"), "{open}{close}");
    }
}

#[test]
fn nesting_through_every_precedence_is_refused_at_the_deepest_location() {
    for open in ["false || true && auth.f(", "false || true && 1 == 1 < 1 + 1 * auth.f("] {
        let rules = (0..64).fold(json!({ ".read": nest(open, "1", ")", 5000) }), |inner, _| json!({ "a": inner }));
        assert!(compile(rules).unwrap_err().contains("more than 100 levels deep"));
    }
}

#[test]
fn deep_json_is_refused() {
    for text in [nest(r#"{"rules":"#, "{}", "}", 100), nest(r#"{"rules":"#, "{}", "}", 5000), nest("[", "", "]", 5000)]
    {
        assert!(Rules::compile("rules.json", &text).is_err());
    }
}

#[test]
fn a_long_chain_of_conditions_is_not_a_deep_one() {
    let world = World::of(json!({ ".read": "auth.uid == 'bob' || ".repeat(2000) + "false" }), Json::Null);
    assert!(world.read("").unwrap_err().ends_with("and 1993 more"));
}

#[test]
fn a_string_cannot_grow_without_bound() {
    let rule = "newData.val().replace('a', newData.val()).length > 0";
    let denial = World::of(json!({ ".write": rule }), Json::Null).write(&set("", json!("a".repeat(20_000))));
    assert!(denial.unwrap_err().contains("more than 256 MB"));
}

#[test]
fn a_write_runs_each_rule_once_and_none_for_siblings() {
    let rules = json!({ ".write": "auth != null", ".validate": "newData.exists()", "$key": { ".validate": "newData.isNumber()" } });
    let world = World::of(rules, (0..100).collect());
    assert_eq!(world.write(&crate::update("", json!({ "1": 1, "2": 2, "3": 3 }))), Ok(()));
    let report = world.rules.coverage_json();
    let mut counts: Vec<_> =
        report["report"].as_array().unwrap().iter().map(|it| it["values"][0]["count"].as_u64()).collect();
    counts.sort();
    assert_eq!(counts, [1, 1, 3].map(Some));
}

#[test]
fn damaged_files_give_diagnostics_or_verdicts() {
    let original: Vec<char> = crate::reports::FILE.chars().collect();
    let extras: Vec<char> = "\\\"'/()[]{}.$!?:é😀\n\r\0u1".chars().collect();
    let (mut random, mut compiled) = (StdRng::seed_from_u64(6), 0);
    for _ in 0..2000 {
        let mut text = original.clone();
        for _ in 0..random.random_range(1..3) {
            let at = random.random_range(0..text.len());
            let end = (at + random.random_range(0..3)).min(text.len());
            text.splice(at..end, [extras[random.random_range(0..extras.len())]]);
        }
        let text = String::from_iter(text);
        match Rules::compile("rules.json", &text) {
            Err(error) => assert!(error.to_string().contains("--> rules.json:"), "{text}"),
            Ok(rules) => {
                let verdict =
                    World::new(rules, Json::Null).write(&set("posts/1", json!({ "owner": "ada", "title": "?" })));
                assert!(verdict.err().is_none_or(|denial| denial.starts_with("rules.json:")), "{text}");
                compiled += 1;
            }
        }
    }
    assert!(compiled > 100, "only {compiled} files reached the evaluator");
}
