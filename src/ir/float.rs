//! Floating-point formats and their values, held as bits.

use std::fmt;

use rustc_apfloat::{Float as _, FloatConvert, ieee};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, strum::EnumString, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum FloatKind {
    Half,
    BFloat,
    Float,
    Double,
    #[strum(serialize = "x86_fp80")]
    X86Fp80,
    Fp128,
    #[strum(serialize = "ppc_fp128")]
    PpcFp128,
}

impl FloatKind {
    pub fn width(self) -> u32 {
        match self {
            FloatKind::Half | FloatKind::BFloat => 16,
            FloatKind::Float => 32,
            FloatKind::Double => 64,
            FloatKind::X86Fp80 => 80,
            FloatKind::Fp128 | FloatKind::PpcFp128 => 128,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Float {
    pub kind: FloatKind,
    pub bits: u128,
}

/// How many more bits of fraction a `double` has than a `float`.
const DOUBLE_EXTRA_FRACTION: u32 = 29;

impl Float {
    /// Reads a literal. One that is decimal, or hexadecimal without a letter, is a `double`, and
    /// a narrower `kind` has to hold it exactly.
    pub fn parse(kind: FloatKind, literal: &str) -> Option<Float> {
        let Some(hex) = literal.strip_prefix("0x") else {
            return Float::from_double(kind, literal.parse::<f64>().ok()?.to_bits());
        };
        let number = |digits: &str| u128::from_str_radix(digits, 16).ok();
        let bits = match (hex.split_at_checked(1)?, kind) {
            (("H", digits), FloatKind::Half)
            | (("R", digits), FloatKind::BFloat)
            | (("K", digits), FloatKind::X86Fp80) => number(digits)?,
            // The low word comes first, and short literals have only the high one.
            (("L", digits), FloatKind::Fp128) | (("M", digits), FloatKind::PpcFp128) => {
                let (low, high) = digits.split_at_checked(16).unwrap_or(("0", digits));
                number(low)? | number(high).unwrap_or(0) << 64
            }
            _ => return Float::from_double(kind, number(hex)?.try_into().ok()?),
        };
        (bits.unbounded_shr(kind.width()) == 0).then_some(Float { kind, bits })
    }

    /// With the other sign. Each half of a `ppc_fp128` has a sign of its own.
    pub fn negated(self) -> Float {
        let low_sign = u128::from(self.kind == FloatKind::PpcFp128) << 63;
        Float { bits: self.bits ^ 1 << (self.kind.width() - 1) ^ low_sign, ..self }
    }

    /// One over a power of two, where both are normal numbers.
    pub fn exact_reciprocal(self) -> Option<Float> {
        fn of<F: rustc_apfloat::Float>(bits: u128) -> Option<u128> {
            Some(F::from_bits(bits))
                .filter(|it| it.is_normal())?
                .get_exact_inverse()
                .map(F::to_bits)
        }
        let bits = match self.kind {
            FloatKind::Half => of::<ieee::Half>(self.bits),
            FloatKind::BFloat => of::<ieee::BFloat>(self.bits),
            FloatKind::Float => of::<ieee::Single>(self.bits),
            FloatKind::Double => of::<ieee::Double>(self.bits),
            _ => None,
        };
        Some(Float { bits: bits?, ..self })
    }

    /// The `double` with these bits in a format that is no wider, if that holds it exactly.
    pub fn from_double(kind: FloatKind, double: u64) -> Option<Float> {
        fn narrow<F: rustc_apfloat::Float>(double: u64) -> Option<u128>
        where
            ieee::Double: FloatConvert<F>,
        {
            let (wide, mut inexact) = (ieee::Double::from_bits(double.into()), false);
            let narrow: F = wide.convert(&mut inexact).value;
            // Conversion makes a NaN quiet, but a literal means exactly its bits.
            let quiet_bit = u128::from(wide.is_signaling()) << (F::PRECISION - 2);
            (!inexact).then_some(narrow.to_bits() & !quiet_bit)
        }
        let bits = match kind {
            FloatKind::Half => narrow::<ieee::Half>(double)?,
            FloatKind::BFloat => narrow::<ieee::BFloat>(double)?,
            FloatKind::Float => narrow::<ieee::Single>(double)?,
            FloatKind::Double => double.into(),
            _ => return None,
        };
        Some(Float { kind, bits })
    }
}

/// As LLVM prints it: in decimal only where six digits say it exactly.
impl fmt::Display for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (low, high) = (self.bits as u64, (self.bits >> 64) as u64);
        let value = match self.kind {
            FloatKind::Half => return write!(f, "0xH{low:04X}"),
            FloatKind::BFloat => return write!(f, "0xR{low:04X}"),
            FloatKind::X86Fp80 => return write!(f, "0xK{high:04X}{low:016X}"),
            FloatKind::Fp128 => return write!(f, "0xL{low:016X}{high:016X}"),
            FloatKind::PpcFp128 => return write!(f, "0xM{low:016X}{high:016X}"),
            FloatKind::Double => f64::from_bits(low),
            FloatKind::Float if f32::from_bits(low as u32).is_nan() => {
                let (sign, fraction) = (low >> 31, low & 0x7f_ffff);
                f64::from_bits(sign << 63 | 0x7ff << 52 | fraction << DOUBLE_EXTRA_FRACTION)
            }
            FloatKind::Float => f32::from_bits(low as u32).into(),
        };
        let short = format!("{value:.5e}");
        match short.split_once('e').map(|(digits, power)| (digits, power.parse::<i32>())) {
            Some((digits, Ok(power))) if short.parse() == Ok(value) => {
                write!(f, "{digits}0e{power:+03}")
            }
            _ => write!(f, "0x{:X}", value.to_bits()),
        }
    }
}

impl fmt::Debug for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {self}", self.kind)
    }
}
