//! A gRPC client that sends bytes encoded beforehand and decodes afterwards, so that the server is what is timed.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use axum::http::{HeaderMap, Request};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use bytes::{Buf, Bytes, BytesMut};
use h2::client::{ResponseFuture, SendRequest};
use h2::{RecvStream, SendStream};
use prost::Message;
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::net::TcpStream;

const WINDOW: u32 = 1 << 30;
pub(crate) const UID: &str = "ann";

#[derive(Clone, Copy)]
pub(crate) enum Who {
    Admin,
    User,
}

#[derive(Clone)]
pub(crate) struct Client {
    connection: SendRequest<Bytes>,
    user_token: String,
}

/// The frames of a response, as far as they have come.
pub(crate) struct Replies {
    body: RecvStream,
    buffer: BytesMut,
}

impl Client {
    pub(crate) async fn connect(port: u16) -> Result<Self> {
        let socket = TcpStream::connect(("127.0.0.1", port)).await?;
        socket.set_nodelay(true)?;
        let mut builder = h2::client::Builder::new();
        builder.initial_window_size(WINDOW).initial_connection_window_size(WINDOW);
        let (connection, driver) = builder.handshake(socket).await?;
        tokio::spawn(driver);
        Ok(Self { connection, user_token: format!("Bearer {}", user_token()) })
    }

    /// The whole response to one request, and how long it took.
    pub(crate) async fn call(&self, method: &str, who: Who, request: Bytes) -> Result<(Replies, Duration)> {
        let started = Instant::now();
        let (response, mut requests) = self.open(method, who).await?;
        requests.send_data(request, true)?;
        let mut replies = Replies::of(response).await?;
        while replies.receive().await? {}
        let trailers = replies.body.trailers().await?;
        let time = started.elapsed();
        check_status(&trailers.context("the response has no status")?).with_context(|| method.to_owned())?;
        Ok((replies, time))
    }

    pub(crate) async fn open(&self, method: &str, who: Who) -> Result<(ResponseFuture, SendStream<Bytes>)> {
        let request = Request::post(format!("http://127.0.0.1/google.firestore.v1.Firestore/{method}"))
            .header("content-type", "application/grpc")
            .header("te", "trailers")
            .header("google-cloud-resource-prefix", crate::data::DATABASE)
            .header("authorization", if matches!(who, Who::Admin) { "Bearer owner" } else { &self.user_token });
        Ok(self.connection.clone().ready().await?.send_request(request.body(())?, false)?)
    }
}

impl Replies {
    pub(crate) async fn of(response: ResponseFuture) -> Result<Self> {
        let (head, body) = response.await?.into_parts();
        check_status(&head.headers)?;
        Ok(Self { body, buffer: BytesMut::new() })
    }

    /// Waits for more bytes. False at the end of the response.
    pub(crate) async fn receive(&mut self) -> Result<bool> {
        let Some(data) = self.body.data().await.transpose()? else { return Ok(false) };
        self.body.flow_control().release_capacity(data.len())?;
        self.buffer.extend_from_slice(&data);
        Ok(true)
    }

    /// The next message, if all of it has come.
    pub(crate) fn take<T: Message + Default>(&mut self) -> Result<Option<T>> {
        let Some(mut length) = self.buffer.get(1..5) else { return Ok(None) };
        let end = 5 + length.get_u32() as usize;
        Ok((self.buffer.len() >= end).then(|| T::decode(self.buffer.split_to(end).split_off(5))).transpose()?)
    }

    pub(crate) fn take_all<T: Message + Default>(&mut self) -> Result<Vec<T>> {
        std::iter::from_fn(|| self.take().transpose()).collect()
    }
}

pub(crate) fn user_token() -> String {
    let (header, claims) = (json!({ "alg": "none", "typ": "JWT" }), json!({ "sub": UID, "user_id": UID }));
    [header, claims].map(|part| URL_SAFE_NO_PAD.encode(part.to_string()) + ".").concat()
}

fn check_status(headers: &HeaderMap) -> Result<()> {
    let status = headers.get("grpc-status");
    ensure!(status.is_none_or(|code| code == "0"), "status {status:?}: {:?}", headers.get("grpc-message"));
    Ok(())
}

/// A gRPC frame, from a message's JSON form.
pub(crate) fn encode<T: Message + DeserializeOwned>(json: serde_json::Value) -> Result<Bytes> {
    Ok(frame(&serde_json::from_value::<T>(json)?))
}

pub(crate) fn frame(message: &impl Message) -> Bytes {
    [&[0][..], &(message.encoded_len() as u32).to_be_bytes(), &message.encode_to_vec()].concat().into()
}
