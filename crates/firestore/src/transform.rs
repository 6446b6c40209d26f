//! Field transforms: what the server computes from a field's stored value.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use crate::{Array, FieldPath, OwnedValue, Result, Value, key, require};

#[derive(Debug, Clone)]
pub struct FieldTransform {
    pub field: FieldPath,
    pub transform: Transform,
}

#[derive(Debug, Clone)]
pub enum Transform {
    RequestTime,
    Increment(OwnedValue),
    Maximum(OwnedValue),
    Minimum(OwnedValue),
    /// The operand is an array.
    AppendMissing(OwnedValue),
    RemoveAll(OwnedValue),
}

impl Transform {
    /// The field's new value.
    pub(crate) fn apply(&self, stored: Option<Value<'_>>, request_time: i64) -> Result<OwnedValue> {
        Ok(match self {
            Self::RequestTime => Value::Timestamp(request_time).into(),
            Self::Increment(operand) => arithmetic(stored, operand.view(), add)?,
            Self::Maximum(operand) => arithmetic(stored, operand.view(), |a, b| pick(a, b, Ordering::Greater))?,
            Self::Minimum(operand) => arithmetic(stored, operand.view(), |a, b| pick(a, b, Ordering::Less))?,
            Self::AppendMissing(operand) => {
                let mut present: BTreeSet<_> = items(stored).iter().map(key::of_value).collect();
                let missing = items(Some(operand.view())).iter().filter(|item| present.insert(key::of_value(*item)));
                OwnedValue::array(items(stored).iter().chain(missing))
            }
            Self::RemoveAll(operand) => {
                let removed: BTreeSet<_> = items(Some(operand.view())).iter().map(key::of_value).collect();
                OwnedValue::array(items(stored).iter().filter(|item| !removed.contains(&key::of_value(*item))))
            }
        })
    }

    /// What the client is told. It works array results out for itself.
    pub(crate) fn result(&self, new_value: &OwnedValue) -> OwnedValue {
        match self {
            Self::AppendMissing(_) | Self::RemoveAll(_) => Value::Null.into(),
            _ => new_value.clone(),
        }
    }
}

fn items(value: Option<Value<'_>>) -> Array<'_> {
    match value {
        Some(Value::Array(array)) => array,
        _ => Array::default(),
    }
}

/// A field that holds no number takes the operand.
fn arithmetic<'a>(
    stored: Option<Value<'a>>,
    operand: Value<'a>,
    combine: impl FnOnce(Value<'a>, Value<'a>) -> Value<'a>,
) -> Result<OwnedValue> {
    require!(operand.as_number().is_some(), "Input must be int64 or double.");
    Ok(stored.filter(|value| value.as_number().is_some()).map_or(operand, |stored| combine(stored, operand)).into())
}

fn add<'a>(stored: Value<'a>, operand: Value<'a>) -> Value<'a> {
    match (stored, operand) {
        (Value::Integer(stored), Value::Integer(operand)) => Value::Integer(stored.saturating_add(operand)),
        _ => Value::Double(stored.as_number().unwrap_or_default() + operand.as_number().unwrap_or_default()),
    }
}

/// NaN beats any number, and a tie keeps the stored value's type.
fn pick<'a>(stored: Value<'a>, operand: Value<'a>, wanted: Ordering) -> Value<'a> {
    let better = !stored.is_nan() && key::of_value(operand).cmp(&key::of_value(stored)) == wanted;
    if operand.is_nan() || better { operand } else { stored }
}
