//! The folder's Realtime Database rules: each form of the section, at start-up and on each save.

use crate::support::{Folder, Run, assert_has, request};

const CONFIG: (&str, &str) = ("firebase.json", r#"{"database": {"rules": "database.rules.json"}}"#);
const RC: (&str, &str) = (
    ".firebaserc",
    r#"{"projects": {"default": "shop"}, "targets": {"shop": {"database": {"games": ["chess", "go"]}}}}"#,
);
const OPEN: &str = r#"{"rules": {".write": true}}"#;
const CLOSED: &str = "{\"rules\": {\n\".write\": \"auth != null\"\n}}";
const BROKEN: &str = "{\"rules\": {\n\".write\": \"auth !=\"\n}}";

/// The status of a signed-out write.
fn write(run: &Run, instance: &str) -> u16 {
    request(&run.host("database"), &format!("PUT /note.json?ns={instance}"), &[], "1").status
}

#[test]
fn each_form_guards_its_instances() {
    for (section, expected) in [
        ("{}", [200, 200, 200, 200]),
        (r#"{"rules": "closed.json"}"#, [401, 401, 401, 401]),
        (r#""part.json""#, [401, 401, 401, 401]),
        (r#"{"instance": "chess", "rules": "closed.json"}"#, [200, 200, 401, 200]),
        (r#"[{"instance": "shop-default-rtdb", "rules": "closed.json"}]"#, [401, 401, 200, 200]),
        (r#"[{"target": "games", "rules": "open.json"}, {"rules": "closed.json"}]"#, [401, 401, 200, 200]),
    ] {
        let config = format!(r#"{{"database": {section}}}"#);
        let part = ("part.json", r#"{"rules": "closed.json"}"#);
        let folder =
            Folder::with(&[("firebase.json", &config), RC, part, ("open.json", OPEN), ("closed.json", CLOSED)]);
        let run = folder.dev(&[]);
        assert_eq!(["shop-default-rtdb", "shop", "chess", "go"].map(|name| write(&run, name)), expected, "{section}");
    }
}

#[test]
fn a_mistake_that_would_leave_rules_unused_stops_start_up() {
    for (section, status, expected) in [
        (r#"{"rule": "open.json"}"#, 2, r#"did you mean "rules""#),
        (r#"[{"instances": "go", "rules": "open.json"}]"#, 2, r#"did you mean "instance""#),
        (r#"[{"instance": "https://go.firebaseio.com", "rules": "open.json"}]"#, 2, "which is not an instance"),
        (r#"[{"target": "nothing", "rules": "open.json"}]"#, 2, "does not map to an instance of shop"),
        (r#"[{"instance": "go", "rules": "a"}, {"target": "games", "rules": "b"}]"#, 2, "go a second time"),
        (r#""open.json""#, 2, r#"{ "rules": "open.json" }"#),
        (r#"{"rules": "missing.json"}"#, 2, r#"correct "database.rules" in firebase.json"#),
        (r#"{"rules": "broken.json"}"#, 1, "broken.json:2"),
    ] {
        let config = format!(r#"{{"database": {section}}}"#);
        let folder = Folder::with(&[("firebase.json", &config), RC, ("open.json", OPEN), ("broken.json", BROKEN)]);
        let ended = folder.run(&["exec", "--port", "0", "--", "echo", "ran"]);
        assert_eq!((ended.status, ended.stdout.as_str()), (status, ""), "{section}");
        assert_has(&ended.stderr, expected);
    }
}

#[test]
fn the_usual_file_is_assumed_only_without_a_firebase_json() {
    let folder = Folder::with(&[("database.rules.json", CLOSED)]);
    assert_eq!(write(&folder.dev(&[]), "shop"), 401);
    folder.write("firebase.json", r#"{"emulators": {"database": {}}}"#);
    let run = folder.dev(&[]);
    assert_eq!(write(&run, "shop"), 200);
    let said = run.stop().stderr;
    assert_has(&said, "database.rules.json is not used");
    assert_has(&said, "Realtime Database access is open to everyone");
}

#[test]
fn a_save_takes_effect_and_a_bad_one_keeps_the_last_good_rules() {
    let folder = Folder::with(&[CONFIG, RC, ("database.rules.json", OPEN)]);
    let mut run = folder.dev(&[]);
    assert_eq!(write(&run, "shop"), 200);

    folder.write("database.rules.json", CLOSED);
    run.stderr.wait_for("Reloaded database.rules.json");
    assert_eq!(write(&run, "shop"), 401);
    run.stderr.wait_for("database.rules.json:2");

    folder.write("database.rules.json", BROKEN);
    run.stderr.wait_for("database.rules.json does not compile; keeping the last good rules");
    assert_eq!(write(&run, "shop"), 401);
}

#[test]
fn an_instance_that_no_rules_cover_is_named_as_open() {
    let config = r#"{"database": [{"instance": "chess", "rules": "a.json"}]}"#;
    let said = Folder::with(&[("firebase.json", config), RC, ("a.json", CLOSED)]).dev(&[]).stop().stderr;
    assert_has(&said, "a.json for the instance chess");
    assert_has(&said, "No rules are configured for other instances");
}

#[test]
fn a_childs_fetch_of_a_production_url_reaches_its_instance() {
    let script = r#"
        const put = (url) => fetch(url, { method: "PUT", body: "7" });
        await put("https://chess.firebaseio.com/a.json");
        await put("https://chess.europe-west1.firebasedatabase.app/b.json?print=silent");
        console.log(await (await fetch(`http://${process.env.FIREBASE_DATABASE_EMULATOR_HOST}/.json?ns=chess`)).text());"#;
    // Should the redirection fail, no name resolves.
    let offline = r#"require("dns").lookup = (name) => { throw new Error(`Looked up ${name}`); };"#;
    let folder = Folder::with(&[("script.mjs", script), ("offline.cjs", offline)]);
    let ended = folder.run(&["exec", "--port", "0", "--", "node", "--require", "./offline.cjs", "script.mjs"]);
    assert_eq!(ended.stdout, "{\"a\":7,\"b\":7}\n", "{}", ended.stderr);
}
