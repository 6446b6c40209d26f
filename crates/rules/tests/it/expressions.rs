//! Operators, functions and methods. Each row of `expressions.txt` is `EXPRESSION => RESULT`.

use firebowl_rules::Ruleset;

use crate::support::{Call, file, rows};

fn result(expression: &str) -> String {
    let source = file(&format!("match /c/{{id}} {{ allow get: if {expression}; }}"));
    let Ok(rules) = Ruleset::compile("firestore.rules", &source) else { return "refused".to_owned() };
    let step = Call::get().explain(&rules).attempts.remove(0).condition.unwrap();
    step.outcome.map_or_else(|_| "error".to_owned(), |value| value.to_string())
}

#[test]
fn expressions_give_what_firebase_gives() {
    let wrong: Vec<String> = rows(include_str!("expressions.txt"))
        .map(|row| row.split_once(" => ").unwrap())
        .filter(|(expression, expected)| result(expression) != *expected)
        .map(|(expression, expected)| format!("{expression} => {}, not {expected}", result(expression)))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
