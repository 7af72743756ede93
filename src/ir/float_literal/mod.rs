//! Floats as text. LLVM 23 changed how they are written, and still reads the old way.
//!
//! | | up to LLVM 22 | from LLVM 23 |
//! |---|---|---|
//! | decimal | a `double`, which the type has to hold exactly | rounded to the type |
//! | bits | `0x` and a `double`'s, or `0xH`, `0xR`, `0xK`, `0xL` or `0xM` and its own | `f0x` and its own |
//! | others | | `0x1.8p3`, `+inf`, `+qnan`, `+nan(0x1)`, `+snan(0x1)` |

use std::fmt;

use rustc_apfloat::{Round, Status, ieee, ppc};

use super::{Dialect, Float, FloatKind, VersionEvidence};

/// How many more bits of fraction a `double` has than a `float`.
const DOUBLE_EXTRA_FRACTION: u32 = 29;

/// Calls a function that is generic in the format.
macro_rules! in_format {
    ($kind:expr, $function:ident($argument:expr)) => {
        match $kind {
            FloatKind::Half => $function::<ieee::Half>($argument),
            FloatKind::BFloat => $function::<ieee::BFloat>($argument),
            FloatKind::Float => $function::<ieee::Single>($argument),
            FloatKind::Double => $function::<ieee::Double>($argument),
            FloatKind::X86Fp80 => $function::<ieee::X87DoubleExtended>($argument),
            FloatKind::Fp128 => $function::<ieee::Quad>($argument),
            FloatKind::PpcFp128 => $function::<ppc::DoubleDouble>($argument),
        }
    };
}

impl Float {
    /// Reads a literal of any release, and says what its spelling shows of that release.
    pub(super) fn parse(kind: FloatKind, literal: &str) -> Option<(Float, VersionEvidence)> {
        match Float::parse_old(kind, literal) {
            Some(value) if literal.starts_with("0x") => Some((value, VersionEvidence::OLD_FLOAT)),
            Some(value) => Some((value, VersionEvidence::empty())),
            None => Some((Float::parse_new(kind, literal)?, VersionEvidence::LLVM_23_SYNTAX)),
        }
    }

    fn parse_old(kind: FloatKind, literal: &str) -> Option<Float> {
        // Rust would read `+inf` too.
        if literal.contains(['p', 'P', 'n']) {
            return None;
        }
        let Some(hex) = literal.strip_prefix("0x") else {
            return Float::from_double(kind, literal.parse::<f64>().ok()?.to_bits());
        };
        let bits = match (hex.split_at_checked(1)?, kind) {
            (("H", digits), FloatKind::Half)
            | (("R", digits), FloatKind::BFloat)
            | (("K", digits), FloatKind::X86Fp80) => hexadecimal(digits)?,
            // The low word comes first, and short literals have only the high one.
            (("L", digits), FloatKind::Fp128) | (("M", digits), FloatKind::PpcFp128) => {
                let (low, high) = digits.split_at_checked(16).unwrap_or(("0", digits));
                hexadecimal(low)? | hexadecimal(high).unwrap_or(0) << 64
            }
            _ => return Float::from_double(kind, hexadecimal(hex)?.try_into().ok()?),
        };
        if bits.unbounded_shr(kind.width()) != 0 {
            return None;
        }
        Some(Float { kind, bits })
    }

    fn parse_new(kind: FloatKind, literal: &str) -> Option<Float> {
        let bits = match literal.strip_prefix("f0x") {
            Some(digits) if digits.len() == kind.width() as usize / 4 => hexadecimal(digits)?,
            Some(_) => return None,
            None => in_format!(kind, read_value(literal))?,
        };
        Some(Float { kind, bits })
    }

    /// The literal as the LLVM of this dialect prints it.
    pub fn spelled(self, dialect: Dialect) -> impl fmt::Display {
        fmt::from_fn(move |f| if dialect.llvm_23 { self.write_new(f) } else { self.write_old(f) })
    }

    /// Writes the value if it reads back as the same bits, and else the bits.
    fn write_new(self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = in_format!(self.kind, spell_value(self.bits));
        if Float::parse_new(self.kind, &value) == Some(self) {
            return f.write_str(&value);
        }
        write!(f, "f0x{:01$X}", self.bits, self.kind.width() as usize / 4)
    }

    /// Writes decimal only where six digits give the same `double`, and else hexadecimal.
    fn write_old(self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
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
        let decimal = in_format!(self.kind, spell_value(self.bits));
        if value.is_finite() && decimal.parse() == Ok(value) {
            return f.write_str(&decimal);
        }
        write!(f, "0x{:X}", value.to_bits())
    }
}

fn hexadecimal(digits: &str) -> Option<u128> {
    u128::from_str_radix(digits, 16).ok()
}

/// The bits of a number, an infinity or a NaN. A number may be rounded, but not to zero or infinity.
fn read_value<F: rustc_apfloat::Float>(literal: &str) -> Option<u128> {
    let size = literal.trim_start_matches(['+', '-']);
    let payload = |start: &str| hexadecimal(size.strip_prefix(start)?.strip_suffix(')')?);
    let value = match size {
        "inf" => F::INFINITY,
        "qnan" => F::qnan(None),
        _ if size.starts_with("nan") => F::qnan(Some(payload("nan(0x")?)),
        _ if size.starts_with("snan") => F::snan(Some(payload("snan(0x")?)),
        _ => {
            let rounded = F::from_str_r(size, Round::NearestTiesToEven).ok()?;
            let vanishes = rounded.status.contains(Status::UNDERFLOW) && rounded.value.is_zero();
            if vanishes || rounded.status.contains(Status::OVERFLOW) {
                return None;
            }
            rounded.value
        }
    };
    Some(if literal.starts_with('-') { -value } else { value }.to_bits())
}

/// An infinity, a NaN, or a number to six digits.
fn spell_value<F: rustc_apfloat::Float>(bits: u128) -> String {
    let value = F::from_bits(bits);
    if value.is_finite() {
        // The alternate form with no width is LLVM's scientific notation, down to its rounding.
        return format!("{value:#width$.6}", width = 0);
    }
    let sign = if value.is_negative() { '-' } else { '+' };
    let payload = bits & (F::qnan(Some(u128::MAX)).to_bits() ^ F::qnan(None).to_bits());
    match payload {
        _ if value.is_infinite() => format!("{sign}inf"),
        _ if value.is_signaling() => format!("{sign}snan(0x{payload:X})"),
        0 => format!("{sign}qnan"),
        _ => format!("{sign}nan(0x{payload:X})"),
    }
}

/// A spelling that every release of LLVM reads.
impl fmt::Display for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_old(f)
    }
}

impl fmt::Debug for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {self}", self.kind)
    }
}

#[cfg(test)]
mod tests;
