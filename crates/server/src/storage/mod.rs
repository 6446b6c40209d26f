//! Cloud Storage over HTTP.

mod disk;

use std::sync::Arc;

use axum::Router;
use firebowl_sandbox::Sandbox;

pub use self::disk::TemporaryBlobs;

/// A request extension, set by a forwarder: what URLs that lead back to this router start with, such as
/// `http://localhost:5000/__firebowl/storage`. Without it they are made from the `Host` header.
#[derive(Debug, Clone)]
pub struct PublicBase(pub String);

pub fn router(_sandbox: Arc<Sandbox>) -> Router {
    crate::unbuilt::router(firebowl_project::Emulator::Storage, Arc::new(|_| ()))
}
