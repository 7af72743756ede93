//! Conditions as tests of a value, and what one says about another.

use super::super::Combiner;
use super::super::rule::{Predicate, Range};
use crate::analysis::bits::{inverted, uniform};
use crate::ir::Signedness::Unsigned;
use crate::ir::{BinaryOp, CastOp, Inst, Int, IntPredicate, Op, Type, Value};

/// How many `and`, `or` and `not` an implication looks through.
const MAX_LOGIC: u32 = 3;

/// A comparison of two values.
#[derive(Clone, Copy)]
pub struct Compare {
    pub predicate: Predicate,
    pub left: Value,
    pub right: Value,
}

/// `value & mask == bits`, or its opposite.
#[derive(Clone)]
pub struct BitTest {
    pub value: Value,
    pub mask: Int,
    pub bits: Int,
    pub is_equal: bool,
}

/// An `and` or an `or` of two conditions.
#[derive(Clone, Copy)]
pub struct Junction {
    pub is_and: bool,
    /// Whether it is a select, which hides poison in the second part where the first decides.
    pub is_lazy: bool,
    pub parts: [Value; 2],
}

impl Junction {
    pub fn of(c: &Combiner, inst: &Inst) -> Option<Junction> {
        let is = |value, holds| uniform(value) == Some(&Int::bool(holds));
        let (is_and, parts) = match (inst.op, &inst.operands[..]) {
            _ if inst.ty.scalar() != Type::I1 => return None,
            (Op::Binary(BinaryOp::And), &[a, b]) => (true, [a, b]),
            (Op::Binary(BinaryOp::Or), &[a, b]) => (false, [a, b]),
            (Op::Select, &[a, b, no]) if is(no, false) => (true, [a, b]),
            (Op::Select, &[a, yes, b]) if is(yes, true) => (false, [a, b]),
            _ => return None,
        };
        let is_lazy = inst.op == Op::Select;
        if c.type_of(parts[0]) != inst.ty {
            return None;
        }
        Some(Junction { is_and, is_lazy, parts })
    }

    pub fn inst(self, ty: Type) -> Inst {
        let ([a, b], decided) = (self.parts, super::truth(ty, !self.is_and));
        match (self.is_lazy, self.is_and) {
            (false, true) => Inst::new(Op::Binary(BinaryOp::And), ty, [a, b]),
            (false, false) => Inst::new(Op::Binary(BinaryOp::Or), ty, [a, b]),
            (true, true) => Inst::new(Op::Select, ty, [a, b, decided]),
            (true, false) => Inst::new(Op::Select, ty, [a, decided, b]),
        }
    }
}

impl Compare {
    /// What is true where `condition` is `holds`.
    pub fn of(c: &Combiner, condition: Value, holds: bool) -> Option<Compare> {
        let inst = c.cx.body().def(condition)?;
        let predicate = Predicate::of(inst.op)?;
        let compare = Compare { predicate, left: inst.operands[0], right: inst.operands[1] };
        Some(if holds { compare } else { compare.inverse() })
    }

    pub fn inverse(self) -> Compare {
        Compare { predicate: self.predicate.inverse(), ..self }
    }

    pub fn swapped(self) -> Compare {
        Compare { predicate: self.predicate.swapped(), left: self.right, right: self.left }
    }

    /// This compare with its operands in the order of `other`'s, if they are the same two.
    pub fn aligned_with(self, other: Compare) -> Option<Compare> {
        [self, self.swapped()]
            .into_iter()
            .find(|it| (it.left, it.right) == (other.left, other.right))
    }

    /// The values of the left side that pass, where the right side is a constant.
    pub fn range(self) -> Option<Range> {
        let Predicate::Int(predicate) = self.predicate else { return None };
        Some(Range::region(predicate, uniform(self.right)?))
    }

    /// The range that the comparison allows for `x`, where its left side is `x` plus a constant.
    pub fn range_before_offset(self, c: &Combiner) -> Option<(Value, Range)> {
        let sum = c.made_by(self.left, Op::Binary(BinaryOp::Add));
        match sum.and_then(|it| Some((it.operands[0], uniform(it.operands[1])?))) {
            Some((value, offset)) => Some((value, self.range()?.minus(offset)?)),
            None => Some((self.left, self.range()?)),
        }
    }

    /// The one value that both test against constants, and the range that each wants of it.
    pub fn ranges(self, other: Compare, c: &Combiner) -> Option<(Value, [Range; 2])> {
        if self.left == other.left {
            return Some((self.left, [self.range()?, other.range()?]));
        }
        let (a, b) = (self.range_before_offset(c)?, other.range_before_offset(c)?);
        if a.0 == b.0 { Some((a.0, [a.1, b.1])) } else { None }
    }

    /// The outcome of `other` where this compare is true.
    pub fn implies(self, other: Compare, c: &Combiner) -> Option<bool> {
        if let Some(other) = other.aligned_with(self)
            && self.predicate.with_outcomes(other.predicate, 1).is_some()
        {
            let (known, asked) = (self.predicate.outcomes(), other.predicate.outcomes());
            return decided(known & !asked == 0, known & asked == 0);
        }
        if let Some((_, [known, asked])) = self.ranges(other, c) {
            return decided(known.is_within(&asked), known.is_within(&asked.outside()));
        }
        [true, false].into_iter().find(|&holds| {
            let opposite = if holds { other.inverse() } else { other };
            self.rules_out_limit(opposite) || opposite.rules_out_limit(self)
        })
    }

