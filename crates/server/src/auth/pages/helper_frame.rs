//! `auth/iframe`: the hidden frame through which a page without the runtime hears of popups and redirects.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::Bytes;
use axum::extract::{RawQuery, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;

use super::{Pages, html};

const SCRIPT: &str = include_str!(concat!(env!("OUT_DIR"), "/auth-frame.js"));

/// An app collects its event as it loads. An older one is of a redirect that never came back.
const LIFETIME: Duration = Duration::from_secs(60);
const MAX_EVENTS: usize = 32;

/// Carries a redirect's outcome from the picker to the frame, where the browser keeps their storage apart.
#[derive(Default)]
pub(super) struct Mailbox(Mutex<VecDeque<Letter>>);

struct Letter {
    /// The query, which names the app and its origin.
    address: Option<String>,
    event: Bytes,
    sent: Instant,
}

pub(super) async fn respond() -> Response {
    html::page("Auth helper", "", SCRIPT)
}

pub(super) async fn deposit(State(pages): State<Arc<Pages>>, RawQuery(address): RawQuery, event: Bytes) -> StatusCode {
    let mut letters = pages.mailbox.0.lock();
    letters.retain(|letter| letter.address != address);
    letters.truncate(MAX_EVENTS - 1);
    letters.push_front(Letter { address, event, sent: Instant::now() });
    StatusCode::NO_CONTENT
}

pub(super) async fn collect(State(pages): State<Arc<Pages>>, RawQuery(address): RawQuery) -> Response {
    let mut letters = pages.mailbox.0.lock();
    letters.retain(|letter| letter.sent.elapsed() < LIFETIME);
    let letter = letters.iter().position(|letter| letter.address == address).and_then(|index| letters.remove(index));
    let event = letter.map_or(Bytes::from_static(b"null"), |letter| letter.event);
    ([(header::CONTENT_TYPE, "application/json")], event).into_response()
}
