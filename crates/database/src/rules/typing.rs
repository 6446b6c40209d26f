//! Builds expressions, and refuses those that Firebase does not deploy: unknown names, and types that can never fit.

use firebowl_rules::Span;
use firebowl_rules::toolkit::{Finding, Gravity, shorten, suggest};
use itertools::Itertools;

use super::expr::{Expr, Kind, Operator, QueryField};
use super::methods::{Method, SIGNATURES};
use super::pattern;
use crate::{Node, Value};

/// Bounds the recursion of the parser and of the evaluator.
pub(super) const MAX_HEIGHT: usize = 100;
/// For all the regular expressions of a file.
const MAX_PATTERN_BYTES: usize = 64 << 20;

const QUERY_FIELDS: [(&str, QueryField, Types); 9] = [
    ("orderByKey", QueryField::OrderByKey, Types::BOOLEAN),
    ("orderByPriority", QueryField::OrderByPriority, Types::BOOLEAN),
    ("orderByValue", QueryField::OrderByValue, Types::BOOLEAN),
    ("orderByChild", QueryField::OrderByChild, Types::STRING.or(Types::NULL)),
    ("startAt", QueryField::StartAt, Types::PRIMITIVE),
    ("endAt", QueryField::EndAt, Types::PRIMITIVE),
    ("equalTo", QueryField::EqualTo, Types::PRIMITIVE),
    ("limitToFirst", QueryField::LimitToFirst, Types::NUMBER.or(Types::NULL)),
    ("limitToLast", QueryField::LimitToLast, Types::NUMBER.or(Types::NULL)),
];

pub(super) type Built = Result<Expr, Finding>;

/// A set of types.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Types(u16);

impl Types {
    pub(super) const BOOLEAN: Self = Self(1);
    pub(super) const NUMBER: Self = Self(1 << 1);
    pub(super) const STRING: Self = Self(1 << 2);
    pub(super) const NULL: Self = Self(1 << 3);
    const OBJECT: Self = Self(1 << 4);
    pub(super) const SNAPSHOT: Self = Self(1 << 5);
    pub(super) const LIST: Self = Self(1 << 6);
    pub(super) const PATTERN: Self = Self(1 << 7);
    const QUERY: Self = Self(1 << 8);
    /// In the order of the bits.
    const NAMES: [&str; 9] = [
        "a boolean",
        "a number",
        "a string",
        "null",
        "an object",
        "a snapshot",
        "a list",
        "a regular expression",
        "the query",
    ];

    pub(super) const ORDERED: Self = Self::NUMBER.or(Self::STRING);
    pub(super) const PRIMITIVE: Self = Self::ORDERED.or(Self::BOOLEAN).or(Self::NULL);
    const CLAIM: Self = Self::PRIMITIVE.or(Self::OBJECT);

    pub(super) const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    fn describe(self) -> String {
        match self {
            Self::CLAIM | Self::PRIMITIVE => "a plain value".to_owned(),
            _ => (0..).zip(Self::NAMES).filter(|(bit, _)| self.overlaps(Self(1 << bit))).map(|it| it.1).join(" or "),
        }
    }

    /// Refuses an expression that can never be one of these.
    pub(super) fn require(self, expr: &Expr, role: &str) -> Result<(), Finding> {
        if let Kind::Conditional = expr.kind {
            return expr.children.iter().skip(1).try_for_each(|branch| self.require(branch, role));
        } else if self.overlaps(expr.types) {
            return Ok(());
        }
        let hint = match (self, expr.types) {
            (Self::BOOLEAN, Self::SNAPSHOT) => "call a method such as `.exists()`".to_owned(),
            (Self::BOOLEAN, _) => "compare it with something".to_owned(),
            (Self::PATTERN, _) => "write it between slashes and without quotes, as in /^a+$/".to_owned(),
            (Self::LIST, _) => "write the names in brackets, as in ['a', 'b']".to_owned(),
            (_, Self::SNAPSHOT) => "call `.val()` for the snapshot's value".to_owned(),
            _ => format!("use {} here", self.describe()),
        };
        let message = format!("{role} must be {}, but this is {}", self.describe(), expr.types.describe());
        Err(Gravity::Refused.at(expr.span, message, hint))
    }
}

