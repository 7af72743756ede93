//! The bounds of an integer, read as unsigned and as signed.

use std::cmp::Ordering;
use std::fmt;

use super::known::{Known, low_mask, signed};
use crate::ir::{BinaryOp, IntPredicate, Signedness};

/// Both pairs of bounds hold at once, and each includes its ends.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Range {
    pub width: u32,
    pub unsigned: (u128, u128),
    pub signed: (i128, i128),
}

/// Whether an operation overflows for the operands that it may get.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Overflow {
    Never,
    Maybe,
    Always,
}

impl Range {
    pub fn full(width: u32) -> Range {
        let most = low_mask(width - 1) as i128;
        Range { width, unsigned: (0, low_mask(width)), signed: (!most, most) }
    }

    /// From `first` up to and including `last`, wrapping round.
    pub fn wrapping(width: u32, first: u128, last: u128) -> Range {
        let full = Range::full(width);
        let (first, last) = (first & low_mask(width), last & low_mask(width));
        let (low, high) = (signed(width, first), signed(width, last));
        Range {
            width,
            unsigned: if first <= last { (first, last) } else { full.unsigned },
            signed: if low <= high { (low, high) } else { full.signed },
        }
    }

    pub fn of(known: Known) -> Range {
        let sign = known.sign_bit() & !known.fixed();
        let bound = |bits| signed(known.width, bits);
        Range {
            width: known.width,
            unsigned: (known.one, known.possible()),
            signed: (bound(known.one | sign), bound(known.possible() & !sign)),
        }
    }

    /// The numbers whose highest `count` bits are alike.
    pub fn with_sign_bits(width: u32, count: u32) -> Range {
        Range::wrapping(width, !low_mask(width - count), low_mask(width - count))
    }

    pub fn known(self) -> Known {
        Known::between(self.width, self.unsigned.0, self.unsigned.1)
    }

    /// The least and greatest value as `sign` orders them, as bits.
    pub fn ends(self, sign: Signedness) -> (u128, u128) {
        match sign {
            Signedness::Unsigned => self.unsigned,
            Signedness::Signed => (self.signed.0 as u128, self.signed.1 as u128),
        }
    }

    pub fn either(self, other: Range) -> Range {
        fn hull<T: Ord>(a: (T, T), b: (T, T)) -> (T, T) {
            (a.0.min(b.0), a.1.max(b.1))
        }
        let unsigned = hull(self.unsigned, other.unsigned);
        Range { unsigned, signed: hull(self.signed, other.signed), ..self }
    }

    /// Adds what `other` says. The two are apart only for poison or in dead code.
    pub fn both(self, other: Range) -> Range {
        let met = self.meet(other);
        let (low, high) = met.signed;
        let from_signed = Range::wrapping(self.width, low as u128, high as u128);
        met.meet(from_signed).meet(Range::wrapping(self.width, met.unsigned.0, met.unsigned.1))
    }

    fn meet(self, other: Range) -> Range {
        fn meet<T: Ord + Copy>(a: (T, T), b: (T, T)) -> (T, T) {
            Some((a.0.max(b.0), a.1.min(b.1))).filter(|(low, high)| low <= high).unwrap_or(a)
        }
        let unsigned = meet(self.unsigned, other.unsigned);
        Range { unsigned, signed: meet(self.signed, other.signed), ..self }
    }

    /// What is left where `predicate` holds between this and `constant`.
    pub fn given(self, predicate: IntPredicate, constant: u128) -> Range {
        let (first, last) = region(self.width, predicate, constant);
        let narrowed = self.both(Range::wrapping(self.width, first, last));
        match predicate {
            IntPredicate::Ne if constant == self.unsigned.0 => {
                self.given(IntPredicate::Ugt, constant)
            }
            IntPredicate::Ne if constant == self.unsigned.1 => {
                self.given(IntPredicate::Ult, constant)
            }
            _ => narrowed,
        }
    }

