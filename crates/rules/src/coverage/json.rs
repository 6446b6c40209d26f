//! Coverage in the JSON of the official emulator's `:ruleCoverage` route.

use base64::Engine;
use serde_json::{Map as Object, Value as Json, json};

use super::{Coverage, Covered, Report};
use crate::fault::Outcome;
use crate::source::Source;
use crate::value::{Map, Value};

impl<E: Covered> Report<'_, E> {
    pub fn json(&self) -> Json {
        let file = json!({ "name": self.source.name, "content": self.source.text });
        proto_object([("rules", json!({ "files": [file] })), ("report", self.expressions(false))])
    }

    pub(crate) fn expressions(&self, only_visited: bool) -> Json {
        Reporter { coverage: self.coverage, source: self.source, only_visited }.nodes(&self.roots)
    }
}

/// Like proto JSON, it leaves out nulls and empty lists. Unlike `json!`, it does not copy its parts.
pub(crate) fn proto_object<const N: usize>(fields: [(&str, Json); N]) -> Json {
    let kept = fields
        .into_iter()
        .filter(|(_, value)| !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty()));
    Json::Object(kept.map(|(name, value)| (name.to_owned(), value)).collect())
}

struct Reporter<'a> {
    coverage: &'a Coverage,
    source: &'a Source,
    only_visited: bool,
}

impl Reporter<'_> {
    fn nodes<E: Covered>(&self, exprs: &[&E]) -> Json {
        let tallies = exprs.iter().map(|&expr| (expr, self.coverage.tally(expr)));
        let node = |(expr, tally): (&E, Vec<_>)| {
            proto_object([
                ("sourcePosition", self.source.position_json(expr.span())),
                ("values", tally.into_iter().map(|(outcome, count)| self.count(expr, outcome, count)).collect()),
                ("children", self.nodes(&expr.operands())),
            ])
        };
        tallies.filter(|(_, tally)| !self.only_visited || !tally.is_empty()).map(node).collect()
    }

    fn count(&self, expr: &impl Covered, outcome: Option<Outcome>, count: u64) -> Json {
        let value = match outcome {
            None => json!({}),
            Some(Ok(value)) => encode(&value),
            Some(Err(fault)) => {
                let position = self.source.position_json(fault.0.origin.unwrap_or(expr.span()));
                json!({ "undefined": { "sourcePosition": position, "causeMessage": fault.0.message } })
            }
        };
        proto_object([("value", value), ("count", count.into())])
    }
}

fn encode(value: &Value) -> Json {
    let list = |items: &[Value]| proto_object([("values", items.iter().map(encode).collect())]);
    let (tag, content) = match value {
        Value::Null => return json!({ "nullValue": null }),
        Value::Bool(truth) => ("boolValue", (*truth).into()),
        Value::Int(int) => ("intValue", int.to_string().into()),
        Value::Float(float) if float.is_finite() => ("floatValue", (*float).into()),
        Value::Float(float) => ("floatValue", float.to_string().replace("inf", "Infinity").into()),
        Value::String(text) => ("stringValue", (**text).into()),
        Value::Bytes(bytes) => ("bytesValue", base64::engine::general_purpose::STANDARD.encode(bytes).into()),
        Value::List(items) => ("listValue", list(items)),
        Value::Set(set) => ("setValue", list(set.items())),
        Value::Vector(floats) => ("vectorValue", list(&floats.iter().copied().map(Value::Float).collect::<Vec<_>>())),
        Value::Map(map) => ("mapValue", fields(map)),
        Value::MapDiff(diff) => {
            ("mapDiffValue", proto_object([("left", fields(&diff.new)), ("right", fields(&diff.old))]))
        }
        Value::Timestamp(time) => ("timestampValue", time.to_string().into()),
        Value::Duration(duration) => ("durationValue", duration.to_string().into()),
        Value::LatLng { latitude, longitude } => {
            ("latlngValue", json!({ "latitude": latitude, "longitude": longitude }))
        }
        Value::Path(path) => {
            ("pathValue", proto_object([("segments", path.segments().map(|id| json!({ "simple": id })).collect())]))
        }
        Value::Constraint(constraint) => ("constraintValue", json!({ "description": constraint.to_string() })),
    };
    proto_object([(tag, content)])
}

fn fields(map: &Map) -> Json {
    let entries: Object<_, _> = map.entries().iter().map(|(key, value)| (key.to_string(), encode(value))).collect();
    if entries.is_empty() { json!({}) } else { proto_object([("fields", Json::Object(entries))]) }
}
