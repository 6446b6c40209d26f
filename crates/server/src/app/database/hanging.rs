//! A GET that hangs, carried over a WebSocket so that it takes none of a browser's six connections to the app's origin.
//! `web/runtime/back-channel.ts` is the other end, and gives the meaning of the close codes.

use axum::Router;
use axum::body::Body;
use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade, close_code};
use axum::extract::{FromRequestParts, Request};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;

use crate::app::services::forward;

const STATUS_CLOSE_BASE: u16 = 4000;

pub(super) async fn accept(router: Router, path: String, request: Request) -> Response {
    let (mut head, _) = request.into_parts();
    let upgrade = match WebSocketUpgrade::from_request_parts(&mut head, &()).await {
        Ok(upgrade) => upgrade,
        Err(rejection) => return rejection.into_response(),
    };
    head.headers.remove(header::UPGRADE);
    head.headers.insert(header::ACCEPT, HeaderValue::from_static("text/event-stream"));
    upgrade.on_upgrade(async move |socket| {
        _ = carry(socket, forward(&router, &path, Request::from_parts(head, Body::empty()))).await;
    })
}

/// Ends early, and so drops the request, when the page leaves.
async fn carry(mut socket: WebSocket, response: impl Future<Output = Response>) -> Option<()> {
    let response = unless_left(&mut socket, response).await?;
    let code = match response.status() {
        StatusCode::OK => {
            let mut body = response.into_body().into_data_stream();
            while let Some(piece) = unless_left(&mut socket, body.next()).await? {
                // The service yields whole strings.
                socket.send(Message::text(String::from_utf8_lossy(&piece.ok()?).into_owned())).await.ok()?;
            }
            close_code::NORMAL
        }
        status => STATUS_CLOSE_BASE + status.as_u16(),
    };
    socket.send(Message::Close(Some(CloseFrame { code, reason: "".into() }))).await.ok()?;
    // Leaving before the browser's own close frame could reset the connection and lose the last messages.
    unless_left(&mut socket, std::future::pending()).await
}

async fn unless_left<T>(socket: &mut WebSocket, work: impl Future<Output = T>) -> Option<T> {
    tokio::select! {
        biased;
        done = work => Some(done),
        () = async { while let Some(Ok(_)) = socket.recv().await {} } => None,
    }
}
