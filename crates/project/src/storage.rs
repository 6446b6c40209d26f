//! The `storage` section of `firebase.json`.

use std::path::Path;

use crate::firebaserc::Firebaserc;
use crate::json::Node;
use crate::{Emulator, Problem, RulesSource, UserFile};

const KEYS: &[&str] = &["rules", "bucket", "target", "predeploy", "postdeploy"];

/// The name that `firebase init` gives the file.
pub(crate) const USUAL_RULES: &str = "storage.rules";

pub(crate) fn parse(
    section: &Node,
    root: &Path,
    project: &str,
    rc: &Firebaserc,
    warnings: &mut Vec<Problem>,
) -> Result<Vec<RulesSource>, Problem> {
    let mut sources: Vec<RulesSource> = Vec::new();
    for entry in section.items() {
        entry.check_keys(KEYS, &["rules", "bucket", "target"], warnings)?;
        let Some(rules) = entry.get_text("rules")? else { continue };
        for scope in buckets(entry, section.items().len() == 1, project, rc, warnings)? {
            let source = RulesSource { service: Emulator::Storage, scope, file: UserFile::new(root, rules) };
            match sources.iter().find(|earlier| earlier.scope == source.scope) {
                None => sources.push(source),
                Some(earlier) if *earlier == source => {}
                Some(_) => {
                    let bucket = source.scope.map_or("every bucket".to_owned(), |name| format!("the bucket {name}"));
                    let predicate = format!("configures {bucket} a second time");
                    return Err(entry.problem(&predicate, "give each entry its own \"bucket\""));
                }
            }
        }
    }
    Ok(sources)
}

/// `None` stands for every bucket that has no entry of its own.
fn buckets(
    entry: &Node,
    is_alone: bool,
    project: &str,
    rc: &Firebaserc,
    warnings: &mut Vec<Problem>,
) -> Result<Vec<Option<String>>, Problem> {
    let Some(target) = entry.get("target")? else {
        return Ok(vec![entry.get("bucket")?.map(|bucket| bucket_name(bucket.text()?, bucket)).transpose()?]);
    };
    let name = target.text()?;
    let mapped = rc.target(project, "storage", name)?;
    if !mapped.is_empty() {
        return mapped.iter().map(|bucket| bucket_name(bucket, target).map(Some)).collect();
    }
    let unmapped = format!("is \"{name}\", which .firebaserc does not map to a bucket of {project}");
    let hint = format!("run `firebase target:apply storage {name} BUCKET`, or write \"bucket\" in its place");
    // The official emulator starts a demo project all the same, and test suites rely on that.
    if !project.starts_with("demo-") {
        return Err(target.problem(&unmapped, hint));
    }
    let (outcome, scopes) = if is_alone { ("apply to every bucket", vec![None]) } else { ("are not used", Vec::new()) };
    warnings.push(target.problem(&format!("{unmapped}, so its rules {outcome}"), hint));
    Ok(scopes)
}

/// Rules for a name that no request can carry would never apply to the bucket that was meant.
fn bucket_name(written: &str, origin: &Node) -> Result<String, Problem> {
    // The Firebase console shows a bucket as a `gs://` URL.
    let name = written.strip_prefix("gs://").unwrap_or(written).trim_end_matches('/');
    if name.is_empty() || !name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-' | '_' | '.')) {
        let hint = "write only the bucket's name, in lower case, such as demo-shop.firebasestorage.app";
        return Err(origin.problem(&format!("names {written:?}, which is not a bucket"), hint));
    }
    Ok(name.to_owned())
}
