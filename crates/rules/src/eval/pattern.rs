//! Matches the path of a request against the path of a rule.

use std::fmt;

use crate::fault::{Fault, Outcome};
use crate::limits;
use crate::syntax::{Segment, SegmentKind, Version};
use crate::value::{PathBuilder, Value};

/// What a request may touch: `head`, then `gap` segments that may be anything, then a collection's id and any id in it.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    head: &'a [&'a str],
    gap: usize,
    collection: Option<&'a str>,
    /// A collection group lies at every depth: `gap` is then longer than any pattern, and this is the shortest.
    least_gap: Option<usize>,
}

impl<'a> Target<'a> {
    pub(crate) fn exact(path: &'a [&'a str]) -> Self {
        Self { head: path, gap: 0, collection: None, least_gap: None }
    }

    pub(crate) fn collection(path: &'a [&'a str]) -> Self {
        Self { gap: 1, ..Self::exact(path) }
    }

    /// In version 1, only a rule for everything under the parent covers a group.
    pub(crate) fn group(path: &'a [&'a str], version: Version) -> Self {
        let (id, head) = path.split_last().map_or((None, path), |(id, head)| (Some(*id), head));
        let (collection, least) = if version == Version::One { (None, 1) } else { (id, 0) };
        Self { head, gap: limits::PATH_SEGMENTS, collection, least_gap: Some(least) }
    }

    fn len(&self) -> usize {
        self.head.len() + self.gap + if self.collection.is_some() { 2 } else { 0 }
    }

    fn get(&self, index: usize) -> Option<&'a str> {
        self.head.get(index).copied().or(self.collection.filter(|_| index == self.head.len() + self.gap))
    }
}

#[derive(Debug)]
pub(crate) struct Pattern {
    segments: Vec<Segment>,
    glob: Option<usize>,
    version: Version,
}

impl Pattern {
    pub(crate) fn new(segments: Vec<Segment>, version: Version) -> Self {
        Self { glob: segments.iter().position(|segment| segment.kind == SegmentKind::Glob), segments, version }
    }

    pub(super) fn covers(&self, target: &Target<'_>) -> bool {
        self.matches(target) && target.least_gap.is_none_or(|gap| self.matches(&Target { gap, ..*target }))
    }

    fn matches(&self, target: &Target<'_>) -> bool {
        let (own, wanted) = (self.segments.len(), target.len());
        let fits = match (self.glob, self.version) {
            (None, _) => wanted == own,
            (Some(glob), Version::One) => wanted >= own && glob + 1 == own,
            (Some(_), Version::Two) => wanted + 1 >= own,
        };
        // From the end, since patterns mostly share their start.
        fits && self.segments.iter().enumerate().rev().all(|(index, segment)| {
            segment.kind != SegmentKind::Literal || target.get(self.place(index, target)) == Some(&segment.name.text)
        })
    }

    /// Where the pattern's segment `index` starts in a target that it matches.
    fn place(&self, index: usize, target: &Target<'_>) -> usize {
        if self.glob.is_some_and(|glob| index > glob) { target.len() + index - self.segments.len() } else { index }
    }

    pub(super) fn capture(&self, index: usize, target: &Target<'_>) -> Outcome {
        let start = self.place(index, target);
        if self.glob != Some(index) {
            return target.get(start).map(Value::from).ok_or_else(Fault::unknown_name);
        }
        let mut path = PathBuilder::default();
        for place in start..self.place(index + 1, target) {
            match target.get(place) {
                Some(segment) => path.push(segment.into()),
                None if self.version == Version::One => return Err(Fault::unknown_name()),
                None if place == start || target.get(place - 1).is_some() => path.push_unknown(),
                None => {}
            }
        }
        Ok(Value::Path(path.finish()))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.segments.iter().try_for_each(|Segment { kind, name }| match kind {
            SegmentKind::Literal => write!(f, "/{}", name.text),
            SegmentKind::Capture => write!(f, "/{{{}}}", name.text),
            SegmentKind::Glob => write!(f, "/{{{}=**}}", name.text),
        })
    }
}
