//! The tree of a rules file. The parser builds it, and the checker replaces each name with what it refers to.

mod cursor;
mod declaration;
mod expression;
mod literal;

use std::sync::Arc;

pub(crate) use declaration::parse;

use crate::library::Builtin;
use crate::source::Span;
use crate::value::Value;

#[derive(Debug)]
pub(crate) struct File {
    pub(crate) version: Version,
    pub(crate) service: Name,
    /// The service's block is the one child of the file's.
    pub(crate) root: Block,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Version {
    One,
    Two,
}

#[derive(Debug, Clone)]
pub(crate) struct Name {
    pub(crate) text: Arc<str>,
    pub(crate) span: Span,
}

#[derive(Debug, Default)]
pub(crate) struct Block {
    pub(crate) path: Vec<Segment>,
    pub(crate) functions: Vec<Function>,
    pub(crate) allows: Vec<Allow>,
    pub(crate) blocks: Vec<Block>,
}

#[derive(Debug, Clone)]
pub(crate) struct Segment {
    pub(crate) kind: SegmentKind,
    pub(crate) name: Name,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum SegmentKind {
    Literal,
    /// `{name}`
    Capture,
    /// `{name=**}`
    Glob,
}

#[derive(Debug)]
pub(crate) struct Function {
    pub(crate) name: Name,
    pub(crate) parameters: Vec<Name>,
    pub(crate) lets: Vec<(Name, Expr)>,
    pub(crate) body: Expr,
}

#[derive(Debug)]
pub(crate) struct Allow {
    /// `allow` and its methods.
    pub(crate) span: Span,
    pub(crate) methods: Vec<Name>,
    pub(crate) condition: Option<Expr>,
}

#[derive(Debug)]
pub(crate) struct Expr {
    pub(crate) kind: Kind,
    /// The operands, in the order of the source.
    pub(crate) children: Vec<Expr>,
    pub(crate) span: Span,
    /// What it takes from the limit on expressions, without its children.
    pub(crate) cost: usize,
    /// Its place among the coverage counters.
    pub(crate) id: usize,
}

#[derive(Debug)]
pub(crate) enum Kind {
    Literal(Value),
    List,
    /// Keys and values alternate.
    Map,
    Path(Vec<PathPart>),
    Member(Name),
    Index,
    Slice {
        from: bool,
        to: bool,
    },
    Not,
    Negate,
    And,
    Or,
    Conditional,
    Binary(BinaryOp),
    Is(Type),

    // These three are gone after checking.
    Name(Name),
    Call(Name),
    /// The first child is the receiver.
    MethodCall(Name),

    /// A parameter or a `let`, by its place in the function.
    Local(usize),
    /// A wildcard, by its place in the whole match path.
    Capture(usize),
    Request,
    /// `request.NAME`, which need not build the rest of `request`.
    RequestField(Arc<str>),
    Resource,
    /// `resource.data` or `request.resource.data`, which need not build the document's name.
    Data(Side),
    Function(usize),
    Builtin(&'static Builtin),
    Lookup(LookupFunction),
    /// A use of something that does not exist, with the error that it gives.
    Broken(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Stored,
    Incoming,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct LookupFunction {
    pub(crate) name: &'static str,
    pub(crate) wants_fields: bool,
    pub(crate) after: bool,
}

#[derive(Debug)]
pub(crate) enum PathPart {
    Literal(Arc<str>),
    Variable(Arc<str>),
    /// `$(...)`: the next child.
    Child,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum BinaryOp {
    In,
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

impl BinaryOp {
    pub(crate) fn symbol(self) -> &'static str {
        match self {
            Self::In => "in",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Remainder => "%",
        }
    }

    /// The comparison that says the same with its operands swapped.
    pub(crate) fn mirrored(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
            other => other,
        }
    }
}

/// One of [`Type::NAMES`].
#[derive(Debug, Clone, Copy)]
pub(crate) struct Type(&'static str);

impl Type {
    const NAMES: &[&str] = &[
        "bool",
        "bytes",
        "constraint",
        "duration",
        "float",
        "int",
        "latlng",
        "list",
        "map",
        "map_diff",
        "number",
        "path",
        "set",
        "string",
        "timestamp",
        "vector",
    ];

    pub(crate) fn includes(self, value: &Value) -> bool {
        match value {
            Value::Int(_) | Value::Float(_) if self.0 == "number" => true,
            // Firebase accepts `is set`, and answers false.
            Value::Set(_) => false,
            _ => value.type_name() == self.0,
        }
    }
}
