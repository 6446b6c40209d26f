//! One project's Auth.

use std::sync::Arc;

use firebowl_auth::{Auth, Context};
use parking_lot::Mutex;

use crate::Shared;

/// Holds the engine's state, and hands each call the time and randomness.
pub struct AuthService {
    project: String,
    shared: Arc<Shared>,
    state: Mutex<Auth>,
}

impl AuthService {
    pub(crate) fn new(project: &str, shared: Arc<Shared>) -> Self {
        let mut auth = Auth::default();
        auth.config.improved_email_privacy = shared.options.strict;
        Self { project: project.to_owned(), shared, state: Mutex::new(auth) }
    }

    /// Runs `query` on a snapshot, so that a long listing holds up no sign-in.
    pub fn read<T>(&self, query: impl FnOnce(&Auth, &mut Context) -> T) -> T {
        let snapshot = self.state.lock().clone();
        self.with_context(|cx| query(&snapshot, cx))
    }

    /// Stages `change` on a copy, and publishes it only if it succeeds.
    pub fn write<T, E>(&self, change: impl FnOnce(&mut Auth, &mut Context) -> Result<T, E>) -> Result<T, E> {
        let mut state = self.state.lock();
        let mut staged = state.clone();
        let outcome = self.with_context(|cx| change(&mut staged, cx))?;
        *state = staged;
        Ok(outcome)
    }

    fn with_context<T>(&self, run: impl FnOnce(&mut Context) -> T) -> T {
        let options = &self.shared.options;
        let now_millis = options.clock.now_micros().div_euclid(1000);
        run(&mut Context { project: &self.project, now_millis, strict: options.strict, rng: &mut rand::rng() })
    }
}
