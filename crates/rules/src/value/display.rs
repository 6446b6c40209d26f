//! Values written as rules would spell them, on one line.

use std::fmt::{self, Display, Formatter, Write};

use super::Value;

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => value.fmt(f),
            Self::Int(int) => int.fmt(f),
            Self::Float(float) => write!(f, "{float:?}"),
            Self::String(text) => quote(text, f),
            Self::Bytes(bytes) => write!(f, "b'{}'", bytes.escape_ascii()),
            Self::List(items) => list(items, f),
            Self::Set(set) => list(set.items(), f).and_then(|()| f.write_str(".toSet()")),
            Self::Map(map) => {
                f.write_char('{')?;
                for (index, (key, value)) in map.entries().iter().enumerate() {
                    f.write_str(if index == 0 { "" } else { ", " })?;
                    quote(key, f)?;
                    write!(f, ": {value}")?;
                }
                f.write_char('}')
            }
            Self::MapDiff(diff) => write!(f, "{}.diff({})", Self::Map(diff.new.clone()), Self::Map(diff.old.clone())),
            Self::Timestamp(time) => time.fmt(f),
            Self::Duration(duration) => duration.fmt(f),
            Self::LatLng { latitude, longitude } => write!(f, "latlng.value({latitude:?}, {longitude:?})"),
            Self::Path(path) => path.segments().try_for_each(|segment| write!(f, "/{}", segment.escape_debug())),
            Self::Vector(floats) => write!(f, "vector({floats:?})"),
            Self::Constraint(constraint) => constraint.fmt(f),
        }
    }
}

fn quote(text: &str, f: &mut Formatter<'_>) -> fmt::Result {
    f.write_char('\'')?;
    text.chars().try_for_each(|c| match c {
        c if c.is_control() || c == '\'' || c == '\\' => c.escape_debug().fmt(f),
        c => f.write_char(c),
    })?;
    f.write_char('\'')
}

fn list(items: &[Value], f: &mut Formatter<'_>) -> fmt::Result {
    f.write_char('[')?;
    for (index, item) in items.iter().enumerate() {
        f.write_str(if index == 0 { "" } else { ", " })?;
        item.fmt(f)?;
    }
    f.write_char(']')
}

/// A value cut short for a message.
pub(crate) struct Brief<'a>(pub(crate) &'a Value);

impl Display for Brief<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&shorten(self.0))
    }
}

/// The start of a text, with no control character. The rest is never formatted, so a huge value costs little.
pub fn shorten(text: impl Display) -> String {
    let mut start = Start { text: String::new(), room: 160 };
    if write!(start, "{text}").is_err() {
        start.text.push_str("...");
    }
    start.text
}

struct Start {
    text: String,
    room: usize,
}

impl Write for Start {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for c in text.chars() {
            self.room = self.room.checked_sub(1).ok_or(fmt::Error)?;
            if c.is_control() { self.text.extend(c.escape_debug()) } else { self.text.push(c) }
        }
        Ok(())
    }
}
