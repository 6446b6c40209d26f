//! Each limit, at its edge and one past it.

use firebowl_firestore::{Catalog, Code, Doc, DocumentPath, FieldPath, Operator, Result, Transform};
use serde_json::{Value as Json, json};

use crate::model::{Ask, Data, Val, Where, set};
use crate::writes::{patch, stage};

#[track_caller]
fn check<T>(most: usize, refusal: &str, attempt: impl Fn(usize) -> Result<T>) {
    assert_eq!(attempt(most).err(), None);
    let error = attempt(most + 1).err().expect("it is over the limit");
    assert!(error.code == Code::InvalidArgument && error.message.contains(refusal), "{error}");
}

fn store(data: Json) -> Result<Option<Doc>> {
    stage(Json::Null, &[set("c/a", &data.into())])
}

fn filtered(filters: impl IntoIterator<Item = Where>) -> Result<()> {
    Ask { filter: Some(Where::And(filters.into_iter().collect())), ..Ask::of("c") }.query().map(drop)
}

fn among(operator: Operator, count: usize) -> Where {
    Where::Field("a", operator, json!(Vec::from_iter(0..count)).into())
}

#[test]
fn names_and_documents() {
    let text = |length| "x".repeat(length);
    check(1500, "1500 bytes", |n| DocumentPath::parse(&format!("c/{}", text(n))));
    check(100, "100 elements", |n| DocumentPath::parse(&vec!["c/a"; n].join("/")));
    check(1500, "1500 bytes", |n| FieldPath::parse(&format!("a.{}", text(n - 2))));
    check(1500, "1500 bytes", |n| store(json!({"a": {text(n - 2): 1}})));
    check(1_048_487, "1048487 bytes", |n| store(json!({"a": text(n)})));
    // The name takes 20 bytes, the document 32, and each field 3 besides its text.
    check(1_048_576, "1,048,576 bytes", |n| store(json!({"a": text(1000), "b": text(n - 1058)})));
    check(20, "20 levels", |n| store((0..=n).fold(json!(1), |inner, _| json!({"a": inner}))));
    check(2048, "2048 dimensions", |n| Data([("a".into(), Val::Vector(vec![1.0; n]))].into()).parse());
    check(40_000, "index entries", |n| {
        Catalog::default().check_entries(&store(json!({"a": Vec::from_iter(2..n)}))?.unwrap())
    });
    check(500, "500 field transforms", |n| {
        stage(Json::Null, &vec![patch(json!({}), &[], &[("a", Transform::RequestTime)]); n])
    });
    for path in ["c/__x__", "__x__/a", "c/..", "c//a", "c", "c/__id0__"] {
        assert_eq!(DocumentPath::parse(path).unwrap_err().code, Code::InvalidArgument, "{path}");
    }
}

#[test]
fn queries() {
    use Operator::*;
    let names = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k"];
    check(30, "30 comparison values", |n| filtered([among(In, n)]));
    check(15, "disjunctions", |n| filtered([among(In, n), among(ArrayContainsAny, 2)]));
    check(10, "10 comparison values", |n| filtered([among(NotIn, n)]));
    check(1, "Only a single", |n| filtered(vec![among(NotEqual, 1); n]));
    check(1, "ARRAY_CONTAINS", |n| filtered(vec![among(ArrayContains, 1); n]));
    check(100, "100 filters", |n| filtered(vec![among(Equal, 1); n]));
    check(10, "inequality fields", |n| filtered(names[..n].iter().map(|it| Where::Field(it, Less, Val::Integer(1)))));
}

#[test]
fn a_small_request_cannot_multiply_a_large_value() {
    let large = || json!({"a": "x".repeat(1_000_000)});
    check(68, "Transaction too big", |n| stage(large(), &vec![patch(json!({"b": 1}), &["b"], &[]); n]));
    let union = ("a", Transform::AppendMissing(Val::Array(Vec::new()).owned()));
    let error = stage(json!({"a": ["x".repeat(1_000_000)]}), &[patch(json!({}), &[], &vec![union; 500])]).unwrap_err();
    assert!(error.message.starts_with("Transaction too big"), "{error}");
    let operand = Where::Field("b", Operator::Equal, Val::Bytes(vec![9; 9_000_000]));
    let error = filtered([operand, among(Operator::In, 30)]).unwrap_err();
    assert!(error.message.contains("too large for its 30 disjunctions"), "{error}");
}
