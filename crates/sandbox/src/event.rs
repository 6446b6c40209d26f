//! What the sandbox tells the terminal and open pages.

use parking_lot::RwLock;

use crate::RulesService;

#[derive(Debug, Clone)]
pub enum Event {
    Denied(Denial),
    /// A rules file of the folder was loaded, or refused.
    Rules(RulesStatus),
    /// Something that works here and would fail in production. Each is raised once.
    Warning(String),
    /// A link or a code that Auth would have sent to a user.
    AuthMessage(firebowl_auth::Message),
}

#[derive(Debug, Clone)]
pub struct Denial {
    pub project: String,
    /// The first line gives the caller, the operation and the path; the rest explain. It quotes users' text as it is.
    pub explanation: String,
}

#[derive(Debug, Clone)]
pub struct RulesStatus {
    pub service: RulesService,
    /// The id of a database or the name of a bucket. `None` is every one that has no rules of its own.
    pub scope: Option<String>,
    pub file: String,
    /// SHA-256, in hex, of the source in force. `None` until a good source has been loaded.
    pub hash: Option<String>,
    /// Why the latest source was refused, as a diagnostic without colour.
    pub error: Option<String>,
}

type Subscriber = Box<dyn Fn(&Event) + Send + Sync>;

#[derive(Default)]
pub(crate) struct Subscribers(RwLock<Vec<Subscriber>>);

impl Subscribers {
    pub(crate) fn add(&self, subscriber: impl Fn(&Event) + Send + Sync + 'static) {
        self.0.write().push(Box::new(subscriber));
    }

    pub(crate) fn emit(&self, event: &Event) {
        for subscriber in self.0.read().iter() {
            subscriber(event);
        }
    }
}
