//! A query from a URL's parameters, whose values are JSON.

use firebowl_database::{Bound, Invalid, Limit, Order, Path, Query};
use serde_json::Value;

use crate::database::{Visit, wire};

pub(super) fn parse(visit: &Visit) -> Result<Query, Invalid> {
    let invalid = |message: &str| Invalid(message.to_owned());
    // The Firebase CLI pages through keys with `shallow`, no order, and a bound that has no quotes.
    let lists_keys = visit.parameter("shallow") == Some("true");
    let bound = |name, inclusive| {
        let read = |text| if lists_keys { Ok(key_bound(text, inclusive)) } else { parse_bound(text, inclusive) };
        visit.parameter(name).map(read).transpose()
    };
    let limit = |name| {
        let count = visit.parameter(name).map(str::parse::<usize>).transpose();
        count.map_err(|_| Invalid(format!("{name} must be a positive integer")))
    };
    let equal = bound("equalTo", true)?;
    let starts = [bound("startAt", true)?, bound("startAfter", false)?, equal.clone()];
    let ends = [bound("endAt", true)?, bound("endBefore", false)?, equal];
    let limits = [limit("limitToFirst")?.map(Limit::First), limit("limitToLast")?.map(Limit::Last)];
    let mut query = Query {
        order: Order::default(),
        start: only(starts, "startAt, startAfter and equalTo")?,
        end: only(ends, "endAt, endBefore and equalTo")?,
        limit: only(limits, "limitToFirst and limitToLast")?,
    };

    let Some(order) = visit.parameter("orderBy") else {
        return if query.is_whole() {
            Ok(query)
        } else if lists_keys {
            Ok(Query { order: Order::Key, ..query })
        } else {
            Err(invalid("orderBy must be defined when other query parameters are defined"))
        };
    };
    if lists_keys {
        return Err(invalid("Mixing 'shallow' and querying parameters is not supported"));
    }
    let not_a_path = || invalid("orderBy must be a valid JSON encoded path, in double quotes");
    query.order = match serde_json::from_str::<String>(order).map_err(|_| not_a_path())?.as_str() {
        "$key" => Order::Key,
        "$value" => Order::Value,
        "$priority" => Order::Priority,
        child => Order::Child(Path::parse(child).ok().filter(|path| !path.is_empty()).ok_or_else(not_a_path)?),
    };
    Ok(query)
}

fn key_bound(text: &str, inclusive: bool) -> Bound {
    let unquoted = serde_json::from_str::<String>(text).ok();
    Bound { value: unquoted.as_deref().unwrap_or(text).into(), key: None, inclusive }
}

/// A value, which a comma and a key may follow.
fn parse_bound(text: &str, inclusive: bool) -> Result<Bound, Invalid> {
    let parts: Vec<Value> = serde_json::from_str(&format!("[{text}]")).unwrap_or_default();
    match parts.as_slice() {
        [value] => Ok(Bound { value: wire::primitive(value)?, key: None, inclusive }),
        [value, Value::String(key)] => Ok(Bound { value: wire::primitive(value)?, key: Some(key.clone()), inclusive }),
        _ => Err(Invalid("Constraint index field must be a JSON primitive. Put a string in double quotes.".to_owned())),
    }
}

fn only<T, const N: usize>(options: [Option<T>; N], names: &str) -> Result<Option<T>, Invalid> {
    let mut given = options.into_iter().flatten();
    let first = given.next();
    given.next().map_or(Ok(first), |_| Err(Invalid(format!("Only one of {names} may be specified"))))
}
