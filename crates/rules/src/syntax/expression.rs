//! Parses expressions by precedence climbing.

use super::cursor::{Cursor, Parsed, refuse};
use super::{BinaryOp, Expr, Kind, PathPart, SegmentKind, Type, literal};
use crate::issue::suggest;
use crate::limits;
use crate::source::Span;
use crate::value::{Value, shorten};

/// Higher binds tighter. Firebase's guide puts `in` and `is` above `==`, but its compiler puts them below.
const OPERATORS: &[(u8, BinaryOp)] = &[
    (3, BinaryOp::In),
    (5, BinaryOp::Equal),
    (5, BinaryOp::NotEqual),
    (6, BinaryOp::LessOrEqual),
    (6, BinaryOp::Less),
    (6, BinaryOp::GreaterOrEqual),
    (6, BinaryOp::Greater),
    (7, BinaryOp::Add),
    (7, BinaryOp::Subtract),
    (8, BinaryOp::Multiply),
    (8, BinaryOp::Divide),
    (8, BinaryOp::Remainder),
];
const OR: u8 = 1;
const AND: u8 = 2;
const IS: u8 = 4;

pub(super) fn expression(cursor: &mut Cursor<'_>) -> Parsed<Expr> {
    Parser { cursor, nesting: 0 }.conditional().map(|tree| tree.expr)
}

struct Parser<'a, 'b> {
    cursor: &'a mut Cursor<'b>,
    /// Bounds the parser's own recursion. A chain such as `a && b && c` grows in height without it.
    nesting: usize,
}

struct Tree {
    expr: Expr,
    height: usize,
}

fn too_deep<T>(span: Span) -> Parsed<T> {
    let message = format!("this expression is more than {} levels deep", limits::EXPRESSION_DEPTH);
    refuse(span, message, "each operator of a chain is a level: move parts of it into functions")
}

impl Parser<'_, '_> {
    fn node(&self, start: usize, kind: Kind, children: Vec<Tree>) -> Parsed<Tree> {
        let span = self.cursor.since(start);
        let height = children.iter().map(|child| child.height).max().unwrap_or(0) + 1;
        if height > limits::EXPRESSION_DEPTH {
            return too_deep(span);
        }
        let cost = match &kind {
            Kind::Is(_) | Kind::Conditional => 2,
            Kind::Path(parts) => 1 + parts.len() - children.len(),
            _ => 1,
        };
        let children = children.into_iter().map(|child| child.expr).collect();
        Ok(Tree { expr: Expr { kind, children, span, cost, id: 0 }, height })
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<Tree>) -> Parsed<Tree> {
        if self.nesting + 1 == limits::EXPRESSION_DEPTH {
            return too_deep(self.cursor.next_span());
        }
        self.nesting += 1;
        let tree = parse(self);
        self.nesting -= 1;
        tree
    }

    fn inner(&mut self) -> Parsed<Tree> {
        self.nested(Self::conditional)
    }

    fn conditional(&mut self) -> Parsed<Tree> {
        let start = self.cursor.offset;
        let condition = self.binary(OR)?;
        if !self.cursor.eat("?") {
            return Ok(condition);
        }
        let then = self.inner()?;
        self.cursor.expect(":", "write `CONDITION ? a : b`")?;
        let otherwise = self.inner()?;
        self.node(start, Kind::Conditional, vec![condition, then, otherwise])
    }

    fn binary(&mut self, lowest: u8) -> Parsed<Tree> {
        let start = self.cursor.offset;
        let mut left = self.unary()?;
        loop {
            if lowest <= IS && self.cursor.eat("is") {
                let kind = Kind::Is(self.type_name()?);
                left = self.node(start, kind, vec![left])?;
            } else if let Some((level, kind)) = self.operator(lowest)? {
                let right = self.nested(|parser| parser.binary(level + 1))?;
                left = self.node(start, kind, vec![left, right])?;
            } else {
                return Ok(left);
            }
        }
    }

    fn operator(&mut self, lowest: u8) -> Parsed<Option<(u8, Kind)>> {
        let cursor = &mut *self.cursor;
        if cursor.at("/*") {
            return cursor.unexpected("an operator", "");
        } else if cursor.rest().strip_prefix('/').is_some_and(|rest| literal::segment_length(rest) > 0) {
            return refuse(
                cursor.next_span(),
                "Firebase reads this slash as the start of a path",
                "to divide, write `a / b`",
            );
        }
        let logical = [(OR, "||", Kind::Or), (AND, "&&", Kind::And)];
        let others = OPERATORS.iter().map(|&(level, op)| (level, op.symbol(), Kind::Binary(op)));
        let found = logical.into_iter().chain(others).find(|(level, symbol, _)| *level >= lowest && cursor.eat(symbol));
        Ok(found.map(|(level, _, kind)| (level, kind)))
    }

    fn type_name(&mut self) -> Parsed<Type> {
        let types = format!("the types are {}", Type::NAMES.join(", "));
        let name = self.cursor.name("a type", &types)?;
        let Some(known) = Type::NAMES.iter().find(|known| **known == &*name.text) else {
            let hint = suggest(&name.text, Type::NAMES.iter().copied(), &types);
            return refuse(name.span, format!("unknown type `{}`", shorten(&name.text)), hint);
        };
        Ok(Type(known))
    }

