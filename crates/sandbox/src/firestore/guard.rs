//! What a request must pass before the engine sees it: the rules, and production's need for an index.

use std::sync::Arc;

use firebowl_firestore::{
    Catalog, Code, Doc, DocumentPath, Error, Intent, Nearest, Query, Result, Staged, Store, Target,
};
use firebowl_rules::{Documents, Lookup, LookupBudget, Map, Method, Request, Ruleset, Timestamp, Value};

use super::{Database, rule_values};
use crate::{Caller, Denial, Event};

const DENIED: &str = "Missing or insufficient permissions.";

pub(super) struct Policy {
    /// With none, access is open.
    pub(super) rules: Option<Arc<Ruleset>>,
    pub(super) catalog: Arc<Catalog>,
}

pub(super) struct Guard<'a> {
    pub(super) database: &'a Database,
    pub(super) policy: &'a Policy,
    /// What `get()` and `exists()` read.
    pub(super) store: &'a Store,
    pub(super) time: i64,
}

/// One operation that the rules judge.
#[derive(Clone, Copy)]
struct Access<'a> {
    method: Method,
    path: &'a str,
    resource: Option<&'a Doc>,
    query: Option<&'a firebowl_rules::Query>,
    staged: Option<&'a Staged<'a>>,
}

impl Guard<'_> {
    pub(super) fn check_target(&self, caller: &Caller, target: &Target) -> Result<()> {
        match target {
            Target::Documents(paths) => self.check_gets(caller, paths, self.store),
            Target::Query(query) => self.check_query(caller, query),
        }
    }

    /// `read` is the store that the documents come from, which may be a past one.
    pub(super) fn check_gets(&self, caller: &Caller, paths: &[DocumentPath], read: &Store) -> Result<()> {
        self.check(caller, paths.iter().map(|path| Access::get(path, read.get(path))))
    }

    /// Whether the caller could read `doc`. Saying no is not a denial.
    pub(super) fn could_get(&self, caller: &Caller, doc: &Doc) -> bool {
        self.applying(caller).is_none_or(|(rules, auth)| {
            let access = Access::get(doc.path(), Some(doc));
            self.ask(auth, access, |request, data| rules.allows(request, data, &mut LookupBudget::default()))
        })
    }

    pub(super) fn check_query(&self, caller: &Caller, query: &Query) -> Result<()> {
        if self.applying(caller).is_none() {
            return Ok(());
        }
        let scope = query.scope();
        let Some(id) = scope.collection_id() else { return caller.require_admin("Queries that name no collection") };
        let path = scope.collection().map_or_else(|| [scope.prefix(), id].concat(), str::to_owned);
        let query = Some(&rule_values::query(query));
        self.check(caller, [Access { method: Method::List, path: &path, resource: None, query, staged: None }])
    }

    pub(super) fn check_commit(&self, caller: &Caller, staged: &Staged<'_>) -> Result<()> {
        self.check(
            caller,
            staged.touched.iter().map(|document| {
                let method = match document.intent {
                    Intent::Verify => Method::Get,
                    Intent::Create => Method::Create,
                    Intent::Update => Method::Update,
                    Intent::Delete => Method::Delete,
                };
                let resource = document.before.as_ref();
                Access { method, path: document.path, resource, query: None, staged: Some(staged) }
            }),
        )
    }

    /// Warns once of an index that production would need. Under `--strict` it also refuses.
    pub(super) fn check_indexes(&self, query: &Query, nearest: Option<&Nearest>) -> Result<()> {
        let Some(missing) = self.policy.catalog.missing_index(query, nearest) else { return Ok(()) };
        let shared = &self.database.shared;
        if shared.firestore.is_first_report(&missing) {
            shared.events.emit(&Event::Warning(format!("production would refuse a query. {missing}")));
        }
        if shared.options.strict { Err(Error::new(Code::FailedPrecondition, missing.to_string())) } else { Ok(()) }
    }

    fn applying<'a>(&'a self, caller: &'a Caller) -> Option<(&'a Ruleset, &'a Value)> {
        self.policy.rules.as_deref().zip(caller.auth())
    }

    fn check<'a>(&self, caller: &Caller, accesses: impl IntoIterator<Item = Access<'a>>) -> Result<()> {
        let Some((rules, auth)) = self.applying(caller) else { return Ok(()) };
        let mut budget = LookupBudget::default();
        for access in accesses {
            if !self.ask(auth, access, |request, data| rules.allows(request, data, &mut budget)) {
                let why = self.ask(auth, access, |request, data| rules.explain(request, data, &budget));
                let group =
                    if access.query.is_some_and(|query| query.collection_group) { "collection group " } else { "" };
                return Err(self.deny(format!("{} {group}{} by {caller}\n{why}", access.method, access.path)));
            }
        }
        Ok(())
    }

    fn ask<T>(&self, auth: &Value, access: Access<'_>, ask: impl FnOnce(&Request<'_>, &dyn Documents) -> T) -> T {
        let path = rule_values::path(self.database.name(), access.path);
        let time = Timestamp::from_micros(self.time);
        ask(&Request { method: access.method, path: &path, time, auth, query: access.query }, &Data(self, access))
    }

    fn deny(&self, explanation: String) -> Error {
        let error = Error::new(Code::PermissionDenied, format!("{DENIED} Denied: {explanation}"));
        let project = self.database.name().project().to_owned();
        self.database.shared.events.emit(&Event::Denied(Denial { project, explanation }));
        error
    }
}

impl<'a> Access<'a> {
    fn get(path: &'a str, resource: Option<&'a Doc>) -> Self {
        Self { method: Method::Get, path, resource, query: None, staged: None }
    }
}

/// The documents behind one access.
struct Data<'a>(&'a Guard<'a>, Access<'a>);

impl Data<'_> {
    /// Rules cannot read another database.
    fn find(&self, lookup: Lookup<'_>) -> Option<&Doc> {
        let Self(guard, access) = self;
        let path = (lookup.database == guard.database.name().id()).then(|| lookup.segments.join("/"))?;
        let staged = access.staged.filter(|_| lookup.after).and_then(|staged| staged.after(&path));
        staged.unwrap_or_else(|| guard.store.get(&path))
    }
}

impl Documents for Data<'_> {
    fn resource(&self) -> Option<Map> {
        self.1.resource.map(rule_values::fields)
    }

    fn request_resource(&self) -> Option<Map> {
        self.1.staged?.after(self.1.path)?.map(rule_values::fields)
    }

    fn get(&self, lookup: Lookup<'_>) -> Option<Map> {
        self.find(lookup).map(rule_values::fields)
    }

    fn exists(&self, lookup: Lookup<'_>) -> bool {
        self.find(lookup).is_some()
    }
}
