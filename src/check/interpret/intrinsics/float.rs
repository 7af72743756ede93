//! The floating-point intrinsics, on one lane.

use std::cmp::Ordering;

use rustc_apfloat::Round as Rounding;

use crate::check::interpret::calls::Call;
use crate::check::interpret::operations::float::sign_of;
use crate::check::interpret::operations::ieee::{
    arithmetic, class, class_of, format_of, is_nan, multiply_add, order, quiet_nan, round,
    rounded_arithmetic, scale, square_root, to_integer,
};
use crate::check::interpret::value::{Hazard, merge};
use crate::check::interpret::{Eval, Interpreter, Val};
use crate::ir::Signedness::{Signed, Unsigned};
use crate::ir::{
    BinaryOp, ConstKind, Flags, FloatKind, Int, Intrinsic, MetadataOperand, NodeRef, Type,
};

impl Interpreter<'_> {
    /// Evaluates an intrinsic that is plain floating-point arithmetic. `None` for any other.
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
            (Ldexp, [number, power]) => match self.settle(power, false) {
                Some(Val::Bits(power)) => {
                    self.compute(same, flags, std::slice::from_ref(number), |it| {
                        Ok(scale(kind, &it[0], &power))
                    })?
                }
                _ => Val::Poison,
            },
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

    /// The arithmetic among the `llvm.experimental.constrained.*`, where the rounding mode is stated.
    pub fn constrained(&mut self, name: &str, call: &Call) -> Eval<Option<Val>> {
        let word = |at: usize| match call.inst.args().get(at)?.constant()?.get().kind {
            ConstKind::Metadata(MetadataOperand::Node(NodeRef::Inline(text))) => {
                Some(text.get().trim_matches(['!', '"']))
            }
            _ => None,
        };
        let mode = match word(2) {
            Some("round.tonearest") => Rounding::NearestTiesToEven,
            Some("round.tonearestaway") => Rounding::NearestTiesToAway,
            Some("round.upward") => Rounding::TowardPositive,
            Some("round.downward") => Rounding::TowardNegative,
            Some("round.towardzero") => Rounding::TowardZero,
            _ => return Ok(None),
        };
        let op = name.split('.').next().and_then(|it| it.parse::<BinaryOp>().ok());
        let (Some(op), Ok(kind)) = (op.filter(|it| it.is_float()), format_of(call.inst.ty)) else {
            return Ok(None);
        };
        let operands = [call.args[0].value.clone(), call.args[1].value.clone()];
        let is_open = |it: &Val| it.any(&|it| !matches!(it, Val::Bits(_)));
        if self.float_mode().may_flush
            || !call.inst.flags.is_empty()
            || operands.iter().any(is_open)
        {
            return Ok(None);
        } else if word(3) == Some("fpexcept.strict") {
            self.notes.ordered.push((op.into(), None));
        }
        let result = self.lanewise(&operands, |interpreter, lane| {
            let [Val::Bits(a), Val::Bits(b)] = lane else { return Ok(Val::Poison) };
            Ok(match rounded_arithmetic(kind, op, a, b, mode) {
                bits if !is_nan(kind, &bits) => Val::Bits(bits),
                _ if interpreter.must_cover() => Val::Nan { is_negative: None },
                _ => Val::Bits(quiet_nan(kind)),
            })
        });
        result.map(Some)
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
