//! Operations that become simpler ones, given what is known of their operands.

use super::super::Combiner;
use super::super::change::{Change, Fold};
use super::{binary, flagged, no_wrap, splat};
use crate::analysis::bits::{Overflow, low_mask, uniform};
use crate::body::InstId;
use crate::ir::Signedness::{self, Signed, Unsigned};
use crate::ir::{
    BinaryOp, CastOp, Const, Flags, Indices, Inst, Int, IntPredicate, Intrinsic, Op, Type, Value,
};
use crate::walk::{Attempt, Refused, Rule};

pub const FOLDS: &[Fold] = &[
    Fold {
        rule: Rule { name: "known-result", family: "known" },
        about: "A result whose every bit is known is a constant.",
        on: |op| matches!(op, Op::Binary(_) | Op::Cast(CastOp::Trunc) | Op::Select | Op::Call(_)),
        find: known_result,
    },
    Fold {
        rule: Rule { name: "signed-to-unsigned", family: "known" },
        about: "On values that are never negative, a signed operation is the unsigned one.",
        on: |op| unsigned_form(op).is_some(),
        find: signed_to_unsigned,
    },
    Fold {
        rule: Rule { name: "disjoint-to-or", family: "known" },
        about: "An `add` or `xor` of values with no common bit is an `or`.",
        on: |op| matches!(op, Op::Binary(BinaryOp::Add | BinaryOp::Xor)),
        find: disjoint_to_or,
    },
    Fold {
        rule: Rule { name: "borrowless-sub", family: "known" },
        about: "Subtracting from a mask that covers the value only flips bits.",
        on: |op| op == Op::Binary(BinaryOp::Sub),
        find: borrowless_sub,
    },
    Fold {
        rule: Rule { name: "urem-by-one-bit", family: "known" },
        about: "The remainder by a value that is a power of two is a mask.",
        on: |op| op == Op::Binary(BinaryOp::URem),
        find: urem_by_one_bit,
    },
    Fold {
        rule: Rule { name: "small-dividend", family: "known" },
        about: "A dividend below its divisor is its own remainder.",
        on: |op| op == Op::Binary(BinaryOp::URem),
        find: small_dividend,
    },
    Fold {
        rule: Rule { name: "known-overflow", family: "known" },
        about: "Checked or saturating arithmetic whose overflow is known is plain arithmetic.",
        on: |op| matches!(op, Op::Call(_)),
        find: known_overflow,
    },
    Fold {
        rule: Rule { name: "known-choice", family: "known" },
        about: "A minimum, maximum or absolute value whose choice is known is that choice.",
        on: |op| matches!(op, Op::Call(_)),
        find: known_choice,
    },
    Fold {
        rule: Rule { name: "count-of-non-zero", family: "known" },
        about: "A count of zeros need not handle zero where its operand never is.",
        on: |op| matches!(op, Op::Call(_)),
        find: count_of_non_zero,
    },
];

impl Combiner<'_> {
    pub(super) fn require_no_common_bits(&self, id: InstId) -> Attempt<(Value, Value)> {
        let body = self.cx.body();
        let (a, b) = (body[id].operands[0], body[id].operands[1]);
        let claim = format_args!("{} and {} have no set bit in common", body.show(a), body.show(b));
        self.cx.require(claim, self.bits(id).have_no_common_bits(a, b))?;
        Ok((a, b))
    }

    /// The intrinsic that `id` calls, if it is a plain call.
    pub(in super::super) fn plain_intrinsic(&self, id: InstId) -> Attempt<Intrinsic> {
        match self.matcher().opcode(&self.cx.body()[id]) {
            Some(super::super::rule::Opcode::Intrinsic(intrinsic)) => Ok(intrinsic),
            _ => Err(Refused),
        }
    }
}

fn known_result(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, inst) = (c.cx.body(), c.inst(id));
    let is_pure = inst.callee().is_none() || c.plain_intrinsic(id)?.memory_effects().is_empty();
    if !is_pure || inst.ty.int_width().is_none() {
        return Err(Refused);
    }
    let value = c.ask_known(c.bits(id), id.into())?.constant().ok_or(Refused)?;
    let result = Const::splat(inst.ty, Const::int(value));
    c.draft(id).gives(result).because(format_args!(
        "Every bit of {} is known: it is {}.",
        body.show(id),
        body.show(result)
    ))
}

