//! The built-in functions and methods.

mod collections;
mod numbers;
mod re2;
pub(crate) mod regex;
mod text;
mod time;

pub(crate) use numbers::int_overflow;
pub(crate) use text::{append_to_path, to_text};
pub(crate) use time::{duration, timestamp};

use crate::fault::{FailureKind, Fault, Outcome};
use crate::limits;
use crate::value::{Value, shorten};

pub(crate) const NAMESPACES: &[&str] = &["duration", "hashing", "latlng", "math", "timestamp"];

/// Gives `None` if the arguments have other types than it takes.
type Run = fn(&[Value], &mut Work<'_>) -> Option<Outcome>;

#[derive(Debug)]
pub(crate) struct Builtin {
    /// The types that have this method, such as `list|set`. It is empty for a function.
    receivers: &'static str,
    name: &'static str,
    parameters: &'static [&'static str],
    /// A method's receiver is its first argument.
    run: Run,
}

const fn function(name: &'static str, parameters: &'static [&'static str], run: Run) -> Builtin {
    Builtin { receivers: "", name, parameters, run }
}

const fn method(receivers: &'static str, name: &'static str, parameters: &'static [&'static str], run: Run) -> Builtin {
    Builtin { receivers, name, parameters, run }
}

fn all() -> impl Iterator<Item = &'static Builtin> {
    [collections::BUILTINS, text::BUILTINS, numbers::BUILTINS, time::BUILTINS].into_iter().flatten()
}

pub(crate) fn functions() -> impl Iterator<Item = &'static Builtin> {
    all().filter(|builtin| builtin.receivers.is_empty())
}

pub(crate) fn methods() -> impl Iterator<Item = &'static Builtin> {
    all().filter(|builtin| !builtin.receivers.is_empty())
}

pub(crate) fn not_found(name: &str) -> String {
    format!("Function not found error: Name: [{}].", shorten(name))
}

pub(crate) fn wrong_arity(name: &str, arity: usize, given: usize) -> String {
    format!("Incorrect number of arguments to {}. Received: {given}. Expected: {arity}.", shorten(name))
}

impl Builtin {
    /// With a method's receiver.
    pub(crate) const MAX_ARGUMENTS: usize = 4;

    pub(crate) fn name(&self) -> &'static str {
        self.name
    }

    pub(crate) fn arity(&self) -> usize {
        self.parameters.len()
    }

    pub(crate) fn usage(&self) -> String {
        format!("write `{}({})`", self.name, self.parameters.join(", "))
    }

    pub(crate) fn call(&self, arguments: &[Value], work: &mut Work<'_>) -> Outcome {
        let result = (self.run)(arguments, work).unwrap_or_else(|| Err(self.mismatch(arguments)))?;
        work.copy(result)
    }

    fn mismatch(&self, arguments: &[Value]) -> Fault {
        let types = |values: &[Value]| values.iter().map(Value::type_name).collect::<Vec<_>>().join(", ");
        let call = match arguments {
            _ if self.receivers.is_empty() => format!("{}({})", self.name, types(arguments)),
            [receiver @ (Value::Null | Value::Constraint(_)), ..] => return Fault::wrong_type(receiver, ""),
            [receiver, rest @ ..] if self.receivers.split('|').any(|name| name == receiver.type_name()) => {
                format!("{}.{}({})", receiver.type_name(), self.name, types(rest))
            }
            _ => return Fault::error(not_found(self.name)),
        };
        Fault::unsupported(call, arguments)
    }
}

/// What is left of [`limits::WORK_BYTES`].
pub(crate) struct Work<'a> {
    left: usize,
    regexes: &'a regex::Cache,
}

impl<'a> Work<'a> {
    pub(crate) fn new(regexes: &'a regex::Cache) -> Self {
        Self { left: limits::WORK_BYTES, regexes }
    }

    pub(crate) fn spend(&mut self, bytes: usize) -> Outcome<()> {
        self.left = self.left.checked_sub(bytes).ok_or_else(|| {
            Fault::new(FailureKind::Limit, "The rules build or search more than 64 MiB for one request.".to_owned())
        })?;
        Ok(())
    }

    /// Pays for a value whose elements were paid for before.
    pub(crate) fn copy(&mut self, value: Value) -> Outcome {
        let bytes = match &value {
            Value::String(text) => text.len(),
            Value::Bytes(bytes) => bytes.len(),
            Value::List(items) => size_of_val(&**items),
            Value::Set(set) => size_of_val(set.items()),
            Value::Path(path) => size_of_val(path.as_slice()),
            Value::Vector(floats) => size_of_val(&**floats),
            _ => 0,
        };
        self.spend(bytes).map(|()| value)
    }

    /// Pays for a value and all that it holds, since it may hold one element many times.
    pub(crate) fn keep(&mut self, value: Value) -> Outcome {
        self.spend(value.weight(self.left).unwrap_or(usize::MAX)).map(|()| value)
    }
}

/// Declares a [`Run`] from the shapes of arguments that it takes.
macro_rules! takes {
    ($work:pat, $($arguments:pat => $result:expr),+ $(,)?) => {
        |arguments, $work| match arguments {
            $($arguments => Some($result),)+
            _ => None,
        }
    };
}
use takes;
