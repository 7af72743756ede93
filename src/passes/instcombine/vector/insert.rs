//! `insertelement`: chains are put in order, and become shuffles where they only move lanes.

use super::super::Combiner;
use super::super::change::{Change, Fold};
use super::{
    Insertion, Mask, Shuffle, insertion, is_poison, is_undef_or_poison, lane_number, length,
    members, poison,
};
use crate::body::InstId;
use crate::ir::{CastOp, Const, Inst, Op, Type, Value};
use crate::walk::{Attempt, Refused, Rule};

pub const FOLDS: &[Fold] = &[
    Fold {
        rule: Rule { name: "insert-nothing", family: "vector" },
        about: "Inserting poison, or what a lane holds, changes nothing.",
        on: |op| op == Op::InsertElement,
        find: insert_nothing,
    },
    Fold {
        rule: Rule { name: "order-insertions", family: "vector" },
        about: "Insertions go constants first, then by lane.",
        on: |op| op == Op::InsertElement,
        find: order_insertions,
    },
    Fold {
        rule: Rule { name: "insert-before-casting", family: "vector" },
        about: "Where scalar and vector are cast alike, the result is cast instead.",
        on: |op| op == Op::InsertElement,
        find: insert_before_casting,
    },
    Fold {
        rule: Rule { name: "insertions-to-shuffle", family: "vector" },
        about: "Insertions of extracted lanes are a shuffle.",
        on: |op| op == Op::InsertElement,
        find: insertions_to_shuffle,
    },
    Fold {
        rule: Rule { name: "insert-constants", family: "vector" },
        about: "Constants that are inserted or blended in are one blend.",
        on: |op| op == Op::InsertElement,
        find: insert_constants,
    },
    Fold {
        rule: Rule { name: "insertions-to-splat", family: "vector" },
        about: "Insertions of one value are a broadcast.",
        on: |op| op == Op::InsertElement,
        find: insertions_to_splat,
    },
    Fold {
        rule: Rule { name: "insert-into-shuffle", family: "vector" },
        about: "A shuffle takes the inserted value itself, where its source has it.",
        on: |op| op == Op::InsertElement,
        find: insert_into_shuffle,
    },
];

/// The vector that a scalar was extracted from, and its lane there.
fn extracted(c: &Combiner, scalar: Value) -> Option<(Value, usize)> {
    let inst = c.cx.body().def(scalar).filter(|it| it.op == Op::ExtractElement)?;
    let count = length(c.type_of(inst.operands[0]))?;
    Some((inst.operands[0], lane_number(inst.operands[1]).filter(|&it| it < count)?))
}

/// A chain of insertions is folded once, from its end.
fn chain_end(c: &Combiner, id: InstId) -> Attempt<(Insertion, usize)> {
    let body = c.cx.body();
    let goes_on = c.users_of(id).only().is_some_and(|it| body[it].op == Op::InsertElement);
    if goes_on {
        return Err(Refused);
    }
    Insertion::of(c, id.into()).zip(length(body[id].ty)).ok_or(Refused)
}

fn insert_nothing(c: &Combiner, id: InstId) -> Attempt<Change> {
    let body = c.cx.body();
    let &[base, scalar, index] = &body[id].operands[..] else { return Err(Refused) };
    let is_there = base.constant().and_then(Const::uniform).map(Value::from) == Some(scalar)
        || body
            .def(scalar)
            .is_some_and(|it| it.op == Op::ExtractElement && it.operands[..] == [base, index]);
    let may_be_there =
        is_poison(scalar) || (is_undef_or_poison(scalar) && c.bits(id).is_well_defined(base));
    if !is_there && !may_be_there {
        return Err(Refused);
    }
    let (shown, scalar, index) = (body.show(base), body.show(scalar), body.show(index));
    c.draft(id)
        .gives(base)
        .because(format_args!("What lane {index} of {shown} holds will do for {scalar}."))
}