/// The unsigned form of a signed operation, with the flag that it gains.
fn unsigned_form(op: Op) -> Option<(Op, Flags)> {
    Some(match op {
        Op::Cast(CastOp::SExt) => (Op::Cast(CastOp::ZExt), Flags::NNEG),
        Op::Cast(CastOp::SiToFp) => (Op::Cast(CastOp::UiToFp), Flags::NNEG),
        Op::Binary(BinaryOp::SDiv) => (Op::Binary(BinaryOp::UDiv), Flags::empty()),
        Op::Binary(BinaryOp::SRem) => (Op::Binary(BinaryOp::URem), Flags::empty()),
        Op::Binary(BinaryOp::AShr) => (Op::Binary(BinaryOp::LShr), Flags::empty()),
        _ => return None,
    })
}

fn signed_to_unsigned(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, inst) = (c.cx.body(), c.inst(id));
    let (op, flags) = unsigned_form(inst.op).ok_or(Refused)?;
    c.require_non_negative(id, inst.operands[0])?;
    let divides = matches!(op, Op::Binary(it) if it.is_division());
    // The one negative power of two divides a non-negative value alike either way.
    if divides && !c.bits(id).is_power_of_two(inst.operands[1], true) {
        c.require_non_negative(id, inst.operands[1])?;
    }
    c.draft(id).modify(id, |it| (it.op, it.flags) = (op, it.flags | flags)).because(format_args!(
        "{} is never negative, so `{}{flags}` does the same as `{}`.",
        body.show(inst.operands[0]),
        op.mnemonic(),
        inst.op.mnemonic()
    ))
}

fn disjoint_to_or(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, (a, b)) = (c.cx.body(), c.require_no_common_bits(id)?);
    c.draft(id).becomes(flagged(binary(BinaryOp::Or, body[id].ty, a, b), Flags::DISJOINT)).because(
        format_args!(
            "{} and {} have no set bit in common, so their `{}` is their `or`.",
            body.show(a),
            body.show(b),
            body[id].op.mnemonic()
        ),
    )
}

fn borrowless_sub(c: &Combiner, id: InstId) -> Attempt<Change> {
    let body = c.cx.body();
    let (left, right) = (body[id].operands[0], body[id].operands[1]);
    let mask = uniform(left)
        .and_then(Int::to_u128)
        .filter(|&it| it != 0 && it == low_mask(it.count_ones()))
        .ok_or(Refused)?;
    // A branch's condition is left out: later passes could not get the `sub` back from it.
    let known = c.ask_known(c.bits(id).without_branches(), right)?;
    let (mask_shown, shown) = (body.show(left), body.show(right));
    c.cx.require(
        format_args!("{shown} has no bit outside {mask_shown}"),
        known.possible() & !mask == 0,
    )?;
    c.draft(id).becomes(binary(BinaryOp::Xor, body[id].ty, right, left)).because(format_args!(
        "{shown} has no bit outside {mask_shown}, so nothing is borrowed and the bits only flip."
    ))
}

fn urem_by_one_bit(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, ty) = (c.cx.body(), c.cx.body()[id].ty);
    let (value, divisor) = (body[id].operands[0], body[id].operands[1]);
    let (shown, bits) = (body.show(divisor), c.bits(id));
    bits.width(divisor).ok_or(Refused)?;
    c.cx.require(
        format_args!("{shown} is a power of two, or zero"),
        bits.is_power_of_two(divisor, true),
    )?;
    let mut draft = c.draft(id);
    let mask = draft.insert(binary(BinaryOp::Add, ty, divisor, splat(ty, u128::MAX)));
    draft.becomes(binary(BinaryOp::And, ty, value, mask)).because(format_args!(
        "{shown} is a power of two, so the remainder is the bits of {} below it.",
        body.show(value)
    ))
}

/// Whether the ranges of two values settle a compare.
fn ordered(c: &Combiner, id: InstId, predicate: IntPredicate, a: Value, b: Value) -> Option<bool> {
    let bits = c.bits(id);
    let (left, right) = (bits.range(a)?, bits.range(b)?);
    let (a, b) = (c.show(a), c.show(b));
    c.cx.note(format_args!("{a} is {left}, and {b} is {right}"));
    left.decide(predicate, right)
}

fn small_dividend(c: &Combiner, id: InstId) -> Attempt<Change> {
    let body = c.cx.body();
    let (value, divisor) = (body[id].operands[0], body[id].operands[1]);
    ordered(c, id, IntPredicate::Ult, value, divisor).filter(|&it| it).ok_or(Refused)?;
    c.draft(id).gives(value).because(format_args!(
        "{} is always below {}, so it is its own remainder.",
        body.show(value),
        body.show(divisor)
    ))
}

