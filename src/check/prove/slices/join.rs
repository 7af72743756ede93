//! An operation that each way into a block did for itself, and that is now done once, in the block.
//!
//! ```text
//! a:    %x = load ptr %p               join: %r = phi [%p, %a], [%q, %b]
//! b:    %y = load ptr %q          →          %merged = load ptr %r
//! join: %phi = phi [%x, %a], [%y, %b]
//! ```
//!
//! No slice shows this. A load is not pure, and in a loop `%merged` feeds itself where `%phi` did.
//! So the induction gets one more hypothesis: that `%merged` refines `%phi`.

use super::kinds::{chooses, differ_only_in_operands};
use crate::body::{BlockId, InstId};
use crate::check::claim::Step;
use crate::check::semantics::{is_removable, meaningful, promises_no_more};
use crate::ir::{Inst, Op, Value};

struct Merge<'a> {
    step: &'a Step<'a>,
    block: BlockId,
    phi: InstId,
    merged: InstId,
}

impl Step<'_> {
    /// Whether the step does that and nothing else.
    pub(super) fn merges_at_a_join(&self) -> bool {
        let only = |is_wanted: &dyn Fn(InstId) -> bool| {
            let mut found = self.touched.iter().filter(|&&it| self.matters(it) && is_wanted(it));
            let first = *found.next()?;
            if found.next().is_none() { Some(first) } else { None }
        };
        let phi = only(&|it| self.after.block_of(it).is_none() && self.before[it].op == Op::Phi);
        let merged = only(&|it| self.before.block_of(it).is_none() && self.after[it].op != Op::Phi);
        let merge = || {
            let block = self.before.block_of(phi?)?;
            Some(Merge { step: self, block, phi: phi?, merged: merged? })
        };
        self.moved.is_empty() && merge().is_some_and(|it| it.holds())
    }
}

impl Merge<'_> {
    fn holds(&self) -> bool {
        let Step { before, after, touched, .. } = self.step;
        let is_code = |&it: &InstId| after[it].op != Op::Phi && !after[it].is_debug_info();
        after.insts_of(self.block).find(is_code) == Some(self.merged)
            && !before[self.phi].operands.is_empty()
            && before[self.phi].incoming().all(|(value, from)| self.redoes(value, from))
            && touched.iter().all(|&it| !self.step.matters(it) || self.is_accounted_for(it))
    }

    fn renamed(&self, value: Value) -> Value {
        if value == self.phi.into() { self.merged.into() } else { value }
    }

    fn is_accounted_for(&self, id: InstId) -> bool {
        let Step { module, before, after, .. } = self.step;
        match (before.block_of(id), after.block_of(id)) {
            (_, None) => is_removable(module, &before[id]),
            (None, _) => {
                let new = &after[id];
                id == self.merged || new.flags.is_empty() && meaningful(new).next().is_none()
            }
            _ => {
                let (old, new) = (&before[id], &after[id]);
                differ_only_in_operands(old, new)
                    && old.operands.iter().map(|&it| self.renamed(it)).eq(new.operands.clone())
            }
        }
    }

    /// Whether, after the edge from `from`, the merged instruction gives `value` again.
    fn redoes(&self, value: Value, from: BlockId) -> bool {
        let (step, new) = (self.step, &self.step.after[self.merged]);
        let Some((id, old)) = value.inst().zip(step.before.def(value)) else { return false };
        let is_same_operation = match (old.op, new.op) {
            (Op::Load(a), Op::Load(b)) => {
                b.atomic.is_none()
                    && (a.align == b.align || b.align.is_some() && b.align < a.align)
                    && step.stays_loaded(id, from)
            }
            (a, b) => a == b && step.is_pure(old) && !chooses(old),
        };
        let mut operands = old.operands.iter().zip(&new.operands);
        is_same_operation
            && (old.ty, old.operands.len()) == (new.ty, new.operands.len())
            && promises_no_more(old, new)
            && operands.all(|(&old, &new)| self.on_edge(new, from) == Some(self.renamed(old)))
    }

    /// What an operand of the merged instruction is, in terms of the values at the end of `from`.
    fn on_edge(&self, operand: Value, from: BlockId) -> Option<Value> {
        let after = self.step.after;
        let is_local = operand.inst().is_some_and(|it| after.block_of(it) == Some(self.block));
        let is_plain = |phi: &&Inst| phi.op == Op::Phi && phi.flags.is_empty();
        if is_local {
            after.def(operand).filter(is_plain)?.incoming_from(from)
        } else {
            Some(operand)
        }
    }
}
