//! The floating-point intrinsics, on one lane.

use std::cmp::Ordering;

use rustc_apfloat::Round as Rounding;

use crate::check::interpret::operations::float::sign_of;
use crate::check::interpret::operations::ieee::{
    arithmetic, class, class_of, format_of, is_nan, multiply_add, order, round, square_root,
    to_integer,
};
use crate::check::interpret::value::{Hazard, merge};
use crate::check::interpret::{Eval, Interpreter, Val};
use crate::ir::Signedness::{Signed, Unsigned};
use crate::ir::{BinaryOp, Flags, FloatKind, Int, Intrinsic, Type};

impl Interpreter<'_> {
    /// `None` for an intrinsic that is not plain floating-point arithmetic.
    pub fn float_intrinsic(
        &mut self,
        which: Intrinsic,
        flags: Flags,
        (from, to): (Type, Type),
        args: &[Val],
    ) -> Eval<Option<Val>> {
        use Intrinsic::*;
        let (kind, width) = (format_of(from)?, self.width(to));
        let same = (kind, kind);
        let rounded = |mode| move |it: &[Int]| Ok(round(kind, &it[0], mode));
        let fused = |it: &[Int]| Ok(multiply_add(kind, &it[0], &it[1], &it[2]));
        let result = match (which, args) {
            (Fabs, [_]) => self.change_sign(kind, flags, args, |_| Some(false))?,
            (Copysign, [_, model]) => {
                let sign = sign_of(&self.loosen(kind, flags & Flags::NSZ, model.clone()));
                self.change_sign(kind, flags, args, |_| sign)?
            }
            (Sqrt, [_]) => self.compute(same, flags, args, |it| square_root(kind, &it[0]))?,
            (Canonicalize, [_]) => self.compute(same, flags, args, |it| Ok(it[0].clone()))?,
            (Floor, [_]) => self.compute(same, flags, args, rounded(Rounding::TowardNegative))?,
            (Ceil, [_]) => self.compute(same, flags, args, rounded(Rounding::TowardPositive))?,
            (Trunc, [_]) => self.compute(same, flags, args, rounded(Rounding::TowardZero))?,
            (Round, [_]) => {
                self.compute(same, flags, args, rounded(Rounding::NearestTiesToAway))?
            }
            (Roundeven | Rint | Nearbyint, [_]) => {
                self.compute(same, flags, args, rounded(Rounding::NearestTiesToEven))?
            }
            (Fma, [_, _, _]) => self.compute(same, flags, args, fused)?,
            (Fmuladd, [_, _, _]) => {
                let apart = |it: &[Int]| {
                    let product = arithmetic(kind, BinaryOp::FMul, &it[0], &it[1]);
                    Ok(arithmetic(kind, BinaryOp::FAdd, &product, &it[2]))
                };
                let (apart, fused) = (
                    self.compute(same, flags, args, apart)?,
                    self.compute(same, flags, args, fused)?,
                );
                self.either(apart, fused)
            }
            (Minnum | Maxnum | Minimum | Maximum | Minimumnum | Maximumnum, [_, _]) => {
                self.extremum(which, flags, kind, args)?
            }
            (FptosiSat | FptouiSat, [_]) => {
                let sign = if which == FptosiSat { Signed } else { Unsigned };
                self.on_numbers(kind, flags, args, (width, Hazard::None), |it| {
                    Ok(Val::Bits(to_integer(kind, &it[0], width, sign)?.0))
                })?
            }
            (IsFpclass, [value, Val::Bits(mask)]) => {
                let mask = mask.to_u64().unwrap_or_default() as u16;
                match value {
                    Val::Nan { .. } => merge(&Val::bool(mask & 1 != 0), &Val::bool(mask & 2 != 0)),
                    _ => self.lift(&args[..1], 1, Hazard::None, |it| {
                        Ok(Val::bool(class_of(kind, &it[0]) & mask != 0))
                    })?,
                }
            }
            _ => return Ok(None),
        };
        Ok(Some(result))
    }

    fn extremum(
        &mut self,
        which: Intrinsic,
        flags: Flags,
        kind: FloatKind,
        args: &[Val],
    ) -> Eval<Val> {
        use Intrinsic::*;
        let is_least = matches!(which, Minnum | Minimum | Minimumnum);
        let choose = |keeps_nan: bool, orders_zeros: bool| {
            move |it: &[Int]| {
                let is_first = match order(kind, &it[0], &it[1]) {
                    None => is_nan(kind, &it[0]) == keeps_nan,
                    Some(Ordering::Equal) => (it[0].is_negative() == is_least) == orders_zeros,
                    Some(order) => order.is_lt() == is_least,
                };
                Ok(it[usize::from(!is_first)].clone())
            }
        };
        let usual = self.compute(
            (kind, kind),
            flags,
            args,
            choose(matches!(which, Minimum | Maximum), true),
        )?;
        if !matches!(which, Minnum | Maxnum) {
            return Ok(usual);
        }
        // Releases of LLVM disagree on the order of the zeros, and on signalling NaNs.
        let signals = args
            .iter()
            .any(|it| matches!(it, Val::Bits(it) if class_of(kind, it) == class::SIGNALLING));
        let other = self.compute((kind, kind), flags, args, choose(signals, false))?;
        Ok(if self.must_cover() { merge(&usual, &other) } else { usual })
    }
}
