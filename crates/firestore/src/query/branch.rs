//! The plan for one disjunction: an index, the ranges to read in it, and the conditions that the ranges cannot express.

use std::collections::BTreeMap;
use std::ops::Range;

use super::condition::{Condition, Test, put_column};
use crate::index::{Column, Prefix};
use crate::{DatabaseName, Doc, FieldFilter, FieldPath, IndexShape, Operator, Result, Scope, Value, key};

#[derive(Debug)]
pub(crate) struct Branch {
    /// Which of the query's shapes it reads.
    pub(super) shape: usize,
    /// The values of the shape's prefix.
    pub(crate) prefix: Vec<u8>,
    /// In order, and apart from one another.
    pub(crate) ranges: Vec<Range<Vec<u8>>>,
    /// The one document that can match, when the name is fixed. Then no index is needed.
    pub(super) only: Option<String>,
    conditions: Vec<Condition>,
    /// Where, in `conditions`, those begin that `ranges` do not ensure.
    residual: usize,
}

impl Branch {
    pub(super) fn plan(
        database: &DatabaseName,
        scope: &Scope,
        columns: &[Column],
        filters: &[FieldFilter],
        needed: &[&FieldPath],
        shapes: &mut Vec<IndexShape>,
    ) -> Result<Self> {
        let is_column = |field: &FieldPath| field.is_name() || columns.iter().any(|column| column.field == *field);
        let mut open: Vec<_> =
            filters.iter().map(|filter| Condition::new(database, scope, filter)).collect::<Result<_>>()?;
        open.extend(needed.iter().filter(|field| !is_column(field)).map(|field| Condition::exists(field)));
        let is_impossible = open.iter().any(|it| matches!(&it.test, Test::Within(spans) if spans.is_empty()));

        let (mut equal, mut contains) = (BTreeMap::new(), None);
        let mut conditions: Vec<_> = open
            .extract_if(.., |Condition { field, test }| match test {
                Test::Equals(value) if !is_column(field) && !equal.contains_key(field) => {
                    equal.insert(field.clone(), value.clone()).is_none()
                }
                Test::Contains(value) => contains.replace((field.clone(), value.clone())).is_none(),
                _ => false,
            })
            .collect();
        let prefix: Vec<u8> =
            equal.values().chain(contains.iter().map(|(_, value)| value)).flatten().copied().collect();

        // Each column that is fixed to one value lets the next one narrow the ranges too.
        let (mut fixed, mut ranges) = (prefix.clone(), vec![key::starting_with(prefix.clone())]);
        for column in columns.iter().map(Some).chain([None]) {
            let inverted = column.is_some_and(|column| column.inverted);
            let is_own = |it: &mut Condition| column.map_or(it.field.is_name(), |column| column.field == it.field);
            let own: Vec<_> = open.extract_if(.., is_own).collect();
            ranges = own.iter().fold(ranges, |ranges, it| intersect(&ranges, &it.ranges(&fixed, inverted)));
            let value = own.iter().find_map(|it| if let Test::Equals(value) = &it.test { Some(value) } else { None });
            let is_fixed = value.map(|value| put_column(&mut fixed, value, inverted)).is_some();
            conditions.extend(own);
            if !is_fixed {
                break;
            }
        }
        if is_impossible {
            ranges.clear();
        }

        let shape = IndexShape {
            scope: scope.clone(),
            prefix: Prefix { equal: equal.into_keys().collect(), contains: contains.map(|(field, _)| field) },
            columns: columns.to_vec(),
        };
        let shape = shapes.iter().position(|known| *known == shape).unwrap_or_else(|| {
            shapes.push(shape);
            shapes.len() - 1
        });
        let only = filters.iter().find_map(|filter| match (filter.operator, filter.value.view()) {
            (Operator::Equal, Value::Reference(name)) if filter.field.is_name() => database.relative(name).ok(),
            _ => None,
        });
        let residual = conditions.len();
        conditions.extend(open);
        Ok(Self { shape, prefix, ranges, only: only.map(str::to_owned), conditions, residual })
    }

    pub(super) fn passes(&self, scope: &Scope, doc: &Doc, scratch: &mut Vec<u8>) -> bool {
        self.conditions.iter().all(|condition| condition.holds(scope, doc, scratch))
    }

    /// For a document that was found in the ranges.
    #[inline]
    pub(super) fn passes_residual(&self, scope: &Scope, doc: &Doc, scratch: &mut Vec<u8>) -> bool {
        self.conditions.iter().skip(self.residual).all(|condition| condition.holds(scope, doc, scratch))
    }

    pub(super) fn has_residual(&self) -> bool {
        self.residual < self.conditions.len()
    }

    /// The ranges, cut down to `positions`.
    pub(crate) fn ranges_within(&self, positions: &Range<Vec<u8>>) -> Vec<Range<Vec<u8>>> {
        let full = |position: &[u8]| [&self.prefix, position].concat();
        intersect(&self.ranges, &[full(&positions.start)..full(&positions.end)])
    }
}

fn intersect(left: &[Range<Vec<u8>>], right: &[Range<Vec<u8>>]) -> Vec<Range<Vec<u8>>> {
    let pairs = left.iter().flat_map(|left| right.iter().map(move |right| (left, right)));
    let overlaps = pairs.map(|(left, right)| (&left.start).max(&right.start)..(&left.end).min(&right.end));
    overlaps.filter(|range| !range.is_empty()).map(|range| range.start.clone()..range.end.clone()).collect()
}
