//! A filter restated as the keys that it allows. Index ranges and single documents are both checked against these.

use std::ops::Range;

use crate::{DatabaseName, Doc, Error, FieldFilter, FieldPath, Operator, Result, Scope, Value, key, require};

#[derive(Debug, Clone)]
pub(super) struct Condition {
    pub(super) field: FieldPath,
    pub(super) test: Test,
}

#[derive(Debug, Clone)]
pub(super) enum Test {
    Equals(Vec<u8>),
    Contains(Vec<u8>),
    /// In order, and apart from one another.
    Within(Vec<Range<Edge>>),
}

/// The place just before, or just after, all the keys that start with `key`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Edge {
    pub(super) key: Vec<u8>,
    pub(super) after: bool,
}

impl Edge {
    const FIRST: Self = Self { key: Vec::new(), after: false };
    const LAST: Self = Self { key: Vec::new(), after: true };

    /// A name outside `scope` lies before or after all the names in it.
    pub(super) fn at_name(database: &DatabaseName, scope: &Scope, name: Value<'_>, after: bool) -> Result<Self> {
        let Value::Reference(name) = name else {
            return Err(Error::invalid("__key__ filter value must be a Key. Compare __name__ with a reference."));
        };
        let (name, prefix) = (key::of_path(database.relative(name)?), key::of_segments(scope.prefix()));
        Ok(match name.strip_prefix(prefix.as_slice()) {
            Some(relative) => Self { key: relative.to_vec(), after },
            None if name < prefix => Self::FIRST,
            None => Self::LAST,
        })
    }

    pub(super) fn bytes(&self, prefix: &[u8]) -> Vec<u8> {
        let bytes = [prefix, &self.key].concat();
        if self.after { key::after(bytes) } else { bytes }
    }

    fn inverted(&self) -> Self {
        Self { key: self.key.iter().map(|byte| !byte).collect(), after: !self.after }
    }

    fn precedes(&self, key: &[u8]) -> bool {
        if key.starts_with(&self.key) { !self.after } else { self.key.as_slice() < key }
    }
}

pub(super) fn put_column(out: &mut Vec<u8>, key: &[u8], inverted: bool) {
    out.extend(key.iter().map(|byte| if inverted { !byte } else { *byte }));
}

impl Condition {
    pub(super) fn exists(field: &FieldPath) -> Self {
        Self { field: field.clone(), test: Test::Within(vec![Edge::FIRST..Edge::LAST]) }
    }

    pub(super) fn new(database: &DatabaseName, scope: &Scope, filter: &FieldFilter) -> Result<Self> {
        let (is_name, operand) = (filter.field.is_name(), filter.value.view());
        let edge = |value, after| match is_name {
            true => Edge::at_name(database, scope, value, after),
            false => Ok(Edge { key: key::of_value(value), after }),
        };
        let class = |value, after| Edge { key: if is_name { Vec::new() } else { vec![key::class(value)] }, after };
        let except = |mut values: Vec<Range<Edge>>| {
            values.sort_by_key(|value| value.start.bytes(&[]));
            let mut start = if is_name { Edge::FIRST } else { class(Value::Null, true) };
            let mut spans: Vec<_> =
                values.into_iter().map(|it| std::mem::replace(&mut start, it.end)..it.start).collect();
            spans.push(start..Edge::LAST);
            Test::Within(spans)
        };
        let point = |value| Ok::<_, Error>(edge(value, false)?..edge(value, true)?);
        let nothing = Test::Within(Vec::new());
        let is_null = |value| matches!(value, Value::Null) && !is_name;

        let test = match (filter.operator, operand) {
            (Operator::NotIn, Value::Array(items)) if items.iter().any(is_null) => nothing,
            (Operator::NotIn, Value::Array(items)) => except(items.iter().map(point).collect::<Result<_>>()?),
            (Operator::IsNot, _) if is_null(operand) => except(Vec::new()),
            (Operator::NotEqual, _) if is_null(operand) => nothing,
            (Operator::NotEqual | Operator::IsNot, _) => except(vec![point(operand)?]),
            (operator, _) if operator != Operator::Is && (is_null(operand) || operand.is_nan() && !is_name) => nothing,
            (Operator::Less, _) => Test::Within(vec![class(operand, false)..edge(operand, false)?]),
            (Operator::LessOrEqual, _) => Test::Within(vec![class(operand, false)..edge(operand, true)?]),
            (Operator::Greater, _) => Test::Within(vec![edge(operand, true)?..class(operand, true)]),
            (Operator::GreaterOrEqual, _) => Test::Within(vec![edge(operand, false)?..class(operand, true)]),
            (Operator::ArrayContains, _) => {
                require!(!is_name, "the name __key__ is reserved. A document's name is not an array.");
                Test::Contains(key::of_value(operand))
            }
            _ => Some(edge(operand, false)?.key).filter(|key| !key.is_empty()).map_or(nothing, Test::Equals),
        };
        Ok(Self { field: filter.field.clone(), test })
    }

    /// The keys that it allows in the column that follows `prefix`, in order.
    pub(super) fn ranges(&self, prefix: &[u8], inverted: bool) -> Vec<Range<Vec<u8>>> {
        match &self.test {
            Test::Contains(_) => vec![key::starting_with(prefix.to_vec())],
            Test::Equals(value) => {
                let mut key = prefix.to_vec();
                put_column(&mut key, value, inverted);
                vec![key::starting_with(key)]
            }
            Test::Within(spans) if inverted => {
                let range = |span: &Range<Edge>| span.end.inverted().bytes(prefix)..span.start.inverted().bytes(prefix);
                spans.iter().rev().map(range).collect()
            }
            Test::Within(spans) => spans.iter().map(|span| span.start.bytes(prefix)..span.end.bytes(prefix)).collect(),
        }
    }

    pub(super) fn holds(&self, scope: &Scope, doc: &Doc, scratch: &mut Vec<u8>) -> bool {
        scratch.clear();
        match (&self.test, doc.fields().get_path(&self.field)) {
            (Test::Contains(wanted), Some(Value::Array(items))) => {
                return items.iter().any(|item| {
                    scratch.clear();
                    key::put_value(scratch, item);
                    scratch == wanted
                });
            }
            (_, Some(value)) => key::put_value(scratch, value),
            (_, None) if self.field.is_name() => key::put_path(scratch, scope.relative(doc.path())),
            (_, None) => return false,
        }
        match &self.test {
            Test::Contains(_) => false,
            Test::Equals(wanted) => scratch == wanted,
            Test::Within(spans) => spans.iter().any(|span| span.start.precedes(scratch) && !span.end.precedes(scratch)),
        }
    }
}
