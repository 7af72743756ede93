//! The edits that many passes make.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::body::{InstId, Var};
use crate::ir::{Const, Ir, Value};
use crate::mir::Mir;
use crate::walk::{Editor, Recordable, Recorder};

impl<L: Recordable> Recorder<L> {
    /// Each instruction that reads `var`, once: its users, and then debug information.
    pub(super) fn mentions(&self, var: Var) -> IndexSet<InstId, FxBuildHasher> {
        self.users(var).iter().chain(self.debug_users(var)).copied().collect()
    }
}

impl Editor<'_, Ir> {
    /// Makes everything that reads `old` read `new`, debug information included.
    pub fn replace_uses(&mut self, old: InstId, new: Value) {
        // Newest first. The order of these edits decides that of later steps.
        for user in self.mentions(Var::Result(old)).into_iter().rev() {
            self.replace_operand(user, old.into(), new);
        }
    }

    /// Erases an instruction. Whatever still mentions it, as debug information may, gets poison.
    pub fn discard(&mut self, inst: InstId) {
        self.erase(inst);
        if self.body()[inst].has_result() {
            self.replace_uses(inst, Const::poison(self.body()[inst].ty).into());
        }
    }
}

impl Editor<'_, Mir> {
    /// Makes everything that reads the virtual register `old` read `new`. Flags stay as they are.
    pub fn rename(&mut self, old: Var, new: Var) {
        for user in self.mentions(old) {
            self.modify(user, |inst| {
                for operand in inst.registers_mut().filter(|it| it.reads(old)) {
                    (operand.var, operand.class) = (Some(new), None);
                }
            });
        }
    }
}
