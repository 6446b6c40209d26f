//! Seeded properties of the parser, the evaluator and query proofs.

use firebowl_rules::Ruleset;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::support::{Call, condition, file, rows};

fn words(text: &'static str) -> impl Strategy<Value = &'static str> + Clone {
    select(text.split(' ').collect::<Vec<_>>())
}

/// Any expression that parses, with no regard for types.
fn expression() -> impl Strategy<Value = String> {
    let leaf = words(
        "null true false 0 1 (-1) 9223372036854775807 (-9223372036854775808) 1.5 float('NaN') '' 'é😀' 's' b'a' [] {} id \
         request resource resource.data request.time request.path duration.value(1,'w') [1,'a'].toSet() (/a/{b})",
    );
    leaf.prop_map(str::to_owned).prop_recursive(4, 24, 3, |inner| {
        let shape = words(
            "(A+B) (A-B) (A*B) (A%B) (A==B) (A<B) (A&&B) (A||B) (A?B:C) (!A) (-(A)) [A,B] {A:B} (A)[B] (A)[B:C] (/a/$(A)) \
             (A).a (A).size() (A).keys() (A).toSet() (A).hasOnly(B) (A).get(B,C) (A).join(B) (A).split(string(B)) \
             (A).replace(B,C) (A).diff(B) (A).bind(B) (A).date() string(A) int(A) path(A) exists(A) math.round(A) \
             timestamp.value(A) timestamp.date(A,B,C) duration.value(A,B) duration.time(A,B,C,A) latlng.value(A,B)",
        );
        (shape, [inner.clone(), inner.clone(), inner]).prop_map(|(shape, operands)| {
            shape.chars().map(|c| "ABC".find(c).map_or(c.to_string(), |index| operands[index].clone())).collect()
        })
    })
}

fn comparison() -> impl Strategy<Value = (&'static str, &'static str, i64)> {
    (words("a b"), words("== != < <= > >="), 0..4i64)
}

fn rule_on_fields() -> impl Strategy<Value = String> {
    comparison().prop_map(|(field, op, value)| format!("resource.data.{field} {op} {value}")).prop_recursive(
        3,
        8,
        2,
        |inner| {
            prop_oneof![
                (inner.clone(), words("&& ||"), inner.clone()).prop_map(|(a, op, b)| format!("({a} {op} {b})")),
                inner.prop_map(|a| format!("!({a})")),
            ]
        },
    )
}

fn holds(actual: f64, op: &str, bound: i64) -> bool {
    let bound = bound as f64;
    (op == "!=" && actual != bound)
        || (op != "!=" && op.contains('=') && actual == bound)
        || (op.contains('<') && actual < bound)
        || (op.contains('>') && actual > bound)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::with_cases(1000) })]

    #[test]
    fn damaged_source_compiles_or_points_at_the_damage(
        row in select(rows(include_str!("expressions.txt")).collect::<Vec<_>>()),
        edits in prop::collection::vec((any::<prop::sample::Index>(), "[ -~é😀\n\r\t]{0,2}"), 1..4),
    ) {
        let body = format!("match /c/{{id}} {{ allow get: if {}; }}", row.split(" => ").next().unwrap());
        let mut characters: Vec<char> = file(&body).chars().collect();
        for (place, text) in edits {
            let place = characters.len() - 1 - place.index(body.chars().count());
            characters.splice(place..=place, text.chars());
        }
        let source: String = characters.into_iter().collect();
        let report = Ruleset::check("r", &source);
        for issue in report.issues() {
            prop_assert!(source.get(issue.span.start..issue.span.end).is_some());
            prop_assert!(report.render(issue).contains("hint: "));
        }
    }

    #[test]
    fn a_condition_and_its_negation_are_never_both_allowed(text in expression()) {
        let (plain, negated) = (condition(&text), condition(&format!("!({text})")));
        for call in [Call { before: json!({ "c/x": { "a": 1 } }), ..Call::get() }, Call::list("c", "a > 1")] {
            prop_assert!(!(call.allowed(&plain) && call.allowed(&negated)));
        }
    }

    #[test]
    fn any_pattern_gives_a_verdict_or_an_error(pattern in r"[ab\[\]\\(){}?*+|^$.:,1pQEx<Pé-]{0,10}") {
        let call = Call::create(json!({ "p": pattern }));
        let splits = call.allowed(&condition("'aé😀b'.split(request.resource.data.p).size() > 0"));
        prop_assert_eq!(splits, call.allowed(&condition("'ab'.matches(request.resource.data.p) is bool")));
    }

    #[test]
    fn an_allowed_query_returns_only_readable_documents(
        text in rule_on_fields(),
        query in prop::collection::vec(prop::collection::vec(comparison(), 1..4), 1..3),
    ) {
        let rules = condition(&text);
        let spell = |all: &Vec<_>| all.iter().map(|(field, op, value)| format!("{field} {op} {value}")).collect::<Vec<_>>().join(" & ");
        if Call::list("c", &query.iter().map(spell).collect::<Vec<_>>().join(" | ")).allowed(&rules) {
            let halves = || (-1..8).map(|halves| f64::from(halves) / 2.0);
            for (a, b) in halves().flat_map(|a| halves().map(move |b| (a, b))) {
                let passes = |&(field, op, bound): &(&str, &str, i64)| holds(if field == "a" { a } else { b }, op, bound);
                if query.iter().any(|all| all.iter().all(passes)) {
                    let get = Call { before: json!({ "c/x": { "a": a, "b": b } }), ..Call::get() };
                    prop_assert!(get.explain(&rules).allowed, "a = {}, b = {}", a, b);
                }
            }
        }
    }

    #[test]
    fn long_lists_and_short_ones_agree_on_membership(
        items in prop::collection::vec(words("1 1.0 2 0.0 -0.0 'a' [1] [1.0] null float('NaN')"), 0..5),
        wanted in words("1 1.0 0.0 -0.0 'a' [1] null float('NaN')"),
    ) {
        let (items, padding) = (items.join(","), "false,".repeat(40));
        let text = format!("[{padding}{items}].hasAny([{wanted}]) == ({wanted} in [{items}])");
        prop_assert!(Call::get().allowed(&condition(&text)));
    }
}
