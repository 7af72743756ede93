//! The canonical form of `getelementptr`: one index each, and constants as byte offsets, last.

use super::Combiner;
use super::query::{cast, int_of, is_zero, number};
use super::{Change, Fold};
use crate::analysis::memory::{Address, MAX_CHAIN};
use crate::body::InstId;
use crate::ir::{BinaryOp, CastOp, Const, ConstKind, Flags, Op, Signedness, Type, TypeKind, Value};

pub const CONSTANT: Fold = fold!(
    "gep",
    "constant-address",
    |_| true,
    fold_constant_address,
    "A constant address is written as one byte offset from its base."
);

pub const FOLDS: &[Fold] = &[
    CONSTANT,
    fold!(
        "gep",
        "gep-of-nothing",
        is_gep,
        drop_zero_offset,
        "A getelementptr that adds no bytes is its base."
    ),
    fold!(
        "gep",
        "gep-to-bytes",
        is_gep,
        to_byte_offset,
        "Constant indices become one offset in bytes."
    ),
    fold!(
        "gep",
        "gep-index-width",
        is_gep,
        widen_indices,
        "Indices get the width of the pointer's arithmetic."
    ),
    fold!(
        "gep",
        "gep-expand",
        is_gep,
        expand,
        "Scaling is spelled out where it can merge with other constants."
    ),
    fold!(
        "gep",
        "gep-trailing-zero",
        is_gep,
        drop_trailing_zero,
        "A last index of 0 adds nothing."
    ),
    fold!(
        "gep",
        "gep-leading-zero",
        is_gep,
        drop_leading_zero,
        "Indexing an array in place is stepping over its elements."
    ),
    fold!(
        "gep",
        "gep-split",
        is_gep,
        split,
        "Each index that moves the pointer gets a getelementptr of its own."
    ),
    fold!(
        "gep",
        "gep-gather-constants",
        is_gep,
        gather_constants,
        "Constant offsets on both sides of variable ones are added up."
    ),
    fold!("gep", "gep-merge", is_gep, merge, "Two constant offsets in a row are one."),
    fold!(
        "gep",
        "gep-index-constant",
        is_gep,
        merge_index_constant,
        "A constant in the index joins the constant offset of the base."
    ),
    fold!(
        "gep",
        "gep-exact-index",
        is_gep,
        undo_division,
        "An index that was divided by the stride is a byte offset."
    ),
    fold!(
        "gep",
        "gep-flags",
        is_gep,
        infer_flags,
        "A getelementptr gets the flags that are sure to hold."
    ),
    fold!("gep", "gep-of-sum", is_gep, split_sum, "An index that is a sum becomes two steps."),
    fold!(
        "gep",
        "gep-of-select",
        is_gep,
        into_select,
        "A constant offset from a choice of constants is a choice of constants."
    ),
];

fn is_gep(op: Op) -> bool {
    matches!(op, Op::GetElementPtr(_))
}

/// With typed pointers, another element type would need casts around it, so the form stays.
fn reshapable(c: &Combiner, id: InstId) -> Option<Address> {
    c.memory().address(id.into()).filter(|_| !c.module.dialect.typed_pointers)
}

fn fold_constant_address(c: &Combiner, id: InstId) -> Option<Change> {
    let inst = c.inst(id);
    if matches!(inst.op, Op::GetElementPtr(_))
        && inst.operands.iter().all(|it| it.constant().is_some())
    {
        let address = c.constant_address(id.into())?;
        return c.draft(id).gives(address).explain(format_args!(
            "{} is a fixed place: {}.",
            c.show(id),
            c.show(address)
        ));
    }
    let expressions = inst
        .operands
        .iter()
        .filter(|it| it.constant().is_some_and(|it| matches!(it.kind, ConstKind::Expr(_))));
    let (old, new) = expressions
        .filter_map(|&old| Some((old, Value::from(c.constant_address(old)?))))
        .find(|(old, new)| old != new)?;
    c.draft(id).modify(id, |inst| inst.replace_operand(old, new)).explain(format_args!(
        "The address {} is {}.",
        c.show(old),
        c.show(new)
    ))
}

fn drop_zero_offset(c: &Combiner, id: InstId) -> Option<Change> {
    let (&base, indices) = c.inst(id).operands.split_first()?;
    let adds_nothing = indices.iter().all(|&it| is_zero(it))
        || c.memory().address(id.into())?.constant_offset()? == 0;
    (adds_nothing && c.type_of(base) == c.inst(id).ty).then_some(())?;
    c.draft(id).gives(base).explain(format_args!(
        "{} adds 0 bytes to {}.",
        c.show(id),
        c.show(base)
    ))
}

fn to_byte_offset(c: &Combiner, id: InstId) -> Option<Change> {
    let address = reshapable(c, id).filter(|it| it.element != Type::I8)?;
    let (base, offset) = (address.base(), address.constant_offset()?);
    c.draft(id).becomes(address.bytes_from(base, offset, address.flags)).explain(format_args!(
        "Every index into {} is constant: {} is {offset} bytes from {}.",
        address.element,
        c.show(id),
        c.show(base)
    ))
}

