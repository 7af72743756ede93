//! Two's-complement integers of any width.

use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Not, Sub};

use num_bigint::{BigInt, BigUint, Sign};

/// Arithmetic wraps. Both operands of an operation have the same width.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Int(Stored);

/// Bits above the width are zero. `Big` is for widths above 128, and only for those. The alignment
/// of a `u128` would double the size of every value in the interpreter, so that is kept in halves.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Stored {
    Small { width: u32, low: u64, high: u64 },
    Big { width: u32, bits: Box<BigUint> },
}

/// The bits of an integer, in the form that arithmetic takes.
enum Bits<'a> {
    Small(u128),
    Big(&'a BigUint),
}

/// How the bits of an integer are read.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Signedness {
    Signed,
    Unsigned,
}

impl Int {
    /// The low `width` bits of `value`.
    #[inline]
    pub fn new(width: u32, value: u128) -> Int {
        if width > 128 {
            return Int::from_wide(width, value);
        }
        let bits = value & u128::MAX.unbounded_shr(128 - width);
        Int(Stored::Small { width, low: bits as u64, high: (bits >> 64) as u64 })
    }

    #[inline]
    pub fn signed(width: u32, value: i128) -> Int {
        if width <= 128 { Int::new(width, value as u128) } else { Int::from_wide(width, value) }
    }

    /// This keeps the rare case out of its callers, which are then small enough to be inlined.
    #[cold]
    fn from_wide(width: u32, value: impl Into<BigInt>) -> Int {
        Int::from_big(width, value.into())
    }

    pub fn from_big(width: u32, value: BigInt) -> Int {
        let (_, bits) = (value & ((BigInt::from(1) << width) - 1u8)).into_parts();
        match width {
            ..=128 => Int::new(width, u128::try_from(bits).unwrap_or_default()),
            _ => Int(Stored::Big { width, bits: Box::new(bits) }),
        }
    }

    pub fn bool(value: bool) -> Int {
        Int::new(1, value.into())
    }

    pub fn zero(width: u32) -> Int {
        Int::new(width, 0)
    }

    pub fn one(width: u32) -> Int {
        Int::new(width, 1)
    }

    pub fn all_ones(width: u32) -> Int {
        Int::signed(width, -1)
    }

    /// The lowest `count` bits set.
    pub fn low_bits(width: u32, count: u32) -> Int {
        !&Int::all_ones(width).shl(count)
    }

    /// The highest `count` bits set.
    pub fn high_bits(width: u32, count: u32) -> Int {
        !&Int::all_ones(width).lshr(count)
    }

    pub fn min(width: u32, sign: Signedness) -> Int {
        Int::high_bits(width, (sign == Signedness::Signed).into())
    }

    pub fn max(width: u32, sign: Signedness) -> Int {
        !&Int::min(width, sign)
    }

    #[inline]
    pub fn width(&self) -> u32 {
        let (Stored::Small { width, .. } | Stored::Big { width, .. }) = self.0;
        width
    }