/// What the rules of a file have used so far.
#[derive(Default)]
pub(super) struct Tally {
    pub(super) expressions: usize,
    pattern_bytes: usize,
}

pub(super) struct Builder<'a> {
    /// The keys from the root to the rule, as the file writes them.
    pub(super) keys: &'a [String],
    pub(super) is_read: bool,
    pub(super) tally: &'a mut Tally,
}

pub(super) fn too_deep(span: Span) -> Finding {
    Gravity::Refused.at(span, format!("this expression is more than {MAX_HEIGHT} levels deep"), "simplify it")
}

fn refuse(span: Span, message: impl Into<String>, hint: impl Into<String>) -> Built {
    Err(Gravity::Refused.at(span, message, hint))
}

fn literal_text(expr: &Expr) -> Option<&str> {
    let Kind::Literal(literal) = &expr.kind else { return None };
    if let Value::String(text) = literal.value() { Some(text) } else { None }
}

impl Builder<'_> {
    pub(super) fn node(&mut self, kind: Kind, span: Span, children: Vec<Expr>, types: Types) -> Built {
        let height = 1 + children.iter().map(|child| child.height).max().unwrap_or(0);
        if height > MAX_HEIGHT {
            return Err(too_deep(span));
        }
        self.tally.expressions += 1;
        Ok(Expr { id: self.tally.expressions - 1, span, kind, children, types, height })
    }

    pub(super) fn name(&mut self, name: &str, span: Span) -> Built {
        let variable = self.keys.iter().rposition(|key| key == name && name.starts_with('$'));
        let (kind, types) = match (name, variable) {
            (_, Some(depth)) => (Kind::Variable(depth), Types::STRING),
            ("true" | "false", _) => (Kind::Literal((name == "true").into()), Types::BOOLEAN),
            ("null", _) => (Kind::Literal(Node::default()), Types::NULL),
            ("auth", _) => (Kind::Auth, Types::CLAIM),
            ("now", _) => (Kind::Now, Types::NUMBER),
            ("root", _) => (Kind::Root, Types::SNAPSHOT),
            ("data", _) => (Kind::Data, Types::SNAPSHOT),
            ("query", _) => (Kind::Query, Types::QUERY),
            ("newData", _) if self.is_read => {
                return refuse(span, "a .read rule has no `newData`", "a read changes nothing: use `data`");
            }
            ("newData", _) => (Kind::NewData, Types::SNAPSHOT),
            _ => {
                let variables = self.keys.iter().map(String::as_str).filter(|key| key.starts_with('$'));
                let known =
                    variables.chain(["auth", "now", "root", "data", "newData", "query", "true", "false", "null"]);
                let names = "a rule sees auth, now, root, data, newData, query and the $ keys above it";
                return refuse(span, format!("unknown variable `{}`", shorten(name)), suggest(name, known, names));
            }
        };
        self.node(kind, span, Vec::new(), types)
    }

    pub(super) fn pattern(&mut self, body: &str, flags: &str, span: Span) -> Built {
        if self.tally.pattern_bytes > MAX_PATTERN_BYTES {
            return refuse(span, "this file has too many large or invalid regular expressions", "mend those above");
        }
        let compiled = pattern::compile(body, flags);
        // One that fails may have taken as long as a large one.
        self.tally.pattern_bytes += compiled.as_ref().map_or(MAX_PATTERN_BYTES / 8, |it| it.memory_usage());
        match compiled {
            Ok(pattern) => self.node(Kind::Pattern(Box::new(pattern)), span, Vec::new(), Types::PATTERN),
            Err(reason) => {
                let hint = r"rules support . * + ? {n,m} ( ) | [ ] \d \s \w, ^ first, $ last, and the flag i";
                refuse(span, format!("invalid regular expression: {reason}"), hint)
            }
        }
    }

    pub(super) fn operation(&mut self, kind: Kind, symbol: &str, span: Span, operands: Vec<Expr>) -> Built {
        use Operator::{Add, Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
        let (wanted, result) = match kind {
            Kind::And | Kind::Or | Kind::Not => (Types::BOOLEAN, Types::BOOLEAN),
            Kind::List => (Types::STRING, Types::LIST),
            Kind::Binary(Equal | NotEqual) => (Types::CLAIM, Types::BOOLEAN),
            Kind::Binary(Less | LessOrEqual | Greater | GreaterOrEqual) => (Types::ORDERED, Types::BOOLEAN),
            Kind::Binary(Add) if operands.iter().any(|it| it.types == Types::STRING) => (Types::ORDERED, Types::STRING),
            Kind::Binary(Add) => (Types::ORDERED, Types::ORDERED),
            _ => (Types::NUMBER, Types::NUMBER),
        };
        let role =
            if result == Types::LIST { "a child's name".to_owned() } else { format!("an operand of `{symbol}`") };
        operands.iter().try_for_each(|operand| wanted.require(operand, &role))?;
        self.node(kind, span, operands, result)
    }

    pub(super) fn member(&mut self, span: Span, object: Expr, name: Expr) -> Built {
        let text = literal_text(&name);
        let types = if object.types.overlaps(Types::OBJECT) {
            Types::ORDERED.require(&name, "a property's name")?;
            Types::CLAIM
        } else if object.types.overlaps(Types::STRING) && text == Some("length") {
            Types::NUMBER
        } else if let Kind::Query = object.kind {
            if let Some(&(_, field, types)) = QUERY_FIELDS.iter().find(|(known, ..)| text == Some(known)) {
                return self.node(Kind::QueryField(field), span, Vec::new(), types);
            }
            let known = QUERY_FIELDS.map(|(known, ..)| known);
            let hint = suggest(text.unwrap_or_default(), known, &format!("it has {}", known.join(", ")));
            return refuse(name.span, "the query has no such property", hint);
        } else {
            let hint = match SIGNATURES.iter().find(|signature| text == Some(signature.name)) {
                Some(method) => format!("call it: `{}()`", method.name),
                None => "to read a child, call `.child('name').val()` on a snapshot".to_owned(),
            };
            return refuse(name.span, format!("{} has no such property", object.types.describe()), hint);
        };
        self.node(Kind::Member, span, vec![object, name], types)
    }

    pub(super) fn call(&mut self, span: Span, receiver: Expr, name: &Expr, mut arguments: Vec<Expr>) -> Built {
        let Some(text) = literal_text(name) else {
            return refuse(name.span, "a method's name cannot be computed", "write the name after a dot");
        };
        let candidates = SIGNATURES.iter().filter(|signature| signature.receiver.overlaps(receiver.types));
        let Some(signature) = candidates.clone().find(|signature| signature.name == text) else {
            let known = candidates.map(|signature| signature.name).collect_vec();
            let otherwise = match known.as_slice() {
                [] => "only snapshots and strings have methods".to_owned(),
                _ if text == "length" => "write `.length` without parentheses, on a string".to_owned(),
                known => format!("it has {}", known.join(", ")),
            };
            let message = format!("{} has no method `{}`", receiver.types.describe(), shorten(text));
            return refuse(name.span, message, suggest(text, known, &otherwise));
        };
        let wanted = signature.parameters;
        if arguments.len() != wanted.len() && !(signature.method == Method::HasChildren && arguments.is_empty()) {
            let takes = if wanted.is_empty() {
                "nothing".to_owned()
            } else {
                wanted.iter().map(|it| it.describe()).join(" and ")
            };
            return refuse(span, format!("wrong number of arguments for `{text}`"), format!("it takes {takes}"));
        }
        for (types, argument) in wanted.iter().zip(&arguments) {
            types.require(argument, &format!("an argument of `{text}`"))?;
        }
        arguments.insert(0, receiver);
        self.node(Kind::Call(signature.method), span, arguments, signature.result)
    }
}
