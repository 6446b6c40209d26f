//! The indexes that a project declares, and whether production could answer a query from them.
//!
//! The sandbox's own indexes owe nothing to these: it answers every query.

mod entries;
mod file;
mod need;

use std::sync::Arc;

pub use self::need::MissingIndex;
use crate::{FieldPath, Nearest, Query};

#[derive(Debug, Clone, Default)]
pub struct Catalog {
    composites: Vec<Definition>,
    overrides: Vec<Override>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Definition {
    collection_id: String,
    group: bool,
    /// Without the name.
    fields: Vec<(FieldPath, Kind)>,
    name_descending: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Ascending,
    Descending,
    Contains,
    Vector { dimension: usize },
}

/// Replaces the single-field indexes of a field and of all beneath it.
#[derive(Debug, Clone)]
struct Override {
    collection_id: String,
    /// Empty for `*`.
    field: Vec<Arc<str>>,
    indexes: Vec<SingleField>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct SingleField {
    kind: Kind,
    group: bool,
}

const AUTOMATIC: [SingleField; 3] = [
    SingleField { kind: Kind::Ascending, group: false },
    SingleField { kind: Kind::Descending, group: false },
    SingleField { kind: Kind::Contains, group: false },
];

impl Catalog {
    /// An index that production would need for `query`, and would not have.
    pub fn missing_index(&self, query: &Query, nearest: Option<&Nearest>) -> Option<MissingIndex> {
        need::of(query, nearest).find(|need| !need.is_met(self)).map(|need| need.into_missing(self))
    }

    fn single_field(&self, collection_id: &str, field: &[Arc<str>]) -> &[SingleField] {
        let applying =
            self.overrides.iter().filter(|it| it.collection_id == collection_id && field.starts_with(&it.field));
        applying.max_by_key(|it| it.field.len()).map_or(&AUTOMATIC, |it| &it.indexes)
    }
}

impl Kind {
    fn ordered(descending: bool) -> Self {
        if descending { Self::Descending } else { Self::Ascending }
    }
}

/// An index's names run the same way as its last ordered field, unless it says otherwise.
fn implied_name_descending(fields: &[(FieldPath, Kind)]) -> bool {
    fields
        .iter()
        .rfind(|(_, kind)| matches!(kind, Kind::Ascending | Kind::Descending))
        .is_some_and(|it| it.1 == Kind::Descending)
}
