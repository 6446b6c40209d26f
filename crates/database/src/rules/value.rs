//! The values that rules compute with. They borrow from the request, so reading data copies none of it.

use std::borrow::Cow;

use firebowl_rules::Value as Shown;
use firebowl_rules::toolkit::Pattern;
use serde_json::Value as Json;

use crate::{Key, Node, Value};

/// How much of a value a denial or a coverage report keeps.
const SHOWN_CHILDREN: usize = 8;
const SHOWN_LEVELS: usize = 2;
const SHOWN_BYTES: usize = 256;

#[derive(Clone)]
pub(super) enum Val<'a> {
    Null,
    Boolean(bool),
    Number(f64),
    String(Cow<'a, str>),
    /// An object or an array in `auth`.
    Claims(&'a Json),
    /// What `val()` gives for data with children. It equals nothing.
    Branch(&'a Node),
    Snapshot(Snapshot<'a>),
    List(Vec<Val<'a>>),
    Pattern(&'a Pattern),
}

#[derive(Clone)]
pub(super) struct Snapshot<'a> {
    pub(super) root: &'a Node,
    pub(super) path: Cow<'a, [Key]>,
}

impl<'a> From<&'a Node> for Val<'a> {
    fn from(node: &'a Node) -> Self {
        match node.value() {
            Value::Null => Self::Null,
            Value::Boolean(truth) => Self::Boolean(truth),
            Value::Number(number) => Self::Number(number),
            Value::String(text) => Self::String(text.into()),
            Value::Object => Self::Branch(node),
        }
    }
}

impl<'a> From<&'a Json> for Val<'a> {
    fn from(json: &'a Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(truth) => Self::Boolean(*truth),
            Json::Number(number) => number.as_f64().map_or(Self::Null, Self::Number),
            Json::String(text) => Self::String(text.into()),
            Json::Array(_) | Json::Object(_) => Self::Claims(json),
        }
    }
}

impl Val<'_> {
    /// Values of different types are never equal: `==` is `===`.
    pub(super) fn equals(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::Boolean(left), Self::Boolean(right)) => left == right,
            (Self::Number(left), Self::Number(right)) => left == right,
            (Self::String(left), Self::String(right)) => left == right,
            _ => false,
        }
    }

    pub(super) fn truth(&self) -> Option<bool> {
        if let Self::Boolean(truth) = self { Some(*truth) } else { None }
    }

    /// What `+` joins, for a string or a number.
    pub(super) fn joinable(&self) -> Option<Cow<'_, str>> {
        let number = match self {
            Self::String(text) => return Some(Cow::Borrowed(text)),
            Self::Number(number) => number + 0.0,
            _ => return None,
        };
        Some(Cow::Owned(match number.abs() {
            f64::INFINITY => number.to_string().replace("inf", "Infinity"),
            size if size >= 1e21 => format!("{number:e}").replace('e', "e+"),
            size if size > 0.0 && size < 1e-6 => format!("{number:e}"),
            _ => number.to_string(),
        }))
    }

    pub(super) fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean(_) => "boolean",
            Self::Number(_) => "number",
            Self::String(_) => "string",
            Self::Claims(Json::Array(_)) | Self::List(_) => "list",
            Self::Claims(_) | Self::Branch(_) => "object",
            Self::Snapshot(_) => "snapshot",
            Self::Pattern(_) => "regular expression",
        }
    }

    /// Enough of it for a person to read. A snapshot shows as its data.
    pub(super) fn shown(&self) -> Shown {
        self.shown_to(SHOWN_LEVELS)
    }

    fn shown_to(&self, levels: usize) -> Shown {
        let room = if levels == 0 { 0 } else { SHOWN_CHILDREN };
        let map = |entries: &mut dyn Iterator<Item = (&str, Val<'_>)>| {
            let mut shown: Vec<_> = entries.take(room).map(|(key, value)| (key, value.shown_to(levels - 1))).collect();
            shown.extend(entries.next().map(|_| ("...", "...".into())));
            Shown::Map(shown.into_iter().collect())
        };
        let list = |items: &mut dyn Iterator<Item = Val<'_>>| {
            let mut shown: Vec<_> = items.take(room).map(|item| item.shown_to(levels - 1)).collect();
            shown.extend(items.next().map(|_| "...".into()));
            Shown::List(shown.into())
        };
        match self {
            Self::Null => Shown::Null,
            Self::Boolean(truth) => Shown::Bool(*truth),
            Self::Number(number) if number.fract() == 0.0 && number.abs() < 1e18 => Shown::Int(*number as i64),
            Self::Number(number) => Shown::Float(*number),
            Self::String(text) => text.get(..text.floor_char_boundary(SHOWN_BYTES)).unwrap_or_default().into(),
            Self::Claims(Json::Object(claims)) => map(&mut claims.iter().map(|(key, claim)| (&**key, claim.into()))),
            Self::Claims(claims) => list(&mut claims.as_array().into_iter().flatten().map(Val::from)),
            Self::Branch(node) => map(&mut node.children().map(|(key, child)| (&**key, child.into()))),
            Self::Snapshot(Snapshot { root, path }) => Val::from(root.at(path)).shown_to(levels),
            Self::List(items) => list(&mut items.iter().cloned()),
            Self::Pattern(_) => self.type_name().into(),
        }
    }
}
