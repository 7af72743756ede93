//! The instructions that make, read and write memory, where it has contents.

use std::rc::Rc;

use super::Encoded;
use super::attributes::admit;
use super::choice::Role;
use super::encoder::Encoder;
use super::identity::{Class, is_plain_access, marked_slot};
use super::memory::{Access, Bytes, Change, Data, Reach, Reading, Span, View, is_alive};
use super::pointer::Pointer;
use super::shared::MemoryModel;
use super::term::Term;
use super::value::{Lane, Symbolic, lane_types};
use crate::body::InstId;
use crate::check::semantics::{
    self, Contract, Meaning, Position, Property, attrs_at, call_contract,
};
use crate::ir::Signedness::Unsigned;
use crate::ir::{
    AttrKind, AttrWord, CastOp, Inst, Intrinsic, MemoryEffects, Op, TailCall, Type, Value,
};

type Lanes<'t> = Vec<Lane<'t>>;

impl<'t> Encoder<'_, '_, 't> {
    /// Refuses a function in which memory may do what the model has no place for.
    pub fn check_memory_is_modelled(&self) -> Encoded<()> {
        let (module, function) = (self.module, self.function);
        let has_pointers = module.layout.pointer(0).is_some_and(|it| it.width >= 32);
        let is_odd = |it: &Property| it.meaning == Meaning::Unmodelled || it.name == "initializes";
        let breaks_frame = |inst: &Inst| {
            let mut attrs = attrs_at(module, inst, Position::Function).into_iter();
            inst.op == Op::Cast(CastOp::IntToPtr)
                || inst.intrinsic() == Some(Intrinsic::Stackrestore)
                || attrs.any(|it| module.has(it, AttrWord::ReturnsTwice))
        };
        let is_beyond_proof = self.shared.model == MemoryModel::Contents
            && (semantics::of_header(module, function.header()).iter().any(is_odd)
                || function.insts().any(|id| breaks_frame(&function[id])));
        if !has_pointers || !self.is_flat(0) || self.null_is_valid(Type::PTR) || is_beyond_proof {
            return Err("this function's memory is not modelled".into());
        }
        Ok(())
    }

