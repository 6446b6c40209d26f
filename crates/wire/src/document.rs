use bytes::{Buf, BufMut};
use firebowl_firestore::proto::tag::DOCUMENT_FIELD;
use firebowl_firestore::{Doc, Fields, Result};
use prost::DecodeError;
use prost::encoding::{self, DecodeContext, WireType};

use crate::Timestamp;
use crate::value::copy_field;

const NAME: u32 = 1;
const CREATE_TIME: u32 = 3;
const UPDATE_TIME: u32 = 4;

/// A `google.firestore.v1.Document`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Document {
    pub name: String,
    pub contents: Contents,
    pub create_time: Option<Timestamp>,
    pub update_time: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Contents {
    /// Encoded `fields` entries, unchecked.
    Sent(Vec<u8>),
    Stored(Doc),
    Projected(Fields),
}

impl Default for Contents {
    fn default() -> Self {
        Self::Sent(Vec::new())
    }
}

impl Contents {
    pub fn parse(&self) -> Result<Fields> {
        Fields::parse(self.as_bytes())
    }

    fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Sent(bytes) => bytes,
            Self::Stored(doc) => doc.fields().as_bytes(),
            Self::Projected(fields) => fields.view().as_bytes(),
        }
    }
}

impl Document {
    fn times(&self) -> impl Iterator<Item = (u32, &Timestamp)> {
        let times = [(CREATE_TIME, &self.create_time), (UPDATE_TIME, &self.update_time)];
        times.into_iter().filter_map(|(tag, time)| Some((tag, time.as_ref()?)))
    }
}

impl prost::Message for Document {
    fn encode_raw(&self, out: &mut impl BufMut) {
        encoding::string::encode(NAME, &self.name, out);
        out.put_slice(self.contents.as_bytes());
        self.times().for_each(|(tag, time)| encoding::message::encode(tag, time, out));
    }

    fn merge_field(
        &mut self,
        tag: u32,
        wire_type: WireType,
        input: &mut impl Buf,
        context: DecodeContext,
    ) -> Result<(), DecodeError> {
        match (tag, &mut self.contents) {
            (NAME, _) => encoding::string::merge(wire_type, &mut self.name, input, context),
            (DOCUMENT_FIELD, Contents::Sent(bytes)) => {
                bytes.reserve(if bytes.is_empty() { 512 } else { 0 });
                copy_field(tag, wire_type, input, context, bytes)
            }
            (CREATE_TIME, _) => {
                encoding::message::merge(wire_type, self.create_time.get_or_insert_default(), input, context)
            }
            (UPDATE_TIME, _) => {
                encoding::message::merge(wire_type, self.update_time.get_or_insert_default(), input, context)
            }
            _ => encoding::skip_field(wire_type, tag, input, context),
        }
    }

    fn encoded_len(&self) -> usize {
        let times: usize = self.times().map(|(tag, time)| encoding::message::encoded_len(tag, time)).sum();
        encoding::string::encoded_len(NAME, &self.name) + self.contents.as_bytes().len() + times
    }

    fn clear(&mut self) {
        *self = Self::default();
    }
}
