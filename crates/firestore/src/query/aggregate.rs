//! Count, sum and average.

use std::sync::Arc;

use super::{Query, QuerySpec};
use crate::{DatabaseName, FieldPath, Result, Store, Value, limits, require};

#[derive(Debug, Clone)]
pub enum Aggregate {
    Count { up_to: Option<usize> },
    Sum(FieldPath),
    Average(FieldPath),
}

/// A document that lacks any summed or averaged field takes part in none of the aggregates.
#[derive(Debug)]
pub struct Aggregation {
    query: Arc<Query>,
    aggregates: Vec<Aggregate>,
}

impl Aggregation {
    pub fn new(database: &DatabaseName, spec: QuerySpec, aggregates: Vec<Aggregate>) -> Result<Self> {
        let (count, limit) = (aggregates.len(), limits::AGGREGATIONS);
        require!(count > 0, "Aggregations can not be empty.");
        require!(
            count <= limit,
            "The maximum number of aggregations allowed in an aggregation query is {limit}. Received: {count}"
        );
        let mut fields: Vec<_> = aggregates.iter().filter_map(Aggregate::field).collect();
        require!(
            !fields.iter().any(|field| field.is_name()),
            "Aggregations are not supported for the property: __key__"
        );
        fields.sort();
        Ok(Self { query: Arc::new(Query::with_fields(database, spec, &fields)?), aggregates })
    }

    pub fn query(&self) -> &Arc<Query> {
        &self.query
    }

    /// A value for each aggregate, and the number of index entries that they cover.
    pub fn run(&self, store: &Store) -> (Vec<Value<'static>>, usize) {
        let QuerySpec { offset, limit, .. } = *self.query.spec();
        let cap = |aggregate: &Aggregate| if let Aggregate::Count { up_to } = aggregate { *up_to } else { None };
        let enough = self.aggregates.iter().try_fold(0, |most, aggregate| Some(cap(aggregate)?.max(most)));
        let limit = limit.into_iter().chain(enough).min();

        let mut totals = vec![Total::default(); self.aggregates.len()];
        let only_counts = self.aggregates.iter().all(|aggregate| aggregate.field().is_none());
        let (count, entries) = match only_counts.then(|| self.query.count_entries(store)).flatten() {
            Some(matches) => {
                let count = matches.saturating_sub(offset).min(limit.unwrap_or(usize::MAX));
                (count, count + offset.min(matches))
            }
            None => {
                let mut count = 0;
                let (_, entries) = self.query.visit(store, None, limit, |doc| {
                    count += 1;
                    for (total, aggregate) in totals.iter_mut().zip(&self.aggregates) {
                        total.add(aggregate.field().and_then(|field| doc.fields().get_path(field)));
                    }
                });
                (count, entries)
            }
        };
        let values = self.aggregates.iter().zip(totals).map(|(aggregate, total)| match aggregate {
            Aggregate::Count { up_to } => Value::Integer(count.min(up_to.unwrap_or(usize::MAX)) as i64),
            Aggregate::Sum(_) => total.exact().map_or(Value::Double(total.approximate()), Value::Integer),
            Aggregate::Average(_) if total.numbers == 0 => Value::Null,
            Aggregate::Average(_) => Value::Double(total.approximate() / total.numbers as f64),
        });
        (values.collect(), entries)
    }
}

impl Aggregate {
    fn field(&self) -> Option<&FieldPath> {
        match self {
            Self::Count { .. } => None,
            Self::Sum(field) | Self::Average(field) => Some(field),
        }
    }
}

/// Integers add up exactly, so a sum that overflows on the way and comes back is still an integer.
#[derive(Clone, Copy, Default)]
struct Total {
    integers: i128,
    doubles: Option<f64>,
    numbers: usize,
}

impl Total {
    fn add(&mut self, value: Option<Value<'_>>) {
        match value {
            Some(Value::Integer(integer)) => self.integers += i128::from(integer),
            Some(Value::Double(double)) => *self.doubles.get_or_insert(0.0) += double,
            _ => return,
        }
        self.numbers += 1;
    }

    fn exact(self) -> Option<i64> {
        i64::try_from(self.integers).ok().filter(|_| self.doubles.is_none())
    }

    fn approximate(self) -> f64 {
        self.integers as f64 + self.doubles.unwrap_or(0.0)
    }
}
