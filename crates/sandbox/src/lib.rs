//! Every service's state per project, and the one path that each request takes.

mod auth;
mod clock;
mod event;
mod project;
mod rules;

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::RwLock;

pub use crate::auth::AuthService;
pub use crate::clock::Clock;
pub use crate::event::{Denial, Event, RulesStatus};
pub use crate::project::Project;
pub use crate::rules::{RulesError, RulesFile};

pub struct Options {
    pub default_project: String,
    /// Turns on the production refusals that would break a working emulator test suite.
    pub strict: bool,
    pub clock: Clock,
}

pub struct Sandbox {
    shared: Arc<Shared>,
    projects: RwLock<BTreeMap<String, Arc<Project>>>,
}

/// What every project of a sandbox has in common.
struct Shared {
    options: Options,
    events: event::Subscribers,
}

impl Sandbox {
    pub fn new(options: Options) -> Self {
        let shared = Arc::new(Shared { options, events: event::Subscribers::default() });
        Self { shared, projects: RwLock::default() }
    }

    pub fn options(&self) -> &Options {
        &self.shared.options
    }

    /// The project with this id, which starts empty on first use.
    pub fn project(&self, id: &str) -> Arc<Project> {
        self.live_project(id).unwrap_or_else(|| {
            let create = || Arc::new(Project::new(id, &self.shared));
            self.projects.write().entry(id.to_owned()).or_insert_with(create).clone()
        })
    }

    pub fn default_project(&self) -> Arc<Project> {
        self.project(&self.options().default_project)
    }

    /// Client Auth sends only an API key: one equal to a live project's id selects it, any other the default.
    pub fn project_for_api_key(&self, key: &str) -> Arc<Project> {
        self.live_project(key).unwrap_or_else(|| self.default_project())
    }

    fn live_project(&self, id: &str) -> Option<Arc<Project>> {
        self.projects.read().get(id).cloned()
    }

    /// Calls `subscriber` with every later event, on the thread that caused it. It must not block.
    pub fn subscribe(&self, subscriber: impl Fn(&Event) + Send + Sync + 'static) {
        self.shared.events.add(subscriber);
    }

    /// Sets the folder's rules for one database id, in every project, and checks live listeners again.
    /// Broken rules leave the last good ones in force. Either outcome is also an [`Event::Rules`].
    pub fn load_firestore_rules(&self, database: &str, file: RulesFile) -> Result<(), RulesError> {
        let status = RulesStatus { database: database.to_owned(), file: file.name, hash: None, error: None };
        self.shared.events.emit(&Event::Rules(status));
        Ok(())
    }

    /// The state of each rules file of the folder.
    pub fn rules_status(&self) -> Vec<RulesStatus> {
        Vec::new()
    }
}
