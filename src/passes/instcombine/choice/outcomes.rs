//! Values that depend on only a few cases are worked out for each, and then rebuilt.

use std::cmp::Ordering;

use super::super::Combiner;
use super::super::change::{Change, Fold};
use super::super::rule::{Predicate, Range, intrinsic_call};
use super::condition::Compare;
use super::simplify::is_lanewise;
use super::{inputs, splat, truth};
use crate::analysis::bits::uniform;
use crate::body::InstId;
use crate::ir::Signedness::{self, Signed, Unsigned};
use crate::ir::{
    BinaryOp, CastOp, Const, FloatPredicate, Inst, Int, IntPredicate, Intrinsic, Op, Type, Value,
};
use crate::walk::{Attempt, Refused, Rule};

pub const FOLDS: &[Fold] = &[
    Fold {
        rule: Rule { name: "three-way-compare", family: "relate" },
        about: "A value that is -1, 0 or 1 by the order of two others is `scmp` or `ucmp`.",
        on: |op| matches!(op, Op::Select | Op::Binary(BinaryOp::Add | BinaryOp::Sub)),
        find: three_way_compare,
    },
    Fold {
        rule: Rule { name: "compare-of-order", family: "relate" },
        about: "A compare that depends only on the order of two values compares those.",
        on: |op| matches!(op, Op::ICmp(_)),
        find: compare_of_order,
    },
    Fold {
        rule: Rule { name: "compare-of-two-bits", family: "boolean" },
        about: "A compare that depends only on two conditions is logic on those.",
        on: |op| matches!(op, Op::ICmp(_)),
        find: compare_of_two_bits,
    },
    Fold {
        rule: Rule { name: "compare-before-converting", family: "fcmp" },
        about: "An integer that is converted only to be compared with a constant is compared itself.",
        on: |op| matches!(op, Op::FCmp(_)),
        find: compare_before_converting,
    },
];

const MAX_DEPTH: u32 = 4;

/// The constant that `value` is, given those of the values that `leaf` knows.
fn evaluate(
    c: &Combiner,
    value: Value,
    depth: u32,
    leaf: &impl Fn(Value) -> Option<Value>,
) -> Option<Value> {
    if let Some(known) = uniform(value).map(|_| value).or_else(|| leaf(value)) {
        return Some(known);
    }
    let inst =
        c.cx.body()
            .def(value)
            .filter(|it| depth > 0 && it.callee().is_none() && is_lanewise(c, it))?;
    let operands = inst.operands.iter().map(|&it| evaluate(c, it, depth - 1, leaf));
    c.exactly(&Inst::new(inst.op, inst.ty, operands.collect::<Option<Vec<_>>>()?))
}

fn three_way_sign(inst: &Inst) -> Option<Signedness> {
    match inst.intrinsic()? {
        Intrinsic::Scmp => Some(Signed),
        Intrinsic::Ucmp => Some(Unsigned),
        _ => None,
    }
}

