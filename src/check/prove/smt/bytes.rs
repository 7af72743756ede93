//! Values as memory holds them.

use super::Encoded;
use super::choice::ChoiceOrigin;
use super::encoder::Encoder;
use super::identity::IDENTITY_BITS;
use super::memory::{Byte, Bytes};
use super::pointer::Pointer;
use super::shared::MemoryModel;
use super::term::Term;
use super::value::{Lane, Symbolic, lane_types, lane_width, members};
use crate::ir::Type;

/// The largest value that is taken apart.
const MAX_BYTES: u64 = 1024;

/// Where one lane of a value lies in memory.
struct Field {
    ty: Type,
    offset: usize,
    size: usize,
}

impl<'t> Encoder<'_, '_, 't> {
    /// How many bytes a store of this type writes.
    pub fn stored_size(&self, ty: Type) -> Encoded<u64> {
        let size = self.module.layout_of(ty).map(|it| it.stored);
        let size = size.filter(|it| (1..=MAX_BYTES).contains(it));
        size.ok_or_else(|| format!("an access of type {ty} is not modelled"))
    }

    /// Where each lane of `ty` lies in memory. A lane that fills only part of a byte leaves the
    /// rest of it open.
    fn fields(&self, ty: Type) -> Encoded<Vec<Field>> {
        lane_types(self.module, ty)?;
        let refusal = || format!("an access of type {ty} is not modelled");
        let (mut pending, mut fields) = (vec![(ty, 0)], Vec::new());
        while let Some((part, offset)) = pending.pop() {
            let Some(members) = members(self.module, part) else {
                let bits = match part.address_space() {
                    Some(0) => self.address_width(part),
                    Some(_) => return Err(refusal()),
                    None => lane_width(self.module, part),
                };
                if !bits.is_multiple_of(8) {
                    return Err(refusal());
                }
                fields.push(Field { ty: part, offset: offset as usize, size: bits as usize / 8 });
                continue;
            };
            let offsets = self.module.field_offsets(part);
            for (index, &member) in members.iter().enumerate().rev() {
                let layout = self.module.layout_of(member).ok_or_else(refusal)?;
                let stride = if part.is_vector() { layout.stored } else { layout.size };
                let inner = offsets.as_ref().map_or(stride * index as u64, |it| it[index]);
                pending.push((member, offset + inner));
            }
        }
        Ok(fields)
    }

    /// Turns the order of memory into that from the least significant byte up, or back.
    fn reordered<T>(&self, mut bytes: Vec<T>) -> Encoded<Vec<T>> {
        if self.module.layout.is_big_endian().ok_or("the byte order is unknown")? {
            bytes.reverse();
        }
        Ok(bytes)
    }

    /// A byte that is no part of a pointer.
    pub fn plain_byte(&self, lane: Lane<'t>) -> Byte<'t> {
        let width = IDENTITY_BITS + 2 * self.address_width(Type::PTR);
        Byte { lane, object: self.terms.number(width, 0u8) }
    }

    pub fn undef_byte(&mut self) -> Bytes<'t> {
        let pick = self.choose(ChoiceOrigin::Undef, 8);
        Bytes { list: vec![self.plain_byte(Lane::defined(pick))], picks: vec![pick] }
    }

    /// Padding is undef.
    pub fn bytes_of(&mut self, value: Symbolic<'t>, ty: Type) -> Encoded<Bytes<'t>> {
        let mut placed = vec![None; self.stored_size(ty)? as usize];
        for (field, lane) in self.fields(ty)?.into_iter().zip(value.lanes) {
            let mut whole = self.plain_byte(lane);
            if field.ty.is_pointer() {
                let Pointer { object, address } = Pointer::from(lane.bits);
                (whole.object, whole.lane.bits) = (object, address);
            }
            let byte = |at: u32| Byte {
                lane: Lane { bits: whole.lane.bits.extract(8 * at, 8), ..lane },
                ..whole
            };
            let bytes = self.reordered((0..field.size as u32).map(byte).collect())?;
            placed[field.offset..].iter_mut().zip(bytes).for_each(|(to, it)| *to = Some(it));
        }
        let mut bytes = Bytes { list: Vec::new(), picks: value.picks };
        for byte in placed {
            let Some(byte) = byte else {
                let padding = self.undef_byte();
                bytes.list.extend(padding.list);
                bytes.picks.extend(padding.picks);
                continue;
            };
            bytes.list.push(byte);
        }
        Ok(bytes)
    }

    /// The lanes of the value that was read at `address`.
    pub fn lanes_of(
        &mut self,
        bytes: &[Byte<'t>],
        ty: Type,
        address: Term<'t>,
    ) -> Encoded<Vec<Lane<'t>>> {
        let mut lanes = Vec::new();
        for field in self.fields(ty)? {
            let bytes = self.reordered(bytes[field.offset..][..field.size].to_vec())?;
            let parts = Vec::from_iter(bytes.iter().map(|it| it.lane));
            let mut bits = parts[1..].iter().fold(parts[0].bits, |low, it| it.bits.concat(low));
            if field.ty.is_pointer() {
                let source = address + address.like(field.offset as u64);
                bits = self.pointer_in(&bytes, bits, source)?.bits();
            }
            lanes.push(Lane::from(bits, &parts));
        }
        Ok(lanes)
    }

    /// Nothing is known of the object unless all the bytes come from pointers to it.
    fn pointer_in(
        &mut self,
        bytes: &[Byte<'t>],
        address: Term<'t>,
        source: Term<'t>,
    ) -> Encoded<Pointer<'t>> {
        let first = bytes[0].object;
        if self.shared.model == MemoryModel::Concrete {
            let drawn = self.input_pointer(address, source, self.reached & first.is_zero());
            return Ok(Pointer { object: first.is_zero().if_else(drawn.object, first), address });
        }
        self.next_object()?;
        let is_whole = self.terms.all(bytes.iter().map(|it| it.object.equals(first)));
        let is_known = is_whole & (!first.is_zero() | address.is_zero());
        let unknown = Pointer::from(self.pointer_at(address, Type::PTR)).object;
        Ok(Pointer { object: is_known.if_else(first, unknown), address })
    }
}
