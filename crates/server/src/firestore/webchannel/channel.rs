//! One session's numbering, with no I/O. Each side numbers what it sends and repeats what was not acknowledged.

use std::collections::{BTreeMap, VecDeque};
use std::fmt::Write;

/// A frame is cut after this many bytes, so that the browser parses a large result piece by piece.
const FRAME_SIZE: usize = 256 << 10;
/// How far ahead of its turn a client's message may arrive.
const REORDERING: u64 = 10_000;

#[derive(Debug, Default)]
pub(super) struct Channel {
    /// Sent or not, until the client acknowledges them. The handshake has id 0.
    arrays: VecDeque<String>,
    acknowledged: u64,
    unacknowledged_bytes: usize,
    early: BTreeMap<u64, String>,
    received: u64,
}

impl Channel {
    /// Takes the client's messages, numbered from `offset`, and returns those whose turn has come.
    pub(super) fn receive(&mut self, offset: u64, messages: Vec<String>) -> Vec<String> {
        if offset <= self.received + REORDERING {
            self.early.extend((offset..).zip(messages).filter(|(number, _)| *number >= self.received));
        }
        std::iter::from_fn(|| self.early.remove(&self.received).inspect(|_| self.received += 1)).collect()
    }

    /// Queues one JSON value.
    pub(super) fn send(&mut self, json: String) {
        self.unacknowledged_bytes += json.len();
        self.arrays.push_back(json);
    }

    pub(super) fn acknowledge(&mut self, id: u64) {
        while self.acknowledged < id
            && let Some(json) = self.arrays.pop_front()
        {
            self.acknowledged += 1;
            self.unacknowledged_bytes -= json.len();
        }
    }

    pub(super) fn last_id(&self) -> u64 {
        self.acknowledged + self.arrays.len() as u64
    }

    pub(super) fn unacknowledged_bytes(&self) -> usize {
        self.unacknowledged_bytes
    }

    /// A frame of what follows the id `sent`, which it advances.
    pub(super) fn next_frame(&self, sent: &mut u64) -> Option<String> {
        *sent = self.acknowledged.max(*sent);
        let mut json = String::new();
        for array in self.arrays.iter().skip(usize::try_from(*sent - self.acknowledged).ok()?) {
            *sent += 1;
            _ = write!(json, "{}[{sent},[{array}]]", if json.is_empty() { '[' } else { ',' });
            if json.len() >= FRAME_SIZE {
                break;
            }
        }
        (!json.is_empty()).then(|| frame(&(json + "]")))
    }
}

/// The length counts UTF-16 units, as the browser's strings do.
pub(super) fn frame(json: &str) -> String {
    let length = if json.is_ascii() { json.len() } else { json.encode_utf16().count() };
    format!("{length}\n{json}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(texts: &[&str]) -> Vec<String> {
        texts.iter().map(|text| (*text).to_owned()).collect()
    }

    #[test]
    fn each_message_is_delivered_once_and_in_order() {
        let mut channel = Channel::default();
        assert_eq!(channel.receive(2, texts(&["c"])), texts(&[]));
        assert_eq!(channel.receive(0, texts(&["a", "b"])), texts(&["a", "b", "c"]));
        assert_eq!(channel.receive(1, texts(&["b", "c", "d"])), texts(&["d"]));
        assert_eq!(channel.receive(u64::MAX, texts(&["x", "y"])), texts(&[]));
    }

    #[test]
    fn what_was_not_acknowledged_is_sent_again() {
        let mut channel = Channel::default();
        texts(&["1", "\"😀\""]).into_iter().for_each(|json| channel.send(json));
        let mut sent = 0;
        assert_eq!(channel.next_frame(&mut sent).unwrap(), "20\n[[1,[1]],[2,[\"😀\"]]]");
        assert_eq!(channel.next_frame(&mut sent), None);

        channel.acknowledge(1);
        assert_eq!(channel.next_frame(&mut 0).unwrap(), "12\n[[2,[\"😀\"]]]");
        channel.acknowledge(u64::MAX);
        assert_eq!((channel.last_id(), channel.unacknowledged_bytes()), (2, 0));
    }
}
