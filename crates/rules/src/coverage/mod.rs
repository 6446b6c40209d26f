//! Counts what each expression has evaluated to, in bounded memory.

mod html;
mod json;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use parking_lot::Mutex;

pub(crate) use html::page;
pub(crate) use json::{expression_report, proto_object, report};

use crate::check::Program;
use crate::fault::Outcome;
use crate::syntax::{Expr, Kind};
use crate::value::Value;

/// Booleans are always counted. Other outcomes are told apart only this often, which keeps a busy rule cheap.
const SAMPLED_EVALUATIONS: u64 = 500;
const VALUES_PER_EXPRESSION: usize = 32;
const VALUE_BYTES: usize = 8 << 10;
const TOTAL_BYTES: usize = 8 << 20;

#[derive(Debug)]
pub(crate) struct Coverage {
    counters: Vec<Counter>,
    bytes: AtomicUsize,
}

#[derive(Debug, Default)]
struct Counter {
    trues: AtomicU64,
    falses: AtomicU64,
    others: AtomicU64,
    samples: Mutex<Vec<(Outcome, u64)>>,
}

impl Coverage {
    pub(crate) fn new(program: &Program) -> Self {
        Self { counters: (0..program.expressions).map(|_| Counter::default()).collect(), bytes: AtomicUsize::new(0) }
    }

    pub(crate) fn record(&self, expr: &Expr, outcome: &Outcome) {
        let Some(counter) = self.counters.get(expr.id) else { return };
        match outcome {
            Ok(Value::Bool(true)) => _ = counter.trues.fetch_add(1, Relaxed),
            Ok(Value::Bool(false)) => _ = counter.falses.fetch_add(1, Relaxed),
            _ if counter.others.fetch_add(1, Relaxed) < SAMPLED_EVALUATIONS => self.sample(counter, outcome),
            _ => {}
        }
    }

    #[cold]
    fn sample(&self, counter: &Counter, outcome: &Outcome) {
        let bytes = match outcome {
            Ok(value) => value.weight(VALUE_BYTES),
            Err(fault) => Some(fault.0.message.len()),
        };
        let Some(bytes) = bytes else { return };
        let mut samples = counter.samples.lock();
        let same = |earlier: &Outcome| match (earlier, outcome) {
            (Ok(a), Ok(b)) => a.strict_order(b).is_eq(),
            (Err(a), Err(b)) => a.0 == b.0,
            _ => false,
        };
        if let Some((_, count)) = samples.iter_mut().find(|(earlier, _)| same(earlier)) {
            *count += 1;
        } else if samples.len() < VALUES_PER_EXPRESSION && self.bytes.fetch_add(bytes, Relaxed) < TOTAL_BYTES {
            samples.push((outcome.clone(), 1));
        }
    }

    /// Each outcome with its count. `None` stands for all those that were counted but not kept.
    fn tally(&self, expr: &Expr) -> Vec<(Option<Outcome>, u64)> {
        let Some(counter) = self.counters.get(expr.id) else { return Vec::new() };
        let samples = counter.samples.lock().clone();
        let omitted = counter.others.load(Relaxed).saturating_sub(samples.iter().map(|(_, count)| count).sum());
        let booleans = [(true, &counter.trues), (false, &counter.falses)];
        let booleans = booleans.into_iter().map(|(truth, count)| (Ok(Value::Bool(truth)), count.load(Relaxed)));
        let kept = booleans.chain(samples).map(|(outcome, count)| (Some(outcome), count));
        kept.chain([(None, omitted)]).filter(|(_, count)| *count > 0).collect()
    }
}

/// The outermost expressions, in the order of the source.
fn roots(program: &Program) -> Vec<&Expr> {
    let functions = program.functions.iter().flat_map(|it| it.lets.iter().map(|(_, value)| value).chain([&it.body]));
    let mut roots: Vec<&Expr> =
        program.rules.iter().filter_map(|rule| rule.condition.as_ref()).chain(functions).collect();
    roots.sort_by_key(|expr| expr.span.start);
    roots
}

/// The operands worth reporting: a literal has only one value.
fn operands(expr: &Expr) -> impl Iterator<Item = &Expr> {
    expr.children.iter().filter(|child| !matches!(child.kind, Kind::Literal(_)))
}
