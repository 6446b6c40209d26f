//! A rule's expression, with its names resolved and its types checked.

use firebowl_rules::Span;
use firebowl_rules::toolkit::{Covered, Pattern};

use super::methods::Method;
use super::typing::Types;
use crate::Node;

#[derive(Debug)]
pub(super) struct Expr {
    pub(super) id: usize,
    pub(super) span: Span,
    pub(super) kind: Kind,
    pub(super) children: Vec<Expr>,
    /// What it may evaluate to.
    pub(super) types: Types,
    /// How deep evaluation recurses.
    pub(super) height: usize,
}

#[derive(Debug)]
pub(super) enum Kind {
    Literal(Node),
    Pattern(Box<Pattern>),
    List,
    Auth,
    Now,
    Root,
    Data,
    NewData,
    Query,
    /// A `$variable`, as the position of its key in the path.
    Variable(usize),
    QueryField(QueryField),
    /// Its children are the object and the name.
    Member,
    /// Its children are the receiver and the arguments.
    Call(Method),
    Not,
    Negate,
    Binary(Operator),
    /// With two or more children, so that a long chain is not a deep one.
    And,
    Or,
    Conditional,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Operator {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum QueryField {
    OrderByKey,
    OrderByPriority,
    OrderByValue,
    OrderByChild,
    StartAt,
    EndAt,
    EqualTo,
    LimitToFirst,
    LimitToLast,
}

impl Expr {
    pub(super) fn is_literal(&self) -> bool {
        match self.kind {
            Kind::Literal(_) | Kind::Pattern(_) | Kind::Query => true,
            Kind::List | Kind::Negate => self.children.iter().all(Self::is_literal),
            _ => false,
        }
    }
}

impl Covered for Expr {
    const ROOTS: &str = "rules";

    fn id(&self) -> usize {
        self.id
    }

    fn span(&self) -> Span {
        self.span
    }

    fn operands(&self) -> Vec<&Self> {
        self.children.iter().filter(|child| !child.is_literal()).collect()
    }
}
