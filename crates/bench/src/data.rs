//! The documents. Each follows from its number, so that every reply can be checked.

use std::ops::Range;
use std::time::Duration;

use anyhow::{Result, ensure};
use bytes::Bytes;
use firebowl_firestore::proto::{put_entry, tag};
use firebowl_firestore::{OwnedValue, Value};
use firebowl_wire::{Contents, Document, v1};

use crate::client::{Client, UID, Who, frame};

pub(crate) const DATABASE: &str = "projects/demo-bench/databases/(default)";
pub(crate) const ROOT: &str = "projects/demo-bench/databases/(default)/documents";
pub(crate) const GROUPS: usize = 200;
pub(crate) const TAGS: usize = 50;
pub(crate) const BATCH: usize = 500;
/// Every rank that follows from a number is below this.
pub(crate) const TOP_RANK: i64 = 1 << 32;

/// Six fields, and about 300 bytes.
#[derive(Clone, Copy)]
pub(crate) struct Item {
    pub(crate) number: usize,
    pub(crate) group: usize,
    pub(crate) rank: i64,
}

impl Item {
    /// No two get the same rank, and ranks and ids are both scattered.
    pub(crate) fn new(number: usize) -> Self {
        Self { number, group: number % GROUPS, rank: (number as u32).wrapping_mul(0x9E37_79B1).into() }
    }

    pub(crate) fn id(self) -> String {
        format!("item{:016x}", (self.number as u64).wrapping_mul(0xD6E8_FEB8_6659_FD93))
    }

    pub(crate) fn tags(self) -> [usize; 2] {
        [self.number / 7 % TAGS, TAGS + self.number % 3]
    }

    pub(crate) fn write(self, collection: &str) -> v1::Write {
        let (group, tags) = (format!("g{}", self.group), self.tags().map(|tag| format!("t{tag}")));
        let (tags, text) =
            (OwnedValue::array(tags.iter().map(|tag| Value::String(tag))), format!("{:-<180}", self.number));
        let fields = [
            ("group", Value::String(&group)),
            ("rank", Value::Integer(self.rank)),
            ("score", Value::Double(self.rank as f64 / 8.0)),
            ("tags", tags.view()),
            ("active", Value::Boolean(self.number.is_multiple_of(2))),
            ("text", Value::String(&text)),
        ];
        set(&format!("{collection}/{}", self.id()), &fields)
    }
}

pub(crate) fn set(path: &str, fields: &[(&str, Value<'_>)]) -> v1::Write {
    let mut bytes = Vec::new();
    fields.iter().for_each(|(name, value)| put_entry(&mut bytes, tag::DOCUMENT_FIELD, name, |out| value.write(out)));
    let document = Document { name: format!("{ROOT}/{path}"), contents: Contents::Sent(bytes), ..Document::default() };
    v1::Write { operation: Some(v1::write::Operation::Update(document)), ..v1::Write::default() }
}

/// An encoded commit.
pub(crate) struct Commit {
    request: Bytes,
    writes: usize,
}

impl Commit {
    pub(crate) fn of(writes: impl IntoIterator<Item = v1::Write>) -> Self {
        let request =
            v1::CommitRequest { database: DATABASE.into(), writes: Vec::from_iter(writes), ..Default::default() };
        Self { request: frame(&request), writes: request.writes.len() }
    }

    pub(crate) fn batches(collection: &str, numbers: Range<usize>) -> Vec<Self> {
        let batch =
            |first: usize| (first..numbers.end.min(first + BATCH)).map(|number| Item::new(number).write(collection));
        numbers.clone().step_by(BATCH).map(batch).map(Self::of).collect()
    }

    pub(crate) async fn send(&self, client: &Client, who: Who) -> Result<Duration> {
        let (mut replies, time) = client.call("Commit", who, self.request.clone()).await?;
        let results = replies.take::<v1::CommitResponse>()?.unwrap_or_default().write_results;
        ensure!(results.iter().filter(|it| it.update_time.is_some()).count() == self.writes, "a write has no result");
        Ok(time)
    }
}

/// The total of the round trips.
pub(crate) async fn load(client: &Client, commits: &[Commit]) -> Result<Duration> {
    let mut total = Duration::ZERO;
    for commit in commits {
        total += commit.send(client, Who::Admin).await?;
    }
    Ok(total)
}

/// Makes the document that the write rule looks for.
pub(crate) async fn add_member(client: &Client) -> Result<()> {
    Commit::of([set(&format!("members/{UID}"), &[])]).send(client, Who::Admin).await.map(drop)
}