    fn unary(&mut self) -> Parsed<Tree> {
        let start = self.cursor.offset;
        let (kind, operand) = if self.cursor.eat("!") {
            (Kind::Not, self.nested(Self::unary)?)
        } else if !self.cursor.eat("-") {
            return self.postfix();
        } else if self.cursor.eat("9223372036854775808") {
            return self.node(start, Kind::Literal(Value::Int(i64::MIN)), Vec::new());
        } else {
            (Kind::Negate, self.nested(Self::postfix)?)
        };
        self.node(start, kind, vec![operand])
    }

    fn postfix(&mut self) -> Parsed<Tree> {
        let start = self.cursor.offset;
        let mut tree = self.primary()?;
        while self.cursor.at(".") || self.cursor.at("[") {
            let mut children = vec![tree];
            let kind = if self.cursor.eat(".") { self.member(&mut children)? } else { self.subscript(&mut children)? };
            tree = self.node(start, kind, children)?;
        }
        Ok(tree)
    }

    fn member(&mut self, children: &mut Vec<Tree>) -> Parsed<Kind> {
        let name =
            self.cursor.any_name("a field or a method", "for a field with an unusual name, write `map['name']`")?;
        if let word @ ("service" | "rules_version") = &*name.text {
            return refuse(
                name.span,
                format!("Firebase reserves `{word}`, even after a dot"),
                format!("write `['{word}']`"),
            );
        } else if !self.cursor.eat("(") {
            return Ok(Kind::Member(name));
        }
        self.items(")", children)?;
        Ok(Kind::MethodCall(name))
    }

    fn subscript(&mut self, children: &mut Vec<Tree>) -> Parsed<Kind> {
        self.cursor.eat("[");
        let from = !self.cursor.at(":");
        if from {
            children.push(self.inner()?);
        }
        let mut kind = Kind::Index;
        if self.cursor.eat(":") {
            let to = !self.cursor.at("]");
            if to {
                children.push(self.inner()?);
            }
            kind = Kind::Slice { from, to };
        }
        self.cursor.expect("]", "close the `[`")?;
        Ok(kind)
    }

    fn primary(&mut self) -> Parsed<Tree> {
        let start = self.cursor.offset;
        let mut children = Vec::new();
        let kind = if self.cursor.eat("(") {
            let inner = self.inner()?;
            self.cursor.expect(")", "close the `(`, or add the missing operator")?;
            return Ok(inner);
        } else if self.cursor.eat("[") {
            self.items("]", &mut children)?;
            Kind::List
        } else if self.cursor.eat("{") {
            self.items("}", &mut children)?;
            Kind::Map
        } else if self.cursor.at("/") && !self.cursor.at("/*") {
            Kind::Path(self.path(&mut children)?)
        } else if let Some(value) = self.literal()? {
            Kind::Literal(value)
        } else {
            let name = self.cursor.name("an expression", "a value, a name or a call belongs here")?;
            if self.cursor.eat("(") {
                self.items(")", &mut children)?;
                Kind::Call(name)
            } else {
                Kind::Name(name)
            }
        };
        self.node(start, kind, children)
    }

    fn literal(&mut self) -> Parsed<Option<Value>> {
        let cursor = &mut *self.cursor;
        if literal::at_number(cursor) {
            return literal::number(cursor).map(Some);
        } else if cursor.rest().strip_prefix(['b', 'B']).unwrap_or(cursor.rest()).starts_with(['\'', '"']) {
            return literal::quoted(cursor).map(Some);
        }
        let words = [("true", Value::Bool(true)), ("false", Value::Bool(false)), ("null", Value::Null)];
        Ok(words.into_iter().find(|(word, _)| cursor.eat(word)).map(|(_, value)| value))
    }

    /// Arguments, a list's items or a map's entries. They may end with a comma.
    fn items(&mut self, close: &str, items: &mut Vec<Tree>) -> Parsed<()> {
        while !self.cursor.at(close) {
            items.push(self.inner()?);
            if close == "}" {
                self.cursor.expect(":", "a map is written `{'key': value}`")?;
                items.push(self.inner()?);
            }
            if !self.cursor.eat(",") {
                break;
            }
        }
        self.cursor.expect(close, "close the bracket, or add the missing comma")
    }

    fn path(&mut self, children: &mut Vec<Tree>) -> Parsed<Vec<PathPart>> {
        let mut parts = Vec::new();
        // A blank may stand before a segment, so that a long path can take several lines.
        while self.cursor.at("/") && (parts.is_empty() || !self.cursor.at("/ ")) {
            self.cursor.take(1);
            if self.cursor.rest().starts_with("$(") {
                self.cursor.take(2);
                self.cursor.skip_blanks();
                children.push(self.inner()?);
                self.cursor.expect(")", "close the `$(`")?;
                parts.push(PathPart::Child);
            } else {
                let segment = literal::segment(self.cursor)?;
                let is_literal = segment.kind == SegmentKind::Literal;
                parts.push(if is_literal { PathPart::Literal } else { PathPart::Variable }(segment.name.text));
                self.cursor.skip_blanks();
            }
        }
        Ok(parts)
    }
}
