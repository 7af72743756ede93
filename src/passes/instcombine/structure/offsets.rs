//! The offset of a `getelementptr` in canonical form, and what it shares with those around it.

use super::Combiner;
use super::gep::{is_gep, is_typed_gep, reshapable};
use super::query::{cast, int_of, number};
use super::{Change, Fold};
use crate::analysis::memory::MAX_CHAIN;
use crate::body::InstId;
use crate::ir::{BinaryOp, CastOp, Flags, Inst, Op, Type, Value};
use crate::walk::{Refused, Rule};

pub const FOLDS: &[Fold] = &[
    Fold {
        rule: Rule { name: "gep-gather-constants", family: "gep" },
        about: "Constant offsets on both sides of variable ones are added up.",
        on: is_gep,
        find: |c, id| gather_constants(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "gep-merge", family: "gep" },
        about: "Two constant offsets in a row are one.",
        on: is_gep,
        find: |c, id| merge(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "gep-index-constant", family: "gep" },
        about: "A constant in the index joins the constant offset of the base.",
        on: is_gep,
        find: |c, id| merge_index_constant(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "gep-exact-index", family: "gep" },
        about: "An index that was divided by the stride is a byte offset.",
        on: is_typed_gep,
        find: |c, id| undo_division(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "gep-flags", family: "gep" },
        about: "A getelementptr gets the flags that are sure to hold.",
        on: is_gep,
        find: |c, id| infer_flags(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "gep-of-sum", family: "gep" },
        about: "An index that is a sum becomes two steps.",
        on: is_gep,
        find: |c, id| split_sum(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "gep-of-select", family: "gep" },
        about: "A constant offset from a choice of constants is a choice of constants.",
        on: is_gep,
        find: |c, id| into_select(c, id).ok_or(Refused),
    },
];

/// The flags that survive when offsets are added in another order.
fn kept_in_any_order(flags: Flags) -> Flags {
    if flags.contains(Flags::NUW) {
        flags & !Flags::INBOUNDS | inbounds(flags)
    } else {
        Flags::empty()
    }
}

/// `nusw` alone says nothing about a sum of offsets.
fn inbounds(flags: Flags) -> Flags {
    if flags.contains(Flags::INBOUNDS) { Flags::INBOUNDS } else { Flags::empty() }
}

fn gather_constants(c: &Combiner, id: InstId) -> Option<Change> {
    let outer = reshapable(c, id)?;
    let (offset, mut flags, mut pointer) = (outer.constant_offset()?, outer.flags, outer.base());
    let mut between = Vec::new();
    let (inner, earlier) = loop {
        let inner = c.memory().address(pointer)?;
        if !c.is_used_once(pointer) || between.len() >= MAX_CHAIN {
            return None;
        }
        flags = kept_in_any_order(flags & inner.flags);
        if let Some(earlier) = inner.constant_offset() {
            break (inner, earlier);
        }
        between.push(pointer.inst()?);
        pointer = inner.base();
    };
    let (sum, _) = outer.add(offset, earlier).zip(between.first())?;
    let draft = between.iter().fold(c.draft(id), |draft, &step| {
        draft.modify(step, |inst| {
            inst.flags = flags;
            inst.replace_operand(pointer, inner.base());
        })
    });
    draft.becomes(outer.bytes_from(outer.base(), sum, flags)).explain(format_args!(
        "The {earlier} bytes of {} can be added last, with these {offset}.",
        c.show(pointer)
    ))
}

fn merge(c: &Combiner, id: InstId) -> Option<Change> {
    let outer = reshapable(c, id)?;
    let second = outer.constant_offset()?;
    let inner = c.memory().address(outer.base())?;
    let first = inner.constant_offset()?;
    let (sum, shared) = (outer.add(first, second)?, outer.flags & inner.flags);
    let flags = inbounds(shared) | (shared & Flags::NUW);
    c.draft(id).becomes(outer.bytes_from(inner.base(), sum, flags)).explain(format_args!(
        "{first} bytes from {} and then {second} more is {sum} bytes from it.",
        c.show(inner.base())
    ))
}

/// The two sides of an `add`, or of an `or` that cannot carry, and the ways in which it cannot wrap.
fn sum_of(c: &Combiner, value: Value) -> Option<(Value, Value, Flags)> {
    let inst = c.cx.body().def(value)?;
    let flags = match inst.op {
        Op::Binary(BinaryOp::Add) => inst.flags,
        Op::Binary(BinaryOp::Or) if inst.flags.contains(Flags::DISJOINT) => Flags::NUW | Flags::NSW,
        _ => return None,
    };
    Some((inst.operands[0], inst.operands[1], flags))
}

