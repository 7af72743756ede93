//! Whether a run that has seen the address of a stack object can be a witness.
//!
//! The interpreter's stack grows upwards and never uses a place twice. A real one does neither. Other
//! seeds vary the distances between objects, but not their order, and never let two share a place.

use crate::check::Side;
use crate::check::interpret::Visit;
use crate::ir::{BinaryOp, Intrinsic, Op};

/// Whether the run cannot have learnt the order of two objects, nor met two that may share a place.
pub fn only_compares_for_equality(side: Side, visits: &[Visit]) -> bool {
    let (function, mut has_ended_a_life) = (side.function, false);
    for visit in visits {
        if visit.function != function.header().name {
            return false;
        }
        for inst in function.insts_of(visit.block).map(|id| &function[id]) {
            let is_order_free = match (inst.op, inst.intrinsic()) {
                (Op::ICmp(predicate), _) => predicate.signedness().is_none(),
                (Op::Binary(op), _) => matches!(op, BinaryOp::Add | BinaryOp::Xor),
                (Op::Alloca { .. }, _) | (_, Some(Intrinsic::LifetimeStart)) => !has_ended_a_life,
                (_, Some(Intrinsic::LifetimeEnd)) => {
                    has_ended_a_life = true;
                    true
                }
                _ => inst.op.call_site().is_none() || inst.is_debug_info(),
            };
            if !is_order_free {
                return false;
            }
        }
    }
    true
}
