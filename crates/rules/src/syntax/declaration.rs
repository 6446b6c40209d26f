//! Parses everything but expressions.

use super::cursor::{Cursor, Parsed, refuse};
use super::expression::expression;
use super::{Allow, Block, File, Function, Name, Segment, SegmentKind, Version, literal};
use crate::limits;
use crate::source::Span;
use crate::value::Value;

pub(crate) fn parse(text: &str) -> Parsed<File> {
    if text.len() > limits::SOURCE_BYTES {
        let message = format!("the rules take {} bytes, and the limit is 256 KB", text.len());
        return refuse(Span { start: 0, end: 0 }, message, "move repeated conditions into functions");
    }
    let cursor = &mut Cursor::new(text);
    let version = version(cursor)?;
    let (mut root, mut service) = (Block::default(), None);
    loop {
        if cursor.at("function") {
            root.functions.push(function(cursor)?);
        } else if let Some(service) = service.take_if(|_| cursor.rest().is_empty()) {
            return Ok(File { version, service, root });
        } else if service.is_some() {
            return cursor.unexpected("the end of the file", "a file has one `service` block: check its braces");
        } else {
            cursor.expect("service", "rules go inside `service cloud.firestore { ... }`")?;
            service = Some(service_name(cursor)?);
            root.blocks.push(block(cursor, Vec::new(), 0)?);
        }
    }
}

fn version(cursor: &mut Cursor<'_>) -> Parsed<Version> {
    const HINT: &str = "write `rules_version = '2';`";
    if !cursor.eat("rules_version") {
        return Ok(Version::One);
    }
    cursor.expect("=", HINT)?;
    let start = cursor.offset;
    if !cursor.at("'") && !cursor.at("\"") {
        return cursor.unexpected("a version in quotes", HINT);
    }
    let version = match literal::quoted(cursor)? {
        Value::String(text) if &*text == "1" => Version::One,
        Value::String(text) if &*text == "2" => Version::Two,
        _ => return refuse(cursor.since(start), "unknown rules version", HINT),
    };
    cursor.eat(";");
    Ok(version)
}

fn service_name(cursor: &mut Cursor<'_>) -> Parsed<Name> {
    let (start, mut parts) = (cursor.offset, Vec::new());
    while parts.is_empty() || cursor.eat(".") {
        parts.push(cursor.name("a service's name", "write `cloud.firestore` or `firebase.storage`")?.text);
    }
    Ok(Name { text: parts.join(".").into(), span: cursor.since(start) })
}

/// `depth` counts the `match` blocks that are open, this one included.
fn block(cursor: &mut Cursor<'_>, path: Vec<Segment>, depth: usize) -> Parsed<Block> {
    let start = cursor.offset;
    cursor.expect("{", "a block opens here; a wildcard takes a whole segment, as in `/users/{id} {`")?;
    if cursor.eat("}") {
        return refuse(cursor.since(start), "this block is empty", "add a rule to it, or remove it");
    }
    let mut block = Block { path, ..Block::default() };
    while !cursor.eat("}") {
        let span = cursor.next_span();
        if cursor.at("function") {
            block.functions.push(function(cursor)?);
        } else if cursor.eat("match") {
            if depth == limits::MATCH_DEPTH {
                return refuse(span, "`match` blocks nest more than 10 deep", "join some of their paths");
            }
            let path = match_path(cursor)?;
            block.blocks.push(self::block(cursor, path, depth + 1)?);
        } else if depth == 0 {
            return cursor.unexpected("`match`, `function` or `}`", "rules go inside a `match` block, closed by `}`");
        } else if cursor.at("allow") {
            block.allows.push(allow(cursor)?);
        } else {
            let hint = "look for a missing operator or brace before this";
            return cursor.unexpected("`allow`, `match`, `function` or `}`", hint);
        }
    }
    Ok(block)
}

fn match_path(cursor: &mut Cursor<'_>) -> Parsed<Vec<Segment>> {
    let mut path = Vec::new();
    while path.is_empty() || cursor.at("/") {
        if !cursor.at("/") {
            return cursor.unexpected("a path", "a path starts with a slash, as in `/users/{id}`");
        }
        cursor.take(1);
        path.push(literal::segment(cursor)?);
        cursor.skip_blanks();
    }
    Ok(path)
}

/// `{name}`, `{name=*}` or `{name=**}`. The cursor stays right behind it.
pub(super) fn wildcard(cursor: &mut Cursor<'_>) -> Parsed<Segment> {
    const HINT: &str = "a wildcard is `{name}` or `{name=**}`";
    cursor.eat("{");
    let name = cursor.name("a wildcard's name", HINT)?;
    let mut kind = SegmentKind::Capture;
    if cursor.eat("=") {
        if cursor.eat("**") {
            kind = SegmentKind::Glob;
        } else {
            cursor.expect("*", HINT)?;
        }
    }
    if !cursor.at("}") {
        return cursor.unexpected("`}`", HINT);
    }
    cursor.take(1);
    Ok(Segment { kind, name })
}

fn allow(cursor: &mut Cursor<'_>) -> Parsed<Allow> {
    const HINT: &str = "write `allow read, write: if CONDITION;`";
    let (start, mut methods) = (cursor.offset, Vec::new());
    cursor.eat("allow");
    while methods.is_empty() || cursor.eat(",") {
        methods.push(cursor.name("a method such as `read`", HINT)?);
    }
    let span = cursor.since(start);
    let mut condition = None;
    if cursor.eat(":") {
        cursor.expect("if", HINT)?;
        condition = Some(expression(cursor)?);
    } else if cursor.at("if") {
        return cursor.unexpected("`:`", HINT);
    }
    cursor.eat(";");
    Ok(Allow { span, methods, condition })
}

fn function(cursor: &mut Cursor<'_>) -> Parsed<Function> {
    const HINT: &str = "write `function name(a, b) { let c = ...; return ...; }`";
    cursor.eat("function");
    let name = cursor.name("a function's name", HINT)?;
    cursor.expect("(", HINT)?;
    let mut parameters = Vec::new();
    while !cursor.eat(")") {
        if !parameters.is_empty() {
            cursor.expect(",", HINT)?;
        }
        parameters.push(cursor.name("a parameter's name", HINT)?);
    }
    cursor.expect("{", HINT)?;
    let mut lets = Vec::new();
    while cursor.eat("let") {
        let name = cursor.name("a variable's name", HINT)?;
        cursor.expect("=", HINT)?;
        lets.push((name, expression(cursor)?));
        cursor.expect(";", "each `let` ends with a semicolon")?;
    }
    cursor.expect("return", "a function holds only `let` bindings and one `return`; branch with `a ? b : c`")?;
    let body = expression(cursor)?;
    cursor.eat(";");
    cursor.expect("}", "a function ends after its `return`")?;
    Ok(Function { name, parameters, lets, body })
}
