//! What a query's filters say about the documents that it could return.
//!
//! A query is split into cases, one for each alternative of its `or`, `in` and `array-contains-any` filters. In each,
//! `resource.data` holds only the filtered fields: a value where the filter is `==`, and otherwise a [`Constraint`].

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use crate::fault::{Fault, Outcome};
use crate::request::{Operator, Query};
use crate::syntax::BinaryOp;
use crate::value::{Brief, Map, Path, Value};

/// Far above the 30 that Firestore accepts, and the 20 levels of its documents.
const MAX_CASES: usize = 1000;
const MAX_FIELD_DEPTH: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Relation {
    Compares(BinaryOp),
    Contains,
}

#[derive(Debug, Clone, Copy)]
struct Fact<'a> {
    field: &'a [Arc<str>],
    relation: Relation,
    operand: &'a Value,
}

/// One alternative of a query: facts that all hold.
#[derive(Debug, Clone, Default)]
pub(crate) struct Case<'a>(Vec<Fact<'a>>);

/// `None` if there are too many. There is always at least one, so that a query is never allowed unexamined.
pub(crate) fn cases(query: &Query) -> Option<Vec<Case<'_>>> {
    let mut all = Vec::new();
    for filters in &query.filters {
        let mut cases = vec![Case::default()];
        for filter in filters.iter().filter(|filter| filter.field.len() <= MAX_FIELD_DEPTH) {
            let fact = |operand| Fact { field: &filter.field, relation: relation(filter.operator), operand };
            match (filter.operator, &filter.value) {
                (Operator::In | Operator::ArrayContainsAny, Value::List(options)) if !options.is_empty() => {
                    if all.len() + cases.len() * options.len() > MAX_CASES {
                        return None;
                    }
                    let pairs = cases.iter().flat_map(|case| options.iter().map(move |option| (case, option)));
                    cases = pairs.map(|(case, option)| Case([case.0.as_slice(), &[fact(option)]].concat())).collect();
                }
                (Operator::NotIn, Value::List(excluded)) => {
                    cases.iter_mut().for_each(|case| case.0.extend(excluded.iter().map(fact)));
                }
                (Operator::In | Operator::ArrayContainsAny | Operator::NotIn, _) => {}
                (_, operand) => cases.iter_mut().for_each(|case| case.0.push(fact(operand))),
            }
        }
        all.append(&mut cases);
    }
    all.resize_with(all.len().max(1), Case::default);
    Some(all)
}

fn relation(operator: Operator) -> Relation {
    Relation::Compares(match operator {
        Operator::ArrayContains | Operator::ArrayContainsAny => return Relation::Contains,
        Operator::Equal | Operator::In => BinaryOp::Equal,
        Operator::NotEqual | Operator::NotIn => BinaryOp::NotEqual,
        Operator::Less => BinaryOp::Less,
        Operator::LessOrEqual => BinaryOp::LessOrEqual,
        Operator::Greater => BinaryOp::Greater,
        Operator::GreaterOrEqual => BinaryOp::GreaterOrEqual,
    })
}

impl Fact<'_> {
    fn is_about_name(&self) -> bool {
        matches!(self.field, [name] if &**name == "__name__")
    }
}

impl Case<'_> {
    /// The one document that the case can return, if it names one.
    pub(crate) fn document(&self) -> Option<&Path> {
        self.0.iter().filter(|fact| fact.is_about_name()).find_map(|fact| match (fact.relation, fact.operand) {
            (Relation::Compares(BinaryOp::Equal), Value::Path(path)) => Some(path),
            _ => None,
        })
    }

    pub(crate) fn data(&self) -> Map {
        fields(self.0.iter().filter(|fact| !fact.is_about_name()), 0)
    }
}

/// The map at `depth` on the facts' common path.
fn fields<'a>(facts: impl Iterator<Item = &'a Fact<'a>>, depth: usize) -> Map {
    let mut by_key: BTreeMap<&Arc<str>, Vec<&Fact<'_>>> = BTreeMap::new();
    for (key, fact) in facts.filter_map(|fact| Some((fact.field.get(depth)?, fact))) {
        by_key.entry(key).or_default().push(fact);
    }
    by_key.into_iter().map(|(key, facts)| (key.clone(), field(facts, depth + 1))).collect()
}

