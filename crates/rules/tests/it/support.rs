use std::cell::Cell;

use firebowl_rules::{
    Documents, Explanation, Filter, Lookup, LookupBudget, Map, Method, Operator, Query, Request, Ruleset, Timestamp,
    Value,
};
use serde_json::{Value as Json, json};

pub(crate) const ROOT: [&str; 3] = ["databases", "(default)", "documents"];

/// A whole file in which `body` starts on line 3.
pub(crate) fn file(body: &str) -> String {
    format!(
        "rules_version = '2';\nservice cloud.firestore {{ match /databases/{{database}}/documents {{\n{body}\n}} }}"
    )
}

#[track_caller]
pub(crate) fn compile(source: &str) -> Ruleset {
    Ruleset::compile("firestore.rules", source).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
pub(crate) fn rules(body: &str) -> Ruleset {
    compile(&file(body))
}

/// Rules with one condition for every method on `/c/{id}`.
#[track_caller]
pub(crate) fn condition(text: &str) -> Ruleset {
    rules(&format!("match /c/{{id}} {{ allow read, write: if {text}; }}"))
}

/// The rows of a table, without blank lines and comments.
pub(crate) fn rows(table: &str) -> impl Iterator<Item = &str> {
    table.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// A request by alice, with the documents around it.
pub(crate) struct Call {
    pub(crate) method: Method,
    pub(crate) path: Vec<&'static str>,
    pub(crate) auth: Value,
    pub(crate) query: Option<Query>,
    /// Documents by their path.
    pub(crate) before: Json,
    pub(crate) after: Json,
    pub(crate) reads: Cell<usize>,
}

impl Call {
    pub(crate) fn new(method: Method, path: &'static str) -> Self {
        Self {
            method,
            path: ROOT.into_iter().chain(path.split('/')).collect(),
            auth: Value::auth("alice", (&json!({ "email": "alice@example.com" })).into()),
            query: None,
            before: json!({}),
            after: json!({}),
            reads: Cell::new(0),
        }
    }

    pub(crate) fn get() -> Self {
        Self::new(Method::Get, "c/x")
    }

    pub(crate) fn create(data: Json) -> Self {
        Self { after: json!({ "c/x": data }), ..Self::new(Method::Create, "c/x") }
    }

    /// `filters` is like `a == 1 & b > 2 | c in [3]`, with JSON operands. `"/c/x"` is a reference.
    pub(crate) fn list(path: &'static str, filters: &str) -> Self {
        let filters =
            filters.split(" | ").filter(|all| !all.is_empty()).map(|all| all.split(" & ").map(filter).collect());
        Self { query: Some(Query { filters: filters.collect(), ..Query::default() }), ..Self::new(Method::List, path) }
    }

    pub(crate) fn group(path: &'static str) -> Self {
        Self { query: Some(Query { collection_group: true, ..Query::default() }), ..Self::new(Method::List, path) }
    }

    pub(crate) fn request(&self) -> Request<'_> {
        let time = Timestamp::from_micros(1_700_000_000_123_456);
        Request { method: self.method, path: &self.path, time, auth: &self.auth, query: self.query.as_ref() }
    }

    pub(crate) fn explain(&self, rules: &Ruleset) -> Explanation {
        rules.explain(&self.request(), self, &LookupBudget::default())
    }

    /// Every verdict is also a check that the explanation agrees, and has something to say.
    #[track_caller]
    pub(crate) fn allowed(&self, rules: &Ruleset) -> bool {
        let allowed = rules.allows(&self.request(), self, &mut LookupBudget::default());
        let explanation = self.explain(rules);
        assert_eq!(explanation.allowed, allowed);
        assert!(explanation.to_string().contains("firestore.rules"), "{}", rules.source());
        allowed
    }

    fn read(&self, state: &Json, path: &str) -> Option<Map> {
        self.reads.set(self.reads.get() + 1);
        if let Value::Map(fields) = state.get(path)?.into() { Some(fields) } else { None }
    }
}

impl Documents for Call {
    fn resource(&self) -> Option<Map> {
        assert!(self.query.is_none());
        self.read(&self.before, &self.path[3..].join("/"))
    }

    fn request_resource(&self) -> Option<Map> {
        self.read(&self.after, &self.path[3..].join("/"))
    }

    fn get(&self, lookup: Lookup<'_>) -> Option<Map> {
        self.read(if lookup.after { &self.after } else { &self.before }, &lookup.segments.join("/"))
    }

    fn exists(&self, lookup: Lookup<'_>) -> bool {
        Documents::get(self, lookup).is_some()
    }
}

fn filter(text: &str) -> Filter {
    let [field, operator, operand] = text.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("bad filter {text}") };
    let operator = match operator {
        "==" => Operator::Equal,
        "!=" => Operator::NotEqual,
        "<" => Operator::Less,
        "<=" => Operator::LessOrEqual,
        ">" => Operator::Greater,
        ">=" => Operator::GreaterOrEqual,
        "in" => Operator::In,
        "not-in" => Operator::NotIn,
        "contains" => Operator::ArrayContains,
        "contains-any" => Operator::ArrayContainsAny,
        other => panic!("bad operator {other}"),
    };
    Filter { field: field.split('.').map(Into::into).collect(), operator, value: value(&operand.parse().unwrap()) }
}

fn value(json: &Json) -> Value {
    match json {
        Json::String(path) if path.starts_with('/') => {
            Value::Path(ROOT.into_iter().chain(path.split('/').skip(1)).collect())
        }
        Json::Array(items) => items.iter().map(value).collect(),
        other => other.into(),
    }
}

#[track_caller]
pub(crate) fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}
