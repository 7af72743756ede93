//! Floating-point arithmetic, on one lane.

use std::cmp::Ordering;

use rustc_apfloat::{Float as Real, FloatConvert, Round as Rounding, Status, ieee};
use smallvec::SmallVec;

use super::value::{Hazard, merge};
use super::{Machine, Run, Val, unsupported};
use crate::ir::Signedness::{self, Signed, Unsigned};
use crate::ir::{BinaryOp, CastOp, Flags, FloatKind, FloatPredicate, Int, Intrinsic, Type};

/// Evaluates `$body` with `$real` as the type that implements the format.
macro_rules! in_format {
    ($kind:expr, $real:ident => $body:expr) => {
        in_format!($kind, $real => $body, Half Half, BFloat BFloat, Float Single, Double Double, X86Fp80 X87DoubleExtended)
    };
    ($kind:expr, $real:ident => $body:expr, $($name:ident $format:ident),*) => {
        match $kind {
            $(FloatKind::$name => { type $real = ieee::$format; $body })*
            // `format_of` keeps ppc_fp128 out.
            _ => { type $real = ieee::Quad; $body }
        }
    };
}

/// The bits of `llvm.is.fpclass`'s mask.
pub mod class {
    pub const SIGNALLING: u16 = 1;
    pub const NAN: u16 = 0b11;
    pub const INFINITE: u16 = 0b10_0000_0100;
    pub const ZERO: u16 = 0b110_0000;
}

/// These let LLVM compute something else that is merely close.
const INEXACT: Flags = Flags::REASSOC.union(Flags::ARCP).union(Flags::CONTRACT).union(Flags::AFN);

pub fn format_of(ty: Type) -> Run<FloatKind> {
    ty.float_kind()
        .filter(|&kind| kind != FloatKind::PpcFp128)
        .map_or_else(|| unsupported(format!("{ty}")), Ok)
}

fn real<F: Real>(bits: &Int) -> F {
    F::from_bits(bits.to_u128().unwrap_or_default())
}

fn bits<F: Real>(value: F) -> Int {
    Int::new(F::BITS as u32, value.to_bits())
}

/// The one bit of the mask that describes this value.
pub fn class_of(kind: FloatKind, value: &Int) -> u16 {
    in_format!(kind, F => {
        let it = real::<F>(value);
        let size = [it.is_zero(), it.is_denormal(), it.is_finite(), true].iter().position(|&is| is).unwrap_or(0);
        match it.is_nan() {
            true => if it.is_signaling() { class::SIGNALLING } else { class::NAN - class::SIGNALLING },
            false => if it.is_negative() { 32 >> size } else { 64 << size },
        }
    })
}

pub fn is_nan(kind: FloatKind, value: &Int) -> bool {
    class_of(kind, value) & class::NAN != 0
}

pub fn convert(from: FloatKind, to: FloatKind, value: &Int) -> Int {
    in_format!(from, F => in_format!(to, G => {
        bits::<G>(FloatConvert::convert(real::<F>(value), &mut false).value)
    }))
}

pub fn quiet_nan(kind: FloatKind) -> Int {
    in_format!(kind, F => bits(F::NAN))
}

/// The largest finite value, and the smallest normal and denormal ones.
pub fn extremes(kind: FloatKind) -> [Int; 3] {
    in_format!(kind, F => [F::largest(), F::smallest_normalized(), F::SMALLEST].map(bits))
}

/// Bits that cover every NaN of the given sign.
pub fn any_nan(kind: FloatKind, is_negative: Option<bool>) -> Val {
    let sign = Int::min(kind.width(), Signed);
    let infinity = in_format!(kind, F => bits(F::INFINITY));
    let payload = Int::low_bits(kind.width(), infinity.trailing_zeros());
    match is_negative {
        None => Val::partly(infinity, &payload | &sign),
        Some(negative) => Val::partly(if negative { &infinity | &sign } else { infinity }, payload),
    }
}

fn order(kind: FloatKind, a: &Int, b: &Int) -> Option<Ordering> {
    in_format!(kind, F => real::<F>(a).partial_cmp(&real::<F>(b)))
}

fn arithmetic(kind: FloatKind, op: BinaryOp, a: &Int, b: &Int) -> Int {
    in_format!(kind, F => {
        let (a, b) = (real::<F>(a), real::<F>(b));
        let result = match op {
            BinaryOp::FAdd => a + b,
            BinaryOp::FSub => a - b,
            BinaryOp::FMul => a * b,
            BinaryOp::FDiv => a / b,
            _ => a.c_fmod(b),
        };
        bits(result.value)
    })
}

