//! Strings, bytes, hashes and paths.

use std::sync::Arc;

use base64::Engine;
use crc::Crc;
use md5::{Digest, Md5};
use sha2::Sha256;

use super::{Builtin, Work, function, method, numbers, regex, takes};
use crate::fault::{Fault, Outcome};
use crate::value::Value::{self, Bytes, String as Text};
use crate::value::{Map, Path, PathBuilder, decode_segment, shorten};

static CRC32: Crc<u32> = Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);
static CRC32C: Crc<u32> = Crc::<u32>::new(&crc::CRC_32_ISCSI);

pub(super) const BUILTINS: &[Builtin] = &[
    function("string", &["value"], takes! { _, [value] => to_text(value).map(Text) }),
    function("debug", &["value"], takes! { _, [value] => Ok(value.clone()) }),
    // Firebase changes the case of ASCII letters only.
    method("string", "lower", &[], takes! { _, [Text(text)] => Ok(text.to_ascii_lowercase().into()) }),
    method("string", "upper", &[], takes! { _, [Text(text)] => Ok(text.to_ascii_uppercase().into()) }),
    method("string", "trim", &[], takes! { _, [Text(text)] => Ok(text.trim_matches(|c| c <= ' ').into()) }),
    method("string", "toUtf8", &[], takes! { _, [Text(text)] => Ok(Bytes(text.clone().into())) }),
    method(
        "string",
        "matches",
        &["pattern"],
        takes! { work,
            [Text(text), Text(pattern)] => regex::matches(text, pattern, work),
        },
    ),
    method(
        "string",
        "split",
        &["pattern"],
        takes! { work,
            [Text(text), Text(pattern)] => regex::split(text, pattern, work),
        },
    ),
    method(
        "string",
        "replace",
        &["pattern", "replacement"],
        takes! { work,
            [Text(text), Text(pattern), Text(replacement)] => regex::replace(text, pattern, replacement, work),
        },
    ),
    method(
        "bytes",
        "toBase64",
        &[],
        takes! { _,
            [Bytes(bytes)] => Ok(base64::engine::general_purpose::URL_SAFE.encode(bytes).into()),
        },
    ),
    method("bytes", "toHexString", &[], takes! { _, [Bytes(bytes)] => Ok(hex(bytes).into()) }),
    function("hashing.md5", &["bytes"], |input, work| hash(input, work, |bytes| Md5::digest(bytes).to_vec())),
    function("hashing.sha256", &["bytes"], |input, work| hash(input, work, |bytes| Sha256::digest(bytes).to_vec())),
    function("hashing.crc32", &["bytes"], |input, work| hash(input, work, |bytes| checksum(&CRC32, bytes))),
    function("hashing.crc32c", &["bytes"], |input, work| hash(input, work, |bytes| checksum(&CRC32C, bytes))),
    function(
        "path",
        &["string"],
        takes! { work,
            [Text(text)] => parse_path(text, work),
        },
    ),
    method("path", "bind", &["map"], takes! { work, [Value::Path(path), Value::Map(map)] => bind(path, map, work) }),
];

/// The `string()` conversion.
pub(crate) fn to_text(value: &Value) -> Outcome<Arc<str>> {
    Ok(match value {
        Text(text) => text.clone(),
        Value::Null | Value::Bool(_) | Value::Int(_) => value.to_string().into(),
        Value::Float(float) => numbers::float_text(*float).into(),
        Value::Path(path) if path.is_unknown() => return Err(Fault::unknown_name()),
        Value::Path(path) => path.to_string().into(),
        _ => return Err(Fault::unsupported(format!("string({})", value.type_name()), [value])),
    })
}

/// What `$(value)` adds to a path. A string stays one segment, even if it holds a slash.
pub(crate) fn append_to_path(builder: &mut PathBuilder, value: &Value, work: &mut Work<'_>) -> Outcome<()> {
    if let Value::Path(path) = work.keep(value.clone())? {
        builder.append(&path);
    } else {
        builder.push(to_text(value)?);
    }
    Ok(())
}

fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).map(|c| c.to_ascii_uppercase()).collect()
}

fn checksum(algorithm: &Crc<u32>, bytes: &[u8]) -> Vec<u8> {
    algorithm.checksum(bytes).to_le_bytes().into()
}

fn hash(input: &[Value], work: &mut Work<'_>, digest: fn(&[u8]) -> Vec<u8>) -> Option<Outcome> {
    let bytes = match input {
        [Text(text)] => text.as_bytes(),
        [Bytes(bytes)] => bytes,
        _ => return None,
    };
    Some(work.spend(bytes.len()).map(|()| Bytes(digest(bytes).into())))
}

fn parse_path(text: &str, work: &mut Work<'_>) -> Outcome {
    let invalid = |reason| Fault::error(format!("Invalid Path Template {}. {reason}.", shorten(text)));
    let mut path = PathBuilder::default();
    for segment in text.strip_prefix('/').unwrap_or(text).split('/') {
        work.spend(segment.len() + size_of::<Value>())?;
        if segment.is_empty() {
            return Err(invalid("Empty segment is not allowed"));
        } else if let Some(variable) = segment.strip_prefix('{') {
            let variable = variable.strip_suffix('}').ok_or_else(|| invalid("The capture segment is not closed"))?;
            path.push_variable(&variable.split('=').next().unwrap_or_default().into(), None);
        } else {
            path.push(decode_segment(segment));
        }
    }
    Ok(Value::Path(path.finish()))
}

/// A variable that the map does not name is dropped.
fn bind(path: &Path, values: &Map, work: &mut Work<'_>) -> Outcome {
    if path.is_unknown() {
        return Err(Fault::unknown_name());
    }
    let mut bound = PathBuilder::default();
    for (index, segment) in path.as_slice().iter().enumerate() {
        let Some(name) = path.variable_at(index).and_then(|variable| variable.name.as_ref()) else {
            bound.push(segment.clone());
            continue;
        };
        match values.get(name).map(|value| work.keep(value.clone())).transpose()? {
            Some(Value::Path(inner)) => bound.append(&inner),
            Some(value) => bound.push_variable(name, Some(to_text(&value)?)),
            None => {}
        }
    }
    Ok(Value::Path(bound.finish()))
}
