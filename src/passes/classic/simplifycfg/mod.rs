//! `simplifycfg`: fewer blocks and fewer branches.
//!
//! Each block on a worklist is tried against a few local rules, and a change puts the blocks around
//! it back on. A cycle that nothing enters looks alive from close by, so a search from the entry
//! clears such blocks away before the list is filled and whenever it runs dry.

mod branches;
mod choices;
mod merge;
mod unreachable;
mod unwind;

use std::fmt::Display;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::analysis::{Cfg, Phis};
use crate::body::{BlockId, Code, InstId, Successors};
use crate::ir::{Function, Ir, Module, Op, Value};
use crate::passes::Env;
use crate::walk::{Attempt, Editor, List, Order, Recorder, Refused, Rule, Why, Worklist};

pub const RULES: &[(Rule, &str)] = &[
    (branches::CONSTANT, "A branch or switch on a constant becomes a jump."),
    (branches::ONE_WAY, "A branch or switch that has only one real way to go becomes a jump."),
    (branches::TWO_WAY, "A switch with only two real ways to go becomes a branch."),
    (branches::THREAD, "An edge that decides the next branch goes straight to where that leads."),
    (unreachable::ERASE, "Blocks that control never reaches are erased."),
    (unwind::CALL, "An `invoke` whose handler never runs, or does nothing, becomes a call."),
    (merge::PHI, "A phi that only ever gives one value is that value."),
    (merge::MERGE, "A block joins its only predecessor, if that goes nowhere else."),
    (merge::FORWARD, "The edges into a block that only jumps on go straight to its target."),
    (choices::SELECT, "A branch around a little harmless code becomes selects."),
    (choices::COMBINE, "Two branches in a row that share a destination become one."),
];

static BLOCKS: List = List { name: "blocks", order: Order::Queue };

pub fn run(cx: &mut Recorder<Ir>, env: &Env) {
    let cfg = Cfg::of(cx.body());
    let mut simplifier = Simplifier {
        module: env.module,
        work: Worklist::open(cx, &BLOCKS, "blocks to simplify"),
        successors: SecondaryMap::new(),
        predecessors: SecondaryMap::new(),
        phis: Phis::default(),
        threaded: FxHashSet::default(),
        cx,
    };
    for &block in cfg.blocks() {
        simplifier.successors[block] = cfg.successors(block).into();
        simplifier.predecessors[block] = cfg.predecessors(block).into();
    }
    for block in cfg.reverse_postorder() {
        simplifier.work.push(simplifier.cx, block, "every block is tried once");
    }
    _ = simplifier.erase_unreachable_blocks();
    while simplifier.drain() && simplifier.erase_unreachable_blocks().is_ok() {}
}

struct Simplifier<'a> {
    cx: &'a mut Recorder<Ir>,
    module: &'a Module,
    work: Worklist<BlockId>,
    /// The CFG, with one entry for each edge. Each step brings it up to date.
    successors: SecondaryMap<BlockId, Successors>,
    predecessors: SecondaryMap<BlockId, Successors>,
    phis: Phis,
    /// The edges that have been led past a branch. In a cycle, that could go on for ever.
    threaded: FxHashSet<(BlockId, BlockId)>,
}

impl Simplifier<'_> {
    /// Returns whether anything changed.
    fn drain(&mut self) -> bool {
        let mut changed = false;
        while let Some(block) = self.work.visit_next(self.cx) {
            while self.body().has_block(block) && self.simplify(block).is_ok() {
                changed = true;
            }
        }
        changed
    }

    /// Applies the first rule that fits.
    fn simplify(&mut self, block: BlockId) -> Attempt {
        let last = self.body().last_inst(block).ok_or(Refused)?;
        if self.predecessors[block].is_empty() && self.body().entry() != Some(block) {
            return self.erase_orphan(block);
        }
        self.fold_trivial_phi(block)
            .or_else(|_| self.fold_constant_branch(last))
            .or_else(|_| self.fold_one_way_branch(last))
            .or_else(|_| self.fold_two_way_switch(block, last))
            .or_else(|_| self.invoke_to_call(block, last))
            .or_else(|_| self.merge_into_predecessor(block))
            .or_else(|_| self.branch_to_selects(block, last))
            .or_else(|_| self.combine_branches(block, last))
            .or_else(|_| self.forward_empty_block(block, last))
            .or_else(|_| self.thread_edge(block, last))
    }

    /// Makes a step, then looks again at the blocks whose code or edges it changed.
    fn step(
        &mut self,
        rule: Rule,
        subject: InstId,
        why: Why,
        edit: impl FnOnce(&mut Editor<Ir>),
    ) -> Attempt {
        self.cx.step(rule, subject, why, edit)?;
        let body = self.body();
        let shapes_cfg = |&id: &InstId| body[id].op == Op::Phi || body[id].op.is_terminator();
        let edits = self.cx.last_edits().iter();
        let touched = edits
            .filter_map(|it| it.block().or_else(|| body.block_of(it.inst().filter(shapes_cfg)?)));
        let mut touched: Vec<_> = touched.collect();
        touched.sort_unstable();
        touched.dedup();
        for &block in &touched {
            self.update_edges(block);
        }
        for block in touched {
            self.revisit(block, "it has changed");
        }
        Ok(())
    }

    fn update_edges(&mut self, block: BlockId) {
        let new = self.body().successors(block);
        let old = std::mem::replace(&mut self.successors[block], new.clone());
        let mut changes: Vec<(BlockId, isize)> = old.iter().map(|&to| (to, -1)).collect();
        changes.extend(new.iter().map(|&to| (to, 1)));
        changes.sort_unstable();
        for edges in changes.chunk_by(|a, b| a.0 == b.0) {
            let (to, gained) = (edges[0].0, edges.iter().map(|it| it.1).sum::<isize>());
            if gained != 0 {
                self.predecessors[to].retain(|from| *from != block);
                self.predecessors[to].extend(edges.iter().filter(|it| it.1 > 0).map(|_| block));
                self.revisit(to, "the edges into it have changed");
            }
        }
    }

    fn revisit(&mut self, block: BlockId, why: &'static str) {
        if !self.body().has_block(block) {
            self.work.remove(self.cx, block, "it is gone");
            return;
        }
        // The rules for a branch look into the blocks that only it leads to.
        if let [above] = self.predecessors[block][..]
            && self.body().has_block(above)
            && self.successors[above].len() == 2
        {
            self.work.push(self.cx, above, "one of its arms has changed");
        }
        self.work.push(self.cx, block, why);
    }

    fn body(&self) -> &Function {
        self.cx.body()
    }

    fn label(&self, block: BlockId) -> impl Display + Copy {
        self.body().show(Value::Block(block))
    }

    fn value_from(&self, phi: InstId, block: BlockId) -> Option<Value> {
        self.phis.value_from(self.body(), phi, block)
    }

    /// The instructions of `block` between its phis and its terminator, without debug information.
    fn code(&self, block: BlockId) -> impl Iterator<Item = InstId> {
        self.body().insts_of(block).filter(|&id| {
            let inst = &self.body()[id];
            inst.op != Op::Phi && !inst.op.is_terminator() && !inst.is_debug_info()
        })
    }

    fn require_erasable(&self, block: BlockId) -> Attempt {
        match self.module.is_address_taken(self.body(), block) {
            true => {
                Err(self.cx.refuse(format_args!("the address of {} is taken", self.label(block))))
            }
            false => Ok(()),
        }
    }
}
