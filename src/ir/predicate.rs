//! What the predicates of `icmp` and `fcmp` say, and how they relate to each other.

use std::cmp::Ordering;

use super::{FloatPredicate, IntPredicate, Signedness};

impl IntPredicate {
    /// Whether it holds of operands that stand in this order.
    pub fn accepts(self, order: Ordering) -> bool {
        use IntPredicate::*;
        match self {
            Eq => order.is_eq(),
            Ne => order.is_ne(),
            Ugt | Sgt => order.is_gt(),
            Uge | Sge => order.is_ge(),
            Ult | Slt => order.is_lt(),
            Ule | Sle => order.is_le(),
        }
    }

    /// The predicate that holds exactly where this one does not.
    pub fn inverse(self) -> Self {
        use IntPredicate::*;
        [Ne, Eq, Ule, Ult, Uge, Ugt, Sle, Slt, Sge, Sgt][self as usize]
    }

    /// The predicate that says the same of exchanged operands.
    pub fn swapped(self) -> Self {
        use IntPredicate::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge][self as usize]
    }

    /// The same relation, with the operands read as `sign` says.
    pub fn with_signedness(self, sign: Signedness) -> Self {
        use IntPredicate::*;
        match sign {
            Signedness::Signed => [Eq, Ne, Sgt, Sge, Slt, Sle, Sgt, Sge, Slt, Sle][self as usize],
            Signedness::Unsigned => [Eq, Ne, Ugt, Uge, Ult, Ule, Ugt, Uge, Ult, Ule][self as usize],
        }
    }
}

impl FloatPredicate {
    const EQUAL: usize = 1;
    const GREATER: usize = 2;
    const LESS: usize = 4;
    const UNORDERED: usize = 8;

    pub fn from_bits(bits: usize) -> Self {
        use FloatPredicate::*;
        [False, Oeq, Ogt, Oge, Olt, Ole, One, Ord, Uno, Ueq, Ugt, Uge, Ult, Ule, Une, True]
            [bits % 16]
    }

    /// Whether it holds of operands that stand in this order, which is `None` if either is a NaN.
    pub fn accepts(self, order: Option<Ordering>) -> bool {
        let bit = match order {
            Some(Ordering::Equal) => Self::EQUAL,
            Some(Ordering::Greater) => Self::GREATER,
            Some(Ordering::Less) => Self::LESS,
            None => Self::UNORDERED,
        };
        self as usize & bit != 0
    }

    pub fn inverse(self) -> Self {
        Self::from_bits(!(self as usize))
    }

    pub fn swapped(self) -> Self {
        let (bits, both) = (self as usize, Self::GREATER | Self::LESS);
        Self::from_bits(if (bits & both).count_ones() == 1 { bits ^ both } else { bits })
    }
}
