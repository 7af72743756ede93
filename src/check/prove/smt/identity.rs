//! Which object a pointer leads to, where memory has contents.
//!
//! ```text
//! | parameter | private | apart | lasting | number | start | size | address |
//!             `------------ the serial ------------'
//! ```
//!
//! Two pointers lead to the same bytes if they have one serial and one address. The parameter is the
//! one that the pointer is based on, counted from 1.

use rustc_hash::FxHashSet;

use super::Encoded;
use super::encoder::Encoder;
use super::pointer::Pointer;
use super::shared::MemoryModel;
use super::term::{Kind, Sort, Term};
use crate::body::{InstId, Uses, Var};
use crate::ir::Signedness::Unsigned;
use crate::ir::{
    AttrKind, AttrWord, CastOp, Flags, Function, Inst, Intrinsic, Op, Type, TypeKind, Value,
};

/// Three does not divide this, so the width of a pointer shows whether it has an identity.
pub const IDENTITY_BITS: u32 = PARAMETER_BITS + SERIAL_BITS;
const PARAMETER_BITS: u32 = 8;
const SERIAL_BITS: u32 = 3 + NUMBER_BITS;
const NUMBER_BITS: u32 = 9;
/// Each pointer from outside may need a number of its own, so there must be numbers to spare.
const MAX_OBJECTS: u32 = 250;

/// In a search, each object has so many bits of addresses to itself. Those of the input come first.
const SPACING_BITS: u32 = 20;
const INPUT_NUMBER_BITS: u32 = 6;
const INPUT_SIZE_BITS: u32 = 16;

bitflags::bitflags! {
    /// What is known of an object.
    #[derive(Clone, Copy)]
    pub struct Class: u32 {
        /// Nothing frees it while the function runs.
        const LASTING = 1;
        /// No argument leads to it, other than a `noalias` or `byval` one whose own it is.
        const APART = 2;
        /// A stack slot whose address goes nowhere.
        const PRIVATE = 4;
        const IN_FRAME = Self::LASTING.bits() | Self::APART.bits();
    }
}

impl<'t> Pointer<'t> {
    fn identity_bits(self, low: u32, width: u32) -> Term<'t> {
        self.object.extract(2 * self.address.width() + low, width)
    }

    pub fn serial(self) -> Term<'t> {
        self.identity_bits(0, SERIAL_BITS)
    }

    pub fn parameter(self) -> Term<'t> {
        self.identity_bits(SERIAL_BITS, PARAMETER_BITS)
    }

    pub fn is(self, class: Class) -> Term<'t> {
        let bits = (0..3).filter(|bit| class.bits() >> bit & 1 == 1);
        self.address.terms.all(bits.map(|bit| self.identity_bits(NUMBER_BITS + bit, 1)))
    }

    /// The classes are compared by themselves, since that often settles it.
    pub fn shares_object_with(self, other: Self) -> Term<'t> {
        let classes = [Class::PRIVATE, Class::APART].map(|it| self.is(it).equals(other.is(it)));
        if classes.iter().any(|it| it.is_false()) {
            return self.address.terms.bool(false);
        }
        self.serial().equals(other.serial())
    }

    pub fn plus(self, offset: Term<'t>) -> Self {
        Pointer { address: self.address + offset, ..self }
    }
}

