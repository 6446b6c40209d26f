//! A request to a live service, as rules see it.

use std::cell::OnceCell;
use std::sync::Arc;

use super::{Observers, Target, World, decide};
use crate::fault::{Fault, Outcome};
use crate::request::{Documents, Lookup, LookupBudget, Method, Query, Request};
use crate::syntax::{LookupFunction, Side};
use crate::value::{Brief, Map, Path, Value};
use crate::{Ruleset, Service, limits, query};

pub(crate) fn judge(
    ruleset: &Ruleset,
    request: &Request<'_>,
    documents: &dyn Documents,
    budget: &mut LookupBudget,
    observers: &mut Observers<'_>,
) -> bool {
    let earlier_lookups = budget.seen.len();
    let mut world = Live {
        service: ruleset.program.service,
        request,
        documents,
        budget,
        earlier_lookups,
        subject: Subject::Requested,
        stored: OnceCell::new(),
        incoming: OnceCell::new(),
        fetched: Vec::new(),
    };
    let allowed = world.service != Service::Unknown
        && match request.query {
            Some(query) => prove(ruleset, query, &mut world, observers),
            None => decide(ruleset, request.method, Target::exact(request.path), &mut world, observers),
        };
    if !allowed {
        budget.seen.truncate(earlier_lookups);
    }
    allowed
}

/// Every case of the query must be allowed, though not all by the same rule.
fn prove(ruleset: &Ruleset, query: &Query, world: &mut Live<'_>, observers: &mut Observers<'_>) -> bool {
    let (method, path) = (world.request.method, world.request.path);
    let Some(cases) = query::cases(query) else {
        observers.tracer.iter_mut().for_each(|tracer| tracer.too_many_cases());
        return false;
    };
    cases.iter().all(|case| {
        if let Some(tracer) = observers.tracer.as_mut().filter(|_| cases.len() > 1) {
            tracer.begin_case(case);
        }
        // Each case looks up documents as one operation of a batch does.
        world.earlier_lookups = world.budget.seen.len();
        world.stored.take();
        let named: Vec<&str> = case.document().into_iter().flat_map(Path::segments).collect();
        let target = if let Some(document) = case.document() {
            world.subject = Subject::Named(document.clone());
            Target::exact(&named)
        } else {
            world.subject = Subject::Results(case.data());
            if query.collection_group { Target::group(path, ruleset.program.version) } else { Target::collection(path) }
        };
        decide(ruleset, method, target, world, observers)
    })
}

/// What `resource` stands for.
enum Subject {
    Requested,
    /// The document that a query asks for by name. Firebase reads that one, as for a get.
    Named(Path),
    /// Whatever a query may return, as far as its filters say.
    Results(Map),
}

struct Live<'a> {
    service: Service,
    request: &'a Request<'a>,
    documents: &'a dyn Documents,
    budget: &'a mut LookupBudget,
    /// How much of the budget earlier operations of the batch have used.
    earlier_lookups: usize,
    subject: Subject,
    stored: OnceCell<Option<Map>>,
    incoming: OnceCell<Option<Map>>,
    /// The documents that `get` has given, by their place in the budget and whether it was `getAfter`.
    fetched: Vec<((usize, bool), Value)>,
}

impl Live<'_> {
    fn path(&self) -> Path {
        match &self.subject {
            Subject::Named(path) => path.clone(),
            _ => self.request.path.iter().copied().collect(),
        }
    }

    fn fields(&self, side: Side) -> Outcome<Option<&Map>> {
        Ok(match (side, &self.subject, self.request.method) {
            (Side::Incoming, _, Method::Get | Method::List) => return Err(Fault::undefined("resource")),
            (Side::Incoming, _, Method::Delete) => None,
            (Side::Incoming, ..) => self.incoming.get_or_init(|| self.documents.request_resource()).as_ref(),
            (Side::Stored, Subject::Requested, _) => self.stored.get_or_init(|| self.documents.resource()).as_ref(),
            (Side::Stored, Subject::Results(data), _) => Some(data),
            (Side::Stored, Subject::Named(path), _) => {
                let stored = self.stored.get_or_init(|| self.documents.get(address(path, false)?));
                Some(stored.as_ref().ok_or_else(|| missing(path))?)
            }
        })
    }

    fn document(&self, side: Side) -> Outcome {
        Ok(match (self.fields(side)?.cloned(), &self.subject) {
            (None, _) => Value::Null,
            (Some(object), _) if self.service == Service::Storage => Value::Map(object),
            (Some(data), Subject::Results(_)) => Value::Map(Map::from_iter([("data", Value::Map(data))])),
            (Some(data), _) => document(self.path(), data),
        })
    }

    /// The document that a query names counts as a lookup, once the rules read it or any other.
    fn admit_subject(&mut self) -> Outcome<()> {
        let Subject::Named(path) = &self.subject else { return Ok(()) };
        self.admit(&path.clone()).map(drop)
    }

    /// Gives the lookup's place in the budget. A repeat is free, even of the state after the commit.
    fn admit(&mut self, path: &Path) -> Outcome<usize> {
        let seen = &mut self.budget.seen;
        if let Some(place) = seen.iter().position(|earlier| earlier == path) {
            return Ok(place);
        }
        let own_limit = if self.service == Service::Storage { limits::STORAGE_LOOKUPS } else { limits::LOOKUPS };
        let (limit, scope) = if seen.len() - self.earlier_lookups == own_limit {
            (own_limit, "request")
        } else if seen.len() == limits::BATCH_LOOKUPS {
            (limits::BATCH_LOOKUPS, "batch, transaction or query")
        } else {
            seen.push(path.clone());
            return Ok(seen.len() - 1);
        };
        Err(Fault::error(format!("Rules may look up at most {limit} documents for one {scope}.")))
    }
}