fn checked_operation(intrinsic: Intrinsic) -> Option<(BinaryOp, Signedness)> {
    use {BinaryOp::*, Intrinsic::*};
    Some(match intrinsic {
        SaddWithOverflow | SaddSat => (Add, Signed),
        UaddWithOverflow | UaddSat => (Add, Unsigned),
        SsubWithOverflow | SsubSat => (Sub, Signed),
        UsubWithOverflow | UsubSat => (Sub, Unsigned),
        SmulWithOverflow => (Mul, Signed),
        UmulWithOverflow => (Mul, Unsigned),
        _ => return None,
    })
}

fn known_overflow(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, inst) = (c.cx.body(), c.inst(id));
    let (op, sign) = checked_operation(c.plain_intrinsic(id)?).ok_or(Refused)?;
    let &[a, b] = inst.args() else { return Err(Refused) };
    let (ty, overflow) = (body.type_of(a), c.bits(id).overflow(op, sign, a, b));
    c.cx.require("it is known whether it overflows", overflow != Overflow::Maybe)?;
    let always = overflow == Overflow::Always;
    let plain = flagged(binary(op, ty, a, b), if always { Flags::empty() } else { no_wrap(sign) });
    let mut draft = c.draft(id);
    let draft = match (inst.ty == ty, always, sign) {
        (true, false, _) => draft.becomes(plain),
        (true, true, Unsigned) => {
            draft.gives(splat(ty, if op == BinaryOp::Add { u128::MAX } else { 0 }))
        }
        (true, true, Signed) => return Err(Refused),
        (false, ..) => {
            let flag = splat(ty.with_scalar(Type::I1), always.into()).constant().ok_or(Refused)?;
            let pair = Const::aggregate(c.module, inst.ty, vec![Const::poison(ty), flag]);
            let result = draft.insert(plain);
            draft.becomes(Inst::new(
                Op::InsertValue(Indices::path(&[0])),
                inst.ty,
                [pair.into(), result],
            ))
        }
    };
    draft.because(format_args!(
        "The {op} of {} and {} {} overflows, so there is nothing to check.",
        body.show(a),
        body.show(b),
        if always { "always" } else { "never" }
    ))
}

fn known_choice(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, inst, intrinsic) = (c.cx.body(), c.inst(id), c.plain_intrinsic(id)?);
    let &[a, b] = inst.args() else { return Err(Refused) };
    let keeps_first = match intrinsic {
        Intrinsic::Umin => IntPredicate::Ule,
        Intrinsic::Umax => IntPredicate::Uge,
        Intrinsic::Smin => IntPredicate::Sle,
        Intrinsic::Smax => IntPredicate::Sge,
        Intrinsic::Abs => return known_sign_of_abs(c, id, a, b),
        _ => return Err(Refused),
    };
    let mut orders = [(a, b), (b, a)].into_iter();
    let (chosen, other) =
        orders.find(|&(a, b)| ordered(c, id, keeps_first, a, b) == Some(true)).ok_or(Refused)?;
    c.draft(id).gives(chosen).because(format_args!(
        "{} is always {keeps_first} {}, so it is the one chosen.",
        body.show(chosen),
        body.show(other)
    ))
}

fn known_sign_of_abs(
    c: &Combiner,
    id: InstId,
    value: Value,
    least_is_poison: Value,
) -> Attempt<Change> {
    let (known, ty) = (c.ask_known(c.bits(id), value)?, c.cx.body()[id].ty);
    let shown = c.show(value);
    c.cx.require(
        format_args!("the sign of {shown} is known"),
        known.fixed() & known.sign_bit() != 0,
    )?;
    if known.is_non_negative() {
        return c
            .draft(id)
            .gives(value)
            .because(format_args!("{shown} is never negative, so it is its own size."));
    }
    let flags =
        if uniform(least_is_poison).is_some_and(Int::is_one) { Flags::NSW } else { Flags::empty() };
    let negation = flagged(binary(BinaryOp::Sub, ty, splat(ty, 0), value), flags);
    c.draft(id)
        .becomes(negation)
        .because(format_args!("{shown} is always negative, so its size is its negation."))
}

fn count_of_non_zero(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (Intrinsic::Ctlz | Intrinsic::Cttz, &[value, flag]) =
        (c.plain_intrinsic(id)?, c.cx.body()[id].args())
    else {
        return Err(Refused);
    };
    uniform(flag).filter(|it| it.is_zero()).ok_or(Refused)?;
    let shown = c.show(value);
    c.cx.require(format_args!("{shown} is never zero"), c.bits(id).is_non_zero(value))?;
    c.draft(id)
        .modify(id, |it| it.operands[1] = splat(Type::I1, 1))
        .because(format_args!("{shown} is never zero, so the count may be poison for zero."))
}
