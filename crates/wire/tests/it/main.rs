//! Firestore's messages through JSON and protobuf, whole and damaged.

#![cfg(test)]

use firebowl_wire::v1::CommitRequest;
use firebowl_wire::{Document, Value};
use prost::Message;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::{Value as Json, json};

fn document() -> Json {
    let values = json!([
        {"nullValue": null}, {"booleanValue": false}, {"integerValue": "-9223372036854775808"},
        {"doubleValue": "NaN"}, {"doubleValue": "-Infinity"}, {"doubleValue": 5e-324},
        {"timestampValue": "0001-01-01T00:00:00Z"}, {"timestampValue": "9999-12-31T23:59:59.999999Z"},
        {"timestampValue": "1969-12-31T23:59:59.500Z"}, {"stringValue": "\0é😀"}, {"bytesValue": "AP8="},
        {"referenceValue": "projects/p/databases/d/documents/c/a"}, {"mapValue": {}},
        {"geoPointValue": {"latitude": -90.0, "longitude": 0.0}}, {"mapValue": {"fields": {"a": {"arrayValue": {}}}}},
    ]);
    let vector =
        json!({"__type__": {"stringValue": "__vector__"}, "value": {"arrayValue": {"values": [{"doubleValue": 1.5}]}}});
    let fields = json!({"all": {"arrayValue": {"values": values}}, "vector": {"mapValue": {"fields": vector}}});
    json!({"name": "projects/p/databases/d/documents/c/a", "fields": fields, "updateTime": "2024-05-01T12:00:00Z"})
}

#[test]
fn every_type_survives_json_and_protobuf() {
    let sent = json!({"database": "projects/p/databases/d", "writes": [{"update": document()}, {"verify": "name"}]});
    let bytes = serde_json::from_value::<CommitRequest>(sent.clone()).unwrap().encode_to_vec();
    assert_eq!(serde_json::to_value(CommitRequest::decode(&*bytes).unwrap()).unwrap(), sent);
}

#[test]
fn other_spellings_are_read_and_written_in_the_usual_one() {
    for (sent, usual) in [
        (r#"{"integer_value":7}"#, r#"{"integerValue":"7"}"#),
        (r#"{"doubleValue":"-0"}"#, r#"{"doubleValue":-0.0}"#),
        (r#"{"nullValue":"NULL_VALUE"}"#, r#"{"nullValue":null}"#),
        (r#"{"bytesValue":"_-8"}"#, r#"{"bytesValue":"/+8="}"#),
        (
            r#"{"timestampValue":"2024-01-01T01:00:00.123456789+01:00"}"#,
            r#"{"timestampValue":"2024-01-01T00:00:00.123456Z"}"#,
        ),
    ] {
        assert_eq!(serde_json::to_string(&serde_json::from_str::<Value>(sent).unwrap()).unwrap(), usual);
    }
}

#[test]
fn a_damaged_document_is_refused_or_survives_a_round_trip() {
    let (mut random, text) = (Xoshiro256PlusPlus::seed_from_u64(0), document().to_string().into_bytes());
    let (binary, mut accepted) = (serde_json::from_slice::<Document>(&text).unwrap().encode_to_vec(), 0);
    for original in [&text, &binary].repeat(4000) {
        let mut bytes = original.clone();
        for _ in 0..random.random_range(1..4) {
            let (place, source) = (random.random_range(0..bytes.len()), random.random_range(0..bytes.len()));
            match random.random_range(0..4) {
                0 => bytes[place] = random.random(),
                1 => bytes[place] = bytes[source],
                2 => bytes.insert(place, bytes[source]),
                _ => _ = bytes.remove(place),
            }
        }
        let read = serde_json::from_slice(&bytes).ok().or_else(|| Document::decode(&*bytes).ok());
        let Some((fields, read)) = read.and_then(|it: Document| Some((it.contents.parse().ok()?, it))) else {
            continue;
        };
        let json = serde_json::to_string(&Document { create_time: None, update_time: None, ..read }).unwrap();
        assert_eq!(serde_json::from_str::<Document>(&json).unwrap().contents.parse(), Ok(fields));
        accepted += 1;
    }
    assert!(accepted > 100, "only {accepted} were accepted");
}

#[test]
fn deep_nesting_is_an_error_and_not_a_stack_overflow() {
    let error = serde_json::from_str::<Value>(&r#"{"arrayValue":{"values":["#.repeat(100_000)).unwrap_err();
    assert!(error.to_string().contains("recursion limit"), "{error}");
    let nested = [9, 1].repeat(5000).into_iter().rev().fold(Vec::new(), |inner, tag| {
        let mut outer = Vec::new();
        firebowl_firestore::proto::put_bytes(&mut outer, tag, &inner);
        outer
    });
    assert!(Value::decode(&*nested).unwrap().parse().unwrap_err().message.contains("20 levels"));
}
