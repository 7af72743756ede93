//! Partly known integers, and arithmetic on them.

use std::fmt;

use crate::ir::Int;

/// Wider integers are too rare to pay for: nothing is known of them.
pub const MAX_WIDTH: u32 = 128;

/// The lowest `count` bits set.
pub fn low_mask(count: u32) -> u128 {
    !u128::MAX.unbounded_shl(count)
}

/// The bits that are the same in every lane of a value, whenever it is not poison.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Known {
    pub width: u32,
    pub zero: u128,
    pub one: u128,
}

impl Known {
    pub fn nothing(width: u32) -> Known {
        Known { width, zero: 0, one: 0 }
    }

    pub fn exactly(width: u32, value: u128) -> Known {
        Known { width, zero: !value & low_mask(width), one: value & low_mask(width) }
    }

    /// The leading bits that all numbers from `low` to `high` share.
    pub fn between(width: u32, low: u128, high: u128) -> Known {
        Known::exactly(width, low).only(!low_mask(128 - (low ^ high).leading_zeros()))
    }

    pub fn mask(self) -> u128 {
        low_mask(self.width)
    }

    pub fn sign_bit(self) -> u128 {
        1 << (self.width - 1)
    }

    /// The highest `count` bits set.
    pub fn high_mask(self, count: u32) -> u128 {
        self.mask() & !low_mask(self.width.saturating_sub(count))
    }

    pub fn fixed(self) -> u128 {
        self.zero | self.one
    }

    pub fn constant(self) -> Option<Int> {
        if self.fixed() != self.mask() {
            return None;
        }
        Some(Int::new(self.width, self.one))
    }

    /// The bits that may be set, which is also the greatest unsigned value.
    pub fn possible(self) -> u128 {
        !self.zero & self.mask()
    }

    pub fn is_non_negative(self) -> bool {
        self.zero & self.sign_bit() != 0
    }

    pub fn is_negative(self) -> bool {
        self.one & self.sign_bit() != 0
    }

    pub fn leading_zeros(self) -> u32 {
        (self.zero << (128 - self.width)).leading_ones()
    }

    pub fn trailing_zeros(self) -> u32 {
        self.zero.trailing_ones()
    }

    /// How many of the highest bits are known to equal the sign, counting the sign itself.
    pub fn sign_bits(self) -> u32 {
        self.leading_zeros().max(self.inverted().leading_zeros()).max(1)
    }

    /// Forgets all but these bits.
    pub fn only(self, bits: u128) -> Known {
        Known { zero: self.zero & bits, one: self.one & bits, ..self }
    }

    /// What holds of a value that is either this or `other`.
    pub fn either(self, other: Known) -> Known {
        Known { zero: self.zero & other.zero, one: self.one & other.one, ..self }
    }

    /// Adds what `other` says. The two disagree only about poison or in dead code, and then this stays.
    pub fn both(self, other: Known) -> Known {
        let (zero, one) = (self.zero | other.zero, self.one | other.one);
        if zero & one == 0 { Known { zero, one, ..self } } else { self }
    }

    pub fn with_zeros(self, bits: u128) -> Known {
        self.both(Known { zero: bits & self.mask(), one: 0, ..self })
    }

    pub fn with_ones(self, bits: u128) -> Known {
        self.both(Known { zero: 0, one: bits & self.mask(), ..self })
    }

    pub fn at_most(self, limit: u128) -> Known {
        self.with_zeros(!low_mask(128 - limit.leading_zeros()))
    }

    pub fn inverted(self) -> Known {
        Known { zero: self.one, one: self.zero, ..self }
    }

    pub fn and(self, other: Known) -> Known {
        Known { zero: self.zero | other.zero, one: self.one & other.one, ..self }
    }

    pub fn or(self, other: Known) -> Known {
        self.inverted().and(other.inverted()).inverted()
    }

    pub fn xor(self, other: Known) -> Known {
        Known::exactly(self.width, self.one ^ other.one).only(self.fixed() & other.fixed())
    }

    /// A carry is known where the least and the greatest sum agree on it.
    pub fn sum(self, other: Known, carry: bool) -> Known {
        let total = |a: u128, b: u128| a.wrapping_add(b).wrapping_add(carry.into());
        let (least, most) = (total(self.one, other.one), total(self.possible(), other.possible()));
        Known::exactly(self.width, least).only(self.fixed() & other.fixed() & !(least ^ most))
    }

    pub fn difference(self, other: Known) -> Known {
        self.sum(other.inverted(), true)
    }

    pub fn product(self, other: Known) -> Known {
        let run = |it: Known| it.fixed().trailing_ones() - it.trailing_zeros();
        let low = self.trailing_zeros() + other.trailing_zeros() + run(self).min(run(other));
        let known = Known::exactly(self.width, self.one.wrapping_mul(other.one));
        let most = self.possible().saturating_mul(other.possible());
        known.only(low_mask(low)).at_most(most)
    }

    pub fn shl(self, amount: u32) -> Known {
        let zero = (self.zero << amount | low_mask(amount)) & self.mask();
        Known { zero, one: self.one << amount & self.mask(), ..self }
    }

    pub fn lshr(self, amount: u32) -> Known {
        Known {
            zero: self.zero >> amount | self.high_mask(amount),
            one: self.one >> amount,
            ..self
        }
    }

    pub fn ashr(self, amount: u32) -> Known {
        let shift = |bits: u128| (signed(self.width, bits) >> amount) as u128 & self.mask();
        Known { zero: shift(self.zero), one: shift(self.one), ..self }
    }

    /// What holds after `shift` by any amount that `amount` allows.
    pub fn shifted(self, amount: Known, shift: fn(Known, u32) -> Known) -> Known {
        let most = amount.possible().min((self.width - 1).into());
        let allowed = (amount.one..=most).filter(|&it| amount.admits(it));
        let results = allowed.map(|it| shift(self, it as u32));
        results.reduce(Known::either).unwrap_or(Known::nothing(self.width))
    }

    pub fn admits(self, value: u128) -> bool {
        value & self.zero == 0 && value & self.one == self.one
    }

    /// Truncates, or extends with zeros.
    pub fn resized(self, width: u32) -> Known {
        Known { width, zero: self.zero | !self.mask(), one: self.one }.only(low_mask(width))
    }

    pub fn sign_extended(self, width: u32) -> Known {
        let extend = |bits: u128| signed(self.width, bits) as u128 & low_mask(width);
        Known { width, zero: extend(self.zero), one: extend(self.one) }
    }

    /// The known bits after `mirror`, which reverses all 128 bits by bit or by byte.
    pub fn mirrored(self, mirror: fn(u128) -> u128) -> Known {
        let spare = 128 - self.width;
        Known { zero: mirror(self.zero) >> spare, one: mirror(self.one) >> spare, ..self }
    }
}

/// The low `width` bits, read as a signed number.
pub fn signed(width: u32, bits: u128) -> i128 {
    ((bits << (128 - width)) as i128) >> (128 - width)
}

/// Highest bit first, with `?` for an unknown one and a space between bytes.
impl fmt::Display for Known {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (0..self.width).rev().try_for_each(|bit| {
            let digit =
                ["?", "0", "1"][((self.zero >> bit & 1) + 2 * (self.one >> bit & 1)) as usize % 3];
            write!(f, "{digit}{}", if bit % 8 == 0 && bit > 0 { " " } else { "" })
        })
    }
}
