//! The formats of IEEE 754 and their arithmetic, on plain bits.

use std::cmp::Ordering;

use rustc_apfloat::{Float as Real, FloatConvert, Round as Rounding, Status, ieee};

use crate::check::interpret::{Eval, OrUnsupported, Val, unsupported};
use crate::ir::Signedness::{self, Signed, Unsigned};
use crate::ir::{BinaryOp, FloatKind, Int, Type};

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
    pub const DENORMAL: u16 = 0b1001_0000;
    pub const ZERO: u16 = 0b110_0000;
}

pub fn format_of(ty: Type) -> Eval<FloatKind> {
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

pub fn order(kind: FloatKind, a: &Int, b: &Int) -> Option<Ordering> {
    in_format!(kind, F => real::<F>(a).partial_cmp(&real::<F>(b)))
}

pub fn arithmetic(kind: FloatKind, op: BinaryOp, a: &Int, b: &Int) -> Int {
    rounded_arithmetic(kind, op, a, b, Rounding::NearestTiesToEven)
}

pub fn rounded_arithmetic(kind: FloatKind, op: BinaryOp, a: &Int, b: &Int, mode: Rounding) -> Int {
    in_format!(kind, F => {
        let (a, b) = (real::<F>(a), real::<F>(b));
        let result = match op {
            BinaryOp::FAdd => a.add_r(b, mode),
            BinaryOp::FSub => a.sub_r(b, mode),
            BinaryOp::FMul => a.mul_r(b, mode),
            BinaryOp::FDiv => a.div_r(b, mode),
            _ => a.c_fmod(b),
        };
        bits(result.value)
    })
}

/// `value` times two to the signed `power`.
pub fn scale(kind: FloatKind, value: &Int, power: &Int) -> Int {
    // No format spans this many powers of two.
    const FAR: i64 = 1 << 20;
    let power = power.to_i64().unwrap_or(if power.is_negative() { -FAR } else { FAR });
    in_format!(kind, F => bits(real::<F>(value).scalbn(power.clamp(-FAR, FAR) as i32)))
}

pub fn round(kind: FloatKind, value: &Int, mode: Rounding) -> Int {
    in_format!(kind, F => bits(real::<F>(value).round_to_integral(mode).value))
}

/// `a * b + c`, rounded once.
pub fn multiply_add(kind: FloatKind, a: &Int, b: &Int, c: &Int) -> Int {
    in_format!(kind, F => bits(real::<F>(a).mul_add(real(b), real(c)).value))
}

/// The integer, clamped to its range, and whether it was in range.
pub fn to_integer(kind: FloatKind, value: &Int, width: u32, sign: Signedness) -> Eval<(Int, bool)> {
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

pub fn from_integer(kind: FloatKind, value: &Int, sign: Signedness) -> Eval<Int> {
    let converted = in_format!(kind, F => match sign {
        Signed => value.to_i128().map(|it| bits(F::from_i128(it).value)),
        Unsigned => value.to_u128().map(|it| bits(F::from_u128(it).value)),
    });
    converted.or_unsupported("conversion of more than 128 bits to a float")
}

/// The host's square root is correctly rounded, and has bits enough to round again.
pub fn square_root(kind: FloatKind, value: &Int) -> Eval<Int> {
    if kind.width() > 64 {
        return unsupported(format!("the square root of {kind}"));
    }
    let double =
        f64::from_bits(convert(kind, FloatKind::Double, value).to_u64().unwrap_or_default());
    Ok(convert(FloatKind::Double, kind, &Int::new(64, double.sqrt().to_bits().into())))
}
