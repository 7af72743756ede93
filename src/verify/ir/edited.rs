//! Verifying only what a step touched, since a large function has thousands of steps.

use super::{calls, flow, types};
use crate::analysis::{Cfg, Dominators};
use crate::body::{BlockId, InstId, Uses, Var};
use crate::ir::{Function, Module, Op, Value};

/// A valid function, and a version of it with the same blocks and edges.
pub struct Edited<'a> {
    pub module: &'a Module,
    pub before: &'a Function,
    pub after: &'a Function,
    /// The use lists of `after`.
    pub uses: &'a Uses,
    pub cfg: &'a Cfg,
    pub dominators: &'a Dominators,
}

impl Edited<'_> {
    /// If this holds of each instruction that was edited, `after` is valid. If not, it still may be.
    pub fn is_plainly_valid(&self, id: InstId, has_moved: bool) -> bool {
        let (old, new) = (self.before.block_of(id), self.after.block_of(id));
        let is_special = |f: &Function| f[id].op.is_pad() || matches!(f[id].op, Op::CallBr(_));
        if old.is_some() && is_special(self.before) || new.is_some() && is_special(self.after) {
            return false;
        }
        let (users, debug_users) =
            (self.uses.users(Var::Result(id)), self.uses.debug_users(Var::Result(id)));
        let tails_hold = [old, new].into_iter().flatten().all(|block| self.tail_calls_hold(block));
        if new.is_none() {
            return users.is_empty() && debug_users.is_empty() && tails_hold;
        }
        let is_as_users_knew_it = old.is_some()
            && !has_moved
            && self.before[id].ty == self.after[id].ty
            && !self.after[id].op.is_terminator();
        tails_hold
            && self.is_in_place(id)
            && self.holds(id)
            && (is_as_users_knew_it || users.iter().all(|&user| self.holds(user)))
    }

    /// A call that must come last is among the last three instructions, or else was before the step.
    fn tail_calls_hold(&self, block: BlockId) -> bool {
        let f = self.before;
        let last = f.last_inst(block).into_iter().flat_map(|last| f.insts_before(last));
        let mut calls = last.filter(|&it| !f[it].is_debug_info()).take(2);
        calls.all(|it| self.after.block_of(it).is_none() || calls::check(self.after, it).is_ok())
    }

    fn is_in_place(&self, id: InstId) -> bool {
        let f = self.after;
        match (f[id].op, f.next(id)) {
            (op, None) => op.is_terminator(),
            (Op::Phi, _) => {
                f.prev(id).is_none_or(|prev| f[prev].op == Op::Phi) && self.has_its_edges(id)
            }
            (op, Some(_)) => !op.is_terminator() && self.is_below_phis(id),
        }
    }

    /// An instruction in front of a debug record may still be in front of a phi.
    fn is_below_phis(&self, id: InstId) -> bool {
        let f = self.after;
        let next = f.insts_after(id).find(|&it| !f[it].is_debug_record());
        next.is_some_and(|it| f[it].op != Op::Phi && !f[it].op.is_pad())
    }

    fn has_its_edges(&self, phi: InstId) -> bool {
        let block = self.after.block_of(phi);
        let mut predecessors = block.map_or(&[][..], |it| self.cfg.predecessors(it)).to_vec();
        predecessors.sort_unstable();
        flow::check_phi(self.after, phi, &predecessors).is_ok()
    }

    fn holds(&self, id: InstId) -> bool {
        let (f, inst) = (self.after, &self.after[id]);
        let exists = |value: &Value| value.inst().is_none_or(|def| f.block_of(def).is_some());
        let reaches = |value: Value, at: Option<InstId>| {
            value.inst().is_none_or(|def| at.is_some_and(|at| self.is_available(def, at)))
        };
        let operands_reach = || match inst.op {
            Op::Phi => inst.incoming().all(|(value, from)| reaches(value, f.last_inst(from))),
            _ => inst.operands.iter().all(|&value| reaches(value, Some(id))),
        };
        inst.operands.iter().chain(&inst.described).all(exists)
            && operands_reach()
            && types::check(self.module, f, id).is_ok()
            && calls::check(f, id).is_ok()
    }

    fn is_available(&self, def: InstId, at: InstId) -> bool {
        let f = self.after;
        let Some(block) = f.block_of(at).filter(|&it| self.dominators.is_reachable(it)) else {
            return true;
        };
        match f[def].destinations().next() {
            Some(normal) => {
                self.cfg.predecessors(normal).len() == 1 && self.dominators.dominates(normal, block)
            }
            None => self.dominators.precedes(f, def, at),
        }
    }
}
