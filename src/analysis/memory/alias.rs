//! Whether two accesses can touch the same memory.

use std::fmt;

use super::Memory;
use crate::body::InstId;
use crate::ir::{
    AttrWord, ConstKind, FieldValue, Flags, Inst, Intrinsic, MemoryEffects, NodeRef, Op, Type,
    Value,
};

/// How far up a `!tbaa` type is followed. Metadata may be cyclic.
const MAX_TYPE_DEPTH: usize = 32;

/// What a load or store that is neither volatile nor atomic touches.
#[derive(Clone, Copy)]
pub struct Location {
    pub pointer: Value,
    pub ty: Type,
    tag: Option<NodeRef>,
}

/// Whether an instruction can write to a location, and how that is known.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Alias {
    /// It writes nothing that the module has a pointer to.
    NoWrite,
    /// It writes at an offset from the same base that does not overlap.
    OtherBytes,
    OtherObject,
    /// `!tbaa` gives the two accesses types that cannot overlap.
    OtherType,
    /// Only one of the two is in this stack slot, whose address never escapes.
    Private(InstId),
    /// It writes some of the same bytes.
    Overlap,
    /// It writes at another offset from a base that changes as a loop goes round.
    EarlierTrip,
    /// It writes through this pointer, which may or may not be the same.
    Through(Value),
    Anywhere,
}

impl Alias {
    pub fn is_in_the_way(self) -> bool {
        matches!(self, Alias::Overlap | Alias::EarlierTrip | Alias::Through(_) | Alias::Anywhere)
    }
}

