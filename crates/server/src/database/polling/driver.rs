//! The task behind one polling session.

use std::collections::BTreeMap;
use std::time::Duration;

use axum::extract::ws::{Message, WebSocket};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::json;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep_until};

use crate::database::session::{MESSAGE_LIMIT, Session};
use crate::database::{socket, wire};

/// A client polls at least every 25 seconds, or every minute from a tab that the browser throttles.
const PATIENCE: Duration = Duration::from_secs(90);
/// How far ahead of its turn a segment may arrive.
const REORDERING: u64 = 1000;
const PING: &str = "p";
const PONG: &str = "o";
const SWITCH: &str = "a";
const END_OF_TRANSMISSION: &str = "n";

pub(super) enum Input {
    /// With where its script goes.
    Poll(Vec<Segment>, oneshot::Sender<String>),
    Upgrade(Box<WebSocket>),
    Disconnect,
}

pub(super) struct Segment {
    pub(super) number: u64,
    /// How many segments its message has.
    pub(super) in_message: usize,
    pub(super) base64: String,
}

pub(super) struct Driver {
    inputs: mpsc::UnboundedReceiver<Input>,
    held: Option<oneshot::Sender<String>>,
    outgoing: Vec<String>,
    packets_sent: u64,
    early: BTreeMap<u64, Segment>,
    segments_read: u64,
    /// The message so far, and how many segments that is.
    partial: (String, usize),
}

impl Driver {
    pub(super) fn new(inputs: mpsc::UnboundedReceiver<Input>, hello: String) -> Self {
        let (early, partial) = Default::default();
        Self { inputs, held: None, outgoing: vec![hello], packets_sent: 0, early, segments_read: 0, partial }
    }

    /// A script that delivers all that is waiting. The data is a string, since `__proto__` is special in a literal.
    /// `web/runtime/polling.ts` reads this form too.
    pub(super) fn packet(&mut self) -> String {
        let messages = format!("[{}]", std::mem::take(&mut self.outgoing).join(","));
        self.packets_sent += 1;
        format!("deliver({}, JSON.parse({}));", self.packets_sent - 1, wire::text(messages))
    }

    pub(super) async fn run(mut self, mut session: Session) {
        let Some(socket) = self.poll_until_moved(&mut session).await else { return };
        self.outgoing.push(wire::control(END_OF_TRANSMISSION, json!({})));
        let last_packet = async {
            if self.held.is_none()
                && let Ok(Some(Input::Poll(_, reply))) = tokio::time::timeout(PATIENCE, self.inputs.recv()).await
            {
                self.held = Some(reply);
            }
            self.release();
            // A poll that fails now would close the connection before the client has read that packet.
            let mut unanswered = Vec::new();
            while let Ok(Some(Input::Poll(_, reply))) = tokio::time::timeout(PATIENCE, self.inputs.recv()).await {
                unanswered.push(reply);
            }
        };
        _ = tokio::join!(socket::carry(socket, session, Vec::new()), last_packet);
    }

    /// Gives the WebSocket, if the client moves to one.
    async fn poll_until_moved(&mut self, session: &mut Session) -> Option<WebSocket> {
        let (mut deadline, mut offered, mut is_switched) = (Instant::now() + PATIENCE, None::<WebSocket>, false);
        loop {
            if !self.outgoing.is_empty() {
                self.release();
            }
            tokio::select! {
                input = self.inputs.recv() => match input? {
                    Input::Disconnect => return None,
                    Input::Upgrade(socket) => _ = offered.insert(*socket).send(signal(SWITCH)).await,
                    Input::Poll(segments, reply) => {
                        // A client keeps at most two polls open, so the older one must go back.
                        self.release();
                        (self.held, deadline) = (Some(reply), Instant::now() + PATIENCE);
                        for message in self.join(segments)? {
                            if wire::control_kind(&message).as_deref() == Some(END_OF_TRANSMISSION) {
                                return offered;
                            }
                            self.outgoing.extend(session.handle(&message));
                        }
                    }
                },
                // Messages wait in the session, which bounds them, until there is a poll to carry them.
                messages = session.changes(), if self.held.is_some() => self.outgoing.extend(messages?),
                // The client tries the socket with pings. What follows its switch must wait for its last poll.
                Some(frame) = async { Some(offered.as_mut().filter(|_| !is_switched)?.recv().await) } => {
                    let Some(Ok(frame)) = frame else {
                        offered = None;
                        continue;
                    };
                    match frame.to_text().ok().and_then(wire::control_kind).as_deref() {
                        Some(PING) => _ = offered.as_mut()?.send(signal(PONG)).await,
                        kind => is_switched = kind == Some(SWITCH),
                    }
                }
                () = sleep_until(deadline) => return None,
            }
        }
    }

    fn release(&mut self) {
        if let Some(reply) = self.held.take() {
            _ = reply.send(self.packet());
        }
    }

    /// The messages that are now whole, in order. `None` if the client has broken the protocol.
    fn join(&mut self, segments: Vec<Segment>) -> Option<Vec<String>> {
        let due = self.segments_read..self.segments_read + REORDERING;
        self.early.extend(segments.into_iter().filter(|it| due.contains(&it.number)).map(|it| (it.number, it)));
        let mut messages = Vec::new();
        while let Some(segment) = self.early.remove(&self.segments_read) {
            self.segments_read += 1;
            self.partial.0.push_str(&segment.base64);
            self.partial.1 += 1;
            if self.partial.1 >= segment.in_message {
                let base64 = std::mem::take(&mut self.partial).0;
                messages.push(String::from_utf8(URL_SAFE_NO_PAD.decode(base64.trim_end_matches('.')).ok()?).ok()?);
            }
        }
        (self.partial.0.len() <= MESSAGE_LIMIT).then_some(messages)
    }
}

fn signal(kind: &str) -> Message {
    Message::text(wire::control(kind, json!({})))
}
