//! Structs and arrays as values: they are taken apart until only their members are left.

use super::Combiner;
use super::memory::aligned;
use super::query::{binary, int_of, number};
use super::{Change, Draft, Fold};
use crate::body::InstId;
use crate::ir::{
    Access, BinaryOp, Const, Flags, Indices, Inst, Int, IntPredicate, Intrinsic, Op, Signedness,
    Type, TypeKind, Value,
};
use crate::passes::fold::is_poison;
use crate::walk::{Refused, Rule};

pub const FOLDS: &[Fold] = &[
    Fold {
        rule: Rule { name: "extract-inserted", family: "aggregate" },
        about: "A member is read from where it was inserted, or from before an insertion elsewhere.",
        on: is_extract,
        find: |c, id| extract_inserted(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "half-of-checked", family: "aggregate" },
        about: "Checked arithmetic of which one result is wanted computes only that.",
        on: is_extract,
        find: |c, id| half_of_checked(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "load-member", family: "aggregate" },
        about: "An aggregate that is loaded for one member is not loaded whole.",
        on: is_extract,
        find: |c, id| load_member(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "idle-insert", family: "aggregate" },
        about: "An insertion that changes nothing, or is overwritten, goes.",
        on: is_insert,
        find: |c, id| drop_idle_insert(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "rebuilt-aggregate", family: "aggregate" },
        about: "An aggregate that is put together from all the members of another is that one.",
        on: is_insert,
        find: |c, id| reuse_source(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "access-members", family: "aggregate" },
        about: "A small aggregate without padding is loaded or stored member by member.",
        on: |op| matches!(op, Op::Load(_) | Op::Store(_)),
        find: |c, id| access_members(c, id).ok_or(Refused),
    },
];

/// How many insertions in a row are searched.
const MAX_INSERTIONS: usize = 10;

fn is_extract(op: Op) -> bool {
    matches!(op, Op::ExtractValue(_))
}

fn is_insert(op: Op) -> bool {
    matches!(op, Op::InsertValue(_))
}

fn path_of(inst: &Inst) -> Option<&'static [u32]> {
    let (Op::ExtractValue(path) | Op::InsertValue(path)) = inst.op else { return None };
    Some(path.get())
}

fn extract(whole: Value, path: &[u32], ty: Type) -> Inst {
    Inst::new(Op::ExtractValue(Indices::path(path)), ty, [whole])
}

fn insert(whole: Value, member: Value, path: &[u32], ty: Type) -> Inst {
    Inst::new(Op::InsertValue(Indices::path(path)), ty, [whole, member])
}

fn extract_inserted(c: &Combiner, id: InstId) -> Option<Change> {
    let (inst, mut draft) = (c.inst(id), c.draft(id));
    let insertion = c.cx.body().def(inst.operands[0]).filter(|it| is_insert(it.op))?;
    let (read, written) = (path_of(inst)?, path_of(insertion)?);
    let (whole, member) = (insertion.operands[0], insertion.operands[1]);
    let (draft, relation) = match (read.strip_prefix(written), written.strip_prefix(read)) {
        (Some([]), _) => (draft.gives(member), "is"),
        (Some(inside), _) => (draft.becomes(extract(member, inside, inst.ty)), "is part of"),
        (_, Some(inside)) => {
            let old = draft.insert(extract(whole, read, inst.ty));
            (draft.becomes(insert(old, member, inside, inst.ty)), "holds")
        }
        _ => (draft.becomes(extract(whole, read, inst.ty)), "lies apart from"),
    };
    draft.explain(format_args!("{} {relation} the inserted {}.", c.show(id), c.show(member)))
}

