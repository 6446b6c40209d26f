//! The methods of lists, sets, maps and diffs.

use std::sync::Arc;

use super::{Builtin, Work, method, takes, to_text};
use crate::fault::{Fault, Outcome};
use crate::value::Value::{self, Bool, Bytes, Constraint, Int, List, Map, MapDiff, Set};
use crate::value::{self};

pub(super) const BUILTINS: &[Builtin] = &[
    method(
        "string|bytes|list|set|map",
        "size",
        &[],
        takes! { _,
            [Value::String(text)] => size(if text.is_ascii() { text.len() } else { text.encode_utf16().count() }),
            [Bytes(bytes)] => size(bytes.len()),
            [List(items)] => size(items.len()),
            [Set(set)] => size(set.items().len()),
            [Map(map)] => size(map.entries().len()),
        },
    ),
    method(
        "list|set",
        "hasAll",
        &["list"],
        takes! { _,
            [List(own), List(wanted)] => Ok(Bool(wanted.iter().all(member_of(own)))),
            [Set(own), List(wanted)] => Ok(Bool(wanted.iter().all(|item| own.contains(item)))),
            [Set(own), Set(wanted)] => Ok(Bool(wanted.items().iter().all(|item| own.contains(item)))),
        },
    ),
    method(
        "list|set",
        "hasAny",
        &["list"],
        takes! { _,
            [List(own), List(wanted)] => Ok(Bool(wanted.iter().any(member_of(own)))),
            [Set(own), List(wanted)] => Ok(Bool(wanted.iter().any(|item| own.contains(item)))),
            [Set(own), Set(wanted)] => Ok(Bool(wanted.items().iter().any(|item| own.contains(item)))),
            [Constraint(field), List(wanted)] => Ok(Bool(wanted.iter().any(|item| field.contains(item)))),
        },
    ),
    method(
        "list|set",
        "hasOnly",
        &["list"],
        takes! { _,
            [List(own), List(allowed)] => Ok(Bool(own.iter().all(member_of(allowed)))),
            [Set(own), List(allowed)] => Ok(is_subset(own, &allowed.iter().cloned().collect())),
            [Set(own), Set(allowed)] => Ok(is_subset(own, allowed)),
        },
    ),
    method(
        "list",
        "concat",
        &["list"],
        takes! { work,
            [List(a), List(b)] => work.keep(a.iter().chain(&**b).cloned().collect()),
        },
    ),
    method(
        "list",
        "removeAll",
        &["list"],
        takes! { _,
            [List(items), List(unwanted)] => {
                let is_unwanted = member_of(unwanted);
                Ok(items.iter().filter(|item| !is_unwanted(item)).cloned().collect())
            }
        },
    ),
    method(
        "list",
        "join",
        &["separator"],
        takes! { work,
            [List(items), Value::String(separator)] => join(items, separator, work),
        },
    ),
    method("list", "toSet", &[], takes! { _, [List(items)] => set(items.iter().cloned()) }),
    method(
        "set",
        "union",
        &["set"],
        takes! { work,
            [Set(a), Set(b)] => work.keep(Set(a.items().iter().chain(b.items()).cloned().collect())),
        },
    ),
    method(
        "set",
        "intersection",
        &["set"],
        takes! { _,
            [Set(a), Set(b)] => set(a.items().iter().filter(|item| b.contains(item)).cloned()),
        },
    ),
    method(
        "set",
        "difference",
        &["set"],
        takes! { _,
            [Set(a), Set(b)] => set(a.items().iter().filter(|item| !b.contains(item)).cloned()),
        },
    ),
    method("map", "keys", &[], takes! { _, [Map(map)] => Ok(map.keys().collect()) }),
    method("map", "values", &[], takes! { _, [Map(map)] => Ok(map.values()) }),
    method(
        "map",
        "get",
        &["key", "default"],
        takes! { _,
            [Map(map), Value::String(key), default] => Ok(map.get(key).unwrap_or(default).clone()),
            [map @ Map(_), List(keys), default] => descend(map, keys).map(|found| found.unwrap_or(default).clone()),
        },
    ),
    method(
        "map",
        "diff",
        &["map"],
        takes! { _,
            [Map(new), Map(old)] => Ok(MapDiff(Arc::new(value::MapDiff { new: new.clone(), old: old.clone() }))),
        },
    ),
    method("map_diff", "addedKeys", &[], takes! { _, [MapDiff(diff)] => set(diff.added()) }),
    method("map_diff", "removedKeys", &[], takes! { _, [MapDiff(diff)] => set(diff.removed()) }),
    method("map_diff", "changedKeys", &[], takes! { _, [MapDiff(diff)] => set(diff.changed()) }),
    method("map_diff", "unchangedKeys", &[], takes! { _, [MapDiff(diff)] => set(diff.unchanged()) }),
    method(
        "map_diff",
        "affectedKeys",
        &[],
        takes! { _,
            [MapDiff(diff)] => set(diff.added().chain(diff.removed()).chain(diff.changed())),
        },
    ),
];

fn size(count: usize) -> Outcome {
    Ok(Int(count as i64))
}

fn set(items: impl Iterator<Item = Value>) -> Outcome {
    Ok(Set(items.collect()))
}

fn is_subset(own: &value::Set, allowed: &value::Set) -> Value {
    Bool(own.items().iter().all(|item| allowed.contains(item)))
}

/// A long list is sorted first, so that testing one against another is not quadratic.
fn member_of(items: &[Value]) -> impl Fn(&Value) -> bool {
    let mut sorted: Vec<&Value> = if items.len() > 32 { items.iter().collect() } else { Vec::new() };
    sorted.sort_unstable_by(|a, b| a.strict_order(b));
    move |wanted| {
        if sorted.is_empty() {
            return items.contains(wanted);
        }
        sorted.get(sorted.partition_point(|item| item.strict_order(wanted).is_lt())) == Some(&wanted)
    }
}

fn join(items: &[Value], separator: &str, work: &mut Work<'_>) -> Outcome {
    let parts = items.iter().map(to_text).collect::<Outcome<Vec<_>>>()?;
    work.spend(parts.iter().map(|part| part.len() + separator.len()).sum())?;
    Ok(parts.join(separator).into())
}

fn descend<'a>(mut value: &'a Value, keys: &[Value]) -> Outcome<Option<&'a Value>> {
    if let Some(other) = keys.iter().find(|key| !matches!(key, Value::String(_))) {
        return Err(Fault::wrong_type(other, "string"));
    }
    for key in keys {
        let (Map(map), Value::String(key)) = (value, key) else { return Ok(None) };
        let Some(inner) = map.get(key) else { return Ok(None) };
        value = inner;
    }
    Ok(Some(value))
}
