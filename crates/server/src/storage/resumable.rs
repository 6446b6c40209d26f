//! The two dialects of resumable upload: `X-Goog-Upload-Command`, and `Content-Range` with status 308.

use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use firebowl_storage::{Error, Result};

use super::body::Source;
use super::call::{Call, encode, number, set_header};
use super::session::{Session, State};
use super::upload::{Plan, Protocol, Target};
use super::{error, on_disk};

const COMMAND: &str = "x-goog-upload-command";
const CHUNK_GRANULARITY: u32 = 256 << 10;
const CLIENT_CLOSED_REQUEST: u16 = 499;

/// What one request asks of a session.
#[derive(Default)]
struct Step {
    /// Where the body goes. Without this, the body is not read.
    offset: Option<u64>,
    /// The size of the whole object, if the client says.
    total: Option<u64>,
    /// The object ends with this request's body.
    is_last: bool,
    cancels: bool,
}

pub(super) async fn start(call: &mut Call, target: Target<'_>) -> Result<Response> {
    let json = call.body.json().await?;
    let content_type = call.header("x-goog-upload-header-content-type").or(call.header("x-upload-content-type"));
    open(call, target.plan(call, &json, content_type)?)
}

pub(super) fn open(call: &Call, plan: Plan) -> Result<Response> {
    let storage = call.storage();
    let (bucket, name) = (encode(plan.key.bucket()), encode(plan.key.name()));
    let path = match plan.protocol {
        Protocol::Firebase => format!("v0/b/{bucket}/o?name={name}&upload_protocol=resumable"),
        Protocol::JsonApi => {
            storage.store().check_put(&plan.key, &plan.conditions)?;
            format!("upload/storage/v1/b/{bucket}/o?name={name}&uploadType=resumable")
        }
    };
    let total = call.number("x-goog-upload-header-content-length")?.or(call.number("x-upload-content-length")?);
    let id = call.sessions.start(plan, total, storage.upload(), storage.now());
    let url = format!("{}/{path}&upload_id={id}", call.base());

    let mut response = StatusCode::OK.into_response();
    let headers = response.headers_mut();
    set_header(headers, "x-guploader-uploadid", id);
    if call.header(COMMAND).is_some() {
        set_header(headers, "x-goog-upload-status", "active");
        set_header(headers, "x-goog-upload-chunk-granularity", CHUNK_GRANULARITY);
        set_header(headers, "x-goog-upload-control-url", &url);
        set_header(headers, "x-goog-upload-url", url);
    } else {
        set_header(headers, "location", url);
    }
    Ok(response)
}

pub(super) async fn proceed(call: &mut Call, session: Arc<Session>) -> Result<Response> {
    let received = session.state.lock().await.size();
    let step = match call.header(COMMAND) {
        Some(command) => Step::of_command(call, command, received)?,
        None => Step::of_range(call)?,
    };
    if let Some(mut offset) = step.offset {
        loop {
            let (bytes, is_last) = call.body.batch().await?;
            let (mut state, length) = (session.state.clone().lock_owned().await, bytes.len() as u64);
            on_disk(move || state.write(offset, &bytes)).await?;
            offset = offset.saturating_add(length);
            if is_last {
                break;
            }
        }
    }

    let mut state = session.state.clone().lock_owned().await;
    let (size, total) = (state.size(), step.total.or(session.total));
    if matches!(*state, State::Active(_)) {
        if step.cancels {
            *state = State::Cancelled;
        } else if let Some(total) = total.filter(|total| size > *total || (step.is_last && size < *total)) {
            return Err(Error::invalid(format!("The upload should have {total} bytes, but {size} have arrived.")));
        } else if step.is_last || step.total == Some(size) {
            // Not on another thread: a client that left meanwhile would lose a complete upload.
            if let Some(content) = state.take()? {
                *state = State::Ended { size, outcome: session.plan.clone().finish(call, content) };
            }
        }
    }
    Ok(if call.header(COMMAND).is_some() { command_reply(&state, &step) } else { range_reply(call, &state) })
}

impl Step {
    fn of_command(call: &Call, commands: &str, received: u64) -> Result<Self> {
        let mut step = Self::default();
        for command in commands.split(',').map(str::trim) {
            match command {
                "upload" => step.offset = call.number("x-goog-upload-offset")?.or(Some(received)),
                "finalize" => step.is_last = true,
                "cancel" => step.cancels = true,
                "query" => {}
                _ => {
                    let message =
                        format!("{command:?} is not an upload command. Use upload, finalize, query or cancel.");
                    return Err(Error::invalid(message));
                }
            }
        }
        Ok(step)
    }

    fn of_range(call: &Call) -> Result<Self> {
        let range = match (call.method(), call.header("content-range")) {
            ("DELETE", _) => return Ok(Self { cancels: true, ..Self::default() }),
            ("PUT" | "POST", range) => range.unwrap_or("bytes 0-*/*"),
            _ => return Err(call.unimplemented()),
        };
        let malformed =
            || Error::invalid(format!("Content-Range {range:?} is not of the form bytes FIRST-LAST/TOTAL."));
        let (span, total) = range.strip_prefix("bytes ").and_then(|rest| rest.split_once('/')).ok_or_else(malformed)?;
        let total = (total != "*").then(|| number("Content-Range's total", total)).transpose()?;
        if span == "*" {
            return Ok(Self { total, ..Self::default() });
        }
        let (first, last) = span.split_once('-').ok_or_else(malformed)?;
        Ok(Self { offset: Some(number("Content-Range's start", first)?), total, is_last: last == "*", cancels: false })
    }
}

fn command_reply(state: &State, step: &Step) -> Response {
    let sends = step.offset.is_some() || step.is_last;
    let refusal = |message| error::json(&Error::invalid(message));
    let (status, mut response) = match state {
        State::Active(_) => ("active", StatusCode::OK.into_response()),
        State::Ended { .. } if step.cancels => ("final", refusal("The upload has ended, so it cannot be cancelled.")),
        State::Ended { outcome: Ok(object), .. } => ("final", Json(object).into_response()),
        State::Ended { outcome: Err(error), .. } => ("final", error::json(error)),
        State::Cancelled if sends => ("cancelled", refusal("The upload was cancelled. Start it again.")),
        State::Cancelled => ("cancelled", StatusCode::OK.into_response()),
    };
    set_header(response.headers_mut(), "x-goog-upload-status", status);
    set_header(response.headers_mut(), "x-goog-upload-size-received", state.size());
    response
}

fn range_reply(call: &Call, state: &State) -> Response {
    match state {
        State::Active(upload) => {
            let mut response = StatusCode::PERMANENT_REDIRECT.into_response();
            // Go's client would follow a real 308.
            if call.header("x-guploader-no-308") == Some("yes") {
                *response.status_mut() = StatusCode::OK;
                set_header(response.headers_mut(), "x-http-status-code-override", "308");
            }
            if let Some(last) = upload.size().checked_sub(1) {
                set_header(response.headers_mut(), "range", format!("bytes=0-{last}"));
            }
            response
        }
        State::Ended { outcome: Ok(object), .. } => Json(object).into_response(),
        State::Ended { outcome: Err(error), .. } => error::json(error),
        State::Cancelled => StatusCode::from_u16(CLIENT_CLOSED_REQUEST).unwrap_or(StatusCode::GONE).into_response(),
    }
}