    /// A value that is below another is not the greatest, and one above is not the least.
    fn rules_out_limit(self, equality: Compare) -> bool {
        use IntPredicate::*;
        let is_limit = |side: Compare| {
            let Predicate::Int(predicate) = side.predicate else { return None };
            let (limit, sign) = (equality.right, predicate.signedness()?);
            Some(match predicate {
                _ if side.left != equality.left => false,
                Ugt => limit.constant()?.is_zero(),
                Sgt => uniform(limit).map(|it| *it == Int::min(it.width(), sign))?,
                Ult | Slt => uniform(limit).map(|it| *it == Int::max(it.width(), sign))?,
                _ => false,
            })
        };
        equality.predicate == Predicate::Int(Eq)
            && [self, self.swapped()].into_iter().any(|side| is_limit(side) == Some(true))
    }
}

fn decided(is_true: bool, is_false: bool) -> Option<bool> {
    if is_true || is_false { Some(is_true) } else { None }
}

impl BitTest {
    /// What is true where `condition` is `holds`, if that depends only on some bits being as given.
    pub fn of(c: &Combiner, condition: Value, holds: bool) -> Option<BitTest> {
        let mut test = match Compare::of(c, condition, holds) {
            Some(compare) => BitTest::of_range(compare.left, &compare.range()?)?,
            None => {
                c.made_by(condition, Op::Cast(CastOp::Trunc))?;
                let (mask, bits) = (Int::bool(true), Int::bool(holds));
                BitTest { value: condition, mask, bits, is_equal: true }
            }
        };
        if let Some(and) = c.made_by(test.value, Op::Binary(BinaryOp::And))
            && let Some(mask) = uniform(and.operands[1])
        {
            (test.value, test.mask) = (and.operands[0], &test.mask & mask);
        }
        if let Some(trunc) = c.made_by(test.value, Op::Cast(CastOp::Trunc)) {
            test.value = trunc.operands[0];
            let width = c.type_of(test.value).int_width()?;
            [test.mask, test.bits] = [test.mask, test.bits].map(|it| it.resize(width, Unsigned));
        }
        if !(&test.bits & &!&test.mask).is_zero() {
            return None;
        }
        if !test.is_equal && test.mask.is_power_of_two() {
            (test.bits, test.is_equal) = (&test.bits ^ &test.mask, true);
        }
        Some(test)
    }

    /// An aligned block of values is the values that share its high bits.
    fn of_range(value: Value, range: &Range) -> Option<BitTest> {
        [(range.clone(), true), (range.outside(), false)].into_iter().find_map(|(it, is_equal)| {
            let (bits, mask) = (it.first().clone(), &Int::zero(it.first().width()) - &it.size());
            if it.size().is_power_of_two() && &bits & &mask == bits {
                Some(BitTest { value, mask, bits, is_equal })
            } else {
                None
            }
        })
    }

    /// Whether the two want different things of some bit.
    pub fn conflicts_with(&self, other: &BitTest) -> bool {
        !(&(&self.bits ^ &other.bits) & &(&self.mask & &other.mask)).is_zero()
    }

    fn implies(&self, other: &BitTest) -> Option<bool> {
        if self.value != other.value || !self.is_equal {
            return None;
        }
        let conflicts = self.conflicts_with(other);
        decided(!conflicts && &self.mask & &other.mask == other.mask, conflicts)
            .map(|is_equal| is_equal == other.is_equal)
    }
}

impl Combiner<'_> {
    /// The value of `asked` where `known` is `holds`, unless `asked` is poison.
    pub(super) fn implied(&self, known: Value, holds: bool, asked: Value) -> Option<bool> {
        if self.type_of(known) != self.type_of(asked) {
            return None;
        }
        self.implied_within(known, holds, asked, MAX_LOGIC)
    }

    fn implied_within(&self, known: Value, holds: bool, asked: Value, depth: u32) -> Option<bool> {
        if known == asked {
            return Some(holds);
        }
        let by_compare =
            || Compare::of(self, known, holds)?.implies(Compare::of(self, asked, true)?, self);
        let by_bits = || BitTest::of(self, known, holds)?.implies(&BitTest::of(self, asked, true)?);
        let deeper =
            |known, holds, asked| self.implied_within(known, holds, asked, depth.checked_sub(1)?);
        let by_known_parts = || {
            let inst = self.cx.body().def(known)?;
            match Junction::of(self, inst).filter(|it| it.is_and == holds) {
                Some(both) => both.parts.into_iter().find_map(|it| deeper(it, holds, asked)),
                None => deeper(inverted(inst)?, !holds, asked),
            }
        };
        let by_asked_parts = || {
            let inst = self.cx.body().def(asked)?;
            let Some(Junction { is_and, parts, .. }) = Junction::of(self, inst) else {
                return deeper(known, holds, inverted(inst)?).map(|it| !it);
            };
            let parts = parts.map(|it| deeper(known, holds, it));
            decided(parts == [Some(is_and); 2], parts.contains(&Some(!is_and)))
                .map(|it| it == is_and)
        };
        by_compare().or_else(by_bits).or_else(by_known_parts).or_else(by_asked_parts)
    }
}
