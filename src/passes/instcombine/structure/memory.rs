//! Loads and stores, as far as a short look within their block can tell.

use super::Combiner;
use super::query::{cast, int_of};
use super::{Change, Fold};
use crate::body::{InstId, Place};
use crate::ir::{
    Access, Attachment, CastOp, Const, ConstKind, Inst, Int, Op, Type, TypeKind, Value,
};
use crate::walk::{Refused, Rule};

pub const FOLDS: &[Fold] = &[
    Fold {
        rule: Rule { name: "load-constant", family: "memory" },
        about: "A load from a constant global is the value there.",
        on: is_load,
        find: |c, id| load_constant(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "load-as-cast", family: "memory" },
        about: "A value that is only bitcast is loaded at the new type.",
        on: is_load,
        find: |c, id| load_as_cast(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "forward-load", family: "memory" },
        about: "A load gives what was just loaded from or stored to its address.",
        on: is_load,
        find: |c, id| forward_load(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "store-uncast", family: "memory" },
        about: "A bitcast value is stored at its own type.",
        on: is_store,
        find: |c, id| store_uncast(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "dead-store", family: "memory" },
        about: "A store that is overwritten unread, or changes nothing, is erased.",
        on: is_store,
        find: |c, id| erase_dead_store(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "merge-stores", family: "memory" },
        about: "Stores to one address on both ways into a block become one store there.",
        on: is_store,
        find: |c, id| merge_stores(c, id).ok_or(Refused),
    },
];

/// How many instructions back a load or store looks.
const MAX_SCAN: usize = 6;

/// Metadata that makes a load poison when it does not hold.
const POISONING: [&str; 3] = ["range", "nonnull", "align"];

fn is_load(op: Op) -> bool {
    matches!(op, Op::Load(_))
}

fn is_store(op: Op) -> bool {
    matches!(op, Op::Store(_))
}

impl Combiner<'_> {
    /// The contents of the constant global that `pointer` is in, and where in it that is.
    pub fn constant_memory(&self, pointer: Value) -> Option<(Const, u64)> {
        pointer.constant()?;
        let (base, offset) = self.memory().base_and_offset(pointer);
        let ConstKind::Global(name) = base.constant()?.kind else { return None };
        let contents = self.module.variable(name).filter(|it| it.is_constant)?.initial_value()?;
        Some((contents, offset.try_into().ok()?))
    }

    /// The member of type `ty` at `offset` in `whole`.
    pub fn member_at(&self, mut whole: Const, mut offset: u64, ty: Type) -> Option<Const> {
        while offset != 0 || whole.ty != ty {
            if matches!(whole.kind, ConstKind::Undef) || whole.is_zero() {
                let end = offset.checked_add(self.module.layout_of(ty)?.stored)?;
                let uniform = if whole.is_zero() { Const::zero(ty) } else { Const::undef(ty) };
                // Padding is undef, for which zero will do.
                return if end <= self.module.layout_of(whole.ty)?.stored {
                    Some(uniform)
                } else {
                    None
                };
            }
            let (index, start) = match *whole.ty {
                TypeKind::Array { element, .. } => {
                    let size = self.module.layout_of(element)?.size;
                    (offset.checked_div(size)?, offset - offset % size)
                }
                _ => {
                    let starts = self.module.field_offsets(whole.ty)?;
                    let index = starts.iter().rposition(|&start| start <= offset)?;
                    (index as u64, starts[index])
                }
            };
            whole =
                whole.member(index.try_into().ok()?, self.module.member_type(whole.ty, index)?)?;
            offset -= start;
        }
        Some(whole)
    }

    /// An integer put together from the bytes of a string.
    fn bytes_at(&self, whole: Const, offset: u64, ty: Type) -> Option<Const> {
        let width = ty.int_width().filter(|it| !ty.is_vector() && it % 8 == 0 && *it <= 128)?;
        let count = u64::from(width / 8);
        let value = (0..count).try_fold(0, |value: u128, index| {
            let at = if self.module.layout.is_big_endian()? { index } else { count - 1 - index };
            Some(
                value << 8
                    | int_of(self.member_at(whole, offset + at, Type::I8)?.into())?.to_u128()?,
            )
        })?;
        Some(Const::int(Int::new(width, value)))
    }

    /// The alignment of a load or store, written or not.
    pub fn alignment(&self, inst: &Inst) -> Option<u64> {
        let (Op::Load(access) | Op::Store(access)) = inst.op else { return None };
        access
            .align
            .or_else(|| Some(self.module.layout_of(self.memory().location(inst)?.ty)?.align))
    }
}

