//! Compares that known bits, ranges or earlier conditions decide or simplify.

use super::super::Combiner;
use super::super::change::{Change, Draft, Fold};
use super::super::vector::members;
use super::{binary, cast, extension, splat};
use crate::analysis::bits::{Range, low_mask, sign_bit_check, uniform};
use crate::body::InstId;
use crate::ir::Signedness::{self, Signed, Unsigned};
use crate::ir::{
    BinaryOp, CastOp, Const, ConstKind, Flags, Inst, Int, IntPredicate, Op, Type, Value,
};
use crate::walk::{Attempt, Refused, Rule};

/// These come before the other late folds, which would only respell a compare that is decided.
pub const DECISIONS: &[Fold] = &[
    Fold {
        rule: Rule { name: "compare-known", family: "known" },
        about: "A compare that the bits or ranges of its operands decide is a constant.",
        on: is_icmp,
        find: compare_known,
    },
    Fold {
        rule: Rule { name: "compare-implied", family: "known" },
        about: "A compare that a dominating branch or an assumption decides is a constant.",
        on: is_icmp,
        find: compare_implied,
    },
    Fold {
        rule: Rule { name: "select-known-condition", family: "known" },
        about: "A select whose condition a dominating branch or an assumption decides is one arm.",
        on: |op| op == Op::Select,
        find: select_known_condition,
    },
];

pub const FOLDS: &[Fold] = &[
    Fold {
        rule: Rule { name: "flip-strictness", family: "compare" },
        about: "A compare with a vector of different constants is made strict, lane by lane.",
        on: is_icmp,
        find: flip_strictness,
    },
    Fold {
        rule: Rule { name: "compare-to-equality", family: "known" },
        about: "An ordering that only one possible value passes, or fails, is a test for that value.",
        on: is_icmp,
        find: compare_to_equality,
    },
    Fold {
        rule: Rule { name: "compare-one-bit", family: "known" },
        about: "A value that is zero or one given bit is compared with zero.",
        on: is_icmp,
        find: compare_one_bit,
    },
    Fold {
        rule: Rule { name: "compare-same-sign", family: "flags" },
        about: "An ordering of values with the same sign is unsigned, and gets `samesign`.",
        on: is_icmp,
        find: compare_same_sign,
    },
    Fold {
        rule: Rule { name: "extend-bit-test", family: "known" },
        about: "An extended test of the sign, or of the only bit that can be set, is a shift.",
        on: |op| matches!(op, Op::Cast(CastOp::ZExt | CastOp::SExt)),
        find: extend_bit_test,
    },
];

fn is_icmp(op: Op) -> bool {
    matches!(op, Op::ICmp(_))
}

fn parts(inst: &Inst) -> Attempt<(IntPredicate, Value, Value)> {
    match (inst.op, &inst.operands[..]) {
        (Op::ICmp(predicate), &[a, b]) => Ok((predicate, a, b)),
        _ => Err(Refused),
    }
}

fn compare_known(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, bits) = (c.cx.body(), c.bits(id).without_branches());
    let (predicate, a, b) = parts(&body[id])?;
    let (name, left, right) = (body.show(id), body.show(a), body.show(b));
    let decided = |outcome: bool| c.draft(id).gives(splat(body[id].ty, outcome.into()));
    let (is_equality, is_ne) = (predicate.signedness().is_none(), predicate == IntPredicate::Ne);
    if is_equality && b.constant().is_some_and(Const::is_zero) {
        c.cx.require(format_args!("{left} is never {right}"), c.bits(id).is_non_zero(a))?;
        return decided(is_ne)
            .because(format_args!("{left} is never {right}, so {name} is {is_ne}."));
    }
    let (x, y) = (c.ask_known(bits, a)?, c.ask_known(bits, b)?);
    let differing = x.xor(y).one;
    if is_equality && differing != 0 {
        let bit = differing.trailing_zeros();
        return decided(is_ne).because(format_args!(
            "{left} and {right} always differ in bit {bit}, so {name} is {is_ne}."
        ));
    }
    let (x, y) = (bits.range_given(a, x), bits.range_given(b, y));
    let claim = format_args!("the ranges decide it: {left} is {x}, against {y}");
    let outcome = c.cx.require_some(claim, x.decide(predicate, y))?;
    decided(outcome)
        .because(format_args!("{left} is {x}, and is compared with {y}, so {name} is {outcome}."))
}

