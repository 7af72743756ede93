//! `frontiers`: where each block's dominance ends. That is where its definitions meet others.

use cranelift_entity::SecondaryMap;

use super::braces;
use crate::analysis::{Cfg, Dominators};
use crate::body::{BlockId, Code};
use crate::passes::Env;
use crate::walk::{List, Order, Recordable, Recorder, Rule, Worklist};

const ADD: Rule = Rule { name: "add-to-frontier", family: "analysis" };
pub const RULES: &[(Rule, &str)] =
    &[(ADD, "notes a join that the block leads to but does not rule")];

static JOINS: List = List { name: "joins", order: Order::Queue };

pub fn run<L: Recordable>(cx: &mut Recorder<L>, _: &Env) {
    find(cx, &Cfg::of(cx.body()));
}

/// From each predecessor of a join, climbs the dominator tree until a block dominates the join.
pub(super) fn find<L: Recordable>(
    cx: &mut Recorder<L>,
    cfg: &Cfg,
) -> SecondaryMap<BlockId, Vec<BlockId>> {
    let (tree, mut frontiers) = (Dominators::of(cfg), SecondaryMap::<_, Vec<BlockId>>::new());
    let reachable = || cfg.blocks().iter().copied().filter(|&it| tree.is_reachable(it));
    let mut joins = Worklist::open(cx, &JOINS, "");
    for block in reachable().filter(|&it| {
        cfg.predecessors(it).len() > 1
            || Some(it) == cfg.entry() && !cfg.predecessors(it).is_empty()
    }) {
        joins.push(cx, block, "paths meet here");
    }
    reachable().for_each(|block| cx.fact(block, "DF {}"));

    while let Some(join) = joins.visit_next(cx) {
        let name = cx.body().block_name(join);
        for &from in cfg.predecessors(join).iter().filter(|&&it| tree.is_reachable(it)) {
            let arrival = cx.body().block_name(from);
            for runner in tree.chain(from) {
                cx.visit(runner, format_args!("on the way up the tree from {arrival}"));
                let own = cx.body().block_name(runner);
                let is_above = Some(runner) == tree.immediate(join);
                if !cx.test(format_args!("{own} does not strictly dominate {name}"), !is_above)
                    || frontiers[runner].last() == Some(&join)
                {
                    break;
                }
                let reaches = match runner == from {
                    true => "is a predecessor of".to_owned(),
                    false => format!("dominates {arrival}, which leads to"),
                };
                let why = cx.why(format_args!(
                    "{own} {reaches} {name}, but does not strictly dominate it: its dominance ends there."
                ));
                if cx.learn(ADD, runner, why).is_ok() {
                    frontiers[runner].push(join);
                    let names = || frontiers[runner].iter().map(|&it| cx.body().block_name(it));
                    cx.fact(runner, format_args!("DF {}", braces(frontiers[runner].len(), names)));
                }
            }
        }
    }
    frontiers
}
