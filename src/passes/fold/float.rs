//! Floating-point arithmetic on one lane, which is not poison. It is done in software, so the
//! result does not depend on the machine that passwalk runs on.

use std::cmp::Ordering;

use rustc_apfloat::{Float as _, FloatConvert, Round as Rounding, Status, ieee};

use super::{Folder, boolean, is_undef};
use crate::ir::{
    BinaryOp, Const, ConstKind, Float, FloatKind, FloatPredicate, Int, Intrinsic, Signedness, Type,
};

/// Evaluates `$body`, an `Option`, with `$F` as the type that does arithmetic in `$kind`.
macro_rules! in_format {
    ($kind:expr, $F:ident => $body:expr) => {
        in_format!($kind, $F, $body, Half Half, BFloat BFloat, Float Single, Double Double,
            X86Fp80 X87DoubleExtended, Fp128 Quad)
    };
    ($kind:expr, $F:ident, $body:expr, $($name:ident $format:ident),*) => {
        match $kind {
            $(FloatKind::$name => {
                type $F = ieee::$format;
                $body
            })*
            // The rounding of a pair of doubles is up to the target's library.
            FloatKind::PpcFp128 => None,
        }
    };
}

impl Folder<'_> {
    /// The number in `value`, unless the function's modes make its meaning uncertain.
    pub(super) fn float(self, value: Const) -> Option<Float> {
        let ConstKind::Float(float) = value.kind else { return None };
        let is_denormal =
            in_format!(float.kind, F => Some(F::from_bits(float.bits).is_denormal()))?;
        if !(is_denormal && self.has_float_modes) { Some(float) } else { None }
    }

    fn float_result(self, kind: FloatKind, bits: u128) -> Option<Const> {
        self.float(Const::float(Float { kind, bits })).map(Const::float)
    }

    pub(super) fn float_binary(self, op: BinaryOp, a: Const, b: Const) -> Option<Const> {
        let kind = a.ty.float_kind()?;
        if is_undef(a) || is_undef(b) {
            return self.float_result(kind, in_format!(kind, F => Some(F::NAN.to_bits()))?);
        }
        let (a, b) = (self.float(a)?.bits, self.float(b)?.bits);
        let bits = in_format!(kind, F => arithmetic(op, F::from_bits(a), F::from_bits(b)))?;
        self.float_result(kind, bits)
    }

    pub(super) fn float_compare(
        self,
        predicate: FloatPredicate,
        a: Const,
        b: Const,
    ) -> Option<Const> {
        if is_undef(a) || is_undef(b) {
            return Some(boolean(predicate.accepts(None)));
        }
        let (a, b) = (self.float(a)?, self.float(b)?);
        let order =
            in_format!(a.kind, F => Some(F::from_bits(a.bits).partial_cmp(&F::from_bits(b.bits))))?;
        Some(boolean(predicate.accepts(order)))
    }

    pub(super) fn float_resize(self, value: Const, to: FloatKind) -> Option<Const> {
        let value = self.float(value)?;
        // A quad holds every other format exactly, so there is only one rounding.
        let wide: ieee::Quad =
            in_format!(value.kind, F => Some(F::from_bits(value.bits).convert(&mut false).value))?;
        let bits = in_format!(to, F => Some(FloatConvert::<F>::convert(wide, &mut false).value.to_bits()))?;
        self.float_result(to, bits)
    }

    pub(super) fn float_to_int(self, value: Const, width: u32, sign: Signedness) -> Option<Const> {
        let value = self.float(value)?;
        let (is_negative, size) = in_format!(value.kind, F => {
            let value = F::from_bits(value.bits);
            Some((value.is_negative(), value.abs().to_u128(128)))
        })?;
        let poison = Const::poison(Type::int(width));
        if size.status.contains(Status::INVALID_OP) {
            return if width <= 128 { Some(poison) } else { None };
        }
        let size = Int::new(width.max(128) + 1, size.value);
        let exact = if is_negative { -&size } else { size };
        let result = exact.resize(width, sign);
        Some(if result.resize(exact.width(), sign) == exact { Const::int(result) } else { poison })
    }

    pub(super) fn int_to_float(
        self,
        value: &Int,
        to: FloatKind,
        sign: Signedness,
    ) -> Option<Const> {
        let bits = in_format!(to, F => Some(match sign {
            Signedness::Signed => F::from_i128(value.to_i128()?).value.to_bits(),
            Signedness::Unsigned => F::from_u128(value.to_u128()?).value.to_bits(),
        }))?;
        self.float_result(to, bits)
    }

    pub(super) fn float_intrinsic(self, intrinsic: Intrinsic, args: &[Const]) -> Option<Const> {
        let kind = args.first()?.ty.float_kind()?;
        if self.has_float_modes {
            return None;
        }
        let args: Vec<_> = args.iter().map(|&arg| self.float(arg)).collect::<Option<_>>()?;
        let bits = in_format!(kind, F => {
            call(intrinsic, &args.iter().map(|arg| F::from_bits(arg.bits)).collect::<Vec<_>>())
        })?;
        self.float_result(kind, bits)
    }
}

fn arithmetic<F: rustc_apfloat::Float>(op: BinaryOp, a: F, b: F) -> Option<u128> {
    let result = match op {
        BinaryOp::FAdd => a + b,
        BinaryOp::FSub => a - b,
        BinaryOp::FMul => a * b,
        BinaryOp::FDiv => a / b,
        BinaryOp::FRem => a.c_fmod(b),
        _ => return None,
    };
    Some(result.value.to_bits())
}

fn call<F: rustc_apfloat::Float>(intrinsic: Intrinsic, args: &[F]) -> Option<u128> {
    use Intrinsic::*;
    let order = |a: F, b: F| match a.partial_cmp(&b) {
        Some(Ordering::Equal) | None => b.is_negative().cmp(&a.is_negative()),
        Some(order) => order,
    };
    let result = match (intrinsic, args) {
        (Fabs, &[x]) => x.abs(),
        (Copysign, &[x, sign]) => x.copy_sign(sign),
        // LLVM's releases disagree about signalling NaNs.
        _ if args.iter().any(|arg| arg.is_signaling()) => return None,
        (Floor, &[x]) => x.round_to_integral(Rounding::TowardNegative).value,
        (Ceil, &[x]) => x.round_to_integral(Rounding::TowardPositive).value,
        (Trunc, &[x]) => x.round_to_integral(Rounding::TowardZero).value,
        (Round, &[x]) => x.round_to_integral(Rounding::NearestTiesToAway).value,
        (Roundeven | Rint | Nearbyint, &[x]) => {
            x.round_to_integral(Rounding::NearestTiesToEven).value
        }
        (Fma | Fmuladd, &[a, b, c]) => a.mul_add(b, c).value,
        (Minnum | Maxnum, &[nan, x] | &[x, nan]) if nan.is_nan() => x,
        (Minimum | Maximum, &[nan, _] | &[_, nan]) if nan.is_nan() => nan,
        (Minnum | Minimum, &[a, b]) => std::cmp::min_by(a, b, |&a, &b| order(a, b)),
        (Maxnum | Maximum, &[a, b]) => std::cmp::max_by(a, b, |&a, &b| order(a, b)),
        _ => return None,
    };
    Some(result.to_bits())
}
