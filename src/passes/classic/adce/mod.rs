//! `adce`: aggressive dead code elimination, after Cytron, Ferrante, Rosen, Wegman and Zadeck.
//!
//! Everything is dead until something live needs it. An instruction needs its operands, and the
//! branches that decide whether it runs: those on which its block is control dependent, which are
//! in the block's post-dominance frontier. What is left unmarked goes, branches included.

mod roots;
mod sweep;

use std::fmt;

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::analysis::{Cfg, Dominators};
use crate::body::{BlockId, InstId};
use crate::ir::{Function, Ir, Module, Op, Value};
use crate::passes::Env;
use crate::walk::{List, Order, Recorder, Rule, Worklist};

const ERASE: Rule = Rule { name: "erase-unmarked", family: "dead" };
const CYCLE: Rule = Rule { name: "erase-cycle", family: "dead" };
const BRANCH: Rule = Rule { name: "dead-branch", family: "dead" };

pub const RULES: &[(Rule, &str)] = &[
    (ERASE, "An instruction that nothing live needs is erased."),
    (CYCLE, "Instructions that only need each other go together."),
    (BRANCH, "A branch on which nothing live is control dependent becomes a jump."),
];

static LIVE: List = List { name: "live", order: Order::Queue };

pub fn run(cx: &mut Recorder<Ir>, env: &Env) {
    let graph = Graph::of(cx.body());
    for &block in &graph.order {
        if !graph.deciders[block].is_empty() {
            cx.fact(block, format_args!("depends on {}", graph.show_deciders(cx.body(), block)));
        }
    }
    let pending = Worklist::open(cx, &LIVE, "newly live");
    let (live, needed_blocks) = Default::default();
    let mut adce = Adce { cx, module: env.module, graph: &graph, live, needed_blocks, pending };
    adce.mark_roots();
    adce.propagate();
    adce.sweep();
}

/// The function as it was at the start. Dependences there cover those of whatever is left of it.
struct Graph {
    cfg: Cfg,
    dominators: Dominators,
    post_dominators: Dominators,
    /// The reachable blocks, in reverse postorder.
    order: Vec<BlockId>,
    /// For each block, the blocks on whose branches it is control dependent.
    deciders: SecondaryMap<BlockId, Vec<BlockId>>,
    distances: SecondaryMap<BlockId, Option<u32>>,
}

impl Graph {
    fn of(body: &Function) -> Graph {
        let cfg = Cfg::of(body);
        let (dominators, post_dominators) = (Dominators::of(&cfg), Dominators::post(&cfg));
        let mut deciders = post_dominators.frontiers(&cfg);
        deciders.values_mut().for_each(|all| all.retain(|&it| dominators.is_reachable(it)));
        let (order, distances) = (cfg.reverse_postorder(), cfg.distances_to_exit());
        Graph { cfg, dominators, post_dominators, order, deciders, distances }
    }

    fn show_deciders(&self, body: &Function, block: BlockId) -> impl fmt::Display {
        super::listed(self.deciders[block].iter().map(|&it| body.show(Value::Block(it))))
    }

    /// The blocks that have to be reached as before for `id` to do the same: its own, and for a phi
    /// those that it tells apart.
    fn blocks_needed_by(&self, body: &Function, id: InstId) -> impl Iterator<Item = BlockId> {
        let sources = if body[id].op == Op::Phi { &body[id].operands[..] } else { &[] };
        let blocks =
            body.block_of(id).into_iter().chain(sources.iter().filter_map(|it| it.block()));
        blocks.filter(|&it| self.dominators.is_reachable(it))
    }

    fn branches_deciding(&self, body: &Function, block: BlockId) -> impl Iterator<Item = InstId> {
        self.deciders[block].iter().filter_map(|&it| body.last_inst(it))
    }
}

struct Adce<'a> {
    cx: &'a mut Recorder<Ir>,
    module: &'a Module,
    graph: &'a Graph,
    live: EntitySet<InstId>,
    /// The blocks whose deciding branches have been marked.
    needed_blocks: EntitySet<BlockId>,
    pending: Worklist<InstId>,
}

impl Adce<'_> {
    fn mark(&mut self, id: InstId, reason: &'static str) {
        if self.live.insert(id) {
            self.pending.push(self.cx, id, reason);
            self.cx.fact(id, "live");
        }
    }

    fn propagate(&mut self) {
        while let Some(id) = self.pending.visit_next(self.cx) {
            let inst = self.cx.body().shared(id).clone();
            for operand in inst.operands.iter().filter_map(|it| it.inst()) {
                self.mark(operand, "a live instruction uses it");
            }
            let (body, mut branches) = (self.cx.body(), Vec::new());
            for block in self.graph.blocks_needed_by(body, id) {
                if self.needed_blocks.insert(block) && !self.graph.deciders[block].is_empty() {
                    self.cx.note(format_args!(
                        "{} has to run, and is control dependent on {}",
                        body.show(Value::Block(block)),
                        self.graph.show_deciders(body, block)
                    ));
                    branches.extend(self.graph.branches_deciding(body, block));
                }
            }
            branches.into_iter().for_each(|it| self.mark(it, "it decides if live code runs"));
        }
    }
}
