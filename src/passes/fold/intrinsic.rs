//! Calls of the common intrinsics.

use super::{Folder, boolean, is_poison};
use crate::ir::Signedness::{Signed, Unsigned};
use crate::ir::{BinaryOp, Const, Int, Intrinsic, Op, Signedness, Type};

impl Folder<'_> {
    pub fn intrinsic(self, intrinsic: Intrinsic, ty: Type, args: &[Const]) -> Option<Const> {
        if let Some((op, sign)) = checked_operator(intrinsic) {
            return self.with_overflow(op, sign, ty, args);
        }
        if let (Some(step), &[vector]) = (reduction_step(intrinsic), args) {
            let mut lanes = self.members(vector)?.into_iter();
            let first = lanes.next()?;
            return lanes.try_fold(first, |so_far, lane| match step {
                Step::Operator(op) => self.apply(Op::Binary(op), ty, &[so_far, lane]),
                Step::Call(intrinsic) => self.intrinsic(intrinsic, ty, &[so_far, lane]),
            });
        }
        let lane_type = ty.scalar();
        let result = self.lanewise(ty, args, |lanes| {
            if lane_type.float_kind().is_some() {
                return self.float_intrinsic(intrinsic, lanes);
            }
            // Zero stands in for poison, to learn whether this is an intrinsic that we fold.
            let known = |&lane: &Const| if is_poison(lane) { Const::zero(lane.ty) } else { lane };
            let ints: Vec<_> = lanes.iter().map(|it| known(it).as_int()).collect::<Option<_>>()?;
            let result = integer(intrinsic, lane_type.int_width()?, &ints)?;
            Some(if lanes.iter().any(|&it| is_poison(it)) {
                Const::poison(lane_type)
            } else {
                result
            })
        });
        result.filter(|result| result.ty == ty)
    }

    fn with_overflow(
        self,
        op: BinaryOp,
        sign: Signedness,
        ty: Type,
        args: &[Const],
    ) -> Option<Const> {
        let &[value_type, flag_type] = self.module.fields(ty)? else { return None };
        let overflows = self.lanewise(flag_type, args, |lanes| {
            let [a, b] = lanes else { return None };
            let (a, b) = (a.as_int()?, b.as_int()?);
            Some(boolean(match op {
                BinaryOp::Add => a.add_overflows(b, sign),
                BinaryOp::Sub => a.sub_overflows(b, sign),
                _ => a.mul_overflows(b, sign),
            }))
        })?;
        let value = self.apply(Op::Binary(op), value_type, args)?;
        Some(Const::aggregate(self.module, ty, vec![value, overflows]))
    }
}

fn checked_operator(intrinsic: Intrinsic) -> Option<(BinaryOp, Signedness)> {
    Some(match intrinsic {
        Intrinsic::SaddWithOverflow => (BinaryOp::Add, Signed),
        Intrinsic::UaddWithOverflow => (BinaryOp::Add, Unsigned),
        Intrinsic::SsubWithOverflow => (BinaryOp::Sub, Signed),
        Intrinsic::UsubWithOverflow => (BinaryOp::Sub, Unsigned),
        Intrinsic::SmulWithOverflow => (BinaryOp::Mul, Signed),
        Intrinsic::UmulWithOverflow => (BinaryOp::Mul, Unsigned),
        _ => return None,
    })
}

/// How a reduction takes in one more lane.
#[derive(Clone, Copy)]
enum Step {
    Operator(BinaryOp),
    Call(Intrinsic),
}

fn reduction_step(intrinsic: Intrinsic) -> Option<Step> {
    use Intrinsic::*;
    Some(match intrinsic {
        VectorReduceAdd => Step::Operator(BinaryOp::Add),
        VectorReduceMul => Step::Operator(BinaryOp::Mul),
        VectorReduceAnd => Step::Operator(BinaryOp::And),
        VectorReduceOr => Step::Operator(BinaryOp::Or),
        VectorReduceXor => Step::Operator(BinaryOp::Xor),
        VectorReduceSmax => Step::Call(Smax),
        VectorReduceSmin => Step::Call(Smin),
        VectorReduceUmax => Step::Call(Umax),
        VectorReduceUmin => Step::Call(Umin),
        _ => return None,
    })
}

fn integer(intrinsic: Intrinsic, width: u32, args: &[&Int]) -> Option<Const> {
    use Intrinsic::*;
    let poison = || Some(Const::poison(Type::int(width)));
    let count = |bits: u32| Int::new(width, bits.into());
    let sign = match intrinsic {
        Smax | Smin | Scmp | SaddSat | SsubSat => Signed,
        _ => Unsigned,
    };
    let limit = |upwards| if upwards { Int::max(width, sign) } else { Int::min(width, sign) };
    let is_negative = |value: &Int| sign == Signed && value.is_negative();
    Some(Const::int(match (intrinsic, args) {
        (Abs, &[x, strict]) if strict.is_one() && *x == Int::min(width, Signed) => return poison(),
        (Ctlz | Cttz, &[x, strict]) if strict.is_one() && x.is_zero() => return poison(),
        (Abs, &[x, _]) => x.abs(),
        (Ctlz, &[x, _]) => count(x.leading_zeros()),
        (Cttz, &[x, _]) => count(x.trailing_zeros()),
        (Ctpop, &[x]) => count(x.count_ones()),
        (Bswap, &[x]) => reverse(x, 8),
        (Bitreverse, &[x]) => reverse(x, 1),
        // A declaration may give an intrinsic's name to operands of any types.
        (_, &[a, b, ..]) if a.width() != b.width() => return None,
        (Smax | Umax, &[a, b]) => std::cmp::max_by(a, b, |a, b| a.compare(b, sign)).clone(),
        (Smin | Umin, &[a, b]) => std::cmp::min_by(a, b, |a, b| a.compare(b, sign)).clone(),
        (Scmp | Ucmp, &[a, b]) => Int::signed(width, a.compare(b, sign) as i128),
        (SaddSat | UaddSat, &[a, b]) if a.add_overflows(b, sign) => limit(!is_negative(b)),
        (SsubSat | UsubSat, &[a, b]) if a.sub_overflows(b, sign) => limit(is_negative(b)),
        (SaddSat | UaddSat, &[a, b]) => a + b,
        (SsubSat | UsubSat, &[a, b]) => a - b,
        (Fshl | Fshr, &[high, low, amount]) => {
            let amount = amount.div_rem(&count(width), Unsigned)?.1.to_shift()?;
            let left = if intrinsic == Fshl { amount } else { width - amount };
            &high.shl(left) | &low.lshr(width - left)
        }
        _ => return None,
    }))
}

/// `value` with its groups of `unit` bits in the opposite order.
fn reverse(value: &Int, unit: u32) -> Int {
    let low_width = value.width() / unit / 2 * unit;
    if low_width == 0 {
        return value.clone();
    }
    let high_width = value.width() - low_width;
    let half = |bits: &Int, width| {
        reverse(&bits.resize(width, Unsigned), unit).resize(value.width(), Unsigned)
    };
    &half(value, low_width).shl(high_width) | &half(&value.lshr(low_width), high_width)
}