/// Two values, and what an instruction is where the first is less, equal and greater.
struct ByOrder {
    pair: [Value; 2],
    sign: Signedness,
    values: [&'static Int; 3],
}

impl ByOrder {
    fn of(c: &Combiner, id: InstId) -> Option<ByOrder> {
        let mut pairs = Vec::new();
        inputs(c.inst(id)).iter().for_each(|&it| compared_pairs(c, it, MAX_DEPTH - 1, &mut pairs));
        let is_followed =
            |pair: &[Value; 2]| pair.iter().all(|&it| c.bits(id).implies_poison(it, id.into()));
        let tries = pairs.into_iter().flat_map(|pair| [(pair, Signed), (pair, Unsigned)]);
        let value = |pair, sign, order| {
            uniform(evaluate(c, id.into(), MAX_DEPTH, &|it| given_order(c, it, pair, sign, order))?)
        };
        tries
            .filter_map(|(pair, sign)| {
                let values = [
                    value(pair, sign, Ordering::Less)?,
                    value(pair, sign, Ordering::Equal)?,
                    value(pair, sign, Ordering::Greater)?,
                ];
                Some(ByOrder { pair, sign, values })
            })
            .find(|it| is_followed(&it.pair))
    }
}

/// Gives up at the first operand that can depend on something else.
fn compared_pairs(c: &Combiner, value: Value, depth: u32, pairs: &mut Vec<[Value; 2]>) {
    let Some(inst) = c.cx.body().def(value) else { return };
    if depth == 0 {
        return;
    }
    match inst.op {
        Op::ICmp(_) | Op::Call(_) if inst.callee().is_none() || three_way_sign(inst).is_some() => {
            let is_integer = |&it: &Value| c.type_of(it).int_width().is_some();
            let pair: Option<[Value; 2]> = inputs(inst).try_into().ok();
            pairs.extend(pair.filter(|it| it.iter().all(is_integer)));
        }
        Op::Select | Op::Cast(CastOp::ZExt | CastOp::SExt) | Op::Binary(BinaryOp::Xor) => {
            inst.operands.iter().for_each(|&it| compared_pairs(c, it, depth - 1, pairs));
        }
        _ => {}
    }
}

/// The value of a compare, where `left` and `right` are in this order.
fn given_order(
    c: &Combiner,
    value: Value,
    [left, right]: [Value; 2],
    sign: Signedness,
    order: Ordering,
) -> Option<Value> {
    let inst = c.cx.body().def(value)?;
    if three_way_sign(inst) == Some(sign) && inst.args() == [left, right] {
        return Some(splat(inst.ty, Int::signed(inst.ty.int_width()?, order as i128)));
    }
    let predicate = match order {
        Ordering::Less => IntPredicate::Ult,
        Ordering::Equal => IntPredicate::Eq,
        Ordering::Greater => IntPredicate::Ugt,
    };
    let known = Compare { predicate: Predicate::Int(predicate.with_signedness(sign)), left, right };
    known.implies(Compare::of(c, value, true)?, c).map(|it| truth(inst.ty, it))
}

fn three_way_compare(c: &Combiner, id: InstId) -> Attempt<Change> {
    let ty = c.inst(id).ty;
    ty.int_width().filter(|&it| it > 1).ok_or(Refused)?;
    let ByOrder { pair: [a, b], sign, values } = ByOrder::of(c, id).ok_or(Refused)?;
    let pair = match values.map(Int::to_i64) {
        _ if c.type_of(a).with_scalar(Type::I1) != ty.with_scalar(Type::I1) => return Err(Refused),
        [Some(-1), Some(0), Some(1)] => [a, b],
        [Some(1), Some(0), Some(-1)] => [b, a],
        _ => return Err(Refused),
    };
    let intrinsic = if sign == Signed { Intrinsic::Scmp } else { Intrinsic::Ucmp };
    let call = intrinsic_call(
        c.module,
        intrinsic,
        &[ty, c.type_of(a)],
        ty,
        &pair.map(|it| (c.type_of(it), it)),
    );
    let [a, b] = pair.map(|it| c.show(it));
    c.draft(id).becomes(call.ok_or(Refused)?).because(format_args!(
        "{} is -1, 0 or 1 as {a} is below, equal to or above {b}.",
        c.show(id)
    ))
}

fn compare_of_order(c: &Combiner, id: InstId) -> Attempt<Change> {
    let ty = c.inst(id).ty;
    let ByOrder { pair, sign, values } = ByOrder::of(c, id).ok_or(Refused)?;
    if c.type_of(pair[0]).with_scalar(Type::I1) != ty {
        return Err(Refused);
    }
    let outcomes = values.iter().zip([4, 1, 2]).filter(|it| it.0.is_one()).map(|it| it.1).sum();
    let order = Predicate::Int(IntPredicate::Ult.with_signedness(sign));
    let draft = match order.with_outcomes(order, outcomes) {
        Some(predicate) => c.draft(id).becomes(Inst::new(predicate.op(), ty, pair)),
        None => c.draft(id).gives(truth(ty, outcomes != 0)),
    };
    let [a, b] = pair.map(|it| c.show(it));
    draft.because(format_args!("{} depends only on the order of {a} and {b}.", c.show(id)))
}

fn compare_of_two_bits(c: &Combiner, id: InstId) -> Attempt<Change> {
    use BinaryOp::*;
    let inst = c.inst(id);
    let both =
        c.cx.body()
            .def(inst.operands[0])
            .filter(|it| matches!(it.op, Op::Binary(_)))
            .ok_or(Refused)?;
    let condition = |value| {
        let choice = c.cx.body().def(value)?;
        let is_choice = matches!(choice.op, Op::Select | Op::Cast(CastOp::ZExt | CastOp::SExt));
        choice.operands.first().copied().filter(|&it| is_choice && c.type_of(it) == inst.ty)
    };
    let (a, b) = condition(both.operands[0]).zip(condition(both.operands[1])).ok_or(Refused)?;
    let mut table = 0u8;
    for row in 0..4 {
        let leaf = |it| {
            [b, a].iter().position(|&bit| bit == it).map(|at| truth(inst.ty, row >> at & 1 == 1))
        };
        let outcome = evaluate(c, id.into(), MAX_DEPTH, &leaf).and_then(uniform).ok_or(Refused)?;
        table |= u8::from(outcome.is_one()) << row;
    }
    let needs_not = !matches!(
        table,
        0b0000 | 0b1111 | 0b1100 | 0b1010 | 0b1000 | 0b1110 | 0b0110 | 0b0011 | 0b0101
    );
    c.cx.require("the logic is no more work", !needs_not || c.is_used_once(inst.operands[0]))?;

    let (mut draft, all) = (c.draft(id), truth(inst.ty, true));
    let mut apply = |op, x, y| draft.insert(Inst::new(Op::Binary(op), inst.ty, [x, y]));
    let result = match table {
        0b0000 | 0b1111 => truth(inst.ty, table != 0),
        0b1100 => a,
        0b1010 => b,
        0b0011 => apply(Xor, a, all),
        0b0101 => apply(Xor, b, all),
        0b0010 | 0b1011 => {
            let not = apply(Xor, a, all);
            apply(if table == 0b0010 { And } else { Or }, not, b)
        }
        0b0100 | 0b1101 => {
            let not = apply(Xor, b, all);
            apply(if table == 0b0100 { And } else { Or }, a, not)
        }
        _ => {
            let op = match table {
                0b1000 | 0b0111 => And,
                0b1110 | 0b0001 => Or,
                _ => Xor,
            };
            let plain = apply(op, a, b);
            if needs_not { apply(Xor, plain, all) } else { plain }
        }
    };
    let [name, a, b] = [id.into(), a, b].map(|it| c.show(it));
    draft.gives(result).because(format_args!("{name} depends only on {a} and {b}."))
}

fn compare_before_converting(c: &Combiner, id: InstId) -> Attempt<Change> {
    let inst = c.inst(id);
    let (conversion, bound) =
        c.cx.body()
            .def(inst.operands[0])
            .zip(inst.operands[1].constant().and_then(Const::uniform))
            .ok_or(Refused)?;
    let sign = match conversion.op {
        Op::Cast(CastOp::SiToFp) => Signed,
        Op::Cast(CastOp::UiToFp) => Unsigned,
        _ => return Err(Refused),
    };
    let (value, ty) = (conversion.operands[0], c.type_of(conversion.operands[0]));
    let width = ty.int_width().filter(|&it| it <= 128).ok_or(Refused)?;
    let (least, most) = (Int::min(width, sign), Int::max(width, sign));
    let passes = |predicate, number: &Int| {
        let float = c.folder.apply(conversion.op, bound.ty, &[Const::int(number.clone())])?;
        Some(c.folder.apply(Op::FCmp(predicate), Type::I1, &[float, bound])?.as_int()?.is_one())
    };
    // Converting keeps the order, so the integers that come out too low are the lowest ones.
    let lowest = |predicate| {
        if !passes(predicate, &least)? {
            return Some(Range::between(least.clone(), &most).outside());
        }
        let mut last = least.clone();
        for bit in (0..width).rev() {
            let further = &last + &Int::one(width).shl(bit);
            last = if passes(predicate, &further)? { further } else { last };
        }
        Some(Range::between(least.clone(), &last))
    };
    let is_number = passes(FloatPredicate::Ord, &least) == Some(true);
    let (below, up_to) =
        lowest(FloatPredicate::Olt).zip(lowest(FloatPredicate::Ole)).ok_or(Refused)?;
    if !is_number {
        return Err(Refused);
    }
    let equal = up_to.both(&below.outside()).ok_or(Refused)?;
    c.cx.require(
        "no two integers round to the constant",
        equal.is_empty() || equal.size().is_one(),
    )?;
    let outcomes = Predicate::of(inst.op).ok_or(Refused)?.outcomes();
    let range = match outcomes & 7 {
        1 | 6 => equal,
        4 | 3 => below,
        5 | 2 => up_to,
        _ => Range::between(least, &most).outside(),
    };
    let (predicate, _, limit) = if outcomes & 2 == 0 { range } else { range.outside() }.test();
    c.draft(id).becomes(Inst::new(Op::ICmp(predicate), inst.ty, [value, splat(ty, limit)])).because(
        format_args!(
            "Converting {} keeps its order, so it can be compared as an integer.",
            c.show(value)
        ),
    )
}