    #[inline]
    fn bits(&self) -> Bits<'_> {
        match self.0 {
            Stored::Small { low, high, .. } => {
                Bits::Small(u128::from(high) << 64 | u128::from(low))
            }
            Stored::Big { ref bits, .. } => Bits::Big(bits),
        }
    }

    pub fn to_big(&self, sign: Signedness) -> BigInt {
        let unsigned = match self.bits() {
            Bits::Small(bits) => BigInt::from(bits),
            Bits::Big(bits) => BigInt::from_biguint(Sign::Plus, bits.clone()),
        };
        let wraps = sign == Signedness::Signed && self.is_negative();
        if wraps { unsigned - (BigInt::from(1) << self.width()) } else { unsigned }
    }

    /// The unsigned value, if it fits.
    #[inline]
    pub fn to_u128(&self) -> Option<u128> {
        match self.bits() {
            Bits::Small(bits) => Some(bits),
            Bits::Big(bits) => u128::try_from(bits).ok(),
        }
    }

    /// The signed value, if it fits.
    #[inline]
    pub fn to_i128(&self) -> Option<i128> {
        match self.bits() {
            Bits::Small(bits) => {
                let spare = 128 - self.width();
                Some((bits.unbounded_shl(spare) as i128).unbounded_shr(spare))
            }
            Bits::Big(_) => self.wide_to_i128(),
        }
    }

    #[cold]
    fn wide_to_i128(&self) -> Option<i128> {
        i128::try_from(self.to_big(Signedness::Signed)).ok()
    }

    pub fn to_u64(&self) -> Option<u64> {
        self.to_u128()?.try_into().ok()
    }

    pub fn to_i64(&self) -> Option<i64> {
        self.to_i128()?.try_into().ok()
    }

    /// The value as a shift amount, unless it is too large for this width.
    pub fn to_shift(&self) -> Option<u32> {
        u32::try_from(self.to_u128()?).ok().filter(|&amount| amount < self.width())
    }

    pub fn bit(&self, index: u32) -> bool {
        match self.bits() {
            Bits::Small(bits) => bits.unbounded_shr(index) & 1 == 1,
            Bits::Big(bits) => bits.bit(index.into()),
        }
    }

    pub fn is_zero(&self) -> bool {
        self.to_u128() == Some(0)
    }

    pub fn is_one(&self) -> bool {
        self.to_u128() == Some(1)
    }

    pub fn is_all_ones(&self) -> bool {
        self.count_ones() == self.width()
    }

    pub fn is_negative(&self) -> bool {
        self.bit(self.width().wrapping_sub(1))
    }

    pub fn is_power_of_two(&self) -> bool {
        self.count_ones() == 1
    }

    pub fn count_ones(&self) -> u32 {
        match self.bits() {
            Bits::Small(bits) => bits.count_ones(),
            Bits::Big(bits) => bits.count_ones() as u32,
        }
    }

    pub fn leading_zeros(&self) -> u32 {
        match self.bits() {
            Bits::Small(bits) => bits.leading_zeros() - (128 - self.width()),
            Bits::Big(bits) => self.width() - bits.bits() as u32,
        }
    }

    pub fn trailing_zeros(&self) -> u32 {
        match self.bits() {
            Bits::Small(bits) => bits.trailing_zeros().min(self.width()),
            Bits::Big(bits) => bits.trailing_zeros().map_or(self.width(), |zeros| zeros as u32),
        }
    }

    pub fn compare(&self, other: &Int, sign: Signedness) -> Ordering {
        if sign == Signedness::Signed && self.is_negative() != other.is_negative() {
            return other.is_negative().cmp(&self.is_negative());
        }
        match (self.bits(), other.bits()) {
            (Bits::Small(a), Bits::Small(b)) => a.cmp(&b),
            _ => self.unsigned().cmp(&other.unsigned()),
        }
    }

    /// Truncates, or extends as `sign` says.
    pub fn resize(&self, width: u32, sign: Signedness) -> Int {
        let small = match sign {
            Signedness::Signed => self.to_i128().map(|value| Int::signed(width, value)),
            Signedness::Unsigned => self.to_u128().map(|value| Int::new(width, value)),
        };
        small.unwrap_or_else(|| Int::from_big(width, self.to_big(sign)))
    }

    /// Shifting by the width or more leaves no bit of the value, here and in the other shifts.
    pub fn shl(&self, amount: u32) -> Int {
        match self.bits() {
            Bits::Small(bits) => Int::new(self.width(), bits.unbounded_shl(amount)),
            Bits::Big(_) => {
                Int::from_big(self.width(), self.unsigned() << amount.min(self.width()))
            }
        }
    }

    pub fn lshr(&self, amount: u32) -> Int {
        match self.bits() {
            Bits::Small(bits) => Int::new(self.width(), bits.unbounded_shr(amount)),
            Bits::Big(_) => Int::from_big(self.width(), self.unsigned() >> amount),
        }
    }

    pub fn ashr(&self, amount: u32) -> Int {
        if self.is_negative() { !&(!self).lshr(amount) } else { self.lshr(amount) }
    }

    pub fn abs(&self) -> Int {
        if self.is_negative() { -self } else { self.clone() }
    }

    /// The quotient, rounded towards zero, and the remainder. `None` where LLVM's division is
    /// undefined: by zero, and of the least signed value by -1.
    pub fn div_rem(&self, divisor: &Int, sign: Signedness) -> Option<(Int, Int)> {
        if divisor.is_zero() {
            return None;
        }
        let quotient = match sign {
            Signedness::Unsigned => self.combine(divisor, |a, b| a / b, |a, b| a / b),
            Signedness::Signed => {
                if divisor.is_all_ones() && *self == Int::min(self.width(), sign) {
                    return None;
                }
                let (size, _) = self.abs().div_rem(&divisor.abs(), Signedness::Unsigned)?;
                if self.is_negative() == divisor.is_negative() { size } else { -&size }
            }
        };
        let remainder = self - &(&quotient * divisor);
        Some((quotient, remainder))
    }

    pub fn add_overflows(&self, other: &Int, sign: Signedness) -> bool {
        let (sum, is_negative) = (self + other, self.is_negative());
        match sign {
            Signedness::Unsigned => sum.compare(self, sign).is_lt(),
            Signedness::Signed => {
                other.is_negative() == is_negative && sum.is_negative() != is_negative
            }
        }
    }

    pub fn sub_overflows(&self, other: &Int, sign: Signedness) -> bool {
        let is_negative = self.is_negative();
        match sign {
            Signedness::Unsigned => self.compare(other, sign).is_lt(),
            Signedness::Signed => {
                other.is_negative() != is_negative && (self - other).is_negative() != is_negative
            }
        }
    }

    pub fn mul_overflows(&self, other: &Int, sign: Signedness) -> bool {
        let wide = |value: &Int| value.resize(2 * self.width(), sign);
        &wide(self) * &wide(other) != wide(&(self * other))
    }

    fn unsigned(&self) -> BigInt {
        self.to_big(Signedness::Unsigned)
    }

    #[inline]
    fn combine(
        &self,
        other: &Int,
        small: impl Fn(u128, u128) -> u128,
        big: fn(BigInt, BigInt) -> BigInt,
    ) -> Int {
        match (self.bits(), other.bits()) {
            (Bits::Small(a), Bits::Small(b)) => Int::new(self.width(), small(a, b)),
            _ => self.combine_wide(other, big),
        }
    }

    #[cold]
    fn combine_wide(&self, other: &Int, operation: fn(BigInt, BigInt) -> BigInt) -> Int {
        Int::from_big(self.width(), operation(self.unsigned(), other.unsigned()))
    }
}

