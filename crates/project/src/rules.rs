//! A rules file and what it guards, in one form for every service.

use crate::{Emulator, UserFile};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RulesSource {
    pub service: Emulator,
    /// A database, an instance or a bucket. `None` is each one that has no rules of its own.
    pub scope: Option<String>,
    /// It may be missing.
    pub file: UserFile,
}
