//! Loading the file of composite indexes.

use crate::support::{Folder, assert_has};

const CONFIG: (&str, &str) = ("firebase.json", r#"{"firestore": {"indexes": "indexes.json"}}"#);
const GOOD: &str = r#"{
  // As `firebase init` writes it.
  "indexes": [],
  "fieldOverrides": [],
}"#;

#[test]
fn a_bad_file_is_a_warning_and_under_strict_an_error() {
    let cases = [
        (None, "indexes.json does not exist"),
        (Some("{\n\"indexes\": ["), "indexes.json:2:"),
        (Some(r#"{"indexes": [{"fields": 1}]}"#), ""),
    ];
    for (text, cause) in cases {
        let folder = Folder::with(&[CONFIG]);
        text.into_iter().for_each(|text| folder.write("indexes.json", text));
        for (flag, status, label) in [("--fresh", 0, "warning"), ("--strict", 2, "error")] {
            let ended = folder.run(&["exec", flag, "--port", "0", "--", "true"]);
            assert_eq!(ended.status, status);
            assert_has(&ended.stderr, &format!("{label}: cannot load the Firestore indexes: {cause}"));
        }
    }
}

#[test]
fn the_file_is_loaded_on_each_save_even_if_it_was_missing() {
    let folder = Folder::with(&[CONFIG]);
    let mut run = folder.dev(&[]);
    folder.write("indexes.json", GOOD);
    run.stderr.wait_for("Reloaded indexes.json");
    folder.write("indexes.json", "{");
    assert_has(&run.stderr.wait_for("keeping the last good indexes"), "indexes.json:1:");
}
