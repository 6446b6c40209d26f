//! Counts what each expression has evaluated to, in bounded memory.

mod html;
mod json;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use parking_lot::Mutex;

pub(crate) use json::proto_object;

use crate::Ruleset;
use crate::check::Program;
use crate::fault::Outcome;
use crate::source::{Source, Span};
use crate::syntax::{Expr, Kind};
use crate::value::Value;

/// Booleans are always counted. Other outcomes are told apart only this often, which keeps a busy rule cheap.
const SAMPLED_EVALUATIONS: u64 = 500;
const VALUES_PER_EXPRESSION: usize = 32;
const VALUE_BYTES: usize = 8 << 10;
const TOTAL_BYTES: usize = 8 << 20;

/// An expression of either rules language.
pub trait Covered {
    /// What a report calls the outermost expressions.
    const ROOTS: &str;

    /// Its number among those of its file, from 0.
    fn id(&self) -> usize;

    fn span(&self) -> Span;

    /// The operands worth reporting, in the order of the source: a literal has only one value.
    fn operands(&self) -> Vec<&Self>;
}

pub struct Report<'a, E> {
    pub source: &'a Source,
    pub coverage: &'a Coverage,
    /// The outermost expressions, in the order of the source.
    pub roots: Vec<&'a E>,
}

#[derive(Debug)]
pub struct Coverage {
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
    pub fn new(expressions: usize) -> Self {
        Self { counters: (0..expressions).map(|_| Counter::default()).collect(), bytes: AtomicUsize::new(0) }
    }

    pub(crate) fn record(&self, expr: &Expr, outcome: &Outcome) {
        let truth = if let Ok(Value::Bool(truth)) = outcome { Some(*truth) } else { None };
        self.count(expr, truth, || outcome.clone());
    }

    /// `outcome` is asked for only if it is not a boolean, and only while samples are taken.
    pub fn count(&self, expr: &impl Covered, truth: Option<bool>, outcome: impl FnOnce() -> Outcome) {
        let Some(counter) = self.counters.get(expr.id()) else { return };
        match truth {
            Some(true) => _ = counter.trues.fetch_add(1, Relaxed),
            Some(false) => _ = counter.falses.fetch_add(1, Relaxed),
            _ if counter.others.fetch_add(1, Relaxed) < SAMPLED_EVALUATIONS => self.sample(counter, &outcome()),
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
    fn tally(&self, expr: &impl Covered) -> Vec<(Option<Outcome>, u64)> {
        let Some(counter) = self.counters.get(expr.id()) else { return Vec::new() };
        let samples = counter.samples.lock().clone();
        let omitted = counter.others.load(Relaxed).saturating_sub(samples.iter().map(|(_, count)| count).sum());
        let booleans = [(true, &counter.trues), (false, &counter.falses)];
        let booleans = booleans.into_iter().map(|(truth, count)| (Ok(Value::Bool(truth)), count.load(Relaxed)));
        let kept = booleans.chain(samples).map(|(outcome, count)| (Some(outcome), count));
        kept.chain([(None, omitted)]).filter(|(_, count)| *count > 0).collect()
    }
}

pub(crate) fn report<'a>(ruleset: &'a Ruleset, coverage: &'a Coverage) -> Report<'a, Expr> {
    Report { source: &ruleset.source, coverage, roots: roots(&ruleset.program) }
}

fn roots(program: &Program) -> Vec<&Expr> {
    let functions = program.functions.iter().flat_map(|it| it.lets.iter().map(|(_, value)| value).chain([&it.body]));
    let mut roots: Vec<&Expr> =
        program.rules.iter().filter_map(|rule| rule.condition.as_ref()).chain(functions).collect();
    roots.sort_by_key(|expr| expr.span.start);
    roots
}

impl Covered for Expr {
    const ROOTS: &str = "conditions and function parts";

    fn id(&self) -> usize {
        self.id
    }

    fn span(&self) -> Span {
        self.span
    }

    fn operands(&self) -> Vec<&Self> {
        self.children.iter().filter(|child| !matches!(child.kind, Kind::Literal(_))).collect()
    }
}
