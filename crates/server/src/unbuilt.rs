//! A stand-in for a service that firebowl does not serve, so that SDKs fail here and do not go to production.

use axum::Router;
use axum::extract::WebSocketUpgrade;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{Message, WebSocket};
use axum::http::header::HOST;
use axum::http::{HeaderMap, StatusCode};
use firebowl_project::Emulator;
use serde_json::{Value, json};

use crate::listen::Warn;
use crate::reply;

pub fn router(service: Emulator, warn: Warn) -> Router {
    let refuse = async move |socket: Result<WebSocketUpgrade, WebSocketUpgradeRejection>, headers: HeaderMap| {
        let message = format!("firebowl does not serve {} yet, so the request was refused", service.title());
        warn(message.clone());
        match socket {
            Ok(socket) => {
                let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default().to_owned();
                socket.on_upgrade(async move |socket| _ = refuse_database_calls(socket, &host, &message).await)
            }
            Err(_) => reply::error(&headers, StatusCode::NOT_IMPLEMENTED, &message),
        }
    };
    Router::new().fallback(refuse)
}

/// The Realtime Database SDK retries a refused connection in silence for ever. It reports a refused call.
async fn refuse_database_calls(mut socket: WebSocket, host: &str, reason: &str) -> Result<(), axum::Error> {
    // The SDK makes its later connections to the host in the handshake.
    let handshake = json!({ "ts": jiff::Timestamp::now().as_millisecond(), "v": "5", "h": host, "s": "refused" });
    let hello = json!({ "t": "c", "d": { "t": "h", "d": handshake } });
    socket.send(Message::text(hello.to_string())).await?;
    // A long call arrives as a count and then that many parts.
    let (mut call, mut parts_left) = (String::new(), 0_usize);
    while let Some(frame) = socket.recv().await {
        let Message::Text(frame) = frame? else { continue };
        if parts_left == 0
            && let Ok(count) = frame.parse()
        {
            parts_left = count;
            continue;
        }
        call.push_str(&frame);
        parts_left = parts_left.saturating_sub(1);
        if parts_left > 0 {
            continue;
        }
        let parsed: Value = serde_json::from_str(&std::mem::take(&mut call)).unwrap_or_default();
        let Some(id) = parsed.pointer("/d/r") else { continue };
        // Refusing to sign in would only start a loop of token refreshes.
        let signs_in = matches!(parsed.pointer("/d/a").and_then(Value::as_str), Some("auth" | "gauth" | "appcheck"));
        let body = if signs_in { json!({ "s": "ok", "d": {} }) } else { json!({ "s": "unimplemented", "d": reason }) };
        socket.send(Message::text(json!({ "t": "d", "d": { "r": id, "b": body } }).to_string())).await?;
    }
    Ok(())
}
