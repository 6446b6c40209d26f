use std::io::{self, Read};
use std::sync::Arc;

use firebowl_storage::*;

use crate::{Bytes, content, key, put, store_of};

fn update(store: &Store, patch: Patch) -> Result<Store> {
    store.apply(Change::Update { key: key("a"), conditions: Conditions::default(), patch }, 8)
}

fn delete(store: &Store) -> Result<Store> {
    store.apply(Change::Delete { key: key("a"), conditions: Conditions::default() }, 9)
}

#[test]
fn content_has_the_standard_checksums_and_reads_in_ranges() {
    let content = content(&Arc::new(Bytes(b"123456789")));
    assert_eq!(content.checksums.md5.as_deref(), Some("JfnnlDI7RTiF9RgfG2JNCw=="));
    assert_eq!(content.checksums.crc32c.as_deref(), Some("4waSgw=="));
    assert_eq!(io::read_to_string(content.reader(0..2).chain(content.reader(7..99))).unwrap(), "1289");
    let wrong = Checksums { md5: None, crc32c: Some("AAAAAA==".into()) };
    assert!(content.checksums.verify(&wrong).unwrap_err().message.starts_with("Provided CRC32C"));
}

#[test]
fn preconditions() {
    let (store, none) = (store_of(["a"]), Conditions::default());
    for (name, conditions, refusal) in [
        ("a", Conditions { generation_match: Some(7), metageneration_match: Some(1), ..none }, None),
        ("a", Conditions { generation_match: Some(0), ..none }, Some(Code::ConditionNotMet)),
        ("a", Conditions { metageneration_match: Some(2), ..none }, Some(Code::ConditionNotMet)),
        ("a", Conditions { generation_not_match: Some(0), ..none }, None),
        ("a", Conditions { generation_not_match: Some(7), ..none }, Some(Code::NotModified)),
        ("a", Conditions { metageneration_not_match: Some(1), ..none }, Some(Code::NotModified)),
        ("new", Conditions { generation_match: Some(0), ..none }, None),
        ("new", Conditions { generation_match: Some(7), ..none }, Some(Code::ConditionNotMet)),
        ("new", Conditions { generation_not_match: Some(7), ..none }, Some(Code::ConditionNotMet)),
    ] {
        let outcome = store.apply(put(name, conditions), 8);
        assert_eq!(outcome.err().map(|error| error.code), refusal, "{name} {conditions:?}");
    }
}

#[test]
fn generations_rise_even_if_the_clock_goes_back() {
    let versions = |store: &Store| store.get(&key("a")).map(|object| (object.generation, object.metageneration));
    let store = update(&store_of(["a"]), Patch::default()).unwrap();
    assert_eq!(versions(&store), Some((7, 2)));
    assert_eq!(versions(&store.apply(put("a", Conditions::default()), 3).unwrap()), Some((8, 1)));
}

#[test]
fn a_blob_lives_while_any_state_names_it() {
    let (blob, conditions) = (Arc::new(Bytes(b"x")), Conditions::default());
    let change = Change::Put { key: key("a"), conditions, content: content(&blob), metadata: Metadata::default() };
    let earlier = Store::default().apply(change, 1).unwrap();
    let later = delete(&earlier).unwrap();
    assert_eq!(Arc::strong_count(&blob), 2);
    drop(earlier);
    assert_eq!(Arc::strong_count(&blob), 1);
    assert_eq!(delete(&later).unwrap_err().code, Code::NotFound);
}

#[test]
fn refusals_name_their_cause() {
    let (store, none) = (store_of(["a"]), Patch::default);
    let held = update(&store, Patch { holds: [(Hold::Temporary, true)].into(), ..none() }).unwrap();
    let large = Patch { custom: [("k".into(), Some("v".repeat(8192)))].into(), ..none() };
    let two_lines = Patch { fields: [(Field::ContentType, Some("a\r\nb".into()))].into(), ..none() };
    let create = |name: &str| Change::CreateBucket { name: name.into(), project: None, patch: BucketPatch::default() };
    let remove = Change::DeleteBucket { name: "bucket".into(), conditions: Conditions::default() };
    let removed = Store::default().apply(remove.clone(), 1).unwrap();
    for (error, cause) in [
        (Key::new("bucket", "..").err(), "may not be . or .."),
        (Key::new("bucket", &"é".repeat(513)).err(), "1024 bytes"),
        (update(&store, large).err(), "8193 bytes"),
        (update(&store, two_lines).err(), "contentType holds a control character"),
        (delete(&held).err(), "under a hold"),
        (held.apply(put("a", Conditions::default()), 9).err(), "under a hold"),
        (store.apply(create("bucket"), 9).err(), "already exists"),
        (store.apply(create("Upper"), 9).err(), "Invalid bucket name"),
        (store.apply(remove, 9).err(), "not empty"),
        (removed.apply(put("a", Conditions::default()), 9).err(), "was deleted"),
    ] {
        assert!(error.as_ref().is_some_and(|error| error.message.contains(cause)), "{cause}: {error:?}");
    }
}