fn compare_implied(c: &Combiner, id: InstId) -> Attempt<Change> {
    let body = c.cx.body();
    let (predicate, a, b) = parts(&body[id])?;
    let outcome =
        c.cx.require_some("an earlier condition decides it", c.bits(id).implied(predicate, a, b))?;
    c.draft(id).gives(splat(body[id].ty, outcome.into())).because(format_args!(
        "A condition on {} that holds here makes {} {outcome}.",
        body.show(a),
        body.show(id)
    ))
}

fn select_known_condition(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, operands) = (c.cx.body(), &c.cx.body()[id].operands);
    let outcome = c.bits(id).outcome(operands[0]).ok_or(Refused)?;
    let arm = operands[if outcome { 1 } else { 2 }];
    c.draft(id).gives(arm).because(format_args!(
        "{} is known to be {outcome} here, so {} is {}.",
        body.show(operands[0]),
        body.show(id),
        body.show(arm)
    ))
}

fn flip_strictness(c: &Combiner, id: InstId) -> Attempt<Change> {
    use IntPredicate::*;
    let body = c.cx.body();
    let (predicate, _, bound) = parts(&body[id])?;
    let (strict, sign, step) = match predicate {
        Ule => (Ult, Unsigned, 1),
        Sle => (Slt, Signed, 1),
        Uge => (Ugt, Unsigned, -1),
        Sge => (Sgt, Signed, -1),
        _ => return Err(Refused),
    };
    let lanes = members(bound).ok_or(Refused)?;
    // An undef lane might be the limit, so it takes the value of a lane that is not.
    let safe = lanes.iter().find_map(|it| it.as_int()).ok_or(Refused)?;
    let moved = |lane: &Const| {
        let is_open = matches!(lane.kind, ConstKind::Undef | ConstKind::Poison);
        let value = if is_open { safe } else { lane.as_int()? };
        let limit =
            if step > 0 { Int::max(value.width(), sign) } else { Int::min(value.width(), sign) };
        if *value != limit {
            Some(Const::int(value + &Int::signed(value.width(), step)))
        } else {
            None
        }
    };
    let lanes = c.cx.require_some("no lane is at the limit", lanes.iter().map(moved).collect())?;
    let new = Const::aggregate(c.module, body.type_of(bound), lanes);
    let strictly = |it: &mut Inst| {
        (it.op, it.flags, it.operands[1]) = (Op::ICmp(strict), Flags::empty(), new.into())
    };
    c.draft(id).modify(id, strictly).because(format_args!(
        "{predicate} {} is {strict} {}, and strict compares are canonical.",
        body.show(bound),
        body.show(new)
    ))
}

fn compare_to_equality(c: &Combiner, id: InstId) -> Attempt<Change> {
    let body = c.cx.body();
    let (predicate, value, bound) = parts(&body[id])?;
    let sign = predicate.signedness().ok_or(Refused)?;
    let constant = uniform(bound).ok_or(Refused)?;
    let users = || c.users_of(id).iter().map(|&it| body[it].op);
    // A branch on the sign is cheaper than one on equality, and a select may be a minimum.
    if users().any(|op| {
        op == Op::Select || (op == Op::Br && sign_bit_check(predicate, constant).is_some())
    }) {
        return Err(Refused);
    }
    let range = c.bits(id).range(value).ok_or(Refused)?;
    let constant = constant.to_u128().ok_or(Refused)?;
    let only =
        |predicate| Some(range.given(predicate, constant).ends(sign)).filter(|it| it.0 == it.1);
    let (test, (single, _)) = match (only(predicate), only(predicate.inverse())) {
        _ if range
            .decide(predicate, Range::wrapping(range.width, constant, constant))
            .is_some() =>
        {
            return Err(Refused);
        }
        (Some(passing), _) => (IntPredicate::Eq, passing),
        (_, Some(failing)) => (IntPredicate::Ne, failing),
        _ => return Err(Refused),
    };
    let single = splat(body.type_of(value), single);
    c.draft(id).becomes(Inst::new(Op::ICmp(test), body[id].ty, [value, single])).because(
        format_args!(
            "{} is {range} here, so only {} {} the test.",
            body.show(value),
            body.show(single),
            if test == IntPredicate::Eq { "passes" } else { "fails" }
        ),
    )
}

