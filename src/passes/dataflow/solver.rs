//! The worklist algorithm for problems of the form `result = gen ∪ (meet of neighbours − kill)`.

use std::borrow::Cow;
use std::fmt::{self, Display};

use cranelift_entity::{EntitySet, SecondaryMap};
use fixedbitset::FixedBitSet as Set;
use rustc_hash::FxHashMap;

use super::braces;
use super::rounds::Rounds;
use crate::analysis::Cfg;
use crate::body::{BlockId, Code};
use crate::walk::{List, Order, Recordable, Recorder, Rule, Table, Worklist};

static BLOCKS: List = List { name: "blocks to visit", order: Order::Queue };
static TRANSFERS: List = List { name: "gen and kill", order: Order::Table };

/// Which way facts travel along the edges.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Forward,
    Backward,
}

/// How the facts of several neighbours are combined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Meet {
    /// A fact holds if it does on some path. Sets start empty and grow.
    Union,
    /// A fact holds if it does on every path. Sets start full and shrink.
    Intersection,
}

/// What one block does to the facts that flow through it.
#[derive(Clone, Default)]
pub struct Transfer {
    /// Joins whatever comes from the neighbours.
    pub seed: Set,
    pub kill: Set,
    pub generate: Set,
}

/// The equations of one analysis, for one function.
pub struct Problem {
    pub rule: Rule,
    pub flow: Flow,
    pub meet: Meet,
    /// What each member of a set is called.
    pub names: Vec<String>,
    pub transfers: SecondaryMap<BlockId, Transfer>,
    /// What the edge from a neighbour to a block adds to the facts that flow along it.
    pub edges: FxHashMap<(BlockId, BlockId), Set>,
    /// What the set that comes from the neighbours is called, if it is worth showing.
    pub met_name: Option<&'static str>,
    pub result_name: &'static str,
    /// The equation, in words.
    pub equation: &'static str,
}

/// The two sets of a block, in the order of the flow.
#[derive(Clone, Default, PartialEq)]
pub struct Sets {
    pub met: Set,
    pub result: Set,
}

/// The sets of every block.
pub struct Solution {
    pub sets: SecondaryMap<BlockId, Sets>,
    /// False if the user has skipped a step, so that the equations need not hold.
    pub is_fixpoint: bool,
}

/// Each visit that changes a block's sets is a step. Unreachable blocks are left out.
pub fn solve<L: Recordable>(cx: &mut Recorder<L>, cfg: &Cfg, problem: &Problem) -> Solution {
    let mut start = Set::with_capacity(problem.names.len());
    start.set_range(.., problem.meet == Meet::Intersection);
    let mut sets = SecondaryMap::with_default(Sets { met: start.clone(), result: start });

    // A block has least to redo if the neighbours that it depends on have gone first.
    let mut order = cfg.reverse_postorder();
    if problem.flow == Flow::Backward {
        order.reverse();
    }
    let mut reachable = EntitySet::new();
    reachable.extend(order.iter().copied());
    let transfers = Table::open(cx, &TRANSFERS, &["block", "gen", "kill"]);
    for &block in &order {
        let Transfer { generate, kill, .. } = &problem.transfers[block];
        transfers.set_row(cx, block, &[problem.members(generate), problem.members(kill)]);
    }
    let (mut rounds, mut is_fixpoint) = (Rounds::open(cx, problem.result_name, &order), true);
    let mut worklist = Worklist::open(cx, &BLOCKS, "");
    order.iter().for_each(|&block| _ = worklist.push(cx, block, "not visited yet"));
    order.iter().for_each(|&block| cx.fact(block, problem.fact(&sets[block])));

    while let Some(block) = worklist.visit_next(cx) {
        let (sources, dependents) = match problem.flow {
            Flow::Forward => (cfg.predecessors(block), cfg.successors(block)),
            Flow::Backward => (cfg.successors(block), cfg.predecessors(block)),
        };
        let sources: Vec<_> =
            sources.iter().copied().filter(|&it| reachable.contains(it)).collect();
        cx.note(fmt::from_fn(|f| {
            for &source in &sources {
                let (name, set) =
                    (cx.body().block_name(source), problem.show(&sets[source].result));
                write!(f, "{}({name}) = {set}  ", problem.result_name)?;
            }
            let Transfer { generate, kill, .. } = &problem.transfers[block];
            write!(f, "gen = {}  kill = {}", problem.members(generate), problem.members(kill))
        }));
        let is_boundary = problem.flow == Flow::Forward && Some(block) == cfg.entry();
        let arriving = sources.iter().map(|&it| problem.along(it, block, &sets[it].result));
        let new = problem.apply(block, arriving, is_boundary);
        if new == sets[block] {
            rounds.record(cx, block, problem.show(&new.result));
        }
        if !cx.test("the block's sets change", new != sets[block]) {
            continue;
        }
        let why = cx.why(problem.reason(cx.body(), block, &sets[block], &new));
        if cx.learn(problem.rule, block, why).is_err() {
            is_fixpoint = false;
            continue;
        }
        rounds.record(cx, block, problem.show(&new.result));
        cx.fact(block, problem.fact(&new));
        let old = std::mem::replace(&mut sets[block], new);
        let is_new = |&&it: &&BlockId| old.result != sets[block].result && reachable.contains(it);
        for &dependent in dependents.iter().filter(is_new) {
            if worklist.push(cx, dependent, "its neighbour changed") {
                rounds.postpone(dependent, block);
            }
        }
    }
    Solution { sets, is_fixpoint }
}

