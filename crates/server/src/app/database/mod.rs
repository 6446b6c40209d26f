//! The Realtime Database on the app's origin. In production it has another origin, so here its answers get none of the
//! app's powers.

mod hanging;
pub(super) mod refusal;

use axum::Router;
use axum::extract::Request;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::Response;

use super::plain_text;
use super::services::{forward, is_for_worker};
use crate::database::OriginalHost;

pub(super) async fn respond(router: &Router, host: &str, path: &str, mut request: Request) -> Response {
    if is_for_worker(&request) {
        let message =
            "The Realtime Database cannot give a worker its script, since in production it has another origin.";
        return plain_text(StatusCode::FORBIDDEN, message);
    }
    request.extensions_mut().insert(OriginalHost(host.to_owned()));
    if request.headers().contains_key(header::UPGRADE) && path != ".ws" {
        return hanging::accept(router.clone(), path.to_owned(), request).await;
    }
    let mut response = forward(router, path, request).await;
    let headers = response.headers_mut();
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    // Long polling's frame has a script that reports the page's end, and holds nothing that a user wrote.
    if path != ".lp" {
        headers.append(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static("sandbox"));
    }
    response
}
