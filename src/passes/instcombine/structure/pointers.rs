//! Comparing and subtracting pointers, and turning them into integers.

use super::Combiner;
use super::query::{binary, cast, is_zero, number};
use super::{Change, Draft, Fold};
use crate::analysis::memory::Address;
use crate::body::InstId;
use crate::ir::{AttrWord, BinaryOp, CastOp, Const, Flags, Inst, Op, Signedness, Type, Value};
use crate::walk::{Refused, Rule};

pub const FOLDS: &[Fold] = &[
    Fold {
        rule: Rule { name: "compare-addresses", family: "pointer" },
        about: "Pointers are compared as they are, not as integers.",
        on: is_compare,
        find: |c, id| compare_addresses(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "gep-is-null", family: "pointer" },
        about: "An inbounds getelementptr is null only if its base is.",
        on: is_compare,
        find: |c, id| compare_base_with_null(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "compare-offsets", family: "pointer" },
        about: "Pointers with one base compare as their offsets do.",
        on: is_compare,
        find: |c, id| compare_offsets(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "subtract-offsets", family: "pointer" },
        about: "Pointers with one base differ as their offsets do.",
        on: |op| op == Op::Binary(BinaryOp::Sub),
        find: |c, id| subtract_offsets(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "pointer-cast-width", family: "pointer" },
        about: "A cast between pointer and integer is made at the pointer's width.",
        on: |op| matches!(op, Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr)),
        find: |c, id| cast_at_pointer_width(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "integer-round-trip", family: "pointer" },
        about: "An integer comes back from a pointer unchanged.",
        on: |op| op == Op::Cast(CastOp::PtrToInt),
        find: |c, id| undo_round_trip(c, id).ok_or(Refused),
    },
];

fn is_compare(op: Op) -> bool {
    matches!(op, Op::ICmp(_))
}

/// The integer type that holds all of a plain pointer.
fn address_type(c: &Combiner, pointer: Type) -> Option<Type> {
    let (space, layout) = (pointer.address_space()?, &c.module.layout);
    let is_plain = !layout.non_integral_spaces.contains(&space);
    let width = layout.pointer(space)?.width;
    c.memory().index_type(pointer).filter(|it| is_plain && it.int_width() == Some(width))
}

/// The pointer of which `value` holds every bit.
fn pointer_in(c: &Combiner, value: Value) -> Option<Value> {
    let inst = c.made_by(value, Op::Cast(CastOp::PtrToInt))?;
    if address_type(c, c.type_of(inst.operands[0]))? != inst.ty {
        return None;
    }
    Some(inst.operands[0])
}

fn compare_addresses(c: &Combiner, id: InstId) -> Option<Change> {
    let inst = c.inst(id);
    let left = pointer_in(c, inst.operands[0])?;
    let right = match inst.operands[1] {
        zero if is_zero(zero) => Const::zero(c.type_of(left)).into(),
        right => pointer_in(c, right).filter(|&it| c.type_of(it) == c.type_of(left))?,
    };
    c.draft(id).becomes(Inst::new(inst.op, inst.ty, [left, right])).explain(format_args!(
        "The casts keep every bit, so {} can be compared with {} directly.",
        c.show(left),
        c.show(right)
    ))
}

fn compare_base_with_null(c: &Combiner, id: InstId) -> Option<Change> {
    let inst = c.inst(id);
    if !matches!(inst.op, Op::ICmp(it) if it.signedness().is_none() && is_zero(inst.operands[1])) {
        return None;
    }
    let address = c
        .memory()
        .address(inst.operands[0])
        .filter(|it| it.flags.contains(Flags::INBOUNDS) && it.ty == Type::PTR)?;
    if c.module.has(c.cx.body().header().attrs, AttrWord::NullPointerIsValid) {
        return None;
    }
    c.draft(id).becomes(Inst::new(inst.op, inst.ty, [address.base(), inst.operands[1]])).explain(
        format_args!(
            "{} stays in the object of {}, so it is null only if that is.",
            c.show(inst.operands[0]),
            c.show(address.base())
        ),
    )
}

/// Two pointers as at most one step each from the same base.
struct Siblings {
    base: Value,
    steps: [Option<Address>; 2],
}

