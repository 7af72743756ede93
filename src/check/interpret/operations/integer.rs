//! Integer arithmetic, on one lane.

use crate::check::interpret::value::Hazard;
use crate::check::interpret::{Eval, Interpreter, Val, undefined};
use crate::ir::Signedness::{Signed, Unsigned};
use crate::ir::{BinaryOp, CastOp, Flags, Int, IntPredicate};

impl Interpreter<'_> {
    pub fn integer_binary(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        width: u32,
        operands: &[Val],
    ) -> Eval<Val> {
        match operands {
            [Val::Bits(a), Val::Bits(b)] => return binary(op, flags, a, b),
            [_, Val::Poison] if op.is_division() => return undefined("division by poison"),
            // Poison may stand for the one dividend that overflows.
            [Val::Poison, divisor] if op.is_division() => {
                let worst = [Val::Bits(Int::min(width, Signed)), divisor.clone()];
                return self.integer_binary(op, flags, width, &worst).map(|_| Val::Poison);
            }
            [a, b] if flags.is_empty() => {
                if let Some(result) =
                    a.masks().zip(b.masks()).and_then(|(a, b)| self.bit_by_bit(op, a, b))
                {
                    return Ok(result);
                }
            }
            _ => {}
        }
        let has_fixed_second =
            matches!(operands, [_, Val::Bits(it)] if !it.is_zero() && !it.is_all_ones());
        let is_shift = matches!(op, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr);
        let hazard = match op.is_division() && !has_fixed_second {
            true => Hazard::Undefined,
            false => Hazard::poison_if(is_shift || !flags.is_empty()),
        };
        self.lift(operands, width, hazard, |bits| binary(op, flags, &bits[0], &bits[1]))
    }

    /// The operations that keep undef bits apart, so that code which fills a bit-field in
    /// uninitialised memory gets a defined value back. Each operand is its fixed and its free bits.
    fn bit_by_bit(
        &mut self,
        op: BinaryOp,
        (a, a_free): (Int, Int),
        (b, b_free): (Int, Int),
    ) -> Option<Val> {
        let (any_free, width) = (&a_free | &b_free, a.width());
        let amount = if b_free.is_zero() { b.to_shift() } else { None };
        Some(match op {
            BinaryOp::And => Val::partly(&a & &b, &any_free & &(&(&a | &a_free) & &(&b | &b_free))),
            BinaryOp::Or => Val::partly(&a | &b, &any_free & &!&(&a | &b)),
            BinaryOp::Xor => Val::partly(&a ^ &b, any_free),
            BinaryOp::Shl => Val::partly(a.shl(amount?), a_free.shl(amount?)),
            BinaryOp::LShr => Val::partly(a.lshr(amount?), a_free.lshr(amount?)),
            // Copies of a free sign bit are not free of each other.
            BinaryOp::AShr if !a_free.is_negative() || self.must_cover() => {
                Val::partly(a.ashr(amount?), a_free.ashr(amount?))
            }
            // Nothing carries downwards, so the bits below the lowest free one stay fixed.
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul if self.must_cover() => {
                let zeros = |fixed: &Int, free: &Int| (fixed | free).trailing_zeros();
                let (result, settled) = match op {
                    BinaryOp::Add => (&a + &b, any_free.trailing_zeros()),
                    BinaryOp::Sub => (&a - &b, any_free.trailing_zeros()),
                    _ => {
                        let from_a = a_free.trailing_zeros() + zeros(&b, &b_free);
                        (&a * &b, from_a.min(b_free.trailing_zeros() + zeros(&a, &a_free)))
                    }
                };
                Val::partly(result, Int::all_ones(width).shl(settled))
            }
            _ => return None,
        })
    }

    pub fn integer_compare(
        &mut self,
        test: IntPredicate,
        flags: Flags,
        operands: &[Val],
    ) -> Eval<Val> {
        let same_sign = flags.contains(Flags::SAMESIGN);
        if let [a, b] = operands
            && (a.is_ill_defined() || b.is_ill_defined())
            && let Some(holds) = a.masks().zip(b.masks()).and_then(|(a, b)| decided(test, a, b))
            && !same_sign
        {
            return Ok(Val::bool(holds));
        }
        self.lift(operands, 1, Hazard::poison_if(same_sign), |bits| {
            let (a, b) = (&bits[0], &bits[1]);
            let holds = test.accepts(a.compare(b, test.signedness().unwrap_or(Unsigned)));
            Ok(Val::unless(same_sign && a.is_negative() != b.is_negative(), Int::bool(holds)))
        })
    }

    /// `trunc`, `zext` or `sext`, which may here also keep the width.
    pub fn resize(&mut self, op: CastOp, flags: Flags, width: u32, value: &Val) -> Eval<Val> {
        let sign = if op == CastOp::SExt { Signed } else { Unsigned };
        if let Val::Undef(it) = value
            && flags.is_empty()
            && (sign == Unsigned || !it.free.is_negative() || self.must_cover())
        {
            return Ok(Val::partly(it.fixed.resize(width, sign), it.free.resize(width, sign)));
        }
        self.lift(std::slice::from_ref(value), width, Hazard::Poison, |bits| {
            let (old, new) = (&bits[0], bits[0].resize(width, sign));
            let loses = |flag, sign| flags.contains(flag) && new.resize(old.width(), sign) != *old;
            let is_negative = flags.contains(Flags::NNEG) && old.is_negative();
            Ok(Val::unless(
                loses(Flags::NUW, Unsigned) || loses(Flags::NSW, Signed) || is_negative,
                new,
            ))
        })
    }
}

