//! The values that pass a comparison with a constant: one stretch of the number circle.

use std::fmt;

use crate::ir::Signedness::{self, Signed, Unsigned};
use crate::ir::{Int, IntPredicate};

/// From `start` up to but not including `end`, wrapping round. Where they are equal, it has
/// either every value or none.
#[derive(Clone)]
pub struct Range {
    start: Int,
    end: Int,
    is_full: bool,
}

impl Range {
    /// The values `x` for which `x predicate bound` holds.
    pub fn region(predicate: IntPredicate, bound: &Int) -> Range {
        use IntPredicate::*;
        let least = Int::min(bound.width(), predicate.signedness().unwrap_or(Unsigned));
        match predicate {
            Eq => Range::span(bound.clone(), bound + &Int::one(bound.width())),
            Ult | Slt => Range::span(least, bound.clone()),
            Ugt | Sgt => Range::span(bound + &Int::one(bound.width()), least),
            Ne | Uge | Sge | Ule | Sle => Range::region(predicate.inverse(), bound).outside(),
        }
    }

    /// From `first` up to and including `last`.
    pub fn between(first: Int, last: &Int) -> Range {
        Range::span(last + &Int::one(last.width()), first).outside()
    }

    fn span(start: Int, end: Int) -> Range {
        Range { start, end, is_full: false }
    }

    /// The values that give `quotient` when they are divided by `divisor`, if there are any.
    pub fn dividends(divisor: &Int, quotient: &Int, sign: Signedness) -> Option<Range> {
        let is_negative = |it: &Int| sign == Signed && it.is_negative();
        if divisor.is_zero() || quotient.mul_overflows(divisor, sign) {
            return None;
        }
        let (width, exact) = (divisor.width(), quotient * divisor);
        let slack = if is_negative(divisor) { !divisor } else { divisor - &Int::one(width) };
        // Division rounds towards zero, so the remainders lie on the far side of the exact multiple.
        let first = match sign == Signed && (exact.is_negative() || exact.is_zero()) {
            true if exact.sub_overflows(&slack, sign) => Int::min(width, sign),
            true => &exact - &slack,
            false => exact.clone(),
        };
        let last = match is_negative(&exact) {
            true => exact,
            false if exact.add_overflows(&slack, sign) => Int::max(width, sign),
            false => &exact + &slack,
        };
        Some(Range::between(first, &last))
    }

    pub fn first(&self) -> &Int {
        &self.start
    }

    pub fn last(&self) -> Int {
        &self.end - &Int::one(self.end.width())
    }

    /// How many values it has, where 0 also stands for all of them.
    pub fn size(&self) -> Int {
        &self.end - &self.start
    }

    pub fn is_empty(&self) -> bool {
        self.start == self.end && !self.is_full
    }

    pub fn outside(&self) -> Range {
        Range { start: self.end.clone(), end: self.start.clone(), is_full: self.is_empty() }
    }

    pub fn minus(&self, amount: &Int) -> Option<Range> {
        if amount.width() != self.start.width() {
            return None;
        }
        Some(Range { start: &self.start - amount, end: &self.end - amount, ..*self })
    }

    /// The values in both, unless those make two stretches.
    pub fn both(&self, other: &Range) -> Option<Range> {
        // Seen from its own start, this range is the values below `size`.
        let (size, Range { start, end, .. }) = (&self.end - &self.start, other.minus(&self.start)?);
        if self.is_full || other.is_empty() {
            return Some(other.clone());
        } else if other.is_full || self.is_empty() {
            return Some(self.clone());
        }
        let below = |a: &Int, b: &Int| a.compare(b, Unsigned).is_lt();
        let wraps = !end.is_zero() && below(&end, &start);
        let last = if !end.is_zero() && below(&end, &size) { &end } else { &size };
        let from = match (wraps, below(&start, &size)) {
            (true, true) => return None,
            (true, false) => self.start.clone(),
            (false, true) => other.start.clone(),
            (false, false) => last + &self.start,
        };
        Some(Range::span(from, last + &self.start))
    }

    pub fn either(&self, other: &Range) -> Option<Range> {
        Some(self.outside().both(&other.outside())?.outside())
    }

    pub fn is_within(&self, other: &Range) -> bool {
        self.both(&other.outside()).is_some_and(|rest| rest.is_empty())
    }

    /// The predicate, offset and bound for which `x + offset predicate bound` tests for this range.
    pub fn test(&self) -> (IntPredicate, Int, Int) {
        use IntPredicate::*;
        let Range { start, end, is_full } = self.clone();
        let width = start.width();
        let (zero, one, least) = (Int::zero(width), Int::one(width), Int::min(width, Signed));
        let size = &end - &start;
        let (predicate, bound) = match () {
            () if size.is_zero() => (if is_full { Uge } else { Ult }, size),
            () if size.is_one() => (Eq, start),
            () if size.is_all_ones() => (Ne, end),
            () if start == least => (Slt, end),
            () if start.is_zero() => (Ult, end),
            () if end == least => (Sgt, &start - &one),
            () if end.is_zero() => (Ugt, &start - &one),
            () => return (Ult, &zero - &start, size),
        };
        (predicate, zero, bound)
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let last = self.last();
        match self.start == self.end {
            true => f.write_str(if self.is_full { "every value" } else { "no value" }),
            false if last == self.start => write!(f, "{last} alone"),
            false if self.start.compare(&last, Signed).is_lt() => {
                write!(f, "the range {} to {last}", self.start)
            }
            false => write!(f, "all but {}", self.outside()),
        }
    }
}
