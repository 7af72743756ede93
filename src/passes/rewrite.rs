//! The edits that many passes make.

use indexmap::IndexSet;

use crate::body::{InstId, Var};
use crate::ir::{Const, Ir, Value};
use crate::mir::Mir;
use crate::walk::Editor;

impl Editor<'_, Ir> {
    /// Makes everything that reads `old` read `new`, debug information included.
    pub fn replace_uses(&mut self, old: InstId, new: Value) {
        let var = Var::Result(old);
        let users: IndexSet<InstId> =
            self.users(var).iter().chain(self.debug_users(var)).copied().collect();
        // Newest first, which is the end of the use list that is cheap to remove from.
        for user in users.into_iter().rev() {
            self.modify(user, |inst| inst.replace_operand(old.into(), new));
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
        let users: IndexSet<InstId> =
            self.users(old).iter().chain(self.debug_users(old)).copied().collect();
        for user in users {
            self.modify(user, |inst| {
                for operand in inst.registers_mut().filter(|it| it.reads(old)) {
                    (operand.var, operand.class) = (Some(new), None);
                }
            });
        }
    }
}
