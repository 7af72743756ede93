//! What is known of loads, stores and stack slots, beyond their being events.
//!
//! Memory has no contents here. Each side remembers what its latest accesses saw or wrote, and a
//! load gets that value where nothing can have written over it. Otherwise it gets any value.

use super::Encoded;
use super::choice::Input;
use super::encoder::Encoder;
use super::pointer::Pointer;
use super::term::Term;
use super::value::{Lane, Symbolic};
use crate::ir::{Flags, Inst, Op, Signedness, Type};

/// Every remembered access makes each later load of its type harder for the solver.
const MAX_REMEMBERED: usize = 6;

/// Whether loads get what is remembered. Few steps need that, and it spoils the proof of some, such
/// as the removal of a load from which a later one would get its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loads {
    Arbitrary,
    /// Arbitrary, although one could have been forwarded.
    Forwardable,
    Forwarded,
}

/// The bytes that a load or a store touches.
#[derive(Clone, Copy)]
pub struct Footprint<'t> {
    address: Term<'t>,
    size: Term<'t>,
    pointer: Type,
    ty: Type,
}

/// A value that some memory holds, on a condition.
pub struct Remembered<'t> {
    footprint: Footprint<'t>,
    value: Symbolic<'t>,
    holds: Term<'t>,
}

impl<'t> Footprint<'t> {
    fn may_overlap(self, other: Self) -> Term<'t> {
        if self.pointer.address_space() != other.pointer.address_space() {
            return self.size.terms.bool(true);
        }
        let starts_in = |a: Self, b: Self| (a.address - b.address).below(b.size);
        starts_in(self, other) | starts_in(other, self)
    }
}

impl<'t> Encoder<'_, '_, 't> {
    /// If `inst` is an ordinary load or store, requires its last operand to be a usable pointer.
    pub fn access(
        &mut self,
        inst: &Inst,
        operands: &mut [(Type, Symbolic<'t>)],
    ) -> Option<Footprint<'t>> {
        let (Op::Load(access) | Op::Store(access)) = inst.op else { return None };
        let ty = if inst.has_result() { inst.ty } else { operands.first()?.0 };
        let (pointer, value) = operands.last_mut()?;
        let size = self.module.layout_of(ty)?.stored;
        let is_plain = access.atomic.is_none() && !inst.flags.contains(Flags::VOLATILE);
        if !is_plain || size == 0 || !self.has_plain_arithmetic(*pointer) {
            return None;
        }
        let align = access.align.or(self.module.layout_of(ty).map(|layout| layout.align))?;
        self.require_defined(value);
        let target = Pointer::from(value.lanes[0].bits);
        self.ub_if(self.terms.bool(!self.null_is_valid(*pointer)) & target.address.is_zero());
        self.ub_if(!target.is_aligned(align));
        Some(Footprint {
            address: target.address,
            size: target.address.like(size),
            pointer: *pointer,
            ty,
        })
    }

    /// Forgets what the current instruction may write over: `footprint`, or else anything.
    pub fn overwrite(&mut self, footprint: Option<Footprint<'t>>) {
        for known in &mut self.remembered {
            let hits = footprint
                .map_or(self.terms.bool(true), |footprint| footprint.may_overlap(known.footprint));
            known.holds = known.holds & !(self.reached & hits);
        }
        self.remembered.retain(|known| !known.holds.is_false());
    }

    pub fn remember(&mut self, footprint: Footprint<'t>, value: Symbolic<'t>) {
        if self.remembered.len() == MAX_REMEMBERED {
            self.remembered.remove(0);
        }
        self.remembered.push(Remembered { footprint, value, holds: self.reached });
    }

    /// What a load from `footprint` sees: `loaded`, unless something better is known.
    pub fn recall(&mut self, footprint: Footprint<'t>, mut loaded: Symbolic<'t>) -> Symbolic<'t> {
        let remembered = std::mem::take(&mut self.remembered);
        let is_alike = |it: &&Remembered| {
            (it.footprint.ty, it.footprint.pointer) == (footprint.ty, footprint.pointer)
        };
        for known in remembered.iter().filter(is_alike) {
            if self.shared.loads != Loads::Forwarded {
                self.shared.loads = Loads::Forwardable;
                break;
            }
            let holds =
                if known.holds == self.reached { self.terms.bool(true) } else { known.holds };
            let applies = holds & known.footprint.address.equals(footprint.address);
            let value = self.pick_again(&known.value);
            for (lane, known) in loaded.lanes.iter_mut().zip(value.lanes) {
                *lane = Lane::select(applies, known, *lane);
            }
            loaded.picks.extend(value.picks);
        }
        self.remembered = remembered;
        loaded
    }

    fn has_lifetime_markers(&self) -> bool {
        let function = self.function;
        function
            .insts()
            .filter_map(|id| function[id].callee_name())
            .any(|it| it.starts_with("llvm.lifetime."))
    }

    /// Any result that an event may have.
    pub fn results(&mut self, inst: &Inst, is_defined: bool) -> Encoded<Vec<Input<'t>>> {
        if let (Op::Alloca { ty, align }, []) = (inst.op, &inst.operands[..])
            && let Some(size) = self.plausible_size(ty, inst.ty).filter(|&size| size > 0)
        {
            let mut slot = Pointer::to_start(self.terms.var(self.address_width(inst.ty)), size);
            // Slots whose lifetimes are apart may share an address, and are two objects all the same.
            // A bit of doubt in the size keeps the solver from taking one for the other.
            if self.has_lifetime_markers() {
                let doubt = self.terms.var(1).resize(slot.address.width(), Signedness::Unsigned);
                slot.object = slot.address.concat(slot.address.like(size) + doubt);
            }
            let is_placed = slot.spans(size, self.null_is_valid(inst.ty));
            self.shared.facts.push(is_placed & slot.is_aligned(align.unwrap_or(1)));
            return Ok(vec![Input { lane: Lane::defined(slot.bits()), may_be_undef: false }]);
        }
        self.inputs(inst.ty, is_defined)
    }
}