fn widen_indices(c: &Combiner, id: InstId) -> Option<Change> {
    let inst = c.inst(id);
    let Op::GetElementPtr(mut ty) = inst.op else { return None };
    let wanted = c.memory().index_type(inst.ty)?;
    let (mut draft, mut operands) = (c.draft(id), inst.operands.clone());
    for (position, index) in operands.iter_mut().enumerate().skip(1) {
        let is_field = position > 1 && c.module.fields(ty).is_some();
        if position > 1 {
            ty = c.module.indexed_type(ty, *index)?;
        }
        let (from, to) = (c.type_of(*index).int_width()?, wanted.int_width()?);
        *index = match int_of(*index) {
            _ if is_field || from == to => continue,
            Some(value) => Const::int(value.resize(to, Signedness::Signed)).into(),
            None => draft.insert(cast(
                if from < to { CastOp::SExt } else { CastOp::Trunc },
                *index,
                wanted,
            )),
        };
    }
    (operands != inst.operands).then_some(())?;
    draft.modify(id, |inst| inst.operands = operands).explain(format_args!(
        "Addresses are worked out in {wanted}, so the indices of {} are converted to it.",
        c.show(id)
    ))
}

fn expand(c: &Combiner, id: InstId) -> Option<Change> {
    let address = reshapable(c, id).filter(|it| it.element != Type::I8)?;
    let is_scaled = |index| {
        c.is_used_once(index)
            && c.cx.body().def(index).is_some_and(|it| {
                matches!(it.op, Op::Binary(BinaryOp::Mul | BinaryOp::Shl))
                    && int_of(it.operands[1]).is_some()
            })
    };
    let can_merge = match address.indices() {
        &[index] => is_scaled(index),
        indices => {
            indices.iter().any(|&it| int_of(it).is_some_and(|it| !it.is_zero()))
                && c.memory().address(address.base())?.constant_offset().is_some()
        }
    };
    let mut draft = can_merge.then(|| c.draft(id))?;
    let offset = address.emit_offset(&mut draft);
    draft.becomes(address.like(Type::I8, address.flags, address.base(), &[offset])).explain(format_args!(
        "With the offset of {} spelled out in bytes, its constants can merge with those before it.", c.show(id)))
}

fn drop_trailing_zero(c: &Combiner, id: InstId) -> Option<Change> {
    reshapable(c, id).filter(|it| matches!(it.indices(), &[_, .., last] if is_zero(last)))?;
    c.draft(id).modify(id, |inst| _ = inst.operands.pop()).explain(format_args!(
        "A first member starts where the whole does, so {} needs no last index.",
        c.show(id)
    ))
}

fn drop_leading_zero(c: &Combiner, id: InstId) -> Option<Change> {
    let address = reshapable(c, id)?;
    let (&first, rest) = address.indices().split_first()?;
    let TypeKind::Array { element, .. } = *address.element else { return None };
    (is_zero(first) && !rest.is_empty()).then_some(())?;
    c.draft(id).becomes(address.like(element, address.flags, address.base(), rest)).explain(
        format_args!(
            "The array starts at {}, so indexing it is stepping over {element} from there.",
            c.show(address.base())
        ),
    )
}

fn split(c: &Combiner, id: InstId) -> Option<Change> {
    let address = reshapable(c, id)?;
    let at = 1 + usize::from(is_zero(*address.indices().first()?));
    let (front, back) =
        address.indices().split_at_checked(at).filter(|(_, back)| !back.is_empty())?;
    let inner =
        front[1..].iter().try_fold(address.element, |ty, &it| c.module.indexed_type(ty, it))?;
    let mut draft = c.draft(id);
    let first = draft.insert(address.like(address.element, address.flags, address.base(), front));
    let back = [&[number(address.index_type, 0)], back].concat();
    draft.becomes(address.like(inner, address.flags, first, &back)).explain(format_args!(
        "{} first finds a {inner} and then a place inside it, so it becomes two steps.",
        c.show(id)
    ))
}

/// The flags that survive when offsets are added in another order.
fn reordered(flags: Flags) -> Flags {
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
        let inner = c
            .memory()
            .address(pointer)
            .filter(|_| c.is_used_once(pointer) && between.len() < MAX_CHAIN)?;
        flags = reordered(flags & inner.flags);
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
    let mut draft =
        (sum == 0 || c.is_used_once(index) && c.is_used_once(outer.base())).then(|| c.draft(id))?;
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
    let address = reshapable(c, id).filter(|it| it.element != Type::I8)?;
    let (index, stride) = address.scaled_index()?;
    let division = c.cx.body().def(index).filter(|it| it.flags.contains(Flags::EXACT))?;
    let (bytes, by) = (division.operands[0], int_of(division.operands[1])?);
    let divisor = match division.op {
        Op::Binary(BinaryOp::AShr | BinaryOp::LShr) => 1i64.checked_shl(by.to_shift()?)?,
        _ => by.to_i64()?,
    };
    (divisor == stride).then_some(())?;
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
        (!address.flags.contains(Flags::NUW) && address.indices().iter().all(is_forwards))
            .then_some(())?;
        (Flags::NUW, "has no negative index")
    } else {
        let offset = u64::try_from(address.constant_offset()?).ok()?;
        (offset <= c.memory().object_size(address.base())?)
            .then_some((Flags::INBOUNDS, "stays inside its object"))?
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
            (first, second, reordered(address.flags))
        }
        Some((first, second, _)) => (first, second, Flags::empty()),
        None => {
            let is_signed = |it: &&crate::ir::Inst| {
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
