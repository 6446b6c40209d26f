//! Production's limits, and one of our own.

pub(crate) const SOURCE_BYTES: usize = 256 * 1024;
pub(crate) const MATCH_DEPTH: usize = 10;
pub(crate) const PATH_SEGMENTS: usize = 100;
pub(crate) const PATH_CAPTURES: usize = 20;
pub(crate) const PARAMETERS: usize = 7;
pub(crate) const LETS: usize = 10;
pub(crate) const CALL_DEPTH: usize = 20;
/// This bounds the recursion of every walk over an expression.
pub(crate) const EXPRESSION_DEPTH: usize = 99;

/// This bounds the recursion of the evaluator, and the depth of the values that it builds.
pub(crate) const EXPRESSIONS: usize = 1000;
pub(crate) const LOOKUPS: usize = 10;
pub(crate) const BATCH_LOOKUPS: usize = 20;
pub(crate) const STORAGE_LOOKUPS: usize = 2;

/// Ours: the bytes that one evaluation may build or search. A few expressions can otherwise double a value without end.
pub(crate) const WORK_BYTES: usize = 64 << 20;
