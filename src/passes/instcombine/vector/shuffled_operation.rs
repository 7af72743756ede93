//! A shuffle of the result of an operation, which can often be done on its operands instead.

use super::super::Combiner;
use super::super::change::{Change, Draft, Fold};
use super::operate::{safe_lane, source_and_mask};
use super::{Insertion, Mask, Shuffle, divides, insertion, members, poison, redone, works_by_lane};
use crate::body::InstId;
use crate::ir::{BinaryOp, CastOp, Const, Flags, Inst, Int, Op, Type, Value};
use crate::walk::{Attempt, Refused, Rule};

pub const FOLDS: &[Fold] = &[
    Fold {
        rule: Rule { name: "splat-once", family: "vector" },
        about: "Under a broadcast of lane 0, an operand need not be one too.",
        on: |op| op == Op::ShuffleVector,
        find: splat_once,
    },
    Fold {
        rule: Rule { name: "shuffle-before-operating", family: "vector" },
        about: "A shuffle of two like casts or negations is done first.",
        on: |op| op == Op::ShuffleVector,
        find: shuffle_before_operating,
    },
    Fold {
        rule: Rule { name: "blend-constants", family: "vector" },
        about: "A blend of one operation with two constants blends the constants.",
        on: |op| op == Op::ShuffleVector,
        find: blend_constants,
    },
    Fold {
        rule: Rule { name: "narrow-select", family: "vector" },
        about: "A select on a padded condition that is cut short again is done short.",
        on: |op| op == Op::ShuffleVector,
        find: narrow_select,
    },
    Fold {
        rule: Rule { name: "evaluate-shuffled", family: "vector" },
        about: "An expression of insertions and constants is built in shuffled order.",
        on: |op| op == Op::ShuffleVector,
        find: evaluate_shuffled,
    },
];

const MAX_DEPTH: u32 = 5;

fn splat_once(c: &Combiner, id: InstId) -> Attempt<Change> {
    let body = c.cx.body();
    let broadcast = |value: Value| {
        let (source, mask) = source_and_mask(c, value)?;
        if mask.constant()?.is_zero() || Shuffle::of(c, value)?.splat_lane() == Some(0) {
            Some(source)
        } else {
            None
        }
    };
    let source = broadcast(id.into()).ok_or(Refused)?;
    let inst = c.single_use(source).filter(|it| matches!(it.op, Op::Binary(_)) && !divides(it.op));
    let inst = inst.ok_or(Refused)?;
    let seed = |side: usize| {
        Some((side, broadcast(inst.operands[side]).filter(|&it| body.type_of(it) == inst.ty)?))
    };
    let (side, seed) = seed(0).or_else(|| seed(1)).ok_or(Refused)?;
    let mut new = redone(inst, inst.ty, inst.operands.iter().copied());
    new.operands[side] = seed;
    let mut draft = c.draft(id);
    let new = draft.insert(new);
    draft.modify(id, |it| it.operands[0] = new).because(format_args!(
        "Only lane 0 of {} is read, so {} need not be broadcast for it.",
        body.show(source),
        body.show(seed)
    ))
}

fn shuffle_before_operating(c: &Combiner, id: InstId) -> Attempt<Change> {
    use CastOp::*;
    let (body, shuffle) = (c.cx.body(), Shuffle::at(c, id)?);
    let first = body.def(shuffle.sources[0]).filter(|it| matches!(it.op, Op::FNeg | Op::Cast(_)));
    let first = first.ok_or(Refused)?;
    let from = body.type_of(first.operands[0]);
    let (other, flags) = match body.def(shuffle.sources[1]) {
        Some(it) if it.op == first.op && body.type_of(it.operands[0]) == from => {
            (it.operands[0], it.flags & first.flags)
        }
        _ if shuffle.is_unary() => (poison(from), first.flags),
        _ => return Err(Refused),
    };
    let bits = |ty: Type| c.module.layout.bit_width(ty.scalar());
    let pays = match first.op {
        Op::FNeg => true,
        Op::Cast(BitCast) => from.lanes() == shuffle.from.lanes() && shuffle.keeps_length(),
        Op::Cast(_) if shuffle.is_unary() => {
            shuffle.mask.len() < shuffle.count
                && shuffle.is_prefix()
                && bits(from) < bits(shuffle.from)
        }
        Op::Cast(FpToSi | FpToUi | SiToFp | UiToFp) => {
            shuffle.mask.len() <= shuffle.count && bits(from) <= bits(shuffle.from)
        }
        _ => false,
    };
    if !pays || shuffle.sources.iter().all(|&it| c.single_use(it).is_none()) {
        return Err(Refused);
    }
    let mut draft = c.draft(id);
    let early = draft.insert(Shuffle::new([first.operands[0], other], from, shuffle.mask).inst(c));
    draft.becomes(Inst { flags, ..Inst::new(first.op, body[id].ty, [early]) }).because(
        format_args!(
            "The {} works lane by lane, so it can be done once, after the shuffle.",
            first.op.mnemonic()
        ),
    )
}

/// The constant that makes `op` give its left operand, where that is an integer.
fn identity(op: BinaryOp, ty: Type) -> Option<Const> {
    use BinaryOp::*;
    let number = match op {
        Add | Or | Xor | Shl | LShr | AShr => 0,
        Mul | UDiv | SDiv => 1,
        And => -1,
        _ => return None,
    };
    Some(Const::splat(ty, Const::int(Int::signed(ty.int_width()?, number))))
}

/// One source of a blend, as an operation on a variable and a constant.
struct Blended {
    variable: Value,
    constants: Vec<Const>,
    flags: Flags,
}

