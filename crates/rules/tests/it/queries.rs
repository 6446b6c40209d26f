//! A list is allowed only if its filters prove the rule.

use firebowl_rules::{Order, Query};
use serde_json::json;

use crate::support::{Call, compile, condition, file, rows, rules};

const FILTERS: [&str; 15] = [
    "",
    "a == 5",
    "a > 5",
    "a >= 5",
    "a > 1 & a < 5",
    "a >= 5 & a <= 5",
    "a != 5",
    "a != null",
    "a not-in [5,6]",
    "a in [5,6]",
    "a contains 5",
    "a contains-any [5,6]",
    "a.b == 5",
    r#"a > "m""#,
    "a == 5.0",
];

/// A `+` for each of `FILTERS` that is allowed. `@` is `resource.data`.
const PROOFS: &str = "
    .+............+ @.a == 5
    ..+.+.+.+...+.. @.a != 5
    .+++.+...+..+.+ @.a != 3
    ..+............ @.a > 5
    .+++.+...+....+ @.a >= 5
    ............... @.a >= 6
    .+++.+...+....+ @.a > 4.5
    ..+............ 5 < @.a
    ....+.......... @.a < 5
    .+..++........+ @.a <= 5
    .+.......+....+ !(@.a < 5)
    .+.......+..+.+ !(@.a == 3)
    .++++++++++++++ @.a != null
    ............... @.a == null
    .+.......+..+.+ @.a != 'x'
    .............+. @.a > 'a'
    .+.......+..... @.a is int
    .+.......+....+ @.a is number
    ............+.. @.a is map
    .+.......+..... @.a in [5, 6]
    ..+++++++.+++++ !(@.a in [5, 6])
    .+.......+....+ @.a in [5, 6].toSet()
    ............... @.a in {'5': 1}
    ..........+.... 5 in @.a
    ............... !(6 in @.a)
    ..........++... @.a.hasAny([5, 6])
    ............... @.a.hasAll([5])
    ............... @.a.hasOnly([5, 6])
    ............... [5, 6].hasAny(@.a)
    .+.......+..... [5, 6].hasAll([@.a])
    ............... @.a.toSet().hasAny([5])
    ............+.. @.a.size() > 0
    ............+.. @.a.b == 5
    ............+.. @.a['b'] == 5
    ............+.. 'b' in @.a
    .+.......+....+ @.a + 1 > 5
    .+.......+..+.+ @.a == @.a
    .+............. string(@.a) == '5'
    .+............. [@.a] == [5]
    ..+.+.......... @.a > 5 || @.a < 5
    .+.......+....+ @.a == 5 || @.a == 6
    .+++.+...+....+ (@.a > 4 ? true : true)
    .++++++++++++++ 'a' in @
    +++++++++++++++ !('z' in @)
    .+............+ @.get('a', 0) == 5
    .+++.+...+....+ @.get('a', 0) >= 5
    +++++++++++++++ @.get('z', 0) == 0
    ............+.. @.get(['a', 'b'], 0) == 5
    .++++++++++++++ @.keys().hasAny(['a'])
    .+............. @ == {'a': 5}
    +++++++++++++++ resource != null
    ............... resource.id != 'q'
    ............... resource.__name__ is path
";

fn signs(verdicts: impl IntoIterator<Item = bool>) -> String {
    verdicts.into_iter().map(|allowed| if allowed { '+' } else { '.' }).collect()
}

#[test]
fn filters_prove_conditions() {
    for (expected, text) in rows(PROOFS).map(|row| row.split_once(' ').unwrap()) {
        let rules = condition(&text.replace('@', "resource.data"));
        assert_eq!(signs(FILTERS.map(|filters| Call::list("c", filters).allowed(&rules))), expected, "{text}");
    }
}

#[test]
fn a_float_in_a_filter_proves_nothing_about_an_int() {
    let queries = ["a > 3", "a > 2.5", "a > 3 & a < 9.5", "a != 1.0", "a contains 1", "a contains 1.0"];
    for (expected, text) in [
        ("+.+...", "resource.data.a > 1"),
        ("+++...", "resource.data.a > 1.0"),
        ("+.+...", "resource.data.a != 1"),
        ("++++..", "resource.data.a != 1.0"),
        ("....+.", "1 in resource.data.a"),
        ("....++", "resource.data.a.hasAny([1.0])"),
    ] {
        assert_eq!(
            signs(queries.map(|filters| Call::list("c", filters).allowed(&condition(text)))),
            expected,
            "{text}"
        );
    }
}

#[test]
fn several_filters_on_one_field_all_count() {
    let queries = ["a == 3 & a > 0", "a == 3 & a == 3", "a > 0 & a != 3"];
    for (expected, text) in [("++.", "resource.data.a == 3"), (".+.", "resource.data.a != true")] {
        assert_eq!(
            signs(queries.map(|filters| Call::list("c", filters).allowed(&condition(text)))),
            expected,
            "{text}"
        );
    }
}

