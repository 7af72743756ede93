//! `pre`: partial redundancy elimination by lazy code motion, after Knoop, Rüthing and Steffen, in
//! Drechsler and Stadel's form for edges.
//!
//! An expression is partially redundant where some paths have computed it and others have not.
//! Computing it on those others makes it fully redundant. Three dataflow problems find the edges for
//! that, so that no path computes it more often than before, and none earlier than it has to.

mod expressions;
mod motion;
mod placement;

use rustc_hash::FxHashMap;

use self::expressions::Expressions;
use self::placement::Placement;
use crate::analysis::{Cfg, Dominators};
use crate::body::BlockId;
use crate::ir::{Ir, Namer};
use crate::passes::Env;
use crate::walk::{Recorder, Rule};

const AVAILABLE: Rule = Rule { name: "available", family: "analysis" };
const ANTICIPATED: Rule = Rule { name: "anticipated", family: "analysis" };
const LATER: Rule = Rule { name: "later", family: "analysis" };
const MOVE: Rule = Rule { name: "move-expression", family: "cse" };

pub const RULES: &[(Rule, &str)] = &[
    (AVAILABLE, "drops the expressions that some path to here has not computed"),
    (ANTICIPATED, "drops the expressions that some path from here does not compute"),
    (LATER, "drops the expressions that cannot wait until here"),
    (MOVE, "An expression is computed on the edges that lack it, and not where it is redundant."),
];

pub fn run(cx: &mut Recorder<Ir>, env: &Env) {
    let cfg = Cfg::of(cx.body());
    let dominators = Dominators::of(&cfg);
    let order = cfg.reverse_postorder();
    let expressions = Expressions::of(cx, env.module, &cfg, &dominators, &order);
    if expressions.all.is_empty() {
        return;
    }
    let Some(placement) = Placement::of(cx, &cfg, &order, &expressions) else {
        return cx.notice("an analysis lacks a step, so its sets cannot be trusted");
    };
    let (namer, splits) = (Namer::of(cx.body()), FxHashMap::default());
    let mut mover = Mover { cx, cfg: &cfg, dominators, placement, namer, splits };
    for (index, occurrences) in expressions.all.iter().enumerate() {
        _ = mover.move_expression(index, occurrences);
    }
}

struct Mover<'a> {
    cx: &'a mut Recorder<Ir>,
    /// The CFG at the start, without the blocks in `splits`.
    cfg: &'a Cfg,
    dominators: Dominators,
    placement: Placement,
    namer: Namer,
    /// The blocks that have been put on critical edges.
    splits: FxHashMap<(BlockId, BlockId), BlockId>,
}
