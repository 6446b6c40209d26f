//! The values that rules compute with.

mod collections;
mod compare;
mod display;
mod path;
mod time;

use std::sync::Arc;

pub use collections::{Map, MapDiff, Set};
pub(crate) use display::Brief;
pub use display::shorten;
pub use path::Path;
pub(crate) use path::{PathBuilder, decode_segment};
pub use time::{Duration, Timestamp};

use crate::query::Constraint;

/// A value of the rules language. A clone shares the contents.
///
/// `==` is the language's equality of elements: NaN differs from itself, and 1 from 1.0.
#[derive(Debug, Clone)]
pub enum Value {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    String(Arc<str>),
    Bytes(Arc<[u8]>),
    List(Arc<[Value]>),
    Map(Map),
    Set(Set),
    MapDiff(Arc<MapDiff>),
    Timestamp(Timestamp),
    Duration(Duration),
    LatLng {
        latitude: f64,
        longitude: f64,
    },
    /// A document reference is the path `/databases/DB/documents/...`, without its project.
    Path(Path),
    Vector(Arc<[f64]>),
    /// What a query's filters say about a field. Only the evaluator makes one.
    Constraint(Arc<Constraint>),
}

impl Value {
    /// `request.auth` for a signed-in caller.
    pub fn auth(uid: &str, claims: Value) -> Self {
        Self::Map(Map::from_iter([("token", claims), ("uid", uid.into())]))
    }

    pub(crate) fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Float(_) => "float",
            Self::String(_) => "string",
            Self::Bytes(_) => "bytes",
            Self::List(_) => "list",
            Self::Map(_) => "map",
            Self::Set(_) => "set",
            Self::MapDiff(_) => "map_diff",
            Self::Timestamp(_) => "timestamp",
            Self::Duration(_) => "duration",
            Self::LatLng { .. } => "latlng",
            Self::Path(_) => "path",
            Self::Vector(_) => "vector",
            Self::Constraint(_) => "constraint",
        }
    }

    pub(crate) fn as_float(&self) -> Option<f64> {
        match self {
            Self::Int(int) => Some(*int as f64),
            Self::Float(float) => Some(*float),
            _ => None,
        }
    }

    /// Roughly the bytes that the value would take if nothing in it were shared, or `None` past `limit`.
    /// The time taken is bounded by `limit`.
    pub(crate) fn weight(&self, limit: usize) -> Option<usize> {
        let mut left = limit;
        self.weigh(&mut left).map(|()| limit - left)
    }

    fn weigh(&self, left: &mut usize) -> Option<()> {
        *left = left.checked_sub(size_of::<Self>())?;
        let own = match self {
            Self::String(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
            Self::Vector(floats) => size_of_val(&**floats),
            Self::Path(path) => path.segments().map(|segment| segment.len() + size_of::<Arc<str>>()).sum(),
            Self::List(items) => return items.iter().try_for_each(|item| item.weigh(left)),
            Self::Set(set) => return set.items().iter().try_for_each(|item| item.weigh(left)),
            Self::Constraint(constraint) => return constraint.operands().try_for_each(|item| item.weigh(left)),
            Self::Map(map) => return weigh_map(map, left),
            Self::MapDiff(diff) => return weigh_map(&diff.new, left).and_then(|()| weigh_map(&diff.old, left)),
            _ => 0,
        };
        *left = left.checked_sub(own)?;
        Some(())
    }
}

fn weigh_map(map: &Map, left: &mut usize) -> Option<()> {
    map.entries().iter().try_for_each(|(key, value)| {
        *left = left.checked_sub(key.len())?;
        value.weigh(left)
    })
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::String(text.into())
    }
}

/// Collects a list.
impl FromIterator<Value> for Value {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> Self {
        Self::List(items.into_iter().collect())
    }
}

/// A whole number becomes an `int`, any other a `float`.
impl From<&serde_json::Value> for Value {
    fn from(json: &serde_json::Value) -> Self {
        use serde_json::Value as Json;
        match json {
            Json::Null => Self::Null,
            Json::Bool(value) => Self::Bool(*value),
            Json::Number(number) => {
                number.as_i64().map_or_else(|| Self::Float(number.as_f64().unwrap_or(f64::NAN)), Self::Int)
            }
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => items.iter().map(Self::from).collect(),
            Json::Object(fields) => Self::Map(fields.iter().map(|(key, value)| (key.as_str(), value.into())).collect()),
        }
    }
}
