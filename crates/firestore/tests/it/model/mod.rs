//! A plain Firestore that the engine is compared with: values as trees, one comparator, and a full scan for each query.

mod dice;
mod mirror;
mod query;
mod value;

use std::collections::BTreeMap;

use firebowl_firestore::{DatabaseName, FieldPath};

pub(crate) use self::dice::Dice;
pub(crate) use self::mirror::{Mirror, delete, paths, set};
pub(crate) use self::query::{Ask, Where};
pub(crate) use self::value::{Data, Val, compare_paths};

pub(crate) type Documents = BTreeMap<String, Data>;

pub(crate) const NAME: &str = "__name__";

pub(crate) fn database() -> DatabaseName {
    DatabaseName::new("p", "d")
}

pub(crate) fn field(path: &str) -> FieldPath {
    FieldPath::parse(path).unwrap()
}
