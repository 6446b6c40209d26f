use std::cmp::Ordering;
use std::collections::BTreeMap;

use firebowl_firestore::proto::{put_entry, put_message, tag};
use firebowl_firestore::{Fields, Map, OwnedValue, Result, Value};

#[derive(Debug, Clone)]
pub(crate) enum Val {
    Null,
    Boolean(bool),
    Integer(i64),
    Double(f64),
    Timestamp(i64),
    String(String),
    Bytes(Vec<u8>),
    Reference(String),
    GeoPoint(f64, f64),
    Array(Vec<Val>),
    Vector(Vec<f64>),
    Map(Data),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Data(pub(crate) BTreeMap<String, Val>);

/// Sameness as stored, which tells 1 from 1.0 and 0.0 from -0.0.
impl PartialEq for Val {
    fn eq(&self, other: &Self) -> bool {
        self.encoded() == other.encoded()
    }
}

impl Val {
    pub(crate) fn reference(path: &str) -> Self {
        Self::Reference(super::database().document_name(path))
    }

    pub(crate) fn compare(&self, other: &Self) -> Ordering {
        use Val::*;
        let doubles = |a: &f64, b: &f64| a.partial_cmp(b).unwrap_or(Ordering::Equal);
        match (self, other) {
            _ if self.rank() != other.rank() || self.is_nan() => self.rank().cmp(&other.rank()),
            (Boolean(a), Boolean(b)) => a.cmp(b),
            (Integer(a), Integer(b)) | (Timestamp(a), Timestamp(b)) => a.cmp(b),
            (Double(a), Double(b)) => doubles(a, b),
            (Integer(a), Double(b)) => i128::from(*a).cmp(&(*b as i128)).then(doubles(&b.trunc(), b)),
            (Double(_), Integer(_)) => other.compare(self).reverse(),
            (String(a), String(b)) => a.chars().cmp(b.chars()),
            (Bytes(a), Bytes(b)) => a.cmp(b),
            (Reference(a), Reference(b)) => compare_paths(a, b),
            (GeoPoint(a, x), GeoPoint(b, y)) => doubles(a, b).then(doubles(x, y)),
            (Array(a), Array(b)) => item_by_item(a, b, Self::compare),
            (Vector(a), Vector(b)) => a.len().cmp(&b.len()).then_with(|| item_by_item(a, b, doubles)),
            (Map(a), Map(b)) => item_by_item(&a.0, &b.0, |(a, x), (b, y)| a.cmp(b).then_with(|| x.compare(y))),
            _ => Ordering::Equal,
        }
    }

    /// A range filter matches only values of its operand's rank.
    pub(crate) fn rank(&self) -> u8 {
        match self {
            Self::Null => 0,
            Self::Boolean(_) => 1,
            _ if self.is_nan() => 2,
            Self::Integer(_) | Self::Double(_) => 3,
            Self::Timestamp(_) => 4,
            Self::String(_) => 5,
            Self::Bytes(_) => 6,
            Self::Reference(_) => 7,
            Self::GeoPoint(..) => 8,
            Self::Array(_) => 9,
            Self::Vector(_) => 10,
            Self::Map(_) => 11,
        }
    }

    pub(crate) fn is_nan(&self) -> bool {
        matches!(self, Self::Double(number) if number.is_nan())
    }

    pub(crate) fn owned(&self) -> OwnedValue {
        OwnedValue::parse(&self.encoded()).unwrap()
    }

    fn encoded(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write(&mut bytes);
        bytes
    }

    fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Null => Value::Null.write(out),
            Self::Boolean(it) => Value::Boolean(*it).write(out),
            Self::Integer(it) => Value::Integer(*it).write(out),
            Self::Double(it) => Value::Double(*it).write(out),
            Self::Timestamp(it) => Value::Timestamp(*it).write(out),
            Self::String(it) => Value::String(it).write(out),
            Self::Bytes(it) => Value::Bytes(it).write(out),
            Self::Reference(it) => Value::Reference(it).write(out),
            &Self::GeoPoint(latitude, longitude) => Value::GeoPoint { latitude, longitude }.write(out),
            Self::Array(items) => put_message(out, tag::ARRAY, |out| {
                items.iter().for_each(|item| put_message(out, tag::ITEM, |out| item.write(out)));
            }),
            Self::Vector(items) => {
                let items = Self::Array(items.iter().copied().map(Self::Double).collect());
                let entries = [("__type__".into(), Self::String("__vector__".into())), ("value".into(), items)];
                Self::Map(Data(entries.into())).write(out);
            }
            Self::Map(data) => put_message(out, tag::MAP, |out| data.write(tag::ITEM, out)),
        }
    }
}

impl From<Value<'_>> for Val {
    fn from(value: Value<'_>) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Boolean(it) => Self::Boolean(it),
            Value::Integer(it) => Self::Integer(it),
            Value::Double(it) => Self::Double(it),
            Value::Timestamp(it) => Self::Timestamp(it),
            Value::String(it) => Self::String(it.into()),
            Value::Bytes(it) => Self::Bytes(it.into()),
            Value::Reference(it) => Self::Reference(it.into()),
            Value::GeoPoint { latitude, longitude } => Self::GeoPoint(latitude, longitude),
            Value::Array(items) => Self::Array(items.iter().map(Self::from).collect()),
            Value::Vector(_) => Self::Vector(value.as_vector().unwrap().collect()),
            Value::Map(map) => Self::Map(map.into()),
        }
    }
}

impl From<Map<'_>> for Data {
    fn from(map: Map<'_>) -> Self {
        Self(map.iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}

impl Data {
    pub(crate) fn get(&self, path: &str) -> Option<&Val> {
        let Some((first, rest)) = path.split_once('.') else { return self.0.get(path) };
        if let Val::Map(inner) = self.0.get(first)? { inner.get(rest) } else { None }
    }

    pub(crate) fn parse(&self) -> Result<Fields> {
        let mut bytes = Vec::new();
        self.write(tag::DOCUMENT_FIELD, &mut bytes);
        Fields::parse(&bytes)
    }

    /// In reverse, because clients send entries in any order.
    fn write(&self, tag: u32, out: &mut Vec<u8>) {
        self.0.iter().rev().for_each(|(name, value)| put_entry(out, tag, name, |out| value.write(out)));
    }
}

/// Segment by segment. Numeric ids come first, by number.
pub(crate) fn compare_paths(left: &str, right: &str) -> Ordering {
    let number = |id: &str| id.strip_prefix("__id")?.strip_suffix("__")?.parse::<i64>().ok();
    item_by_item(left.split('/'), right.split('/'), |a, b| {
        if a == b { Ordering::Equal } else { number(a).ok_or(a).cmp(&number(b).ok_or(b)) }
    })
}

fn item_by_item<I: IntoIterator>(left: I, right: I, compare: impl Fn(I::Item, I::Item) -> Ordering) -> Ordering {
    let (mut left, mut right) = (left.into_iter(), right.into_iter());
    loop {
        match (left.next(), right.next()) {
            (Some(a), Some(b)) => match compare(a, b) {
                Ordering::Equal => {}
                order => return order,
            },
            (a, b) => return a.is_some().cmp(&b.is_some()),
        }
    }
}

impl From<serde_json::Value> for Val {
    fn from(json: serde_json::Value) -> Self {
        use serde_json::Value as Json;
        match json {
            Json::Null => Self::Null,
            Json::Bool(it) => Self::Boolean(it),
            Json::Number(it) => it.as_i64().map_or(Self::Double(it.as_f64().unwrap()), Self::Integer),
            Json::String(it) if it == "NaN" => Self::Double(f64::NAN),
            Json::String(it) => Self::String(it),
            Json::Array(items) => Self::Array(items.into_iter().map(Self::from).collect()),
            Json::Object(_) => Self::Map(json.into()),
        }
    }
}

impl From<serde_json::Value> for Data {
    fn from(json: serde_json::Value) -> Self {
        Self(json.as_object().unwrap().iter().map(|(name, value)| (name.clone(), value.clone().into())).collect())
    }
}
