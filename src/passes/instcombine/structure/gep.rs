//! The canonical form of `getelementptr`: one index each, and constants as byte offsets, last.

use super::Combiner;
use super::query::{cast, int_of, is_zero, number};
use super::{Change, Fold};
use crate::analysis::memory::Address;
use crate::body::InstId;
use crate::ir::{BinaryOp, CastOp, Const, ConstKind, Op, Signedness, Type, TypeKind, Value};
use crate::walk::{Refused, Rule};

pub const CONSTANT: Fold = Fold {
    rule: Rule { name: "constant-address", family: "gep" },
    about: "A constant address is written as one byte offset from its base.",
    on: |_| true,
    find: |c, id| fold_constant_address(c, id).ok_or(Refused),
};

pub const FOLDS: &[Fold] = &[
    CONSTANT,
    Fold {
        rule: Rule { name: "gep-of-nothing", family: "gep" },
        about: "A getelementptr that adds no bytes is its base.",
        on: is_gep,
        find: |c, id| drop_zero_offset(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "gep-to-bytes", family: "gep" },
        about: "Constant indices become one offset in bytes.",
        on: is_typed_gep,
        find: |c, id| to_byte_offset(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "gep-index-width", family: "gep" },
        about: "Indices get the width of the pointer's arithmetic.",
        on: is_gep,
        find: |c, id| widen_indices(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "gep-expand", family: "gep" },
        about: "Scaling is spelled out where it can merge with other constants.",
        on: is_typed_gep,
        find: |c, id| expand(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "gep-trailing-zero", family: "gep" },
        about: "A last index of 0 adds nothing.",
        on: is_typed_gep,
        find: |c, id| drop_trailing_zero(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "gep-leading-zero", family: "gep" },
        about: "Indexing an array in place is stepping over its elements.",
        on: is_typed_gep,
        find: |c, id| drop_leading_zero(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "gep-split", family: "gep" },
        about: "Each index that moves the pointer gets a getelementptr of its own.",
        on: is_typed_gep,
        find: |c, id| split(c, id).ok_or(Refused),
    },
];

pub(super) fn is_gep(op: Op) -> bool {
    matches!(op, Op::GetElementPtr(_))
}

/// One that is not yet a plain offset in bytes.
pub(super) fn is_typed_gep(op: Op) -> bool {
    matches!(op, Op::GetElementPtr(element) if element != Type::I8)
}

/// With typed pointers, another element type would need casts around it, so the form stays.
pub(super) fn reshapable(c: &Combiner, id: InstId) -> Option<Address> {
    if c.module.dialect.typed_pointers {
        return None;
    }
    c.memory().address(id.into())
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
    if !adds_nothing || c.type_of(base) != c.inst(id).ty {
        return None;
    }
    c.draft(id).gives(base).explain(format_args!(
        "{} adds 0 bytes to {}.",
        c.show(id),
        c.show(base)
    ))
}

fn to_byte_offset(c: &Combiner, id: InstId) -> Option<Change> {
    let address = reshapable(c, id)?;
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
    if operands == inst.operands {
        return None;
    }
    draft.modify(id, |inst| inst.operands = operands).explain(format_args!(
        "Addresses are worked out in {wanted}, so the indices of {} are converted to it.",
        c.show(id)
    ))
}

fn expand(c: &Combiner, id: InstId) -> Option<Change> {
    let address = reshapable(c, id)?;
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
    if !can_merge {
        return None;
    }
    let mut draft = c.draft(id);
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
    if !is_zero(first) || rest.is_empty() {
        return None;
    }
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
