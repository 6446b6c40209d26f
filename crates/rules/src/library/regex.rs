//! `matches`, `split` and `replace`, with the syntax and the habits of RE2 for Java.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::RwLock;
use regex_automata::Input;
use regex_automata::meta::{Config, Regex};
use regex_automata::util::captures::Captures;
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Hir, HirKind, Look};

use super::{Work, re2};
use crate::fault::{Fault, Outcome};
use crate::value::{Value, shorten};

const MAX_PATTERN_BYTES: usize = 32 * 1024;
const MAX_AUTOMATON_BYTES: usize = 32 << 20;
/// Patterns may come from documents, so the cache is emptied when it holds this much.
const MAX_CACHE_BYTES: usize = 64 << 20;

#[derive(Clone, Copy)]
enum Extent {
    Whole,
    Anywhere,
}

#[derive(Debug)]
struct Compiled {
    regex: Regex,
    /// How many places in the pattern a search may have to follow at once.
    width: usize,
    /// Whether each search may read far past the match that it finds.
    unbounded: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Cache(RwLock<Entries>);

#[derive(Debug, Default)]
struct Entries {
    whole: HashMap<Arc<str>, Arc<Compiled>>,
    anywhere: HashMap<Arc<str>, Arc<Compiled>>,
    bytes: usize,
}

pub(crate) fn parse(pattern: &str) -> Result<Hir, String> {
    if pattern.len() > MAX_PATTERN_BYTES {
        return Err("it is longer than 32 KB".to_owned());
    }
    ParserBuilder::new().octal(true).nest_limit(100).build().parse(&re2::translate(pattern)?).map_err(|error| {
        match error {
            regex_syntax::Error::Parse(error) => error.kind().to_string(),
            regex_syntax::Error::Translate(error) => error.kind().to_string(),
            other => other.to_string(),
        }
    })
}

fn width(hir: &Hir) -> usize {
    let parts = hir.kind().subs().iter().map(width).fold(0, usize::saturating_add);
    match hir.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Repetition(repeat) => parts.saturating_mul(repeat.max.unwrap_or(repeat.min).max(1) as usize),
        _ => parts.max(1),
    }
}

fn compile(pattern: &str, extent: Extent) -> Result<Compiled, String> {
    let hir = parse(pattern)?;
    let (width, unbounded) = (width(&hir), hir.properties().maximum_len().is_none());
    let hir = match extent {
        Extent::Whole => Hir::concat(vec![Hir::look(Look::Start), hir, Hir::look(Look::End)]),
        Extent::Anywhere => hir,
    };
    let config = Config::new().nfa_size_limit(Some(MAX_AUTOMATON_BYTES));
    let regex = Regex::builder().configure(config).build_from_hir(&hir).map_err(|_| "it is too large".to_owned())?;
    Ok(Compiled { regex, width, unbounded })
}

/// A pattern in RE2's syntax that may match anywhere in a text.
#[derive(Debug)]
pub struct Pattern(Compiled);

impl Pattern {
    /// The error is a reason, such as "it is too large".
    pub fn new(pattern: &str) -> Result<Self, String> {
        compile(pattern, Extent::Anywhere).map(Self)
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.0.regex.is_match(text)
    }

    /// The most work that a search of `text` takes, in bytes read.
    pub fn cost(&self, text: &str) -> usize {
        self.0.cost(text)
    }

    pub fn memory_usage(&self) -> usize {
        self.0.regex.memory_usage()
    }
}

impl Compiled {
    fn cost(&self, text: &str) -> usize {
        text.len().saturating_mul(1 + self.width / 16)
    }
}

/// Gives the compiled pattern, and pays for one pass over `text`. The price is the same whether or not it was cached.
fn prepare(text: &str, pattern: &Arc<str>, extent: Extent, work: &mut Work<'_>) -> Outcome<Arc<Compiled>> {
    let cache = &work.regexes.0;
    let cached = match extent {
        Extent::Whole => cache.read().whole.get(pattern).cloned(),
        Extent::Anywhere => cache.read().anywhere.get(pattern).cloned(),
    };
    let compiled = match cached {
        Some(compiled) => compiled,
        None => {
            let compiled = Arc::new(compile(pattern, extent).or_else(|reason| {
                work.spend(MAX_AUTOMATON_BYTES / 8)?;
                Err(Fault::error(format!("Invalid regular expression pattern {}: {reason}.", shorten(pattern))))
            })?);
            let mut entries = cache.write();
            if entries.bytes > MAX_CACHE_BYTES {
                *entries = Entries::default();
            }
            // The constant stands for the tables that searches add.
            entries.bytes += compiled.regex.memory_usage() + (256 << 10);
            match extent {
                Extent::Whole => entries.whole.insert(pattern.clone(), compiled.clone()),
                Extent::Anywhere => entries.anywhere.insert(pattern.clone(), compiled.clone()),
            };
            compiled
        }
    };
    work.spend(compiled.cost(text).saturating_add(compiled.regex.memory_usage() / 8))?;
    Ok(compiled)
}

