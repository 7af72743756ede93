//! The folds that move lanes about. Whatever works lane by lane is left to the scalar rules.

pub mod bitcast;
pub mod demanded;
pub mod extract;
pub mod insert;
pub mod operate;
pub mod shuffle;
pub mod shuffled_operation;

use super::Combiner;
use crate::analysis::bits::uniform;
use crate::body::InstId;
use crate::ir::{CastOp, Const, ConstKind, Inst, Int, Op, Type, Value};
use crate::walk::{Attempt, Refused};

/// A set of lanes is a `u128`, and longer vectors are left alone.
const MAX_LANES: u32 = 128;

/// For each lane of a shuffle, the lane that it takes of its two sources in a row, or poison.
type Mask = Vec<Option<usize>>;

fn length(ty: Type) -> Option<usize> {
    ty.lanes().filter(|&it| it <= MAX_LANES).map(|it| it as usize)
}

pub(super) fn members(value: Value) -> Option<Vec<Const>> {
    let constant = value.constant()?;
    (0..length(constant.ty)?).map(|lane| constant.member(lane, constant.ty.scalar())).collect()
}

fn poison(ty: Type) -> Value {
    Const::poison(ty).into()
}

fn is_poison(value: Value) -> bool {
    value.constant().is_some_and(|it| it.kind == ConstKind::Poison)
}

fn is_undef_or_poison(value: Value) -> bool {
    value.constant().is_some_and(|it| matches!(it.kind, ConstKind::Undef | ConstKind::Poison))
}

fn lane_number(index: Value) -> Option<usize> {
    uniform(index)?.to_u64()?.try_into().ok()
}

fn index(lane: usize) -> Value {
    Const::int(Int::new(64, lane as u128)).into()
}

fn extraction(vector: Value, ty: Type, index: Value) -> Inst {
    Inst::new(Op::ExtractElement, ty.scalar(), [vector, index])
}

fn insertion(vector: Value, ty: Type, scalar: Value, lane: usize) -> Inst {
    Inst::new(Op::InsertElement, ty, [vector, scalar, index(lane)])
}

/// Whether each lane of the result comes from the same lane of each operand, and nothing else.
fn works_by_lane(op: Op) -> bool {
    match op {
        Op::Cast(cast) => cast != CastOp::BitCast,
        _ => matches!(op, Op::Binary(_) | Op::FNeg | Op::ICmp(_) | Op::FCmp(_)),
    }
}

/// Poison in any lane of a division may be undefined behaviour.
fn divides(op: Op) -> bool {
    matches!(op, Op::Binary(op) if op.is_division())
}

/// The same operation with the same flags, on other operands.
fn redone(inst: &Inst, ty: Type, operands: impl IntoIterator<Item = Value>) -> Inst {
    Inst { flags: inst.flags, ..Inst::new(inst.op, ty, operands) }
}

/// An `insertelement` into a lane that is known and exists.
#[derive(Clone, Copy)]
struct Insertion {
    base: Value,
    scalar: Value,
    lane: usize,
}

impl Insertion {
    fn of(c: &Combiner, value: Value) -> Option<Insertion> {
        let inst = c.cx.body().def(value).filter(|it| it.op == Op::InsertElement)?;
        let lane = lane_number(inst.operands[2]).filter(|&it| Some(it) < length(inst.ty))?;
        Some(Insertion { base: inst.operands[0], scalar: inst.operands[1], lane })
    }
}

/// A `shufflevector` of fixed length.
#[derive(Clone, PartialEq)]
struct Shuffle {
    sources: [Value; 2],
    /// The type of each source, and its length.
    from: Type,
    count: usize,
    mask: Mask,
}

impl Shuffle {
    fn new(sources: [Value; 2], from: Type, mask: Mask) -> Shuffle {
        Shuffle { sources, from, count: from.lanes().unwrap_or(0) as usize, mask }
    }

    fn unary(source: Value, from: Type, mask: Mask) -> Shuffle {
        Shuffle::new([source, poison(from)], from, mask)
    }

    fn of(c: &Combiner, value: Value) -> Option<Shuffle> {
        let inst = c.cx.body().def(value).filter(|it| it.op == Op::ShuffleVector)?;
        let from = Some(c.type_of(inst.operands[0])).filter(|&it| length(it).is_some())?;
        let mask = members(inst.operands[2])?.into_iter().map(|it| lane_number(it.into()));
        Some(Shuffle::new([inst.operands[0], inst.operands[1]], from, mask.collect()))
    }

    fn at(c: &Combiner, id: InstId) -> Attempt<Shuffle> {
        Shuffle::of(c, id.into()).ok_or(Refused)
    }

    fn ty(&self) -> Type {
        Type::vector(self.from.scalar(), self.mask.len() as u32)
    }

    fn inst(&self, c: &Combiner) -> Inst {
        let pick = |it: &Option<usize>| {
            it.map_or(Const::poison(Type::I32), |lane| Const::int(Int::new(32, lane as u128)))
        };
        let picks = self.mask.iter().map(pick).collect();
        let mask = Const::aggregate(c.module, self.ty().with_scalar(Type::I32), picks);
        Inst::new(Op::ShuffleVector, self.ty(), [self.sources[0], self.sources[1], mask.into()])
    }

    /// Each lane of the result that is not poison, with the lane that it takes.
    fn picks(&self) -> impl Iterator<Item = (usize, usize)> {
        self.mask.iter().enumerate().filter_map(|(lane, &pick)| Some((lane, pick?)))
    }

    /// The source that a pick falls in, and its lane there.
    fn origin(&self, pick: usize) -> (Value, usize) {
        (self.sources[usize::from(pick >= self.count)], pick % self.count)
    }

    fn remapped(&self, sources: [Value; 2], map: impl Fn(usize) -> Option<usize>) -> Shuffle {
        Shuffle::new(sources, self.from, self.mask.iter().map(|it| it.and_then(&map)).collect())
    }

    fn commuted(&self) -> Shuffle {
        let [first, second] = self.sources;
        self.remapped([second, first], |pick| Some((pick + self.count) % (2 * self.count)))
    }

    fn is_unary(&self) -> bool {
        is_poison(self.sources[1])
    }

    fn keeps_length(&self) -> bool {
        self.mask.len() == self.count
    }

    /// Whether it only cuts its first source short, or pads it with poison.
    fn is_prefix(&self) -> bool {
        self.picks().all(|(lane, pick)| lane == pick && pick < self.count)
    }

    /// Whether no lane moves, and it only chooses between the sources.
    fn is_blend(&self) -> bool {
        self.keeps_length() && self.picks().all(|(lane, pick)| pick % self.count == lane)
    }

    /// The one lane that it takes, if it takes only one.
    fn splat_lane(&self) -> Option<usize> {
        let (_, first) = self.picks().next()?;
        if self.picks().all(|(_, pick)| pick == first) { Some(first) } else { None }
    }
}
