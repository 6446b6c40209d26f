//! Auth's HTTP API.

use std::sync::Arc;

use axum::Router;
use firebowl_sandbox::Sandbox;

/// Serves the Auth port. As in the official emulator, the production host is the first segment of a path.
pub fn router(sandbox: Arc<Sandbox>) -> Router {
    Router::new().with_state(sandbox)
}
