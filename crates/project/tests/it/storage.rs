//! The `storage` section, in each form and with each mistake.

use firebowl_project::{Project, Settings};

use crate::Folder;

const RC: &str = r#"{
  "projects": { "default": "shop" },
  "targets": { "shop": { "storage": { "media": ["films", "songs"] } } }
}"#;

fn with_section(section: &str) -> Folder {
    let config = format!(r#"{{"storage": {section}}}"#);
    Folder::with(&[("firebase.json", &config), (".firebaserc", RC), ("part.json", r#"{"rules": "imported"}"#)])
}

/// Each bucket with its rules. `*` is every other bucket.
fn buckets(project: &Project) -> String {
    let pairs = project.rules.iter().map(|it| format!("{}={}", it.scope.as_deref().unwrap_or("*"), it.file.name));
    pairs.collect::<Vec<_>>().join(" ")
}

#[test]
fn each_form_gives_its_buckets() {
    for (section, expected) in [
        ("{}", ""),
        (r#"{"rules": "./a"}"#, "*=a"),
        (r#"{"rules": "a", "bucket": "gs://pics/"}"#, "pics=a"),
        (r#"[{"bucket": "pics", "rules": "a"}, {"target": "media", "rules": "b"}]"#, "pics=a films=b songs=b"),
        (r#"[{"bucket": "pics", "rules": "a"}, {"rules": "b"}]"#, "pics=a *=b"),
        (r#""part.json""#, "*=imported"),
    ] {
        assert_eq!(buckets(&with_section(section).load().unwrap()), expected, "{section}");
    }
}

#[test]
fn a_mistake_that_would_leave_rules_unused_is_an_error() {
    for (section, expected) in [
        (r#"{"rule": "a"}"#, r#"did you mean "rules""#),
        (r#"[{"buckets": "pics", "rules": "a"}]"#, r#"did you mean "bucket""#),
        (r#"[{"bucket": "pics/cats", "rules": "a"}]"#, "which is not a bucket"),
        (r#"[{"target": "nothing", "rules": "a"}]"#, "does not map to a bucket of shop"),
        (r#"[{"bucket": "films", "rules": "a"}, {"target": "media", "rules": "b"}]"#, "films a second time"),
        (r#""storage.rules""#, r#"{ "rules": "storage.rules" }"#),
    ] {
        let problem = with_section(section).load().unwrap_err().to_string();
        assert!(problem.contains(expected), "{section}: {problem}");
    }
}

#[test]
fn a_demo_project_starts_with_a_target_that_is_not_mapped() {
    let flags = Settings { project: Some("demo-x".to_owned()), ..Settings::default() };
    let project = with_section(r#"[{"target": "nothing", "rules": "a"}]"#).load_with(flags).unwrap();
    assert_eq!(buckets(&project), "*=a");
    assert!(project.warnings[0].message.contains("apply to every bucket"));
}

#[test]
fn storage_rules_is_assumed_only_without_a_firebase_json() {
    let folder = Folder::with(&[("storage.rules", "")]);
    assert_eq!(buckets(&folder.load().unwrap()), "*=storage.rules");
    folder.write("firebase.json", "{}");
    let project = folder.load().unwrap();
    assert_eq!(buckets(&project), "");
    assert!(project.warnings[0].message.contains("storage.rules is not used"));
}