    /// Memory as the current instruction finds it.
    pub fn view(&self) -> View<'t> {
        let condition = |visit, reached| match self.has_passed(visit) {
            true => self.terms.bool(true),
            false => reached,
        };
        self.changes.iter().map(|it| (condition(it.0, it.1), it.2.clone())).collect()
    }

    pub fn change(&mut self, change: Change<'t>) {
        self.changes.push((self.visit, self.reached, Rc::new(change)));
    }

    /// Encodes an instruction that works on memory. `None` for one that is an event or only
    /// computes.
    pub fn on_memory(&mut self, inst: &Inst) -> Encoded<Option<Lanes<'t>>> {
        let marked = marked_slot(inst).filter(|it| self.private_slots.contains(it));
        let lanes = match inst.op {
            Op::Alloca { .. } if self.private_slots.contains(&self.current) => {
                self.refuse_metadata(inst)?;
                let slot = self.new_slot(inst, Class::all())?.ok_or("a slot has no size")?;
                let starts_it = |it: &Inst| {
                    marked_slot(it) == Some(self.current)
                        && it.intrinsic() == Some(Intrinsic::LifetimeStart)
                };
                let is_dormant = self.function.insts().any(|id| starts_it(&self.function[id]));
                self.set_lifetime(slot, !is_dormant);
                vec![Lane::defined(slot.bits())]
            }
            _ if let Some(slot) = marked => self.mark_lifetime(inst, slot).map(|()| Vec::new())?,
            _ if !is_plain_access(inst) => return Ok(None),
            Op::Load(access) => self.load(inst, access.align)?,
            Op::Store(access) => self.store(inst, access.align).map(|()| Vec::new())?,
            _ => self.transfer(inst).map(|()| Vec::new())?,
        };
        Ok(Some(lanes))
    }

    /// Allocates a stack slot. `None` if its size is not fixed.
    pub fn new_slot(&mut self, inst: &Inst, class: Class) -> Encoded<Option<Pointer<'t>>> {
        let (Op::Alloca { ty, align }, []) = (inst.op, &inst.operands[..]) else { return Ok(None) };
        let Some(size) = self.plausible_size(ty, inst.ty).filter(|&size| size > 0) else {
            return Ok(None);
        };
        let mut slot = self.new_object(inst.ty, Some(size), class)?;
        // Slots whose lifetimes are apart may share an address, and are two objects all the same.
        // A bit of doubt in the size keeps the solver from taking one for the other.
        if self.shared.model == MemoryModel::Events && self.has_lifetime_markers() {
            let doubt = self.terms.var(1).resize(slot.address.width(), Unsigned);
            slot.object = slot.address.concat(slot.address.like(size) + doubt);
        }
        let is_placed = slot.spans(size, self.null_is_valid(inst.ty));
        self.shared.facts.push(is_placed & slot.is_aligned(align.unwrap_or(1)));
        Ok(Some(slot))
    }

    pub fn has_lifetime_markers(&self) -> bool {
        let mut callees = self.function.insts().filter_map(|id| self.function[id].callee_name());
        callees.any(|it| it.starts_with("llvm.lifetime."))
    }

    /// Fills a slot with undef if it is live, and with poison if it is not.
    pub fn reset(&mut self, slot: Pointer<'t>, is_live: bool) {
        let mut filler = self.undef_byte();
        filler.list[0].lane.poison = self.terms.bool(!is_live);
        self.change(Change::Reset(
            Span { start: slot, size: slot.bounds().1 },
            Data::Every(filler),
        ));
    }

    fn set_lifetime(&mut self, slot: Pointer<'t>, is_live: bool) {
        self.reset(slot, is_live);
        let (reached, is_dormant) = (self.reached, self.terms.bool(!is_live));
        match self.dormant.iter_mut().find(|it| it.0.bits() == slot.bits()) {
            Some((_, was_dormant)) => *was_dormant = reached.if_else(is_dormant, *was_dormant),
            None => self.dormant.push((slot, is_dormant)),
        }
    }

    fn mark_lifetime(&mut self, inst: &Inst, slot: InstId) -> Encoded<()> {
        self.admit_intrinsic(inst)?;
        self.refuse_metadata(inst)?;
        let pointer = Pointer::from(self.argument(inst, inst.args().len() - 1)?.lanes[0].bits);
        // Up to LLVM 21 a marker has a size, and what one for part of a slot means was left open.
        if let [size, _] = inst.args() {
            let size = size.constant().and_then(|it| it.as_int()?.to_u64());
            let whole = pointer.bounds().1.constant().and_then(|it| it.to_u64());
            if size.zip(whole).is_none_or(|(size, whole)| size < whole) {
                return Err(format!(
                    "a marker for part of %{} is not modelled",
                    self.function[slot].name
                ));
            }
        }
        self.check_tail(inst, pointer);
        self.set_lifetime(pointer, inst.intrinsic() == Some(Intrinsic::LifetimeStart));
        Ok(())
    }

    /// A `tail` call may not touch the frame.
    fn check_tail(&mut self, inst: &Inst, pointer: Pointer<'t>) {
        let tail = inst.op.call_site().and_then(|it| it.tail);
        if self.role == Role::After && matches!(tail, Some(TailCall::Tail | TailCall::MustTail)) {
            self.ub_if(pointer.is(Class::IN_FRAME));
        }
    }

    /// The after side may say of a memory intrinsic what is encoded, and what holds of every call of it.
    fn admit_intrinsic(&mut self, inst: &Inst) -> Encoded<()> {
        let is_copy = matches!(inst.intrinsic(), Some(Intrinsic::Memcpy | Intrinsic::MemcpyInline));
        let is_covered = |it: &Property| match (it.position, it.name) {
            (Position::Function, _) => true,
            (Position::Param(0), "writeonly") | (Position::Param(1), "readonly") => true,
            (_, "noalias") => is_copy,
            (_, name) => matches!(name, "captures" | "nocapture" | "dereferenceable"),
        };
        let mut contract = call_contract(self.module, inst);
        let is_after = self.role == Role::After;
        contract.0.retain(|it| it.meaning.must_stay() || is_after && !is_covered(it));
        admit(&Contract::default(), &contract)?;
        let own = inst.op.call_site().map(|it| it.attrs).unwrap_or_default();
        if is_after && self.module.promised_effects(own).memory != MemoryEffects::all()
            || super::call::never_returns(self.module, inst)
            || inst.is_musttail()
        {
            return Err("a promise on a memory intrinsic is not modelled".into());
        }
        Ok(())
    }

    /// Whether `bytes` bytes can be read through `pointer` at this point.
    pub fn is_readable(&self, pointer: Pointer<'t>, bytes: Term<'t>) -> Term<'t> {
        match self.shared.model {
            MemoryModel::Concrete => pointer.has_room_for(bytes, false),
            _ => pointer.has_room_for(bytes, false) & is_alive(&self.view(), pointer),
        }
    }

    /// Holds an access to all that makes it defined, and notes it.
    fn reach(
        &mut self,
        inst: &Inst,
        (operand, mut value): (Value, Symbolic<'t>),
        size: Term<'t>,
        is_write: bool,
    ) -> Encoded<Span<'t>> {
        if self.function.type_of(operand).address_space() != Some(0) {
            return Err("memory in another address space is not modelled".into());
        }
        let mut promises = Vec::new();
        for attachment in semantics::meaningful(inst) {
            if matches!(&*attachment.kind, "tbaa" | "alias.scope" | "noalias") {
                promises.push(*attachment);
            } else {
                self.refuse_attachment(attachment)?;
            }
        }
        self.require_defined(&mut value);
        let start = Pointer::from(value.lanes[0].bits);
        self.ub_if(!self.is_readable(start, size));
        self.check_tail(inst, start);
        if is_write {
            let dormant = self.dormant.iter().map(|it| it.0.shares_object_with(start) & it.1);
            self.ub_if(self.terms.any(dormant));
        }
        let (role, reached, span) = (self.role, self.reached, Span { start, size });
        let (is_restricted, latest_event) = (self.may_not_be_read(start), self.latest_event);
        let access =
            Access { role, reached, span, is_write, is_restricted, latest_event, promises };
        self.shared.accesses.push(access);
        Ok(span)
    }

    /// When some attribute of either header may have a say in a read through `pointer`.
    fn may_not_be_read(&self, pointer: Pointer<'t>) -> Term<'t> {
        let (terms, parameter) = (self.terms, pointer.parameter());
        if self.shared.globals.constants.contains_key(&pointer.serial()) {
            return terms.bool(false);
        }
        let header = self.function.header();
        let mut old_params = self.shared.pair.before.function.header().params.iter();
        let has_noalias = old_params.any(|it| it.attrs.has(AttrWord::NoAlias));
        let allowed = self.module.promised_effects(header.attrs).memory;
        let bans = |place| terms.bool(has_noalias || !allowed.contains(place));
        let unreadable = (1u32..).zip(&header.params).filter(|(_, it)| {
            it.attrs.has(AttrWord::ReadNone) || it.attrs.has(AttrWord::WriteOnly)
        });
        let is_unreadable = terms.any(unreadable.map(|it| parameter.equals(parameter.like(it.0))));
        parameter.is_zero().if_else(
            bans(MemoryEffects::READ_OTHER) & !pointer.is(Class::IN_FRAME),
            bans(MemoryEffects::READ_ARGUMENTS) | is_unreadable,
        )
    }

    /// The span of a load or store of `ty`, whose pointer is the last operand.
    fn reach_value(&mut self, inst: &Inst, ty: Type, align: Option<u64>) -> Encoded<Span<'t>> {
        let operand = inst.operands[inst.operands.len() - 1];
        let size = self.terms.number(self.address_width(Type::PTR), self.stored_size(ty)?);
        let pointer = self.read(operand)?;
        let span = self.reach(inst, (operand, pointer), size, !inst.has_result())?;
        self.learn(
            operand,
            &Symbolic { lanes: vec![Lane::defined(span.start.bits())], picks: Vec::new() },
        );
        let align = align.or(self.module.layout_of(ty).map(|it| it.align));
        self.ub_if(!span.start.is_aligned(align.unwrap_or(1)));
        Ok(span)
    }

    /// A constant holds its initialiser, whatever else has happened.
    fn view_through(&mut self, pointer: Pointer<'t>) -> View<'t> {
        if let Some(&(start, constant)) = self.shared.globals.constants.get(&pointer.serial())
            && let Ok(value) = self.read(constant.into())
            && let Ok(bytes) = self.bytes_of(value, constant.ty)
        {
            let span = Span { start, size: start.address.like(bytes.list.len() as u64) };
            return [(self.terms.bool(true), Rc::new(Change::Reset(span, Data::Each(bytes))))]
                .into();
        }
        self.view()
    }

    fn load(&mut self, inst: &Inst, align: Option<u64>) -> Encoded<Lanes<'t>> {
        let start = self.reach_value(inst, inst.ty, align)?.start;
        let (view, size) = (self.view_through(start), self.stored_size(inst.ty)?);
        let mut reading = Reading::new(self.role, self.shared.model);
        let bytes = (0..size).map(|offset| {
            reading.byte(&mut self.shared.choices, &view, start.plus(start.address.like(offset)))
        });
        let bytes = bytes.collect::<Encoded<Vec<_>>>()?;
        let lanes = self.lanes_of(&bytes, inst.ty, start.address)?;
        self.note_result(inst, &lanes);
        let mut value = Symbolic { lanes, picks: reading.picks };
        self.constrain_result(&mut value, inst, &[])?;
        Ok(self.absorb(value))
    }

    fn store(&mut self, inst: &Inst, align: Option<u64>) -> Encoded<()> {
        let (value, ty) = (self.read(inst.operands[0])?, self.function.type_of(inst.operands[0]));
        let (span, bytes) = (self.reach_value(inst, ty, align)?, self.bytes_of(value, ty)?);
        self.change(Change::Write(span, Data::Each(bytes)));
        Ok(())
    }

    /// `memcpy`, `memmove` and `memset`. With a length of zero, only the attributes count.
    fn transfer(&mut self, inst: &Inst) -> Encoded<()> {
        self.admit_intrinsic(inst)?;
        let (to, from) = (self.argument(inst, 0)?, self.argument(inst, 1)?);
        let mut length = self.argument(inst, 2)?;
        self.require_defined(&mut length);
        let (length, width) = (length.lanes[0].bits, self.address_width(Type::PTR));
        let size = length.resize(width, Unsigned);
        self.ub_if(!super::integer::fits(length, width.min(length.width()), Unsigned));

        let outer = self.reached;
        self.reached = outer & !size.is_zero();
        let target = self.reach(inst, (inst.operands[0], to), size, true)?;
        let data = match inst.intrinsic() {
            Some(Intrinsic::Memset | Intrinsic::MemsetInline) => {
                if self.function.type_of(inst.operands[1]) != Type::I8 {
                    return Err("a `memset` is called with the wrong types".into());
                }
                Data::Every(Bytes { list: vec![self.plain_byte(from.lanes[0])], picks: from.picks })
            }
            intrinsic => {
                let source = self.reach(inst, (inst.operands[1], from), size, false)?;
                if intrinsic != Some(Intrinsic::Memmove) {
                    let overlaps = source.contains(target.start) | target.contains(source.start);
                    self.ub_if(overlaps & !source.start.address.equals(target.start.address));
                }
                Data::CopyOf(source.start, self.view_through(source.start))
            }
        };
        self.reached = outer;
        self.change(Change::Write(target, data));
        Ok(())
    }

    /// What the event `inst` of the before side can see and what it can write, given one side's operands.
    pub fn reach_of(
        &self,
        inst: &Inst,
        operands: &[(Type, Symbolic<'t>)],
    ) -> Encoded<[Reach<'t>; 2]> {
        let (effects, mut seen, mut written) = (self.module.effects(inst), Vec::new(), Vec::new());
        // Operands that are no values are left out, and then the attributes cannot be told apart.
        let before = self.shared.pair.before.function;
        let is_in_step = inst.args().iter().all(|&it| before.type_of(it) != Type::METADATA);
        let mut is_copied = false;
        for (index, (ty, value)) in operands.iter().enumerate() {
            let attrs = attrs_at(self.module, inst, Position::Param(index));
            let is_kept =
                attrs.iter().any(|it| it.has(AttrWord::ReadOnly) || it.has(AttrWord::ReadNone));
            is_copied |=
                attrs.iter().flat_map(|it| it.kinds()).any(|it| matches!(it, AttrKind::ByVal(_)));
            for (lane, ty) in value.lanes.iter().zip(lane_types(self.module, *ty)?) {
                if !ty.is_pointer() {
                    continue;
                } else if ty.address_space() != Some(0) {
                    return Err("memory in another address space is not modelled".into());
                }
                seen.push(Pointer::from(lane.bits));
                if effects.memory.contains(MemoryEffects::WRITE_ARGUMENTS)
                    && !(is_kept && is_in_step)
                {
                    written.push(Pointer::from(lane.bits));
                }
            }
        }
        let sees_all = effects.memory.intersects(MemoryEffects::OTHER) || !effects.falls_through();
        if !is_copied && !effects.memory.intersects(MemoryEffects::ARGUMENTS) {
            seen.clear();
        }
        // The callees of the interpreter seldom write more than their arguments lead to.
        let writes_all = effects.memory.contains(MemoryEffects::WRITE_OTHER)
            && self.shared.model != MemoryModel::Concrete;
        let reach = |is_all, some| if is_all { Reach::Everything } else { Reach::Objects(some) };
        Ok([reach(sees_all, seen), reach(writes_all, written)])
    }
}