/// `object` with its highest bits cleared, so that it is one that may have been there from the start.
pub fn older_than_the_call(object: Term<'_>) -> Term<'_> {
    let cleared = PARAMETER_BITS + 2;
    object.terms.number(cleared, 0u8).concat(object.extract(0, object.width() - cleared))
}

/// `object`, but no private slot.
pub fn within_reach_of_callees(object: Term<'_>) -> Term<'_> {
    let rest = object.width() - PARAMETER_BITS - 1;
    let parameter = object.extract(rest + 1, PARAMETER_BITS);
    parameter.concat(object.terms.bool(false).concat(object.extract(0, rest)))
}

impl<'t> Encoder<'_, '_, 't> {
    /// Counts an object that the function may meet, and gives it a number.
    pub fn next_object(&mut self) -> Encoded<u32> {
        self.shared.objects += 1;
        if self.shared.objects > MAX_OBJECTS {
            return Err("the function is too large".into());
        }
        Ok(self.shared.objects)
    }

    /// A pointer to the start of an object that is no other one. It has any size if none is given.
    pub fn new_object(
        &mut self,
        ty: Type,
        size: Option<u64>,
        class: Class,
    ) -> Encoded<Pointer<'t>> {
        let width = self.address_width(ty);
        let size = match (size, self.shared.model) {
            (Some(size), _) => self.terms.number(width, size),
            (None, MemoryModel::Concrete) => {
                self.terms.var(INPUT_SIZE_BITS).resize(width, Unsigned)
            }
            (None, _) => self.terms.var(width),
        };
        if self.shared.model == MemoryModel::Events {
            let address = self.terms.var(width);
            return Ok(Pointer { object: address.concat(size), address });
        }
        let number = self.next_object()?;
        let address = match self.shared.model {
            MemoryModel::Concrete => size.like((number + (1 << INPUT_NUMBER_BITS)) << SPACING_BITS),
            _ => self.terms.var(width),
        };
        let identity = self.terms.number(IDENTITY_BITS, class.bits() << NUMBER_BITS | number);
        Ok(Pointer { object: identity.concat(address.concat(size)), address })
    }

    /// The bits of any pointer that a call may give, or that the parameter `index` may be.
    pub fn pointer_from_outside(&mut self, ty: Type, index: Option<usize>) -> Encoded<Term<'t>> {
        if ty.address_space() != Some(0) {
            return Err("memory in another address space is not modelled".into());
        }
        let (terms, width) = (self.terms, self.address_width(ty));
        let attrs = index.map(|it| self.function.header().params[it].attrs).unwrap_or_default();
        let copied = attrs.kinds().find_map(|it| match it {
            AttrKind::ByVal(copied) => Some(copied),
            _ => None,
        });
        let is_concrete = self.shared.model == MemoryModel::Concrete;
        let pointer = if let Some(copied) = copied {
            let size = copied.and_then(|it| self.plausible_size(it, ty));
            let size = size.ok_or("a `byval` argument has no size")?;
            let copy = self.new_object(ty, Some(size), Class::IN_FRAME)?;
            self.shared.facts.push(copy.spans(size, false));
            self.shared.facts.push(copy.is_aligned(attrs.align().unwrap_or(1)));
            copy
        } else if attrs.has(AttrWord::NoAlias) {
            let start = self.new_object(ty, None, Class::APART)?;
            if is_concrete { start } else { Pointer { address: terms.var(width), ..start } }
        } else if is_concrete {
            let address = terms.var(SPACING_BITS + INPUT_NUMBER_BITS).resize(width, Unsigned);
            let source = address.like(self.next_object()?);
            self.input_pointer(address, source, terms.bool(true))
        } else {
            self.next_object()?;
            let object = terms.var(IDENTITY_BITS + 2 * width);
            let object = match index {
                Some(_) => older_than_the_call(object),
                None => within_reach_of_callees(object),
            };
            Pointer { object, address: terms.var(width) }
        };
        let Some(index) = index else { return Ok(pointer.bits()) };
        let parameter = u8::try_from(index + 1).map_err(|_| "there are too many parameters")?;
        let classes = [Class::PRIVATE, Class::APART].map(|it| pointer.is(it));
        let known = terms.number(PARAMETER_BITS, parameter).concat(classes[0]).concat(classes[1]);
        let identity = known.concat(pointer.identity_bits(0, SERIAL_BITS - 2));
        let bounds = pointer.object.extract(0, 2 * width);
        Ok(identity.concat(bounds).concat(pointer.address))
    }

    /// In a search, the pointer into an input object that has this address. If it `is_drawn`, it is
    /// null or in bounds, and would best not share its object with one from another `source`.
    pub fn input_pointer(
        &mut self,
        address: Term<'t>,
        source: Term<'t>,
        is_drawn: Term<'t>,
    ) -> Pointer<'t> {
        let (terms, width) = (self.terms, address.width());
        let number = address.extract(SPACING_BITS, INPUT_NUMBER_BITS);
        let of_object = |name, bits| terms.make(Kind::Opaque(name), Sort::Bits(bits), &[number]);
        let start = number.concat(terms.number(SPACING_BITS, 0u8)).resize(width, Unsigned);
        let size = of_object("size", INPUT_SIZE_BITS).resize(width, Unsigned);
        let is_inside = !number.is_zero() & !size.below(address - start);
        self.shared.facts.push(!is_drawn | address.is_zero() | is_inside);
        let is_alone = of_object("source", source.width()).equals(source);
        self.shared.preferences.push(!is_drawn | address.is_zero() | is_alone);
        let identity = number.resize(IDENTITY_BITS, Unsigned);
        Pointer { object: identity.concat(start.concat(size)), address }
    }
}

/// The stack slots of a fixed size whose address is only ever used to access them.
pub fn private_slots(function: &Function) -> FxHashSet<InstId> {
    let uses = Uses::of(function);
    let is_private = |&slot: &InstId| {
        let (mut pending, mut seen) = (vec![slot], FxHashSet::default());
        while let Some(pointer) = pending.pop() {
            for &id in uses.users(Var::Result(pointer)).iter() {
                let user = &function[id];
                match user.op {
                    Op::GetElementPtr(_) | Op::Cast(CastOp::BitCast) | Op::Phi | Op::Select => {
                        if seen.insert(id) {
                            pending.push(id);
                        }
                    }
                    Op::Store(_) if user.operands[0] == Value::Inst(pointer) => return false,
                    _ if is_plain_access(user) || user.is_debug_info() => {}
                    _ if marked_slot(user) == Some(slot) => {}
                    _ => return false,
                }
            }
        }
        true
    };
    let is_slot = |&id: &InstId| {
        let inst = &function[id];
        matches!(inst.op, Op::Alloca { .. }) && inst.operands.is_empty() && inst.flags.is_empty()
    };
    function.insts().filter(is_slot).filter(is_private).collect()
}

/// Whether this is a load, store, `memcpy`, `memmove` or `memset` that is neither volatile nor atomic.
pub fn is_plain_access(inst: &Inst) -> bool {
    use Intrinsic::*;
    match (inst.op, inst.args()) {
        (Op::Load(access) | Op::Store(access), _) => {
            access.atomic.is_none() && !inst.flags.contains(Flags::VOLATILE)
        }
        (Op::Call(site), [_, _, _, Value::Const(is_volatile)]) => {
            matches!(
                inst.intrinsic(),
                Some(Memcpy | MemcpyInline | Memmove | Memset | MemsetInline)
            ) && is_volatile.is_zero() && site.ty.signature().is_some_and(|it| matches!(it.1, [to, from, length, _] if to.is_pointer() && (from.is_pointer() || *from == Type::I8) && matches!(**length, TypeKind::Int(_))))
                && site.bundles.is_empty()
        }
        _ => false,
    }
}

/// The operand of a lifetime marker.
pub fn marked_slot(inst: &Inst) -> Option<InstId> {
    match (inst.op, inst.intrinsic()?) {
        (Op::Call(_), Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => {
            inst.args().last()?.inst()
        }
        _ => None,
    }
}
