//! Operations trade places with shuffles, so that shuffles meet and merge, or are not needed.

use super::super::Combiner;
use super::super::change::{Change, Draft, Fold};
use super::shuffle::fold;
use super::{
    Insertion, Mask, Shuffle, divides, insertion, is_poison, members, poison, redone, works_by_lane,
};
use crate::body::InstId;
use crate::ir::{BinaryOp, CastOp, Const, Flags, Inst, Int, Intrinsic, Op, Type, Value};
use crate::walk::{Attempt, Refused, Rule};

pub const FOLDS: &[Fold] = &[
    Fold {
        rule: Rule { name: "operate-before-shuffling", family: "vector" },
        about: "An operation on one shuffled vector and a constant is done before the shuffle.",
        on: |op| matches!(op, Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_)),
        find: operate_before_shuffling,
    },
    Fold {
        rule: Rule { name: "shuffle-once", family: "vector" },
        about: "An operation on vectors that are shuffled alike is done before the shuffle.",
        on: |op| matches!(op, Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_)),
        find: shuffle_once,
    },
    Fold {
        rule: Rule { name: "opposite-blends", family: "vector" },
        about: "A commutative operation on the two opposite blends of two vectors needs neither.",
        on: |op| matches!(op, Op::Binary(op) if op.is_commutative()),
        find: opposite_blends,
    },
    Fold {
        rule: Rule { name: "reduce-in-any-order", family: "vector" },
        about: "A reduction that takes lanes in any order needs no permutation of them.",
        on: |op| matches!(op, Op::Call(_)),
        find: reduce_in_any_order,
    },
    fold("splat-once", "Under a broadcast of lane 0, an operand need not be one too.", splat_once),
    fold(
        "shuffle-before-operating",
        "A shuffle of two like casts or negations is done first.",
        shuffle_before_operating,
    ),
    fold(
        "blend-constants",
        "A blend of one operation with two constants blends the constants.",
        blend_constants,
    ),
    fold(
        "narrow-select",
        "A select on a padded condition that is cut short again is done short.",
        narrow_select,
    ),
    fold(
        "evaluate-shuffled",
        "An expression of insertions and constants is built in shuffled order.",
        evaluate_shuffled,
    ),
];

const MAX_DEPTH: u32 = 5;

/// What goes in a lane whose result nothing reads. A poison divisor would be undefined behaviour.
fn safe_lane(op: Op, ty: Type) -> Const {
    match ty.int_width() {
        Some(width) if divides(op) => Const::int(Int::one(width)),
        _ => Const::poison(ty),
    }
}

/// The lanes that `shuffle` would make into `shuffled`, unless one has to be two things.
fn unshuffled(shuffled: &[Const], shuffle: &Shuffle) -> Option<Vec<Option<Const>>> {
    let mut lanes = vec![None; shuffle.count];
    for (lane, pick) in shuffle.picks().filter(|it| !is_poison(shuffled[it.0].into())) {
        (*lanes.get_mut(pick)?.get_or_insert(shuffled[lane]) == shuffled[lane]).then_some(())?;
    }
    Some(lanes)
}

fn operate_before_shuffling(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, inst) = (c.cx.body(), &c.cx.body()[id]);
    let side = usize::from(inst.operands[0].constant().is_some());
    let shuffle = Shuffle::of(c, inst.operands[side]).filter(Shuffle::is_unary).ok_or(Refused)?;
    let constants = members(inst.operands[1 - side]).ok_or(Refused)?;
    let is_compare = !matches!(inst.op, Op::Binary(_));
    let pays = match is_compare {
        true => shuffle.splat_lane().is_some(),
        false => shuffle.count <= shuffle.mask.len(),
    };
    c.single_use(inst.operands[side]).filter(|_| pays).ok_or(Refused)?;
    let never_traps =
        |it: &Const| side == 0 && it.as_int().is_some_and(|it| !it.is_zero() && !it.is_all_ones());
    let is_safe = !divides(inst.op) || constants.iter().all(never_traps);
    c.cx.require("it is safe in lanes that the shuffle drops", is_safe)?;
    let lanes =
        c.cx.require_some("the constant can be unshuffled", unshuffled(&constants, &shuffle))?;
    let (source, ty) = (shuffle.sources[0], shuffle.from.with_scalar(inst.ty.scalar()));
    let filler = match lanes.iter().flatten().next() {
        Some(&only) if is_compare => only,
        _ => safe_lane(inst.op, shuffle.from.scalar()),
    };
    let lanes = lanes.into_iter().map(|it| it.unwrap_or(filler)).collect();
    let constant: Value = Const::aggregate(c.module, shuffle.from, lanes).into();
    let operands = if side == 0 { [source, constant] } else { [constant, source] };
    let mut draft = c.draft(id);
    let early = draft.insert(redone(inst, ty, operands));
    draft.becomes(Shuffle::unary(early, ty, shuffle.mask).inst(c)).because(format_args!(
        "The {} works lane by lane, so it can be done on {} with {} and shuffled after.",
        inst.op.mnemonic(),
        body.show(source),
        body.show(constant)
    ))
}

/// The source and mask of a shuffle of one vector, which may be scalable.
fn source_and_mask(c: &Combiner, value: Value) -> Option<(Value, Value)> {
    let inst = c.cx.body().def(value).filter(|it| it.op == Op::ShuffleVector)?;
    is_poison(inst.operands[1]).then(|| (inst.operands[0], inst.operands[2]))
}

