//! Storage's rules.

use std::cell::OnceCell;
use std::sync::Arc;

use firebowl_rules::{Documents, Lookup, LookupBudget, Map, Method, Request, Timestamp, Value};
use firebowl_storage::{Code, Error, Field, Key, Object, Result, Store};

use super::StorageService;
use crate::firestore::{DEFAULT_DATABASE, rule_values};
use crate::{Caller, Denial, Event, RulesService, Sandbox};

/// One operation that the rules judge.
#[derive(Clone, Copy)]
pub(super) struct Access<'a> {
    pub(super) method: Method,
    pub(super) bucket: &'a str,
    /// For a list, the prefix without its last slash.
    pub(super) name: &'a str,
    pub(super) before: Option<&'a Arc<Object>>,
    pub(super) after: Option<&'a Arc<Object>>,
}

impl<'a> Access<'a> {
    pub(super) fn new(method: Method, key: &'a Key, store: &'a Store) -> Self {
        Self { method, bucket: key.bucket(), name: key.name(), before: store.get(key), after: None }
    }
}

impl StorageService<'_> {
    pub(super) fn check(&self, caller: &Caller, store: &Store, access: Access<'_>) -> Result<()> {
        let Some(auth) = caller.auth() else { return Ok(()) };
        let (Access { method, bucket, name, .. }, project) = (access, self.owner(store, access.bucket));
        let Some(why) = self.objection(auth, &project, access) else { return Ok(()) };
        let explanation = format!("{method} gs://{bucket}/{name} by {caller}\n{why}");
        let error = Error::new(Code::Forbidden, format!("Permission denied. Denied: {explanation}"));
        self.0.shared.events.emit(&Event::Denied(Denial { project, explanation }));
        Err(error)
    }

    fn objection(&self, auth: &Value, project: &str, access: Access<'_>) -> Option<String> {
        let (folder, own) = (&self.0.shared.rules, self.0.storage.own_rules.read());
        let set = own.get(&Some(access.bucket.to_owned())).or_else(|| own.get(&None)).cloned();
        let Some(rules) = set.or_else(|| folder.get(RulesService::Storage, access.bucket, None)) else {
            // Where other buckets have rules, a mistyped name must open nothing up.
            let why = "Other buckets have rules and this one has none. Give it some under \"storage\" in firebase.json";
            return (!own.is_empty() || folder.has_any(RulesService::Storage)).then(|| why.to_owned());
        };
        drop(own);
        if access.method == Method::List && rules.is_version_one() {
            return Some(format!("{}: listing needs `rules_version = '2';` as the first line", rules.file_name()));
        }
        let mut path = vec!["b", access.bucket, "o"];
        path.extend(access.name.split('/').filter(|_| !access.name.is_empty()));
        let data = Data { sandbox: self.0, project, access, documents: OnceCell::new() };
        let (time, mut budget) = (millis(self.now()), LookupBudget::default());
        let folder = Request { method: access.method, path: &path, time, auth, query: None };
        // A list may be allowed on its folder, as in `/images`, or as Firebase documents it, on `/images/{id}`.
        let inside = [path.as_slice(), &[""]].concat();
        let is_allowed = rules.allows(&folder, &data, &mut budget)
            || (access.method == Method::List
                && rules.allows(&Request { path: &inside, ..folder }, &data, &mut budget));
        if is_allowed {
            return None;
        }
        let mut why = rules.explain(&folder, &data, &budget);
        if access.method == Method::List && why.attempts.is_empty() {
            why = rules.explain(&Request { path: &inside, ..folder }, &data, &budget);
        }
        Some(why.to_string())
    }
}

struct Data<'a> {
    sandbox: &'a Sandbox,
    project: &'a str,
    access: Access<'a>,
    /// Taken at the first lookup, so that the verdict and its explanation see the same documents.
    documents: OnceCell<Arc<firebowl_firestore::Store>>,
}

impl Data<'_> {
    fn find(&self, lookup: Lookup<'_>) -> Option<&firebowl_firestore::Doc> {
        let path = (lookup.database == DEFAULT_DATABASE).then(|| lookup.segments.join("/"))?;
        let present = || self.sandbox.project(self.project).firestore().database(DEFAULT_DATABASE).documents();
        self.documents.get_or_init(present).get(&path)
    }
}

impl Documents for Data<'_> {
    fn resource(&self) -> Option<Map> {
        self.access.before.map(|object| resource(object))
    }

    fn request_resource(&self) -> Option<Map> {
        self.access.after.map(|object| resource(object))
    }

    fn get(&self, lookup: Lookup<'_>) -> Option<Map> {
        self.find(lookup).map(rule_values::fields)
    }

    fn exists(&self, lookup: Lookup<'_>) -> bool {
        self.find(lookup).is_some()
    }
}

fn resource(object: &Object) -> Map {
    let text = |text: Option<&str>| text.map_or(Value::Null, Value::from);
    let custom = object.metadata.visible_custom().map(|(key, value)| (key, value.into()));
    let fixed = [
        ("name", object.key.name().into()),
        ("bucket", object.key.bucket().into()),
        ("generation", Value::Int(object.generation)),
        ("metageneration", Value::Int(object.metageneration)),
        ("size", Value::Int(object.content.size as i64)),
        ("timeCreated", Value::Timestamp(millis(object.created))),
        ("updated", Value::Timestamp(millis(object.updated))),
        ("md5Hash", text(object.content.checksums.md5.as_deref())),
        ("crc32c", text(object.content.checksums.crc32c.as_deref())),
        ("etag", object.etag().into()),
        ("metadata", Value::Map(custom.collect())),
    ];
    fixed.into_iter().chain(Field::HEADERS.map(|field| (field.name(), text(object.metadata.get(field))))).collect()
}

fn millis(micros: i64) -> Timestamp {
    Timestamp::from_micros(micros - micros.rem_euclid(1000))
}