    /// Whether `predicate` holds of all pairs from the two ranges, or of none.
    pub fn decide(self, predicate: IntPredicate, other: Range) -> Option<bool> {
        fn orders<T: Ord>(a: (T, T), b: (T, T)) -> (Ordering, Ordering) {
            (a.0.cmp(&b.1), a.1.cmp(&b.0))
        }
        let decide = |(least, most): (Ordering, Ordering)| {
            let all = [Ordering::Less, Ordering::Equal, Ordering::Greater].into_iter();
            let mut outcomes =
                all.filter(|it| (least..=most).contains(it)).map(|it| predicate.accepts(it));
            let first = outcomes.next()?;
            if outcomes.all(|it| it == first) { Some(first) } else { None }
        };
        let unsigned = || decide(orders(self.unsigned, other.unsigned));
        let signed = || decide(orders(self.signed, other.signed));
        match predicate.signedness() {
            Some(Signedness::Unsigned) => unsigned(),
            Some(Signedness::Signed) => signed(),
            None => unsigned().or_else(signed),
        }
    }

    /// The bounds of the exact result of an `add`, `sub` or `mul`, if 128 bits hold them.
    fn exact(self, op: BinaryOp, sign: Signedness, other: Range) -> Option<(i128, i128)> {
        let (a, b) = (self.bounds(sign)?, other.bounds(sign)?);
        let apply = match op {
            BinaryOp::Add => i128::checked_add,
            BinaryOp::Sub => i128::checked_sub,
            BinaryOp::Mul => i128::checked_mul,
            _ => return None,
        };
        let corners = [apply(a.0, b.0)?, apply(a.0, b.1)?, apply(a.1, b.0)?, apply(a.1, b.1)?];
        corners.into_iter().min().zip(corners.into_iter().max())
    }

    fn bounds(self, sign: Signedness) -> Option<(i128, i128)> {
        match sign {
            Signedness::Signed => Some(self.signed),
            Signedness::Unsigned => {
                self.unsigned.0.try_into().ok().zip(self.unsigned.1.try_into().ok())
            }
        }
    }

    pub fn overflow(self, op: BinaryOp, sign: Signedness, other: Range) -> Overflow {
        let (least, most) = Range::full(self.width).bounds(sign).unwrap_or((0, i128::MAX));
        match self.exact(op, sign, other) {
            Some((low, high)) if least <= low && high <= most => Overflow::Never,
            Some((low, high)) if high < least || low > most => Overflow::Always,
            _ => Overflow::Maybe,
        }
    }

    /// The results of an `add`, `sub` or `mul` that does not overflow as `sign` reads it.
    pub fn without_overflow(self, op: BinaryOp, sign: Signedness, other: Range) -> Range {
        let full = Range::full(self.width);
        match self.exact(op, sign, other).zip(full.bounds(sign)) {
            Some(((low, high), (least, most))) if low <= most && high >= least => {
                Range::wrapping(self.width, low.max(least) as u128, high.min(most) as u128)
            }
            _ => full,
        }
    }
}

/// The first and last of the values that stand in `predicate` to `constant`, wrapping round.
/// Where there are none, this gives them all.
pub fn region(width: u32, predicate: IntPredicate, constant: u128) -> (u128, u128) {
    use IntPredicate::*;
    let least =
        if predicate.signedness() == Some(Signedness::Signed) { 1 << (width - 1) } else { 0u128 };
    let (below, above, most) =
        (constant.wrapping_sub(1), constant.wrapping_add(1), least.wrapping_sub(1));
    let (first, last) = match predicate {
        Eq => (constant, constant),
        Ne => (above, below),
        Ult | Slt => (least, below),
        Ule | Sle => (least, constant),
        Ugt | Sgt => (above, most),
        Uge | Sge => (constant, most),
    };
    (first & low_mask(width), last & low_mask(width))
}

/// The tighter pair of bounds.
impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (unsigned, signed) = (self.unsigned, self.signed);
        match unsigned.1 - unsigned.0 <= signed.1.abs_diff(signed.0) {
            _ if unsigned.0 == unsigned.1 => write!(f, "{}", signed.0),
            true => write!(f, "{} to {}", unsigned.0, unsigned.1),
            false => write!(f, "{} to {}", signed.0, signed.1),
        }
    }
}
