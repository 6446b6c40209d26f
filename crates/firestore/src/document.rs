use std::fmt;

use triomphe::{HeaderWithLength, ThinArc};

use crate::Map;

/// A stored document: one immutable allocation that holds its times, its fields and then its path.
///
/// A clone shares it, and `==` asks whether two are the same allocation.
#[derive(Clone)]
pub struct Doc(ThinArc<Header, u8>);

#[derive(Clone, Copy)]
struct Header {
    create_time: i64,
    update_time: i64,
    fields_size: usize,
}

impl Doc {
    /// `fields` must be a document's entries, not a nested map's.
    pub fn new(path: &str, fields: Map<'_>, create_time: i64, update_time: i64) -> Self {
        let header = Header { create_time, update_time, fields_size: fields.as_bytes().len() };
        Self(ThinArc::from_header_and_slice(header, &[fields.as_bytes(), path.as_bytes()].concat()))
    }

    #[inline]
    pub fn path(&self) -> &str {
        str::from_utf8(self.parts().1).unwrap_or_default()
    }

    #[inline]
    pub fn fields(&self) -> Map<'_> {
        Map(self.parts().0)
    }

    pub fn create_time(&self) -> i64 {
        self.header().create_time
    }

    pub fn update_time(&self) -> i64 {
        self.header().update_time
    }

    /// The bytes of memory that it takes.
    pub fn weight(&self) -> usize {
        size_of::<(usize, HeaderWithLength<Header>)>() + self.0.slice.len()
    }

    fn header(&self) -> Header {
        self.0.header.header
    }

    #[inline]
    fn parts(&self) -> (&[u8], &[u8]) {
        self.0.slice.split_at_checked(self.header().fields_size).unwrap_or_default()
    }
}

impl PartialEq for Doc {
    fn eq(&self, other: &Self) -> bool {
        self.0.heap_ptr() == other.0.heap_ptr()
    }
}

impl fmt::Debug for Doc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", self.path(), self.update_time())
    }
}

/// What a commit did to one document. At least one side is present.
#[derive(Debug, Clone)]
pub struct Change {
    pub old: Option<Doc>,
    pub new: Option<Doc>,
}

impl Change {
    pub fn path(&self) -> &str {
        self.sides().next().map_or("", Doc::path)
    }

    pub fn sides(&self) -> impl Iterator<Item = &Doc> {
        self.new.iter().chain(&self.old)
    }

    pub(crate) fn reversed(&self) -> Self {
        Self { old: self.new.clone(), new: self.old.clone() }
    }
}
