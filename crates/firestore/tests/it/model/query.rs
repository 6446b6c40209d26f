use std::borrow::Cow;
use std::cmp::Ordering;

use firebowl_firestore::{
    Cursor, DocumentPath, FieldFilter, Filter, Operator, Order, ParentPath, Query, QuerySpec, Result, Scope,
};

use super::{Data, Documents, NAME, Val, database, field};

/// A query. An order's flag says that it descends, and a cursor's that it lies before its values.
#[derive(Debug, Clone, Default)]
pub(crate) struct Ask {
    pub(crate) parent: &'static str,
    pub(crate) collection: Option<&'static str>,
    pub(crate) descendants: bool,
    pub(crate) filter: Option<Where>,
    pub(crate) order: Vec<(&'static str, bool)>,
    pub(crate) start: Option<(Vec<Val>, bool)>,
    pub(crate) end: Option<(Vec<Val>, bool)>,
    pub(crate) offset: usize,
    pub(crate) limit: Option<usize>,
}

#[derive(Debug, Clone)]
pub(crate) enum Where {
    And(Vec<Where>),
    Or(Vec<Where>),
    Field(&'static str, Operator, Val),
}

impl Ask {
    pub(crate) fn of(collection: &'static str) -> Self {
        Self { collection: Some(collection), ..Self::default() }
    }

    pub(crate) fn query(&self) -> Result<Query> {
        Query::new(&database(), self.spec())
    }

    pub(crate) fn spec(&self) -> QuerySpec {
        let parent = DocumentPath::parse(self.parent).map(ParentPath::from).unwrap_or_default();
        let cursor = |(values, before): &(Vec<Val>, bool)| Cursor {
            values: values.iter().map(Val::owned).collect(),
            before: *before,
        };
        QuerySpec {
            scope: Scope::new(&parent, self.collection, self.descendants).unwrap(),
            filter: self.filter.as_ref().map(Where::filter),
            order_by: self.order.iter().map(|&(name, descending)| Order { field: field(name), descending }).collect(),
            start: self.start.as_ref().map(cursor),
            end: self.end.as_ref().map(cursor),
            offset: self.offset,
            limit: self.limit,
        }
    }

    pub(crate) fn scan<'a>(&self, documents: &'a Documents) -> Vec<&'a str> {
        self.scan_with(documents, &[])
    }

    /// An aggregation orders by its fields too, and so needs them.
    pub(crate) fn scan_with<'a>(&self, documents: &'a Documents, aggregated: &[&'static str]) -> Vec<&'a str> {
        let order = self.whole_order(aggregated);
        let compare = |left: &[Val], right: &[Val]| {
            let mut columns = left.iter().zip(right).zip(&order);
            let differing = columns.find_map(|((a, b), (_, descending))| {
                Some(if *descending { b.compare(a) } else { a.compare(b) }).filter(|order| order.is_ne())
            });
            differing.unwrap_or(Ordering::Equal)
        };
        let is_past = |row: &[Val], (values, before): &(Vec<Val>, bool)| {
            compare(row, values).is_gt() || *before && compare(row, values).is_eq()
        };
        let mut rows: Vec<(Vec<Val>, &str)> = documents
            .iter()
            .filter(|(path, data)| self.reads(path) && self.filter.iter().all(|it| it.holds(path, data)))
            .filter(|(_, data)| aggregated.iter().all(|name| data.get(name).is_some()))
            .filter_map(|(path, data)| {
                let row = order.iter().map(|(name, _)| value_of(name, path, data).map(Cow::into_owned));
                Some((row.collect::<Option<Vec<_>>>()?, path.as_str()))
            })
            .filter(|(row, _)| self.start.iter().all(|it| is_past(row, it)))
            .filter(|(row, _)| !self.end.iter().any(|it| is_past(row, it)))
            .collect();
        rows.sort_by(|left, right| compare(&left.0, &right.0));
        rows.into_iter().skip(self.offset).take(self.limit.unwrap_or(usize::MAX)).map(|(_, path)| path).collect()
    }

    fn whole_order(&self, aggregated: &[&'static str]) -> Vec<(&'static str, bool)> {
        let mut unequal = self.filter.as_ref().map_or_else(Vec::new, Where::unequal_fields);
        unequal.retain(|name| *name != NAME);
        unequal.sort();
        let (mut order, descending) = (self.order.clone(), self.order.last().is_some_and(|last| last.1));
        for name in [&unequal, aggregated, &[NAME]].concat() {
            if order.iter().all(|it| it.0 != name && it.0 != NAME) {
                order.push((name, descending));
            }
        }
        order
    }

    fn reads(&self, path: &str) -> bool {
        let rest = path.strip_prefix(self.parent);
        let rest = if self.parent.is_empty() { rest } else { rest.and_then(|rest| rest.strip_prefix('/')) };
        rest.is_some_and(|rest| {
            let mut upwards = rest.rsplit('/').skip(1);
            let collection = upwards.next();
            (self.collection.is_none() || collection == self.collection)
                && (self.descendants || upwards.next().is_none())
        })
    }
}

impl Where {
    fn filter(&self) -> Filter {
        match self {
            Self::And(all) => Filter::And(all.iter().map(Self::filter).collect()),
            Self::Or(any) => Filter::Or(any.iter().map(Self::filter).collect()),
            Self::Field(name, operator, value) => {
                Filter::Field(FieldFilter { field: field(name), operator: *operator, value: value.owned() })
            }
        }
    }

    fn unequal_fields(&self) -> Vec<&'static str> {
        use Operator::*;
        match self {
            Self::And(parts) | Self::Or(parts) => parts.iter().flat_map(Self::unequal_fields).collect(),
            Self::Field(_, Equal | Is | In | ArrayContains | ArrayContainsAny, _) => Vec::new(),
            Self::Field(name, ..) => vec![name],
        }
    }

    fn holds(&self, path: &str, data: &Data) -> bool {
        match self {
            Self::And(all) => all.iter().all(|it| it.holds(path, data)),
            Self::Or(any) => any.iter().any(|it| it.holds(path, data)),
            Self::Field(name, operator, operand) => {
                value_of(name, path, data).is_some_and(|value| passes(&value, *operator, operand))
            }
        }
    }
}

fn value_of<'a>(name: &str, path: &str, data: &'a Data) -> Option<Cow<'a, Val>> {
    if name == NAME { Some(Cow::Owned(Val::reference(path))) } else { data.get(name).map(Cow::Borrowed) }
}

fn passes(value: &Val, operator: Operator, operand: &Val) -> bool {
    use Operator::*;
    let is_null = |value: &Val| matches!(value, Val::Null);
    let comparable = value.rank() == operand.rank() && !is_null(operand) && !operand.is_nan();
    let order = value.compare(operand);
    match operator {
        Less => comparable && order.is_lt(),
        LessOrEqual => comparable && order.is_le(),
        Greater => comparable && order.is_gt(),
        GreaterOrEqual => comparable && order.is_ge(),
        Equal => comparable && order.is_eq(),
        Is => order.is_eq(),
        IsNot => !is_null(value) && order.is_ne(),
        NotEqual => !is_null(value) && !is_null(operand) && order.is_ne(),
        In => items(operand).iter().any(|item| passes(value, Equal, item)),
        NotIn => items(operand).iter().all(|item| passes(value, NotEqual, item)),
        ArrayContains => items(value).iter().any(|item| passes(item, Equal, operand)),
        ArrayContainsAny => items(operand).iter().any(|item| passes(value, ArrayContains, item)),
    }
}

fn items(value: &Val) -> &[Val] {
    if let Val::Array(items) = value { items } else { &[] }
}
