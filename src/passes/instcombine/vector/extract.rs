//! `extractelement`: one lane is fetched from where it was made, or worked out alone.

use super::super::Combiner;
use super::super::change::{Change, Fold};
use super::{
    Insertion, Shuffle, divides, extraction, index, is_undef_or_poison, lane_number, poison,
    redone, works_by_lane,
};
use crate::analysis::bits::uniform;
use crate::body::InstId;
use crate::ir::{Const, Op, Type, Value};
use crate::walk::{Attempt, Refused, Rule};

pub const FOLDS: &[Fold] = &[
    Fold {
        rule: Rule { name: "lane-out-of-range", family: "vector" },
        about: "Reading or writing a lane that the vector lacks gives poison.",
        on: |op| matches!(op, Op::ExtractElement | Op::InsertElement),
        find: lane_out_of_range,
    },
    Fold {
        rule: Rule { name: "extract-known-lane", family: "vector" },
        about: "A lane that was inserted or broadcast is that value.",
        on: |op| op == Op::ExtractElement,
        find: extract_known_lane,
    },
    Fold {
        rule: Rule { name: "lane-index-to-i64", family: "vector" },
        about: "A constant lane number is an `i64`, so that equal ones look alike.",
        on: |op| matches!(op, Op::ExtractElement | Op::InsertElement),
        find: lane_index_to_i64,
    },
    Fold {
        rule: Rule { name: "extract-from-source", family: "vector" },
        about: "A lane that a shuffle or an insertion passes on is read from its source.",
        on: |op| op == Op::ExtractElement,
        find: extract_from_source,
    },
    Fold {
        rule: Rule { name: "scalarize", family: "vector" },
        about: "Where one lane of an operation is read, and an operand's is free, only it is done.",
        on: |op| op == Op::ExtractElement,
        find: scalarize,
    },
];

const MAX_DEPTH: u32 = 6;
/// How many insertions and shuffles a lane is followed through.
const MAX_STEPS: usize = 64;

fn vector_and_index(c: &Combiner, id: InstId) -> (Value, Value) {
    let operands = &c.cx.body()[id].operands;
    (operands[0], operands[operands.len() - 1])
}

fn lane_out_of_range(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, (vector, index)) = (c.cx.body(), vector_and_index(c, id));
    let is_beyond = |count: u32| {
        uniform(index).is_some_and(|it| it.to_u64().is_none_or(|it| it >= count.into()))
    };
    let is_missing =
        is_undef_or_poison(index) || body.type_of(vector).lanes().is_some_and(is_beyond);
    if !is_missing {
        return Err(Refused);
    }
    let (vector, index, name) = (body.show(vector), body.show(index), body.show(id));
    c.draft(id)
        .gives(poison(body[id].ty))
        .because(format_args!("{vector} has no lane {index}, so {name} is poison."))
}

/// One step back towards where a lane was made.
fn passed_on(c: &Combiner, vector: Value, lane: usize) -> Option<(Value, usize)> {
    if let Some(insertion) = Insertion::of(c, vector) {
        return if insertion.lane != lane { Some((insertion.base, lane)) } else { None };
    }
    let shuffle = Shuffle::of(c, vector)?;
    Some(shuffle.mask.get(lane)?.map_or((poison(shuffle.from), 0), |pick| shuffle.origin(pick)))
}

