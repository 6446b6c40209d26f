//! Warns of rules that are open to anyone, or that stop working on a date.

use firebowl_rules::Timestamp;
use firebowl_rules::toolkit::{Finding, Reading, shorten};

use super::expr::{Expr, Kind, Operator};
use super::file::Location;
use crate::Value;

/// `path` is empty for the root.
pub(super) fn check(location: &Location, path: &str, findings: &mut Vec<Finding>) {
    for (verb, rule) in [("read", &location.read), ("write", &location.write)] {
        let Some(rule) = rule else { continue };
        let grant = format!("{verb} on {}", shorten(if path.is_empty() { "/" } else { path }));
        findings.extend(read(&rule.condition).warning(rule.span, &grant, "auth"));
    }
    location.children().for_each(|(key, child)| check(child, &format!("{path}/{key}"), findings));
}

fn read(expr: &Expr) -> Reading {
    match (&expr.kind, expr.children.as_slice()) {
        (Kind::Literal(literal), _) => Reading { open: literal.value() == Value::Boolean(true), expires: None },
        (Kind::And | Kind::Or, operands) => {
            let readings: Vec<Reading> = operands.iter().map(read).collect();
            let needed = if matches!(expr.kind, Kind::And) { readings.len() } else { 1 };
            let open = readings.iter().filter(|it| it.open).count() >= needed;
            Reading { open, expires: readings.iter().find_map(|it| it.expires) }
        }
        (Kind::Binary(Operator::Less | Operator::LessOrEqual), [now, limit])
        | (Kind::Binary(Operator::Greater | Operator::GreaterOrEqual), [limit, now]) => {
            let expires = deadline(now, limit);
            Reading { open: expires.is_some(), expires }
        }
        _ => Reading::default(),
    }
}

/// The constant in `now < CONSTANT`.
fn deadline(now: &Expr, limit: &Expr) -> Option<Timestamp> {
    let (Kind::Now, Kind::Literal(limit)) = (&now.kind, &limit.kind) else { return None };
    let Value::Number(millis) = limit.value() else { return None };
    Some(Timestamp::from_micros((millis * 1000.0) as i64))
}
