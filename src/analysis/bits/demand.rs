//! Which bits of a value its users read.

use super::{Bits, Known, MAX_DEPTH, low_mask, uniform};
use crate::ir::{
    BinaryOp, CastOp, Flags, Inst, Int, IntPredicate, Intrinsic, Op, Signedness, Value,
};

/// A value with more users than this is taken to be read in full.
const MAX_USERS: usize = 4;

/// If the compare reads nothing but the sign, its outcome for a negative value.
pub fn sign_bit_check(predicate: IntPredicate, constant: &Int) -> Option<bool> {
    use IntPredicate::*;
    let is_edge = match predicate {
        Slt | Sge => constant.is_zero(),
        Sle | Sgt => constant.is_all_ones(),
        Ugt | Ule => *constant == Int::max(constant.width(), Signedness::Signed),
        Uge | Ult => *constant == Int::min(constant.width(), Signedness::Signed),
        Eq | Ne => false,
    };
    if is_edge { Some(matches!(predicate, Slt | Sle | Ugt | Uge)) } else { None }
}

impl Bits<'_> {
    /// The bits of an integer that can make a difference to any user.
    pub fn demanded(self, value: Value) -> Option<u128> {
        let all = low_mask(self.width(value)?);
        let users = self.uses.users(value.var()?);
        if self.depth >= MAX_DEPTH || users.len() > MAX_USERS {
            return Some(all);
        }
        let deeper = Bits { depth: self.depth + 1, ..self };
        let mut demanded = 0;
        for &id in users {
            let user = &self.body[id];
            // With a flag, any bit can make the result poison.
            if !(user.flags - Flags::FAST).is_empty() {
                return Some(all);
            }
            let wanted = deeper.demanded(id.into()).unwrap_or(u128::MAX);
            for (index, _) in user.operands.iter().enumerate().filter(|(_, it)| **it == value) {
                demanded |= self.demanded_of_operand(user, index, wanted).unwrap_or(all);
            }
        }
        Some(demanded & all)
    }

    /// The bits of an operand that decide the `wanted` bits of the result, flags aside.
    /// `None` where all of them may.
    pub fn demanded_of_operand(self, inst: &Inst, index: usize, wanted: u128) -> Option<u128> {
        use BinaryOp::*;
        let shape = Known::nothing(
            self.body
                .type_of(inst.operands[index])
                .int_width()
                .and(self.width(inst.operands[index]))?,
        );
        let other = || self.known(inst.operands[1 - index].constant()?.into());
        let amount = || if index == 0 { uniform(inst.operands[1])?.to_shift() } else { None };
        let up_to_highest = low_mask(128 - wanted.leading_zeros());
        let sign_if = |is_read: bool| if is_read { shape.sign_bit() } else { 0 };
        let demanded = match inst.op {
            Op::Binary(And) => wanted & other().map_or(wanted, Known::possible),
            Op::Binary(Or) => wanted & !other().map_or(0, |it| it.one),
            Op::Binary(Xor) => wanted,
            Op::Binary(Add | Sub | Mul) => up_to_highest,
            Op::Binary(Shl) if index == 0 => amount().map_or(up_to_highest, |it| wanted >> it),
            Op::Binary(LShr) => wanted << amount()?,
            Op::Binary(AShr) => {
                wanted << amount()? | sign_if(wanted & shape.high_mask(amount()?) != 0)
            }
            Op::Cast(CastOp::Trunc) => wanted,
            Op::Cast(CastOp::ZExt) => wanted,
            Op::Cast(CastOp::SExt) => {
                wanted | sign_if(wanted > shape.mask() || inst.ty.int_width()? > 128)
            }
            Op::Select if index > 0 => wanted,
            Op::Phi => wanted,
            Op::ICmp(predicate) if index == 0 => {
                let constant = uniform(inst.operands[1])?;
                match predicate {
                    _ if sign_bit_check(predicate, constant).is_some() => shape.sign_bit(),
                    IntPredicate::Ult => !low_mask(constant.trailing_zeros()),
                    IntPredicate::Ugt => !low_mask((!constant).trailing_zeros()),
                    _ => return None,
                }
            }
            Op::Call(_) if index == 0 => {
                let wanted = Known { one: wanted & shape.mask(), ..shape };
                match inst.intrinsic()? {
                    Intrinsic::Bswap if shape.width.is_multiple_of(8) => {
                        wanted.mirrored(u128::swap_bytes).one
                    }
                    Intrinsic::Bitreverse => wanted.mirrored(u128::reverse_bits).one,
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(demanded & shape.mask())
    }
}
