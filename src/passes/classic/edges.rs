//! Edits of edges, and of the phis that have an entry for each.

use crate::body::{BlockId, InstId};
use crate::ir::{Function, Inst, Ir, Op, Type, Value};
use crate::walk::Editor;

pub fn jump(to: BlockId) -> Inst {
    Inst::new(Op::Br, Type::VOID, [Value::Block(to)])
}

pub fn terminator(body: &Function, block: BlockId) -> Option<&Inst> {
    body.last_inst(block).map(|last| &body[last])
}

/// What a branch or switch decides by.
pub fn condition(inst: &Inst) -> Option<Value> {
    let first = if matches!(inst.op, Op::Br | Op::Switch) { inst.operands.first() } else { None };
    first.copied().filter(|it| it.block().is_none())
}

/// Where `block` goes, if it ends in a branch with no condition.
pub fn jump_target(body: &Function, block: BlockId) -> Option<BlockId> {
    terminator(body, block).filter(|it| it.op == Op::Br)?.operands.first()?.block()
}

/// Whether the edges out of `block` can be pointed elsewhere. Those of `indirectbr` cannot.
pub fn can_redirect(body: &Function, block: BlockId) -> bool {
    terminator(body, block).is_some_and(|it| matches!(it.op, Op::Br | Op::Switch | Op::Invoke(_)))
}

pub fn set_incoming(phi: &mut Inst, entries: impl IntoIterator<Item = (Value, BlockId)>) {
    phi.operands = entries.into_iter().flat_map(|(it, from)| [it, Value::Block(from)]).collect();
}

impl Editor<'_, Ir> {
    /// Points every edge from `from` to `old` at `new`. The phis are left to the caller.
    pub(super) fn redirect(&mut self, from: BlockId, old: BlockId, new: BlockId) {
        if let Some(last) = self.body().last_inst(from) {
            self.replace_operand(last, Value::Block(old), Value::Block(new));
        }
    }

    /// Leaves the phis of `block` only the entries that `keep` accepts.
    pub(super) fn retain_entries(&mut self, block: BlockId, keep: impl Fn(BlockId) -> bool) {
        for phi in self.body().phis(block).collect::<Vec<_>>() {
            let kept: Vec<_> = self.body()[phi].incoming().filter(|it| keep(it.1)).collect();
            match kept.is_empty() {
                true => self.discard(phi),
                false => self.modify(phi, |phi| set_incoming(phi, kept)),
            }
        }
    }

    /// In each phi of `block`, puts what `entries` gives in the place of the entries from `old`.
    pub(super) fn replace_entries(
        &mut self,
        block: BlockId,
        old: BlockId,
        entries: impl Fn(&Function, Value) -> Vec<(Value, BlockId)>,
    ) {
        for phi in self.body().phis(block).collect::<Vec<_>>() {
            let mut all: Vec<_> = self.body()[phi].incoming().collect();
            let Some(at) = all.iter().position(|it| it.1 == old) else { continue };
            let new = entries(self.body(), all[at].0);
            all.retain(|it| it.1 != old);
            all.splice(at..at, new);
            self.modify(phi, |phi| set_incoming(phi, all));
        }
    }

    /// Makes a branch or switch go to just one of its destinations.
    pub(super) fn make_jump(&mut self, branch: InstId, to: BlockId) {
        let Some(block) = self.body().block_of(branch) else { return };
        let mut lost: Vec<_> = self.body()[branch].destinations().collect();
        if let Some(kept) = lost.iter().position(|&it| it == to) {
            lost.remove(kept);
        }
        lost.sort_unstable();
        lost.dedup();
        for target in lost {
            match target == to {
                true => self.replace_entries(to, block, |_, value| vec![(value, block)]),
                false => self.retain_entries(target, |from| from != block),
            }
        }
        self.modify(branch, |it| {
            (it.op, it.operands) = (Op::Br, jump(to).operands);
            retain_metadata(it, |kind| matches!(kind, "dbg" | "llvm.loop"));
        });
    }

    /// Erases a block. Whatever still mentions its values gets poison.
    pub(super) fn discard_block(&mut self, block: BlockId) {
        let insts: Vec<_> = self.body().insts_of(block).collect();
        insts.into_iter().rev().for_each(|inst| self.discard(inst));
        self.erase_block(block);
    }
}

pub fn retain_metadata(inst: &mut Inst, keep: impl Fn(&str) -> bool) {
    inst.attachments = inst.attachments.iter().copied().filter(|it| keep(&it.kind)).collect();
}