pub(super) fn matches(text: &str, pattern: &Arc<str>, work: &mut Work<'_>) -> Outcome {
    Ok(prepare(text, pattern, Extent::Whole, work)?.regex.is_match(text).into())
}

/// Visits each match with the text before it, and gives the text after the last.
/// Unlike Rust's iterators, this finds an empty match right behind another match.
fn each_match<'a>(
    text: &'a str,
    pattern: &Arc<str>,
    work: &mut Work<'_>,
    mut visit: impl FnMut(&'a str, &Captures, &mut Work<'_>) -> Outcome<()>,
) -> Outcome<&'a str> {
    let compiled = prepare(text, pattern, Extent::Anywhere, work)?;
    let mut groups = compiled.regex.create_captures();
    let (mut from, mut last_end) = (0, 0);
    while from <= text.len() {
        compiled.regex.search_captures(&Input::new(text).range(from..), &mut groups);
        let Some(found) = groups.get_match() else { break };
        work.spend(size_of::<Value>() + if compiled.unbounded { (text.len() - from) / 64 } else { 0 })?;
        visit(text.get(last_end..found.start()).unwrap_or_default(), &groups, work)?;
        last_end = found.end();
        from = found.end() + usize::from(found.is_empty());
    }
    Ok(text.get(last_end..).unwrap_or_default())
}

/// Empty parts at the end are dropped, but one part always remains.
pub(super) fn split(text: &str, pattern: &Arc<str>, work: &mut Work<'_>) -> Outcome {
    let mut parts = Vec::new();
    let rest = each_match(text, pattern, work, |before, _, _| {
        parts.push(before);
        Ok(())
    })?;
    parts.push(rest);
    parts.truncate(parts.iter().rposition(|part| !part.is_empty()).unwrap_or(0) + 1);
    Ok(parts.into_iter().map(Value::from).collect())
}

pub(super) fn replace(text: &str, pattern: &Arc<str>, replacement: &str, work: &mut Work<'_>) -> Outcome {
    let mut result = String::new();
    let rest = each_match(text, pattern, work, |before, groups, work| {
        result.push_str(before);
        let mut template = replacement;
        while !template.is_empty() {
            let piece = next_piece(&mut template, text, groups)
                .ok_or_else(|| Fault::error(format!("The pattern has no group for {}.", shorten(replacement))))?;
            work.spend(piece.len() + 1)?;
            result.push_str(piece);
        }
        Ok(())
    })?;
    Ok((result + rest).into())
}

/// Takes `$1`, `${name}`, an escaped character or a plain one from the front of a replacement.
fn next_piece<'a>(template: &mut &'a str, text: &'a str, groups: &Captures) -> Option<&'a str> {
    let digit = |text: &'a str| Some((text.chars().next()?.to_digit(10)? as usize, text.get(1..)?));
    let (group, rest) = if let Some(named) = template.strip_prefix("${") {
        let (name, rest) = named.split_once('}')?;
        (groups.group_info().to_index(groups.pattern()?, name)?, rest)
    } else if let Some(mut numbered) = template.strip_prefix('$').and_then(digit) {
        while let Some((next, rest)) = digit(numbered.1).filter(|(next, _)| numbered.0 * 10 + next < groups.group_len())
        {
            numbered = (numbered.0 * 10 + next, rest);
        }
        numbered
    } else {
        let plain = template.strip_prefix('\\').filter(|rest| !rest.is_empty()).unwrap_or(template);
        let (piece, rest) = plain.split_at_checked(plain.chars().next()?.len_utf8())?;
        *template = rest;
        return Some(piece);
    };
    *template = rest;
    (group < groups.group_len()).then(|| groups.get_group(group).and_then(|span| text.get(span.range())).unwrap_or(""))
}
