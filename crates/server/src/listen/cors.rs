//! CORS, for origins that the guard has admitted.

use axum::http::header::*;
use axum::http::{Method, Request, StatusCode};
use axum::response::{IntoResponse, Response};

use super::Role;

const TRUE: HeaderValue = HeaderValue::from_static("true");

/// The page that may read the response, if the request is for a service and comes from one.
pub(super) fn origin<B>(role: Role, request: &Request<B>) -> Option<HeaderValue> {
    let is_service = role == Role::Service || (role == Role::App && request.uri().path().starts_with("/__firebowl/"));
    request.headers().get(ORIGIN).filter(|_| is_service).cloned()
}

pub(super) fn preflight<B>(request: &Request<B>) -> Option<Response> {
    let asked = request.headers();
    let method = asked.get(ACCESS_CONTROL_REQUEST_METHOD).filter(|_| request.method() == Method::OPTIONS)?;
    let mut headers = HeaderMap::new();
    headers.insert(ACCESS_CONTROL_ALLOW_METHODS, method.clone());
    headers.insert(ACCESS_CONTROL_MAX_AGE, HeaderValue::from_static("3600"));
    for names in asked.get_all(ACCESS_CONTROL_REQUEST_HEADERS) {
        headers.append(ACCESS_CONTROL_ALLOW_HEADERS, names.clone());
    }
    if asked.contains_key("access-control-request-private-network") {
        headers.insert("access-control-allow-private-network", TRUE);
    }
    Some((StatusCode::NO_CONTENT, headers).into_response())
}

pub(super) fn share(origin: HeaderValue, headers: &mut HeaderMap) {
    // With credentials `*` is no wildcard, so each header is named.
    let names = headers.keys().map(HeaderName::as_str).filter(|name| !name.starts_with("access-control-"));
    let exposed = names.collect::<Vec<_>>().join(", ");
    if let Ok(exposed) = HeaderValue::try_from(exposed)
        && !exposed.is_empty()
    {
        headers.insert(ACCESS_CONTROL_EXPOSE_HEADERS, exposed);
    }
    headers.insert(ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    headers.insert(ACCESS_CONTROL_ALLOW_CREDENTIALS, TRUE);
    headers.append(VARY, HeaderValue::from_static("Origin"));
}
