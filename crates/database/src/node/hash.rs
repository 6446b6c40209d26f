//! The hash that clients compute too, to guard a transaction and to skip data that they already have.

use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha1::{Digest, Sha1};

use crate::query::compare_values;
use crate::{Node, Value};

impl Node {
    pub fn hash(&self) -> String {
        if !self.exists() {
            return String::new();
        }
        let mut text = String::new();
        if self.priority().exists() {
            text.push_str("priority:");
            describe(self.priority().value(), &mut text);
            text.push(':');
        }
        describe(self.value(), &mut text);
        let mut children: Vec<_> = self.children().collect();
        children.sort_by(|(_, left), (_, right)| compare_values(left.priority().value(), right.priority().value()));
        for (key, child) in children {
            _ = write!(text, ":{}:{}", &**key, child.hash());
        }
        STANDARD.encode(Sha1::digest(text))
    }
}

fn describe(value: Value<'_>, text: &mut String) {
    _ = match value {
        Value::Boolean(value) => write!(text, "boolean:{value}"),
        Value::Number(value) => write!(text, "number:{:016x}", value.to_bits()),
        Value::String(value) => write!(text, "string:{value}"),
        Value::Null | Value::Object => Ok(()),
    };
}
