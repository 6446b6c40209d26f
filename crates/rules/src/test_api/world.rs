//! What rules see in a test: only what the case spells out. Nothing is derived from the path, and an omitted
//! `resource` or `request.auth` is an error rather than null.

use serde_json::{Value as Json, json};

use super::input::{Argument, Case, Mock, MockResult};
use crate::eval::World;
use crate::fault::{Fault, Outcome};
use crate::library;
use crate::syntax::LookupFunction;
use crate::value::{Brief, Map, Path, Timestamp, Value};

pub(super) struct Mocked<'a> {
    request: Map,
    resource: Option<Value>,
    mocks: &'a [Mock],
    /// The reply's `functionCalls`.
    pub(super) calls: Vec<Json>,
}

impl<'a> Mocked<'a> {
    pub(super) fn new(case: &'a Case, path: Path) -> Self {
        let field = |(name, json): (&'a String, &Json)| match name.as_str() {
            "resource" => (name.as_str(), resource(json)),
            name => (name, json.into()),
        };
        let request = case.request.iter().map(field).chain([("path", Value::Path(path))]).collect();
        Self {
            request: with_time(request, "time"),
            resource: case.resource.as_ref().map(resource),
            mocks: case.function_mocks.as_deref().unwrap_or_default(),
            calls: Vec::new(),
        }
    }
}

/// JSON has no timestamps, so the fields that always hold one are read from strings.
fn with_time(map: Map, key: &str) -> Map {
    let time = if let Some(Value::String(text)) = map.get(key) { Timestamp::parse(text) } else { None };
    time.map(|time| map.with(key, Value::Timestamp(time))).unwrap_or(map)
}

fn resource(json: &Json) -> Value {
    match json.into() {
        Value::Map(map) => Value::Map(with_time(with_time(map, "timeCreated"), "updated")),
        other => other,
    }
}

impl World for Mocked<'_> {
    fn request(&mut self) -> Outcome {
        Ok(Value::Map(self.request.clone()))
    }

    fn resource(&mut self) -> Outcome {
        self.resource.clone().ok_or_else(Fault::null)
    }

    fn lookup(&mut self, function: LookupFunction, path: &Path) -> Outcome {
        let text = path.to_string();
        self.calls.push(json!({ "function": function.name, "args": [text] }));
        let mocks = || self.mocks.iter().filter(|mock| mock.function == function.name);
        let is_exact = |mock: &&Mock| match mock.args.as_slice() {
            [Argument::ExactValue(Json::String(wanted))] => {
                *wanted == text || percent_encoding::percent_decode_str(wanted).decode_utf8_lossy() == text
            }
            _ => false,
        };
        let takes_any = |mock: &&Mock| matches!(mock.args.as_slice(), [Argument::AnyValue {}]);
        let call = || format!("{}({})", function.name, Brief(&Value::Path(path.clone())));
        match mocks().find(is_exact).or_else(|| mocks().find(takes_any)).map(|mock| &mock.result) {
            Some(MockResult::Value(json)) => Ok(json.into()),
            Some(MockResult::Undefined {}) => Err(Fault::error(format!("The mock of {} is undefined.", call()))),
            None => Err(Fault::error(format!("{} No mock matches {}.", library::not_found(function.name), call()))),
        }
    }
}
