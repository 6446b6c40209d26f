//! Evaluates expressions. It may recurse a thousand deep, so each kind has a function of its own with a small frame.

use super::{Evaluator, operators, truth};
use crate::fault::{FailureKind, Fault, Outcome};
use crate::library::{self, Builtin};
use crate::syntax::{BinaryOp, Expr, Kind, LookupFunction, PathPart};
use crate::value::{Map, PathBuilder, Value};

impl Evaluator<'_> {
    pub(super) fn condition(&mut self, expr: &Expr) -> Outcome<bool> {
        truth(self.evaluate(expr)?).map_err(|fault| fault.at(expr.span))
    }

    fn evaluate(&mut self, expr: &Expr) -> Outcome {
        let mark = self.tracer.as_ref().map_or(0, |tracer| tracer.mark());
        let mut outcome = match self.count(expr.cost) {
            Ok(()) => self.compute(expr),
            Err(fault) => Err(fault),
        };
        self.observe(expr, mark, &mut outcome);
        outcome
    }

    fn observe(&mut self, expr: &Expr, mark: usize, outcome: &mut Outcome) {
        if let Err(fault) = outcome {
            fault.0.origin.get_or_insert(expr.span);
        }
        if let Some(coverage) = self.coverage {
            coverage.record(expr, outcome);
        }
        if let Some(tracer) = &mut self.tracer {
            tracer.step(expr, mark, outcome);
        }
    }

    fn count(&mut self, expressions: usize) -> Outcome<()> {
        self.expressions_left = self.expressions_left.checked_sub(expressions).ok_or_else(|| {
            Fault::new(FailureKind::Limit, "The maximum of 1000 expressions to evaluate has been reached.".to_owned())
        })?;
        Ok(())
    }

    fn compute(&mut self, expr: &Expr) -> Outcome {
        match (&expr.kind, expr.children.as_slice()) {
            (Kind::And, [left, right]) => self.logical(left, right, false),
            (Kind::Or, [left, right]) => self.logical(left, right, true),
            (Kind::Conditional, [condition, then, otherwise]) => self.conditional(condition, then, otherwise),
            (Kind::Binary(op), [left, right]) => self.binary(*op, left, right),
            (Kind::Function(index), arguments) => self.call(*index, arguments),
            (Kind::Builtin(builtin), arguments) => self.builtin(builtin, arguments),
            (Kind::Path(parts), children) => self.path(parts, children),
            (Kind::List | Kind::Map | Kind::Index | Kind::Slice { .. }, children) => self.gather(&expr.kind, children),
            (Kind::Member(_) | Kind::Not | Kind::Negate | Kind::Is(_) | Kind::Lookup(_), [operand]) => {
                let operand = self.evaluate(operand)?;
                self.unary(&expr.kind, operand)
            }
            (kind, _) => self.leaf(kind),
        }
    }

    fn leaf(&mut self, kind: &Kind) -> Outcome {
        match kind {
            Kind::Literal(value) => Ok(value.clone()),
            Kind::Local(index) => self.locals.get(self.frame + index).ok_or_else(Fault::null)?.clone(),
            Kind::Capture(index) => self.pattern.capture(*index, &self.target),
            Kind::Request => self.world.request(),
            Kind::RequestField(name) => self.world.request_field(name),
            Kind::Resource => self.world.resource(),
            Kind::Data(side) => self.world.data(*side),
            Kind::Broken(message) => Err(Fault::error(message)),
            _ => Err(malformed()),
        }
    }

    fn unary(&mut self, kind: &Kind, operand: Value) -> Outcome {
        match kind {
            Kind::Member(name) => self.member(&operand, &name.text),
            Kind::Not => truth(operand).map(|truth| Value::Bool(!truth)),
            Kind::Negate => operators::negate(&operand),
            Kind::Is(wanted) => Ok(wanted.includes(&operand).into()),
            Kind::Lookup(function) => self.lookup(*function, &operand),
            _ => Err(malformed()),
        }
    }

    fn member(&self, object: &Value, name: &str) -> Outcome {
        operators::member(object, name).map_err(|fault| match object {
            Value::Map(map) => self.world.field_to_filter(map, name).map_or(fault, |field| Fault::unproven(&field)),
            _ => fault,
        })
    }

    fn lookup(&mut self, function: LookupFunction, argument: &Value) -> Outcome {
        match argument {
            Value::Path(path) if path.is_unknown() => Err(Fault::unknown_name()),
            Value::Path(path) => self.world.lookup(function, path),
            other => Err(Fault::unsupported(format!("{}({})", function.name, other.type_name()), [other])),
        }
    }

    /// `decisive` is the value that settles it, on either side, even if the other side fails.
    fn logical(&mut self, left: &Expr, right: &Expr, decisive: bool) -> Outcome {
        let left = match self.condition(left) {
            Ok(truth) if truth == decisive => return Ok(Value::Bool(decisive)),
            Err(fault) if fault.is_limit() => return Err(fault),
            undecided => undecided,
        };
        self.count(1)?;
        match self.condition(right) {
            Ok(truth) if truth == decisive => Ok(Value::Bool(decisive)),
            Err(fault) if fault.is_limit() => Err(fault),
            right => left.and(right).map(Value::Bool),
        }
    }

    fn conditional(&mut self, condition: &Expr, then: &Expr, otherwise: &Expr) -> Outcome {
        let branch = if self.condition(condition)? { then } else { otherwise };
        self.evaluate(branch)
    }

    /// Gives an error as a value, unless it ends the request.
    fn attempt(&mut self, expr: &Expr) -> Outcome<Outcome> {
        match self.evaluate(expr) {
            Err(fault) if fault.is_limit() => Err(fault),
            outcome => Ok(outcome),
        }
    }

    fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Outcome {
        match (self.attempt(left)?, self.attempt(right)?) {
            (Ok(left), Ok(right)) => operators::binary(op, &left, &right, &mut self.work),
            (Err(fault), _) | (_, Err(fault)) => Err(fault),
        }
    }

    fn call(&mut self, index: usize, arguments: &[Expr]) -> Outcome {
        let (outer_frame, frame) = (self.frame, self.locals.len());
        let outcome = self.enter(index, arguments).and_then(|body| self.evaluate(body));
        self.locals.truncate(frame);
        self.frame = outer_frame;
        outcome
    }

    fn builtin(&mut self, builtin: &Builtin, arguments: &[Expr]) -> Outcome {
        let mut values = [const { Value::Null }; Builtin::MAX_ARGUMENTS];
        for (value, argument) in values.iter_mut().zip(arguments) {
            *value = self.evaluate(argument)?;
        }
        builtin.call(values.get(..arguments.len()).unwrap_or_default(), &mut self.work)
    }

    fn path(&mut self, parts: &[PathPart], children: &[Expr]) -> Outcome {
        let (mut path, mut children) = (PathBuilder::with_capacity(parts.len()), children.iter());
        for part in parts {
            match part {
                PathPart::Literal(segment) => path.push(segment.clone()),
                PathPart::Variable(name) => path.push_variable(name, None),
                PathPart::Child => {
                    let value = self.evaluate(children.next().ok_or_else(malformed)?)?;
                    library::append_to_path(&mut path, &value, &mut self.work)?;
                }
            }
        }
        Ok(Value::Path(path.finish()))
    }

    fn gather(&mut self, kind: &Kind, children: &[Expr]) -> Outcome {
        let mut values = Vec::with_capacity(children.len());
        for child in children {
            values.push(self.evaluate(child)?);
        }
        self.combine(kind, values)
    }

    fn combine(&mut self, kind: &Kind, values: Vec<Value>) -> Outcome {
        match (kind, values.as_slice()) {
            (Kind::List, _) => self.work.keep(Value::List(values.into())),
            (Kind::Map, entries) => {
                let entries = entries.as_chunks().0.iter().map(|[key, value]| match key {
                    Value::String(key) => Ok((key.clone(), value.clone())),
                    other => Err(Fault::wrong_type(other, "string")),
                });
                self.work.keep(Value::Map(Map::literal(entries.collect::<Outcome<_>>()?)))
            }
            (Kind::Index, [object @ (Value::Map(_) | Value::Path(_)), Value::String(key)]) => self.member(object, key),
            (Kind::Index, [object, key]) => operators::index(object, key),
            (&Kind::Slice { from, to }, [object, bounds @ ..]) => {
                let bound = |value: Option<&Value>| match value {
                    None => Ok(None),
                    Some(Value::Int(int)) => Ok(Some(*int)),
                    Some(other) => Err(Fault::wrong_type(other, "int")),
                };
                let (from, to) = (bound(bounds.first().filter(|_| from))?, bound(bounds.last().filter(|_| to))?);
                self.work.copy(operators::slice(object, from, to)?)
            }
            _ => Err(malformed()),
        }
    }
}

impl<'a> Evaluator<'a> {
    /// Opens the frame of a call, and gives the body to evaluate in it.
    fn enter(&mut self, index: usize, arguments: &[Expr]) -> Outcome<&'a Expr> {
        let function = self.ruleset.program.functions.get(index).ok_or_else(malformed)?;
        let (frame, arity) = (self.locals.len(), function.parameters.len());
        if arguments.len() != arity {
            return Err(Fault::error(library::wrong_arity(&function.name.text, arity, arguments.len())));
        }
        for argument in arguments {
            let outcome = self.attempt(argument)?;
            self.locals.push(outcome);
        }
        self.frame = frame;
        for (_, value) in &function.lets {
            self.count(1)?;
            let outcome = self.attempt(value)?;
            self.locals.push(outcome);
        }
        Ok(&function.body)
    }
}

/// For a tree that the parser and the checker do not make.
fn malformed() -> Fault {
    Fault::error("This expression is malformed.")
}
