//! Firestore over gRPC, REST and WebChannel.

use std::sync::Arc;

use axum::Router;
use axum::routing::get;
use firebowl_sandbox::Sandbox;

/// Serves the Firestore port. Clones of the router share their WebChannel sessions.
pub fn router(sandbox: Arc<Sandbox>) -> Router {
    Router::new().route("/", get(async || "Ok")).with_state(sandbox)
}
