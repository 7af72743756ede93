//! Ranges and sign bits, and the compares and overflows that they decide.

use super::{Bits, Known, Overflow, Range, lanes, number};
use crate::ir::Signedness::{self, Signed, Unsigned};
use crate::ir::{AttrKind, BinaryOp, CastOp, Flags, Inst, IntPredicate, Intrinsic, Op, Value};

impl Bits<'_> {
    /// What a `range` attribute or `!range` promises.
    pub(super) fn declared_range(self, value: Value, width: u32) -> Option<Range> {
        let range = |low: crate::ir::Const, high: crate::ir::Const| {
            if low.ty.int_width() != Some(width) {
                return None;
            }
            Some(Range::wrapping(width, number(low.into())?, number(high.into())?.wrapping_sub(1)))
        };
        let promised = self.promises(value).find_map(|promise| match promise {
            AttrKind::Range { low, high } => range(low, high),
            _ => None,
        });
        promised.or_else(|| {
            let node = self.module.node(self.body.def(value)?.attachment("range")?)?;
            let ends: Vec<_> = node.constants().collect();
            ends.chunks_exact(2).map(|it| range(it[0], it[1])).reduce(|a, b| Some(a?.either(b?)))?
        })
    }

    pub fn range(self, value: Value) -> Option<Range> {
        Some(self.range_given(value, self.known(value)?))
    }

    /// The range of `value`, for a caller that has its known bits already.
    pub fn range_given(self, value: Value, known: Known) -> Range {
        Range::of(known).both(self.plain_range(value, known.width))
    }

    /// The bounds that known bits cannot express.
    fn plain_range(self, value: Value, width: u32) -> Range {
        let full = Range::full(width);
        if let Value::Const(constant) = value {
            let each =
                lanes(constant).map(|lane| lane.map_or(full, |it| Range::wrapping(width, it, it)));
            return each.reduce(Range::either).unwrap_or(full);
        }
        let computed = self.open(value).and_then(|(inst, deeper)| deeper.result_range(inst, full));
        let mut range =
            computed.unwrap_or(full).both(self.declared_range(value, width).unwrap_or(full));
        self.for_each_fact(value, &mut |fact| range = fact.refine_range(range));
        range
    }

    fn result_range(self, inst: &Inst, full: Range) -> Option<Range> {
        use BinaryOp::*;
        let width = full.width;
        let operand = |index: usize| Some(self.plain_range(*inst.operands.get(index)?, width));
        let span = |low: i128, high: i128| Range::wrapping(width, low as u128, high as u128);
        Some(match inst.op {
            Op::Binary(op) => {
                let constant = number(inst.operands[1])?;
                let by = Range::wrapping(width, constant, constant);
                let size = by.signed.0.checked_abs()?;
                match op {
                    Add if inst.flags.contains(Flags::NUW) => {
                        full.without_overflow(op, Unsigned, by)
                    }
                    Add if inst.flags.contains(Flags::NSW) => full.without_overflow(op, Signed, by),
                    URem => Range::wrapping(width, 0, constant.checked_sub(1)?),
                    UDiv => Range::wrapping(width, 0, full.unsigned.1.checked_div(constant)?),
                    SRem if size > 0 => span(1 - size, size - 1),
                    SDiv if by.signed.0 > 0 => span(full.signed.0 / size, full.signed.1 / size),
                    AShr if constant < width.into() => {
                        Range::with_sign_bits(width, constant as u32 + 1)
                    }
                    _ => return None,
                }
            }
            Op::Cast(cast @ (CastOp::ZExt | CastOp::SExt)) => {
                let source = self.plain_range(inst.operands[0], self.width(inst.operands[0])?);
                match cast {
                    CastOp::ZExt => Range::wrapping(width, source.unsigned.0, source.unsigned.1),
                    _ => span(source.signed.0, source.signed.1),
                }
            }
            Op::Select => operand(1)?.either(operand(2)?),
            Op::Call(_) => match inst.intrinsic()? {
                Intrinsic::Umin => Range::wrapping(width, 0, operand(1)?.unsigned.1),
                Intrinsic::Umax | Intrinsic::UaddSat => {
                    Range::wrapping(width, operand(1)?.unsigned.0, u128::MAX)
                }
                Intrinsic::Smin => span(full.signed.0, operand(1)?.signed.1),
                Intrinsic::Smax => span(operand(1)?.signed.0, full.signed.1),
                Intrinsic::Abs => span(0, full.signed.0),
                Intrinsic::Scmp | Intrinsic::Ucmp => span(-1, 1),
                Intrinsic::Ctpop | Intrinsic::Ctlz | Intrinsic::Cttz => span(0, width.into()),
                _ => return None,
            },
            _ => return None,
        })
    }

    /// How many of the highest bits equal the sign, counting the sign itself.
    pub fn sign_bits(self, value: Value) -> u32 {
        self.known(value).map_or(1, |known| known.sign_bits().max(self.copied_signs(value)))
    }

    /// The number of sign bits that are equal because they are copies, although their value is
    /// unknown.
    fn copied_signs(self, value: Value) -> u32 {
        let Some(width) = self.width(value) else { return 1 };
        let counted = match value {
            Value::Const(constant) => lanes(constant)
                .map(|it| it.map_or(1, |it| Known::exactly(width, it).sign_bits()))
                .min(),
            _ => self.open(value).and_then(|(inst, deeper)| deeper.result_signs(inst, width)),
        };
        counted.unwrap_or(1).clamp(1, width)
    }

    fn result_signs(self, inst: &Inst, width: u32) -> Option<u32> {
        use BinaryOp::*;
        let operand =
            |index: usize| Some(self.sign_bits(inst.operands[index])).filter(|&it| it > 1);
        let amount = || u32::try_from(number(inst.operands[1])?).ok().filter(|&it| it < width);
        let source = || self.width(inst.operands[0]);
        match inst.op {
            Op::Cast(CastOp::SExt) => Some(operand(0).unwrap_or(1) + width - source()?),
            Op::Cast(CastOp::Trunc) => operand(0)?.checked_sub(source()? - width),
            Op::Binary(AShr) => Some(operand(0).unwrap_or(1) + amount().unwrap_or(0)),
            Op::Binary(Shl) => amount().and_then(|amount| operand(0)?.checked_sub(amount)),
            Op::Binary(And | Or | Xor) => Some(operand(1)?.min(operand(0)?)),
            Op::Binary(Add | Sub) => Some(operand(1)?.min(operand(0)?) - 1),
            Op::Binary(Mul) => (operand(1)? + operand(0)?).checked_sub(width + 1),
            Op::Binary(SRem) => operand(0).max(operand(1)),
            Op::Select => Some(operand(1)?.min(operand(2)?)),
            Op::Phi if inst.operands.len() <= 8 => {
                self.incoming(inst).map(|(value, _, there)| there.sign_bits(value)).min()
            }
            Op::Call(_) if matches!(inst.intrinsic()?, Intrinsic::Smin | Intrinsic::Smax) => {
                Some(operand(1)?.min(operand(0)?))
            }
            _ => None,
        }
    }

    /// Whether an `add`, `sub`, `mul` or `shl` of these overflows, as `sign` reads them.
    pub fn overflow(self, op: BinaryOp, sign: Signedness, a: Value, b: Value) -> Overflow {
        let range = |value| {
            let range = self.range(value)?;
            let signs = if sign == Signed { self.copied_signs(value) } else { 1 };
            Some(range.both(Range::with_sign_bits(range.width, signs)))
        };
        let Some((left, right)) = range(a).zip(range(b)) else { return Overflow::Maybe };
        let is_safe = match (op, sign) {
            (BinaryOp::Shl, _) => {
                let spare = match sign {
                    Signed => self.sign_bits(a) - 1,
                    Unsigned => left.known().leading_zeros(),
                };
                right.unsigned.1.min((left.width - 1).into()) <= spare.into()
            }
            (BinaryOp::Sub, Unsigned) => self.implied(IntPredicate::Uge, a, b) == Some(true),
            _ => false,
        };
        if is_safe { Overflow::Never } else { left.overflow(op, sign, right) }
    }

    /// The outcome of a compare, where a dominating branch or an assumption implies it.
    pub fn implied(self, predicate: IntPredicate, a: Value, b: Value) -> Option<bool> {
        let (width, mut outcome) = (self.width(a)?, None);
        self.for_each_fact(a, &mut |fact| outcome = outcome.or(fact.implies(predicate, b, width)));
        outcome
    }
}