/// The queries: `c`, `u/1/c`, the group `c`, and the group `c` under `u/1`.
const PATHS: &str = "
    .... 2 /c/x true
    +... 2 /c/{d} true
    .... 2 /c/{d} d!='q'
    .... 2 /c true
    ++++ 2 /{a=**} true
    .... 2 /{a=**} a[0]!='q'
    +... 2 /c/{d}/{a=**} true
    ++++ 2 /{a=**}/c/{d} true
    ++++ 2 /{a=**}/{c}/{d} c=='c'
    .+.+ 2 /u/{u}/{a=**}/c/{d} u=='1'
    +... 2 /{c}/{d} true
    ++++ 1 /{a=**} true
    .... 1 /c/{d}/{a=**} true
    ++.+ 1 /{c}/{a=**} true
    .+.+ 1 /u/{u}/{a=**} true
";

#[test]
fn a_rule_must_cover_every_path_that_a_query_can_return() {
    for row in rows(PATHS) {
        let [expected, version, path, text] = row.split(' ').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let source =
            file(&format!("match {path} {{ allow list: if {text}; }}")).replace("'2'", &format!("'{version}'"));
        let calls = [Call::list("c", ""), Call::list("u/1/c", ""), Call::group("c"), Call::group("u/1/c")];
        assert_eq!(signs(calls.map(|call| call.allowed(&compile(&source)))), expected, "{row}");
    }
}

#[test]
fn each_alternative_needs_some_rule() {
    let rules = rules("match /c/{id} { allow list: if resource.data.a == 1; allow list: if resource.data.b == 2; }");
    let queries = ["a == 1 | b == 2", "a == 1 | b == 3", "a in [1,3] & b == 2", "a in [1,3] & b in [2,3]"];
    assert_eq!(signs(queries.map(|filters| Call::list("c", filters).allowed(&rules))), "+.+.");
}

#[test]
fn stored_documents_neither_help_nor_hinder() {
    let rules = condition("resource.data.reader == request.auth.uid");
    let all_hers = Call { before: json!({ "c/x": { "reader": "alice" } }), ..Call::list("c", "") };
    let none_left = Call::list("c", r#"reader == "alice""#);
    assert_eq!([all_hers.allowed(&rules), none_left.allowed(&rules)], [false, true]);
    assert_eq!(all_hers.reads.get() + none_left.reads.get(), 0);
}

#[test]
fn a_query_that_names_its_documents_is_judged_on_them() {
    let rules = condition("resource.data.reader == 'alice' && resource.id == id");
    let allowed = |filters| {
        let before = json!({ "c/x": { "reader": "alice" }, "c/y": { "reader": "bob" } });
        Call { before, ..Call::list("c", filters) }.allowed(&rules)
    };
    let queries =
        [r#"__name__ == "/c/x""#, r#"__name__ in ["/c/x","/c/y"]"#, r#"__name__ == "/c/z""#, r#"__name__ > "/c/w""#];
    assert_eq!(signs(queries.map(allowed)), "+...");
}

#[test]
fn rules_see_the_limit_the_offset_and_the_order() {
    let order_by = vec![Order { field: vec!["a".into(), "b".into()], descending: true }];
    let paged =
        Call { query: Some(Query { limit: Some(10), offset: 2, order_by, ..Query::default() }), ..Call::list("c", "") };
    assert!(paged.allowed(&condition("request.query.offset == 2 && request.query.orderBy == {'a.b': 'DESC'}")));
    let bounded = condition("request.query.limit <= 10");
    assert_eq!(signs([paged, Call::list("c", ""), Call::get()].map(|call| call.allowed(&bounded))), "+..");
    assert!(Call::list("c", "").allowed(&condition("request.query.limit == null")));
}

#[test]
fn the_alternatives_of_a_query_share_twenty_lookups() {
    let rules = condition("!exists(/databases/$(database)/documents/banned/$(resource.data.a))");
    let allowed = |count| Call::list("c", &format!("a in {}", json!(Vec::from_iter(0..count)))).allowed(&rules);
    assert_eq!(signs([20, 21].map(allowed)), "+.");
}

#[test]
fn named_documents_count_as_lookups_once_rules_read_anything() {
    let names = |count| (0..count).map(|index| format!("c/{index}"));
    let lookup = "!exists(/databases/$(database)/documents/banned/$(id))";
    for (text, count, allowed) in [
        ("true", 30, true),
        ("resource != null", 20, true),
        ("resource != null", 21, false),
        (lookup, 10, true),
        (lookup, 11, false),
    ] {
        let filter = format!("__name__ in {}", json!(names(count).map(|name| format!("/{name}")).collect::<Vec<_>>()));
        let call = Call { before: names(count).map(|name| (name, json!({}))).collect(), ..Call::list("c", &filter) };
        assert_eq!(call.allowed(&condition(text)), allowed, "{text} for {count}");
    }
}
