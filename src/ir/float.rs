//! Floating-point formats and their values, held as bits.

use rustc_apfloat::{Float as _, FloatConvert, ieee};

/// One of LLVM's floating-point types.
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

/// A floating-point constant.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Float {
    pub kind: FloatKind,
    pub bits: u128,
}

impl Float {
    /// This value with the other sign. Each half of a `ppc_fp128` has a sign of its own.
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
            if !inexact { Some(narrow.to_bits() & !quiet_bit) } else { None }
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
