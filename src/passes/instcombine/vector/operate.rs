//! Operations on shuffled vectors move above the shuffles, so that those meet and merge.

use super::super::Combiner;
use super::super::change::{Change, Fold};
use super::{Shuffle, divides, is_poison, members, poison, redone};
use crate::body::InstId;
use crate::ir::{Const, Flags, Inst, Int, Intrinsic, Op, Type, Value};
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
];

/// What goes in a lane whose result nothing reads. A poison divisor would be undefined behaviour.
pub(super) fn safe_lane(op: Op, ty: Type) -> Const {
    match ty.int_width() {
        Some(width) if divides(op) => Const::int(Int::one(width)),
        _ => Const::poison(ty),
    }
}

/// The lanes that `shuffle` would make into `shuffled`, unless one has to be two things.
fn unshuffled(shuffled: &[Const], shuffle: &Shuffle) -> Option<Vec<Option<Const>>> {
    let mut lanes = vec![None; shuffle.count];
    for (lane, pick) in shuffle.picks().filter(|it| !is_poison(shuffled[it.0].into())) {
        if *lanes.get_mut(pick)?.get_or_insert(shuffled[lane]) != shuffled[lane] {
            return None;
        }
    }
    Some(lanes)
}

fn operate_before_shuffling(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, inst) = (c.cx.body(), c.inst(id));
    let side = usize::from(inst.operands[0].constant().is_some());
    let shuffle = Shuffle::of(c, inst.operands[side]).filter(Shuffle::is_unary).ok_or(Refused)?;
    let constants = members(inst.operands[1 - side]).ok_or(Refused)?;
    let is_compare = !matches!(inst.op, Op::Binary(_));
    let pays = match is_compare {
        true => shuffle.splat_lane().is_some(),
        false => shuffle.count <= shuffle.mask.len(),
    };
    if !pays || c.single_use(inst.operands[side]).is_none() {
        return Err(Refused);
    }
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
pub(super) fn source_and_mask(c: &Combiner, value: Value) -> Option<(Value, Value)> {
    let inst = c.cx.body().def(value).filter(|it| it.op == Op::ShuffleVector)?;
    if !is_poison(inst.operands[1]) {
        return None;
    }
    Some((inst.operands[0], inst.operands[2]))
}

fn shuffle_once(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, inst) = (c.cx.body(), c.inst(id));
    let (left, right) = (inst.operands[0], inst.operands[1]);
    let ((a, mask), (b, other)) =
        source_and_mask(c, left).zip(source_and_mask(c, right)).ok_or(Refused)?;
    let masks = [left, right].map(|it| Shuffle::of(c, it).map(|it| it.mask));
    let are_alike = mask == other || (masks[0].is_some() && masks[0] == masks[1]);
    if !are_alike || body.type_of(a) != body.type_of(b) || divides(inst.op) {
        return Err(Refused);
    }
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
    let (body, inst) = (c.cx.body(), c.inst(id));
    let blend = |side: usize| Shuffle::of(c, inst.operands[side]).filter(Shuffle::is_blend);
    let (left, right) = blend(0).zip(blend(1)).ok_or(Refused)?;
    let [a, b] = left.sources;
    let opposite = Shuffle { sources: [b, a], ..left };
    if right != opposite && right != opposite.commuted() {
        return Err(Refused);
    }
    c.draft(id).becomes(redone(inst, inst.ty, [a, b])).because(format_args!(
        "Each lane meets {} with {} in one order or the other, and the order does not matter.",
        body.show(a),
        body.show(b)
    ))
}

fn reduce_in_any_order(c: &Combiner, id: InstId) -> Attempt<Change> {
    use Intrinsic::*;
    let (body, inst) = (c.cx.body(), c.inst(id));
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
    if !is_unordered || !shuffle.keeps_length() || !permutes() {
        return Err(Refused);
    }
    c.draft(id).modify(id, |it| it.operands[last] = shuffle.sources[0]).because(format_args!(
        "Every lane of {} counts once, and their order makes no difference.",
        body.show(shuffle.sources[0])
    ))
}
