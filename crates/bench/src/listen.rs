//! Live queries.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bytes::Bytes;
use firebowl_wire::v1::listen_response::ResponseType;
use firebowl_wire::v1::target_change::TargetChangeType;
use firebowl_wire::v1::{ListenRequest, ListenResponse};
use h2::SendStream;
use serde_json::{Value as Json, json};

use crate::client::{Client, Replies, Who, encode};
use crate::data::{Commit, DATABASE, Item, ROOT};

/// One stream with one target.
pub(crate) struct Listener {
    replies: Replies,
    _requests: SendStream<Bytes>,
}

impl Listener {
    /// Returns once the target is current.
    pub(crate) async fn open(client: &Client, query: Json) -> Result<Self> {
        let (response, mut requests) = client.open("Listen", Who::User).await?;
        let target = json!({ "targetId": 1, "query": { "parent": ROOT, "structuredQuery": query } });
        requests.send_data(encode::<ListenRequest>(json!({ "database": DATABASE, "addTarget": target }))?, false)?;
        let mut listener = Self { replies: Replies::of(response).await?, _requests: requests };
        let is_current = |it: &ResponseType| matches!(it, ResponseType::TargetChange(it) if it.target_change_type() == TargetChangeType::Current);
        listener.snapshot_with(is_current).await?;
        Ok(listener)
    }

    /// From sending a write until this listener has a snapshot with it.
    pub(crate) async fn time_delivery(&mut self, writer: &Client, item: Item) -> Result<Duration> {
        let (commit, id, started) = (Commit::of([item.write("items")]), item.id(), Instant::now());
        let delivery = async {
            let is_item = |it: &ResponseType| matches!(it, ResponseType::DocumentChange(it) if it.document.iter().any(|it| it.name.ends_with(&id)));
            self.snapshot_with(is_item).await.map(|()| started.elapsed())
        };
        Ok(tokio::try_join!(commit.send(writer, Who::User), delivery)?.1)
    }

    /// Reads on to the first consistent snapshot after a message that passes `wanted`.
    async fn snapshot_with(&mut self, wanted: impl Fn(&ResponseType) -> bool) -> Result<()> {
        let mut seen = false;
        loop {
            let Some(reply) = self.replies.take::<ListenResponse>()? else {
                ensure!(self.replies.receive().await?, "a listen stream ended");
                continue;
            };
            seen |= reply.response_type.as_ref().is_some_and(&wanted);
            if let Some(ResponseType::TargetChange(change)) = reply.response_type {
                ensure!(change.cause.is_none(), "a target was refused: {:?}", change.cause);
                if seen && change.target_ids.is_empty() {
                    return Ok(());
                }
            }
        }
    }
}
