//! The three dataflow problems that say where each expression belongs.
//!
//! ```text
//! earliest(i→j) = anticipated in(j) − anticipated in(i) − available out(i)
//! later(i→j)    = earliest(i→j) ∪ (later in(i) − computed(i))
//! insert(i→j)   = later(i→j) − later in(j)
//! delete(j)     = exposed(j) − later in(j)
//! ```

use cranelift_entity::SecondaryMap;
use fixedbitset::FixedBitSet as Set;
use rustc_hash::FxHashMap;

use super::expressions::{Expressions, Local, name};
use super::{ANTICIPATED, AVAILABLE, LATER};
use crate::analysis::Cfg;
use crate::body::BlockId;
use crate::ir::{Ir, Value};
use crate::passes::dataflow::solver::{Flow, Meet, Problem, Sets, Transfer, solve};
use crate::walk::{Recorder, Rule};

/// The outcome of the three problems.
pub struct Placement {
    earliest: FxHashMap<(BlockId, BlockId), Set>,
    later: SecondaryMap<BlockId, Sets>,
    local: SecondaryMap<BlockId, Local>,
}

impl Placement {
    /// `None` if a problem has not been solved to its end.
    pub fn of(
        cx: &mut Recorder<Ir>,
        cfg: &Cfg,
        order: &[BlockId],
        expressions: &Expressions,
    ) -> Option<Placement> {
        let (count, local, entry) = (expressions.all.len(), &expressions.local, cfg.entry()?);
        let problem = |rule: Rule, flow, equation, transfer: &dyn Fn(BlockId) -> (Set, Set)| {
            let mut transfers = SecondaryMap::<_, Transfer>::new();
            for &block in order {
                (transfers[block].generate, transfers[block].kill) = transfer(block);
            }
            let (met, result) = if flow == Flow::Forward { ("in", "out") } else { ("out", "in") };
            Problem {
                rule,
                flow,
                meet: Meet::Intersection,
                names: (0..count).map(name).collect(),
                transfers,
                edges: FxHashMap::default(),
                met_name: Some(met),
                result_name: result,
                equation,
            }
        };
        let fixpoint = |cx: &mut Recorder<Ir>, problem: &Problem| {
            cx.visit(entry, format_args!("solve for “{}”", problem.rule.name));
            let solution = solve(cx, cfg, problem);
            if solution.is_fixpoint { Some(solution.sets) } else { None }
        };

        let equation = "available is what every path to here has computed";
        let transfer = |block| (local[block].computed.clone(), local[block].killed.clone());
        let available = fixpoint(cx, &problem(AVAILABLE, Flow::Forward, equation, &transfer))?;

        // An endless loop would anticipate everything, even what has no operands there.
        let distances = cfg.distances_to_exit();
        let equation = "anticipated is what every path from here will compute";
        let transfer = |block| match distances[block] {
            Some(_) => (local[block].exposed(), local[block].killed.clone()),
            None => (local[block].exposed(), (0..count).collect()),
        };
        let anticipated = fixpoint(cx, &problem(ANTICIPATED, Flow::Backward, equation, &transfer))?;

        let equation = "an expression can wait from its earliest edge until it meets a use";
        let transfer = |block| (Set::new(), local[block].computed.clone());
        let mut later = problem(LATER, Flow::Forward, equation, &transfer);
        later.transfers[entry].seed = anticipated[entry].result.clone();
        cx.visit(entry, "find the earliest edges");
        if !anticipated[entry].result.is_clear() {
            let earliest = later.members(&anticipated[entry].result);
            cx.note(format_args!("{earliest} could be computed as early as the function's start"));
        }
        for &from in order {
            for &to in cfg.successors(from) {
                let mut earliest = anticipated[to].result.clone();
                earliest.difference_with(&anticipated[from].result);
                earliest.difference_with(&available[from].result);
                if !earliest.is_clear() {
                    let [from_name, to_name] =
                        [from, to].map(|it| cx.body().show(Value::Block(it)));
                    cx.note(format_args!(
                        "{} could be computed as early as {from_name} → {to_name}",
                        later.members(&earliest)
                    ));
                    later.edges.insert((from, to), earliest);
                }
            }
        }
        let sets = fixpoint(cx, &later)?;
        Some(Placement { earliest: later.edges, later: sets, local: local.clone() })
    }

    pub fn inserts(&self, expression: usize, from: BlockId, to: BlockId) -> bool {
        let is_earliest = self.earliest.get(&(from, to)).is_some_and(|it| it.contains(expression));
        (is_earliest || self.later[from].result.contains(expression))
            && !self.later[to].met.contains(expression)
    }

    /// Whether the first computation in `block` is redundant, once the edges have theirs.
    pub fn deletes(&self, expression: usize, block: BlockId) -> bool {
        !self.local[block].killed.contains(expression)
            && !self.later[block].met.contains(expression)
    }
}