fn merge_index_constant(c: &Combiner, id: InstId) -> Option<Change> {
    let outer = reshapable(c, id)?;
    let (index, stride) = outer.scaled_index()?;
    let (variable, constant, _) = sum_of(c, index)?;
    let inner = c.memory().address(outer.base())?;
    let sum =
        outer.add(inner.constant_offset()?, int_of(constant)?.to_i64()?.checked_mul(stride)?)?;
    if sum != 0 && !(c.is_used_once(index) && c.is_used_once(outer.base())) {
        return None;
    }
    let mut draft = c.draft(id);
    let base = draft.insert(outer.bytes_from(inner.base(), sum, Flags::empty()));
    draft.becomes(outer.like(outer.element, Flags::empty(), base, &[variable])).explain(
        format_args!(
            "The {} in {} and the offset in {} come to {sum} bytes.",
            c.show(constant),
            c.show(index),
            c.show(outer.base())
        ),
    )
}

fn undo_division(c: &Combiner, id: InstId) -> Option<Change> {
    let address = reshapable(c, id)?;
    let (index, stride) = address.scaled_index()?;
    let division = c.cx.body().def(index).filter(|it| it.flags.contains(Flags::EXACT))?;
    let (bytes, by) = (division.operands[0], int_of(division.operands[1])?);
    let divisor = match division.op {
        Op::Binary(BinaryOp::AShr | BinaryOp::LShr) => 1i64.checked_shl(by.to_shift()?)?,
        _ => by.to_i64()?,
    };
    if divisor != stride {
        return None;
    }
    c.draft(id).becomes(address.like(Type::I8, address.flags, address.base(), &[bytes])).explain(
        format_args!(
            "{} is divided by {stride} exactly, only to be scaled by {stride} again.",
            c.show(bytes)
        ),
    )
}

fn infer_flags(c: &Combiner, id: InstId) -> Option<Change> {
    let address = reshapable(c, id)?;
    let (flag, reason) = if address.flags.contains(Flags::NUSW) {
        let is_forwards = |&index: &Value| c.bits(id).is_non_negative(index);
        if address.flags.contains(Flags::NUW) || !address.indices().iter().all(is_forwards) {
            return None;
        }
        (Flags::NUW, "has no negative index")
    } else {
        let offset = u64::try_from(address.constant_offset()?).ok()?;
        if offset > c.memory().object_size(address.base())? {
            return None;
        }
        (Flags::INBOUNDS, "stays inside its object")
    };
    c.draft(id)
        .modify(id, |inst| inst.flags |= flag)
        .explain(format_args!("{} {reason}, so it is{flag}.", c.show(id)))
}

fn split_sum(c: &Combiner, id: InstId) -> Option<Change> {
    let address = reshapable(c, id)?;
    let (index, _) = address.scaled_index().filter(|&(index, _)| c.is_used_once(index))?;
    let mut draft = c.draft(id);
    let (first, second, flags) = match sum_of(c, index) {
        Some((first, second, flags)) if flags.contains(Flags::NUW) => {
            (first, second, kept_in_any_order(address.flags))
        }
        Some((first, second, _)) => (first, second, Flags::empty()),
        None => {
            let is_signed = |it: &&Inst| {
                it.op == Op::Cast(CastOp::SExt)
                    || it.op == Op::Cast(CastOp::ZExt) && it.flags.contains(Flags::NNEG)
            };
            let narrow = c.cx.body().def(index).filter(is_signed)?.operands[0];
            let (first, second, _) = sum_of(c, narrow)
                .filter(|it| it.2.contains(Flags::NSW) && c.is_used_once(narrow))?;
            let second = number(address.index_type, int_of(second)?.to_i128()?);
            (draft.insert(cast(CastOp::SExt, first, address.index_type)), second, Flags::empty())
        }
    };
    let base = draft.insert(address.like(address.element, flags, address.base(), &[first]));
    draft.becomes(address.like(address.element, flags, base, &[second])).explain(format_args!(
        "{} is a sum, so the pointer can move by one part and then by {}.",
        c.show(index),
        c.show(second)
    ))
}

fn into_select(c: &Combiner, id: InstId) -> Option<Change> {
    let address = reshapable(c, id)?;
    let (offset, select) = (address.constant_offset()?, c.made_by(address.base(), Op::Select)?);
    let mut draft =
        select.operands[1].constant().and(select.operands[2].constant()).map(|_| c.draft(id))?;
    let mut moved = select.clone();
    for arm in &mut moved.operands[1..] {
        *arm = draft.insert(address.bytes_from(*arm, offset, address.flags));
    }
    draft.becomes(moved).explain(format_args!(
        "Both choices of {} are constants, so each can take the {offset} bytes.",
        c.show(address.base())
    ))
}
