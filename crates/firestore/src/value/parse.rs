//! Turns what a client sent into the canonical form, or says what is wrong with it.

use std::ops::RangeInclusive;

use super::measure::too_deep;
use super::{Map, VECTOR_ITEMS, VECTOR_MARK, VECTOR_TYPE, Value, number_pair};
use crate::field_path::check_property_name;
use crate::path::{is_reserved, split_reference};
use crate::proto::{self, Payload, Reader, tag};
use crate::{Error, Result, limits, require};

/// From year 1 to year 9999.
const SECONDS: RangeInclusive<i64> = -62_135_596_800..=253_402_300_799;
/// Only bounds the recursion. A vector or a list of operands may go a little past the limit on stored documents.
const DEPTH: usize = limits::NESTING + 3;

type Entry<'a> = (&'a str, &'a [u8]);

pub(super) fn document(message: &[u8]) -> Result<Vec<u8>> {
    let mut out = Vec::with_capacity(message.len() + 16);
    for (name, value) in sorted_entries(message, tag::DOCUMENT_FIELD)? {
        check_property_name(name)?;
        proto::put_entry(&mut out, tag::DOCUMENT_FIELD, name, |out| write_value(value, name, 0, out))?;
    }
    Ok(out)
}

pub(super) fn operand(message: &[u8]) -> Result<Vec<u8>> {
    let mut out = Vec::with_capacity(message.len() + 16);
    write_value(message, "value", 0, &mut out)?;
    Ok(out)
}

/// `property` is the top-level field, which is what production's messages name.
fn write_value(message: &[u8], property: &str, depth: usize, out: &mut Vec<u8>) -> Result<()> {
    if depth > DEPTH {
        return Err(too_deep(property));
    }
    let mut reader = Reader(message);
    // In a oneof, the last one wins.
    let last = reader.by_ref().last();
    finish(reader)?;
    let scalar = match last {
        Some((tag::NULL, Payload::Varint(_))) => Value::Null,
        Some((tag::BOOLEAN, Payload::Varint(value))) => Value::Boolean(value != 0),
        Some((tag::INTEGER, Payload::Varint(value))) => Value::Integer(value.cast_signed()),
        Some((tag::DOUBLE, Payload::Fixed64(bits))) => Value::Double(f64::from_bits(bits)),
        Some((tag::STRING, Payload::Bytes(bytes))) => Value::String(text(bytes)?),
        Some((tag::BYTES, Payload::Bytes(bytes))) => Value::Bytes(bytes),
        Some((tag::TIMESTAMP, Payload::Bytes(bytes))) => timestamp(bytes)?,
        Some((tag::GEO_POINT, Payload::Bytes(bytes))) => geo_point(bytes)?,
        Some((tag::REFERENCE, Payload::Bytes(bytes))) => {
            split_reference(text(bytes)?)?;
            Value::Reference(text(bytes)?)
        }
        Some((tag::ARRAY, Payload::Bytes(bytes))) => {
            return proto::put_message(out, tag::ARRAY, |out| write_items(bytes, property, depth, out));
        }
        Some((tag::MAP, Payload::Bytes(bytes))) => {
            return proto::put_message(out, tag::MAP, |out| write_entries(bytes, property, depth, out));
        }
        _ => return Err(Error::invalid("Cannot convert firestore.v1.Value with type unset.")),
    };
    scalar.write(out);
    Ok(())
}

fn write_items(message: &[u8], property: &str, depth: usize, out: &mut Vec<u8>) -> Result<()> {
    let mut reader = Reader(message);
    for field in reader.by_ref() {
        if let (tag::ITEM, Payload::Bytes(item)) = field {
            proto::put_message(out, tag::ITEM, |out| write_value(item, property, depth + 1, out))?;
        }
    }
    finish(reader)
}