impl Memory<'_> {
    pub fn location(&self, inst: &Inst) -> Option<Location> {
        let (access, pointer, ty) = match inst.op {
            Op::Load(access) => (access, inst.operands[0], inst.ty),
            Op::Store(access) => (access, inst.operands[1], self.body.type_of(inst.operands[0])),
            _ => return None,
        };
        let is_plain = access.atomic.is_none() && !inst.flags.contains(Flags::VOLATILE);
        if !is_plain {
            return None;
        }
        Some(Location { pointer, ty, tag: inst.attachment("tbaa") })
    }

    /// Whether two pointers that are both accessed are equal.
    pub fn is_same_address(&self, a: Value, b: Value) -> bool {
        let body = self.body;
        a == b
            || body.def(a).zip(body.def(b)).is_some_and(|(a, b)| {
                matches!(a.op, Op::GetElementPtr(_) | Op::Cast(_))
                    && (a.op, a.ty, &a.operands) == (b.op, b.ty, &b.operands)
            })
    }

    pub fn may_overwrite(&self, id: InstId, place: Location) -> bool {
        self.alias(id, place).is_in_the_way()
    }

    pub fn alias(&self, id: InstId, place: Location) -> Alias {
        let inst = &self.body[id];
        let written = self.module.effects(inst).memory & MemoryEffects::WRITE;
        if (written - MemoryEffects::WRITE_HIDDEN).is_empty() {
            return Alias::NoWrite;
        }
        if let Some(stored) = self.location(inst) {
            return self.alias_of_accesses(stored, place);
        }
        if written.contains(MemoryEffects::WRITE_OTHER) || !matches!(inst.op, Op::Call(_)) {
            return Alias::Anywhere;
        }
        let args = match inst.intrinsic() {
            Some(Intrinsic::Memcpy | Intrinsic::Memmove) => {
                inst.args().get(..1).unwrap_or_default()
            }
            _ => inst.args(),
        };
        let reaches = |&arg: &Value| {
            self.body.type_of(arg).address_space().is_some()
                && !self.are_other_objects(arg, place.pointer)
        };
        args.iter().copied().find(reaches).map_or(Alias::OtherObject, Alias::Through)
    }

    /// The claim that `writer` leaves `place` alone, with the reason why it holds or fails.
    pub fn explain(self, writer: InstId, place: Location, alias: Alias) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            let (body, inst) = (self.body, &self.body[writer]);
            match (inst.op, inst.callee()) {
                (Op::Store(_), _) => {
                    let (value, pointer) = (inst.operands[0], inst.operands[1]);
                    write!(f, "the store of {} to {}", body.show(value), body.show(pointer))?;
                }
                (_, Some(callee)) => write!(f, "the call of {}", body.show(callee))?,
                (op, None) => write!(f, "the `{}`", op.mnemonic())?,
            }
            write!(f, " leaves {} alone: ", body.show(place.pointer))?;
            match alias {
                Alias::NoWrite => f.write_str("it writes nothing that has an address"),
                Alias::OtherBytes => f.write_str("same base, other bytes"),
                Alias::OtherObject => f.write_str("it writes to another object"),
                Alias::OtherType => f.write_str("by !tbaa, their types cannot overlap"),
                Alias::Private(slot) => write!(f, "{} never escapes", body.show(slot)),
                Alias::Overlap => f.write_str("no, it writes there"),
                Alias::EarlierTrip => f.write_str("no, an earlier trip may have written there"),
                Alias::Through(it) => write!(f, "no, {} may point there", body.show(it)),
                Alias::Anywhere => f.write_str("no, it may write anywhere"),
            }
        })
    }

    fn alias_of_accesses(&self, stored: Location, place: Location) -> Alias {
        let ((base, at), (other, other_at)) =
            (self.base_and_offset(stored.pointer), self.base_and_offset(place.pointer));
        if self.is_same_address(base, other) {
            let ends_by = |ty, start: i64, end: i64| {
                self.module
                    .layout_of(ty)
                    .is_some_and(|it| i128::from(start) + i128::from(it.stored) <= end.into())
            };
            let are_apart = ends_by(stored.ty, at, other_at) || ends_by(place.ty, other_at, at);
            return if are_apart { Alias::OtherBytes } else { Alias::Overlap };
        }
        if self.are_other_objects(stored.pointer, place.pointer) {
            return Alias::OtherObject;
        }
        match stored.tag.zip(place.tag).and_then(|(a, b)| self.are_other_types(a, b)) {
            Some(true) => Alias::OtherType,
            _ => Alias::Through(stored.pointer),
        }
    }

    fn are_other_objects(&self, a: Value, b: Value) -> bool {
        let (a, b) = (self.underlying_object(a), self.underlying_object(b));
        let is_local = |object| match object {
            Value::Inst(id) => matches!(self.body[id].op, Op::Alloca { .. }),
            Value::Param(index) => {
                self.body.header().params[index as usize].attrs.has(AttrWord::NoAlias)
            }
            _ => false,
        };
        let is_global = |object: Value| {
            object.constant().is_some_and(|it| {
            matches!(it.kind, ConstKind::Global(name) if self.module.variable(name).is_some())
        })
        };
        let excludes =
            |a, b| is_local(a) && (is_local(b) || is_global(b) || matches!(b, Value::Param(_)));
        a != b && (excludes(a, b) || excludes(b, a) || is_global(a) && is_global(b))
    }

    /// Whether `!tbaa` keeps two accesses apart. They overlap only if the access path of one passes
    /// through the type where the other starts.
    fn are_other_types(&self, a: NodeRef, b: NodeRef) -> Option<bool> {
        let (a, b) = (self.type_path(a)?, self.type_path(b)?);
        let meets = |path: &[(NodeRef, u64)], other: &[(NodeRef, u64)]| {
            other.first().is_none_or(|start| path.contains(start))
        };
        Some(a.last()?.0 == b.last()?.0 && !meets(&a, &b) && !meets(&b, &a))
    }

    /// The types from a tag's outermost struct, through its scalar, to the root, each with the offset into it.
    fn type_path(&self, tag: NodeRef) -> Option<Vec<(NodeRef, u64)>> {
        let member = |ty: &FieldValue, offset: &FieldValue| match (ty, offset) {
            (FieldValue::Node(ty), FieldValue::Const(offset)) => {
                Some((*ty, offset.as_int()?.to_u64()?))
            }
            _ => None,
        };
        let tag = self.module.node(tag)?.fields;
        let mut path = vec![member(&tag.first()?.value, &tag.get(2)?.value)?];
        while path.len() < MAX_TYPE_DEPTH {
            let &(ty, offset) = path.last()?;
            let fields = self.module.node(ty)?.fields;
            let (name, members) = fields.split_first()?;
            if !matches!(name.value, FieldValue::String(_)) {
                return None;
            }
            if members.is_empty() {
                return Some(path);
            }
            let members =
                members.chunks_exact(2).filter_map(|it| member(&it[0].value, &it[1].value));
            let (inner, start) = members.take_while(|&(_, start)| start <= offset).last()?;
            path.push((inner, offset - start));
        }
        None
    }
}
