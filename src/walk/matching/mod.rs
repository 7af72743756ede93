//! From one dump of a function to the next, as edits.
//!
//! LLVM numbers values and blocks afresh in every dump. Here each keeps the id and the number that
//! it was first seen with, so a step shows what its pass did and nothing else.

mod edits;
mod language;
mod pairing;

use super::{Change, Function};
use language::without_numbers;

impl Function {
    /// Becomes `dump`, a later version of this function, and says how.
    pub fn follow(&mut self, dump: &Function) -> Change {
        match (&mut *self, dump) {
            (Function::Ir(old), Function::Ir(new)) if have_same_params(old, new) => {
                Change::Ir(edits::follow(old, new))
            }
            (Function::Mir(old), Function::Mir(new)) => Change::Mir(edits::follow(old, new)),
            _ => Change::Whole {
                old: std::mem::replace(self, dump.clone()).into(),
                new: dump.clone().into(),
            },
        }
    }
}

/// Parameters are known by position, so with another list every operand means something else.
fn have_same_params(old: &crate::ir::Function, new: &crate::ir::Function) -> bool {
    let names =
        |it: &crate::ir::Function| Vec::from_iter(it.header().params.iter().map(|it| it.name));
    names(old) == names(new)
}

/// A dump's text without what changes when only the rest of the module does.
pub fn essence(dump: &str) -> String {
    without_numbers(dump, language::MODULE_WIDE)
}
