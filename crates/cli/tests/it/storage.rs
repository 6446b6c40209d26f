//! The folder's Storage rules: at start-up, on each save, and for `rules check`.

use crate::support::{Folder, OPEN_RULES, Run, assert_has, request};

const CONFIG: (&str, &str) = ("firebase.json", r#"{"storage": {"rules": "storage.rules"}}"#);

fn rules(condition: &str) -> String {
    format!(
        "rules_version = '2';\nservice firebase.storage {{\n\
         match /b/{{bucket}}/o/{{name=**}} {{ allow read, write: if {condition}; }}\n}}"
    )
}

/// The status of a signed-out upload.
fn upload(run: &Run, bucket: &str) -> u16 {
    request(&run.host("storage"), &format!("POST /v0/b/{bucket}/o?name=a.txt"), &[], "text").status
}

#[test]
fn rules_that_are_missing_broken_or_for_firestore_stop_start_up() {
    let broken = rules("1 +");
    for (file, status, expected) in [
        (("other", ""), 2, "correct \"storage.rules\" in firebase.json"),
        (("storage.rules", broken.as_str()), 1, "storage.rules:3"),
        (("storage.rules", OPEN_RULES), 1, "must say `service firebase.storage`"),
    ] {
        let ended = Folder::with(&[CONFIG, file]).run(&["exec", "--port", "0", "--", "echo", "ran"]);
        assert_eq!((ended.status, ended.stdout.as_str()), (status, ""));
        assert_has(&ended.stderr, expected);
    }
}

#[test]
fn a_save_takes_effect_and_a_bad_one_keeps_the_last_good_rules() {
    let folder = Folder::with(&[CONFIG, ("storage.rules", &rules("true"))]);
    let mut run = folder.dev(&[]);
    assert_eq!(upload(&run, "pics"), 200);

    folder.write("storage.rules", &rules("request.auth != null"));
    run.stderr.wait_for("Reloaded storage.rules");
    assert_eq!([upload(&run, "pics"), upload(&run, "other.appspot.com")], [403, 403]);
    run.stderr.wait_for("storage.rules:3");

    folder.write("storage.rules", &rules("true &&"));
    run.stderr.wait_for("storage.rules does not compile; keeping the last good rules");
    assert_eq!(upload(&run, "pics"), 403);
}

#[test]
fn each_bucket_of_an_array_has_its_own_rules() {
    let config = r#"{"storage": [{"bucket": "pics", "rules": "a.rules"}, {"bucket": "films", "rules": "b.rules"}]}"#;
    let closed = rules("false");
    let folder = Folder::with(&[("firebase.json", config), ("a.rules", &closed), ("b.rules", &closed)]);
    let mut run = folder.dev(&[]);
    folder.write("b.rules", &rules("true"));
    run.stderr.wait_for("Reloaded b.rules for the bucket films");
    assert_eq!(["pics", "films", "songs"].map(|bucket| upload(&run, bucket)), [403, 200, 403]);
    assert_has(&run.stop().stderr, "Other buckets have rules and this one has none");
}

#[test]
fn check_without_a_file_takes_the_storage_rules_too() {
    let config = r#"{"firestore": {"rules": "a.rules"}, "storage": {"rules": "b.rules"}}"#;
    let folder = Folder::with(&[("firebase.json", config), ("a.rules", OPEN_RULES), ("b.rules", &rules("nobody"))]);
    let ended = folder.run(&["rules", "check"]);
    assert_eq!(ended.status, 1);
    assert_has(&ended.stderr, "a.rules: 0 errors");
    assert_has(&ended.stderr, "b.rules: 1 error");
}
