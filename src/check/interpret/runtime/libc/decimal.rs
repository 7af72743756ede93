//! Floats as C prints them, exactly, whatever their format.

use num_bigint::BigUint;

use crate::check::interpret::operations::ieee::{class, class_of, convert};
use crate::ir::{FloatKind, Int};

/// A finite float without its sign: `mantissa` times two to the power of `exponent`.
struct Magnitude {
    mantissa: BigUint,
    exponent: i64,
}

/// The float without its sign, for the conversion `letter` in lower case.
pub fn spell(
    (kind, bits): (FloatKind, &Int),
    letter: u8,
    precision: Option<usize>,
    keeps_point: bool,
) -> Option<String> {
    match class_of(kind, bits) {
        it if it & class::NAN != 0 => return Some("nan".into()),
        it if it & class::INFINITE != 0 => return Some("inf".into()),
        _ => {}
    }
    let (number, digits) = (Magnitude::of(kind, bits), precision.unwrap_or(6));
    let (mantissa, suffix) = match letter {
        b'f' => (number.fixed(digits), String::new()),
        b'e' => {
            let (mantissa, power) = number.scientific(digits);
            (mantissa, format!("e{power:+03}"))
        }
        b'g' => {
            let digits = digits.max(1) - 1;
            let (mantissa, suffix) = match number.scientific(digits) {
                (_, power) if (-4..=digits as i64).contains(&power) => {
                    (number.fixed((digits as i64 - power) as usize), String::new())
                }
                (mantissa, power) => (mantissa, format!("e{power:+03}")),
            };
            (if keeps_point { mantissa } else { without_zeros(&mantissa) }, suffix)
        }
        _ if kind == FloatKind::Double => hexadecimal(bits.to_u64()?, precision),
        _ => return None,
    };
    let point = if keeps_point && !mantissa.contains('.') { "." } else { "" };
    Some(format!("{mantissa}{point}{suffix}"))
}

fn without_zeros(number: &str) -> String {
    if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number }
        .to_owned()
}

/// `digits` with a point before the last `decimals` of them.
fn with_point(digits: &str, decimals: usize) -> String {
    let mut text = "0".repeat((decimals + 1).saturating_sub(digits.len())) + digits;
    if decimals > 0 {
        text.insert(text.len() - decimals, '.');
    }
    text
}

/// The nearest integer to the quotient, and of two that are as near the even one.
fn divide(dividend: BigUint, divisor: BigUint) -> BigUint {
    let (quotient, twice_the_rest) = (&dividend / &divisor, (dividend % &divisor) << 1u8);
    let rounds_up = twice_the_rest > divisor || twice_the_rest == divisor && quotient.bit(0);
    quotient + u8::from(rounds_up)
}

/// The digits and the exponent of `%a`.
fn hexadecimal(bits: u64, precision: Option<usize>) -> (String, String) {
    let (biased, fraction) = ((bits >> 52 & 0x7ff) as i64, bits & ((1 << 52) - 1));
    let mantissa = BigUint::from(u64::from(biased != 0) << 52 | fraction);
    let power = if biased == 0 && fraction == 0 { 0 } else { biased.max(1) - 1023 };
    let digits = precision.unwrap_or(13);
    let rounded = divide(mantissa << (4 * digits), BigUint::from(1u64 << 52));
    let text = with_point(&format!("{rounded:x}"), digits);
    (if precision.is_none() { without_zeros(&text) } else { text }, format!("p{power:+}"))
}

impl Magnitude {
    fn of(kind: FloatKind, bits: &Int) -> Magnitude {
        let bits = convert(kind, FloatKind::Fp128, bits).to_u128().unwrap_or_default();
        let (biased, fraction) = ((bits >> 112 & 0x7fff) as i64, bits & ((1 << 112) - 1));
        let mantissa = u128::from(biased != 0) << 112 | fraction;
        let exponent = if mantissa == 0 { 0 } else { biased.max(1) - 16383 - 112 };
        Magnitude { mantissa: mantissa.into(), exponent }
    }

    /// The digits of the number times ten to this `power`, rounded to an integer.
    fn scaled(&self, power: i64) -> String {
        let factor = |twos: i64, tens: i64| {
            BigUint::from(10u8).pow(tens.max(0) as u32) << twos.max(0) as u64
        };
        let dividend = &self.mantissa * factor(self.exponent, power);
        divide(dividend, factor(-self.exponent, -power)).to_string()
    }

    fn fixed(&self, decimals: usize) -> String {
        with_point(&self.scaled(decimals as i64), decimals)
    }

    /// The number with one digit before the point, and the power of ten that goes with that.
    fn scientific(&self, decimals: usize) -> (String, i64) {
        if self.mantissa.bits() == 0 {
            return (self.fixed(decimals), 0);
        }
        let twos = self.mantissa.bits() as i64 - 1 + self.exponent;
        let mut power = (twos as f64 * std::f64::consts::LOG10_2).floor() as i64;
        loop {
            let digits = self.scaled(decimals as i64 - power);
            if digits.len() <= decimals + 1 {
                return (with_point(&digits, decimals), power);
            }
            power += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelled(number: f64, letter: u8, precision: Option<usize>) -> String {
        let bits = Int::new(64, number.to_bits().into());
        spell((FloatKind::Double, &bits), letter, precision, false).unwrap()
    }

    #[test]
    fn digits_agree_with_those_of_rust() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let (number, digits) = (f64::from_bits(random.u64(..0x7ff << 52)), random.usize(..20));
            assert_eq!(spelled(number, b'f', Some(digits)), format!("{number:.digits$}"));
            let ours = spelled(number, b'e', Some(digits));
            assert_eq!(ours.split('e').next(), format!("{number:.digits$e}").split('e').next());
        }
    }

    #[test]
    fn the_short_forms_drop_their_zeros() {
        let general =
            [0.0, 100000.0, 999999.5, 0.0001, 0.00001234].map(|it| spelled(it, b'g', None));
        assert_eq!(general, ["0", "100000", "1e+06", "0.0001", "1.234e-05"]);
        assert_eq!([1.0, 0.1].map(|it| spelled(it, b'a', None)), ["1p+0", "1.999999999999ap-4"]);
    }
}
