//! The Realtime Database's data model, queries and rules.
//!
//! Nothing here knows a socket, a file, a thread or the real clock. Times are milliseconds since 1970.

mod index;
pub mod limits;
mod node;
mod path;
mod query;
pub mod rules;
mod tree;
mod view;
mod write;

pub use crate::node::{Format, Node, Value};
pub use crate::path::{Key, Path};
pub use crate::query::{Bound, Limit, Order, Query};
pub use crate::tree::{Tree, WatchId};
pub use crate::view::Update;
pub use crate::write::Write;

/// Input that the database refuses. Where production's message is known, the text starts with it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub String);