fn order_insertions(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, outer) = (c.cx.body(), Insertion::of(c, id.into()).ok_or(Refused)?);
    let inner = c.single_use(outer.base).and(Insertion::of(c, outer.base)).ok_or(Refused)?;
    let goes_first = inner.scalar.constant().is_none()
        && inner.lane != outer.lane
        && (outer.lane < inner.lane || outer.scalar.constant().is_some());
    if !goes_first {
        return Err(Refused);
    }
    let (mut draft, ty) = (c.draft(id), body[id].ty);
    let first = draft.insert(insertion(inner.base, ty, outer.scalar, outer.lane));
    draft.becomes(insertion(first, ty, inner.scalar, inner.lane)).because(format_args!(
        "Lanes {} and {} can be written in either order, and constants and low lanes go first.",
        outer.lane, inner.lane
    ))
}

fn insert_before_casting(c: &Combiner, id: InstId) -> Attempt<Change> {
    use CastOp::*;
    let (body, ty) = (c.cx.body(), c.cx.body()[id].ty);
    let &[base, scalar, index] = &body[id].operands[..] else { return Err(Refused) };
    let cast =
        body.def(scalar).filter(|it| matches!(it.op, Op::Cast(BitCast | ZExt | SExt | FpExt)));
    let (op, source) = cast.map(|it| (it.op, it.operands[0])).ok_or(Refused)?;
    let lane = body.type_of(source);
    let is_plain = !lane.is_vector() && (lane.int_width().is_some() || lane.float_kind().is_some());
    if !is_plain {
        return Err(Refused);
    }
    let from = ty.with_scalar(lane);
    let (is_bitcast, frees_scalar) = (op == Op::Cast(BitCast), c.single_use(scalar).is_some());
    let vector = match (base, body.def(base)) {
        (Value::Const(it), _) if is_undef_or_poison(base) && is_bitcast && frees_scalar => {
            Const::of(from, it.kind.clone()).into()
        }
        (_, Some(it)) if it.op == op && body.type_of(it.operands[0]) == from => {
            let pays = c.single_use(base).is_some() || (is_bitcast && frees_scalar);
            c.cx.require("a cast has no other use", pays)?;
            it.operands[0]
        }
        _ => return Err(Refused),
    };
    let mut draft = c.draft(id);
    let inserted = draft.insert(Inst::new(Op::InsertElement, from, [vector, source, index]));
    draft.becomes(Inst::new(op, ty, [inserted])).because(format_args!(
        "{} can be inserted as it is, with one `{}` of the whole vector after.",
        body.show(source),
        op.mnemonic()
    ))
}

/// Where each lane comes from, for as far as a chain only inserts lanes of `sources`. With it
/// comes the vector that holds the lanes that are left.
fn gather(
    c: &Combiner,
    mut vector: Value,
    sources: &[Value],
) -> (Vec<Option<(Value, usize)>>, Value) {
    let mut origins = vec![None; length(c.type_of(vector)).unwrap_or(0)];
    while let Some(step) = Insertion::of(c, vector)
        && let Some(origin) = extracted(c, step.scalar).filter(|it| sources.contains(&it.0))
    {
        origins[step.lane].get_or_insert(origin);
        vector = step.base;
    }
    (origins, vector)
}

fn insertions_to_shuffle(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, (last, count)) = (c.cx.body(), chain_end(c, id)?);
    let (right, _) = extracted(c, last.scalar).ok_or(Refused)?;
    let (ty, from) = (body[id].ty, body.type_of(right));
    let (origins, rest) = gather(c, id.into(), &[right]);
    let other = Insertion::of(c, rest).and_then(|it| extracted(c, it.scalar));
    let left = other.map(|it| it.0).filter(|&it| body.type_of(it) == from).unwrap_or(poison(from));
    let (all, base) = gather(c, id.into(), &[left, right]);
    let is_whole = is_poison(base) || [left, right].contains(&base) || !all.contains(&None);
    let (origins, left, base) = if is_whole { (all, left, base) } else { (origins, rest, rest) };

    let (mut draft, mut sources) = (c.draft(id), [left, right]);
    let from = if is_whole { from } else { ty };
    let own = length(body.type_of(right)).ok_or(Refused)?;
    if body.type_of(right) != from {
        c.cx.require(format_args!("{} is no longer than {ty}", body.show(right)), own < count)?;
        let padded = (0..count).map(|lane| if lane < own { Some(lane) } else { None }).collect();
        sources[1] = draft.insert(Shuffle::unary(right, body.type_of(right), padded).inst(c));
    }
    let pick = |(lane, origin): (usize, Option<(Value, usize)>)| {
        let (source, lane) = match origin {
            Some(origin) => origin,
            None if base == left || base == right => (base, lane),
            None => return None,
        };
        Some(if source == right { lane + length(from)? } else { lane })
    };
    let mask = origins.into_iter().enumerate().map(pick).collect();
    draft.becomes(Shuffle::new(sources, from, mask).inst(c)).because(format_args!(
        "{} only moves lanes of {} into place, which one shuffle can do.",
        body.show(id),
        body.show(right)
    ))
}

