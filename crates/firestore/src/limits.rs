//! Production's limits, from Firebase's "Usage and limits" page. Sizes are bytes and times are microseconds.

const SECOND: i64 = 1_000_000;

pub const REQUEST_SIZE: usize = 10 << 20;
pub const DOCUMENT_SIZE: usize = 1 << 20;
pub const VALUE_SIZE: usize = DOCUMENT_SIZE - 89;
pub const ID_SIZE: usize = 1500;
pub const NAME_SIZE: usize = 6 << 10;
pub const SUBCOLLECTION_DEPTH: usize = 100;
pub const FIELD_PATH_SIZE: usize = 1500;
pub const NESTING: usize = 20;
pub const VECTOR_DIMENSIONS: usize = 2048;
pub const TRANSFORMS_PER_DOCUMENT: usize = 500;
pub const INDEX_ENTRIES_PER_DOCUMENT: usize = 40_000;

pub const DISJUNCTIONS: usize = 30;
pub const NOT_IN_VALUES: usize = 10;
pub const INEQUALITY_FIELDS: usize = 10;
pub const FILTERS_AND_ORDERS: usize = 100;
pub const AGGREGATIONS: usize = 5;
pub const NEAREST_NEIGHBOURS: usize = 1000;

pub const TRANSACTION_LIFE: i64 = 270 * SECOND;
pub const TRANSACTION_IDLE: i64 = 60 * SECOND;
/// How long a transaction may keep a lock that another request needs.
pub const LOCK_DEADLINE: i64 = 20 * SECOND;
pub const READ_TIME_AGE: i64 = 3600 * SECOND;
