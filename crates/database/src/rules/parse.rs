//! Parses one rule: a subset of JavaScript's expressions.

use firebowl_rules::Span;
use firebowl_rules::toolkit::{Finding, Gravity, shorten};

use super::expr::{Expr, Kind, Operator};
use super::typing::{Builder, Built, MAX_HEIGHT, Types, too_deep};
use crate::Node;

/// With their precedence, above that of `&&`. Of two that start alike, the longer is first.
const OPERATORS: [(&str, Operator, u8); 13] = [
    ("===", Operator::Equal, 0),
    ("==", Operator::Equal, 0),
    ("!==", Operator::NotEqual, 0),
    ("!=", Operator::NotEqual, 0),
    ("<=", Operator::LessOrEqual, 1),
    ("<", Operator::Less, 1),
    (">=", Operator::GreaterOrEqual, 1),
    (">", Operator::Greater, 1),
    ("+", Operator::Add, 2),
    ("-", Operator::Subtract, 2),
    ("*", Operator::Multiply, 3),
    ("/", Operator::Divide, 3),
    ("%", Operator::Remainder, 3),
];

/// `offsets` gives the place in the file of each byte of `text`, and of its end.
pub(super) fn parse(text: &str, offsets: &[usize], builder: Builder<'_>) -> Built {
    let mut parser = Parser { length: text.len(), rest: text, last_end: 0, offsets, depth: 0, builder };
    parser.advance(0);
    let condition = parser.conditional()?;
    parser.eat(";");
    if !parser.rest.is_empty() {
        return Err(parser.unexpected("an operator or the end of the rule"));
    }
    Types::BOOLEAN.require(&condition, "a rule")?;
    Ok(condition)
}

/// Comments count as space.
pub(super) fn skip_space(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        if text.starts_with("//") {
            text = text.split_once('\n').map_or("", |(_, after)| after);
        } else if let Some((_, after)) = text.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
            text = after;
        } else {
            return text;
        }
    }
}

struct Parser<'a, 'b> {
    length: usize,
    /// It starts with a token, or is empty.
    rest: &'a str,
    /// The end in the file of the last token.
    last_end: usize,
    offsets: &'a [usize],
    depth: usize,
    builder: Builder<'b>,
}

