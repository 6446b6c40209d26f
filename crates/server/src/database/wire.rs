//! The messages of the SDKs' protocol, version 5. The one-letter names are the protocol's.

use firebowl_database::{Bound, Format, Invalid, Limit, Node, Order, Path, Query, Update};
use firebowl_sandbox::database::Listen;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value as Json, json};

/// `d` is a [`Request`] if `t` is `d`, and a control message if it is `c`.
#[derive(Deserialize)]
pub(super) struct Envelope<'a> {
    #[serde(rename = "t")]
    pub(super) kind: &'a str,
    #[serde(rename = "d", borrow)]
    pub(super) contents: &'a RawValue,
}

#[derive(Deserialize)]
pub(super) struct Request<'a> {
    #[serde(rename = "r")]
    pub(super) number: u64,
    #[serde(rename = "a")]
    pub(super) action: &'a str,
    #[serde(rename = "b", borrow)]
    pub(super) body: Option<&'a RawValue>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub(super) struct Body<'a> {
    #[serde(rename = "p")]
    pub(super) path: String,
    #[serde(rename = "d", borrow)]
    pub(super) data: Option<&'a RawValue>,
    #[serde(rename = "h")]
    pub(super) hash: Option<String>,
    #[serde(rename = "q")]
    pub(super) query: Option<Json>,
    #[serde(rename = "t")]
    pub(super) tag: Option<u64>,
    pub(super) cred: String,
    pub(super) authvar: Option<Json>,
    pub(super) noauth: bool,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct StatedQuery {
    #[serde(deserialize_with = "even_null")]
    sp: Option<Json>,
    sn: Option<String>,
    sin: Option<bool>,
    #[serde(deserialize_with = "even_null")]
    ep: Option<Json>,
    en: Option<String>,
    ein: Option<bool>,
    l: Option<f64>,
    vf: Option<String>,
    i: Option<String>,
}

fn even_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Json>, D::Error> {
    Json::deserialize(deserializer).map(Some)
}

pub(super) fn query(stated: Option<&Json>) -> Result<Query, Invalid> {
    let stated = stated.map(StatedQuery::deserialize).transpose();
    let StatedQuery { sp, sn, sin, ep, en, ein, l, vf, i } =
        stated.map_err(|cause| Invalid(format!("The query is malformed: {cause}")))?.unwrap_or_default();
    let from_start = vf.map_or(sp.is_some(), |side| side == "l");
    let bound = |value: Option<Json>, key, inclusive: Option<bool>| {
        value
            .map(|value| Ok(Bound { value: primitive(&value)?, key, inclusive: inclusive.unwrap_or(true) }))
            .transpose()
    };
    Ok(Query {
        order: match i.as_deref() {
            None | Some(".priority") => Order::Priority,
            Some(".key") => Order::Key,
            Some(".value") => Order::Value,
            Some(child) => Order::Child(Path::parse(child)?),
        },
        start: bound(sp, sn, sin)?,
        end: bound(ep, en, ein)?,
        limit: l.map(|count| if from_start { Limit::First(count as usize) } else { Limit::Last(count as usize) }),
    })
}

pub(super) fn primitive(json: &Json) -> Result<Node, Invalid> {
    Ok(match json {
        Json::Null => Node::default(),
        Json::Bool(value) => (*value).into(),
        Json::Number(number) => number.as_f64().unwrap_or_default().into(),
        Json::String(text) => text.as_str().into(),
        _ => return Err(Invalid("Constraint index field must be a JSON primitive".to_owned())),
    })
}

/// The type of a control message.
pub(super) fn control_kind(message: &str) -> Option<String> {
    let envelope = serde_json::from_str::<Envelope<'_>>(message).ok().filter(|envelope| envelope.kind == "c")?;
    Some(serde_json::from_str::<Json>(envelope.contents.get()).ok()?.get("t")?.as_str()?.to_owned())
}

pub(super) fn control(kind: &str, contents: Json) -> String {
    json!({ "t": "c", "d": { "t": kind, "d": contents } }).to_string()
}

pub(super) fn reply(number: u64, status: &str, data: impl Serialize) -> String {
    format!(r#"{{"t":"d","d":{{"r":{number},"b":{{"s":"{status}","d":{}}}}}}}"#, text(data))
}

/// A message that answers no request.
pub(super) fn push(action: &str, body: &str) -> String {
    format!(r#"{{"t":"d","d":{{"a":"{action}","b":{body}}}}}"#)
}

pub(super) fn data(listen: &Listen, update: &Update) -> String {
    let (path, is_patch, data) = update_parts(update, Format::Export);
    let tag = listen.tag.map(|tag| format!(r#","t":{tag}"#)).unwrap_or_default();
    push(if is_patch { "m" } else { "d" }, &format!(r#"{{"p":{},"d":{data}{tag}}}"#, text(relative(path))))
}

/// Where it applies, whether it is a patch, and the JSON of its data.
pub(super) fn update_parts(update: &Update, format: Format) -> (&Path, bool, String) {
    match update {
        Update::Put(path, node) => (path, false, text(node.json(format))),
        Update::Patch(path, parts) => (path, true, patch(parts.iter().map(|(path, node)| (path, node)), format)),
    }
}

pub(super) fn patch<'a>(parts: impl Iterator<Item = (&'a Path, &'a Node)>, format: Format) -> String {
    let entries: Vec<_> =
        parts.map(|(path, node)| format!("{}:{}", text(relative(path)), text(node.json(format)))).collect();
    format!("{{{}}}", entries.join(","))
}

pub(super) fn relative(path: &Path) -> String {
    path.to_string().split_off(1)
}

pub(super) fn text(value: impl Serialize) -> String {
    serde_json::to_string(&value).unwrap_or_else(|_| "null".to_owned())
}
