//! Warns of rules that are open to anyone, or that stop working on a date.

use super::{Program, Rule};
use crate::issue::{Finding, Gravity};
use crate::source::Span;
use crate::syntax::{BinaryOp, Expr, Kind};
use crate::value::{Timestamp, Value, shorten};

/// What a condition says whoever asks.
#[derive(Clone, Copy, Default)]
pub struct Reading {
    /// True for every caller, at least until `expires`.
    pub open: bool,
    pub expires: Option<Timestamp>,
}

pub(super) fn check(program: &Program, findings: &mut Vec<Finding>) {
    // Each round reads one more level of calls, which spares a recursion as deep as all of them together.
    let mut functions = vec![Reading::default(); program.functions.len()];
    for _ in 0..crate::limits::CALL_DEPTH {
        functions = program.functions.iter().map(|function| read(&function.body, &functions)).collect();
    }
    for rule in program.rules.iter().filter(|rule| !rule.methods.is_empty()) {
        let always = Reading { open: true, expires: None };
        let reading = rule.condition.as_ref().map_or(always, |condition| read(condition, &functions));
        findings.extend(warning(rule, reading));
    }
}

fn warning(rule: &Rule, reading: Reading) -> Option<Finding> {
    let mut span = rule.span;
    span.end = rule.condition.as_ref().map_or(span.end, |condition| condition.span.end);
    let methods = rule.methods.iter().map(|method| method.name()).collect::<Vec<_>>().join(", ");
    reading.warning(span, &format!("{methods} on {}", shorten(&rule.pattern)), "request.auth")
}

impl Reading {
    /// `grant` is what the rule allows, and `auth` the language's name for the caller.
    pub fn warning(self, span: Span, grant: &str, auth: &str) -> Option<Finding> {
        let anyone = format!("this rule is open to anyone: {grant}");
        let (message, hint) = match (self.open, self.expires.map(|time| time.civil().date())) {
            (false, None) => return None,
            (true, None) => (anyone, format!("unless that is meant, check `{auth}`")),
            (true, Some(date)) => (
                format!("{anyone}, until it expires on {date}"),
                format!("from that day it denies everyone; check `{auth}` in place of the date"),
            ),
            (false, Some(date)) => {
                (format!("this rule expires on {date}"), "unless that is meant, remove the date".to_owned())
            }
        };
        Some(Gravity::Doubtful.at(span, message, hint))
    }
}

fn read(expr: &Expr, functions: &[Reading]) -> Reading {
    match (&expr.kind, expr.children.as_slice()) {
        (Kind::Literal(Value::Bool(true)), _) => Reading { open: true, expires: None },
        (Kind::Function(index), _) => functions.get(*index).copied().unwrap_or_default(),
        (Kind::And | Kind::Or, [left, right]) => {
            let (left, right) = (read(left, functions), read(right, functions));
            let open = if matches!(expr.kind, Kind::And) { left.open && right.open } else { left.open || right.open };
            Reading { open, expires: left.expires.or(right.expires) }
        }
        (Kind::Binary(op), [left, right]) => {
            let expires = deadline(left, *op, right).or_else(|| deadline(right, op.mirrored(), left));
            Reading { open: expires.is_some(), expires }
        }
        _ => Reading::default(),
    }
}

/// The constant in `request.time < CONSTANT`.
fn deadline(now: &Expr, op: BinaryOp, limit: &Expr) -> Option<Timestamp> {
    let (Kind::RequestField(field), BinaryOp::Less | BinaryOp::LessOrEqual, Kind::Builtin(builtin)) =
        (&now.kind, op, &limit.kind)
    else {
        return None;
    };
    let int = |child: &Expr| if let Kind::Literal(Value::Int(int)) = child.kind { Some(int) } else { None };
    let arguments: Vec<i64> = limit.children.iter().map(int).collect::<Option<_>>()?;
    match (&**field, builtin.name(), arguments.as_slice()) {
        ("time", "timestamp.date", &[year, month, day]) => Timestamp::from_date(year, month, day),
        ("time", "timestamp.value", &[millis]) => Some(Timestamp::from_micros(millis.saturating_mul(1000))),
        _ => None,
    }
}
