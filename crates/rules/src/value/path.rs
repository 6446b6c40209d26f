//! Paths, which may hold variables: `/users/{uid}`.

use std::fmt;
use std::sync::Arc;

#[derive(Debug, Clone)]
pub struct Path(Arc<PathBuilder>);

#[derive(Debug, Default)]
pub(crate) struct PathBuilder {
    segments: Vec<Arc<str>>,
    variables: Vec<Variable>,
}

#[derive(Debug, Clone)]
pub(crate) struct Variable {
    index: usize,
    /// `None` stands for what a query leaves open, such as the id of each result.
    pub(crate) name: Option<Arc<str>>,
    pub(crate) bound: bool,
}

impl PathBuilder {
    pub(crate) fn with_capacity(segments: usize) -> Self {
        Self { segments: Vec::with_capacity(segments), variables: Vec::new() }
    }

    pub(crate) fn push(&mut self, segment: Arc<str>) {
        self.segments.push(segment);
    }

    pub(crate) fn push_variable(&mut self, name: &Arc<str>, value: Option<Arc<str>>) {
        self.variables.push(Variable { index: self.segments.len(), name: Some(name.clone()), bound: value.is_some() });
        self.push(value.unwrap_or_else(|| format!("{{{name}}}").into()));
    }

    pub(crate) fn push_unknown(&mut self) {
        self.variables.push(Variable { index: self.segments.len(), name: None, bound: false });
        self.push("*".into());
    }

    pub(crate) fn append(&mut self, path: &Path) {
        let offset = self.segments.len();
        self.variables.extend(path.0.variables.iter().map(|old| Variable { index: old.index + offset, ..old.clone() }));
        self.segments.extend_from_slice(path.as_slice());
    }

    pub(crate) fn finish(self) -> Path {
        Path(Arc::new(self))
    }
}

impl Path {
    pub fn segments(&self) -> impl Iterator<Item = &str> {
        self.as_slice().iter().map(|segment| &**segment)
    }

    pub fn as_slice(&self) -> &[Arc<str>] {
        &self.0.segments
    }

    pub(crate) fn variable_at(&self, index: usize) -> Option<&Variable> {
        let found = self.0.variables.binary_search_by_key(&index, |variable| variable.index).ok()?;
        self.0.variables.get(found)
    }

    pub(crate) fn binding(&self, name: &str) -> Option<&Arc<str>> {
        let variable = self.0.variables.iter().find(|it| it.bound && it.name.as_deref() == Some(name))?;
        self.as_slice().get(variable.index)
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.0.variables.iter().all(|variable| variable.bound)
    }

    /// Whether a query leaves part of it open.
    pub(crate) fn is_unknown(&self) -> bool {
        self.0.variables.iter().any(|variable| variable.name.is_none())
    }
}

impl PartialEq for Path {
    fn eq(&self, other: &Self) -> bool {
        self.as_slice() == other.as_slice()
    }
}

impl<S: Into<Arc<str>>> FromIterator<S> for Path {
    fn from_iter<I: IntoIterator<Item = S>>(segments: I) -> Self {
        PathBuilder { segments: segments.into_iter().map(Into::into).collect(), variables: Vec::new() }.finish()
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.segments().try_for_each(|segment| write!(f, "/{segment}"))
    }
}

/// Firebase reads the text of a path as a form does: `%20` and `+` are both a space.
pub(crate) fn decode_segment(text: &str) -> Arc<str> {
    percent_encoding::percent_decode_str(&text.replace('+', " ")).decode_utf8_lossy().into()
}