impl<'a> Parser<'a, '_> {
    /// The place in the file of what is `ahead` bytes into the rest.
    fn place(&self, ahead: usize) -> usize {
        self.offsets.get(self.length - self.rest.len() + ahead).copied().unwrap_or(self.last_end)
    }

    fn since(&self, start: usize) -> Span {
        Span { start, end: self.last_end }
    }

    /// Takes a token, and the space and comments after it.
    fn advance(&mut self, length: usize) -> &'a str {
        self.last_end = self.place(length);
        let (token, rest) = self.rest.split_at_checked(length).unwrap_or((self.rest, ""));
        self.rest = skip_space(rest);
        token
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.starts_with(token) && !self.advance(token.len()).is_empty()
    }

    fn expect(&mut self, token: &str) -> Result<(), Finding> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected(&format!("`{token}`"))) }
    }

    fn unexpected(&self, wanted: &str) -> Finding {
        let length = self.word_length().max(self.rest.chars().next().map_or(0, char::len_utf8));
        let (found, hint) = match self.rest.get(..length).unwrap_or_default() {
            "" => ("the end of the rule".to_owned(), "complete the expression"),
            "=" => ("`=`".to_owned(), "to compare, write `==`"),
            token => (format!("`{}`", shorten(token)), "a rule is one expression, such as `auth.uid == $user`"),
        };
        let span = Span { start: self.place(0), end: self.place(length) };
        Gravity::Refused.at(span, format!("expected {wanted}, found {found}"), hint)
    }

    fn unclosed(&self, what: &str) -> Finding {
        let span = Span { start: self.place(0), end: self.place(self.rest.len()) };
        Gravity::Refused.at(span, format!("this {what} is never closed"), "end it as it starts")
    }

    fn word_length(&self) -> usize {
        self.rest.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '$').unwrap_or(self.rest.len())
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Built) -> Built {
        if self.depth == MAX_HEIGHT {
            return Err(too_deep(Span { start: self.place(0), end: self.place(0) }));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn conditional(&mut self) -> Built {
        let start = self.place(0);
        let test = self.chain("||", Kind::Or, |parser| parser.chain("&&", Kind::And, |parser| parser.binary(0)))?;
        if !self.eat("?") {
            return Ok(test);
        }
        let then = self.nested(Self::conditional)?;
        self.expect(":")?;
        let otherwise = self.nested(Self::conditional)?;
        Types::BOOLEAN.require(&test, "the condition of `?`")?;
        let types = then.types.or(otherwise.types);
        self.builder.node(Kind::Conditional, self.since(start), vec![test, then, otherwise], types)
    }

    fn chain(&mut self, symbol: &str, kind: Kind, operand: fn(&mut Self) -> Built) -> Built {
        let start = self.place(0);
        let first = operand(self)?;
        if !self.rest.starts_with(symbol) {
            return Ok(first);
        }
        let mut operands = vec![first];
        while self.eat(symbol) {
            operands.push(operand(self)?);
        }
        self.builder.operation(kind, symbol, self.since(start), operands)
    }

    fn binary(&mut self, lowest: u8) -> Built {
        let start = self.place(0);
        let mut left = self.unary()?;
        while let Some(&(symbol, operator, precedence)) =
            OPERATORS.iter().find(|(symbol, ..)| self.rest.starts_with(symbol)).filter(|it| it.2 >= lowest)
        {
            self.advance(symbol.len());
            let right = self.nested(|parser| parser.binary(precedence + 1))?;
            left = self.builder.operation(Kind::Binary(operator), symbol, self.since(start), vec![left, right])?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Built {
        let start = self.place(0);
        let (kind, symbol) = match () {
            () if self.eat("!") => (Kind::Not, "!"),
            () if self.eat("-") => (Kind::Negate, "-"),
            () => return self.primary().and_then(|primary| self.postfix(start, primary)),
        };
        let operand = self.nested(Self::unary)?;
        self.builder.operation(kind, symbol, self.since(start), vec![operand])
    }

    fn postfix(&mut self, start: usize, mut object: Expr) -> Built {
        loop {
            let name = if self.eat(".") {
                self.name()?
            } else if self.eat("[") {
                self.enclosed("]")?
            } else {
                return Ok(object);
            };
            object = if self.eat("(") {
                let arguments = self.list(")")?;
                self.builder.call(self.since(start), object, &name, arguments)?
            } else {
                self.builder.member(self.since(start), object, name)?
            };
        }
    }

    fn name(&mut self) -> Built {
        let start = self.place(0);
        match self.word_length() {
            0 => Err(self.unexpected("a name")),
            length => {
                let name = self.advance(length);
                self.builder.node(Kind::Literal(name.into()), self.since(start), Vec::new(), Types::STRING)
            }
        }
    }

    fn enclosed(&mut self, close: &str) -> Built {
        let inner = self.nested(Self::conditional)?;
        self.expect(close).map(|()| inner)
    }

    fn list(&mut self, close: &str) -> Result<Vec<Expr>, Finding> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(self.nested(Self::conditional)?);
            if !self.eat(",") {
                return self.expect(close).map(|()| items);
            }
        }
        Ok(items)
    }

    fn primary(&mut self) -> Built {
        let start = self.place(0);
        if self.eat("(") {
            self.enclosed(")")
        } else if self.eat("[") {
            let items = self.list("]")?;
            self.builder.operation(Kind::List, "[]", self.since(start), items)
        } else {
            self.token(start)
        }
    }

    fn token(&mut self, start: usize) -> Built {
        let (literal, types) = match self.rest.as_bytes() {
            [quote @ (b'\'' | b'"'), ..] => (self.string(char::from(*quote))?, Types::STRING),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (self.number()?, Types::NUMBER),
            [b'/', ..] => return self.pattern(start),
            _ if self.word_length() == 0 => return Err(self.unexpected("a value")),
            _ => {
                let name = self.advance(self.word_length());
                return self.builder.name(name, self.since(start));
            }
        };
        self.builder.node(Kind::Literal(literal), self.since(start), Vec::new(), types)
    }

    fn number(&mut self) -> Result<Node, Finding> {
        let mut previous = ' ';
        let length = self.rest.find(|c: char| {
            let is_sign = matches!((std::mem::replace(&mut previous, c), c), ('e' | 'E', '+' | '-'));
            !(c.is_ascii_alphanumeric() || c == '.' || is_sign)
        });
        let length = length.unwrap_or(self.rest.len());
        let number = self.rest.get(..length).and_then(|digits| digits.parse::<f64>().ok());
        let number = number.ok_or_else(|| self.unexpected("a decimal number"))?;
        self.advance(length);
        Ok(number.into())
    }

    fn string(&mut self, quote: char) -> Result<Node, Finding> {
        // In UTF-16, since two escapes may make one character.
        let (mut units, mut characters) = (Vec::new(), self.rest.get(1..).unwrap_or_default().chars());
        loop {
            let character = match characters.next().ok_or_else(|| self.unclosed("string"))? {
                c if c == quote => break,
                '\\' => match characters.next().ok_or_else(|| self.unclosed("string"))? {
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    'b' => '\u{8}',
                    'f' => '\u{c}',
                    'v' => '\u{b}',
                    c @ ('u' | 'x') => {
                        let digits: String = characters.by_ref().take(if c == 'u' { 4 } else { 2 }).collect();
                        let unit = u16::from_str_radix(&digits, 16);
                        units.push(unit.map_err(|_| self.unexpected("a string with valid escapes"))?);
                        continue;
                    }
                    c => c,
                },
                c => c,
            };
            units.extend_from_slice(character.encode_utf16(&mut [0; 2]));
        }
        self.advance(self.rest.len() - characters.as_str().len());
        Ok(String::from_utf16_lossy(&units).as_str().into())
    }

    fn pattern(&mut self, start: usize) -> Built {
        let (mut is_escaped, mut is_in_class) = (false, false);
        let is_end = |c| {
            match c {
                _ if is_escaped => is_escaped = false,
                '\\' => is_escaped = true,
                '[' | ']' => is_in_class = c == '[',
                '/' => return !is_in_class,
                _ => {}
            }
            false
        };
        let parts = self.rest.get(1..).and_then(|rest| rest.split_once(is_end));
        let (body, after) = parts.ok_or_else(|| self.unclosed("regular expression"))?;
        let flags = after.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
        self.advance(body.len() + flags.len() + 2);
        self.builder.pattern(body, flags, self.since(start))
    }
}
