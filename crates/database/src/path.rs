use std::cmp::Ordering;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use crate::{Invalid, limits};

pub(crate) const PRIORITY: &str = ".priority";

/// A child's name. Those that are 32-bit integers sort first, by value; the rest sort as JavaScript's strings do.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Key(Arc<str>);

impl Key {
    pub fn parse(name: &str) -> Result<Self, Invalid> {
        let is_forbidden = |byte| matches!(byte, b'.' | b'$' | b'#' | b'[' | b']' | b'/' | ..0x20 | 0x7F);
        if name.len() > limits::KEY_SIZE {
            Err(Invalid(format!("A key is longer than {} bytes.", limits::KEY_SIZE)))
        } else if name.is_empty() || name.bytes().any(is_forbidden) {
            Err(Invalid(format!("The key {name:?} is empty or has one of . $ # [ ] / or a control character.")))
        } else {
            Ok(Self::unchecked(name))
        }
    }

    /// For looking a child up, or for a bound. Such a key must not be stored.
    pub fn unchecked(name: &str) -> Self {
        Self(name.into())
    }

    pub(crate) fn as_integer(&self) -> Option<i32> {
        self.0.starts_with(|first: char| first == '-' || first.is_ascii_digit()).then(|| self.0.parse().ok())?
    }
}

impl Deref for Key {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Ord for Key {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self.as_integer(), other.as_integer()) {
            (Some(left), Some(right)) => (left, self.len(), &self.0).cmp(&(right, other.len(), &other.0)),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
            (None, None) => compare_utf16(self, other),
        }
    }
}

impl PartialOrd for Key {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// UTF-16 order is UTF-8's, except that surrogate pairs come before U+E000 to U+FFFF.
pub(crate) fn compare_utf16(left: &str, right: &str) -> Ordering {
    match left.bytes().zip(right.bytes()).find(|(left, right)| left != right) {
        None => left.len().cmp(&right.len()),
        Some((left @ 0xEE.., right @ 0xEE..)) if (left < 0xF0) != (right < 0xF0) => right.cmp(&left),
        Some((left, right)) => left.cmp(&right),
    }
}

/// A location. Its last key may be `.priority`. It displays with a leading slash.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path(Vec<Key>);

impl Path {
    /// Empty segments are ignored.
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        let mut segments = text.split('/').filter(|segment| !segment.is_empty()).peekable();
        let mut keys = Vec::new();
        while let Some(segment) = segments.next() {
            let is_priority = segment == PRIORITY && segments.peek().is_none();
            keys.push(if is_priority { Key::unchecked(segment) } else { Key::parse(segment)? });
            check_depth(keys.len() - usize::from(is_priority))?;
        }
        Ok(Self(keys))
    }

    pub fn join(&self, rest: &[Key]) -> Self {
        Self([&self.0, rest].concat())
    }

    pub fn is_priority(&self) -> bool {
        self.last().is_some_and(|key| &**key == PRIORITY)
    }
}

pub(crate) fn check_depth(depth: usize) -> Result<(), Invalid> {
    let message = || format!("Path specified exceeds the maximum depth that can be written ({}).", limits::DEPTH);
    if depth > limits::DEPTH { Err(Invalid(message())) } else { Ok(()) }
}

impl Deref for Path {
    type Target = [Key];

    fn deref(&self) -> &[Key] {
        &self.0
    }
}

impl From<&[Key]> for Path {
    fn from(keys: &[Key]) -> Self {
        Self(keys.to_vec())
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() { f.write_str("/") } else { self.iter().try_for_each(|key| write!(f, "/{}", &**key)) }
    }
}
