//! Address arithmetic, and pointers as numbers.

use smallvec::SmallVec;

use crate::check::interpret::value::pointer_layout;
use crate::check::interpret::{
    Eval, Interpreter, ObjectId, OrUnsupported, Pointer, Val, unsupported,
};
use crate::check::semantics::Captures;
use crate::ir::Signedness::{Signed, Unsigned};
use crate::ir::{CastOp, Flags, Int, IntPredicate, Type};

impl Interpreter<'_> {
    /// Whether null, or any other fixed address, may have memory behind it here.
    pub fn is_null_valid(&self) -> bool {
        self.contracts.iter().any(|it| it.facts.is_null_valid)
    }

    /// `getelementptr`, on one lane: the base and then the indices.
    pub fn offset_pointer(
        &mut self,
        source: Type,
        flags: Flags,
        ty: Type,
        operands: &[Val],
    ) -> Eval<Val> {
        let layout = pointer_layout(self.module, ty.address_space().unwrap_or(0))?;
        if layout.width != layout.index_width {
            return unsupported("pointers that are wider than their offsets");
        }
        let (width, mut current) = (layout.width, source);
        let Some(Val::Pointer(base)) = self.settle(&operands[0], true) else {
            return Ok(Val::Poison);
        };
        let (no_signed, no_unsigned) = (flags.contains(Flags::NUSW), flags.contains(Flags::NUW));
        let wraps = |overflows: &dyn Fn(_) -> bool| {
            no_signed && overflows(Signed) || no_unsigned && overflows(Unsigned)
        };
        let (mut address, mut total) = (Int::new(width, base.address.into()), Int::zero(width));
        let (mut is_poison, mut stops, mut free) =
            (false, SmallVec::<[u64; 4]>::new(), Int::zero(width));

        for (position, index) in operands[1..].iter().enumerate() {
            // An undef index leaves the low bits of the address as they are.
            if let (Val::Undef(_), true) = (index, flags.is_empty() && operands.len() == 2)
                && self.must_cover()
            {
                free = Int::all_ones(width)
                    .shl(self.layout(current)?.size.trailing_zeros().min(width - 1));
                self.notes.depends_on_seed |= base.object.is_some_and(ObjectId::is_local);
                break;
            }
            let Some(Val::Bits(index)) = self.settle(index, false) else { return Ok(Val::Poison) };
            let fields = if position > 0 { self.module.field_offsets(current) } else { None };
            // The lanes of a vector have no padding between them, whatever their type's alignment.
            let lane_size = if position > 0 && current.is_vector() {
                Some(u64::from(self.width(current) / 8))
            } else {
                None
            };
            if position > 0 {
                let next = self.module.type_at_index(current, index.to_u64());
                current = next.or_unsupported("this getelementptr")?;
            }
            // An offset of nothing breaks no promise, and most first indices give one.
            if index.is_zero() {
                self.layout(current)?;
                continue;
            }
            let offset =
                match fields.and_then(|fields| fields.get(index.to_u64()? as usize).copied()) {
                    Some(offset) => Int::new(width, offset.into()),
                    None => {
                        let (count, size) = (
                            index.resize(width, Signed),
                            Int::new(width, lane_size.unwrap_or(self.layout(current)?.size).into()),
                        );
                        is_poison |= index.width() > width
                            && wraps(&|sign| count.resize(index.width(), sign) != index);
                        is_poison |= wraps(&|sign| count.mul_overflows(&size, sign));
                        &count * &size
                    }
                };
            let leaves_space = if offset.is_negative() {
                address.sub_overflows(&-&offset, Unsigned)
            } else {
                address.add_overflows(&offset, Unsigned)
            };
            is_poison |= wraps(&|sign| total.add_overflows(&offset, sign));
            is_poison |= no_signed && leaves_space
                || no_unsigned && address.add_overflows(&offset, Unsigned);
            (address, total) = (&address + &offset, &total + &offset);
            if !offset.is_zero() {
                stops.extend(address.to_u64());
            }
        }
        if !free.is_zero() {
            return Ok(Val::partly(address, free));
        }
        // Whether it wraps depends on where the object lies.
        self.notes.depends_on_seed |= is_poison && base.object.is_some_and(ObjectId::is_local);
        if is_poison
            || flags.contains(Flags::INBOUNDS)
                && !stops.is_empty()
                && !self.stays_inside(base, &stops)?
        {
            return Ok(Val::Poison);
        }
        Ok(Val::Pointer(Pointer { address: address.to_u64().unwrap_or_default(), ..base }))
    }

    fn stays_inside(&mut self, base: Pointer, stops: &[u64]) -> Eval<bool> {
        let Some(id) = self.object_of(base) else {
            // There may be an object here that the run knows nothing of.
            return Ok((base.address != 0 || self.is_null_valid()) && !self.must_cover());
        };
        let object = self.object(id)?;
        Ok(stops
            .iter()
            .chain([&base.address])
            .all(|&address| object.offset_of(address, 0).is_some()))
    }

    /// A scalar without its undef bits. `None` for poison, and where poison has to cover them.
    pub fn settle(&mut self, value: &Val, is_pointer: bool) -> Option<Val> {
        match value {
            Val::Poison => None,
            Val::Undef(_) if self.must_cover() => None,
            Val::Undef(it) if is_pointer => Some(from_address(&self.pick(it))),
            Val::Undef(it) => Some(Val::Bits(self.pick(it))),
            _ => Some(value.clone()),
        }
    }

    /// A pointer as an integer of its own width.
    pub fn address(&mut self, value: &Val, ty: Type) -> Val {
        let Val::Pointer(pointer) = value else { return value.clone() };
        self.notes.depends_on_seed |= pointer.object.is_some_and(ObjectId::is_local);
        Val::Bits(Int::new(self.width(ty), pointer.address.into()))
    }

    pub fn pointer_cast(&mut self, op: CastOp, from: Type, to: Type, value: &Val) -> Eval<Val> {
        self.check_width(to)?;
        match op {
            CastOp::AddrSpaceCast
                if self.width(from) == self.width(to)
                    && matches!(value, Val::Pointer(it) if it.object.is_some()) =>
            {
                Ok(value.clone())
            }
            CastOp::AddrSpaceCast => unsupported("this addrspacecast"),
            _ => {
                self.check_escape(value)?;
                let number = self.address(value, from);
                Ok(match self.resize(CastOp::ZExt, Flags::empty(), self.width(to), &number)? {
                    Val::Bits(address) if op == CastOp::IntToPtr => from_address(&address),
                    number => number,
                })
            }
        }
    }

    pub fn pointer_compare(
        &mut self,
        test: IntPredicate,
        flags: Flags,
        ty: Type,
        operands: &[Val],
    ) -> Eval<Val> {
        let depends_on_seed = self.notes.depends_on_seed;
        let addresses = [self.address(&operands[0], ty), self.address(&operands[1], ty)];
        if let [Val::Pointer(a), Val::Pointer(b)] = operands {
            let hides_address = |it: Pointer| {
                self.tags
                    .behind(it)
                    .any(|it| it.1.confined.contains(Captures::ADDRESS & Captures::IN_RESULT))
            };
            if a.object != b.object
                && a.address != 0
                && b.address != 0
                && (hides_address(*a) || hides_address(*b))
            {
                self.note_unmodelled("a comparison of a pointer whose address is not captured");
            }
            let is_merely_constant = |it: &Pointer| {
                it.object
                    .filter(|id| id.is_local())
                    .and_then(|id| self.memory.get(id))
                    .is_some_and(|it| it.is_constant)
            };
            // Two constants that nobody else can name may be merged.
            if a.object != b.object
                && is_merely_constant(a)
                && is_merely_constant(b)
                && self.must_cover()
            {
                return Ok(Val::undef(1));
            }
            if a.object == b.object
                || test.signedness().is_none() && (a.address == 0 || b.address == 0)
            {
                self.notes.depends_on_seed = depends_on_seed;
            }
        }
        self.integer_compare(test, flags, &addresses)
    }
}

pub fn from_address(address: &Int) -> Val {
    Val::Pointer(Pointer { address: address.to_u64().unwrap_or_default(), ..Pointer::default() })
}
