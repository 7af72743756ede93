//! What is known of a function's control flow. Most steps leave it as it is.

use cranelift_entity::EntitySet;

use crate::analysis::{Cfg, Dominators};
use crate::body::{BlockId, InstId};
use crate::ir::{ConstKind, Function, Inst, Op};

/// A function's CFG and dominators, and which blocks can run.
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

/// Whether the instruction ends the same block with the same successors on both sides, or none.
pub fn keeps_edges(before: &Function, after: &Function, id: InstId, is_moved: bool) -> bool {
    let edges = |body: &Function| {
        let block = body.block_of(id)?;
        if !body[id].op.is_terminator() {
            return None;
        }
        let mut targets: Vec<BlockId> = body[id].destinations().collect();
        targets.sort_unstable();
        Some((block, targets))
    };
    let old = edges(before);
    old == edges(after) && (old.is_none() || !is_moved)
}

/// Whether the function has a loop that can be reached when branches on constants go their one way.
pub fn has_cycle(function: &Function) -> bool {
    let (mut open, mut closed) = (EntitySet::new(), EntitySet::new());
    let mut pending = Vec::from_iter(function.entry().map(|it| (it, false)));
    while let Some((block, is_done)) = pending.pop() {
        if is_done {
            closed.insert(block);
        } else if open.insert(block) {
            pending.push((block, true));
            let Some(last) = function.last_inst(block).map(|it| &function[it]) else { continue };
            let fixed = fixed_targets(last);
            for next in last.destinations().filter(|&it| fixed.is_none_or(|only| only == Some(it)))
            {
                if open.contains(next) && !closed.contains(next) {
                    return true;
                }
                pending.push((next, false));
            }
        }
    }
    false
}

/// If a terminator tests a constant: where it goes, which is nowhere for undef and poison.
pub fn fixed_targets(branch: &Inst) -> Option<Option<BlockId>> {
    if !matches!(branch.op, Op::Br | Op::Switch) {
        return None;
    }
    let subject = branch.operands.first()?.constant()?;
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
