//! Pointers as values: an address, and the bounds of the object that it is based on.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Encoded;
use super::encoder::Encoder;
use super::identity::{Class, IDENTITY_BITS, older_than_the_call, within_reach_of_callees};
use super::integer::{self, Computed, fits, overflows, wraps};
use super::shared::MemoryModel;
use super::term::{Kind, Sort, Term};
use super::value::{Lane, lane_width};
use crate::body::Symbol;
use crate::check::semantics::is_ordinary_object;
use crate::ir::Signedness::{Signed, Unsigned};
use crate::ir::{AttrWord, BinaryOp, Const, Flags, Global, Inst, Type};

/// A symbolic pointer. Every bit pattern is one: bounds that no object could have stand for no
/// object.
#[derive(Clone, Copy)]
pub struct Pointer<'t> {
    /// The object's start, above its size. Where memory has contents, its [identity](super::identity) is
    /// above both.
    pub object: Term<'t>,
    pub address: Term<'t>,
}

impl<'t> From<Term<'t>> for Pointer<'t> {
    fn from(bits: Term<'t>) -> Self {
        let identity = if bits.width().is_multiple_of(3) { 0 } else { IDENTITY_BITS };
        let width = (bits.width() - identity) / 3;
        Pointer {
            object: bits.extract(width, identity + 2 * width),
            address: bits.extract(0, width),
        }
    }
}

impl<'t> Pointer<'t> {
    pub fn bits(self) -> Term<'t> {
        self.object.concat(self.address)
    }

    /// The object's start and size.
    pub fn bounds(self) -> (Term<'t>, Term<'t>) {
        let width = self.address.width();
        (self.object.extract(width, width), self.object.extract(0, width))
    }

    fn has_object(self, null_is_valid: bool) -> Term<'t> {
        let (start, size) = self.bounds();
        let is_placed = start.terms.bool(null_is_valid) | !start.is_zero();
        is_placed & !size.sign_bit() & !overflows(BinaryOp::Add, start, size, Unsigned)
    }

    /// Whether it points into its object, or to the end of it.
    fn is_in_bounds(self) -> Term<'t> {
        let (start, size) = self.bounds();
        !self.address.below(start) & !(start + size).below(self.address)
    }

    /// Whether its object has `bytes` more bytes, alive or not.
    pub fn spans(self, bytes: u64, null_is_valid: bool) -> Term<'t> {
        self.has_room_for(self.address.like(bytes), null_is_valid)
    }

    pub fn has_room_for(self, bytes: Term<'t>, null_is_valid: bool) -> Term<'t> {
        let (start, size) = self.bounds();
        let left = start + size - self.address;
        self.has_object(null_is_valid) & self.is_in_bounds() & !left.below(bytes)
    }

    pub fn is_aligned(self, bytes: u64) -> Term<'t> {
        (self.address & self.address.like(bytes.saturating_sub(1))).is_zero()
    }
}

/// The globals that either side mentions.
#[derive(Default)]
pub struct Globals<'t> {
    pointers: IndexMap<Symbol, Term<'t>, FxBuildHasher>,
    /// Those that share their bytes with no other.
    distinct: Vec<Pointer<'t>>,
    /// By their serials, where memory has contents: each constant's start and initialiser.
    pub constants: FxHashMap<Term<'t>, (Pointer<'t>, Const)>,
}

impl<'t> Encoder<'_, '_, 't> {
    pub fn is_flat(&self, space: u32) -> bool {
        let pointer = self.module.layout.pointer(space);
        pointer.is_some_and(|it| it.width == it.index_width)
            && !self.module.layout.non_integral_spaces.contains(&space)
    }

    pub fn address_width(&self, pointer: Type) -> u32 {
        lane_width(self.module, pointer) / 3
    }

    /// The size of `ty`, unless so few fit in memory that assuming a place for it could be false.
    pub fn plausible_size(&self, ty: Type, pointer: Type) -> Option<u64> {
        let size = self.module.layout_of(ty)?.size;
        if size.unbounded_shr(self.address_width(pointer) / 2) == 0 { Some(size) } else { None }
    }

    pub fn null_is_valid(&self, ty: Type) -> bool {
        ty.address_space() != Some(0)
            || self.module.has(self.function.header().attrs, AttrWord::NullPointerIsValid)
    }

