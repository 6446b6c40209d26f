//! Refusals that are made before any service sees the request.

use axum::Json;
use axum::http::header::{CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::json;

/// A 403 or a 501 in the form that Google's clients show to their user: a gRPC status, or a JSON error.
pub(crate) fn error(request: &HeaderMap, status: StatusCode, message: &str) -> Response {
    let (code, name) = match status {
        StatusCode::FORBIDDEN => (tonic::Code::PermissionDenied, "PERMISSION_DENIED"),
        _ => (tonic::Code::Unimplemented, "UNIMPLEMENTED"),
    };
    if request.get(CONTENT_TYPE).is_some_and(|value| value.as_bytes().starts_with(b"application/grpc")) {
        return (status, tonic::Status::new(code, message).into_http::<axum::body::Body>()).into_response();
    }
    let body = json!({ "error": { "code": status.as_u16(), "message": message, "status": name } });
    (status, [(X_CONTENT_TYPE_OPTIONS, "nosniff")], Json(body)).into_response()
}
