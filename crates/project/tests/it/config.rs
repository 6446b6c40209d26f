//! What each valid form of the files means.

use firebowl_project::{Emulator, Endpoint, Project, Search, Settings};

use crate::{Files, Folder, summary};

const RC: &str = r#"{
  "projects": { "default": "demo-shop", "live": "shop-live" },
  "targets": {
    "demo-shop": { "firestore": { "books": ["ledger", "audit"] }, "hosting": { "blog": ["shop-blog"] } },
    "shop-live": { "firestore": { "books": ["big-ledger"] } }
  }
}"#;

fn only(list: &str) -> Settings {
    Settings { only: Some(list.parse().unwrap()), ..Settings::default() }
}

fn project(name: &str) -> Settings {
    Settings { project: Some(name.to_owned()), ..Settings::default() }
}

#[test]
fn firebase_json_in_each_form() {
    let books = r#"{"firestore": [{"target": "books", "rules": "a"}]}"#;
    let sites = r#"{"hosting": [{"site": "main", "public": "www"}, {"target": "blog", "public": "posts"}]}"#;
    let plain = Settings::default;
    let cases = [
        ("{}", plain(), "demo-shop (default)=open"),
        (r#"{"firestore": null, "hosting": []}"#, plain(), "demo-shop (default)=open"),
        (r#"{"firestore": {"rules": "./a"}}"#, plain(), "demo-shop (default)=a"),
        (r#"{"firestore": {"rules": ".\\config\\a"}}"#, plain(), "demo-shop (default)=config/a"),
        (r#"{"firestore": {"database": "ledger", "rules": "a"}}"#, plain(), "demo-shop (default)=open ledger=a"),
        (
            r#"{"firestore": [{"database": "(default)", "rules": "a"}, {"database": "ledger", "rules": "b"}]}"#,
            plain(),
            "demo-shop (default)=a ledger=b",
        ),
        (r#"{"firestore": "parts.json"}"#, plain(), "demo-shop (default)=imported"),
        (books, plain(), "demo-shop (default)=open ledger=a audit=a"),
        (books, project("live"), "shop-live (default)=open big-ledger=a"),
        (books, project("demo-other"), "demo-other (default)=open ledger=a audit=a"),
        (books, only("auth"), "demo-shop"),
        (r#"{"hosting": {"public": "."}}"#, plain(), "demo-shop (default)=open ./"),
        (r#"{"hosting": {"public": "/build/web/"}}"#, plain(), "demo-shop (default)=open ./build/web"),
        (sites, plain(), "demo-shop (default)=open ./www"),
        (sites, only("hosting:blog"), "demo-shop ./posts"),
        (sites, only("firestore,hosting:shop-blog"), "demo-shop (default)=open ./posts"),
        (sites, only("firestore"), "demo-shop (default)=open"),
    ];
    for (config, flags, expected) in cases {
        let parts = r#"{"firestore": {"rules": "imported"}}"#;
        let folder = Folder::with(&[("firebase.json", config), (".firebaserc", RC), ("parts.json", parts)]);
        assert_eq!(summary(&folder.load_with(flags).unwrap()), expected, "{config}");
    }
}

#[test]
fn what_no_file_says_is_assumed_and_told() {
    let cases: [(Files, &str, &str); 7] = [
        (&[], "demo-no-project (default)=open", "No project id in .firebaserc"),
        (&[("firestore.rules", "")], "demo-no-project (default)=firestore.rules", "Assuming that firestore.rules"),
        (&[("index.html", "")], "demo-no-project (default)=open ./", "assuming the app is in ./"),
        (&[("index.html", ""), ("dist/index.html", "")], "demo-no-project (default)=open ./dist", "in ./dist"),
        (&[(".firebaserc", r#"{"projects": {"dev": "only-one"}}"#)], "only-one (default)=open", "No firebase.json"),
        (
            &[(".firebaserc", r#"{"projects": {"a": "x", "b": "y"}}"#)],
            "demo-no-project (default)=open",
            "choose a or b",
        ),
        (&[(".firebaserc", r#"{"projects": {"default": ""}}"#)], "demo-no-project (default)=open", "No project id"),
    ];
    for (files, expected, told) in cases {
        let project = Folder::with(files).load().unwrap();
        assert_eq!(summary(&project), expected);
        assert!(project.assumptions.iter().any(|it| it.contains(told)), "{:?}", project.assumptions);
    }
}

#[test]
fn the_nearest_firebase_json_above_marks_the_project() {
    let folder = Folder::with(&[("firebase.json", "{}"), ("app/firebase.json", "{}"), ("app/src/deep/file", "")]);
    let project = Project::load(Search { start: folder.path("app/src/deep"), ..Search::default() }).unwrap();
    assert_eq!(project.root, folder.path("app"));
}

#[test]
fn the_id_comes_from_the_flag_then_firebowl_json_then_firebase_use_then_the_default() {
    let folder = Folder::with(&[("firebase.json", "{}"), (".firebaserc", RC)]);
    let id = |flags| {
        let firebase_cli_config = Some(folder.path("cli.json"));
        Project::load(Search { start: folder.path(""), config: None, flags, firebase_cli_config }).unwrap().id
    };
    assert_eq!(id(Settings::default()), "demo-shop");
    let root = folder.load().unwrap().root;
    folder.write("cli.json", serde_json::json!({"activeProjects": {root.to_str().unwrap(): "live"}}).to_string());
    assert_eq!(id(Settings::default()), "shop-live");
    folder.write("firebowl.json", r#"{"project": "demo-file"}"#);
    assert_eq!(id(Settings::default()), "demo-file");
    assert_eq!(id(project("demo-flag")), "demo-flag");
}

#[test]
fn flags_win_over_firebowl_json_and_allowed_hosts_add_up() {
    let file = r#"{"only": ["auth"], "host": "::1", "port": "7000", "strict": true, "allowedHosts": "a.test"}"#;
    let flags = Settings { port: Some(0), allowed_hosts: vec!["b.test".to_owned()], ..Settings::default() };
    let expected = Settings {
        host: Some("::1".to_owned()),
        port: Some(0),
        strict: true,
        allowed_hosts: vec!["b.test".to_owned(), "a.test".to_owned()],
        ..only("auth")
    };
    assert_eq!(Folder::with(&[("firebowl.json", file)]).load_with(flags).unwrap().settings, expected);
}

#[test]
fn ports_are_numbers_or_strings_and_a_disabled_ui_claims_none() {
    let config = r#"{"emulators": {
        "auth": {"port": "9100"}, "firestore": {"host": "0.0.0.0", "port": 8181},
        "ui": {"enabled": false, "port": 4001}, "singleProjectMode": true
    }}"#;
    let endpoints = Folder::with(&[("firebase.json", config)]).load().unwrap().endpoints;
    let expected = [
        (Emulator::Firestore, Endpoint { host: Some("0.0.0.0".to_owned()), port: Some(8181) }),
        (Emulator::Auth, Endpoint { host: None, port: Some(9100) }),
    ];
    assert_eq!(endpoints, expected.into());
}