fn compare_one_bit(c: &Combiner, id: InstId) -> Attempt<Change> {
    let body = c.cx.body();
    let (predicate, value, bound) = parts(&body[id])?;
    let bit = uniform(bound)
        .filter(|it| it.is_power_of_two() && it.width() > 1 && predicate.signedness().is_none());
    let bit = bit.and_then(Int::to_u128).ok_or(Refused)?;
    let (shown, bit_shown) = (body.show(value), body.show(bound));
    let known = c.ask_known(c.bits(id).without_branches(), value)?;
    c.cx.require(format_args!("{shown} is 0 or {bit_shown}"), known.possible() == bit)?;
    let test = Inst::new(
        Op::ICmp(predicate.inverse()),
        body[id].ty,
        [value, splat(body.type_of(value), 0)],
    );
    c.draft(id)
        .becomes(test)
        .because(format_args!("{shown} is 0 or {bit_shown}, so a test against 0 tells which."))
}

fn compare_same_sign(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, bits) = (c.cx.body(), c.bits(id).without_branches());
    let (predicate, a, b) = parts(&body[id])?;
    if predicate.signedness().ok_or(Refused)? == Unsigned
        && body[id].flags.contains(Flags::SAMESIGN)
    {
        return Err(Refused);
    }
    let shared = c.ask_known(bits, a)?.either(c.ask_known(bits, b)?);
    let (a, b) = (body.show(a), body.show(b));
    c.cx.require(
        format_args!("{a} and {b} have the same sign"),
        shared.fixed() & shared.sign_bit() != 0,
    )?;
    let unsigned = predicate.with_signedness(Unsigned);
    c.draft(id).modify(id, |it| (it.op, it.flags) = (Op::ICmp(unsigned), Flags::SAMESIGN)).because(
        format_args!("{a} and {b} have the same sign, so the compare is `samesign {unsigned}`."),
    )
}

/// The one bit of its operand that a compare reads, and whether it is true when that is set.
fn tested_bit(c: &Combiner, id: InstId, compare: &Inst) -> Attempt<(u32, bool)> {
    let (predicate, value, bound) = parts(compare)?;
    let constant = uniform(bound).filter(|it| it.width() <= 128).ok_or(Refused)?;
    if let Some(if_set) = sign_bit_check(predicate, constant) {
        c.cx.test("the compare only checks the sign bit", true);
        return Ok((constant.width() - 1, if_set));
    }
    if !constant.is_zero() || predicate.signedness().is_some() {
        return Err(Refused);
    }
    let possible = c.ask_known(c.bits(id), value)?.possible();
    let claim = format_args!("only one bit of {} can be set", c.show(value));
    c.cx.require(claim, possible.is_power_of_two())?;
    Ok((possible.trailing_zeros(), predicate == IntPredicate::Ne))
}

fn extend_bit_test(c: &Combiner, id: InstId) -> Attempt<Change> {
    use BinaryOp::*;
    let (body, inst) = (c.cx.body(), c.inst(id));
    let compare = body.def(inst.operands[0]).ok_or(Refused)?;
    let (bit, if_set) = tested_bit(c, id, compare)?;
    let (value, sign) =
        (compare.operands[0], if inst.op == Op::Cast(CastOp::SExt) { Signed } else { Unsigned });
    let ty = body.type_of(value);
    let top = ty.int_width().ok_or(Refused)? - 1;
    let pays = match sign {
        _ if bit == top => if_set,
        Signed => c.single_use(inst.operands[0]).is_some(),
        Unsigned => inst.ty.int_width() != Some(bit + 1) && (if_set || bit == 0 || ty == inst.ty),
    };
    c.cx.require("shifting is no more work", pays)?;
    let steps = match (sign, if_set) {
        (Unsigned, _) => [(LShr, bit.into()), (Xor, (!if_set).into())],
        (Signed, true) => [(Shl, (top - bit).into()), (AShr, top.into())],
        (Signed, false) => [(LShr, bit.into()), (Add, low_mask(top + 1))],
    };
    let mut draft = c.draft(id);
    let needed = steps.into_iter().filter(|&(_, by)| by != 0);
    let result = needed.fold(value, |it, (op, by)| draft.insert(binary(op, ty, it, splat(ty, by))));
    let result = resized(&mut draft, result, ty, inst.ty, sign);
    draft.gives(result).because(format_args!(
        "{} only tests bit {bit} of {}, so shifting that bit gives {}.",
        body.show(inst.operands[0]),
        body.show(value),
        body.show(id)
    ))
}

fn resized(draft: &mut Draft, value: Value, from: Type, to: Type, sign: Signedness) -> Value {
    match from.int_width().cmp(&to.int_width()) {
        std::cmp::Ordering::Less => draft.insert(cast(extension(sign), value, to)),
        std::cmp::Ordering::Equal => value,
        std::cmp::Ordering::Greater => draft.insert(cast(CastOp::Trunc, value, to)),
    }
}
