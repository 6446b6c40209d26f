//! Keys: encodings of values and paths whose byte order is Firestore's order. Every comparison goes through them.
//!
//! No value's key is a prefix of another's, so keys can be joined, and inverting the bytes reverses the order. No key
//! starts with 0xFF, inverted or not.

use std::ops::Range;

use crate::Value;
use crate::path::numeric_id;

const END: u8 = 0;
const SEGMENT_END: u8 = 1;
const NUMERIC_ID: u8 = 2;
/// UTF-8 has no byte above 0xF4, so text can move up to make room for the marks above, with no escaping.
const TEXT_SHIFT: u8 = 3;

/// The first byte of a value's key. Values of one class are comparable in a range filter.
pub(crate) fn class(value: Value<'_>) -> u8 {
    match value {
        Value::Null => 0x10,
        Value::Boolean(_) => 0x11,
        Value::Double(number) if number.is_nan() => 0x12,
        Value::Integer(_) | Value::Double(_) => 0x13,
        Value::Timestamp(_) => 0x14,
        Value::String(_) => 0x15,
        Value::Bytes(_) => 0x16,
        Value::Reference(_) => 0x17,
        Value::GeoPoint { .. } => 0x18,
        Value::Array(_) => 0x19,
        Value::Vector(_) => 0x1A,
        Value::Map(_) => 0x1B,
    }
}

pub(crate) fn of_value(value: Value<'_>) -> Vec<u8> {
    let mut key = Vec::with_capacity(24);
    put_value(&mut key, value);
    key
}

pub(crate) fn put_value(out: &mut Vec<u8>, value: Value<'_>) {
    out.push(class(value));
    match value {
        Value::Null => {}
        Value::Boolean(value) => out.push(value.into()),
        Value::Double(number) if number.is_nan() => {}
        Value::Double(number) => put_number(out, number, 0),
        Value::Integer(integer) => {
            let nearest = integer as f64;
            put_number(out, nearest, (i128::from(integer) - nearest as i128) as i16);
        }
        Value::Timestamp(micros) => put_integer(out, micros),
        Value::String(text) => put_text(out, text),
        Value::Bytes(bytes) => {
            for &byte in bytes {
                if byte <= 1 { out.extend([1, byte]) } else { out.push(byte) }
            }
            out.push(END);
        }
        Value::Reference(name) => put_path(out, name),
        Value::GeoPoint { latitude, longitude } => [latitude, longitude].into_iter().for_each(|it| put_double(out, it)),
        Value::Array(array) => {
            array.iter().for_each(|item| put_value(out, item));
            out.push(END);
        }
        Value::Vector(_) => {
            put_integer(out, value.as_vector().map_or(0, Iterator::count) as i64);
            value.as_vector().into_iter().flatten().for_each(|number| put_double(out, number));
        }
        Value::Map(map) => {
            for (name, value) in map.iter() {
                put_text(out, name);
                put_value(out, value);
            }
            out.push(END);
        }
    }
}

/// `remainder` orders the integers that round to one double.
fn put_number(out: &mut Vec<u8>, nearest: f64, remainder: i16) {
    put_double(out, nearest);
    out.extend((remainder ^ i16::MIN).to_be_bytes());
}

fn put_double(out: &mut Vec<u8>, number: f64) {
    // Adding zero turns -0.0 into 0.0.
    let bits = (number + 0.0).to_bits();
    out.extend(if bits >> 63 == 1 { !bits } else { bits | 1 << 63 }.to_be_bytes());
}

fn put_integer(out: &mut Vec<u8>, integer: i64) {
    out.extend((integer ^ i64::MIN).to_be_bytes());
}

fn put_text(out: &mut Vec<u8>, text: &str) {
    out.extend(text.bytes().map(|byte| byte + TEXT_SHIFT));
    out.push(SEGMENT_END);
}

/// The key of a whole path, which sorts before the paths beneath it.
pub(crate) fn put_path(out: &mut Vec<u8>, path: &str) {
    put_segments(out, path);
    out.push(END);
}

/// The prefix that the keys of a path and of all beneath it share.
pub(crate) fn put_segments(out: &mut Vec<u8>, path: &str) {
    for segment in path.split_terminator('/') {
        match numeric_id(segment) {
            Some(number) => {
                out.push(NUMERIC_ID);
                put_integer(out, number);
            }
            None => put_text(out, segment),
        }
    }
}

pub(crate) fn of_path(path: &str) -> Vec<u8> {
    let mut key = Vec::with_capacity(path.len() + 2);
    put_path(&mut key, path);
    key
}

pub(crate) fn of_segments(path: &str) -> Vec<u8> {
    let mut key = Vec::with_capacity(path.len() + 1);
    put_segments(&mut key, path);
    key
}

pub(crate) fn invert(bytes: &mut [u8]) {
    bytes.iter_mut().for_each(|byte| *byte = !*byte);
}

/// The least key above all that start with `prefix`.
pub(crate) fn after(mut prefix: Vec<u8>) -> Vec<u8> {
    while prefix.pop_if(|last| *last == u8::MAX).is_some() {}
    match prefix.last_mut() {
        Some(last) => *last += 1,
        None => prefix.push(u8::MAX),
    }
    prefix
}

pub(crate) fn starting_with(prefix: Vec<u8>) -> Range<Vec<u8>> {
    prefix.clone()..after(prefix)
}
