//! Bit casts between vectors and scalars that only get at one lane.

use super::super::Combiner;
use super::super::change::{Change, Draft, Fold};
use super::{Insertion, Shuffle, extraction, index, insertion, lane_number, length, poison};
use crate::analysis::bits::uniform;
use crate::body::InstId;
use crate::ir::{BinaryOp, CastOp, Const, Inst, Int, Op, Type, Value};
use crate::walk::{Attempt, Refused, Rule};

const BITCAST: Op = Op::Cast(CastOp::BitCast);

pub const FOLDS: &[Fold] = &[
    Fold {
        rule: Rule { name: "bitcast-to-extraction", family: "vector" },
        about: "A scalar that is cast from whole lanes of a vector is an extraction.",
        on: |op| op == BITCAST,
        find: bitcast_to_extraction,
    },
    Fold {
        rule: Rule { name: "bitcast-to-insertion", family: "vector" },
        about: "A scalar that is cast to a vector of one such lane is an insertion.",
        on: |op| op == BITCAST,
        find: bitcast_to_insertion,
    },
    Fold {
        rule: Rule { name: "trunc-to-extraction", family: "vector" },
        about: "Cutting a lane's worth out of a vector that was cast to an integer is an extraction.",
        on: |op| op == Op::Cast(CastOp::Trunc),
        find: trunc_to_extraction,
    },
    Fold {
        rule: Rule { name: "extract-from-scalar", family: "vector" },
        about: "A lane of a cast that lies within one scalar is a part of that scalar.",
        on: |op| op == Op::ExtractElement,
        find: extract_from_scalar,
    },
];

/// The width of an integer or float that is no vector.
fn scalar_width(ty: Type) -> Option<usize> {
    let width = ty.int_width().or(ty.float_kind().map(|it| it.width()));
    if ty.is_vector() { None } else { width.map(|it| it as usize) }
}

fn recast(draft: &mut Draft, value: Value, from: Type, to: Type) -> Value {
    if from == to { value } else { draft.insert(Inst::new(BITCAST, to, [value])) }
}

/// The subject becomes lane `lane` of `vector`, read as `count` lanes of the subject's type.
fn extract_as(
    c: &Combiner,
    id: InstId,
    vector: Value,
    count: usize,
    lane: usize,
) -> Attempt<Change> {
    let (body, mut draft) = (c.cx.body(), c.draft(id));
    let ty = Type::vector(body[id].ty, count as u32);
    let cast = recast(&mut draft, vector, body.type_of(vector), ty);
    draft.becomes(extraction(cast, ty, index(lane))).because(format_args!(
        "{} is lane {lane} of {}, read as {ty}.",
        body.show(id),
        body.show(vector)
    ))
}

fn bitcast_to_extraction(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, source) = (c.cx.body(), c.cx.body()[id].operands[0]);
    scalar_width(body[id].ty).ok_or(Refused)?;
    if body.type_of(source).lanes() == Some(1) {
        return extract_as(c, id, source, 1, 0);
    }
    let slice = Shuffle::of(c, source).filter(Shuffle::is_unary).ok_or(Refused)?;
    let (first, size) = (slice.mask[0].ok_or(Refused)?, slice.mask.len());
    let is_run = (0..size).all(|lane| slice.mask[lane] == Some(first + lane));
    let is_aligned = size < slice.count && slice.count % size == 0 && first % size == 0;
    if !is_run || !is_aligned || first >= slice.count {
        return Err(Refused);
    }
    extract_as(c, id, slice.sources[0], slice.count / size, first / size)
}

fn bitcast_to_insertion(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, ty, source) = (c.cx.body(), c.cx.body()[id].ty, c.cx.body()[id].operands[0]);
    if ty.lanes() != Some(1) || body.type_of(source) != ty.scalar() {
        return Err(Refused);
    }
    c.draft(id).becomes(insertion(poison(ty), ty, source, 0)).because(format_args!(
        "{} is the only lane of {}.",
        body.show(source),
        body.show(id)
    ))
}

