//! The integer intrinsics.

use crate::check::interpret::operations::Operation;
use crate::check::interpret::value::Hazard;
use crate::check::interpret::{Eval, Interpreter, Val, unsupported};
use crate::ir::Signedness::{self, Signed, Unsigned};
use crate::ir::{BinaryOp, Flags, Int, Intrinsic, Type};

impl Interpreter<'_> {
    /// On one lane. `None` for an intrinsic that is not plain integer arithmetic.
    pub fn integer_intrinsic(
        &mut self,
        which: Intrinsic,
        from: Type,
        to: Type,
        args: &[Val],
    ) -> Eval<Option<Val>> {
        use Intrinsic::*;
        let (width, result_width) = (self.width(from), self.width(to));
        let sign = if matches!(which, Smax | Smin | Scmp | SaddSat | SsubSat | SshlSat) {
            Signed
        } else {
            Unsigned
        };
        let number = |value: u32| Int::new(width, value.into());
        let limit =
            |is_low: bool| if is_low { Int::min(width, sign) } else { Int::max(width, sign) };
        let op: &dyn Fn(&[Int]) -> Val = match (which, args.len()) {
            (Abs, 2) => {
                &|it| Val::unless(it[1].is_one() && it[0] == Int::min(width, Signed), it[0].abs())
            }
            (Smax | Umax, 2) => {
                &|it| Val::Bits(it[usize::from(it[0].compare(&it[1], sign).is_lt())].clone())
            }
            (Smin | Umin, 2) => {
                &|it| Val::Bits(it[usize::from(it[0].compare(&it[1], sign).is_gt())].clone())
            }
            (Scmp | Ucmp, 2) => {
                &|it| Val::Bits(Int::signed(result_width, it[0].compare(&it[1], sign) as i128))
            }
            (Ctpop, 1) => &|it| Val::Bits(number(it[0].count_ones())),
            (Ctlz, 2) => {
                &|it| Val::unless(it[1].is_one() && it[0].is_zero(), number(it[0].leading_zeros()))
            }
            (Cttz, 2) => {
                &|it| Val::unless(it[1].is_one() && it[0].is_zero(), number(it[0].trailing_zeros()))
            }
            (Bswap, 1) => &|it| Val::Bits(reverse(&it[0], 8)),
            (Bitreverse, 1) => &|it| Val::Bits(reverse(&it[0], 1)),
            (Fshl | Fshr, 3) => &|it| {
                let wide = it[2]
                    .resize(width.max(32), Unsigned)
                    .div_rem(&Int::new(width.max(32), width.into()), Unsigned);
                let amount = wide.and_then(|(_, rest)| rest.to_u64()).unwrap_or_default() as u32;
                let left = if which == Fshl { amount } else { width - amount };
                Val::Bits(&it[0].shl(left) | &it[1].lshr(width - left))
            },
            (SaddSat | UaddSat, 2) => &|it| {
                Val::Bits(if it[0].add_overflows(&it[1], sign) {
                    limit(sign == Signed && it[0].is_negative())
                } else {
                    &it[0] + &it[1]
                })
            },
            (SsubSat | UsubSat, 2) => &|it| {
                Val::Bits(if it[0].sub_overflows(&it[1], sign) {
                    limit(sign == Unsigned || it[0].is_negative())
                } else {
                    &it[0] - &it[1]
                })
            },
            (SshlSat | UshlSat, 2) => &|it| {
                let Some(amount) = it[1].to_shift() else { return Val::Poison };
                let shifted = it[0].shl(amount);
                let back = if sign == Signed { shifted.ashr(amount) } else { shifted.lshr(amount) };
                Val::Bits(if back == it[0] {
                    shifted
                } else {
                    limit(sign == Signed && it[0].is_negative())
                })
            },
            _ => return Ok(None),
        };
        let fits = |(index, arg): (usize, &Val)| {
            arg.masks().is_none_or(|(bits, _)| {
                bits.width() == width || index == 1 && matches!(which, Abs | Ctlz | Cttz)
            })
        };
        if from.int_width().is_none() || !args.iter().enumerate().all(fits) {
            return unsupported("an intrinsic with the wrong types");
        }
        let hazard = Hazard::poison_if(matches!(which, Abs | Ctlz | Cttz | SshlSat | UshlSat));
        self.lift(args, result_width, hazard, |bits| Ok(op(bits))).map(Some)
    }

    pub fn with_overflow(
        &mut self,
        op: BinaryOp,
        sign: Signedness,
        ty: Type,
        args: &[Val],
    ) -> Eval<Val> {
        if args.len() != 2 {
            return unsupported("an intrinsic with the wrong types");
        }
        let result = self.operate(Operation::binary(op, Flags::empty(), ty), args)?;
        let overflows = |it: &[Int]| match op {
            BinaryOp::Add => it[0].add_overflows(&it[1], sign),
            BinaryOp::Sub => it[0].sub_overflows(&it[1], sign),
            _ => it[0].mul_overflows(&it[1], sign),
        };
        // With undef operands the two members belong together, which picking twice would miss.
        if args.iter().any(|it| it.any(&|it| matches!(it, Val::Undef(_)))) && !self.must_cover() {
            let settled = args.iter().map(|arg| {
                self.lanewise(std::slice::from_ref(arg), |interpreter, lane| {
                    Ok(interpreter.settle(&lane[0], false).unwrap_or(Val::Poison))
                })
            });
            let settled = settled.collect::<Eval<Vec<_>>>()?;
            return self.with_overflow(op, sign, ty, &settled);
        }
        let flag = self.lanewise(args, |interpreter, lane| {
            interpreter.lift(lane, 1, Hazard::None, |it| Ok(Val::bool(overflows(it))))
        })?;
        Ok(Val::Members([result, flag].into()))
    }
}

pub fn overflow_test(which: Intrinsic) -> Option<(BinaryOp, Signedness)> {
    use Intrinsic::*;
    Some(match which {
        SaddWithOverflow => (BinaryOp::Add, Signed),
        UaddWithOverflow => (BinaryOp::Add, Unsigned),
        SsubWithOverflow => (BinaryOp::Sub, Signed),
        UsubWithOverflow => (BinaryOp::Sub, Unsigned),
        SmulWithOverflow => (BinaryOp::Mul, Signed),
        UmulWithOverflow => (BinaryOp::Mul, Unsigned),
        _ => return None,
    })
}

/// The groups of `size` bits in the opposite order.
fn reverse(value: &Int, size: u32) -> Int {
    let (width, mask) = (value.width(), Int::low_bits(value.width(), size));
    (0..width / size)
        .fold(Int::zero(width), |all, group| &all.shl(size) | &(&value.lshr(group * size) & &mask))
}
