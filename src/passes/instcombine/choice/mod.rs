//! The folds of conditions and selects that no fixed pattern can describe.

pub mod arms;
mod condition;
pub mod equivalence;
pub mod junction;
pub mod outcomes;
mod simplify;

use super::Combiner;
use crate::ir::{Const, Inst, Int, Op, Type, Value};

fn truth(ty: Type, holds: bool) -> Value {
    splat(ty, Int::bool(holds))
}

fn splat(ty: Type, lane: Int) -> Value {
    Const::splat(ty, Const::int(lane)).into()
}

impl Combiner<'_> {
    /// The condition and the arms of a select.
    fn select_parts(&self, value: Value) -> Option<[Value; 3]> {
        self.made_by(value, Op::Select)?.operands[..].try_into().ok()
    }
}

/// The operands of an instruction, without the function that it calls.
fn inputs(inst: &Inst) -> &[Value] {
    if inst.callee().is_some() { inst.args() } else { &inst.operands }
}