pub fn aligned(align: u64) -> Access {
    Access { align: Some(align), atomic: None }
}

fn load_constant(c: &Combiner, id: InstId) -> Option<Change> {
    let place = c.memory().location(c.inst(id))?;
    let (whole, offset) = c.constant_memory(place.pointer)?;
    let value =
        c.member_at(whole, offset, place.ty).or_else(|| c.bytes_at(whole, offset, place.ty))?;
    c.draft(id).gives(value).explain(format_args!(
        "The memory at {} is constant, and holds {}.",
        c.show(place.pointer),
        c.show(value)
    ))
}

/// Whether memory can hold the one as the other. Poison spreads differently through lanes.
fn is_same_bits(a: Type, b: Type) -> bool {
    let is_number = |ty: Type| matches!(*ty, TypeKind::Int(_) | TypeKind::Float(_));
    let width = |ty: Type| ty.int_width().or_else(|| Some(ty.float_kind()?.width()));
    is_number(a) && is_number(b) && width(a) == width(b)
}

fn load_as_cast(c: &Combiner, id: InstId) -> Option<Change> {
    let user = c.users_of(id).only()?;
    let ty = c.made_by(user.into(), Op::Cast(CastOp::BitCast))?.ty;
    let place = c
        .memory()
        .location(c.inst(id))
        .filter(|it| is_same_bits(it.ty, ty) && !c.module.dialect.typed_pointers)?;
    let load = Inst::new(Op::Load(aligned(c.alignment(c.inst(id))?)), ty, [place.pointer]);
    let mut draft = c.draft(id);
    let load = draft.insert(load);
    draft
        .replace(user, load)
        .erase(id)
        .explain(format_args!("{} is only wanted as {ty}, so it is loaded as that.", c.show(id)))
}

fn store_uncast(c: &Combiner, id: InstId) -> Option<Change> {
    let value = c.made_by(c.inst(id).operands[0], Op::Cast(CastOp::BitCast))?.operands[0];
    c.memory()
        .location(c.inst(id))
        .filter(|it| is_same_bits(it.ty, c.type_of(value)) && !c.module.dialect.typed_pointers)?;
    let op = Op::Store(aligned(c.alignment(c.inst(id))?));
    c.draft(id)
        .modify(id, |store| (store.op, store.operands[0]) = (op, value))
        .explain(format_args!("Memory gets the same bits from {} without the cast.", c.show(value)))
}

fn forward_load(c: &Combiner, id: InstId) -> Option<Change> {
    let (load, place) = (c.inst(id), c.memory().location(c.inst(id))?);
    let source = c.code_before(id).take(MAX_SCAN).find(|&it| {
        c.memory().location(c.inst(it)).is_some_and(|it| {
            c.memory().is_same_address(it.pointer, place.pointer)
                && (it.ty == place.ty || is_same_bits(it.ty, place.ty))
        })
    })?;
    let is_kept = !c
        .code_before(id)
        .take_while(|&it| it != source)
        .any(|it| c.memory().may_overwrite(it, place));
    c.cx.require(
        format_args!("nothing since the last access may write to {}", c.show(place.pointer)),
        is_kept,
    )
    .ok()?;

    let (earlier, mut draft) = (c.inst(source), c.draft(id));
    let (value, verb) = if is_load(earlier.op) {
        (source.into(), "loaded from")
    } else {
        (earlier.operands[0], "stored to")
    };
    let is_unshared =
        |it: &Attachment| POISONING.contains(&&*it.kind) && !load.attachments.contains(it);
    if earlier.attachment("noundef").is_none() && earlier.attachments.iter().any(is_unshared) {
        draft = draft.modify(source, |inst| {
            inst.attachments =
                inst.attachments.iter().copied().filter(|it| !is_unshared(it)).collect()
        });
    }
    let draft = if c.type_of(value) == place.ty {
        draft.gives(value)
    } else {
        draft.becomes(cast(CastOp::BitCast, value, place.ty))
    };
    draft.explain(format_args!(
        "{} was just {verb} {}, and is still there.",
        c.show(value),
        c.show(place.pointer)
    ))
}

