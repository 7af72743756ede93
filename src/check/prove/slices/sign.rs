//! Phis that are never negative, such as the counter of a loop. A slice cannot go round the loop to
//! find that out.

use smallvec::SmallVec;

use crate::body::InstId;
use crate::ir::{BinaryOp, CastOp, ConstKind, Flags, Function, Op, Value};

/// How many instructions are looked at.
const MAX_WEB: usize = 32;

/// Whether the integer is poison or has no sign bit, each time that it is computed.
///
/// That holds of a whole web of values if it holds of each given that it does of its operands.
pub fn is_never_negative(body: &Function, value: Value) -> bool {
    let (mut pending, mut web) = (vec![value], SmallVec::<[InstId; MAX_WEB]>::new());
    while let Some(value) = pending.pop() {
        match value {
            _ if is_poison_or_not_negative(value) => {}
            Value::Inst(id) if web.contains(&id) => {}
            Value::Inst(id) if web.len() < MAX_WEB => match decisive_operands(body, id) {
                Some(operands) => {
                    web.push(id);
                    pending.extend(operands);
                }
                None => return false,
            },
            _ => return false,
        }
    }
    true
}

fn is_poison_or_not_negative(value: Value) -> bool {
    value.constant().is_some_and(|it| {
        it.kind == ConstKind::Poison || it.as_int().is_some_and(|it| !it.is_negative())
    })
}

/// Operands such that, if none of them is negative, neither is the result.
fn decisive_operands(body: &Function, id: InstId) -> Option<Vec<Value>> {
    use BinaryOp::*;
    let inst = &body[id];
    let keeps_sign = inst.flags.contains(Flags::NSW);
    Some(match (inst.op, &inst.operands[..]) {
        (Op::Phi, _) => inst.incoming().map(|(value, _)| value).collect(),
        (Op::Cast(CastOp::ZExt), _) => Vec::new(),
        (Op::Binary(And), &[_, mask]) if is_poison_or_not_negative(mask) => Vec::new(),
        (Op::Binary(Add | Mul), &[a, b]) if keeps_sign => vec![a, b],
        (Op::Binary(Shl), &[a, _]) if keeps_sign => vec![a],
        (Op::Binary(Or | Xor | SDiv), &[a, b]) | (Op::Select, &[_, a, b]) => vec![a, b],
        (Op::Binary(And | LShr | AShr | UDiv | URem | SRem) | Op::Cast(CastOp::SExt), &[a, ..]) => {
            vec![a]
        }
        _ => return None,
    })
}