/// The integer, clamped to its range, and whether it was in range.
fn to_integer(kind: FloatKind, value: &Int, width: u32, sign: Signedness) -> Run<(Int, bool)> {
    if width > 128 {
        return unsupported("conversion of a float to more than 128 bits");
    }
    let (status, result) = in_format!(kind, F => {
        let whole = real::<F>(value).round_to_integral(Rounding::TowardZero).value;
        let whole = if whole.is_zero() { F::ZERO } else { whole };
        let result = match sign {
            Signed => whole.to_i128(128).map(|it| Int::signed(129, it)),
            Unsigned => whole.to_u128(128).map(|it| Int::new(129, it)),
        };
        (result.status, result.value)
    });
    let [low, high] = [Int::min(width, sign), Int::max(width, sign)].map(|it| it.resize(129, sign));
    let clamped = match (result.compare(&low, Signed), result.compare(&high, Signed)) {
        (Ordering::Less, _) => low,
        (_, Ordering::Greater) => high,
        _ => result.clone(),
    };
    Ok((clamped.resize(width, sign), clamped == result && !status.contains(Status::INVALID_OP)))
}

fn from_integer(kind: FloatKind, value: &Int, sign: Signedness) -> Run<Int> {
    let converted = in_format!(kind, F => match sign {
        Signed => value.to_i128().map(|it| bits(F::from_i128(it).value)),
        Unsigned => value.to_u128().map(|it| bits(F::from_u128(it).value)),
    });
    converted.map_or_else(|| unsupported("conversion of more than 128 bits to a float"), Ok)
}

/// The host's square root is correctly rounded, and has bits enough to round again.
fn square_root(kind: FloatKind, value: &Int) -> Run<Int> {
    if kind.width() > 64 {
        return unsupported(format!("the square root of {kind}"));
    }
    let double =
        f64::from_bits(convert(kind, FloatKind::Double, value).to_u64().unwrap_or_default());
    Ok(convert(FloatKind::Double, kind, &Int::new(64, double.sqrt().to_bits().into())))
}

