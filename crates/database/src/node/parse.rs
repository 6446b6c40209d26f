//! Reads a client's JSON straight into nodes, and checks it on the way.

use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use crate::path::{PRIORITY, check_depth};
use crate::{Invalid, Key, Node, Path, Value, limits};

/// Data as a client sent it.
#[derive(Debug, Clone)]
pub(crate) struct Parsed {
    /// It has a zero in the place of each server value.
    pub(crate) node: Node,
    /// With paths from the root.
    pub(crate) server_values: Vec<(Path, ServerValue)>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ServerValue {
    Timestamp,
    Increment(f64),
}

impl Parsed {
    /// The JSON is to be written at `path`.
    pub(crate) fn new(path: &Path, json: &str) -> Result<Self, Invalid> {
        check_depth(path.len() - usize::from(path.is_priority()))?;
        let mut reader = Reader { path: path.to_vec(), server_values: Vec::new() };
        let mut input = serde_json::Deserializer::from_str(json);
        let node =
            (&mut reader).deserialize(&mut input).and_then(|node| input.end().map(|()| node)).map_err(not_json)?;
        if path.is_priority() {
            check_priority(&node)?;
        }
        Ok(Self { node, server_values: reader.server_values })
    }
}

pub(crate) fn not_json(cause: serde_json::Error) -> Invalid {
    Invalid(format!("Invalid data; couldn't parse JSON object, array, or value. {cause}"))
}

fn check_priority(node: &Node) -> Result<(), Invalid> {
    match node.value() {
        Value::Null | Value::Number(_) | Value::String(_) if !node.priority().exists() => Ok(()),
        _ => Err(Invalid("A priority must be a number, a string or null.".to_owned())),
    }
}

struct Reader {
    path: Vec<Key>,
    server_values: Vec<(Path, ServerValue)>,
}

impl Reader {
    fn child<T, E: Error>(&mut self, key: &Key, read: impl FnOnce(&mut Self) -> Result<T, E>) -> Result<T, E> {
        self.path.push(key.clone());
        let child = read(self);
        self.path.pop();
        child
    }

    /// Only what exists counts, so an empty array or a null may go past the limit.
    fn leaf<E: Error>(&self, node: Node) -> Result<Node, E> {
        let is_priority = self.path.last().is_some_and(|key| &**key == PRIORITY);
        check_depth(self.path.len() - usize::from(is_priority)).map(|()| node).map_err(E::custom)
    }
}

impl<'de> DeserializeSeed<'de> for &mut Reader {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Reader {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E: Error>(self) -> Result<Node, E> {
        Ok(Node::default())
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<Node, E> {
        self.leaf(value.into())
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<Node, E> {
        self.visit_f64(value as f64)
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<Node, E> {
        self.visit_f64(value as f64)
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<Node, E> {
        self.leaf(value.into())
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Node, E> {
        if text.len() > limits::STRING_SIZE {
            return Err(E::custom(format!("A string is longer than {} bytes", limits::STRING_SIZE)));
        }
        self.leaf(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        let keys = (0_usize..).map(|index| Key::unchecked(&index.to_string()));
        let read =
            |key| self.child(&key, |reader| items.next_element_seed(reader)).transpose().map(|it| Ok((key, it?)));
        keys.map_while(read).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Node, A::Error> {
        let (mut children, mut priority, mut value) = (Vec::new(), Node::default(), None);
        while let Some(name) = object.next_key::<String>()? {
            match name.as_str() {
                ".value" => value = Some(object.next_value_seed(&mut *self)?),
                ".sv" => {
                    self.server_values.push((self.path.as_slice().into(), object.next_value()?));
                    value = Some(self.leaf(0.0.into())?);
                }
                PRIORITY => {
                    priority = self.child(&Key::unchecked(PRIORITY), |reader| object.next_value_seed(reader))?;
                    check_priority(&priority).map_err(A::Error::custom)?;
                }
                name => {
                    let key = Key::parse(name).map_err(A::Error::custom)?;
                    children.push((key.clone(), self.child(&key, |reader| object.next_value_seed(reader))?));
                }
            }
        }
        if value.is_some() && !children.is_empty() {
            return Err(A::Error::custom("An object with \".value\" or \".sv\" cannot also have children"));
        }
        Ok(value.unwrap_or_else(|| children.into_iter().collect()).with_priority(priority))
    }
}