/// Turns the position of a part, counted from the lowest bits, into its lane, and back.
fn by_significance(c: &Combiner, part: usize, count: usize) -> Attempt<usize> {
    let is_big_endian =
        c.cx.require_some("the byte order is known", c.module.layout.is_big_endian())?;
    Ok(if is_big_endian { count - 1 - part } else { part })
}

fn trunc_to_extraction(c: &Combiner, id: InstId) -> Attempt<Change> {
    let body = c.cx.body();
    let top = c.single_use(body[id].operands[0]).ok_or(Refused)?;
    let (whole, shift) = match top.op {
        Op::Binary(BinaryOp::LShr) => {
            body.def(top.operands[0]).zip(uniform(top.operands[1]).and_then(Int::to_shift))
        }
        _ => Some((top, 0)),
    }
    .ok_or(Refused)?;
    let (wide, narrow) = scalar_width(whole.ty).zip(scalar_width(body[id].ty)).ok_or(Refused)?;
    let is_lane = wide % narrow == 0 && (shift as usize).is_multiple_of(narrow);
    if whole.op != BITCAST || !is_lane || !body.type_of(whole.operands[0]).is_vector() {
        return Err(Refused);
    }
    let count = wide / narrow;
    extract_as(c, id, whole.operands[0], count, by_significance(c, shift as usize / narrow, count)?)
}

fn extract_from_scalar(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, inst) = (c.cx.body(), c.inst(id));
    let cast = body.def(inst.operands[0]).filter(|it| it.op == BITCAST).ok_or(Refused)?;
    let (lane, count) = lane_number(inst.operands[1]).zip(length(cast.ty)).ok_or(Refused)?;
    let (source, narrow) = (cast.operands[0], scalar_width(inst.ty).ok_or(Refused)?);
    let step = Insertion::of(c, source);
    let scalar = step.map_or(source, |it| it.scalar);
    let (ty, is_alone) = (body.type_of(scalar), c.single_use(inst.operands[0]).is_some());
    let wide = scalar_width(ty).filter(|it| it % narrow == 0 && lane < count).ok_or(Refused)?;
    let parts = wide / narrow;
    if lane / parts != step.map_or(0, |it| it.lane) {
        return Err(Refused);
    }
    let shift = by_significance(c, lane % parts, parts)? * narrow;
    let floats = [ty, inst.ty].iter().filter(|it| it.int_width().is_none()).count();
    let pays = match step {
        _ if parts == 1 => step.is_some(),
        Some(_) => {
            (shift == 0 || is_alone)
                && (floats == 0 || (floats == 1 && is_alone && c.single_use(source).is_some()))
        }
        None => {
            let is_common = matches!(wide, 8 | 16 | 32)
                || c.module.layout.native_widths.contains(&(wide as u32));
            ty.int_width().is_some() && is_alone && (shift == 0 || is_common)
        }
    };
    c.cx.require("cutting it out of the scalar is no more work", pays)?;

    let mut draft = c.draft(id);
    let (whole, part) = (Type::int(wide as u32), Type::int(narrow as u32));
    let result = match parts {
        1 => recast(&mut draft, scalar, ty, inst.ty),
        _ => {
            let mut bits = recast(&mut draft, scalar, ty, whole);
            if shift != 0 {
                let by = Const::int(Int::new(wide as u32, shift as u128)).into();
                bits = draft.insert(Inst::new(Op::Binary(BinaryOp::LShr), whole, [bits, by]));
            }
            let cut = draft.insert(Inst::new(Op::Cast(CastOp::Trunc), part, [bits]));
            recast(&mut draft, cut, part, inst.ty)
        }
    };
    draft.gives(result).because(format_args!(
        "Lane {lane} of {} is the {narrow} bits of {} from bit {shift} up.",
        body.show(inst.operands[0]),
        body.show(scalar)
    ))
}
