//! Whether two accesses can touch the same memory.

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

impl Memory<'_> {
    pub fn location(&self, inst: &Inst) -> Option<Location> {
        let (access, pointer, ty) = match inst.op {
            Op::Load(access) => (access, inst.operands[0], inst.ty),
            Op::Store(access) => (access, inst.operands[1], self.body.type_of(inst.operands[0])),
            _ => return None,
        };
        let is_plain = access.atomic.is_none() && !inst.flags.contains(Flags::VOLATILE);
        is_plain.then(|| Location { pointer, ty, tag: inst.attachment("tbaa") })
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
        let inst = &self.body[id];
        let written = self.module.effects(inst).memory & MemoryEffects::WRITE;
        if let Some(stored) = self.location(inst) {
            return !written.is_empty() && !self.are_apart(stored, place);
        }
        let is_call = matches!(inst.op, Op::Call(_));
        let args = match is_call.then(|| inst.intrinsic()).flatten() {
            Some(Intrinsic::Memcpy | Intrinsic::Memmove) => {
                inst.args().get(..1).unwrap_or_default()
            }
            _ => inst.args(),
        };
        let reaches = |&arg: &Value| {
            self.body.type_of(arg).address_space().is_some()
                && !self.are_other_objects(arg, place.pointer)
        };
        written.contains(MemoryEffects::WRITE_OTHER)
            || written.contains(MemoryEffects::WRITE_ARGUMENTS)
                && (!is_call || args.iter().any(reaches))
    }

    fn are_apart(&self, a: Location, b: Location) -> bool {
        let ((base, at), (other, other_at)) =
            (self.base_and_offset(a.pointer), self.base_and_offset(b.pointer));
        if self.is_same_address(base, other) {
            let ends_by = |ty, start: i64, end: i64| {
                self.module
                    .layout_of(ty)
                    .is_some_and(|it| i128::from(start) + i128::from(it.stored) <= end.into())
            };
            return ends_by(a.ty, at, other_at) || ends_by(b.ty, other_at, at);
        }
        self.are_other_objects(a.pointer, b.pointer)
            || a.tag.zip(b.tag).and_then(|(a, b)| self.are_other_types(a, b)) == Some(true)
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

    /// By `!tbaa`: two accesses overlap only if the path of one passes through where the other starts.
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
            matches!(name.value, FieldValue::String(_)).then_some(())?;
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
