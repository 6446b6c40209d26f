//! A stand-in for a service that firebowl does not serve, so that SDKs fail here and do not go to production.

use axum::Router;
use axum::extract::WebSocketUpgrade;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::http::header::HOST;
use axum::http::{HeaderMap, StatusCode};
use firebowl_project::Emulator;

use crate::app::database::refuse_each_request;
use crate::listen::Warn;
use crate::reply;

pub fn router(service: Emulator, warn: Warn) -> Router {
    let refuse = async move |socket: Result<WebSocketUpgrade, WebSocketUpgradeRejection>, headers: HeaderMap| {
        let message = format!("firebowl does not serve {} yet, so the request was refused", service.title());
        warn(message.clone());
        match socket {
            Ok(socket) => {
                let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default().to_owned();
                socket.on_upgrade(async move |socket| _ = refuse_each_request(socket, &host, &message).await)
            }
            Err(_) => reply::error(&headers, StatusCode::NOT_IMPLEMENTED, &message),
        }
    };
    Router::new().fallback(refuse)
}
