//! The Realtime Database's rules language.
//!
//! `file` reads the JSON into a tree of locations. `parse` and `typing` make each rule an `Expr`. `access` picks the
//! rules that a request must pass, `eval` runs them, and `explain` says why they denied it.

mod access;
mod advice;
mod eval;
mod explain;
mod expr;
mod file;
mod methods;
mod parse;
mod pattern;
mod typing;
mod value;

use std::sync::Arc;

use firebowl_rules::toolkit::{Coverage, Gravity, Report, Source};
pub use firebowl_rules::{CompileError, Diagnostics};

use self::expr::Expr;
use self::file::Location;
use crate::{Node, Order, Path, Query, Write};

/// A compiled rules file.
#[derive(Debug)]
pub struct Rules {
    source: Arc<Source>,
    root: Location,
    coverage: Coverage,
}

/// What every rule can see.
#[derive(Debug, Clone, Copy)]
pub struct Context<'a> {
    /// Null when signed out.
    pub auth: &'a serde_json::Value,
    pub now: i64,
    /// The data before the request.
    pub root: &'a Node,
}

/// It displays as a few plain lines, each cause starting with `FILE:LINE`.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct Denied(String);

impl Rules {
    pub fn compile(file_name: &str, source: &str) -> Result<Self, CompileError> {
        let source = Arc::new(Source::new(file_name, source));
        let file = file::read(&source.text);
        if !file.findings.is_empty() {
            return Err(Diagnostics::new(&source, &file.findings, Gravity::Refused));
        }
        Ok(Self { source, root: file.root, coverage: Coverage::new(file.tally.expressions) })
    }

    /// The errors of [`Self::compile`], and warnings of rules that are open to anyone or expire.
    pub fn check(file_name: &str, source: &str) -> Diagnostics {
        let mut file = file::read(source);
        advice::check(&file.root, "", &mut file.findings);
        Diagnostics::new(&Arc::new(Source::new(file_name, source)), &file.findings, Gravity::Refused)
    }

    /// Whether a text starts, after any comments, as Database rules do and those of Firestore and Storage do not.
    pub fn is_json(source: &str) -> bool {
        parse::skip_space(source).starts_with('{')
    }

    pub fn source(&self) -> &str {
        &self.source.text
    }

    /// Gives the locations whose data the allowing rule read, so that a listener can be checked again when they change.
    pub fn check_read(&self, context: Context<'_>, path: &Path, query: &Query) -> Result<Vec<Path>, Denied> {
        access::Request { rules: self, context, new_root: context.root, query }.read(path)
    }

    /// `new_root` is the data after the whole of `write`.
    pub fn check_write(&self, context: Context<'_>, write: &Write, new_root: &Node) -> Result<(), Denied> {
        access::Request { rules: self, context, new_root, query: &Query::default() }.write(write)
    }

    /// Whether `.indexOn` at `path` names this order.
    pub fn has_index(&self, path: &Path, order: &Order) -> bool {
        self.root.along(path).nth(path.len()).is_some_and(|location| location.indexes.contains(order))
    }

    pub fn coverage_json(&self) -> serde_json::Value {
        self.report().json()
    }

    pub fn coverage_html(&self) -> String {
        self.report().html()
    }

    fn report(&self) -> Report<'_, Expr> {
        let rules = self.root.descendants().flat_map(|it| [&it.read, &it.write, &it.validate]).flatten();
        let mut roots: Vec<&Expr> = rules.map(|rule| &rule.condition).collect();
        roots.sort_by_key(|expr| expr.span.start);
        Report { source: &self.source, coverage: &self.coverage, roots }
    }
}
