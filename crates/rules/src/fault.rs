//! Errors at run time. Their messages follow Firebase's, so that a search finds the same answers.

use crate::source::Span;
use crate::value::{Value, shorten};

pub type Outcome<T = Value> = Result<T, Fault>;

/// Boxed, to keep an [`Outcome`] as small as a value.
#[derive(Debug, Clone)]
pub struct Fault(pub(crate) Box<Failure>);

/// Why an expression has no value.
#[derive(Debug, Clone, PartialEq)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
    /// The expression in which it arose.
    pub origin: Option<Span>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum FailureKind {
    /// `&&` and `||` get past this one if their other side decides.
    Error,
    /// The same, where the cause is that a query says too little about this field.
    Unproven { field: String },
    /// This one denies the request, whatever else the rules say.
    Limit,
}

impl Fault {
    pub(crate) fn new(kind: FailureKind, message: String) -> Self {
        Self(Box::new(Failure { kind, message, origin: None }))
    }

    pub fn error(message: impl Into<String>) -> Self {
        Self::new(FailureKind::Error, message.into())
    }

    pub(crate) fn unproven(field: &str) -> Self {
        let field = shorten(field);
        let message = format!("The query does not prove this about {field}, and rules are not filters.");
        Self::new(FailureKind::Unproven { field }, message)
    }

    /// The name of a document that a query has yet to find.
    pub(crate) fn unknown_name() -> Self {
        Self::unproven("__name__")
    }

    pub(crate) fn null() -> Self {
        Self::error("Null value error.")
    }

    pub(crate) fn undefined(property: &str) -> Self {
        Self::error(format!("Property {} is undefined on object.", shorten(property)))
    }

    pub(crate) fn wrong_type(received: &Value, expected: &str) -> Self {
        match received {
            Value::Null => Self::null(),
            Value::Constraint(constraint) => Self::unproven(&constraint.field),
            _ => Self::error(format!("Type error. Received: [{}] Expected: [{expected}].", received.type_name())),
        }
    }

    /// `operation` spells out the types of the operands.
    pub(crate) fn unsupported<'a>(operation: String, operands: impl IntoIterator<Item = &'a Value>) -> Self {
        let constraint = operands.into_iter().find(|operand| matches!(operand, Value::Constraint(_)));
        constraint.map_or_else(
            || Self::error(format!("Unsupported operation error. Received: {operation}.")),
            |constraint| Self::wrong_type(constraint, ""),
        )
    }

    pub(crate) fn is_limit(&self) -> bool {
        self.0.kind == FailureKind::Limit
    }

    pub fn at(mut self, span: Span) -> Self {
        self.0.origin.get_or_insert(span);
        self
    }
}
