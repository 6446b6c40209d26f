//! Changes a document's fields, and opens only the maps on the way to each change.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::{Fields, Map, OwnedValue, Value};
use crate::FieldPath;
use crate::proto::{self, Reader, tag};

#[derive(Debug, Clone, Default)]
pub(crate) struct Editor<'a>(BTreeMap<Cow<'a, str>, Node<'a>>);

#[derive(Debug, Clone)]
enum Node<'a> {
    Closed(Cow<'a, [u8]>),
    Open(Editor<'a>),
}

impl<'a> Editor<'a> {
    pub(crate) fn new(map: Map<'a>) -> Self {
        let entry = |(name, value)| (String::from_utf8_lossy(name), Node::Closed(Cow::Borrowed(value)));
        Self(map.encoded().map(entry).collect())
    }

    /// Gives each field of `mask` the value that it has in `source`, and removes those that `source` lacks.
    pub(crate) fn copy(&mut self, source: Map<'a>, mask: &'a [FieldPath]) {
        let mut source = Self::new(source);
        // A path that is repeated, or lies beneath another, would only copy the same fields again.
        let mut outermost = Vec::from_iter(mask);
        outermost.sort_unstable();
        outermost.dedup_by(|next, outer| next.segments().starts_with(outer.segments()));
        for path in outermost {
            match source.node(path) {
                Some(node) => self.insert(path, node.clone()),
                None => self.remove(path),
            }
        }
    }

    pub(crate) fn get(&mut self, path: &FieldPath) -> Option<OwnedValue> {
        let mut bytes = Vec::new();
        self.node(path)?.write(&mut bytes);
        Some(OwnedValue(bytes))
    }

    pub(crate) fn set(&mut self, path: &'a FieldPath, value: OwnedValue) {
        self.insert(path, Node::Closed(Cow::Owned(value.0)));
    }

    pub(crate) fn finish(&self) -> Fields {
        let mut bytes = Vec::with_capacity(256);
        self.write(tag::DOCUMENT_FIELD, &mut bytes);
        Fields(bytes)
    }

    fn node(&mut self, path: &FieldPath) -> Option<&Node<'a>> {
        let (parent, name) = self.parent(path)?;
        parent.0.get(name)
    }

    fn remove(&mut self, path: &FieldPath) {
        self.parent(path).map(|(parent, name)| parent.0.remove(name));
    }

    fn parent<'p>(&mut self, path: &'p FieldPath) -> Option<(&mut Self, &'p str)> {
        let (name, ancestors) = path.segments().split_last()?;
        Some((ancestors.iter().try_fold(self, |map, name| map.0.get_mut(&**name)?.open())?, name))
    }

    /// Whatever is on the way and is not a map is replaced by one.
    fn insert(&mut self, path: &'a FieldPath, node: Node<'a>) {
        let Some((name, ancestors)) = path.segments().split_last() else { return };
        let parent = ancestors.iter().try_fold(self, |map, name| {
            let child = map.0.entry(Cow::Borrowed(name)).or_insert_with(|| Node::Open(Self::default()));
            if child.open().is_none() {
                *child = Node::Open(Self::default());
            }
            child.open()
        });
        parent.map(|parent| parent.0.insert(Cow::Borrowed(name), node));
    }

    fn write(&self, entry_tag: u32, out: &mut Vec<u8>) {
        for (name, node) in &self.0 {
            proto::put_entry(out, entry_tag, name, |out| node.write(out));
        }
    }
}

impl<'a> Node<'a> {
    fn open(&mut self) -> Option<&mut Editor<'a>> {
        // What an edit has put here is never a map, so only borrowed bytes need opening. The tag is checked first
        // because reading a string takes as long as the string is.
        if let Self::Closed(Cow::Borrowed(bytes)) = self
            && matches!(Reader(bytes).next(), Some((tag::MAP, _)))
            && let Value::Map(map) = Value::read(bytes)
        {
            *self = Self::Open(Editor::new(map));
        }
        match self {
            Self::Open(editor) => Some(editor),
            Self::Closed(_) => None,
        }
    }

    fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Closed(bytes) => out.extend_from_slice(bytes),
            Self::Open(editor) => proto::put_message(out, tag::MAP, |out| editor.write(tag::ITEM, out)),
        }
    }
}

impl Map<'_> {
    /// Only the fields that `mask` names.
    pub fn project(self, mask: &[FieldPath]) -> Fields {
        let mut editor = Editor::default();
        editor.copy(self, mask);
        editor.finish()
    }
}