impl World for Live<'_> {
    fn request(&mut self) -> Outcome {
        let names = ["auth", "method", "path", "query", "resource", "time"];
        Ok(Value::Map(names.into_iter().filter_map(|name| Some((name, self.request_field(name).ok()?))).collect()))
    }

    fn request_field(&mut self, name: &str) -> Outcome {
        let request = self.request;
        match (name, request.query) {
            ("auth", _) => Ok(request.auth.clone()),
            ("time", _) => Ok(Value::Timestamp(request.time)),
            ("method", _) => Ok(request.method.name().into()),
            ("resource", _) => self.document(Side::Incoming),
            ("path", Some(query)) if query.collection_group && matches!(self.subject, Subject::Results(_)) => {
                Err(Fault::unknown_name())
            }
            ("path", _) => Ok(Value::Path(self.path())),
            ("query", Some(query)) => Ok(query_value(query)),
            _ => Err(Fault::undefined(name)),
        }
    }

    fn resource(&mut self) -> Outcome {
        self.admit_subject()?;
        self.document(Side::Stored)
    }

    fn data(&mut self, side: Side) -> Outcome {
        let absent = || match side {
            Side::Stored => Fault::error("Null value error. The document does not exist, so resource is null."),
            Side::Incoming => Fault::error("Null value error. A delete has no request.resource."),
        };
        self.admit_subject()?;
        self.fields(side)?.cloned().map(Value::Map).ok_or_else(absent)
    }

    fn lookup(&mut self, function: LookupFunction, path: &Path) -> Outcome {
        let own_database = self.request.path.get(1).filter(|_| self.service == Service::Firestore);
        let in_reach = |lookup: &Lookup<'_>| own_database.is_none_or(|own| *own == lookup.database);
        let lookup = address(path, function.after).filter(in_reach).ok_or_else(|| {
            let wanted = "/databases/$(database)/documents/COLLECTION/ID";
            Fault::error(format!(
                "{} is not a document of this database. Write {wanted}.",
                Brief(&Value::Path(path.clone()))
            ))
        })?;
        self.admit_subject()?;
        let place = (self.admit(path)?, function.after);
        // No document has a slash in its id, and a rule's path must not reach another one through it.
        let can_exist = lookup.segments.iter().all(|segment| !segment.contains('/'));
        if !function.wants_fields {
            return Ok((can_exist && self.documents.exists(lookup)).into());
        } else if let Some((_, known)) = self.fetched.iter().find(|(earlier, _)| *earlier == place) {
            return Ok(known.clone());
        }
        let data = can_exist.then(|| self.documents.get(lookup)).flatten().ok_or_else(|| missing(path))?;
        let found = document(path.clone(), data);
        self.fetched.push((place, found.clone()));
        Ok(found)
    }

    fn field_to_filter(&self, map: &Map, key: &str) -> Option<String> {
        let Subject::Results(data) = &self.subject else { return None };
        match map.get("data") {
            Some(Value::Map(inner)) if inner.is_same_object(data) => Some("__name__".to_owned()),
            _ => field_path(data, map, key),
        }
    }
}

fn field_path(within: &Map, wanted: &Map, key: &str) -> Option<String> {
    if within.is_same_object(wanted) {
        return Some(key.to_owned());
    }
    within.entries().iter().find_map(|(name, value)| match value {
        Value::Map(inner) => Some(format!("{name}.{}", field_path(inner, wanted, key)?)),
        _ => None,
    })
}

fn address(path: &Path, after: bool) -> Option<Lookup<'_>> {
    let [databases, database, documents, segments @ ..] = path.as_slice() else { return None };
    let is_document = !segments.is_empty() && segments.len() % 2 == 0 && segments.iter().all(|id| !id.is_empty());
    let is_valid = &**databases == "databases" && &**documents == "documents" && is_document && path.is_complete();
    is_valid.then_some(Lookup { database, segments, after })
}

fn missing(path: &Path) -> Fault {
    Fault::error(format!("The document {} does not exist.", Brief(&Value::Path(path.clone()))))
}

fn document(path: Path, data: Map) -> Value {
    let id = Value::String(path.as_slice().last().cloned().unwrap_or_default());
    Value::Map(Map::from_iter([("__name__", Value::Path(path)), ("data", Value::Map(data)), ("id", id)]))
}

fn query_value(query: &Query) -> Value {
    let order_by = query.order_by.iter().map(|order| {
        (Arc::<str>::from(order.field.join(".")), Value::from(if order.descending { "DESC" } else { "ASC" }))
    });
    Value::Map(Map::from_iter([
        ("limit", query.limit.map_or(Value::Null, Value::Int)),
        ("offset", Value::Int(query.offset)),
        ("orderBy", Value::Map(order_by.collect())),
    ]))
}