    pub fn null(&self, ty: Type) -> Term<'t> {
        self.pointer_at(self.terms.bool(false), ty)
    }

    /// Nothing is known of the object behind an integer.
    pub fn pointer_at(&self, address: Term<'t>, ty: Type) -> Term<'t> {
        let width = self.address_width(ty);
        let address = address.resize(width, Unsigned);
        if address.is_false() && !self.null_is_valid(ty) {
            return self.terms.number(self.lane_width(ty), 0u8);
        }
        let sort = Sort::Bits(self.lane_width(ty) - width);
        let object = self.terms.make(Kind::Opaque("object"), sort, &[address]);
        match self.shared.model {
            MemoryModel::Events => object.concat(address),
            _ => within_reach_of_callees(object).concat(address),
        }
    }

    pub fn global(&mut self, name: Symbol, ty: Type) -> Encoded<Term<'t>> {
        if let Some(&known) = self.shared.globals.pointers.get(&name) {
            return Ok(known);
        }
        let bits = self.place(name, ty)?.bits();
        self.shared.globals.pointers.insert(name, bits);
        Ok(bits)
    }

    fn place(&mut self, name: Symbol, ty: Type) -> Encoded<Pointer<'t>> {
        let (width, model) = (self.address_width(ty), self.shared.model);
        let (address, null_is_valid) = (self.terms.var(width), self.null_is_valid(ty));
        let mut pointer = Pointer { object: self.terms.var(self.lane_width(ty) - width), address };
        match model {
            MemoryModel::Events => {}
            MemoryModel::Contents => pointer.object = older_than_the_call(pointer.object),
            MemoryModel::Concrete => pointer = self.new_object(ty, Some(0), Class::LASTING)?,
        }
        let (attrs, variable) = match self.module.globals.get(&name) {
            Some(Global::Variable(variable)) => (variable.attrs, Some(variable)),
            Some(Global::Function { signature, .. }) => (signature.result_attrs, None),
            _ => return Ok(pointer),
        };
        if !is_ordinary_object(self.module, name) {
            return Ok(pointer);
        }
        self.shared.facts.push(self.terms.bool(null_is_valid) | !pointer.address.is_zero());
        let size = variable.and_then(|variable| self.plausible_size(variable.ty, ty));
        let Some((variable, size)) = variable.zip(size) else { return Ok(pointer) };
        let own = self.new_object(ty, Some(size), Class::LASTING)?;
        if variable.initial_value().is_none() && model == MemoryModel::Contents {
            // The definition may be larger than the declaration says.
            let identity = own.object.extract(2 * width, IDENTITY_BITS);
            pointer.object = identity.concat(pointer.object.extract(0, 2 * width));
        } else if variable.initial_value().is_some() || model == MemoryModel::Concrete {
            pointer = own;
            if let Some(contents) = variable.initial_value()
                && variable.is_constant
                && model != MemoryModel::Events
            {
                self.shared.globals.constants.insert(own.serial(), (own, contents));
            }
            // Constants may be merged, with each other's tails too.
            if !variable.is_constant
                && !attrs.has(AttrWord::UnnamedAddr)
                && size > 0
                && !null_is_valid
            {
                let globals = &mut self.shared.globals;
                let others = globals.distinct.iter().filter(|it| it.address.width() == width);
                let ends_before =
                    |a: Pointer<'t>, b: Pointer<'t>| !b.address.below(a.address + a.bounds().1);
                let apart = others.map(|&it| ends_before(it, pointer) | ends_before(pointer, it));
                self.shared.facts.extend(apart);
                globals.distinct.push(pointer);
            }
        }
        self.shared.facts.push(pointer.spans(size, null_is_valid));
        self.shared.facts.push(pointer.is_aligned(attrs.align().unwrap_or(1)));
        Ok(pointer)
    }

    /// One lane of a `getelementptr`.
    pub fn element_pointer(
        &self,
        inst: &Inst,
        element: Type,
        args: &[Lane<'t>],
    ) -> Encoded<Computed<'t>> {
        let (terms, base) = (self.terms, Pointer::from(args[0].bits));
        let mut flags = inst.flags & Flags::NUW;
        flags.set(Flags::NSW, inst.flags.contains(Flags::NUSW));
        let offsets = self.offsets(inst, element, flags, args).ok_or("a type has no known size")?;
        let null_is_valid = self.null_is_valid(inst.ty);
        let (mut at, mut total) = (base, base.address.like(0u8));
        let mut inside = base.has_object(null_is_valid) & base.is_in_bounds();
        let (mut poison, mut stays) = (terms.bool(false), terms.bool(true));
        for (offset, wrapped) in offsets {
            let (sum, sum_wrapped) = integer::binary(BinaryOp::Add, flags, total, offset);
            let next = at.address + offset;
            let address_wrapped = wraps(next, flags, |sign| match sign {
                Unsigned => next.below(at.address),
                Signed => next.below(at.address) ^ offset.sign_bit(),
            });
            poison = poison | wrapped | sum_wrapped | address_wrapped;
            (at.address, total) = (next, sum);
            inside = inside & at.is_in_bounds();
            stays = stays & offset.is_zero();
        }
        if inst.flags.contains(Flags::INBOUNDS) {
            let has_index = terms.any(args[1..].iter().map(|index| !index.bits.is_zero()));
            let stays_null = terms.bool(!null_is_valid) & stays & base.address.is_zero();
            poison = poison | (has_index & !inside & !stays_null);
            // This follows from the bounds, but takes a solver seconds to find out.
            let reaches_null = at.address.is_zero() & !base.address.is_zero();
            poison = poison | (terms.bool(!null_is_valid) & reaches_null);
        }
        Ok((at.bits(), poison))
    }

    /// What each index other than a plain zero adds to the address.
    fn offsets(
        &self,
        inst: &Inst,
        mut ty: Type,
        flags: Flags,
        args: &[Lane<'t>],
    ) -> Option<Vec<Computed<'t>>> {
        let (width, mut offsets) = (Pointer::from(args[0].bits).address.width(), Vec::new());
        for (position, (&operand, lane)) in inst.operands.iter().zip(args).enumerate().skip(1) {
            let (outer, index) = (ty, lane.bits);
            if position > 1 {
                ty = self.module.indexed_type(outer, operand)?;
            }
            if index.is_false() {
                continue;
            }
            offsets.push(if position > 1 && self.module.fields(outer).is_some() {
                let field = index.constant()?.to_u64()? as usize;
                let offset = *self.module.field_offsets(outer)?.get(field)?;
                (self.terms.number(width, offset), self.terms.bool(false))
            } else {
                let layout = self.module.layout_of(ty)?;
                // The lanes of a vector are not padded as the elements of an array are.
                let stride =
                    if position > 1 && outer.is_vector() { layout.stored } else { layout.size };
                let stride = self.terms.number(width, stride);
                let (offset, wrapped) =
                    integer::binary(BinaryOp::Mul, flags, index.resize(width, Signed), stride);
                let narrow = width.min(index.width());
                (offset, wrapped | wraps(index, flags, |sign| !fits(index, narrow, sign)))
            });
        }
        Some(offsets)
    }
}
