//! The engine's values and queries, as the rules see them.

use firebowl_firestore::{self as engine, DatabaseName, Doc, FieldFilter, Operator, Query};
use firebowl_rules::{self as rules, Map, Timestamp, Value};

pub(crate) fn fields(doc: &Doc) -> Map {
    map(doc.fields())
}

fn map(map: engine::Map<'_>) -> Map {
    map.iter().map(|(name, field)| (name, value(field))).collect()
}

fn value(stored: engine::Value<'_>) -> Value {
    match stored {
        engine::Value::Null => Value::Null,
        engine::Value::Boolean(value) => Value::Bool(value),
        engine::Value::Integer(value) => Value::Int(value),
        engine::Value::Double(value) => Value::Float(value),
        engine::Value::Timestamp(micros) => Value::Timestamp(Timestamp::from_micros(micros)),
        engine::Value::String(text) => text.into(),
        engine::Value::Bytes(bytes) => Value::Bytes(bytes.into()),
        // Rules' paths start after `projects/P`.
        engine::Value::Reference(name) => Value::Path(name.split('/').skip(2).collect()),
        engine::Value::GeoPoint { latitude, longitude } => Value::LatLng { latitude, longitude },
        engine::Value::Array(items) => items.iter().map(value).collect(),
        engine::Value::Vector(_) => Value::Vector(stored.as_vector().into_iter().flatten().collect()),
        engine::Value::Map(entries) => Value::Map(map(entries)),
    }
}

pub(super) fn path<'a>(database: &'a DatabaseName, relative: &'a str) -> Vec<&'a str> {
    let mut path = Vec::with_capacity(8);
    path.extend(["databases", database.id(), "documents"]);
    path.extend(relative.split_terminator('/'));
    path
}

pub(super) fn query(query: &Query) -> rules::Query {
    let spec = query.spec();
    let order =
        |order: &engine::Order| rules::Order { field: order.field.segments().to_vec(), descending: order.descending };
    let conjunctions = query.disjunctions().iter().map(|filters| filters.iter().map(filter).collect());
    rules::Query {
        collection_group: query.scope().is_group(),
        limit: spec.limit.map(|limit| limit as i64),
        offset: spec.offset as i64,
        order_by: spec.order_by.iter().map(order).collect(),
        filters: if spec.filter.is_some() { conjunctions.collect() } else { Vec::new() },
    }
}

fn filter(filter: &FieldFilter) -> rules::Filter {
    let operator = match filter.operator {
        Operator::Less => rules::Operator::Less,
        Operator::LessOrEqual => rules::Operator::LessOrEqual,
        Operator::Greater => rules::Operator::Greater,
        Operator::GreaterOrEqual => rules::Operator::GreaterOrEqual,
        Operator::Equal | Operator::Is => rules::Operator::Equal,
        Operator::NotEqual | Operator::IsNot => rules::Operator::NotEqual,
        Operator::In => rules::Operator::In,
        Operator::NotIn => rules::Operator::NotIn,
        Operator::ArrayContains => rules::Operator::ArrayContains,
        Operator::ArrayContainsAny => rules::Operator::ArrayContainsAny,
    };
    rules::Filter { field: filter.field.segments().to_vec(), operator, value: value(filter.value.view()) }
}