fn blend_constants(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, ty) = (c.cx.body(), c.cx.body()[id].ty);
    let blend =
        Shuffle::of(c, id.into()).filter(|it| it.is_blend() && !it.is_unary()).ok_or(Refused)?;
    let with_constant = |value: Value| {
        let inst = body.def(value).filter(|it| matches!(it.op, Op::Binary(_)))?;
        Some((inst, inst.operands.iter().position(|it| it.constant().is_some())?))
    };
    let (model, side) = blend.sources.into_iter().find_map(with_constant).ok_or(Refused)?;
    let (Op::Binary(op), variable) = (model.op, model.operands[1 - side]) else {
        return Err(Refused);
    };
    let parts = |value: Value| match with_constant(value) {
        _ if value == variable && side == 1 => Some(Blended {
            variable,
            constants: members(identity(op, ty)?.into())?,
            flags: model.flags,
        }),
        Some((it, at)) if it.op == model.op && at == side => Some(Blended {
            variable: it.operands[1 - side],
            constants: members(it.operands[side])?,
            flags: it.flags,
        }),
        _ => None,
    };
    let (first, second) = parts(blend.sources[0]).zip(parts(blend.sources[1])).ok_or(Refused)?;
    // A poison lane must not reach a division.
    let has_gap = blend.mask.contains(&None);
    let frees_one = blend.sources.iter().any(|&it| c.single_use(it).is_some());
    if first.variable != second.variable && !(frees_one && !(has_gap && op.is_division())) {
        return Err(Refused);
    }
    let lane = |(lane, pick): (usize, &Option<usize>)| match *pick {
        Some(pick) if pick < blend.count => first.constants[lane],
        Some(_) => second.constants[lane],
        None if op.is_division() && side == 0 => Const::zero(ty.scalar()),
        None => safe_lane(model.op, ty.scalar()),
    };
    let constant =
        Const::aggregate(c.module, ty, blend.mask.iter().enumerate().map(lane).collect());
    let mut draft = c.draft(id);
    let mut operands = [Value::from(constant); 2];
    operands[1 - side] = match first.variable == second.variable {
        true => first.variable,
        false => {
            draft.insert(Shuffle { sources: [first.variable, second.variable], ..blend }.inst(c))
        }
    };
    draft
        .becomes(Inst { flags: first.flags & second.flags, ..Inst::new(model.op, ty, operands) })
        .because(format_args!(
            "Both sources are a `{op}`, so one with {} gives each lane.",
            body.show(constant)
        ))
}

fn narrow_select(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, cut) = (c.cx.body(), Shuffle::at(c, id)?);
    let select = c.single_use(cut.sources[0]).filter(|it| it.op == Op::Select && cut.is_prefix());
    let select = select.ok_or(Refused)?;
    let padded = c.single_use(select.operands[0]).and(Shuffle::of(c, select.operands[0]));
    let is_undone =
        |it: &Shuffle| it.count == cut.mask.len() && it.count < cut.count && it.is_prefix();
    let condition = padded.filter(is_undone).ok_or(Refused)?.sources[0];
    let mut draft = c.draft(id);
    let [yes, no] = [1, 2].map(|arm| {
        draft.insert(Shuffle::unary(select.operands[arm], cut.from, cut.mask.clone()).inst(c))
    });
    draft.becomes(redone(select, body[id].ty, [condition, yes, no])).because(format_args!(
        "Only the lanes that {} decides are kept, so the arms are cut short instead.",
        body.show(condition)
    ))
}

fn can_reorder(c: &Combiner, value: Value, mask: &Mask, depth: u32) -> bool {
    let inst = if depth > 0 { c.single_use(value) } else { None };
    let Some(inst) = inst else {
        return members(value).is_some();
    };
    if let Some(step) = Insertion::of(c, value) {
        return mask.iter().filter(|&&it| it == Some(step.lane)).count() <= 1
            && can_reorder(c, step.base, mask, depth - 1);
    }
    works_by_lane(inst.op)
        && !(divides(inst.op) && mask.contains(&None))
        && inst.ty.lanes() >= Some(mask.len() as u32)
        && inst.operands.iter().all(|&it| can_reorder(c, it, mask, depth - 1))
}

fn reordered(c: &Combiner, draft: &mut Draft, value: Value, mask: &Mask) -> Option<Value> {
    let ty = Type::vector(c.type_of(value).scalar(), mask.len() as u32);
    let Some(inst) = c.cx.body().def(value) else {
        let lanes = members(value)?;
        let pick = |it: &Option<usize>| it.map_or(Const::poison(ty.scalar()), |it| lanes[it]);
        return Some(Const::aggregate(c.module, ty, mask.iter().map(pick).collect()).into());
    };
    if let Some(step) = Insertion::of(c, value) {
        let base = reordered(c, draft, step.base, mask)?;
        let lane = mask.iter().position(|&it| it == Some(step.lane));
        return Some(
            lane.map_or(base, |lane| draft.insert(insertion(base, ty, step.scalar, lane))),
        );
    }
    let operands: Option<Vec<_>> =
        inst.operands.iter().map(|&it| reordered(c, draft, it, mask)).collect();
    Some(draft.insert(redone(inst, ty, operands?)))
}

fn evaluate_shuffled(c: &Combiner, id: InstId) -> Attempt<Change> {
    let Shuffle { sources: [source, _], mask, count, .. } = Shuffle::at(c, id)?;
    let is_unary = mask.iter().all(|&it| it < Some(count));
    if !is_unary || !can_reorder(c, source, &mask, MAX_DEPTH) {
        return Err(Refused);
    }
    let mut draft = c.draft(id);
    let result = reordered(c, &mut draft, source, &mask).ok_or(Refused)?;
    draft.gives(result).because(format_args!(
        "{} is made of insertions and constants, which can go to the right lanes from the start.",
        c.show(source)
    ))
}
