//! `dominators`: the blocks that lie on every path from the entry to each block.

use cranelift_entity::SecondaryMap;

use super::solver::{Flow, Meet, Problem, Transfer, solve};
use crate::analysis::Cfg;
use crate::body::{BlockId, Code};
use crate::passes::Env;
use crate::walk::{Recordable, Recorder, Rule};

const NARROW: Rule = Rule { name: "narrow", family: "analysis" };
pub const RULES: &[(Rule, &str)] =
    &[(NARROW, "drops the blocks that some path to this one avoids")];

pub fn run<L: Recordable>(cx: &mut Recorder<L>, _: &Env) {
    let cfg = Cfg::of(cx.body());
    let problem = problem(&cfg, |block| cx.body().block_name(block));
    solve(cx, &cfg, &problem);
}

/// A set's members are the reachable blocks, in reverse postorder.
pub(super) fn problem(cfg: &Cfg, name: impl Fn(BlockId) -> String) -> Problem {
    let (blocks, mut transfers) = (cfg.reverse_postorder(), SecondaryMap::<_, Transfer>::new());
    for (index, &block) in blocks.iter().enumerate() {
        transfers[block].generate.grow_and_insert(index);
    }
    Problem {
        rule: NARROW,
        flow: Flow::Forward,
        meet: Meet::Intersection,
        names: blocks.into_iter().map(name).collect(),
        transfers,
        edges: Default::default(),
        met_name: None,
        result_name: "dom",
        equation: "a block is dominated by itself, and by what dominates all its predecessors",
    }
}
