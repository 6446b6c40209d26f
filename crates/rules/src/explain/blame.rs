//! Picks from a trace the conditions that a person needs to see.

use super::{Attempt, Role, Step};
use crate::fault::{Failure, FailureKind};
use crate::source::{Source, Span};
use crate::syntax::BinaryOp;
use crate::value::{Brief, Value, shorten};

/// Shown under one cause.
pub const MAX_VALUES: usize = 4;

/// A condition that was not true, and that a rule needed.
#[derive(Debug, Clone)]
pub struct Cause {
    /// The line of the `allow` statement.
    pub rule_line: usize,
    /// The line of the condition, which may be in a function.
    pub line: usize,
    pub span: Span,
    /// Its source, on one line.
    pub condition: String,
    /// `None` if it was plainly false.
    pub error: Option<String>,
    /// The expressions that it read, with their values.
    pub values: Vec<(String, Value)>,
    /// What a query would have to add to prove it.
    pub filter: Option<String>,
}

pub(super) fn causes(attempt: &Attempt, source: &Source) -> Vec<Cause> {
    let (mut pending, mut causes) = (Vec::from_iter(&attempt.condition), Vec::new());
    while let Some(step) = pending.pop() {
        let is_limit = failure(step).is_some_and(|failure| failure.kind == FailureKind::Limit);
        let arose_here = failure(step).is_some_and(|failure| failure.origin == Some(step.span));
        let is_false = |step: &&Step| step.outcome == Ok(Value::Bool(false));
        let mut not_true = step.children.iter().filter(|child| child.outcome != Ok(Value::Bool(true)));
        match step.role {
            _ if is_limit || arose_here => causes.push(cause(attempt, step, source)),
            Role::And => pending.extend(not_true.clone().find(is_false).or(not_true.next())),
            Role::Or => pending.extend(not_true.rev()),
            Role::Forward => pending.extend(step.children.last()),
            _ => causes.push(cause(attempt, step, source)),
        }
    }
    causes
}

fn failure(step: &Step) -> Option<&Failure> {
    step.outcome.as_ref().err()
}

/// Source text on one short line.
pub fn quote(source: &Source, span: Span) -> String {
    shorten(source.slice(span).split_whitespace().take(200).collect::<Vec<_>>().join(" "))
}

fn cause(attempt: &Attempt, step: &Step, source: &Source) -> Cause {
    let error = match &step.outcome {
        Ok(Value::Bool(_)) => None,
        Ok(other) => Some(format!("It gives {}, not a bool.", Brief(other))),
        Err(failure) => Some(failure.message.clone()),
    };
    Cause {
        rule_line: source.line(attempt.span),
        line: source.line(step.span),
        span: step.span,
        condition: quote(source, step.span),
        error,
        values: values(step, source),
        filter: filter(step),
    }
}

/// The operands' values. In place of one that failed, and after one that says little, come its own operands.
fn values(step: &Step, source: &Source) -> Vec<(String, Value)> {
    let mut values: Vec<(String, Value)> = Vec::new();
    let mut pending: Vec<&Step> = step.children.iter().rev().collect();
    while let Some(operand) = pending.pop().filter(|_| values.len() < MAX_VALUES) {
        match (&operand.outcome, &operand.role) {
            (_, Role::Literal) | (Err(Failure { kind: FailureKind::Unproven { .. } | FailureKind::Limit, .. }), _) => {}
            (Ok(Value::Bool(_)), Role::And | Role::Or | Role::Binary(_)) | (Err(_), _) => {
                pending.extend(operand.children.iter().rev());
            }
            (Ok(value), _) => {
                let text = quote(source, operand.span);
                if text != shorten(value) && values.iter().all(|(earlier, _)| *earlier != text) {
                    values.push((text, value.clone()));
                }
                if matches!((value, &operand.role), (Value::Bool(_), Role::Builtin)) {
                    pending.extend(operand.children.iter().rev());
                }
            }
        }
    }
    values
}

fn filter(step: &Step) -> Option<String> {
    let FailureKind::Unproven { field } = &failure(step)?.kind else { return None };
    if field == "__name__" {
        return Some("to name its documents, as in where(documentId(), 'in', [...])".to_owned());
    }
    let exact = || {
        let (&Role::Binary(op), [left, right]) = (&step.role, step.children.as_slice()) else { return None };
        let (field, op, value) = match (whole_field(left), whole_field(right)) {
            (Some(field), None) => (field, op.symbol(), right),
            (None, Some(field)) if op == BinaryOp::In => (field, "array-contains", left),
            (None, Some(field)) => (field, op.mirrored().symbol(), left),
            _ => return None,
        };
        let value = value.outcome.as_ref().ok().filter(|value| !matches!(value, Value::Map(_) | Value::Set(_)))?;
        Some(format!("where({}, '{op}', {})", Brief(&field.into()), Brief(value)))
    };
    Some(exact().unwrap_or_else(|| format!("a filter on {field}")))
}

/// The field that an operand such as `resource.data.a.b` reads, which fails already at `a`.
fn whole_field(mut step: &Step) -> Option<String> {
    let mut names = Vec::new();
    let start = loop {
        match (&step.outcome, &step.role, step.children.first()) {
            (Ok(Value::Constraint(constraint)), ..) => break &constraint.field,
            (Err(_), Role::Member(name), Some(object)) if object.outcome.is_err() => {
                names.push(&**name);
                step = object;
            }
            (Err(Failure { kind: FailureKind::Unproven { field }, .. }), Role::Member(_) | Role::Other, object)
                if object.is_none_or(|object| object.outcome.is_ok()) =>
            {
                break field;
            }
            _ => return None,
        }
    };
    names.push(start);
    names.reverse();
    Some(names.join("."))
}
