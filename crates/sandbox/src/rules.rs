pub struct RulesFile {
    /// The name that diagnostics and denials show, such as `firestore.rules`.
    pub name: String,
    pub source: String,
}

/// Rules that do not compile. It displays as the diagnostics, without colour.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct RulesError(String);
