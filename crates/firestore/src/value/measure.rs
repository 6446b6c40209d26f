//! The limits on a whole document, with sizes counted as Firebase's "Storage size calculations" page does.

use super::{Map, Value};
use crate::path::split_reference;
use crate::{DatabaseName, Error, Result, limits, require};

const DOCUMENT_OVERHEAD: usize = 32;
const NAME_OVERHEAD: usize = 16;

pub(crate) fn check_document(database: &DatabaseName, path: &str, fields: Map<'_>) -> Result<()> {
    let mut size = name_size(path) + DOCUMENT_OVERHEAD;
    for (property, value) in fields.iter() {
        size += property.len() + 1 + measure(value, Place { property, path_size: property.len(), depth: 0 })?;
    }
    require!(
        size <= limits::DOCUMENT_SIZE,
        "Document '{}' cannot be written because its size ({} bytes) exceeds the maximum allowed size of {} bytes.",
        database.document_name(path),
        with_commas(size),
        with_commas(limits::DOCUMENT_SIZE),
    );
    Ok(())
}

#[derive(Clone, Copy)]
struct Place<'a> {
    property: &'a str,
    path_size: usize,
    depth: usize,
}

fn measure(value: Value<'_>, place: Place<'_>) -> Result<usize> {
    let Place { property, path_size, depth } = place;
    let sized = |length: usize| {
        let limit = limits::VALUE_SIZE;
        require!(length <= limit, "The value of property \"{property}\" is longer than {limit} bytes.");
        Ok(length)
    };
    let inner = Place { depth: depth + 1, ..place };
    match value {
        Value::Null | Value::Boolean(_) => Ok(1),
        Value::Integer(_) | Value::Double(_) | Value::Timestamp(_) => Ok(8),
        Value::GeoPoint { .. } => Ok(16),
        Value::String(text) => Ok(sized(text.len())? + 1),
        Value::Bytes(bytes) => sized(bytes.len()),
        Value::Reference(name) => Ok(name_size(split_reference(name)?.1)),
        Value::Vector(_) => Ok(8 * value.as_vector().map_or(0, Iterator::count)),
        Value::Array(_) | Value::Map(_) if depth >= limits::NESTING => Err(too_deep(property)),
        Value::Array(array) => array.iter().try_fold(0, |size, item| {
            require!(!matches!(item, Value::Array(_)), "Cannot convert an array value in an array value.");
            require!(!matches!(item, Value::Vector(_)), "Cannot convert a vector value in an array value.");
            Ok(size + measure(item, inner)?)
        }),
        Value::Map(map) => map.iter().try_fold(0, |size, (name, value)| {
            let (path_size, limit) = (path_size + 1 + name.len(), limits::FIELD_PATH_SIZE);
            require!(
                path_size <= limit,
                "Property {property} contains an invalid nested entity. A field path is longer than {limit} bytes."
            );
            Ok(size + name.len() + 1 + measure(value, Place { path_size, ..inner })?)
        }),
    }
}

pub(super) fn too_deep(property: &str) -> Error {
    let limit = limits::NESTING;
    Error::invalid(format!(
        "Property {property} contains an invalid nested entity. Maps and arrays may nest {limit} levels deep."
    ))
}

fn name_size(path: &str) -> usize {
    path.len() + 1 + NAME_OVERHEAD
}

fn with_commas(number: usize) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", with_commas(number / 1000), number % 1000) }
}
