//! Refuses a Database that `--only` left out, in its own protocol. Its SDK would retry a failed connection for ever,
//! in silence.

use axum::Json;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::extract::{FromRequest, Request};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::app::javascript;

/// The SDK cuts a long request into frames, and first sends their count in at most this many digits.
const MAX_COUNT_DIGITS: usize = 6;
const MAX_REQUEST_BYTES: usize = 32 << 20;

pub(in crate::app) async fn refuse(message: String, request: Request) -> Response {
    if request.uri().path().ends_with("/.lp") {
        return shut_down_long_poll(&message, request.uri().query().unwrap_or_default());
    }
    if !request.headers().contains_key(header::UPGRADE) {
        return (StatusCode::NOT_IMPLEMENTED, Json(json!({ "error": message }))).into_response();
    }
    let host = request.uri().path().split('/').nth(2).unwrap_or_default().to_owned();
    match WebSocketUpgrade::from_request(request, &()).await {
        Ok(upgrade) => upgrade.on_upgrade(async move |socket| {
            refuse_each_request(socket, &host, &message).await;
        }),
        Err(rejection) => rejection.into_response(),
    }
}

/// The SDK logs a shutdown's reason and does not connect again.
fn shut_down_long_poll(message: &str, query: &str) -> Response {
    let callback = form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "cb");
    let Some(callback) = callback.and_then(|(_, id)| id.parse::<u64>().ok()) else {
        return javascript("");
    };
    let shutdown = json!({ "t": "c", "d": { "t": "s", "d": message } });
    javascript(format!("parent.pRTLPCB{callback}(0, [{shutdown}]);"))
}

/// Ends when the socket does.
async fn refuse_each_request(mut socket: WebSocket, host: &str, message: &str) -> Option<()> {
    // The SDK stores `h` as the host to use next time. It ignores it for an emulator, from version 9 on.
    let now = std::time::SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
    let handshake = json!({ "t": "c", "d": { "t": "h", "d": { "ts": now, "v": "5", "h": host, "s": "sandbox" } } });
    socket.send(Message::text(handshake.to_string())).await.ok()?;

    loop {
        let request = next_request(&mut socket).await?;
        let (Some(id), Some(action)) = (request.pointer("/d/r"), request.pointer("/d/a").and_then(Value::as_str))
        else {
            continue;
        };
        // Refusing these would make the SDK refresh its tokens in a loop.
        let body = match action {
            "auth" | "gauth" | "unauth" | "appcheck" | "unappeck" | "s" | "n" => json!({ "s": "ok", "d": {} }),
            _ => json!({ "s": "unimplemented", "d": message }),
        };
        socket.send(Message::text(json!({ "t": "d", "d": { "r": id, "b": body } }).to_string())).await.ok()?;
    }
}

async fn next_request(socket: &mut WebSocket) -> Option<Value> {
    let mut text = next_frame(socket).await?;
    if let Some(count) = text.parse::<usize>().ok().filter(|_| text.len() <= MAX_COUNT_DIGITS) {
        text.clear();
        for _ in 0..count {
            text += &next_frame(socket).await.filter(|_| text.len() < MAX_REQUEST_BYTES)?;
        }
    }
    // A count of zero is a keep-alive.
    Some(serde_json::from_str(&text).unwrap_or_default())
}

async fn next_frame(socket: &mut WebSocket) -> Option<String> {
    loop {
        if let Message::Text(text) = socket.recv().await?.ok()? {
            return Some(text.to_string());
        }
    }
}
