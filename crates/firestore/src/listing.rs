//! Listing what is under a path. Each step jumps over a whole subtree, so the cost follows the number of results.

use itertools::{EitherOrBoth, Itertools};

use crate::{Doc, ParentPath, Store, key};

#[derive(Debug, Clone)]
pub enum Listed {
    Found(Doc),
    /// The path of a document that does not exist but has subcollections.
    Missing(String),
}

impl Listed {
    pub fn path(&self) -> &str {
        match self {
            Self::Found(doc) => doc.path(),
            Self::Missing(path) => path,
        }
    }
}

impl Store {
    /// The ids of the collections under `parent` that have a document at any depth, in order.
    pub fn collection_ids<'a>(&'a self, parent: &'a ParentPath, after: Option<&str>) -> impl Iterator<Item = &'a str> {
        self.branches(parent.as_prefix().to_owned(), after)
    }

    /// The documents of the collection at `path` by id, and among them the missing parents of subcollections.
    pub fn documents_and_parents<'a>(
        &'a self,
        path: &'a str,
        after: Option<&str>,
    ) -> impl Iterator<Item = Listed> + 'a {
        let ids = after.map_or_else(Vec::new, |id| key::after(key::of_path(id)))..key::after(Vec::new());
        let found = self.collection(path).map(|tree| tree.range(&ids, false)).into_iter().flatten();
        let parents = self.branches(format!("{path}/"), after).map(|id| (key::of_path(id), id));
        found.merge_join_by(parents, |(found, _), (parent, _)| (*found).cmp(parent)).map(move |pair| match pair {
            EitherOrBoth::Left((_, doc)) | EitherOrBoth::Both((_, doc), _) => Listed::Found(doc.clone()),
            EitherOrBoth::Right((_, id)) => Listed::Missing(format!("{path}/{id}")),
        })
    }

    /// The distinct segments that follow `prefix` in the paths of collections.
    fn branches<'a>(&'a self, prefix: String, after: Option<&str>) -> impl Iterator<Item = &'a str> + use<'a> {
        let prefix_key = key::of_segments(&prefix);
        let mut keys = [&prefix_key, &[0][..]].concat()..key::after(prefix_key.clone());
        let past = move |segment: &str| key::after([prefix_key.as_slice(), &key::of_segments(segment)].concat());
        if let Some(segment) = after {
            keys.start = past(segment);
        }
        std::iter::from_fn(move || {
            let path = self.collections_in(&keys).next()?.first()?.path();
            let segment = path.strip_prefix(&prefix)?.split('/').next()?;
            keys.start = past(segment);
            Some(segment)
        })
    }
}