/// Whether `id` neither sees nor changes memory, and always goes on.
fn is_transparent(c: &Combiner, id: InstId) -> bool {
    c.module.effects(c.inst(id)).memory.is_empty() && c.falls_through(id)
}

fn erase_dead_store(c: &Combiner, id: InstId) -> Option<Change> {
    let (value, place) = (c.inst(id).operands[0], c.memory().location(c.inst(id))?);
    let pointer = c.show(place.pointer);
    if value == Const::poison(place.ty).into() {
        return c
            .draft(id)
            .erase(id)
            .explain(format_args!("Whatever {pointer} holds already will do for poison."));
    }
    let earlier = c.code_before(id).take(MAX_SCAN).find(|&it| !is_transparent(c, it))?;
    c.memory()
        .location(c.inst(earlier))
        .filter(|it| it.ty == place.ty && c.memory().is_same_address(it.pointer, place.pointer))?;
    if is_store(c.inst(earlier).op) {
        return c.draft(id).erase(earlier).explain(format_args!(
            "Nothing reads {pointer} before this store overwrites the last one."
        ));
    }
    if value != earlier.into() {
        return None;
    }
    c.draft(id).erase(id).explain(format_args!(
        "{} was just loaded from {pointer}, so storing it back changes nothing.",
        c.show(value)
    ))
}

fn merge_stores(c: &Combiner, id: InstId) -> Option<Change> {
    let (body, store) = (c.cx.body(), c.inst(id));
    let branch = c.inst(c.code_after(id).next()?);
    let (Op::Br, &[Value::Block(join)]) = (branch.op, &branch.operands[..]) else { return None };
    let (block, place) = (body.block_of(id)?, c.memory().location(store)?);
    let &[a, b] = c.cfg.predecessors(join) else { return None };
    let other = if a == block { b } else { a };
    let exit = body
        .last_inst(other)
        .filter(|&it| c.inst(it).op == Op::Br && join != block && join != other)?;
    let twin = match c.inst(exit).operands.len() {
        1 => c.code_before(exit).next()?,
        // The other store runs first on both ways, so nothing may look before this one replaces it.
        _ if c.cfg.successors(other).contains(&block)
            && c.code_before(id).all(|it| is_transparent(c, it)) =>
        {
            c.code_before(exit).find(|&it| !is_transparent(c, it))?
        }
        _ => return None,
    };
    let other_store = c.inst(twin);
    if other_store.op != store.op || !c.live.contains(other) {
        return None;
    }
    c.memory()
        .location(other_store)
        .filter(|it| it.pointer == place.pointer && it.ty == place.ty)?;
    if !c.dominates_block(place.pointer, join) {
        return None;
    }

    let (mut draft, mut merged) =
        (c.draft(id), Inst::new(store.op, Type::VOID, store.operands.clone()));
    merged.attachments = store
        .attachments
        .iter()
        .copied()
        .filter(|it| other_store.attachments.contains(it))
        .collect();
    if store.operands[0] != other_store.operands[0] {
        let incoming =
            [store.operands[0], Value::Block(block), other_store.operands[0], Value::Block(other)];
        merged.operands[0] = draft.insert_at(
            Inst::new(Op::Phi, place.ty, incoming),
            Place::Before(body.first_inst(join)?),
        );
    }
    draft.insert_at(merged, body.place_after_phis(join)?);
    draft.erase(id).erase(twin).explain(format_args!(
        "Both ways into {} end by storing to {}, so one store there will do.",
        c.show(Value::Block(join)),
        c.show(place.pointer)
    ))
}
