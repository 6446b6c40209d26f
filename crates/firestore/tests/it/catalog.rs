//! Which queries production serves from the declared indexes.

use firebowl_firestore::{Catalog, Operator};
use serde_json::{Value as Json, json};

use crate::model::{Ask, Dice, Val, Where};

/// Words such as `a==`, `a>`, `a[]` (array-contains), `+a` and `-a` (orders), and `group`.
fn ask(words: &'static str) -> Ask {
    let (mut ask, mut filters) = (Ask::of("c"), Vec::new());
    for word in words.split_whitespace() {
        let operators = [("==", Operator::Equal), (">", Operator::Greater), ("[]", Operator::ArrayContains)];
        let filter = |(sign, operator)| Some(Where::Field(word.strip_suffix(sign)?, operator, Val::Integer(1)));
        filters.extend(operators.into_iter().find_map(filter));
        ask.order.extend(word.strip_prefix(['+', '-']).map(|name| (name, word.starts_with('-'))));
        ask.descendants |= word == "group";
    }
    Ask { filter: Some(Where::And(filters)), ..ask }
}

fn composite(fields: &[(&str, &str)]) -> Json {
    let fields = Vec::from_iter(fields.iter().map(|(name, order)| json!({"fieldPath": name, "order": order})));
    json!({"collectionGroup": "c", "queryScope": "COLLECTION", "fields": fields})
}

#[track_caller]
fn check(file: Json, served: &[&'static str], refused: &[&'static str]) {
    let catalog = Catalog::from_json(&file).unwrap();
    for words in served.iter().chain(refused) {
        let missing = catalog.missing_index(&ask(words).query().unwrap(), None);
        assert_eq!(missing.is_none(), served.contains(words), "{words}");
    }
}

#[test]
fn automatic_indexes_serve_one_field_or_merged_equalities() {
    let served = ["", "a==", "a>", "a> -a", "-m.x", "a[]", "a== b==", "a[] b==", "group"];
    check(
        json!({}),
        &served,
        &["a== b>", "a== +b", "a[] -b", "a> b>", "+a +b", "+a -__name__", "group a==", "group +a"],
    );
}

#[test]
fn composites_merge_when_they_end_in_the_same_order() {
    let indexes = ["a", "b"].map(|name| composite(&[(name, "ASCENDING"), ("rank", "DESCENDING")]));
    let served = ["a== -rank", "a== b== -rank", "b== rank> -rank", "+a -rank"];
    check(
        json!({"indexes": indexes}),
        &served,
        &["a== +rank", "a== c== -rank", "a[] -rank", "-a +rank", "group a== -rank"],
    );
}

#[test]
fn an_override_replaces_the_indexes_of_a_field_and_those_beneath_it() {
    let entry = |name, indexes| json!({"collectionGroup": "c", "fieldPath": name, "indexes": indexes});
    let across = json!([{"order": "ASCENDING", "queryScope": "COLLECTION_GROUP"}]);
    let overrides = [entry("m", json!([])), entry("m.y", json!([{"order": "ASCENDING"}])), entry("a", across)];
    let served = ["b==", "+m.y", "group a==", "group a>"];
    check(json!({"fieldOverrides": overrides}), &served, &["m==", "m.x==", "-m.y", "a==", "group -a", "b== m.x=="]);
    check(json!({"fieldOverrides": [entry("*", json!([]))]}), &[""], &["b=="]);
}

#[test]
fn adding_the_suggested_entries_serves_any_query() {
    let (mut dice, mut suggestions) = (Dice::new(0, 1), 0);
    for _ in 0..1500 {
        let exempt = dice.some(
            0..2,
            |dice| json!({"collectionGroup": "c", "fieldPath": dice.pick(&["a", "m", "*"]), "indexes": []}),
        );
        let ((ask, query), mut file) = (dice.query(), json!({"indexes": [], "fieldOverrides": exempt}));
        while let Some(missing) = Catalog::from_json(&file).unwrap().missing_index(&query, None) {
            let (list, entry) = missing.entry();
            let list = file[list].as_array_mut().unwrap();
            assert!(!list.contains(&entry), "{entry} does not serve {ask:?}");
            list.push(entry);
            suggestions += 1;
        }
    }
    assert!(suggestions > 500, "only {suggestions} entries were suggested");
}
