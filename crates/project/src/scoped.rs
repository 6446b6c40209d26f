//! The `storage` and `database` sections of `firebase.json`, whose entries give rules to buckets or to instances.

use std::path::Path;

use crate::firebaserc::Firebaserc;
use crate::json::Node;
use crate::{Emulator, Problem, RulesSource, UserFile};

pub(crate) struct Scoped {
    pub(crate) service: Emulator,
    /// The name that `firebase init` gives the file.
    pub(crate) usual_rules: &'static str,
    /// The key that names what an entry is for, which is also the word for it.
    pub(crate) key: &'static str,
    article: &'static str,
    /// The name in what the user wrote, if requests can carry it.
    name: fn(&str) -> Option<&str>,
    example: &'static str,
}

pub(crate) const STORAGE: Scoped = Scoped {
    service: Emulator::Storage,
    usual_rules: "storage.rules",
    key: "bucket",
    article: "a",
    name: bucket_name,
    example: "demo-shop.firebasestorage.app",
};

pub(crate) const DATABASE: Scoped = Scoped {
    service: Emulator::Database,
    usual_rules: "database.rules.json",
    key: "instance",
    article: "an",
    name: instance_name,
    example: "demo-shop-default-rtdb",
};

impl Scoped {
    pub(crate) fn parse(
        &self,
        section: &Node,
        root: &Path,
        project: &str,
        rc: &Firebaserc,
        warnings: &mut Vec<Problem>,
    ) -> Result<Vec<RulesSource>, Problem> {
        let key = self.key;
        let mut sources: Vec<RulesSource> = Vec::new();
        for entry in section.items() {
            let known = ["rules", key, "target", "predeploy", "postdeploy"];
            entry.check_keys(&known, &["rules", key, "target"], warnings)?;
            let Some(rules) = entry.get_text("rules")? else { continue };
            for scope in self.scopes(entry, section.items().len() == 1, project, rc, warnings)? {
                let source = RulesSource { service: self.service, scope, file: UserFile::new(root, rules) };
                match sources.iter().find(|earlier| earlier.scope == source.scope) {
                    None => sources.push(source),
                    Some(earlier) if *earlier == source => {}
                    Some(_) => {
                        let scope = source.scope.map_or(format!("every {key}"), |name| format!("the {key} {name}"));
                        let predicate = format!("configures {scope} a second time");
                        return Err(entry.problem(&predicate, format!("give each entry its own \"{key}\"")));
                    }
                }
            }
        }
        Ok(sources)
    }

    /// `None` stands for each one that has no entry of its own.
    fn scopes(
        &self,
        entry: &Node,
        is_alone: bool,
        project: &str,
        rc: &Firebaserc,
        warnings: &mut Vec<Problem>,
    ) -> Result<Vec<Option<String>>, Problem> {
        let Self { service, key, article, .. } = self;
        let Some(target) = entry.get("target")? else {
            return Ok(vec![entry.get(key)?.map(|scope| self.checked(scope.text()?, scope)).transpose()?]);
        };
        let name = target.text()?;
        let mapped = rc.target(project, service.name(), name)?;
        if !mapped.is_empty() {
            return mapped.iter().map(|scope| self.checked(scope, target).map(Some)).collect();
        }
        let unmapped = format!("is \"{name}\", which .firebaserc does not map to {article} {key} of {project}");
        let command = format!("firebase target:apply {service} {name} {}", key.to_uppercase());
        let hint = format!("run `{command}`, or write \"{key}\" in its place");
        // The official emulator starts a demo project all the same, and test suites rely on that.
        if !project.starts_with("demo-") {
            return Err(target.problem(&unmapped, hint));
        }
        let outcome = if is_alone { format!("apply to every {key}") } else { "are not used".to_owned() };
        warnings.push(target.problem(&format!("{unmapped}, so its rules {outcome}"), hint));
        Ok(if is_alone { vec![None] } else { Vec::new() })
    }

    /// Rules for a name that no request can carry would never apply to what was meant.
    fn checked(&self, written: &str, origin: &Node) -> Result<String, Problem> {
        let Self { key, article, example, .. } = self;
        (self.name)(written).map(str::to_owned).ok_or_else(|| {
            let hint = format!("write only the {key}'s name, in lower case, such as {example}");
            origin.problem(&format!("names {written:?}, which is not {article} {key}"), hint)
        })
    }
}

fn bucket_name(written: &str) -> Option<&str> {
    // The Firebase console shows a bucket as a `gs://` URL.
    plain_name(written.strip_prefix("gs://").unwrap_or(written).trim_end_matches('/'), "-_.")
}

fn instance_name(written: &str) -> Option<&str> {
    plain_name(written, "-_")
}

fn plain_name<'a>(name: &'a str, marks: &str) -> Option<&'a str> {
    let is_plain = name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || marks.contains(c));
    (is_plain && !name.is_empty()).then_some(name)
}
