//! The app's origin: its files, the page runtime, the SDK, and every service under `/__firebowl/`.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use axum::Router;
use firebowl_project::Hosting;
use firebowl_sandbox::Sandbox;

pub struct AppOptions {
    /// The project's folder, where the search for its `firebase` package starts.
    pub root: PathBuf,
    /// `None` when there is nothing to serve.
    pub hosting: Option<Hosting>,
    /// The per-user folder for downloaded SDK versions.
    pub cache: PathBuf,
    /// For each emulator name, the hosts and ports that an app's `connectXEmulator` call may use: the configured
    /// or default port, and the bound one.
    pub emulator_addresses: BTreeMap<String, Vec<SocketAddr>>,
    /// `None` for a service that `--only` left out.
    pub firestore: Option<Router>,
    pub auth: Option<Router>,
}

pub fn router(sandbox: Arc<Sandbox>, options: AppOptions) -> Router {
    Router::new().with_state((sandbox, Arc::new(options)))
}
