//! Masks, transforms, preconditions and field paths.

use firebowl_firestore::{
    Code, Doc, FieldPath, FieldTransform, Operation, OwnedValue, Precondition, Result, Staged, Transform, Write,
};
use serde_json::{Value as Json, json};

use crate::model::{Data, Mirror, Val, database, delete, field, set};

/// What `writes` leave at `c/a`, which was stored at time 11.
pub(crate) fn stage(stored: Json, writes: &[Write]) -> Result<Option<Doc>> {
    let mut mirror = Mirror::new();
    mirror.commit(vec![("c/a".into(), stored.is_object().then(|| stored.into()))]);
    let staged = Staged::new(&database(), mirror.store(), writes, 50, 40)?;
    let after = staged.after("c/a").flatten().cloned();
    staged.failure.map_or(Ok(after), Err)
}

pub(crate) fn patch(sent: Json, mask: &[&str], transforms: &[(&str, Transform)]) -> Write {
    let transforms = transforms.iter().map(|(name, it)| FieldTransform { field: field(name), transform: it.clone() });
    let (fields, mask) = (Data::from(sent).parse().unwrap(), Some(mask.iter().copied().map(field).collect()));
    Write { operation: Operation::Update { fields, mask, transforms: transforms.collect() }, ..delete("c/a") }
}

fn fields_after(stored: Json, write: Write) -> Data {
    stage(stored, &[write]).unwrap().unwrap().fields().into()
}

#[test]
fn a_mask_copies_or_removes_only_its_fields() {
    for (sent, mask, expected) in [
        (json!({"a": 5, "z": 5}), &["a"][..], json!({"a": 5, "m": {"x": 1, "y": 2}})),
        (json!({}), &["a", "m.x", "none.x"], json!({"m": {"y": 2}})),
        (json!({}), &["a.x", "m.x", "m.y"], json!({"a": 1, "m": {}})),
        (json!({"a": {"x": 3}}), &["a.x", "m"], json!({"a": {"x": 3}})),
        (json!({"m": {"z": 3}}), &["m.z", "m", "m", "m.y"], json!({"a": 1, "m": {"z": 3}})),
        (json!({"m.x": 3}), &["`m.x`"], json!({"a": 1, "m": {"x": 1, "y": 2}, "m.x": 3})),
    ] {
        let stored = json!({"a": 1, "m": {"x": 1, "y": 2}});
        assert_eq!(fields_after(stored, patch(sent, mask, &[])), expected.into(), "{mask:?}");
    }
}

#[test]
fn transforms_compute_from_the_stored_value() {
    use Transform::*;
    type Kind = fn(OwnedValue) -> Transform;
    let table: [(Json, Kind, Json, Json); _] = [
        (json!(1), Increment, json!(2), json!(3)),
        (json!(1), Increment, json!(2.0), json!(3.0)),
        (json!("1"), Increment, json!(2), json!(2)),
        (json!(i64::MAX), Increment, json!(1), json!(i64::MAX)),
        (json!(i64::MIN), Increment, json!(-1), json!(i64::MIN)),
        (json!(3), Maximum, json!(3.0), json!(3)),
        (json!(3), Maximum, json!(3.5), json!(3.5)),
        (json!(3), Maximum, json!("NaN"), json!("NaN")),
        (json!("NaN"), Maximum, json!(3), json!("NaN")),
        (json!(0.0), Minimum, json!(-0.0), json!(0.0)),
        (json!(3), Minimum, json!(2), json!(2)),
        (json!([1, 1, "NaN"]), AppendMissing, json!([1.0, "NaN", 2, 2.0]), json!([1, 1, "NaN", 2])),
        (json!(7), AppendMissing, json!([null]), json!([null])),
        (json!([1, 2, 1.0, null, {"x": 1}]), RemoveAll, json!([1, null, {"x": 1.0}]), json!([2])),
        (json!(7), RemoveAll, json!([7]), json!([])),
    ];
    for (stored, kind, operand, expected) in table {
        let write = patch(json!({}), &[], &[("m.x", kind(Val::from(operand.clone()).owned()))]);
        let after = fields_after(json!({"m": {"x": stored}}), write);
        assert_eq!(after.get("m.x"), Some(&expected.into()), "{stored} with {operand}");
    }
    let stamped = fields_after(json!({"m": 1}), patch(json!({}), &[], &[("m.x", RequestTime)]));
    assert_eq!(stamped.get("m.x"), Some(&Val::Timestamp(40)));
}

#[test]
fn preconditions_fail_with_productions_codes() {
    use Precondition::*;
    for (precondition, when_present, when_absent) in [
        (Exists(true), None, Some(Code::NotFound)),
        (Exists(false), Some(Code::AlreadyExists), None),
        (UpdateTime(11), None, Some(Code::FailedPrecondition)),
        (UpdateTime(0), Some(Code::FailedPrecondition), None),
    ] {
        for operation in [patch(json!({}), &[], &[]).operation, Operation::Delete, Operation::Verify] {
            let writes = [Write { operation, precondition: Some(precondition), ..delete("c/a") }];
            let codes = [json!({}), Json::Null].map(|stored| stage(stored, &writes).err().map(|error| error.code));
            assert_eq!(codes, [when_present, when_absent], "{writes:?}");
        }
    }
}

#[test]
fn only_a_change_moves_a_documents_times() {
    let put = |value| set("c/a", &json!({ "a": value }).into());
    for (writes, times) in [(vec![put(1)], (11, 11)), (vec![put(2)], (11, 50)), (vec![delete("c/a"), put(2)], (50, 50))]
    {
        let doc = stage(json!({"a": 1}), &writes).unwrap().unwrap();
        assert_eq!((doc.create_time(), doc.update_time()), times);
    }
}

#[test]
fn field_paths_are_read_and_written_with_quotes() {
    for (text, segments) in [("a.b_1", &["a", "b_1"][..]), ("`a.b`.`1`", &["a.b", "1"]), (r"`\`\\é`", &[r"`\é"])] {
        assert!(field(text).segments().iter().map(|name| &**name).eq(segments.iter().copied()), "{text}");
        assert_eq!(field(text).to_string(), text);
    }
    for text in ["", ".", "a.", "a..b", "1a", "a-b", "``", "`a", "`a`b", "`a\\", "__x__", "a.__name__"] {
        assert_eq!(FieldPath::parse(text).unwrap_err().code, Code::InvalidArgument, "{text}");
    }
}
