//! Reads tokens on demand, since what a slash means depends on where it stands.

use super::Name;
use crate::issue::{Finding, Gravity};
use crate::source::Span;
use crate::value::shorten;

pub(super) type Parsed<T> = Result<T, Box<Finding>>;

/// With the words that Firebase reserves and does not use.
const KEYWORDS: &str = "allow arguments break case continue default do else extends false for function goto if import \
    in is let match not null package return rules_version service switch true var while";

pub(super) struct Cursor<'a> {
    text: &'a str,
    /// Where the next token starts, unless [`Self::take`] was the last to move.
    pub(super) offset: usize,
    /// Where the last token ended.
    end: usize,
}

pub(super) fn refuse<T>(span: Span, message: impl Into<String>, hint: impl Into<String>) -> Parsed<T> {
    Err(Box::new(Gravity::Refused.at(span, message, hint)))
}

fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '$'
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let mut cursor = Self { text, offset: 0, end: 0 };
        cursor.skip_blanks();
        cursor
    }

    pub(super) fn rest(&self) -> &'a str {
        self.text.get(self.offset..).unwrap_or_default()
    }

    pub(super) fn since(&self, start: usize) -> Span {
        Span { start, end: self.end }
    }

    /// Moves on by some bytes, and stays before any blank that follows.
    pub(super) fn take(&mut self, bytes: usize) -> &'a str {
        let taken = self.rest().get(..bytes).unwrap_or_default();
        self.offset += bytes;
        self.end = self.offset;
        taken
    }

    pub(super) fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest().find(|c| !wanted(c)).unwrap_or(self.rest().len()))
    }

    /// An unclosed comment is left in place, for [`Self::unexpected`] to report.
    pub(super) fn skip_blanks(&mut self) {
        let mut rest = self.rest();
        loop {
            rest = rest.trim_ascii_start();
            if let Some(comment) = rest.strip_prefix("//") {
                rest = comment.split_once(['\n', '\r']).map_or("", |(_, after)| after);
            } else if let Some((_, after)) = rest.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
                rest = after;
            } else {
                self.offset = self.text.len() - rest.len();
                return;
            }
        }
    }

    pub(super) fn word(&self) -> &'a str {
        self.rest().split(|c| !is_word_character(c)).next().unwrap_or_default()
    }

    pub(super) fn at(&self, token: &str) -> bool {
        if token.starts_with(is_word_character) { self.word() == token } else { self.rest().starts_with(token) }
    }

    pub(super) fn eat(&mut self, token: &str) -> bool {
        let found = self.at(token);
        if found {
            self.take(token.len());
            self.skip_blanks();
        }
        found
    }

    pub(super) fn expect(&mut self, token: &str, hint: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { self.unexpected(&format!("`{token}`"), hint) }
    }

    /// Any word, even a keyword, as after a dot.
    pub(super) fn any_name(&mut self, what: &str, hint: &str) -> Parsed<Name> {
        let (start, word) = (self.offset, self.word());
        if word.is_empty() || word.starts_with(|c: char| c.is_ascii_digit()) {
            return self.unexpected(what, hint);
        }
        self.eat(word);
        Ok(Name { text: word.into(), span: self.since(start) })
    }

    pub(super) fn name(&mut self, what: &str, hint: &str) -> Parsed<Name> {
        let word = self.word();
        if KEYWORDS.split(' ').any(|keyword| keyword == word) {
            return refuse(self.next_span(), format!("expected {what}, found the reserved word `{word}`"), hint);
        }
        self.any_name(what, hint)
    }

    pub(super) fn next_span(&self) -> Span {
        let length = self.word().len().max(self.rest().chars().next().map_or(0, char::len_utf8));
        Span { start: self.offset, end: self.offset + length }
    }

    pub(super) fn unexpected<T>(&self, expected: &str, hint: &str) -> Parsed<T> {
        let span = self.next_span();
        let (found, hint) = match self.rest().chars().next() {
            None => {
                let message = format!("expected {expected}, but the file ends");
                return refuse(self.since(self.end), message, hint);
            }
            _ if self.at("/*") => return refuse(span, "this comment is never closed", "end it with `*/`"),
            Some('‘' | '’' | '“' | '”') => ("a curly quote".to_owned(), "write strings between ' or \""),
            Some(c) if !c.is_ascii_graphic() => (
                format!("the character U+{:04X}", u32::from(c)),
                "outside strings and comments, rules are plain ASCII: retype this character",
            ),
            Some('=') => ("`=`".to_owned(), "compare with `==` or `!=`"),
            Some(c @ ('&' | '|')) => (format!("`{c}`"), "join two conditions with `&&` or `||`"),
            Some(_) => (format!("`{}`", shorten(self.text.get(span.start..span.end).unwrap_or_default())), hint),
        };
        refuse(span, format!("expected {expected}, found {found}"), hint)
    }
}
