use std::sync::Arc;

use firebowl_rules::{Ruleset, Service};
use sha2::{Digest, Sha256};

pub struct RulesFile {
    /// The name that diagnostics and denials show, such as `firestore.rules`.
    pub name: String,
    pub source: String,
}

/// Rules that do not compile. It displays as the diagnostics, without colour.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct RulesError(String);

impl RulesFile {
    pub(crate) fn compile_for_firestore(&self) -> Result<Arc<Ruleset>, RulesError> {
        let rules = Ruleset::compile(&self.name, &self.source).map_err(|error| RulesError(error.to_string()))?;
        if rules.service() != Service::Firestore {
            return Err(RulesError(format!(
                "{} is not for Firestore: it must say `service cloud.firestore`",
                self.name
            )));
        }
        Ok(Arc::new(rules))
    }

    pub(crate) fn hash(&self) -> String {
        Sha256::digest(&self.source).iter().map(|byte| format!("{byte:02x}")).collect()
    }
}
