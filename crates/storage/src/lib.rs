//! Cloud Storage's buckets and objects.

mod content;

pub use crate::content::Blob;
