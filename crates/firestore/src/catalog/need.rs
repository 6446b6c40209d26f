//! What one disjunction asks of production's indexes.

use std::fmt;

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::{Catalog, Definition, Kind, SingleField, implied_name_descending};
use crate::{FieldPath, Nearest, Operator, Query};

/// Production answers from any set of indexes that each end with `sorted`, start with some of `fixed`, and together
/// cover `fixed`. That is index merging.
pub(super) struct Need<'a> {
    collection_id: &'a str,
    group: bool,
    /// An equality is listed as ascending, but either direction serves it.
    fixed: Vec<(FieldPath, Kind)>,
    sorted: Vec<(FieldPath, Kind)>,
    name_descending: bool,
}

pub(super) fn of<'a>(query: &'a Query, nearest: Option<&'a Nearest>) -> impl Iterator<Item = Need<'a>> {
    query.disjunctions().iter().filter_map(move |filters| {
        let fixed =
            filters.iter().filter(|filter| !filter.field.is_name()).filter_map(|filter| match filter.operator {
                Operator::Equal | Operator::Is => Some((filter.field.clone(), Kind::Ascending)),
                Operator::ArrayContains => Some((filter.field.clone(), Kind::Contains)),
                _ => None,
            });
        let mut fixed: Vec<_> = fixed.collect();
        fixed.sort_by(|left, right| (left.1 != Kind::Contains, &left.0).cmp(&(right.1 != Kind::Contains, &right.0)));
        fixed.dedup();
        let mut sorted: Vec<_> = query.ordering().map(|order| (order.field, Kind::ordered(order.descending))).collect();
        let name_descending = sorted.pop()?.1 == Kind::Descending;
        sorted.retain(|(field, _)| !fixed.iter().any(|it| it.0 == *field && it.1 == Kind::Ascending));
        sorted.extend(nearest.map(|it| (it.field.clone(), Kind::Vector { dimension: it.vector.len() })));
        let scope = query.scope();
        Some(Need { collection_id: scope.collection_id()?, group: scope.is_group(), fixed, sorted, name_descending })
    })
}

impl Need<'_> {
    pub(super) fn is_met(&self, catalog: &Catalog) -> bool {
        let has_single = |field: &FieldPath, kind| {
            catalog
                .single_field(self.collection_id, field.segments())
                .contains(&SingleField { kind, group: self.group })
        };
        let names = Kind::ordered(self.name_descending);
        let composites = catalog.composites.iter().filter_map(|index| self.prefix_served_by(index));
        let covers = |prefix: &[(FieldPath, Kind)], wanted| prefix.iter().any(|field| serves(field, wanted));
        match (self.fixed.as_slice(), self.sorted.as_slice()) {
            ([], []) if !self.name_descending => true,
            ([], [(field, kind)]) if *kind == names && has_single(field, names) => true,
            ([], _) => composites.count() > 0,
            (fixed, sorted) => fixed.iter().all(|wanted @ (field, kind)| {
                sorted.is_empty() && has_single(field, if *kind == Kind::Contains { *kind } else { names })
                    || composites.clone().any(|prefix| covers(prefix, wanted))
            }),
        }
    }

    fn prefix_served_by<'a>(&self, index: &'a Definition) -> Option<&'a [(FieldPath, Kind)]> {
        let is_vector = matches!(self.sorted.last(), Some((_, Kind::Vector { .. })));
        let same_names = is_vector || index.name_descending == self.name_descending;
        let prefix = index.fields.strip_suffix(self.sorted.as_slice())?;
        let usable = prefix.iter().all(|field| self.fixed.iter().any(|wanted| serves(field, wanted)));
        (index.collection_id == self.collection_id && index.group == self.group && same_names && usable)
            .then_some(prefix)
    }

    pub(super) fn into_missing(self, catalog: &Catalog) -> MissingIndex {
        let (group, name_descending, is_sorted) = (self.group, self.name_descending, !self.sorted.is_empty());
        let mut fields = [self.fixed, self.sorted].concat();
        if let [(_, kind @ Kind::Ascending)] = fields.as_mut_slice()
            && !is_sorted
        {
            *kind = Kind::ordered(name_descending);
        }
        let as_override = match fields.as_slice() {
            [(field, kind)] if *kind == Kind::Contains || *kind == Kind::ordered(name_descending) => {
                // An override replaces what the field has, so it must repeat that.
                let present = catalog.single_field(self.collection_id, field.segments());
                Some([present, &[SingleField { kind: *kind, group }]].concat())
            }
            _ => None,
        };
        let index = Definition { collection_id: self.collection_id.to_owned(), group, fields, name_descending };
        MissingIndex { index, as_override }
    }
}

fn serves((field, kind): &(FieldPath, Kind), (wanted_field, wanted): &(FieldPath, Kind)) -> bool {
    field == wanted_field && (kind == wanted || (*kind, *wanted) == (Kind::Descending, Kind::Ascending))
}

/// Displays as production's refusal, followed by what to add to the indexes file.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct MissingIndex {
    index: Definition,
    as_override: Option<Vec<SingleField>>,
}

impl MissingIndex {
    /// The list of the indexes file that lacks an entry, and that entry.
    pub fn entry(&self) -> (&'static str, Json) {
        let Definition { collection_id, group, fields, name_descending } = &self.index;
        if let (Some(indexes), [(field, _)]) = (&self.as_override, fields.as_slice()) {
            let indexes = indexes.iter().map(|it| it.kind.json("queryScope", scope_name(it.group))).collect_vec();
            let entry = json!({ "collectionGroup": collection_id, "fieldPath": field.to_string(), "indexes": indexes });
            return ("fieldOverrides", entry);
        }
        let name = (FieldPath::name(), Kind::ordered(*name_descending));
        let name = (*name_descending != implied_name_descending(fields)).then_some(&name);
        let fields =
            fields.iter().chain(name).map(|(field, kind)| kind.json("fieldPath", &field.to_string())).collect_vec();
        ("indexes", json!({ "collectionGroup": collection_id, "queryScope": scope_name(*group), "fields": fields }))
    }
}

impl fmt::Display for MissingIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Definition { collection_id, group, fields, .. } = &self.index;
        match fields.last() {
            Some((_, Kind::Vector { .. })) => write!(f, "Missing vector index configuration.")?,
            Some((field, kind)) if self.as_override.is_some() => {
                let kind = match kind {
                    Kind::Ascending => "ASC",
                    Kind::Descending => "DESC",
                    _ => "CONTAINS",
                };
                let scope = scope_name(*group);
                write!(
                    f,
                    "The query requires a {scope}_{kind} index for collection {collection_id} and field {field}."
                )?;
            }
            _ => write!(f, "The query requires an index.")?,
        }
        let (list, entry) = self.entry();
        write!(f, " Add this to \"{list}\" in firestore.indexes.json:\n{entry}")
    }
}

fn scope_name(group: bool) -> &'static str {
    if group { "COLLECTION_GROUP" } else { "COLLECTION" }
}

impl Kind {
    fn json(self, key: &str, value: &str) -> Json {
        match self {
            Self::Ascending => json!({ key: value, "order": "ASCENDING" }),
            Self::Descending => json!({ key: value, "order": "DESCENDING" }),
            Self::Contains => json!({ key: value, "arrayConfig": "CONTAINS" }),
            Self::Vector { dimension } => json!({ key: value, "vectorConfig": { "dimension": dimension, "flat": {} } }),
        }
    }
}
