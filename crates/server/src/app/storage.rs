//! Storage on the app's origin. In production an uploaded file has another origin, so here it gets none of the app's powers.

use std::sync::LazyLock;

use axum::Router;
use axum::extract::Request;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::Response;
use regex::bytes::{Captures, Regex};

use super::origin::Origin;
use super::plain_text;
use super::script::constant;
use super::service_table::Backend;
use super::services::{find, forward, is_for_worker};
use crate::storage::PublicBase;

pub(super) async fn respond(router: &Router, host: &str, path: &str, mut request: Request) -> Response {
    if is_for_worker(&request) {
        let message = "A file in Cloud Storage cannot be a worker's script, since in production it has another origin.";
        return plain_text(StatusCode::FORBIDDEN, message);
    }
    let base = PublicBase(Origin::of(&request).sandbox_url(host));
    request.extensions_mut().insert(base);
    let mut response = forward(router, path, request).await;
    // An object's own `cacheControl` would hide an overwrite, or outlive the run.
    response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}

/// Points the download URLs in an attribute or in CSS at the sandbox, as `web/runtime/file-urls.ts` does for code's.
pub(super) fn localize_files(text: &[u8], origin: &Origin) -> Vec<u8> {
    static URL_START: LazyLock<Regex> = LazyLock::new(|| constant(r#"(?-u)(^|[\s"'(,;])https?://([\w.-]+/[\w./-]*)"#));
    let replace = |found: &Captures| {
        let (whole, [before, target]) = found.extract();
        let target = String::from_utf8_lossy(target);
        match find(&target).map(|service| service.backend) {
            Some(Backend::Storage) => [before, origin.sandbox_url(&target).as_bytes()].concat(),
            _ => whole.to_vec(),
        }
    };
    URL_START.replace_all(text, replace).into_owned()
}