fn insert_constants(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (outer, ty) = (Insertion::of(c, id.into()).ok_or(Refused)?, c.cx.body()[id].ty);
    let (count, constant) = length(ty).zip(outer.scalar.constant()).ok_or(Refused)?;
    c.single_use(outer.base).ok_or(Refused)?;
    let (source, mut mask, mut lanes) = match Insertion::of(c, outer.base) {
        Some(inner) => {
            let mut lanes = vec![Const::poison(ty.scalar()); count];
            lanes[inner.lane] = inner.scalar.constant().ok_or(Refused)?;
            let pick = |lane| Some(if lane == inner.lane { lane + count } else { lane });
            (inner.base, (0..count).map(pick).collect(), lanes)
        }
        None => {
            let blend = Shuffle::of(c, outer.base).filter(Shuffle::is_blend).ok_or(Refused)?;
            (blend.sources[0], blend.mask, members(blend.sources[1]).ok_or(Refused)?)
        }
    };
    (lanes[outer.lane], mask[outer.lane]) = (constant, Some(outer.lane + count));
    let constants = Const::aggregate(c.module, ty, lanes);
    c.draft(id)
        .becomes(Shuffle::new([source, constants.into()], ty, mask).inst(c))
        .because(format_args!("One shuffle puts all these constants into {}.", c.show(source)))
}

fn insertions_to_splat(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, (last, count)) = (c.cx.body(), chain_end(c, id)?);
    let (mut mask, mut first): (Mask, _) = (vec![None; count], (Value::from(id), last));
    mask[last.lane] = Some(0);
    while let Some(step) = Insertion::of(c, first.1.base).filter(|it| it.scalar == last.scalar)
        && (step.lane == 0 || c.single_use(first.1.base).is_some())
    {
        mask[step.lane] = Some(0);
        first = (first.1.base, step);
    }
    let is_whole = is_poison(first.1.base) || !mask.contains(&None);
    if !is_whole || mask.iter().flatten().count() <= 1 {
        return Err(Refused);
    }
    let (mut draft, ty): (_, Type) = (c.draft(id), body[id].ty);
    let seed = match first.1.lane {
        0 => first.0,
        _ => draft.insert(insertion(poison(ty), ty, last.scalar, 0)),
    };
    draft.becomes(Shuffle::unary(seed, ty, mask).inst(c)).because(format_args!(
        "{} goes into every lane that has a value, so it is a broadcast.",
        body.show(last.scalar)
    ))
}

fn insert_into_shuffle(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, step) = (c.cx.body(), Insertion::of(c, id.into()).ok_or(Refused)?);
    let mut shuffle = Shuffle::of(c, step.base).ok_or(Refused)?;
    let source = shuffle.sources[0];
    let seed = Insertion::of(c, source).filter(|it| it.lane == 0 && it.scalar == step.scalar);
    let pick = match shuffle.splat_lane() {
        Some(0) if seed.is_some() => 0,
        _ if shuffle.is_prefix() && extracted(c, step.scalar) == Some((source, step.lane)) => {
            step.lane
        }
        _ => return Err(Refused),
    };
    shuffle.mask[step.lane] = Some(pick);
    c.draft(id).becomes(shuffle.inst(c)).because(format_args!(
        "{} is lane {pick} of {}, so the shuffle can take it from there.",
        body.show(step.scalar),
        body.show(source)
    ))
}