impl Machine<'_> {
    /// Whether `nnan` or `ninf` makes, or may make, poison of this operand or result.
    pub(super) fn breaks_flags(&mut self, kind: FloatKind, flags: Flags, value: &Val) -> bool {
        let banned = [(Flags::NNAN, class::NAN), (Flags::NINF, class::INFINITE)];
        let banned =
            banned.iter().filter(|(flag, _)| flags.contains(*flag)).map(|(_, class)| class).sum();
        banned != 0 && self.may_be_in(kind, banned, value)
    }

    pub(super) fn may_be_in(&mut self, kind: FloatKind, classes: u16, value: &Val) -> bool {
        match value {
            Val::Bits(bits) => class_of(kind, bits) & classes != 0,
            Val::Nan { .. } => classes & class::NAN != 0,
            Val::Undef(_) => self.must_cover(),
            _ => false,
        }
    }

    /// What the flags allow of a result whose bits are otherwise settled.
    pub(super) fn loosen(&mut self, kind: FloatKind, flags: Flags, result: Val) -> Val {
        if self.breaks_flags(kind, flags, &result) {
            Val::Poison
        } else if flags.contains(Flags::NSZ) && self.may_be_in(kind, class::ZERO, &result) {
            let flipped = with_sign(kind, &result, |sign| sign.map(|it| !it));
            self.either(result, flipped)
        } else {
            result
        }
    }

    /// An operation that reads floats as numbers, so that all NaNs are alike to it.
    fn on_numbers(
        &mut self,
        kind: FloatKind,
        flags: Flags,
        operands: &[Val],
        (width, hazard): (u32, Hazard),
        op: impl Fn(&[Int]) -> Run<Val>,
    ) -> Run<Val> {
        if self.contracts.last().is_some_and(|it| it.traits.has_odd_floats) {
            return unsupported("floating point that flushes denormals or is strict");
        }
        if operands.iter().any(|it| self.breaks_flags(kind, flags, it)) {
            return Ok(Val::Poison);
        }
        let number = |it: &Val| match it {
            Val::Nan { .. } => Val::Bits(quiet_nan(kind)),
            // The sign of a zero operand does not count either.
            _ => self.loosen(kind, flags & Flags::NSZ, it.clone()),
        };
        let operands: SmallVec<[Val; 3]> = operands.iter().map(number).collect();
        self.lift(&operands, width, hazard, op)
    }

    /// An operation that computes a float of format `to`. If that is a NaN, it may be any.
    fn compute(
        &mut self,
        (from, to): (FloatKind, FloatKind),
        flags: Flags,
        operands: &[Val],
        op: impl Fn(&[Int]) -> Run<Int>,
    ) -> Run<Val> {
        let result =
            self.on_numbers(from, flags, operands, (to.width(), Hazard::None), |bits| {
                let result = op(bits)?;
                Ok(if is_nan(to, &result) {
                    Val::Nan { is_negative: None }
                } else {
                    Val::Bits(result)
                })
            })?;
        let result = match result {
            Val::Poison => return Ok(Val::Poison),
            _ if flags.intersects(INEXACT) && self.must_cover() => Val::undef(to.width()),
            Val::Nan { .. } if !self.must_cover() => {
                let nan = Val::Bits(quiet_nan(to));
                self.either(nan.clone(), with_sign(to, &nan, |_| Some(true)))
            }
            result => result,
        };
        Ok(self.loosen(to, flags, result))
    }

    pub(super) fn float_binary(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        kind: FloatKind,
        operands: &[Val],
    ) -> Run<Val> {
        self.compute((kind, kind), flags, operands, |bits| {
            Ok(arithmetic(kind, op, &bits[0], &bits[1]))
        })
    }

    pub(super) fn float_compare(
        &mut self,
        test: FloatPredicate,
        flags: Flags,
        kind: FloatKind,
        operands: &[Val],
    ) -> Run<Val> {
        self.on_numbers(kind, flags - Flags::NSZ, operands, (1, Hazard::None), |bits| {
            Ok(Val::bool(test.accepts(order(kind, &bits[0], &bits[1]))))
        })
    }

    /// `fneg`, `fabs` and `copysign` change the sign bit and nothing else, even of a NaN.
    pub(super) fn change_sign(
        &mut self,
        kind: FloatKind,
        flags: Flags,
        operands: &[Val],
        sign: impl FnOnce(Option<bool>) -> Option<bool>,
    ) -> Run<Val> {
        if operands.iter().any(|it| *it == Val::Poison || self.breaks_flags(kind, flags, it)) {
            return Ok(Val::Poison);
        }
        Ok(self.loosen(kind, flags, with_sign(kind, &operands[0], sign)))
    }

    pub(super) fn float_cast(
        &mut self,
        op: CastOp,
        flags: Flags,
        from: Type,
        to: Type,
        operand: &[Val],
    ) -> Run<Val> {
        let sign = if matches!(op, CastOp::FpToSi | CastOp::SiToFp) { Signed } else { Unsigned };
        let width = self.width(to);
        match op {
            CastOp::FpToSi | CastOp::FpToUi => {
                let kind = format_of(from)?;
                self.on_numbers(kind, flags, operand, (width, Hazard::Poison), |bits| {
                    to_integer(kind, &bits[0], width, sign)
                        .map(|(value, fits)| Val::unless(!fits, value))
                })
            }
            CastOp::SiToFp | CastOp::UiToFp => {
                let (kind, non_negative) = (format_of(to)?, flags.contains(Flags::NNEG));
                self.lift(operand, width, Hazard::poison_if(non_negative), |bits| {
                    Ok(Val::unless(
                        non_negative && bits[0].is_negative(),
                        from_integer(kind, &bits[0], sign)?,
                    ))
                })
            }
            _ => {
                let (from, to) = (format_of(from)?, format_of(to)?);
                self.compute((from, to), flags, operand, |bits| Ok(convert(from, to, &bits[0])))
            }
        }
    }

    /// `None` for an intrinsic that is not plain floating-point arithmetic.
    pub(super) fn float_intrinsic(
        &mut self,
        which: Intrinsic,
        flags: Flags,
        (from, to): (Type, Type),
        args: &[Val],
    ) -> Run<Option<Val>> {
        use Intrinsic::*;
        let (kind, width) = (format_of(from)?, self.width(to));
        let same = (kind, kind);
        let rounded = |mode| {
            move |it: &[Int]| {
                Ok(in_format!(kind, F => bits(real::<F>(&it[0]).round_to_integral(mode).value)))
            }
        };
        let fused = |it: &[Int]| {
            Ok(
                in_format!(kind, F => bits(real::<F>(&it[0]).mul_add(real(&it[1]), real(&it[2])).value)),
            )
        };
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
                    Ok(arithmetic(
                        kind,
                        BinaryOp::FAdd,
                        &arithmetic(kind, BinaryOp::FMul, &it[0], &it[1]),
                        &it[2],
                    ))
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
    ) -> Run<Val> {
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

/// `None` where it may be either.
fn sign_of(value: &Val) -> Option<bool> {
    match value {
        Val::Nan { is_negative } => *is_negative,
        _ => value
            .masks()
            .filter(|(_, free)| !free.is_negative())
            .map(|(fixed, _)| fixed.is_negative()),
    }
}

fn with_sign(
    kind: FloatKind,
    value: &Val,
    change: impl FnOnce(Option<bool>) -> Option<bool>,
) -> Val {
    let (sign, bit) = (change(sign_of(value)), Int::min(kind.width(), Signed));
    let set = |bits: &Int, on: bool| if on { bits | &bit } else { bits & &!&bit };
    match (value, value.masks()) {
        (Val::Nan { .. }, _) => Val::Nan { is_negative: sign },
        (_, Some((fixed, free))) => {
            Val::partly(set(&fixed, sign == Some(true)), set(&free, sign.is_none()))
        }
        _ => value.clone(),
    }
}
