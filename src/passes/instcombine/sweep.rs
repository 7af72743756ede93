//! The opening sweep: find the code that can run, fold its constants, and fill the worklist.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

use super::change::Change;
use super::{CONSTANTS, Combiner, DEAD, dead, folds};
use crate::body::{BlockId, InstId, Successors, Var};
use crate::ir::{Const, ConstKind, Inst, Op};

/// Edges that can be taken, each as the block that it leaves and the one that it enters.
pub type Edges = FxHashSet<(BlockId, BlockId)>;

impl Combiner<'_> {
    pub(super) fn sweep(&mut self) {
        let mut found = Vec::new();
        self.edges = self.sweep_live_blocks(&mut found);
        let (live, dead): (Vec<_>, Vec<_>) =
            self.cfg.blocks().iter().partition(|&&it| self.live.contains(it));
        live.into_iter().for_each(|block| self.forget_dead_edges(block));
        dead.into_iter().for_each(|block| self.empty_dead_block(block));

        // Backwards, so that a dead chain goes in one pass and the first instruction ends on top.
        for id in found.into_iter().rev() {
            if self.is_dead(id) {
                self.cx.visit(id, "nothing uses it");
                let why = self.why_dead(id);
                if self.cx.step(dead::ERASE, id, why, |edit| edit.discard(id)).is_ok() {
                    self.cx.count(&DEAD);
                    continue;
                }
            }
            self.lists.work.push(self.cx, id, "found by the opening sweep");
        }
        self.is_swept = true;
    }

    /// Sweeps the live blocks in reverse post-order. A block waits for a live edge rather than
    /// being passed over for good, because in an irreducible loop its only live edge may come from
    /// a later block.
    fn sweep_live_blocks(&mut self, found: &mut Vec<InstId>) -> Edges {
        for (index, block) in self.cfg.reverse_postorder().into_iter().enumerate() {
            self.rank[block] = index;
        }
        let mut edges = Edges::default();
        let mut ready = BinaryHeap::from_iter(self.cfg.entry().map(|it| Reverse((0, it, None))));
        while let Some(Reverse((_, block, from))) = ready.pop() {
            if !self.live.insert(block) {
                continue;
            }
            self.cx.enter(block, from, "fold its constants");
            self.sweep_block(block, found);
            let last = self.cx.body().last_inst(block).map(|last| &self.cx.body()[last]);
            for target in last.into_iter().flat_map(live_targets) {
                edges.insert((block, target));
                ready.push(Reverse((self.rank[target], target, Some(block))));
            }
        }
        edges
    }

    fn sweep_block(&mut self, block: BlockId, found: &mut Vec<InstId>) {
        let mut next = self.cx.body().first_inst(block);
        while let Some(id) = next {
            next = self.cx.body().next(id);
            let is_used = !self.cx.users(Var::Result(id)).is_empty();
            if is_used && let Ok(Change { why, actions }) = folds::fold_constant(self, id) {
                self.cx.visit(id, "its operands are constants");
                if self.cx.step(folds::CONSTANT, id, why, |edit| actions.make(edit)).is_ok() {
                    self.cx.count(&CONSTANTS);
                    continue;
                }
            }
            if !self.cx.body()[id].is_debug_info() {
                found.push(id);
            }
        }
    }
}

/// Where a terminator can go. Branching on undef or poison is undefined, so that goes nowhere.
pub fn live_targets(terminator: &Inst) -> Successors {
    targets_given(terminator, terminator.operands.first().and_then(|it| it.constant()))
}

/// Where a terminator can go, if its condition is known to be `condition`.
pub fn targets_given(terminator: &Inst, condition: Option<Const>) -> Successors {
    let mut targets = terminator.destinations();
    let (Some(condition), Op::Br | Op::Switch) = (condition, terminator.op) else {
        return targets.collect();
    };
    let taken = match &condition.kind {
        ConstKind::Undef | ConstKind::Poison => None,
        ConstKind::Int(value) if terminator.op == Op::Br => targets.nth(value.is_zero().into()),
        ConstKind::Int(_) => {
            let case = terminator.cases().find(|&(case, _)| case == condition);
            case.map(|(_, block)| block).or_else(|| targets.next())
        }
        _ => return targets.collect(),
    };
    taken.into_iter().collect()
}
