//! Production's documented limits, and inputs that would otherwise overflow the stack or never end.

use firebowl_rules::{LookupBudget, Method, Ruleset};
use serde_json::json;

use crate::support::{Call, assert_has, condition, file, rules};

fn repeat(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

fn allow(condition: String) -> String {
    format!("match /c/{{id}} {{ allow get: if {condition}; }}")
}

/// `f0` calls `f1`, and so on. In `wrap`, `@` is the call of the next.
fn chain(count: usize, wrap: &str, last: &str) -> String {
    let body = |index| if index + 1 == count { last.to_owned() } else { wrap.replace('@', &format!("f{}", index + 1)) };
    repeat(count, "\n", |index| format!("function f{index}(a) {{ return {}; }}", body(index)))
}

#[test]
fn rules_compile_up_to_each_limit() {
    type Body = fn(usize) -> String;
    let limits: [(usize, &str, Body); 9] = [
        (7, "7 parameters", |n| format!("function f({}) {{ return 1; }}", repeat(n, ",", |i| format!("a{i}")))),
        (10, "10 `let`", |n| format!("function f() {{ {} return 1; }}", repeat(n, "", |i| format!("let a{i} = 1;")))),
        (20, "20 deep", |n| chain(n, "@(a)", "true")),
        (10, "10 deep", |n| format!("{} allow get; {}", "match /a {".repeat(n - 1), "}".repeat(n - 1))),
        (100, "100 segments", |n| format!("match {} {{ allow get; }}", "/a".repeat(n - 3))),
        (20, "20 wildcards", |n| format!("match {} {{ allow get; }}", repeat(n - 1, "", |i| format!("/{{a{i}}}")))),
        (99, "99 levels", |n| allow(repeat(n, "&&", |_| "true".to_owned()))),
        (98, "99 levels", |n| allow(format!("{}true{}", "(".repeat(n), ")".repeat(n)))),
        (256 * 1024, "256 KB", |n| format!("allow get;{}", " ".repeat(n - file("allow get;").len()))),
    ];
    for (most, message, body) in limits {
        rules(&body(most));
        assert_has(Ruleset::compile("r", &file(&body(most + 1))).unwrap_err(), message);
    }
}

/// The counts are the official emulator's.
#[test]
fn a_request_may_evaluate_a_thousand_expressions() {
    for (item, most) in [
        ("1", 997),
        ("request.auth.uid", 332),
        ("true && true", 249),
        ("true || true", 498),
        ("true ? 1 : 2", 249),
        ("1 is int", 332),
        ("/a/b/$(id)", 249),
        ("math.abs(1)", 498),
        ("f()", 166),
    ] {
        let with = |count| {
            let list = allow(format!("[{}] != 1", repeat(count, ",", |_| item.to_owned())));
            rules(&format!("function f() {{ let a = 1 + 1; return 1; }} {list}"))
        };
        assert!(Call::get().allowed(&with(most)), "{item}");
        assert_has(Call::get().explain(&with(most + 1)), "maximum of 1000 expressions");
    }
    let costly = format!("[{}] != 1", "1,".repeat(1000));
    assert!(!Call::get().allowed(&rules(&format!("{} {}", allow(format!("{costly} || true")), allow("true".into())))));
}

fn absent(count: usize, function: &str) -> String {
    repeat(count, " && ", |index| format!("!{function}(/databases/$(database)/documents/t/$(id + '{index}'))"))
}

#[test]
fn a_request_may_look_up_ten_documents_and_repeats_are_free() {
    let twice = format!("{} && {}", absent(10, "exists"), absent(10, "existsAfter"));
    assert!(Call::get().allowed(&condition(&twice)));
    assert_has(Call::get().explain(&condition(&absent(11, "exists"))), "at most 10 documents for one request");
}

#[test]
fn a_batch_may_look_up_twenty_documents() {
    let (rules, mut budget) = (condition(&absent(7, "exists")), LookupBudget::default());
    let calls = ["c/x", "c/y", "c/x", "c/z"].map(|path| Call::new(Method::Create, path));
    assert_eq!(
        calls.each_ref().map(|call| rules.allows(&call.request(), call, &mut budget)),
        [true, true, true, false]
    );
    assert_has(rules.explain(&calls[3].request(), &calls[3], &budget), "at most 20 documents for one batch");
}

#[test]
fn endless_nesting_is_refused() {
    for unit in
        ["(", "[", "{'a':", "!", "-(", "f(", "a.b(", "a[", "/a/$(", "a ? a : ", "a + ", "a.b.", "a is int is int && "]
    {
        let source = file(&allow(format!("{}a", unit.repeat(10_000))));
        assert_has(Ruleset::compile("r", &source).unwrap_err(), "levels deep");
    }
    assert_has(Ruleset::compile("r", &file(&"match /a {".repeat(10_000))).unwrap_err(), "10 deep");
    assert_has(Ruleset::compile("r", &file(&chain(5000, "@(a)", "true"))).unwrap_err(), "20 deep");
    let groups = format!("id.matches('{}{}')", "(".repeat(5000), ")".repeat(5000));
    assert_has(Ruleset::compile("r", &file(&allow(groups))).unwrap_err(), "invalid regular expression");
}

/// A test's thread has the 2 MiB of stack that the server's workers have, and a debug build has the largest frames.
#[test]
fn the_deepest_evaluations_fit_the_stack() {
    let wrappers = [
        ("!", ""),
        ("[", "]"),
        ("{'a':", "}"),
        ("debug(", ")"),
        ("same(", ")"),
        ("/a/$(", ")"),
        ("", "&& true"),
        ("", "== a"),
        ("", ".b"),
    ];
    for (open, close) in wrappers {
        for depth in [20, 45, 95] {
            let wrap = |inner| format!("{}{inner}{}", open.repeat(depth), close.repeat(depth));
            let functions = [chain(19, &wrap("@(a)"), "a"), chain(19, &format!("@({})", wrap("a")), "a == a")];
            for functions in functions {
                let rules = rules(&format!(
                    "function same(a) {{ return a; }} {functions} {}",
                    allow("f0(true) && false".into())
                ));
                assert!(!Call::get().allowed(&rules));
                assert_has(rules.coverage_json(), "sourcePosition");
                assert_has(rules.coverage_html(), "<span");
            }
        }
    }
}

#[test]
fn values_cannot_grow_without_end() {
    for (start, grow) in [
        ("'ab'", "a + a + a + a"),
        ("[1]", "[a, a, a, a]"),
        ("[1]", "a.concat(a).concat(a).concat(a)"),
        ("{}", "{'a': a.diff(a), 'b': a.diff(a)}"),
        ("/a/b", "/$(a)/$(a)/$(a)/$(a)"),
        ("'ab'", "a.replace('', a)"),
        ("'ab'", "a.split('').join(a)"),
    ] {
        let functions = chain(20, &format!("@({grow})"), "a == a");
        let rules = rules(&format!("{functions} {}", allow(format!("f0({start})"))));
        assert_has(Call::get().explain(&rules), "more than 64 MiB");
    }
    let copies = condition(&format!("[{}] == []", "request.resource.data.text.lower(),".repeat(100)));
    let explanation = Call::create(json!({ "text": "a".repeat(1_000_000) })).explain(&copies);
    assert_eq!(explanation.attempts[0].condition.as_ref().unwrap().children[0].children.len(), 68);
}

#[test]
fn large_documents_are_judged_in_full() {
    let numbers = Vec::from_iter(0..40_000);
    let call = Call::create(json!({ "text": "a".repeat(1_000_000), "list": numbers, "pattern": "(a{1000}){1000}" }));
    let verdict = |text: &str| call.explain(&condition(&text.replace('@', "request.resource.data")));
    assert!(verdict("@.list.hasOnly(@.list) && !@.list.hasAny([1.0]) && @.list.removeAll(@.list) == []").allowed);
    assert!(verdict("!@.text.matches('(a+)+b') && @.text.size() == 1000000").allowed);
    assert!(!verdict("@.text.matches(@.pattern)").allowed);
    assert!(verdict("@.text == @.list").to_string().len() < 1000);
}