/// The scalar in a lane, if there is one to be had without an extraction.
fn scalar_at(c: &Combiner, vector: Value, index: Value) -> Option<Value> {
    let body = c.cx.body();
    let (vector, index) = match body.def(vector).map(|it| (it.op, &it.operands[..])) {
        Some((Op::InsertElement, &[_, scalar, at])) if at == index => return Some(scalar),
        Some((Op::ShuffleVector, &[source, _, mask])) if mask.constant()?.is_zero() => {
            let first = body.def(source).filter(|it| it.op == Op::InsertElement);
            match first.filter(|it| lane_number(it.operands[2]) == Some(0)) {
                Some(first) => return Some(first.operands[1]),
                None => (vector, index),
            }
        }
        _ => (vector, index),
    };
    let Some(lane) = lane_number(index) else { return Some(vector.constant()?.uniform()?.into()) };
    let trail = std::iter::successors(Some((vector, lane)), |it| passed_on(c, it.0, it.1));
    match trail.take(MAX_STEPS).last()? {
        (Value::Const(it), lane) => it.member(lane, it.ty.scalar()).map(Value::from),
        (source, lane) => Insertion::of(c, source).filter(|it| it.lane == lane).map(|it| it.scalar),
    }
}

fn extract_known_lane(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, (vector, index)) = (c.cx.body(), vector_and_index(c, id));
    let scalar = scalar_at(c, vector, index).ok_or(Refused)?;
    let (vector, index, shown) = (body.show(vector), body.show(index), body.show(scalar));
    c.draft(id).gives(scalar).because(format_args!("Lane {index} of {vector} holds {shown}."))
}

fn lane_index_to_i64(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, (_, old)) = (c.cx.body(), vector_and_index(c, id));
    let lane = lane_number(old).ok_or(Refused)?;
    if body.type_of(old) == Type::I64 {
        return Err(Refused);
    }
    let last = body[id].operands.len() - 1;
    c.draft(id)
        .modify(id, |it| it.operands[last] = index(lane))
        .because(format_args!("Lane {lane} is the same lane as an i64, which is canonical."))
}

fn extract_from_source(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, (vector, at)) = (c.cx.body(), vector_and_index(c, id));
    let broadcast = || {
        let shuffle = Shuffle::of(c, vector)?;
        Some(shuffle.origin(shuffle.splat_lane()?))
    };
    let found = lane_number(at).map_or_else(broadcast, |lane| passed_on(c, vector, lane));
    let (source, lane) = found.ok_or(Refused)?;
    c.draft(id).becomes(extraction(source, body[id].ty, index(lane))).because(format_args!(
        "Lane {} of {} is lane {lane} of {}.",
        body.show(at),
        body.show(vector),
        body.show(source)
    ))
}

/// Whether an extraction from `vector` would fold away, or take the vector's place.
fn is_cheap(c: &Combiner, vector: Value, index: Value, depth: u32) -> bool {
    let is_fixed = uniform(index).is_some();
    let Some(inst) = c.cx.body().def(vector) else {
        return vector.constant().is_some_and(|it| is_fixed || Const::uniform(it).is_some());
    };
    match inst.op {
        Op::InsertElement => is_fixed && uniform(inst.operands[2]).is_some(),
        _ if c.single_use(vector).is_none() || depth == 0 => false,
        Op::Load(_) | Op::FNeg => true,
        Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_) => {
            inst.operands.iter().any(|&it| is_cheap(c, it, index, depth - 1))
        }
        _ => false,
    }
}

fn scalarize(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, (vector, index)) = (c.cx.body(), vector_and_index(c, id));
    let inst = c.single_use(vector).filter(|it| works_by_lane(it.op)).ok_or(Refused)?;
    let pays = matches!(inst.op, Op::Cast(_)) || is_cheap(c, vector, index, MAX_DEPTH);
    c.cx.require("the lane of an operand is free", pays)?;
    if divides(inst.op) {
        c.cx.require("the lane exists", inst.ty.lanes().and(lane_number(index)).is_some())?;
    }
    let mut draft = c.draft(id);
    let lanes =
        inst.operands.iter().map(|&it| draft.insert(extraction(it, body.type_of(it), index)));
    let scalar = redone(inst, body[id].ty, lanes);
    draft.becomes(scalar).because(format_args!(
        "Only lane {} of {} is read, so the {} is done on that lane alone.",
        body.show(index),
        body.show(vector),
        inst.op.mnemonic()
    ))
}
