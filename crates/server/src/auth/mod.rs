//! Auth's HTTP API: Identity Toolkit, the Secure Token service and the emulator's own routes.

mod access;
mod admin;
mod client;
mod edit;
mod error;
mod fields;
mod pages;
mod reply;
mod route;
mod settings;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::HeaderMap;
use axum::routing::get;
use axum::{Json, Router};
use firebowl_sandbox::{Project, Sandbox};
use serde_json::{Value, json};

use self::error::ApiError;
use self::fields::Fields;

const MAX_BODY_BYTES: usize = 16 << 20;

/// Serves the Auth port. As in the official emulator, the production host is the first segment of a path.
pub fn router(sandbox: Arc<Sandbox>) -> Router {
    let ready = || async { Json(json!({"authEmulator": {"ready": true}})) };
    let api = Router::new().route("/", get(ready)).fallback(serve).with_state(Arc::clone(&sandbox));
    pages::around(api, sandbox)
}

/// A request whose caller has been let in.
struct Call<'a> {
    project: Arc<Project>,
    fields: &'a Fields,
    headers: &'a HeaderMap,
}

type Reply = Result<Value, ApiError>;
type Handler = fn(&Call) -> Reply;

async fn serve(State(sandbox): State<Arc<Sandbox>>, request: Request) -> Result<Json<Value>, ApiError> {
    let (head, body) = request.into_parts();
    let body = axum::body::to_bytes(body, MAX_BODY_BYTES).await.map_err(|_| ApiError::UnreadableBody)?;
    let route = route::find(&head.method, head.uri.path())?;
    let fields = Fields::parse(&head, &body)?;
    let (project, handler) = access::admit(&sandbox, &route, &head, &fields)?;
    if fields.filled("tenantId")?.is_some() {
        return Err(ApiError::Unimplemented("tenants".to_owned()));
    }
    handler(&Call { project, fields: &fields, headers: &head.headers }).map(reply::without_nulls).map(Json)
}
