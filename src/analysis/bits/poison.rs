//! Where poison comes from, and where it goes.

use super::{Bits, uniform};
use crate::ir::{BinaryOp, CastOp, Flags, Inst, Intrinsic, Op, Value};

/// How many instructions are looked through on each side.
const MAX_DEPTH: u32 = 3;

impl Bits<'_> {
    /// Whether `value` is poison only where `other` is.
    pub fn implies_poison(self, value: Value, other: Value) -> bool {
        self.poison_is_shared(value, other, MAX_DEPTH)
    }

    fn poison_is_shared(self, value: Value, other: Value, depth: u32) -> bool {
        self.poison_reaches(value, other, MAX_DEPTH)
            || self.is_well_defined(value)
            || self.body.def(value).is_some_and(|inst| {
                depth > 0
                    && !self.may_create_poison(inst)
                    && inst.operands.iter().all(|&it| self.poison_is_shared(it, other, depth - 1))
            })
    }

    fn poison_reaches(self, value: Value, user: Value, depth: u32) -> bool {
        value == user
            || self.body.def(user).is_some_and(|inst| {
                let passed_on = match inst.op {
                    Op::Cast(CastOp::BitCast) => &[][..],
                    Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::FNeg => {
                        &inst.operands
                    }
                    Op::Select => &inst.operands[..1],
                    Op::Call(_) if is_total_intrinsic(inst) => inst.args(),
                    _ => &[],
                };
                depth > 0 && passed_on.iter().any(|&it| self.poison_reaches(value, it, depth - 1))
            })
    }

    /// Whether a lane of its result can be poison although that lane of each operand is not.
    pub fn may_create_poison(self, inst: &Inst) -> bool {
        use BinaryOp::*;
        let is_total = match inst.op {
            Op::Binary(Shl | LShr | AShr) => {
                uniform(inst.operands[1]).is_some_and(|it| it.to_shift().is_some())
            }
            Op::Cast(op) => !matches!(op, CastOp::FpToSi | CastOp::FpToUi | CastOp::BitCast),
            Op::Call(site) => {
                is_total_intrinsic(inst)
                    && site
                        .arg_attrs
                        .iter()
                        .chain([&site.result_attrs])
                        .all(|it| it.list().is_empty())
            }
            op => matches!(op, Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_) | Op::FNeg | Op::Select),
        };
        !is_total || !(inst.flags - (Flags::FAST - Flags::NNAN - Flags::NINF)).is_empty()
    }
}

/// An intrinsic that gives poison exactly where an argument is poison.
fn is_total_intrinsic(inst: &Inst) -> bool {
    use Intrinsic::*;
    inst.intrinsic().is_some_and(|it| {
        matches!(it, Smax | Smin | Umax | Umin | Scmp | Ucmp | Ctpop | Bswap | Bitreverse | Fabs)
            || matches!(it, SaddSat | UaddSat | SsubSat | UsubSat)
    })
}
