//! One operation moves to the narrow side of a cast.

use super::super::Combiner;
use super::super::change::{Change, Fold};
use super::{binary, cast, extension, flagged, no_wrap};
use crate::analysis::bits::{Overflow, uniform};
use crate::body::InstId;
use crate::ir::Signedness::{self, Signed, Unsigned};
use crate::ir::{BinaryOp, CastOp, Flags, Op, Type, Value};
use crate::walk::{Attempt, Refused, Rule};

pub const FOLDS: &[Fold] = &[
    Fold {
        rule: Rule { name: "operate-before-extending", family: "narrow" },
        about: "An operation on extended values is done first, where that gives the same result.",
        on: |op| matches!(op, Op::Binary(op) if !op.is_float()),
        find: operate_before_extending,
    },
    Fold {
        rule: Rule { name: "truncate-before-operating", family: "narrow" },
        about: "A truncated operation is done narrow where one operand is free to truncate.",
        on: |op| op == Op::Cast(CastOp::Trunc),
        find: truncate_before_operating,
    },
    Fold {
        rule: Rule { name: "extend-lossless-trunc", family: "narrow" },
        about: "Extending a `trunc` that only dropped copies of the sign resizes the original.",
        on: |op| op == Op::Cast(CastOp::SExt),
        find: extend_lossless_trunc,
    },
];

fn extended(c: &Combiner, value: Value) -> Option<(Value, Signedness)> {
    let inst = c.cx.body().def(value)?;
    let sign = [Signed, Unsigned].into_iter().find(|&it| inst.op == Op::Cast(extension(it)))?;
    Some((inst.operands[0], sign))
}

/// The value of type `ty` that extends to `value`.
fn unextended(c: &Combiner, value: Value, ty: Type, sign: Signedness) -> Option<Value> {
    let Value::Const(wide) = value else {
        let (source, found) = extended(c, value)?;
        return if found == sign && c.type_of(source) == ty { Some(source) } else { None };
    };
    let narrow = c.folder.apply(Op::Cast(CastOp::Trunc), ty, &[wide])?;
    if c.folder.apply(Op::Cast(extension(sign)), wide.ty, &[narrow])? != wide {
        return None;
    }
    Some(narrow.into())
}

fn operate_before_extending(c: &Combiner, id: InstId) -> Attempt<Change> {
    use BinaryOp::*;
    let (body, inst) = (c.cx.body(), c.inst(id));
    let (Op::Binary(op), &[left, right]) = (inst.op, &inst.operands[..]) else {
        return Err(Refused);
    };
    let (source, sign) = extended(c, left).or_else(|| extended(c, right)).ok_or(Refused)?;
    let ty = body.type_of(source);
    let (a, b) =
        unextended(c, left, ty, sign).zip(unextended(c, right, ty, sign)).ok_or(Refused)?;
    c.cx.require(
        "an extension has no other use",
        c.single_use(left).or(c.single_use(right)).is_some(),
    )?;
    let is_small_shift = || {
        uniform(b).is_some_and(|it| it.to_shift().is_some())
            && (ty.is_vector() || c.suits_target(inst.ty, ty))
    };
    let flags = match (op, sign) {
        // With a constant, an extended condition is better off as a select.
        _ if ty.scalar() == Type::I1
            && (a.constant().or(b.constant()).is_some() || !matches!(op, And | Or | Xor)) =>
        {
            return Err(Refused);
        }
        (And | Or | Xor, _) | (UDiv | URem, Unsigned) => Flags::empty(),
        (LShr, Unsigned) | (AShr, Signed) if is_small_shift() => Flags::empty(),
        (Add | Sub | Mul, _) => {
            let is_safe = c.bits(id).overflow(op, sign, a, b) == Overflow::Never;
            c.cx.require(format_args!("the {op} never overflows in {ty}"), is_safe)?;
            no_wrap(sign)
        }
        _ => return Err(Refused),
    };
    let mut draft = c.draft(id);
    let narrow = draft.insert(flagged(binary(op, ty, a, b), flags));
    draft.becomes(cast(extension(sign), narrow, inst.ty)).because(format_args!(
        "The {op} of {} and {} is the same in {ty}, so it is done there and extended after.",
        body.show(a),
        body.show(b)
    ))
}

fn truncate_before_operating(c: &Combiner, id: InstId) -> Attempt<Change> {
    use BinaryOp::*;
    let (body, to) = (c.cx.body(), c.cx.body()[id].ty);
    let wide = c.single_use(body[id].operands[0]).ok_or(Refused)?;
    let Op::Binary(op @ (Add | Sub | Mul | And | Or | Xor | Shl)) = wide.op else {
        return Err(Refused);
    };
    let free = |value: Value| match value {
        Value::Const(it) => c.folder.apply(Op::Cast(CastOp::Trunc), to, &[it]).map(Value::from),
        _ => extended(c, value).map(|it| it.0).filter(|&it| body.type_of(it) == to),
    };
    let is_small = |amount| {
        uniform(amount).and_then(|it| it.to_shift()).is_some_and(|it| Some(it) < to.int_width())
    };
    // A shift of a right shift is the usual way to move a field, which is best left whole.
    let moves_field = body.def(wide.operands[0]).is_some_and(|it| {
        matches!(it.op, Op::Binary(LShr | AShr)) && it.operands[1].constant().is_some()
    });
    let applies = match op {
        Shl => is_small(wide.operands[1]) && !moves_field,
        _ => wide.operands.iter().any(|&it| free(it).is_some()),
    };
    if !applies || !to.is_vector() && !c.suits_target(wide.ty, to) {
        return Err(Refused);
    }
    let mut draft = c.draft(id);
    let [a, b] = [0, 1]
        .map(|it| wide.operands[it])
        .map(|it| free(it).unwrap_or_else(|| draft.insert(cast(CastOp::Trunc, it, to))));
    draft.becomes(binary(op, to, a, b)).because(format_args!(
        "The low bits of {} depend only on the low bits of its operands, so it is done in {to}.",
        body.show(body[id].operands[0])
    ))
}

fn extend_lossless_trunc(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, to) = (c.cx.body(), c.cx.body()[id].ty);
    let trunc = body
        .def(body[id].operands[0])
        .filter(|it| it.op == Op::Cast(CastOp::Trunc))
        .ok_or(Refused)?;
    let (source, from) = (trunc.operands[0], body.type_of(trunc.operands[0]));
    let (wide, narrow) = from.int_width().zip(trunc.ty.int_width()).ok_or(Refused)?;
    let (signs, spare) = (c.bits(id).sign_bits(source), wide - narrow);
    let claim = format_args!("{} has over {spare} sign bits ({signs} known)", body.show(source));
    c.cx.require(claim, signs > spare)?;
    let op = if to.int_width() > Some(wide) { CastOp::SExt } else { CastOp::Trunc };
    let draft = if from == to {
        c.draft(id).gives(source)
    } else {
        c.draft(id).becomes(cast(op, source, to))
    };
    draft.because(format_args!(
        "{} always fits in {}, so truncating it lost nothing.",
        body.show(source),
        trunc.ty
    ))
}
