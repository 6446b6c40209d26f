//! Firebase has three equalities: the operator's, that of a list's elements, and that of a set's.

use std::cmp::Ordering;

use super::{Map, Value};

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::String(a), Self::String(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => !a.is_nan() && a.to_bits() == b.to_bits(),
            (Self::List(a), Self::List(b)) => **a == **b,
            (Self::Map(a), Self::Map(b)) => a.entries() == b.entries(),
            (Self::Set(_), Self::Set(_)) => self.loose_order(other).is_eq(),
            (Self::Constraint(_) | Self::MapDiff(_), _) => false,
            _ => self.strict_order(other).is_eq(),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Numbers {
    ByValue,
    ByValueThenType,
}

impl Value {
    /// The `==` operator, which alone converts an int to a float.
    pub(crate) fn equals(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Float(_), _) | (_, Self::Float(_)) => self.as_float() == other.as_float(),
            _ => self == other,
        }
    }

    /// The `<` operator's order: `None` for types that have none, and `Some(None)` for NaN.
    pub(crate) fn compare(&self, other: &Self) -> Option<Option<Ordering>> {
        Some(Some(match (self, other) {
            (Self::Int(a), Self::Int(b)) => a.cmp(b),
            (Self::String(a), Self::String(b)) => a.encode_utf16().cmp(b.encode_utf16()),
            (Self::Bytes(a), Self::Bytes(b)) => a.cmp(b),
            (Self::Timestamp(a), Self::Timestamp(b)) => a.cmp(b),
            (Self::Duration(a), Self::Duration(b)) => a.cmp(b),
            _ => return Some(self.as_float()?.partial_cmp(&other.as_float()?)),
        }))
    }

    /// A total order in which 1 is 1.0 and NaN is NaN, for sets and diffs.
    pub(crate) fn loose_order(&self, other: &Self) -> Ordering {
        self.order(other, Numbers::ByValue)
    }

    /// A total order that keeps equal elements together, to search long lists.
    pub(crate) fn strict_order(&self, other: &Self) -> Ordering {
        self.order(other, Numbers::ByValueThenType)
    }

    fn order(&self, other: &Self, numbers: Numbers) -> Ordering {
        let items = |a: &[Self], b: &[Self], numbers| sequences(a, b, |a, b| a.order(b, numbers));
        let maps = |a: &Map, b: &Map| {
            sequences(a.entries(), b.entries(), |a, b| a.0.cmp(&b.0).then_with(|| a.1.order(&b.1, numbers)))
        };
        let tie = |order| if numbers == Numbers::ByValue { Ordering::Equal } else { order };
        match (self, other) {
            (Self::String(a), Self::String(b)) => a.cmp(b),
            (Self::Bool(a), Self::Bool(b)) => a.cmp(b),
            (Self::Int(a), Self::Int(b)) => a.cmp(b),
            (Self::Float(a), Self::Float(b)) => floats(a, b).then(tie(a.total_cmp(b))),
            (Self::Int(a), Self::Float(b)) => int_and_float(*a, *b).then(tie(Ordering::Less)),
            (Self::Float(a), Self::Int(b)) => int_and_float(*b, *a).reverse().then(tie(Ordering::Greater)),
            (Self::Bytes(a), Self::Bytes(b)) => a.cmp(b),
            (Self::List(a), Self::List(b)) => items(a, b, numbers),
            (Self::Set(a), Self::Set(b)) => items(a.items(), b.items(), Numbers::ByValue),
            (Self::Map(a), Self::Map(b)) => maps(a, b),
            (Self::MapDiff(a), Self::MapDiff(b)) => maps(&a.new, &b.new).then_with(|| maps(&a.old, &b.old)),
            (Self::Timestamp(a), Self::Timestamp(b)) => a.cmp(b),
            (Self::Duration(a), Self::Duration(b)) => a.cmp(b),
            (Self::LatLng { latitude: a, longitude: x }, Self::LatLng { latitude: b, longitude: y }) => {
                floats(a, b).then(floats(x, y))
            }
            (Self::Path(a), Self::Path(b)) => a.as_slice().cmp(b.as_slice()),
            (Self::Vector(a), Self::Vector(b)) => sequences(a, b, floats),
            (Self::Constraint(a), Self::Constraint(b)) => a.field.cmp(&b.field),
            _ => self.rank().cmp(other.rank()),
        }
    }

    fn rank(&self) -> &'static str {
        if self.as_float().is_some() { "number" } else { self.type_name() }
    }
}

fn sequences<T>(a: &[T], b: &[T], order: impl Fn(&T, &T) -> Ordering) -> Ordering {
    for (a, b) in a.iter().zip(b) {
        let order = order(a, b);
        if order.is_ne() {
            return order;
        }
    }
    a.len().cmp(&b.len())
}

/// NaN comes last.
fn floats(a: &f64, b: &f64) -> Ordering {
    a.partial_cmp(b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
}

/// Exact, since rounding the int would make the order intransitive.
fn int_and_float(int: i64, float: f64) -> Ordering {
    floats(&(int as f64), &float).then_with(|| i128::from(int).cmp(&(float as i128)))
}
