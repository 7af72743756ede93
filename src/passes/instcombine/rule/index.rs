//! A quick test that spares the matcher most of the rules for an opcode.

use super::{InstPattern, Matcher, Opcode, Pattern};
use crate::ir::{Inst, Value};

/// The kinds of value among an instruction's operands, and among theirs: a bit for each opcode,
/// and one for constants. A rule can only match an instruction that has all the bits of its pattern.
#[derive(Clone, Copy)]
pub struct OpcodeSet(u128);

const CONSTANT: u128 = 1 << 63;
/// The bits for operands of operands are this much higher.
const DEEPER: u32 = 64;

fn bit(opcode: Opcode) -> u128 {
    1 << match opcode {
        Opcode::Binary(op) => op as u32,
        Opcode::Cast(op) => 18 + op as u32,
        Opcode::ICmp => 32,
        Opcode::FCmp => 33,
        Opcode::FNeg | Opcode::Freeze => 34,
        Opcode::Select => 35,
        Opcode::Intrinsic(intrinsic) => 36 + intrinsic as u32 % 27,
    }
}

impl OpcodeSet {
    pub(super) fn of_pattern(pattern: &InstPattern) -> OpcodeSet {
        fn of(pattern: &Pattern) -> u128 {
            match pattern {
                Pattern::Constant(_) | Pattern::Literal(_) => CONSTANT,
                Pattern::Typed(parts) => of(&parts[1]),
                Pattern::Inst(inst) => bit(inst.opcode) | OpcodeSet::of_pattern(inst).0 << DEEPER,
                _ => 0,
            }
        }
        OpcodeSet(pattern.operands.iter().fold(0, |bits, operand| bits | of(operand)))
    }

    pub(super) fn of(matcher: Matcher, inst: &Inst) -> OpcodeSet {
        let def =
            |value| matcher.function().def(value).and_then(|it| Some((it, matcher.opcode(it)?)));
        let kind = |value: Value| match value {
            Value::Const(_) => CONSTANT,
            _ => def(value).map_or(0, |(_, opcode)| bit(opcode)),
        };
        let below = |value| def(value).into_iter().flat_map(|(it, _)| &it.operands);
        let both = |value| below(value).fold(kind(value), |bits, &it| bits | kind(it) << DEEPER);
        OpcodeSet(inst.operands.iter().fold(0, |bits, &operand| bits | both(operand)))
    }

    pub(super) fn include(self, other: OpcodeSet) -> bool {
        other.0 & !self.0 == 0
    }
}
