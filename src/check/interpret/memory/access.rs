//! Reading and writing memory, with every check that makes an access undefined.

use std::rc::Rc;

use super::bytes::{Bytes, decode, encode};
use super::sparse::IfKnown;
use super::{Backing, Kind, Life};
use crate::check::interpret::calls::promise::MAX_ENFORCED;
use crate::check::interpret::inputs::world::{NARROW_LOCALS, PAGE, Region, WIDE_LOCALS, is_narrow};
use crate::check::interpret::intrinsics::vector::with_vscale;
use crate::check::interpret::value::{UNKNOWN_LAYOUT, member_types, pointer_layout};
use crate::check::interpret::{
    Byte, Choices, Contract, Eval, Interpreter, Object, ObjectId, OrUnsupported, Pointer, Stop,
    Val, undefined, unsupported,
};
use crate::ir::{Inst, MemoryEffects, Type, TypeKind, TypeLayout};

/// An access that has passed its checks.
#[derive(Clone, Copy)]
pub struct Spot {
    pub id: ObjectId,
    pub offset: u64,
}

/// What an instruction is about to do through a pointer.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub inst: &'a Inst,
    pub length: u64,
    pub align: u64,
    pub is_write: bool,
}

impl Interpreter<'_> {
    pub fn layout(&self, ty: Type) -> Eval<TypeLayout> {
        if !self.module.layout.is_known() {
            return unsupported(UNKNOWN_LAYOUT);
        }
        self.module
            .layout_of(with_vscale(ty))
            .map_or_else(|| unsupported(format!("values of type {ty}")), Ok)
    }

    /// The object that a pointer may use.
    pub fn object_of(&self, pointer: Pointer) -> Option<ObjectId> {
        pointer.object.or_else(|| self.memory.local_at(pointer.address)).or_else(|| {
            if pointer.address > PAGE || self.is_null_valid() {
                self.world.object_at(pointer.address)
            } else {
                None
            }
        })
    }

    /// An object of the world comes into a run when the run first needs it.
    pub fn object(&mut self, id: ObjectId) -> Eval<&mut Object> {
        if self.memory.get(id).is_none()
            && let Some(placement) = self.world.placement(id)
        {
            let drawn = Backing::Drawn { region: Region::Initial(id), origin: 0 };
            let object = match placement.global {
                Some(name) => self.global_object(name, drawn),
                None => Object::new(Kind::Input, placement.size, drawn),
            };
            self.memory.outside.insert(id, Object { base: placement.base, ..object });
        }
        self.memory.get_mut(id).or_unsupported("a pointer from another run")
    }

    pub fn allocate(&mut self, object: Object, align: u64) -> Eval<Pointer> {
        let (gap, align) = match self.world.is_closed() {
            true if self.is_shuffled() => (self.random.u64(1..64), align.saturating_mul(2)),
            true => (1, align),
            false if is_narrow(self.module, 0) => (self.random.u64(1..64), align),
            false if self.settings.alternative.is_overaligned => (1, align.max(PAGE)),
            false => (self.random.u64(1..PAGE), align),
        };
        if object.kind == Kind::Heap {
            self.note_progress();
        }
        let space = if is_narrow(self.module, 0) { NARROW_LOCALS } else { WIDE_LOCALS };
        let id = self.memory.add_local(object, align.max(1), gap, space)?;
        self.note_history(id);
        Ok(Pointer { address: self.object(id)?.base, object: Some(id), tag: None })
    }

    pub fn reach(&mut self, pointer: &Val, request: Request) -> Eval<Spot> {
        match (self.check_access(pointer, request), pointer) {
            (Ok(spot), &Val::Pointer(pointer)) => {
                self.monitor_access(pointer, spot, request).map(|()| spot)
            }
            (Err(stop @ Stop::Undefined(_)), _) => {
                self.explain_access(pointer, request).and(Err(stop))
            }
            (other, _) => other,
        }
    }

    fn check_access(&mut self, pointer: &Val, request: Request) -> Eval<Spot> {
        let Request { inst, length, align, is_write } = request;
        let verb = if is_write { "write" } else { "read" };
        let pointer = match pointer {
            Val::Pointer(pointer) => *pointer,
            Val::Poison => return undefined(format!("a {verb} through a poison pointer")),
            _ => return undefined(format!("a {verb} through an undef pointer")),
        };
        if pointer.object.is_none() && pointer.address <= PAGE && self.is_null_valid() {
            // For the code before, a caller's word does not make the access defined.
            let is_own = self.contracts.last().is_some_and(|it| it.facts.is_null_valid);
            if !self.program.is_trial || !is_own && self.must_cover() {
                return unsupported("memory at a fixed address");
            }
            self.world.place_at_null();
        }
        let Some(id) = self.object_of(pointer) else {
            if self.is_null_valid() {
                return unsupported("memory at a fixed address");
            }
            let place =
                if pointer.address == 0 { "null" } else { "an address where there is no object" };
            return undefined(format!("a {verb} at {place}"));
        };
        self.burn(length / 8)?;
        self.initialise(id)?;
        let object = self.object(id)?;
        let Some(offset) = object.offset_of(pointer.address, length) else {
            let (offset, size) = (pointer.address.wrapping_sub(object.base) as i64, object.size);
            return undefined(format!(
                "a {verb} of {length} bytes at offset {offset} in an object of {size}"
            ));
        };
        object.lowest_access = object.lowest_access.min(offset);
        object.is_writable |= is_write;
        let Object { is_constant, is_hidden, life, was_dereferenceable, kind, .. } = *object;
        // Up to LLVM 22 `dereferenceable` holds even after a free, and since then it does not.
        let may_be_speculated = !is_write
            && was_dereferenceable
            && kind != Kind::Stack
            && self.program.choices == Choices::One
            && !self.world.is_closed()
            && !self.module.dialect.llvm_23;
        if life == Life::Dead && may_be_speculated {
            self.notes.suspicion = Some("a read of freed memory that was `dereferenceable`");
        } else if is_hidden {
            return undefined(format!("a {verb} of the caller's stack in a `tail` call"));
        } else if life == Life::Dead || is_write && life == Life::Dormant {
            return undefined(format!("a {verb} of an object whose lifetime is over"));
        } else if is_write && is_constant {
            return undefined("a write to a constant");
        } else if pointer.address % align.max(1) != 0 {
            return undefined(format!("a {verb} with align {align} at a misaligned address"));
        } else if !is_constant && !self.may_access(pointer, id, is_write) {
            return undefined(format!("a {verb} that an attribute rules out"));
        }
        self.log_access(inst, pointer, id, offset..offset + length, is_write)?;
        Ok(Spot { id, offset })
    }

    /// Whether the attributes of the functions that are running, and of their parameters, allow it.
    pub fn may_access(&self, pointer: Pointer, id: ObjectId, is_write: bool) -> bool {
        if self.program.choices == Choices::All && self.tags.has_expired(pointer, is_write) {
            return false;
        }
        let mut tags = self.tags.behind(pointer);
        let wanted = if is_write { MemoryEffects::WRITE } else { MemoryEffects::READ };
        // A `writeonly` function may read what it has written, and gets poison for the rest. To
        // call every read undefined covers that, and to allow every read is a choice within it.
        let is_lenient = !is_write && self.program.choices == Choices::One;
        let allows = |contract: &Contract| {
            let is_own = id.is_local() && id.index() >= contract.first_local && self.is_dynamic(id);
            let is_through_argument =
                || self.tags.behind(pointer).any(|it| contract.tags.contains(&it.0));
            let place = match self.program.choices {
                Choices::All if is_through_argument() => MemoryEffects::ARGUMENTS,
                // A pass may have put an equal pointer in the place of the argument.
                Choices::One if contract.arguments.contains(&id) => !MemoryEffects::HIDDEN,
                _ => MemoryEffects::OTHER,
            };
            let needed = if is_lenient { place } else { place & wanted };
            is_own || contract.memory.intersects(needed)
        };
        let restricted =
            self.contracts.iter().rev().take(MAX_ENFORCED).take_while(|it| it.is_under_restriction);
        let mut restricted = restricted.filter(|it| it.memory != MemoryEffects::all());
        !tags.any(|(_, it)| {
            if is_write {
                it.never_writes
            } else {
                it.never_reads && (it.never_writes || !is_lenient)
            }
        }) && restricted.all(allows)
    }

    fn is_dynamic(&self, id: ObjectId) -> bool {
        self.memory.get(id).is_some_and(|it| matches!(it.kind, Kind::Stack | Kind::Heap))
    }

    /// `ty` is what the bytes are wanted for, in case the world has to draw them.
    pub fn read(
        &mut self,
        Spot { id, offset }: Spot,
        length: u64,
        ty: Option<Type>,
    ) -> Eval<Bytes> {
        let Some(object) = self.memory.get(id) else {
            return unsupported("a pointer from another run");
        };
        match object.life {
            Life::Dormant | Life::Dead => Ok(Bytes::from_elem(Byte::POISON, length as usize)),
            Life::Live => object.bytes(self.world, self.module, (offset, length), ty),
        }
    }

    pub fn write(&mut self, Spot { id, offset }: Spot, bytes: &[Byte]) -> Eval<()> {
        let is_closed = self.world.is_closed();
        self.before_change(id);
        let object = self.object(id)?;
        match if is_closed { object.image() } else { None } {
            Some(image) => {
                let rest = image.get_mut(offset as usize..).unwrap_or_default();
                rest.iter_mut().zip(bytes).for_each(|(to, byte)| *to = *byte);
            }
            None => Rc::make_mut(&mut object.written).write((), offset, bytes, IfKnown::Replace),
        }
        Ok(())
    }

    /// The members of an array or struct, each with its offset.
    fn placed_members(&self, ty: Type) -> Eval<Vec<(Type, u64)>> {
        let members = member_types(self.module, ty)?.unwrap_or_default();
        let stride =
            members.first().map_or(Ok(0), |&first| self.layout(first).map(|it| it.size))?;
        let offsets = self.module.field_offsets(ty);
        let offset =
            |index: usize| offsets.as_ref().map_or(stride * index as u64, |offsets| offsets[index]);
        Ok(members.into_iter().enumerate().map(|(index, member)| (member, offset(index))).collect())
    }

    pub fn load(&mut self, spot: Spot, ty: Type) -> Eval<Val> {
        if ty.is_aggregate() {
            let members = self.placed_members(ty)?.into_iter();
            let loaded = members
                .map(|(ty, offset)| self.load(Spot { offset: spot.offset + offset, ..spot }, ty));
            return loaded.collect::<Eval<_>>().map(Val::Members);
        }
        self.check_width(ty)?;
        let bytes = self.read(spot, self.layout(ty)?.stored, Some(ty))?;
        if ty.address_space().is_none()
            && bytes.iter().any(|it| it.object.is_some_and(ObjectId::is_local))
        {
            self.notes.depends_on_seed = true;
        }
        let value = decode(self.module, &bytes, ty);
        // An `i1` or `i20` is only defined where a store of its own type put it.
        let is_foreign =
            self.spare_bits(ty).is_some_and(|(index, mask)| bytes[index].bits & mask != 0);
        if is_foreign && self.must_cover() { self.poison(ty) } else { Ok(value) }
    }

    /// The byte, and the bits of it, that a store fills although the type does not reach them.
    fn spare_bits(&self, ty: Type) -> Option<(usize, u8)> {
        let bits = self.module.layout.bit_width(with_vscale(ty)).filter(|bits| bits % 8 != 0)?;
        Some((
            if self.module.layout.is_big_endian()? { 0 } else { bits as usize / 8 },
            0xff << (bits % 8),
        ))
    }

    #[inline]
    pub fn check_width(&self, ty: Type) -> Eval<()> {
        if matches!(*ty, TypeKind::Int(..=128)) { Ok(()) } else { self.check_other_width(ty) }
    }

    fn check_other_width(&self, ty: Type) -> Eval<()> {
        if ty.is_vector()
            || ty.byte_width().is_some()
            || ty.int_width().is_some_and(|width| width > 128)
        {
            self.poison(ty)?;
        }
        let pointer = ty.address_space().map(|space| pointer_layout(self.module, space));
        match pointer.transpose()?.map(|it| it.width) {
            None | Some(32..=64) => Ok(()),
            Some(16..32) if self.program.is_trial => Ok(()),
            Some(width) => unsupported(format!("pointers of {width} bits")),
        }
    }

    /// The bytes of any value, with undef in its padding.
    pub fn bytes_of(&mut self, value: &Val, ty: Type) -> Eval<Bytes> {
        if !ty.is_aggregate() {
            let mut bytes = encode(self.module, value, ty);
            if let Some((index, mask)) = self.spare_bits(ty)
                && self.must_cover()
            {
                bytes[index].free |= mask;
            }
            return Ok(bytes);
        }
        let members = self.placed_members(ty)?;
        let mut bytes = Bytes::from_elem(Byte::UNDEF, self.layout(ty)?.stored as usize);
        for ((ty, offset), member) in members.into_iter().zip(value.lanes()) {
            let part = self.bytes_of(member, ty)?;
            bytes[offset as usize..][..part.len()].copy_from_slice(&part);
        }
        Ok(bytes)
    }

    pub fn store(&mut self, spot: Spot, value: &Val, ty: Type) -> Eval<()> {
        if !spot.id.is_local() {
            self.check_escape(value)?;
        }
        let bytes = self.bytes_of(value, ty)?;
        self.write(spot, &bytes)
    }

    /// LLVM counts on a `nocapture` pointer staying inside its function. Whether one that is stored
    /// is still there at the end is not worth finding out, so only the code before is held to it.
    pub fn check_escape(&mut self, value: &Val) -> Eval<()> {
        let is_confined = |it: &Val| matches!(it, Val::Pointer(it) if self.tags.behind(*it).any(|it| it.1.never_escapes));
        if value.any(&is_confined) && self.must_cover() {
            undefined("a nocapture pointer escapes")
        } else {
            Ok(())
        }
    }

    /// `memcpy` and `memmove`. Each pointer comes with its alignment.
    pub fn copy(
        &mut self,
        inst: &Inst,
        to: (&Val, u64),
        from: (&Val, u64),
        length: u64,
        may_overlap: bool,
    ) -> Eval<()> {
        if length == 0 {
            return Ok(());
        }
        let source =
            self.reach(from.0, Request { inst, length, align: from.1, is_write: false })?;
        let target = self.reach(to.0, Request { inst, length, align: to.1, is_write: true })?;
        if !may_overlap
            && source.id == target.id
            && (1..length).contains(&source.offset.abs_diff(target.offset))
        {
            self.explain_overlap(source.id);
            return undefined("the two sides of a memcpy overlap");
        }
        self.burn(length / 2)?;
        let bytes = self.read(source, length, None)?;
        self.write(target, &bytes)
    }

    pub fn fill(
        &mut self,
        inst: &Inst,
        (to, align): (&Val, u64),
        byte: &Val,
        length: u64,
    ) -> Eval<()> {
        if length == 0 {
            return Ok(());
        }
        let spot = self.reach(to, Request { inst, length, align, is_write: true })?;
        self.burn(length / 2)?;
        let byte = encode(self.module, byte, Type::I8)[0];
        self.write(spot, &vec![byte; length as usize])
    }
}