macro_rules! operators {
    ($($operator:ident :: $method:ident = $small:path;)*) => {$(
        impl $operator for &Int {
            type Output = Int;

            #[inline]
            fn $method(self, other: &Int) -> Int {
                self.combine(other, $small, BigInt::$method)
            }
        }
    )*};
}

operators! {
    Add::add = u128::wrapping_add;
    Sub::sub = u128::wrapping_sub;
    Mul::mul = u128::wrapping_mul;
    BitAnd::bitand = u128::bitand;
    BitOr::bitor = u128::bitor;
    BitXor::bitxor = u128::bitxor;
}

impl Not for &Int {
    type Output = Int;

    fn not(self) -> Int {
        self ^ &Int::all_ones(self.width())
    }
}

impl Neg for &Int {
    type Output = Int;

    fn neg(self) -> Int {
        &Int::zero(self.width()) - self
    }
}

/// As LLVM prints it: signed, and `true` or `false` at one bit.
impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to_i128() {
            Some(value) if self.width() == 1 => write!(f, "{}", value != 0),
            Some(value) => write!(f, "{value}"),
            None => match self.to_big(Signedness::Signed) {
                // Decimal digits take quadratic time, both to write and to read back.
                value if value.bits() > 1 << 16 => {
                    write!(f, "u0x{:X}", self.to_big(Signedness::Unsigned))
                }
                value => write!(f, "{value}"),
            },
        }
    }
}

impl fmt::Debug for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "i{} {self}", self.width())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_int(random: &mut fastrand::Rng, width: u32) -> Int {
        let noise =
            (0..3).fold(BigInt::from(0), |bits, _| (bits << 128) | BigInt::from(random.u128(..)));
        let near = Int::signed(width, random.i128(-2..3));
        match random.u8(0..3) {
            0 => near,
            1 => &near + &Int::min(width, Signedness::Signed),
            _ => Int::from_big(width, noise).ashr(random.u32(0..width)),
        }
    }

    #[test]
    fn arithmetic_agrees_with_unbounded_integers() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..4000 {
            let width = random.choice([1, 2, 7, 8, 32, 63, 64, 65, 127, 128, 129, 300]).unwrap();
            let sign = random.choice([Signedness::Signed, Signedness::Unsigned]).unwrap();
            let (a, b) = (random_int(&mut random, width), random_int(&mut random, width));
            let (x, y) = (a.to_big(sign), b.to_big(sign));
            let wrap = |value: BigInt| Int::from_big(width, value);
            let exact =
                |value: BigInt| (wrap(value.clone()), wrap(value.clone()).to_big(sign) != value);

            assert_eq!((&a + &b, a.add_overflows(&b, sign)), exact(&x + &y));
            assert_eq!((&a - &b, a.sub_overflows(&b, sign)), exact(&x - &y));
            assert_eq!((&a * &b, a.mul_overflows(&b, sign)), exact(&x * &y));
            assert_eq!(a.compare(&b, sign), x.cmp(&y));
            let divides = !b.is_zero() && !exact(&x / &y).1;
            assert_eq!(a.div_rem(&b, sign), divides.then(|| (wrap(&x / &y), wrap(&x % &y))));

            let amount = random.u32(0..=width);
            let right = if sign == Signedness::Signed { a.ashr(amount) } else { a.lshr(amount) };
            assert_eq!((a.shl(amount), right), (wrap(&x << amount), wrap(&x >> amount)));
            let other_width = random.u32(1..200);
            assert_eq!(a.resize(other_width, sign), Int::from_big(other_width, x));
        }
    }
}
