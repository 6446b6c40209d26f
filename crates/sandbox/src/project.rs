use std::sync::Arc;

use crate::database::Namespaces;
use crate::firestore::FirestoreService;
use crate::{AuthService, Shared};

/// One project's data, in every service.
pub struct Project {
    id: String,
    auth: AuthService,
    pub(crate) namespaces: Namespaces,
    firestore: FirestoreService,
}

impl Project {
    pub(crate) fn new(id: &str, shared: &Arc<Shared>) -> Self {
        Self {
            id: id.to_owned(),
            namespaces: Namespaces::default(),
            auth: AuthService::new(id, shared.clone()),
            firestore: FirestoreService::new(id, shared.clone()),
        }
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn auth(&self) -> &AuthService {
        &self.auth
    }

    pub fn firestore(&self) -> &FirestoreService {
        &self.firestore
    }
}