fn half_of_checked(c: &Combiner, id: InstId) -> Option<Change> {
    use {BinaryOp::*, Intrinsic::*, Signedness::*};
    let inst = c.inst(id);
    let call = c.single_use(inst.operands[0]).filter(|it| matches!(it.op, Op::Call(_)))?;
    let (op, sign) = match call.intrinsic()? {
        SaddWithOverflow => (Add, Signed),
        UaddWithOverflow => (Add, Unsigned),
        SsubWithOverflow => (Sub, Signed),
        UsubWithOverflow => (Sub, Unsigned),
        SmulWithOverflow => (Mul, Signed),
        UmulWithOverflow => (Mul, Unsigned),
        _ => return None,
    };
    let (operands, mut draft): ([Value; 2], _) = (call.args().try_into().ok()?, c.draft(id));
    if path_of(inst)? == [0] {
        return draft
            .becomes(binary(op, Flags::empty(), inst.ty, operands))
            .explain(format_args!("Nothing asks whether the {op} overflowed."));
    }
    let (predicate, compared) = match (op, sign) {
        (Sub, Unsigned) => (IntPredicate::Ult, operands),
        _ => {
            let ty = c.type_of(operands[0]);
            let (low, high) = safe_operands(op, sign, int_of(operands[1])?)?;
            let shifted = binary(Add, Flags::empty(), ty, [operands[0], number(ty, -low)]);
            (IntPredicate::Ugt, [draft.insert(shifted), number(ty, high - low)])
        }
    };
    draft.becomes(Inst::new(Op::ICmp(predicate), inst.ty, compared)).explain(format_args!(
        "Only the overflow of the {op} is wanted, and a compare of {} tells that.",
        c.show(operands[0])
    ))
}

/// The least and the greatest left operand for which `op` with `constant` does not overflow.
fn safe_operands(op: BinaryOp, sign: Signedness, constant: &Int) -> Option<(i128, i128)> {
    let width = Some(constant.width()).filter(|it| *it <= 64)?;
    let (min, max, by) = match sign {
        Signedness::Signed => (-1 << (width - 1), (1 << (width - 1)) - 1, constant.to_i128()?),
        Signedness::Unsigned => (0, (1 << width) - 1, constant.to_u64()?.into()),
    };
    // Division rounds towards zero, which is inwards at both ends.
    let (low, high): (i128, i128) = match op {
        BinaryOp::Add => (min - by, max - by),
        BinaryOp::Sub => (min + by, max + by),
        _ if by < 0 => (max / by, min / by),
        _ => (min.checked_div(by)?, max / by),
    };
    Some((low.max(min), high.min(max)))
}

/// The type and offset of each member, where they fill `ty` and are few enough.
fn members(c: &Combiner, ty: Type) -> Option<Vec<(Type, u64)>> {
    let members: Vec<_> = match *ty {
        TypeKind::Array { element, .. } => {
            let size = c.module.layout_of(element)?.size;
            let length =
                c.within_array_limit(ty, c.module.layout_of(ty)?.size.checked_div(size)?)?;
            (0..length).map(|index| (element, index * size)).collect()
        }
        _ => {
            c.module.fields(ty)?.iter().copied().zip(c.module.field_offsets(ty)?.to_vec()).collect()
        }
    };
    let filled =
        members.iter().map(|it| Some(c.module.layout_of(it.0)?.size)).sum::<Option<u64>>()?;
    if members.len() != 1 && !(filled > 0 && filled == c.module.layout_of(ty)?.size) {
        return None;
    }
    Some(members)
}

/// The address of a member of what `access` touches, and how to touch only that.
fn member_access(
    c: &Combiner,
    draft: &mut Draft,
    access: &Inst,
    offset: u64,
) -> Option<(Value, Access)> {
    if c.module.dialect.typed_pointers {
        return None;
    }
    let pointer = c.memory().location(access)?.pointer;
    let (ty, whole) = (c.type_of(pointer), c.alignment(access)?);
    if offset == 0 {
        return Some((pointer, aligned(whole)));
    }
    let operands = [pointer, number(c.memory().index_type(ty)?, offset.into())];
    let address = Inst::new(Op::GetElementPtr(Type::I8), ty, operands);
    let address = draft.insert(Inst { flags: Flags::INBOUNDS, ..address });
    Some((address, aligned(whole.min(1 << offset.trailing_zeros()))))
}

