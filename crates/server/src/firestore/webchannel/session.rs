//! A live session: the task that runs its stream, and the back channel that carries the replies.

use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::BoxStream;
use futures_util::{Stream, StreamExt, stream};
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep_until, timeout};

use super::channel::Channel;

/// A client acknowledges only when it makes a request, so a back channel ends after carrying this much.
const BACK_CHANNEL_BYTES: usize = 4 << 20;
/// Replies wait in the stream while this much is unacknowledged.
const BUFFER_BYTES: usize = 4 * BACK_CHANNEL_BYTES;
/// How long a session waits for its next back channel.
const PATIENCE: Duration = Duration::from_secs(90);
/// A client that drops its back channel and is still there opens another at once.
const PATIENCE_AFTER_DROP: Duration = Duration::from_secs(10);
const NOOP: &str = "\"noop\"";

pub(super) struct Session {
    state: watch::Sender<State>,
    requests: mpsc::UnboundedSender<String>,
}

struct State {
    channel: Channel,
    /// Counts the back channels. Only the latest may send.
    generation: u64,
    /// `None` while a back channel is attached.
    deadline: Option<Instant>,
    ended: bool,
}

/// How a client wants its back channel.
#[derive(Clone, Copy)]
pub(super) struct Polling {
    /// Whether the response ends after its first frame, for clients behind a proxy that buffers.
    pub(super) is_long_poll: bool,
    pub(super) keep_alive: Duration,
}

impl Session {
    /// With the messages that the client will send.
    pub(super) fn new() -> (Arc<Self>, impl Stream<Item = String> + Send + Unpin + use<>) {
        let (requests, mut received) = mpsc::unbounded_channel();
        let state = State {
            channel: Channel::default(),
            generation: 0,
            deadline: Some(Instant::now() + PATIENCE),
            ended: false,
        };
        (
            Arc::new(Self { state: watch::Sender::new(state), requests }),
            stream::poll_fn(move |context| received.poll_recv(context)),
        )
    }

    /// Queues `replies` until the session ends or its client is gone.
    pub(super) async fn run(&self, replies: BoxStream<'static, String>) {
        let (mut replies, mut changes) = (replies.ready_chunks(256).chain(stream::pending()), self.state.subscribe());
        loop {
            let (has_room, deadline) = match &*changes.borrow_and_update() {
                State { ended: true, .. } => return,
                state => (state.channel.unacknowledged_bytes() < BUFFER_BYTES, state.deadline),
            };
            tokio::select! {
                Some(batch) = replies.next(), if has_room => {
                    self.state.send_modify(|state| batch.into_iter().for_each(|json| state.channel.send(json)));
                }
                () = sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() => self.end(),
                _ = changes.changed() => {}
            }
        }
    }

    pub(super) fn end(&self) {
        self.state.send_modify(|state| state.ended = true);
    }

    /// Tells the client of an error, upon which it ends the session.
    pub(super) fn fail(&self, json: String) {
        self.state.send_modify(|state| state.channel.send(json));
    }

    /// Takes a POST on the forward channel, and gives the JSON of its reply.
    pub(super) fn receive(&self, acknowledged: u64, offset: u64, messages: Vec<String>) -> String {
        let mut reply = String::new();
        self.state.send_modify(|State { channel, deadline, .. }| {
            channel.acknowledge(acknowledged);
            channel.receive(offset, messages).into_iter().for_each(|message| _ = self.requests.send(message));
            reply =
                format!("[{},{},{}]", u8::from(deadline.is_none()), channel.last_id(), channel.unacknowledged_bytes());
        });
        reply
    }

    /// The frames of one back channel, which takes over from any other.
    pub(super) fn attach(self: Arc<Self>, acknowledged: u64, polling: Polling) -> impl Stream<Item = String> + Send {
        let mut generation = 0;
        self.state.send_modify(|state| {
            state.channel.acknowledge(acknowledged);
            // A client that hears nothing at once concludes that a proxy buffers, and falls back to long polling.
            if !polling.is_long_poll {
                state.channel.send(NOOP.to_owned());
            }
            (state.generation, state.deadline) = (state.generation + 1, None);
            generation = state.generation;
        });
        let back =
            BackChannel { changes: self.state.subscribe(), session: self, generation, polling, sent: 0, bytes: 0 };
        stream::unfold(back, async |mut back| Some((back.next_frame().await?, back)))
    }
}

struct BackChannel {
    session: Arc<Session>,
    changes: watch::Receiver<State>,
    generation: u64,
    polling: Polling,
    sent: u64,
    bytes: usize,
}

impl BackChannel {
    async fn next_frame(&mut self) -> Option<String> {
        while !self.is_spent() {
            let frame = match &*self.changes.borrow_and_update() {
                state if state.ended || state.generation != self.generation => return None,
                state => state.channel.next_frame(&mut self.sent),
            };
            if let Some(frame) = frame {
                self.bytes += frame.len();
                return Some(frame);
            }
            if timeout(self.polling.keep_alive, self.changes.changed()).await.is_err() {
                self.session.state.send_modify(|state| state.channel.send(NOOP.to_owned()));
            }
        }
        None
    }

    fn is_spent(&self) -> bool {
        self.bytes >= if self.polling.is_long_poll { 1 } else { BACK_CHANNEL_BYTES }
    }
}

impl Drop for BackChannel {
    fn drop(&mut self) {
        let patience = if self.is_spent() { PATIENCE } else { PATIENCE_AFTER_DROP };
        self.session.state.send_modify(|state| {
            if state.generation == self.generation {
                state.deadline = Some(Instant::now() + patience);
            }
        });
    }
}
