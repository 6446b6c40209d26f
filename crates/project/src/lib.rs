//! A Firebase project's files on disk.

mod hosting;

pub use crate::hosting::{Hosting, Rewrite};
