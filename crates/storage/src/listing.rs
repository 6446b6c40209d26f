//! A page of a bucket. Each prefix costs one seek, however many objects lie under it.

use std::ops::Bound::{Included, Unbounded};
use std::sync::Arc;

use crate::{Object, Result, Store};

pub const MOST_PER_PAGE: usize = 1000;

#[derive(Clone, Copy, Default)]
pub struct Listing<'a> {
    pub prefix: &'a str,
    /// Empty for none.
    pub delimiter: &'a str,
    /// The least name to consider: a client's offset, or an earlier page's [`Page::next`].
    pub start: &'a str,
    /// Names from this one on are left out.
    pub end: Option<&'a str>,
    /// Also lists an object whose name is one of the page's prefixes.
    pub include_trailing_delimiter: bool,
    pub filter: Option<&'a dyn Fn(&str) -> bool>,
    /// Counts objects and prefixes together.
    pub limit: Option<usize>,
}

#[derive(Debug, Default)]
pub struct Page {
    pub objects: Vec<Arc<Object>>,
    pub prefixes: Vec<String>,
    /// Where the next page starts, if there is one.
    pub next: Option<String>,
}

impl Store {
    pub fn list(&self, bucket: &str, listing: &Listing<'_>) -> Result<Page> {
        let mut page = Page::default();
        let Some(bucket) = self.used_bucket(bucket)? else { return Ok(page) };
        let from = |name: &str| bucket.objects.range::<_, str>((Included(name), Unbounded));
        let mut room = listing.limit.unwrap_or(MOST_PER_PAGE).clamp(1, MOST_PER_PAGE);
        let mut objects = from(listing.start.max(listing.prefix));

        while let Some((name, object)) = objects.next() {
            let name: &str = name;
            let Some(rest) = name.strip_prefix(listing.prefix).filter(|_| listing.end.is_none_or(|end| name < end))
            else {
                break;
            };
            if listing.filter.is_some_and(|matches| !matches(name)) {
                continue;
            }
            if room == 0 {
                page.next = Some(name.to_owned());
                break;
            }
            room -= 1;
            let Some((folder, below)) = rest.split_once(listing.delimiter).filter(|_| !listing.delimiter.is_empty())
            else {
                page.objects.push(object.clone());
                continue;
            };
            if below.is_empty() && listing.include_trailing_delimiter {
                page.objects.push(object.clone());
            }
            let prefix = [listing.prefix, folder, listing.delimiter].concat();
            let past = first_past(&prefix);
            page.prefixes.push(prefix);
            let Some(past) = past else { break };
            objects = from(&past);
        }
        Ok(page)
    }
}

/// The least string above all that start with `prefix`.
fn first_past(prefix: &str) -> Option<String> {
    let mut past = prefix.trim_end_matches(char::MAX).to_owned();
    let last = past.pop()?;
    past.push((last..=char::MAX).nth(1)?);
    Some(past)
}