impl Siblings {
    fn of(c: &Combiner, left: Value, right: Value) -> Option<Siblings> {
        let (base, steps) = match (c.memory().address(left), c.memory().address(right)) {
            (Some(a), _) if a.base() == right => (right, [Some(a), None]),
            (_, Some(b)) if b.base() == left => (left, [None, Some(b)]),
            (Some(a), Some(b)) if a.base() == b.base() => (a.base(), [Some(a), Some(b)]),
            _ => return None,
        };
        Some(Siblings { base, steps })
    }

    fn are_inbounds(&self) -> bool {
        self.steps.iter().flatten().all(|it| it.flags.contains(Flags::INBOUNDS))
    }

    fn emit_offsets(&self, draft: &mut Draft, ty: Type) -> [Value; 2] {
        self.steps
            .each_ref()
            .map(|step| step.as_ref().map_or(number(ty, 0), |it| it.emit_offset(draft)))
    }
}

fn compare_offsets(c: &Combiner, id: InstId) -> Option<Change> {
    let inst = c.inst(id);
    let Op::ICmp(predicate) = inst.op else { return None };
    let ty = c.memory().index_type(c.type_of(inst.operands[0]))?;
    let pair = Siblings::of(c, inst.operands[0], inst.operands[1])?;
    if !predicate
        .signedness()
        .is_none_or(|sign| sign == Signedness::Unsigned && pair.are_inbounds())
    {
        return None;
    }
    let mut draft = c.draft(id);
    let offsets = match pair.steps.each_ref().map(|it| it.as_ref()?.scaled_index()) {
        [Some((a, stride)), Some((b, other))] if stride == other && pair.are_inbounds() => [a, b],
        _ => pair.emit_offsets(&mut draft, ty),
    };
    draft
        .becomes(Inst::new(
            Op::ICmp(predicate.with_signedness(Signedness::Signed)),
            inst.ty,
            offsets,
        ))
        .explain(format_args!(
            "Both sides start from {}, so only their offsets need comparing.",
            c.show(pair.base)
        ))
}

fn subtract_offsets(c: &Combiner, id: InstId) -> Option<Change> {
    let inst = c.inst(id);
    let pair = Siblings::of(c, pointer_in(c, inst.operands[0])?, pointer_in(c, inst.operands[1])?)?;
    let mut draft = c.draft(id);
    let offsets = pair.emit_offsets(&mut draft, inst.ty);
    let flags = if pair.are_inbounds() { Flags::NSW } else { Flags::empty() };
    draft.becomes(binary(BinaryOp::Sub, flags, inst.ty, offsets)).explain(format_args!(
        "Both sides start from {}, which cancels and leaves their offsets.",
        c.show(pair.base)
    ))
}

fn cast_at_pointer_width(c: &Combiner, id: InstId) -> Option<Change> {
    let (inst, value) = (c.inst(id), c.inst(id).operands[0]);
    let (pointer, integer) = if inst.ty.is_pointer() {
        (inst.ty, c.type_of(value))
    } else {
        (c.type_of(value), inst.ty)
    };
    let full = address_type(c, pointer).filter(|&it| it != integer)?;
    let resize = |from: Type, to: Type| {
        if from.int_width() < to.int_width() { CastOp::ZExt } else { CastOp::Trunc }
    };
    let (first, second) = match inst.ty.is_pointer() {
        true => (resize(integer, full), CastOp::IntToPtr),
        false => (CastOp::PtrToInt, resize(full, integer)),
    };
    let mut draft = c.draft(id);
    let middle = draft.insert(cast(first, value, full));
    draft.becomes(cast(second, middle, inst.ty)).explain(format_args!(
        "An address is an {full}, so the change of width for {integer} becomes a cast of its own."
    ))
}

fn undo_round_trip(c: &Combiner, id: InstId) -> Option<Change> {
    let value = c.made_by(pointer_in(c, id.into())?, Op::Cast(CastOp::IntToPtr))?.operands[0];
    if c.type_of(value) != c.inst(id).ty {
        return None;
    }
    c.draft(id)
        .gives(value)
        .explain(format_args!("The pointer holds every bit of {}.", c.show(value)))
}
