//! Following one IR function through its steps. A local step costs no more in a large function.

use super::claim::flow::{Flow, fixed_targets, keeps_edges};
use super::claim::{Insts, Step};
use super::{Checker, Claim, Effort};
use crate::body::{Edit, Uses};
use crate::ir::{Function, Ir, Module};
use crate::toolchain::Cancel;
use crate::verify;
use crate::walk::{Proof, Reason, Verdict};

/// Follows one function through the edits of built-in passes, and makes a claim of each step.
/// Between steps, `before` and `after` are the same.
pub struct Steps<'a> {
    module: &'a Module,
    before: Function,
    after: Function,
    uses: Uses,
    flow: Flow,
    is_valid: bool,
}

impl<'a> Steps<'a> {
    /// `input` has passed the verifier.
    pub fn new(module: &'a Module, input: &Function) -> Self {
        let (uses, flow) = (Uses::of(input), Flow::of(input));
        Steps { module, before: input.clone(), after: input.clone(), uses, flow, is_valid: true }
    }

    /// Makes the next step, and judges it.
    pub fn judge(&mut self, checker: &Checker, edits: &[Edit<Ir>], cancel: &Cancel) -> Verdict {
        self.after.apply_all(edits);
        edits.iter().for_each(|edit| self.uses.update(edit));
        if self.is_valid && edits.iter().all(changes_only_note) {
            self.before.apply_all(edits);
            return Verdict::Proved(Proof::NoEffect);
        }
        let touched: Insts = edits.iter().filter_map(Edit::inst).collect();
        let moved = self.moved(edits);
        let keeps_cfg = edits.iter().all(|edit| edit.inst().is_some())
            && touched
                .iter()
                .all(|&id| keeps_edges(&self.before, &self.after, id, moved.contains(&id)));

        let fault = self.verify(&touched, &moved, keeps_cfg).err();
        let was_valid = std::mem::replace(&mut self.is_valid, fault.is_none());
        let verdict = match fault {
            _ if !was_valid => Verdict::Unknown(Reason::AlreadyInvalid),
            Some(fault) => Verdict::Invalid(fault.message),
            None => {
                let Steps { module, before, after, uses, flow, .. } = &*self;
                let step = Step {
                    module,
                    before,
                    after,
                    flow,
                    uses,
                    touched: &touched,
                    moved: &moved,
                    keeps_cfg,
                };
                let claim =
                    Claim { correspondence: Some(step), ..Claim::whole(module, before, after) };
                checker.judge(&claim, Effort::Normal, cancel)
            }
        };

        if !(keeps_cfg && self.is_valid && self.follow_fixed_branches(&touched)) {
            self.flow = Flow::of(&self.after);
        }
        self.before.apply_all(edits);
        verdict
    }

    /// Updates which blocks are live. False if a branch that went one way may now go another, which
    /// brings blocks back to life.
    fn follow_fixed_branches(&mut self, touched: &Insts) -> bool {
        let fixed = |body: &Function, id| body.block_of(id).and_then(|_| fixed_targets(&body[id]));
        touched.iter().all(|&id| {
            match (fixed(&self.before, id), fixed(&self.after, id), self.after.block_of(id)) {
                (old, new, _) if old == new => {}
                (None, _, Some(block)) => self.flow.drop_edges_of(&self.after, block),
                _ => return false,
            }
            true
        })
    }

    /// Erasing an instruction and inserting it again is a move too.
    fn moved(&self, edits: &[Edit<Ir>]) -> Insts {
        let moved = edits.iter().filter_map(|edit| match *edit {
            Edit::Move { id, .. } | Edit::Insert { id, .. } => self.before.block_of(id).map(|_| id),
            _ => None,
        });
        moved.collect()
    }

    fn verify(&self, touched: &Insts, moved: &Insts, keeps_cfg: bool) -> verify::Checked {
        let (cfg, dominators) = self.flow.graph();
        let edited = verify::ir::Edited {
            module: self.module,
            before: &self.before,
            after: &self.after,
            uses: &self.uses,
            cfg,
            dominators,
        };
        if self.is_valid
            && keeps_cfg
            && touched.iter().all(|id| edited.is_plainly_valid(*id, moved.contains(id)))
        {
            return Ok(());
        }
        verify::ir::function(self.module, &self.after)
    }
}

fn changes_only_note(edit: &Edit<Ir>) -> bool {
    let Edit::Replace { old, new, .. } = edit else { return false };
    (old.op, old.ty, old.flags) == (new.op, new.ty, new.flags)
        && (&old.operands, &old.described) == (&new.operands, &new.described)
        && old.attachments == new.attachments
}