fn load_member(c: &Combiner, id: InstId) -> Option<Change> {
    let (inst, whole) = (c.inst(id), c.inst(id).operands[0]);
    let load = c.single_use(whole).filter(|it| matches!(it.op, Op::Load(_)))?;
    let (_, offset) = path_of(inst)?.iter().try_fold((load.ty, 0), |(ty, at), &index| {
        let member = c.module.member_type(ty, index.into())?;
        let start = match c.module.field_offsets(ty) {
            Some(starts) => *starts.get(index as usize)?,
            None => c.module.layout_of(member)?.size.checked_mul(index.into())?,
        };
        Some((member, start.checked_add(at)?))
    })?;
    // The new load goes where the old one was: memory may change on the way here.
    let mut draft = c.draft(whole.inst()?);
    let (address, access) = member_access(c, &mut draft, load, offset)?;
    let member = draft.insert(Inst::new(Op::Load(access), inst.ty, [address]));
    draft
        .replace(id, member)
        .erase(whole.inst()?)
        .explain(format_args!("Of {}, only the member at byte {offset} is wanted.", c.show(whole)))
}

fn access_members(c: &Combiner, id: InstId) -> Option<Change> {
    let (inst, mut draft) = (c.inst(id), c.draft(id));
    let ty = c.memory().location(inst)?.ty;
    if !ty.is_aggregate() {
        return None;
    }
    let members = members(c, ty)?;
    let mut loaded = Value::from(Const::poison(ty));
    for (index, (member, offset)) in (0..).zip(members) {
        let (address, access) = member_access(c, &mut draft, inst, offset)?;
        if inst.has_result() {
            let value = draft.insert(Inst::new(Op::Load(access), member, [address]));
            loaded = draft.insert(insert(loaded, value, &[index], ty));
        } else {
            let value = draft.insert(extract(inst.operands[0], &[index], member));
            draft.insert(Inst::new(Op::Store(access), Type::VOID, [value, address]));
        }
    }
    let draft = if inst.has_result() { draft.gives(loaded) } else { draft.erase(id) };
    draft.explain(format_args!("Other folds know more of the members of {ty} than of the whole."))
}

fn drop_idle_insert(c: &Combiner, id: InstId) -> Option<Change> {
    let (inst, body) = (c.inst(id), c.cx.body());
    let (whole, member, path) = (inst.operands[0], inst.operands[1], path_of(inst)?);
    let next = |&it: &InstId| match c.users_of(it).only() {
        Some(user) if is_insert(c.inst(user).op) && c.inst(user).operands[0] == it.into() => {
            Some(user)
        }
        _ => None,
    };
    let mut later = std::iter::successors(Some(id), next).skip(1).take(MAX_INSERTIONS);
    let source = body.def(member).filter(|it| is_extract(it.op) && path_of(it) == Some(path));
    let source = source.map(|it| it.operands[0]).filter(|&it| c.type_of(it) == inst.ty);
    let (value, why) = match source {
        Some(source) if source == whole => (whole, "is put back where it came from"),
        Some(source) if whole.constant().is_some_and(is_poison) => {
            (source, "keeps its place, and its old neighbours will do for poison")
        }
        _ if member.constant().is_some_and(is_poison) => (whole, "allows what was there to stay"),
        _ if later.any(|it| c.inst(it).op == inst.op) => (whole, "is overwritten unread"),
        _ => return None,
    };
    c.draft(id).gives(value).explain(format_args!("The inserted {} {why}.", c.show(member)))
}

fn reuse_source(c: &Combiner, id: InstId) -> Option<Change> {
    let (ty, body) = (c.inst(id).ty, c.cx.body());
    let earlier = |it: &&Inst| body.def(it.operands[0]).filter(|it| is_insert(it.op));
    let chain = || std::iter::successors(Some(c.inst(id)), earlier).take(MAX_INSERTIONS);
    let source_of = |index: u32| {
        let latest = chain().find(|it| path_of(it).is_some_and(|path| path[0] == index))?;
        let read = body.def(latest.operands[1]).filter(|it| is_extract(it.op))?;
        if path_of(latest)? == [index] && path_of(read)? == [index] {
            Some(read.operands[0])
        } else {
            None
        }
    };
    let source = source_of(0).filter(|&it| c.type_of(it) == ty)?;
    let mut others =
        (1..).take_while(|&index| c.module.member_type(ty, u64::from(index)).is_some());
    if !others.all(|index| source_of(index) == Some(source)) {
        return None;
    }
    c.draft(id).gives(source).explain(format_args!(
        "Every member of {} is the same member of {}.",
        c.show(id),
        c.show(source)
    ))
}
