use bytes::{Buf, BufMut};
use firebowl_firestore::{OwnedValue, Result};
use prost::DecodeError;
use prost::encoding::{self, DecodeContext, WireType};

/// The body of a `google.firestore.v1.Value`, unchecked.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Value(pub(crate) Vec<u8>);

impl Value {
    pub fn parse(&self) -> Result<OwnedValue> {
        OwnedValue::parse(&self.0)
    }
}

impl From<OwnedValue> for Value {
    fn from(value: OwnedValue) -> Self {
        Self(value.into_bytes())
    }
}

impl From<firebowl_firestore::Value<'_>> for Value {
    fn from(value: firebowl_firestore::Value<'_>) -> Self {
        OwnedValue::from(value).into()
    }
}

impl prost::Message for Value {
    fn encode_raw(&self, out: &mut impl BufMut) {
        out.put_slice(&self.0);
    }

    fn merge_field(
        &mut self,
        tag: u32,
        wire_type: WireType,
        input: &mut impl Buf,
        context: DecodeContext,
    ) -> Result<(), DecodeError> {
        copy_field(tag, wire_type, input, context, &mut self.0)
    }

    fn encoded_len(&self) -> usize {
        self.0.len()
    }

    fn clear(&mut self) {
        self.0.clear();
    }
}

/// Appends a field as it was sent.
pub(crate) fn copy_field(
    tag: u32,
    wire_type: WireType,
    input: &mut impl Buf,
    context: DecodeContext,
    out: &mut Vec<u8>,
) -> Result<(), DecodeError> {
    // Every buffer that the server decodes from is one piece.
    let mut rest = input.chunk();
    encoding::skip_field(wire_type, tag, &mut rest, context)?;
    let length = input.chunk().len() - rest.len();
    encoding::encode_key(tag, wire_type, out);
    out.put(input.take(length));
    Ok(())
}
