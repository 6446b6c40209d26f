//! The methods of snapshots and strings.

use std::borrow::Cow;

use super::eval::{Evaluator, Outcome, wrong_type};
use super::typing::Types;
use super::value::{Snapshot, Val};
use crate::{Key, Node, Value, limits};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Method {
    Val,
    Child,
    Parent,
    HasChild,
    HasChildren,
    Exists,
    GetPriority,
    IsNumber,
    IsString,
    IsBoolean,
    Contains,
    BeginsWith,
    EndsWith,
    Replace,
    ToLowerCase,
    ToUpperCase,
    Matches,
}

pub(super) struct Signature {
    pub(super) receiver: Types,
    pub(super) name: &'static str,
    pub(super) method: Method,
    pub(super) parameters: &'static [Types],
    pub(super) result: Types,
}

const fn of(
    receiver: Types,
    name: &'static str,
    method: Method,
    parameters: &'static [Types],
    result: Types,
) -> Signature {
    Signature { receiver, name, method, parameters, result }
}

pub(super) static SIGNATURES: [Signature; 17] = [
    of(Types::SNAPSHOT, "val", Method::Val, &[], Types::PRIMITIVE),
    of(Types::SNAPSHOT, "child", Method::Child, &[Types::STRING], Types::SNAPSHOT),
    of(Types::SNAPSHOT, "parent", Method::Parent, &[], Types::SNAPSHOT),
    of(Types::SNAPSHOT, "hasChild", Method::HasChild, &[Types::STRING], Types::BOOLEAN),
    of(Types::SNAPSHOT, "hasChildren", Method::HasChildren, &[Types::LIST], Types::BOOLEAN),
    of(Types::SNAPSHOT, "exists", Method::Exists, &[], Types::BOOLEAN),
    of(Types::SNAPSHOT, "getPriority", Method::GetPriority, &[], Types::ORDERED.or(Types::NULL)),
    of(Types::SNAPSHOT, "isNumber", Method::IsNumber, &[], Types::BOOLEAN),
    of(Types::SNAPSHOT, "isString", Method::IsString, &[], Types::BOOLEAN),
    of(Types::SNAPSHOT, "isBoolean", Method::IsBoolean, &[], Types::BOOLEAN),
    of(Types::STRING, "contains", Method::Contains, &[Types::STRING], Types::BOOLEAN),
    of(Types::STRING, "beginsWith", Method::BeginsWith, &[Types::STRING], Types::BOOLEAN),
    of(Types::STRING, "endsWith", Method::EndsWith, &[Types::STRING], Types::BOOLEAN),
    of(Types::STRING, "replace", Method::Replace, &[Types::STRING, Types::STRING], Types::STRING),
    of(Types::STRING, "toLowerCase", Method::ToLowerCase, &[], Types::STRING),
    of(Types::STRING, "toUpperCase", Method::ToUpperCase, &[], Types::STRING),
    of(Types::STRING, "matches", Method::Matches, &[Types::PATTERN], Types::BOOLEAN),
];

fn text<'v>(value: Option<&'v Val<'_>>) -> Outcome<&'v str> {
    match value.unwrap_or(&Val::Null) {
        Val::String(text) => Ok(text),
        other => Err(wrong_type(other, "string")),
    }
}

impl<'a> Evaluator<'a> {
    pub(super) fn call(&mut self, method: Method, receiver: Val<'a>, arguments: &[Val<'a>]) -> Outcome<Val<'a>> {
        match receiver {
            Val::Snapshot(snapshot) => self.call_on_snapshot(method, snapshot, arguments.first()),
            other => self.call_on_string(method, text(Some(&other))?, arguments),
        }
    }

    fn call_on_snapshot(
        &mut self,
        method: Method,
        mut snapshot: Snapshot<'a>,
        argument: Option<&Val<'a>>,
    ) -> Outcome<Val<'a>> {
        Ok(Val::Boolean(match (method, argument) {
            (Method::Val, _) => return Ok(self.look(snapshot).into()),
            (Method::GetPriority, _) => return Ok(self.look(snapshot).priority().into()),
            (Method::Child, _) => return self.child(snapshot, argument).map(Val::Snapshot),
            (Method::Parent, _) => {
                snapshot.path.to_mut().pop().ok_or("The root has no parent.")?;
                return Ok(Val::Snapshot(snapshot));
            }
            (Method::HasChild, _) => self.has_child(snapshot, argument)?,
            (Method::HasChildren, None) => self.look(snapshot).child_count() > 0,
            (Method::HasChildren, Some(Val::List(names))) => names
                .iter()
                .try_fold(true, |all, name| self.has_child(snapshot.clone(), Some(name)).map(|has| all && has))?,
            (Method::HasChildren, Some(other)) => return Err(wrong_type(other, "list")),
            (Method::Exists, _) => self.look(snapshot).exists(),
            (Method::IsNumber, _) => matches!(self.look(snapshot).value(), Value::Number(_)),
            (Method::IsString, _) => matches!(self.look(snapshot).value(), Value::String(_)),
            (Method::IsBoolean, _) => matches!(self.look(snapshot).value(), Value::Boolean(_)),
            _ => return Err(wrong_type(&Val::Snapshot(snapshot), "string")),
        }))
    }

    /// Any text will do for a path: one that is not valid has no data.
    fn child(&mut self, mut snapshot: Snapshot<'a>, path: Option<&Val<'a>>) -> Outcome<Snapshot<'a>> {
        let path = text(path)?;
        self.spend(path.len())?;
        // Data is never deeper, so the keys that are left out change nothing.
        let keys = path.split('/').filter(|key| !key.is_empty()).take(2 * limits::DEPTH);
        snapshot.path.to_mut().extend(keys.map(Key::unchecked));
        Ok(snapshot)
    }

    fn has_child(&mut self, snapshot: Snapshot<'a>, path: Option<&Val<'a>>) -> Outcome<bool> {
        self.child(snapshot, path).map(|child| self.look(child).exists())
    }

    /// Every read of data goes through here.
    fn look(&mut self, Snapshot { root, path }: Snapshot<'a>) -> &'a Node {
        if let Some(reads) = self.reads.as_mut().filter(|_| path.len() <= limits::DEPTH + 1) {
            reads.push((*path).into());
        }
        root.at(&path)
    }

    fn call_on_string(&mut self, method: Method, string: &str, arguments: &[Val<'a>]) -> Outcome<Val<'a>> {
        self.spend(string.len())?;
        let first = arguments.first();
        Ok(match (method, first) {
            (Method::Contains, _) => Val::Boolean(string.contains(text(first)?)),
            (Method::BeginsWith, _) => Val::Boolean(string.starts_with(text(first)?)),
            (Method::EndsWith, _) => Val::Boolean(string.ends_with(text(first)?)),
            (Method::ToLowerCase, _) => Val::String(string.to_lowercase().into()),
            (Method::ToUpperCase, _) => Val::String(string.to_uppercase().into()),
            (Method::Replace, _) => {
                let (from, to) = (text(first)?, text(arguments.get(1))?);
                self.spend(string.matches(from).count().saturating_mul(to.len()))?;
                Val::String(string.replace(from, to).into())
            }
            (Method::Matches, Some(Val::Pattern(pattern))) => {
                self.spend(pattern.cost(string))?;
                Val::Boolean(pattern.is_match(string))
            }
            _ => return Err(wrong_type(&Val::String(Cow::Borrowed(string)), "snapshot")),
        })
    }
}