/// The result of a comparison, if it is the same whatever the free bits are.
fn decided(test: IntPredicate, a: (Int, Int), b: (Int, Int)) -> Option<bool> {
    let Some(sign) = test.signedness() else {
        let differs = !(&(&a.0 ^ &b.0) & &!&(&a.1 | &b.1)).is_zero();
        return if differs { Some(test == IntPredicate::Ne) } else { None };
    };
    let bounds = |(fixed, free): &(Int, Int)| {
        let lowest = fixed | &(free & &Int::min(free.width(), sign));
        (lowest.clone(), &lowest ^ free)
    };
    let ((a_low, a_high), (b_low, b_high)) = (bounds(&a), bounds(&b));
    let extremes =
        [a_low.compare(&b_high, sign), a_high.compare(&b_low, sign)].map(|it| test.accepts(it));
    if extremes[0] == extremes[1] { Some(extremes[0]) } else { None }
}

fn binary(op: BinaryOp, flags: Flags, a: &Int, b: &Int) -> Eval<Val> {
    use BinaryOp::*;
    let wraps = |overflows: &dyn Fn(_) -> bool| {
        flags.contains(Flags::NUW) && overflows(Unsigned)
            || flags.contains(Flags::NSW) && overflows(Signed)
    };
    let is_exact = flags.contains(Flags::EXACT);
    Ok(match op {
        Add => Val::unless(wraps(&|sign| a.add_overflows(b, sign)), a + b),
        Sub => Val::unless(wraps(&|sign| a.sub_overflows(b, sign)), a - b),
        Mul => Val::unless(wraps(&|sign| a.mul_overflows(b, sign)), a * b),
        And => Val::Bits(a & b),
        Or => Val::unless(flags.contains(Flags::DISJOINT) && !(a & b).is_zero(), a | b),
        Xor => Val::Bits(a ^ b),
        Shl | LShr | AShr => {
            let Some(amount) = b.to_shift() else { return Ok(Val::Poison) };
            let right = |value: &Int, sign| {
                if sign == Signed { value.ashr(amount) } else { value.lshr(amount) }
            };
            match op {
                Shl => Val::unless(wraps(&|sign| right(&a.shl(amount), sign) != *a), a.shl(amount)),
                _ => {
                    let sign = if op == AShr { Signed } else { Unsigned };
                    Val::unless(is_exact && a.trailing_zeros() < amount, right(a, sign))
                }
            }
        }
        _ => match a.div_rem(b, if matches!(op, SDiv | SRem) { Signed } else { Unsigned }) {
            Some((_, remainder)) if matches!(op, URem | SRem) => Val::Bits(remainder),
            Some((quotient, remainder)) => Val::unless(is_exact && !remainder.is_zero(), quotient),
            None if b.is_zero() => return undefined("division by zero"),
            None => return undefined("signed division overflows"),
        },
    })
}
