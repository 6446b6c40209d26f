//! The Realtime Database's rules language.

use crate::{Node, Order, Path, Query, Write};

/// A compiled rules file.
#[derive(Debug)]
pub struct Rules {
    source: String,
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

/// It displays as diagnostics without colour.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct CompileError(String);

/// It displays as a few plain lines, each cause starting with `FILE:LINE`.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct Denied(String);

impl Rules {
    pub fn compile(file_name: &str, _source: &str) -> Result<Self, CompileError> {
        Err(CompileError(format!("{file_name}: Realtime Database rules are not supported yet")))
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// Gives the locations whose data the allowing rule read, so that a listener can be checked again when they change.
    pub fn check_read(&self, _context: Context<'_>, _path: &Path, _query: &Query) -> Result<Vec<Path>, Denied> {
        Err(Denied(String::new()))
    }

    /// `new_root` is the data after the whole of `write`.
    pub fn check_write(&self, _context: Context<'_>, _write: &Write, _new_root: &Node) -> Result<(), Denied> {
        Err(Denied(String::new()))
    }

    /// Whether `.indexOn` at `path` names this order.
    pub fn has_index(&self, _path: &Path, _order: &Order) -> bool {
        false
    }

    pub fn coverage_json(&self) -> serde_json::Value {
        serde_json::Value::Null
    }

    pub fn coverage_html(&self) -> String {
        String::new()
    }
}