impl Problem {
    /// What the `result` of a `neighbour` has become when it arrives at `block`.
    pub fn along<'a>(&self, neighbour: BlockId, block: BlockId, result: &'a Set) -> Cow<'a, Set> {
        match self.edges.get(&(neighbour, block)) {
            Some(added) => Cow::Owned(result | added),
            None => Cow::Borrowed(result),
        }
    }

    /// At the `boundary`, nothing is known from outside.
    fn apply<'a>(
        &self,
        block: BlockId,
        mut sources: impl Iterator<Item = Cow<'a, Set>>,
        is_boundary: bool,
    ) -> Sets {
        let mut met = Set::with_capacity(self.names.len());
        if self.meet == Meet::Union {
            sources.for_each(|it| met.union_with(&it));
        } else if let Some(first) = sources.next()
            && !is_boundary
        {
            met.union_with(&first);
            sources.for_each(|it| met.intersect_with(&it));
        }
        let Transfer { seed, kill, generate } = &self.transfers[block];
        met.union_with(seed);
        let mut result = met.clone();
        result.difference_with(kill);
        result.union_with(generate);
        Sets { met: if self.met_name.is_some() { met } else { result.clone() }, result }
    }

    fn show<'a>(&'a self, set: &'a Set) -> impl Display + 'a {
        fmt::from_fn(move |f| match self.meet {
            Meet::Intersection if set.is_full() && set.len() > 1 => f.write_str("{all}"),
            _ => self.members(set).fmt(f),
        })
    }

    pub fn members<'a>(&'a self, set: &'a Set) -> impl Display + 'a {
        fmt::from_fn(move |f| {
            braces(set.count_ones(..), || set.ones().map(|it| self.names[it].clone())).fmt(f)
        })
    }

    /// Both sets, in the order in which control passes them.
    fn fact<'a>(&'a self, sets: &'a Sets) -> impl Display + 'a {
        fmt::from_fn(move |f| {
            let (name, result, met) =
                (self.result_name, self.show(&sets.result), self.show(&sets.met));
            match (self.met_name, self.flow) {
                (None, _) => write!(f, "{name} {result}"),
                (Some(other), Flow::Forward) => write!(f, "{other} {met} {name} {result}"),
                (Some(other), Flow::Backward) => write!(f, "{name} {result} {other} {met}"),
            }
        })
    }

    fn reason<'a>(
        &'a self,
        code: &'a dyn Code,
        block: BlockId,
        old: &'a Sets,
        new: &'a Sets,
    ) -> impl Display + 'a {
        fmt::from_fn(move |f| {
            let (name, old, new) = match self.met_name {
                Some(name) if old.result == new.result => (name, &old.met, &new.met),
                _ => (self.result_name, &old.result, &new.result),
            };
            let (block, old, new) = (code.block_name(block), self.show(old), self.show(new));
            write!(f, "{name}({block}) goes from {old} to {new}: {}.", self.equation)
        })
    }
}
