//! The folder's rules: at start-up, on each save, and in the terminal.

use crate::support::{Folder, OPEN_RULES, Run, assert_has, request};

const CONFIG: (&str, &str) = ("firebase.json", r#"{"firestore": {"rules": "firestore.rules"}}"#);

fn rules(condition: &str) -> String {
    OPEN_RULES.replace("if true", &format!("if {condition}"))
}

/// The status of a signed-out write.
fn write(run: &Run, project: &str, database: &str) -> u16 {
    let line = format!("PATCH /v1/projects/{project}/databases/{database}/documents/notes/a");
    request(&run.host("firestore"), &line, &["Content-Type: application/json"], r#"{"fields": {}}"#).status
}

#[test]
fn with_no_rules_access_is_open() {
    let folder = Folder::empty();
    assert_eq!(write(&folder.dev(&[]), "p", "(default)"), 200);
}

#[test]
fn broken_rules_stop_start_up() {
    for source in [rules("request.auth !="), String::new()] {
        let folder = Folder::with(&[CONFIG, ("firestore.rules", &source)]);
        let ended = folder.run(&["exec", "--port", "0", "--", "echo", "ran"]);
        assert_eq!((ended.status, ended.stdout.as_str()), (1, ""));
        assert_has(&ended.stderr, "firestore.rules does not compile, so nothing was started");
        assert_has(&ended.stderr, if source.is_empty() { "firestore.rules:1" } else { "firestore.rules:5" });
    }
}

#[test]
fn a_save_takes_effect_and_a_bad_one_keeps_the_last_good_rules() {
    let folder = Folder::with(&[CONFIG, ("firestore.rules", OPEN_RULES)]);
    let mut run = folder.dev(&[]);
    assert_eq!(write(&run, "p", "(default)"), 200);

    folder.write("firestore.rules", &rules("false"));
    run.stderr.wait_for("Reloaded firestore.rules");
    assert_eq!([write(&run, "p", "(default)"), write(&run, "new-project", "(default)")], [403, 403]);

    folder.write("firestore.rules", &rules("true &&"));
    run.stderr.wait_for("firestore.rules does not compile; keeping the last good rules");
    run.stderr.wait_for("firestore.rules:5");
    assert_eq!(write(&run, "p", "(default)"), 403);

    fs_err::remove_file(folder.path("firestore.rules")).unwrap();
    run.stderr.wait_for("firestore.rules does not exist; keeping the last good rules");
    assert_eq!(write(&run, "p", "(default)"), 403);

    folder.write("firestore.rules", OPEN_RULES);
    run.stderr.wait_for("Reloaded firestore.rules");
    assert_eq!(write(&run, "p", "(default)"), 200);
}

#[test]
fn a_denial_is_printed_once() {
    let folder = Folder::with(&[CONFIG, ("firestore.rules", &rules("request.auth != null"))]);
    let run = folder.dev(&[]);
    assert_eq!(write(&run, "p", "(default)"), 403);
    let said = run.stop().stderr;
    assert_eq!(said.lines().filter(|line| line.starts_with("denied:")).count(), 1, "{said}");
    assert!(!said.contains("repeated"), "{said}");
    for part in ["notes/a", "firestore.rules:5", "request.auth != null"] {
        assert_has(&said, part);
    }
}

#[test]
fn each_database_of_an_array_has_its_own_rules() {
    let config = r#"{"firestore": [
      {"database": "(default)", "rules": "main.rules"}, {"database": "ledger", "rules": "ledger.rules"}
    ]}"#;
    let closed = rules("false");
    let folder = Folder::with(&[("firebase.json", config), ("main.rules", &closed), ("ledger.rules", &closed)]);
    let mut run = folder.dev(&[]);
    assert_eq!(["(default)", "ledger"].map(|database| write(&run, "p", database)), [403, 403]);
    folder.write("ledger.rules", OPEN_RULES);
    run.stderr.wait_for("Reloaded ledger.rules for the database ledger");
    assert_eq!(["(default)", "ledger"].map(|database| write(&run, "p", database)), [403, 200]);
}