fn field(facts: Vec<&Fact<'_>>, depth: usize) -> Value {
    let (own, inner): (Vec<&Fact<'_>>, Vec<&Fact<'_>>) = facts.into_iter().partition(|fact| fact.field.len() == depth);
    let exact = own.first().map(|fact| fact.operand).filter(|value| {
        own.iter().all(|fact| {
            fact.relation == Relation::Compares(BinaryOp::Equal) && fact.operand.strict_order(value).is_eq()
        })
    });
    match (exact, own.first()) {
        (Some(value), _) if inner.is_empty() || matches!(value, Value::Map(_)) => value.clone(),
        (_, Some(first)) if inner.is_empty() => Value::Constraint(Arc::new(Constraint {
            field: first.field.join("."),
            facts: own.iter().map(|fact| (fact.relation, fact.operand.clone())).collect(),
        })),
        _ => Value::Map(fields(inner.into_iter(), depth)),
    }
}

impl fmt::Display for Case<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(index, fact)| {
            let and = if index == 0 { "" } else { " and " };
            write!(f, "{and}{} {} {}", fact.field.join("."), fact.relation, Brief(fact.operand))
        })
    }
}

impl fmt::Display for Relation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if let Self::Compares(op) = self { op.symbol() } else { "array-contains" })
    }
}

/// A field whose value a query narrows down without fixing it.
#[derive(Debug)]
pub struct Constraint {
    pub(crate) field: String,
    facts: Vec<(Relation, Value)>,
}

impl Constraint {
    pub(crate) fn operands(&self) -> impl Iterator<Item = &Value> {
        self.facts.iter().map(|(_, operand)| operand)
    }

    pub(crate) fn contains(&self, item: &Value) -> bool {
        self.facts.iter().any(|(relation, operand)| {
            *relation == Relation::Contains && can_weigh(operand, item) && operand.equals(item)
        })
    }

    /// `field OP value`. It is true or unproven, and never false, so a `!` around it proves nothing.
    pub(crate) fn prove(&self, op: BinaryOp, value: &Value) -> Outcome {
        let follows = |(relation, operand): &(Relation, Value)| match relation {
            Relation::Compares(BinaryOp::Equal) => implies(BinaryOp::Equal, operand, op, value),
            Relation::Compares(known) => can_weigh(operand, value) && implies(*known, operand, op, value),
            Relation::Contains => false,
        };
        self.verdict((op == BinaryOp::NotEqual && matches!(value, Value::Null)) || self.facts.iter().any(follows))
    }

    pub(crate) fn verdict(&self, proved: bool) -> Outcome {
        if proved { Ok(Value::Bool(true)) } else { Err(Fault::unproven(&self.field)) }
    }
}

/// In Firebase, a filter's int proves things about a rule's float, but its float, `==` aside, nothing about an int.
fn can_weigh(in_filter: &Value, in_rule: &Value) -> bool {
    !matches!((in_filter, in_rule), (Value::Float(_), Value::Int(_)))
}

/// Whether `x KNOWN bound` implies `x WANTED value`.
fn implies(known: BinaryOp, bound: &Value, wanted: BinaryOp, value: &Value) -> bool {
    use BinaryOp::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
    if known == wanted && matches!(known, Equal | NotEqual) && bound.equals(value) {
        return true;
    }
    match (bound.compare(value).flatten(), known) {
        (Some(Ordering::Greater), Equal | Greater | GreaterOrEqual) | (Some(Ordering::Equal), Greater) => {
            matches!(wanted, Greater | GreaterOrEqual | NotEqual)
        }
        (Some(Ordering::Less), Equal | Less | LessOrEqual) | (Some(Ordering::Equal), Less) => {
            matches!(wanted, Less | LessOrEqual | NotEqual)
        }
        (Some(Ordering::Equal), Equal) => matches!(wanted, LessOrEqual | GreaterOrEqual),
        (Some(Ordering::Equal), LessOrEqual | GreaterOrEqual) => known == wanted,
        _ => false,
    }
}

impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let facts: Vec<_> =
            self.facts.iter().map(|(relation, operand)| format!("{relation} {}", Brief(operand))).collect();
        write!(f, "(anything {})", facts.join(" and "))
    }
}