fn write_entries(message: &[u8], property: &str, depth: usize, out: &mut Vec<u8>) -> Result<()> {
    let (start, mut marked) = (out.len(), false);
    for (name, value) in sorted_entries(message, tag::ITEM)? {
        marked |= name == VECTOR_MARK;
        require!(!is_reserved(name) || name == VECTOR_MARK, "field name '{name}' is reserved.");
        require!(!name.is_empty(), "Property {property} contains an invalid nested entity. A field name is empty.");
        proto::put_entry(out, tag::ITEM, name, |out| write_value(value, property, depth + 1, out))?;
    }
    if marked { check_vector(Map(out.split_at(start).1), property) } else { Ok(()) }
}

fn check_vector(map: Map<'_>, property: &str) -> Result<()> {
    require!(
        matches!(map.get(VECTOR_MARK), Some(Value::String(VECTOR_TYPE))),
        "Property {property} contains an invalid nested entity. The field name '{VECTOR_MARK}' is reserved."
    );
    let Some(Value::Array(items)) = map.get(VECTOR_ITEMS) else {
        return Err(Error::invalid("Vector Value map must have an array named 'value'."));
    };
    require!(map.iter().count() == 2, "Vector Value map has extraneous entries.");
    let (dimensions, limit) = (items.iter().count(), limits::VECTOR_DIMENSIONS);
    require!(dimensions > 0, "Cannot have a zero length vector.");
    require!(dimensions <= limit, "Vectors must be at most {limit} dimensions.");
    for item in items.iter() {
        require!(matches!(item, Value::Double(_)), "Vector must only contain values of type 'double'");
        require!(!item.is_nan(), "Vector cannot contain NaN values.");
    }
    Ok(())
}

/// Of two entries with one name, the later wins.
fn sorted_entries(message: &[u8], entry_tag: u32) -> Result<Vec<Entry<'_>>> {
    let mut entries = Vec::with_capacity(8);
    let mut reader = Reader(message);
    for field in reader.by_ref() {
        match field {
            (tag, Payload::Bytes(bytes)) if tag == entry_tag => entries.push(entry(bytes)?),
            _ => {}
        }
    }
    finish(reader)?;
    entries.reverse();
    entries.sort_by_key(|(name, _)| *name);
    entries.dedup_by_key(|(name, _)| *name);
    Ok(entries)
}

fn entry(message: &[u8]) -> Result<Entry<'_>> {
    let (mut name, mut value) = ("", &[][..]);
    let mut reader = Reader(message);
    for field in reader.by_ref() {
        match field {
            (1, Payload::Bytes(bytes)) => name = text(bytes)?,
            (2, Payload::Bytes(bytes)) => value = bytes,
            _ => {}
        }
    }
    finish(reader).map(|()| (name, value))
}

fn timestamp(message: &[u8]) -> Result<Value<'static>> {
    let [seconds, nanos] = number_pair(message).map(u64::cast_signed);
    require!(SECONDS.contains(&seconds), "Timestamp seconds {seconds} is outside the years 1 to 9999.");
    require!((0..1_000_000_000).contains(&nanos), "Timestamp nanos {nanos} is outside the range 0 to 999999999.");
    Ok(Value::Timestamp(seconds * 1_000_000 + nanos / 1000))
}

fn geo_point(message: &[u8]) -> Result<Value<'static>> {
    let [latitude, longitude] = number_pair(message).map(f64::from_bits);
    for (name, degrees, limit) in [("latitude", latitude, 90.0), ("longitude", longitude, 180.0)] {
        let inside = degrees.abs() <= limit;
        require!(inside, "Geo point {name} '{degrees:?}' outside permitted range -{limit:?} to {limit:?}.");
    }
    Ok(Value::GeoPoint { latitude, longitude })
}

fn text(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|_| Error::invalid("A string is not valid UTF-8. Store binary data as bytes."))
}

fn finish(reader: Reader<'_>) -> Result<()> {
    require!(reader.is_done(), "A value is not a well-formed protobuf message.");
    Ok(())
}
