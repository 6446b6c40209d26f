//! The pages call Auth's own HTTP API, in process, so that a link does just what the SDK's call does.

use axum::body::{Body, to_bytes};
use axum::http::{Method, Request, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use tower::ServiceExt;

pub(super) struct Api(Router);

/// An error reply of the API.
pub(super) struct Refusal {
    pub(super) status: StatusCode,
    body: Value,
}

impl Api {
    pub(super) fn new(router: Router) -> Self {
        Self(router)
    }

    pub(super) async fn post_as_client(&self, name: &str, api_key: &str, body: &Value) -> Result<Value, Refusal> {
        let request = request(Method::POST, &format!("{name}?key={}", escape(api_key)));
        self.send(request.header(header::CONTENT_TYPE, "application/json").body(body.to_string().into())).await
    }

    pub(super) async fn get_as_admin(&self, path: &str) -> Result<Value, Refusal> {
        self.send(request(Method::GET, path).header(header::AUTHORIZATION, "Bearer owner").body(Body::empty())).await
    }

    async fn send(&self, request: axum::http::Result<Request<Body>>) -> Result<Value, Refusal> {
        let request = request.map_err(|_| Refusal { status: StatusCode::URI_TOO_LONG, body: Value::Null })?;
        let response = self.0.clone().oneshot(request).await.into_response();
        let status = response.status();
        let body = to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
        let body = serde_json::from_slice(&body).unwrap_or_default();
        if status.is_success() { Ok(body) } else { Err(Refusal { status, body }) }
    }
}

fn request(method: Method, path: &str) -> axum::http::request::Builder {
    Request::builder().method(method).uri(format!("/identitytoolkit.googleapis.com/v1/{path}"))
}

/// For a segment of a path, or a value in a query.
pub(super) fn escape(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

impl Refusal {
    fn message(&self) -> &str {
        self.body.pointer("/error/message").and_then(Value::as_str).unwrap_or("The request is too long.")
    }

    pub(super) fn code(&self) -> &str {
        self.message().split_once(" : ").map_or(self.message(), |(code, _)| code)
    }

    /// The half of the message that is meant for a person, if it has one.
    pub(super) fn reason(&self) -> &str {
        self.message().split_once(" : ").map_or(self.message(), |(_, reason)| reason)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, Json(self.body)).into_response()
    }
}
