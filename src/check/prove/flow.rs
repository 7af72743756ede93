//! What is known of a function's control flow. Most steps leave it as it is.

use cranelift_entity::EntitySet;

use crate::analysis::{Cfg, Dominators};
use crate::body::{BlockId, InstId};
use crate::ir::{ConstKind, Function, Inst, Op};

pub struct Flow {
    cfg: Cfg,
    dominators: Dominators,
    /// The blocks that are reachable when branches on constants go their one way.
    live: EntitySet<BlockId>,
}

impl Flow {
    pub fn of(function: &Function) -> Flow {
        let cfg = Cfg::of(function);
        let (mut live, mut pending) = (EntitySet::new(), Vec::from_iter(cfg.entry()));
        while let Some(block) = pending.pop() {
            if live.insert(block) {
                let fixed = function.last_inst(block).and_then(|it| fixed_targets(&function[it]));
                pending.extend(fixed.as_ref().map_or(cfg.successors(block), Option::as_slice));
            }
        }
        Flow { dominators: Dominators::of(&cfg), cfg, live }
    }

    /// Follows a step that has only made the branch of `block` test a constant. Going through the
    /// whole function again would be quadratic. An irreducible loop may be left live, which is safe.
    pub fn drop_edges_of(&mut self, function: &Function, block: BlockId) {
        let mut doubted = self.cfg.successors(block).to_vec();
        while let Some(block) = doubted.pop() {
            let enters = |&from: &BlockId| {
                self.is_taken(function, from, block) && !self.dominates(block, from)
            };
            if self.is_live(block) && !self.predecessors(block).iter().any(enters) {
                self.live.remove(block);
                doubted.extend(self.cfg.successors(block));
            }
        }
    }

    pub fn is_live(&self, block: BlockId) -> bool {
        self.live.contains(block)
    }

    /// Whether some run may take this edge.
    pub fn is_taken(&self, function: &Function, from: BlockId, to: BlockId) -> bool {
        let fixed = function.last_inst(from).and_then(|it| fixed_targets(&function[it]));
        self.is_live(from) && fixed.is_none_or(|only| only == Some(to))
    }

    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        self.cfg.predecessors(block)
    }

    pub fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        self.dominators.dominates(a, b)
    }

    /// `block` first.
    pub fn dominators_of(&self, block: BlockId) -> impl Iterator<Item = BlockId> + '_ {
        self.dominators.chain(block)
    }

    /// Whether every path to `b` has been through `a`.
    pub fn precedes(&self, function: &Function, a: InstId, b: InstId) -> bool {
        self.dominators.precedes(function, a, b)
    }

    pub fn graph(&self) -> (&Cfg, &Dominators) {
        (&self.cfg, &self.dominators)
    }
}

/// If a terminator tests a constant: where it goes, which is nowhere for undef and poison.
pub fn fixed_targets(branch: &Inst) -> Option<Option<BlockId>> {
    let subject = branch.operands.first().filter(|_| matches!(branch.op, Op::Br | Op::Switch));
    let subject = subject?.constant()?;
    match subject.kind {
        ConstKind::Undef | ConstKind::Poison => Some(None),
        ConstKind::Int(_) if branch.op == Op::Br => {
            Some(branch.destinations().nth(subject.is_zero().into()))
        }
        ConstKind::Int(_) => {
            let case = branch.cases().find(|it| it.0 == subject).map(|it| it.1);
            Some(case.or(branch.destinations().next()))
        }
        _ => None,
    }
}
