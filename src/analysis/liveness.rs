//! Where one variable's value may still be read.

use cranelift_entity::EntitySet;

use super::Cfg;
use crate::body::{BlockId, Body, InstId, Language, Read, Var};

/// The blocks into which one variable is live.
pub struct Liveness {
    var: Var,
    live_in: EntitySet<BlockId>,
}

impl Liveness {
    pub fn of<L: Language>(body: &Body<L>, cfg: &Cfg, var: Var) -> Self {
        let fate_in = |block| fate(body, var, body.insts_of(block));
        let mut stack: Vec<_> =
            body.blocks().filter(|&block| fate_in(block) == Some(Fate::Read)).collect();
        let mut live_in = EntitySet::new();
        while let Some(block) = stack.pop() {
            if live_in.insert(block) {
                stack.extend(
                    cfg.predecessors(block).iter().filter(|&&from| fate_in(from).is_none()),
                );
            }
        }
        Liveness { var, live_in }
    }

    pub fn is_live_in(&self, block: BlockId) -> bool {
        self.live_in.contains(block)
    }

    pub fn is_live_after<L: Language>(&self, body: &Body<L>, inst: InstId) -> bool {
        match fate(body, self.var, body.insts_after(inst)) {
            Some(fate) => fate == Fate::Read,
            None => {
                let successors = body.block_of(inst).map(|block| L::successors(body, block));
                successors.into_iter().flatten().any(|block| self.is_live_in(block))
            }
        }
    }
}

#[derive(PartialEq)]
enum Fate {
    Read,
    Overwritten,
}

/// What happens to `var` first among `insts`. Debug information keeps nothing alive.
fn fate<L: Language>(
    body: &Body<L>,
    var: Var,
    mut insts: impl Iterator<Item = InstId>,
) -> Option<Fate> {
    insts.find_map(|inst| {
        let mut is_read = false;
        L::reads(&body[inst], |it, how| {
            is_read |= how == Read::Operand && L::overlap(body, it, var)
        });
        is_read
            .then_some(Fate::Read)
            .or_else(|| L::clobbers(body, inst, var).then_some(Fate::Overwritten))
    })
}
