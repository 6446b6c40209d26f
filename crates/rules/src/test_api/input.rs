//! The body of a `projects.test` request.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::InputError;
use crate::request::Method;
use crate::value::shorten;

type Extra = BTreeMap<String, Json>;

pub(super) struct Input {
    pub(super) file: File,
    pub(super) cases: Vec<Case>,
    pub(super) ignored: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct File {
    pub(super) name: Option<String>,
    pub(super) content: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Case {
    pub(super) expectation: Expectation,
    pub(super) request: serde_json::Map<String, Json>,
    #[serde(default, deserialize_with = "present")]
    pub(super) resource: Option<Json>,
    #[serde(alias = "function_mocks")]
    pub(super) function_mocks: Option<Vec<Mock>>,
    #[serde(alias = "path_encoding")]
    pub(super) path_encoding: Option<PathEncoding>,
    #[serde(alias = "expression_report_level")]
    pub(super) expression_report_level: Option<ReportLevel>,
    #[serde(flatten)]
    extra: Extra,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(super) enum Expectation {
    Allow,
    Deny,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(super) enum PathEncoding {
    #[serde(alias = "ENCODING_UNSPECIFIED")]
    UrlEncoded,
    Plain,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(super) enum ReportLevel {
    #[serde(alias = "LEVEL_UNSPECIFIED")]
    None,
    Full,
    Visited,
}

#[derive(Deserialize)]
pub(super) struct Mock {
    pub(super) function: String,
    pub(super) args: Vec<Argument>,
    pub(super) result: MockResult,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Argument {
    #[serde(alias = "exact_value")]
    ExactValue(Json),
    #[serde(alias = "any_value")]
    AnyValue {},
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum MockResult {
    Value(Json),
    Undefined {},
}

/// Tells a `null` from an omitted key.
fn present<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Json>, D::Error> {
    Json::deserialize(deserializer).map(Some)
}

fn invalid(place: &str, problem: impl std::fmt::Display, hint: &'static str) -> InputError {
    InputError { message: format!("{place}: {}", shorten(problem)), hint }
}

fn decode<T: DeserializeOwned>(json: &Json, place: &str, hint: &'static str) -> Result<T, InputError> {
    T::deserialize(json).map_err(|error| invalid(place, error, hint))
}

/// Proto JSON accepts a field under either name.
fn field<'a>(json: &'a Json, names: [&str; 2]) -> Option<&'a Json> {
    names.iter().find_map(|name| json.get(name))
}

pub(super) fn read(body: &Json) -> Result<Input, InputError> {
    const SOURCE: &str = r#"write "source": {"files": [{"name": "firestore.rules", "content": "..."}]}"#;
    const SUITE: &str = r#"write "testSuite": {"testCases": [...]}"#;
    const CASE: &str = r#"a case is {"expectation": "ALLOW" or "DENY", "request": {"method": ..., "path": ...}}"#;
    let Some([file]) = body.pointer("/source/files").and_then(Json::as_array).map(Vec::as_slice) else {
        return Err(invalid("source.files", "expected a list of one file", SOURCE));
    };
    let mut input = Input { file: decode(file, "source.files[0]", SOURCE)?, cases: Vec::new(), ignored: Vec::new() };
    let mut others = body.as_object().into_iter().flat_map(|body| body.keys()).filter(|key| *key != "source");
    let Some(suite) = field(body, ["testSuite", "test_suite"]) else {
        // Without a suite, only the source is checked. A misspelt suite must not pass for that.
        return others
            .find(|key| *key != "name")
            .map_or(Ok(input), |key| Err(invalid(&shorten(key), "unknown field", SUITE)));
    };
    let cases = field(suite, ["testCases", "test_cases"]).and_then(Json::as_array);
    for (index, case) in
        cases.ok_or_else(|| invalid("testSuite.testCases", "expected a list", SUITE))?.iter().enumerate()
    {
        let place = format!("testSuite.testCases[{index}]");
        let case: Case = decode(case, &place, CASE)?;
        if case.method().is_none() {
            let hint = "a request's method is get, list, create, update or delete";
            return Err(invalid(&format!("{place}.request.method"), "missing or unknown", hint));
        } else if case.path().is_none() {
            let hint = "give the whole path, as in /databases/(default)/documents/users/alice";
            return Err(invalid(&format!("{place}.request.path"), "expected a string", hint));
        }
        input.ignored.extend(case.extra.keys().map(|key| format!("{place}.{}", shorten(key))));
        input.cases.push(case);
    }
    Ok(input)
}

impl Case {
    pub(super) fn method(&self) -> Option<Method> {
        let name = self.request.get("method")?.as_str()?;
        Method::ALL.into_iter().find(|method| method.name().eq_ignore_ascii_case(name))
    }

    pub(super) fn path(&self) -> Option<&str> {
        self.request.get("path")?.as_str()
    }
}
