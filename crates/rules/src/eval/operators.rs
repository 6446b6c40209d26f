//! What each operator makes of its operands' values.

use std::ops::Range;

use crate::fault::{Fault, Outcome};
use crate::library::{Work, duration, int_overflow, timestamp};
use crate::syntax::BinaryOp::{self, Add, Divide, Equal, In, Multiply, NotEqual, Remainder, Subtract};
use crate::value::Value::{self, Bool, Constraint, Duration, Float, Int, List, Path, String as Text, Timestamp};
use crate::value::shorten;

pub(super) fn binary(op: BinaryOp, left: &Value, right: &Value, work: &mut Work<'_>) -> Outcome {
    let outcome = match op {
        In => contains(right, left),
        Add | Subtract | Multiply | Divide | Remainder => arithmetic(op, left, right, work),
        _ => comparison(op, left, right),
    };
    outcome.unwrap_or_else(|| {
        Err(Fault::unsupported(format!("{} {} {}", left.type_name(), op.symbol(), right.type_name()), [left, right]))
    })
}

fn comparison(op: BinaryOp, left: &Value, right: &Value) -> Option<Outcome> {
    let holds = match (left, right) {
        (Constraint(field), value) => return Some(field.prove(op, value)),
        (value, Constraint(field)) => return Some(field.prove(op.mirrored(), value)),
        (Path(a), Path(b)) if a.is_unknown() || b.is_unknown() => return Some(Err(Fault::unknown_name())),
        _ if op == Equal => left.equals(right),
        _ if op == NotEqual => !left.equals(right),
        _ => left.compare(right)?.is_some_and(|order| match op {
            BinaryOp::Less => order.is_lt(),
            BinaryOp::LessOrEqual => order.is_le(),
            BinaryOp::Greater => order.is_gt(),
            _ => order.is_ge(),
        }),
    };
    Some(Ok(Bool(holds)))
}

fn contains(collection: &Value, item: &Value) -> Option<Outcome> {
    Some(Ok(Bool(match (collection, item) {
        (List(items), _) => items.contains(item),
        (Value::Set(_), Constraint(_)) => return None,
        (Value::Set(set), _) => set.contains(item),
        (Value::Map(map), Text(key)) => map.get(key).is_some(),
        (Constraint(field), _) => return Some(field.verdict(field.contains(item))),
        _ => return None,
    })))
}

fn arithmetic(op: BinaryOp, left: &Value, right: &Value, work: &mut Work<'_>) -> Option<Outcome> {
    Some(match (left, op, right) {
        (Int(_), Divide | Remainder, Int(0)) => Err(Fault::error("Divide by zero error.")),
        (Int(a), _, Int(b)) => {
            let exact = match op {
                Add => a.checked_add(*b),
                Subtract => a.checked_sub(*b),
                Multiply => a.checked_mul(*b),
                Divide => Some(a.wrapping_div(*b)),
                _ => Some(a.wrapping_rem(*b)),
            };
            exact.map(Int).ok_or_else(int_overflow)
        }
        (Text(a), Add, Text(b)) => work.spend(a.len() + b.len()).map(|()| [&**a, &**b].concat().into()),
        (Timestamp(a), Add, Duration(b)) | (Duration(b), Add, Timestamp(a)) => timestamp(a.as_nanos() + b.as_nanos()),
        (Timestamp(a), Subtract, Duration(b)) => timestamp(a.as_nanos() - b.as_nanos()),
        (Timestamp(a), Subtract, Timestamp(b)) => duration(a.as_nanos() - b.as_nanos()),
        (Duration(a), Add, Duration(b)) => duration(a.as_nanos() + b.as_nanos()),
        (Duration(a), Subtract, Duration(b)) => duration(a.as_nanos() - b.as_nanos()),
        _ => {
            let (a, b) = (left.as_float()?, right.as_float()?);
            Ok(Float(match op {
                Add => a + b,
                Subtract => a - b,
                Multiply => a * b,
                Divide => a / b,
                _ => a % b,
            }))
        }
    })
}

pub(super) fn negate(value: &Value) -> Outcome {
    match value {
        Int(int) => Ok(Int(int.wrapping_neg())),
        Float(float) => Ok(Float(-float)),
        Duration(span) => duration(-span.as_nanos()),
        _ => Err(Fault::unsupported(format!("-{}", value.type_name()), [value])),
    }
}

pub(crate) fn member(object: &Value, name: &str) -> Outcome {
    let found = match object {
        Value::Map(map) => map.get(name).cloned(),
        Path(path) => path.binding(name).cloned().map(Text),
        _ => return Err(Fault::wrong_type(object, "map,path")),
    };
    found.ok_or_else(|| Fault::undefined(name))
}

pub(super) fn index(object: &Value, key: &Value) -> Outcome {
    match (object, key) {
        (List(items), Int(index)) => element(items, *index).cloned(),
        (Text(text), Int(index)) => element(&utf16(text), *index).map(|unit| String::from_utf16_lossy(&[*unit]).into()),
        (Path(path), Int(_)) if path.is_unknown() => Err(Fault::unknown_name()),
        (Path(path), Int(index)) => {
            let segment = element(path.as_slice(), *index)?;
            match path.variable_at(*index as usize) {
                Some(variable) if !variable.bound => Err(Fault::error(format!("{} is not bound.", shorten(segment)))),
                _ => Ok(Text(segment.clone())),
            }
        }
        (Value::Null, _) => Err(Fault::null()),
        _ => Err(Fault::unsupported(format!("{}[{}]", object.type_name(), key.type_name()), [object, key])),
    }
}

pub(super) fn slice(object: &Value, from: Option<i64>, to: Option<i64>) -> Outcome {
    match object {
        List(items) => Ok(part(items, from, to)?.iter().cloned().collect()),
        Text(text) => Ok(String::from_utf16_lossy(part(&utf16(text), from, to)?).into()),
        Path(path) if path.is_unknown() => Err(Fault::unknown_name()),
        Path(path) => Ok(Path(part(path.as_slice(), from, to)?.iter().cloned().collect())),
        _ => Err(Fault::wrong_type(object, "list,string,path")),
    }
}

/// Firebase indexes strings by UTF-16 units.
fn utf16(text: &str) -> Vec<u16> {
    text.encode_utf16().collect()
}

fn element<T>(items: &[T], index: i64) -> Outcome<&T> {
    let out_of_bounds =
        || Fault::error(format!("Index out of bound error. Index: [{index}] , size: [{}].", items.len()));
    usize::try_from(index).ok().and_then(|index| items.get(index)).ok_or_else(out_of_bounds)
}

/// Both the first index and the one before `to` must exist, so `[0:0]` is an error and `[1:1]` may not be.
fn part<T>(items: &[T], from: Option<i64>, to: Option<i64>) -> Outcome<&[T]> {
    if from.is_none() && to.is_none() {
        return Ok(items);
    }
    let (from, to) = (from.unwrap_or(0), to.unwrap_or(items.len() as i64));
    element(items, from)?;
    element(items, to.saturating_sub(1))?;
    let illegal = || Fault::error(format!("Illegal range error. From index: [{from}] , To index: [{to}]."));
    items.get(Range { start: from as usize, end: to as usize }).ok_or_else(illegal)
}