fn shuffle_once(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, inst) = (c.cx.body(), &c.cx.body()[id]);
    let (left, right) = (inst.operands[0], inst.operands[1]);
    let ((a, mask), (b, other)) =
        source_and_mask(c, left).zip(source_and_mask(c, right)).ok_or(Refused)?;
    let masks = [left, right].map(|it| Shuffle::of(c, it).map(|it| it.mask));
    let are_alike = mask == other || (masks[0].is_some() && masks[0] == masks[1]);
    (are_alike && body.type_of(a) == body.type_of(b) && !divides(inst.op))
        .then_some(())
        .ok_or(Refused)?;
    let pays = left == right || c.single_use(left).or(c.single_use(right)).is_some();
    c.cx.require("a shuffle has no other use", pays)?;
    let (mut draft, ty) = (c.draft(id), body.type_of(a).with_scalar(inst.ty.scalar()));
    let early = draft.insert(redone(inst, ty, [a, b]));
    draft.becomes(Inst::new(Op::ShuffleVector, inst.ty, [early, poison(ty), mask])).because(
        format_args!(
            "{} and {} are shuffled alike, so it is enough to shuffle their {}.",
            body.show(a),
            body.show(b),
            inst.op.mnemonic()
        ),
    )
}

fn opposite_blends(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, inst) = (c.cx.body(), &c.cx.body()[id]);
    let blend = |side: usize| Shuffle::of(c, inst.operands[side]).filter(Shuffle::is_blend);
    let (left, right) = blend(0).zip(blend(1)).ok_or(Refused)?;
    let [a, b] = left.sources;
    let opposite = Shuffle { sources: [b, a], ..left };
    (right == opposite || right == opposite.commuted()).then_some(()).ok_or(Refused)?;
    c.draft(id).becomes(redone(inst, inst.ty, [a, b])).because(format_args!(
        "Each lane meets {} with {} in one order or the other, and the order does not matter.",
        body.show(a),
        body.show(b)
    ))
}

fn reduce_in_any_order(c: &Combiner, id: InstId) -> Attempt<Change> {
    use Intrinsic::*;
    let (body, inst) = (c.cx.body(), &c.cx.body()[id]);
    let (last, shuffle) = inst
        .args()
        .last()
        .and_then(|&it| Some((inst.args().len() - 1, Shuffle::of(c, it)?)))
        .ok_or(Refused)?;
    let is_unordered = match c.plain_intrinsic(id)? {
        VectorReduceFadd | VectorReduceFmul => inst.flags.contains(Flags::REASSOC),
        VectorReduceAdd | VectorReduceMul | VectorReduceAnd | VectorReduceOr | VectorReduceXor
        | VectorReduceSmax | VectorReduceSmin | VectorReduceUmax | VectorReduceUmin
        | VectorReduceFmax | VectorReduceFmin => true,
        _ => false,
    };
    let permutes = || (0..shuffle.count).all(|lane| shuffle.mask.contains(&Some(lane)));
    (is_unordered && shuffle.keeps_length() && permutes()).then_some(()).ok_or(Refused)?;
    c.draft(id).modify(id, |it| it.operands[last] = shuffle.sources[0]).because(format_args!(
        "Every lane of {} counts once, and their order makes no difference.",
        body.show(shuffle.sources[0])
    ))
}

fn splat_once(c: &Combiner, id: InstId) -> Attempt<Change> {
    let body = c.cx.body();
    let broadcast = |value: Value| {
        let (source, mask) = source_and_mask(c, value)?;
        (mask.constant()?.is_zero() || Shuffle::of(c, value)?.splat_lane() == Some(0))
            .then_some(source)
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
    shuffle.sources.iter().find_map(|&it| c.single_use(it)).filter(|_| pays).ok_or(Refused)?;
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
        _ if value == variable && side == 1 => {
            Some((variable, members(identity(op, ty)?.into())?, model.flags))
        }
        Some((it, at)) if it.op == model.op && at == side => {
            Some((it.operands[1 - side], members(it.operands[side])?, it.flags))
        }
        _ => None,
    };
    let (first, second) = parts(blend.sources[0]).zip(parts(blend.sources[1])).ok_or(Refused)?;
    // A poison lane must not reach a division.
    let has_gap = blend.mask.contains(&None);
    let frees_one = blend.sources.iter().any(|&it| c.single_use(it).is_some());
    (first.0 == second.0 || (frees_one && !(has_gap && op.is_division())))
        .then_some(())
        .ok_or(Refused)?;
    let lane = |(lane, pick): (usize, &Option<usize>)| match *pick {
        Some(pick) => {
            if pick < blend.count {
                first.1[lane]
            } else {
                second.1[lane]
            }
        }
        None if op.is_division() && side == 0 => Const::zero(ty.scalar()),
        None => safe_lane(model.op, ty.scalar()),
    };
    let constant =
        Const::aggregate(c.module, ty, blend.mask.iter().enumerate().map(lane).collect());
    let mut draft = c.draft(id);
    let mut operands = [Value::from(constant); 2];
    operands[1 - side] = match first.0 == second.0 {
        true => first.0,
        false => draft.insert(Shuffle { sources: [first.0, second.0], ..blend }.inst(c)),
    };
    draft.becomes(Inst { flags: first.2 & second.2, ..Inst::new(model.op, ty, operands) }).because(
        format_args!(
            "Both sources are a `{op}`, so one with {} gives each lane.",
            body.show(constant)
        ),
    )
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
    let Some(inst) = c.single_use(value).filter(|_| depth > 0) else {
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
    let ty = Type::vector(c.cx.body().type_of(value).scalar(), mask.len() as u32);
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
    (is_unary && can_reorder(c, source, &mask, MAX_DEPTH)).then_some(()).ok_or(Refused)?;
    let mut draft = c.draft(id);
    let result = reordered(c, &mut draft, source, &mask).ok_or(Refused)?;
    draft.gives(result).because(format_args!(
        "{} is made of insertions and constants, which can go to the right lanes from the start.",
        c.cx.body().show(source)
    ))
}
