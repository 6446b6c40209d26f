//! A stand-in for a service that firebowl does not serve, so that SDKs fail here and do not go to production.

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use firebowl_project::Emulator;

use crate::listen::Warn;
use crate::reply;

pub fn router(service: Emulator, warn: Warn) -> Router {
    let refuse = async move |headers: HeaderMap| {
        let message = format!("firebowl does not serve {} yet, so the request was refused", service.title());
        warn(message.clone());
        reply::error(&headers, StatusCode::NOT_IMPLEMENTED, &message)
    };
    Router::new().fallback(refuse)
}
