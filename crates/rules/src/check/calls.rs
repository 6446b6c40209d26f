//! Checks the graph of calls: recursion, depth and functions that nothing calls.

use super::Program;
use crate::issue::{Finding, Gravity};
use crate::limits;
use crate::syntax::{Expr, Kind};
use crate::value::shorten;

pub(super) fn check(program: &Program, findings: &mut Vec<Finding>) {
    let callees: Vec<Vec<usize>> = (program.functions.iter())
        .map(|function| calls(function.lets.iter().map(|(_, value)| value).chain([&function.body])))
        .collect();
    let mut used = calls(program.rules.iter().filter_map(|rule| rule.condition.as_ref()));
    used.extend(callees.iter().flatten());
    used.sort_unstable();

    let mut graph = Graph { callees: &callees, heights: vec![None; callees.len()], open: Vec::new() };
    let mut refused = false;
    for (index, function) in program.functions.iter().enumerate() {
        let (span, name) = (function.name.span, shorten(&function.name.text));
        if used.binary_search(&index).is_err() {
            findings.push(Gravity::Doubtful.at(
                span,
                format!("the function `{name}` is never called"),
                "call it, or remove it",
            ));
        }
        if !refused && let Err(excess) = graph.height(index) {
            refused = true;
            let (message, hint) = match excess {
                Excess::Cycle => ("leads to recursion", "a function may not call itself, even through others"),
                Excess::Depth => ("leads to calls more than 20 deep", "merge some of the functions that it calls"),
            };
            findings.push(Gravity::Refused.at(span, format!("`{name}` {message}"), hint));
        }
    }
}

fn calls<'a>(roots: impl Iterator<Item = &'a Expr>) -> Vec<usize> {
    let (mut pending, mut found): (Vec<&Expr>, _) = (roots.collect(), Vec::new());
    while let Some(expr) = pending.pop() {
        if let Kind::Function(index) = expr.kind {
            found.push(index);
        }
        pending.extend(&expr.children);
    }
    found
}

enum Excess {
    Cycle,
    Depth,
}

struct Graph<'a> {
    callees: &'a [Vec<usize>],
    heights: Vec<Option<usize>>,
    open: Vec<usize>,
}

impl Graph<'_> {
    /// The longest chain of calls that starts with this function.
    fn height(&mut self, function: usize) -> Result<usize, Excess> {
        if let Some(Some(known)) = self.heights.get(function) {
            return Ok(*known);
        } else if self.open.contains(&function) {
            return Err(Excess::Cycle);
        } else if self.open.len() == limits::CALL_DEPTH {
            return Err(Excess::Depth);
        }
        self.open.push(function);
        let mut height = 1;
        for callee in self.callees.get(function).into_iter().flatten() {
            height = height.max(self.height(*callee)? + 1);
        }
        self.open.pop();
        if let Some(known) = self.heights.get_mut(function) {
            *known = Some(height);
        }
        if height > limits::CALL_DEPTH { Err(Excess::Depth) } else { Ok(height) }
    }
}
