//! The `hosting` section of `firebase.json`.

use std::path::PathBuf;

#[derive(Debug, Clone)]
pub struct Hosting {
    /// Absolute. It may not exist yet, when a build is still to make it.
    pub public: PathBuf,
    pub ignore: Vec<String>,
    pub rewrites: Vec<Rewrite>,
}

/// A rewrite to a file, for the paths that match a glob and are not files themselves.
#[derive(Debug, Clone)]
pub struct Rewrite {
    pub source: String,
    pub destination: String,
}
