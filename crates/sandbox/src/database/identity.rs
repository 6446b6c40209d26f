use std::fmt;
use std::sync::Arc;

use serde_json::{Value as Json, json};

use crate::Caller;

/// A caller, as the Database's rules see one.
#[derive(Debug, Clone)]
pub struct Identity {
    caller: Caller,
    /// The `auth` variable, or `None` for a caller that rules do not apply to.
    pub(super) auth: Option<Arc<Json>>,
}

impl Identity {
    /// An admin may name the `auth` that it wants to be judged as.
    pub fn new(caller: Caller, auth_override: Option<Json>) -> Self {
        let auth = match &caller {
            Caller::Admin => auth_override,
            Caller::SignedOut => Some(Json::Null),
            Caller::User(user) => {
                let provider = user.claims.pointer("/firebase/sign_in_provider").and_then(Json::as_str);
                let provider = provider.map(|provider| provider.strip_suffix(".com").unwrap_or(provider));
                Some(json!({ "uid": user.uid, "provider": provider, "token": user.claims }))
            }
        };
        Self { caller, auth: auth.map(Arc::new) }
    }

    /// Whether it may read and set the rules. An override does not take that away.
    pub fn is_admin(&self) -> bool {
        matches!(self.caller, Caller::Admin)
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.caller, &self.auth) {
            (Caller::Admin, Some(auth)) => write!(f, "an admin acting as {auth}"),
            (caller, _) => caller.fmt(f),
        }
    }
}
