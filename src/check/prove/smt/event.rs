//! Events: the calls, memory accesses and other instructions whose meaning is not encoded.
//!
//! Whatever such an instruction does, it does no worse on operands that are more defined. So if the
//! after side has the same events in the same order, on operands that refine the before side's,
//! then both may be given the same arbitrary results.

use super::Encoded;
use super::attributes::{admit, demands_a_value};
use super::call::never_returns;
use super::choice::{Input, Role};
use super::encoder::Encoder;
use super::identity::{Class, is_plain_access};
use super::memory::{Change, Reach, View};
use super::pointer::Pointer;
use super::shared::MemoryModel;
use super::term::Term;
use super::value::{Lane, Symbolic};
use crate::body::InstId;
use crate::check::semantics::{self, Contract, Position, attrs_at, is_library, site_contract};
use crate::ir::{
    Access, Attachment, Attrs, Bundle, Const, ConstKind, Flags, Inst, Intrinsic, MetadataOperand,
    Module, Op, Type,
};

/// What has to be equal in two events that match.
#[derive(PartialEq)]
struct Action {
    /// `None` for a call.
    op: Option<Op>,
    flags: Flags,
    call: Option<(Type, Box<[Bundle]>)>,
    types: Vec<Type>,
    /// The operands that are not values: a direct callee, assembly or metadata.
    literals: Vec<Const>,
}

/// One side's part in an event.
pub struct Occurrence<'t> {
    pub id: InstId,
    pub reached: Term<'t>,
    pub operands: Vec<(Type, Symbolic<'t>)>,
}

/// An instruction of the before side whose meaning is not encoded, and its match in the after side.
pub struct Event<'t> {
    pub id: InstId,
    action: Action,
    inst: Inst,
    contract: Contract,
    pub results: Vec<Input<'t>>,
    comes_back: Term<'t>,
    pub is_removable: bool,
    /// Whether it has to be made in just the same cases, if it is made at all.
    pub is_convergent: bool,
    /// Whether the interpreter and LLVM know more of it than that it happens.
    pub is_understood: bool,
    /// Where memory has contents: those of the before side, and the part that the event sees.
    memory: Option<(View<'t>, Reach<'t>)>,
    pub before: Occurrence<'t>,
    pub after: Option<Occurrence<'t>>,
}

/// The events of the code before, and how many of them the code after has matched.
#[derive(Default)]
pub struct Events<'t> {
    pub list: Vec<Event<'t>>,
    /// The first that the after side has not gone past.
    next: usize,
}

impl<'t> Encoder<'_, '_, 't> {
    pub fn event(&mut self, inst: &Inst) -> Encoded<Vec<Lane<'t>>> {
        let (mut action, mut occurrence) = self.describe(inst)?;
        if matches!(inst.op, Op::Load(_) | Op::Store(_))
            && self.hold_to_pointer(inst, &mut occurrence.operands)
        {
            // The access has been held to its alignment.
            action.op = action.op.map(|op| match op {
                Op::Load(_) => Op::Load(Access::default()),
                _ => Op::Store(Access::default()),
            });
        }
        let index = match self.role {
            Role::Before => self.record(inst, action, occurrence)?,
            Role::After => self.repeat(inst, &action, occurrence)?,
        };
        if self.shared.model != MemoryModel::Events {
            self.share_memory(inst, index)?;
        }
        let event = &self.shared.events.list[index];
        let mut result = self.shared.choices.read(self.role, &event.results);
        let comes_back = event.comes_back;
        self.note_result(inst, &result.lanes);
        self.reached = self.reached & comes_back;
        self.ub_if(self.terms.bool(never_returns(self.module, inst)));
        self.constrain_result(&mut result, inst, &attrs_at(self.module, inst, Position::Result))?;
        Ok(self.absorb(result))
    }

    /// If a load or store is an ordinary one, requires its last operand to be a usable pointer.
    fn hold_to_pointer(&mut self, inst: &Inst, operands: &mut [(Type, Symbolic<'t>)]) -> bool {
        let (Op::Load(access) | Op::Store(access)) = inst.op else { return false };
        let ty = if inst.has_result() { inst.ty } else { operands[0].0 };
        let (Some(layout), Some((pointer, value))) =
            (self.module.layout_of(ty), operands.last_mut())
        else {
            return false;
        };
        if !is_plain_access(inst) || layout.stored == 0 || !self.has_plain_arithmetic(*pointer) {
            return false;
        }
        self.require_defined(value);
        self.learn(inst.operands[inst.operands.len() - 1], value);
        let target = Pointer::from(value.lanes[0].bits);
        self.ub_if(self.terms.bool(!self.null_is_valid(*pointer)) & target.address.is_zero());
        self.ub_if(!target.is_aligned(access.align.unwrap_or(layout.align)));
        true
    }

    /// Lets an event see and change memory. The attributes of the before side say how much of it.
    fn share_memory(&mut self, inst: &Inst, index: usize) -> Encoded<()> {
        let event = &self.shared.events.list[index];
        let operands = &event.after.as_ref().unwrap_or(&event.before).operands;
        let [seen, written] = self.reach_of(&event.inst, operands)?;
        if !event.is_removable {
            let number = self.latest_event.like(index as u64 + 1);
            self.latest_event = self.reached.if_else(number, self.latest_event);
        }
        let made = event.results.first().map(|it| it.lane.bits);
        let callee = operands.last().and_then(|it| it.1.lanes.first()).map(|it| it.bits);
        match (event.memory.clone(), self.view()) {
            (None, view) => self.shared.events.list[index].memory = Some((view, seen)),
            (Some((old, was_seen)), new) => {
                let either = match (was_seen, seen) {
                    (Reach::Objects(old), Reach::Objects(new)) => {
                        Reach::Objects([old, new].concat())
                    }
                    _ => Reach::Everything,
                };
                self.shared.observe(self.reached, [&old, &new], &either)?;
            }
        }
        if !matches!(&written, Reach::Objects(it) if it.is_empty()) {
            self.change(Change::Call(index, written));
        }
        if let (Op::Alloca { .. }, Some(made)) = (inst.op, made)
            && let slot = Pointer::from(made)
            && (!slot.is(Class::IN_FRAME)).is_false()
        {
            // Undef is the most that the before side can count on, and poison the least for the other.
            self.reset(slot, self.role == Role::Before || !self.has_lifetime_markers());
        } else if let Some(callee) = callee
            && inst.callee().is_some_and(|it| it.var().is_some())
        {
            self.shared.preferences.push(!Pointer::from(callee).address.is_zero());
        }
        Ok(())
    }

    /// Any result that an event may have.
    fn results(&mut self, inst: &Inst, is_defined: bool) -> Encoded<Vec<Input<'t>>> {
        match self.new_slot(inst, Class::IN_FRAME)? {
            Some(slot) => Ok(vec![Input { lane: Lane::defined(slot.bits()), may_be_undef: false }]),
            None => self.inputs(inst.ty, is_defined, None),
        }
    }

    fn describe(&mut self, inst: &Inst) -> Encoded<(Action, Occurrence<'t>)> {
        let (mut literals, mut operands) = (Vec::new(), Vec::new());
        for (index, &operand) in
            inst.operands.iter().enumerate().filter(|it| it.1.block().is_none())
        {
            let is_callee = inst.op.call_site().is_some() && index + 1 == inst.operands.len();
            match operand.constant() {
                Some(constant) if is_literal(constant, is_callee) => literals.push(constant),
                _ => operands.push((self.function.type_of(operand), self.argument(inst, index)?)),
            }
        }
        let op = Some(inst.op).filter(|op| op.call_site().is_none());
        let types = inst.operands.iter().map(|&operand| self.function.type_of(operand));
        let action = Action {
            op,
            flags: inst.flags - Flags::FAST,
            call: inst.op.call_site().map(|site| (site.ty, site.bundles.clone())),
            types: types.chain([inst.ty]).collect(),
            literals,
        };
        Ok((action, Occurrence { id: self.current, reached: self.reached, operands }))
    }

    fn record(&mut self, inst: &Inst, action: Action, before: Occurrence<'t>) -> Encoded<usize> {
        let effects = self.module.effects(inst);
        let may_leave = match self.shared.model {
            MemoryModel::Concrete => never_returns(self.module, inst),
            _ => !effects.falls_through(),
        };
        let mut attrs =
            attrs_at(self.module, inst, Position::Result).into_iter().flat_map(Attrs::kinds);
        let is_defined = inst.attachment("noundef").is_some() || attrs.any(demands_a_value);
        let event = Event {
            id: self.current,
            is_convergent: semantics::is_convergent(self.module, inst),
            is_understood: is_understood(self.module, inst),
            action,
            inst: inst.clone(),
            contract: site_contract(self.module, inst),
            results: self.results(inst, is_defined)?,
            comes_back: if may_leave { self.terms.var(1) } else { self.terms.bool(true) },
            is_removable: semantics::is_removable(self.module, inst)
                || inst.intrinsic() == Some(Intrinsic::Assume),
            memory: None,
            before,
            after: None,
        };
        self.shared.events.list.push(event);
        Ok(self.shared.events.list.len() - 1)
    }

    fn repeat(&mut self, inst: &Inst, action: &Action, after: Occurrence<'t>) -> Encoded<usize> {
        let Events { list, next } = &self.shared.events;
        // Only removable events can be passed over. Of those that fit, a namesake is the likeliest.
        let mut fitting = (*next..list.len()).filter(|&at| list[at].action == *action);
        let is_namesake = |&at: &usize| {
            inst.has_result()
                && list[at].inst.name == inst.name
                && list[*next..at].iter().all(|event| event.is_removable)
        };
        let index = fitting.clone().find(is_namesake).or(fitting.next());
        let index = index.ok_or_else(|| match inst.callee_name() {
            Some(name) => format!("a call of @{name} is new or has moved"),
            None => format!("a `{}` is new or has moved", inst.op.mnemonic()),
        })?;
        admit(&list[index].contract, &site_contract(self.module, inst))?;
        if let Some(promise) = self.new_promise(&list[index].inst, inst) {
            return Err(format!("{promise} on a `{}` is not modelled", inst.op.mnemonic()));
        }
        self.shared.events.list[index].after = Some(after);
        self.shared.events.next = index + 1;
        Ok(index)
    }

    /// Something besides an attribute that `new` claims and `old` does not.
    fn new_promise(&self, old: &Inst, new: &Inst) -> Option<String> {
        let is_new = |it: &&_| semantics::is_beyond_values(it) && !old.attachments.contains(it);
        if !old.flags.contains(new.flags) {
            Some("a new flag".into())
        } else if !semantics::keeps_tail(self.function, old, new) {
            Some("a change of `tail`".into())
        } else {
            new.attachments.iter().find(is_new).map(|it| format!("`!{}`", it.kind))
        }
    }

    /// Fails at metadata that bears on meaning. An encoded instruction has no match whose metadata
    /// it could share.
    pub fn refuse_metadata(&self, inst: &Inst) -> Encoded<()> {
        inst.attachments.iter().try_for_each(|it| self.refuse_attachment(it))
    }

    /// A search refuses nothing, since the interpreter has the last word on what it finds.
    pub fn refuse_attachment(&self, attachment: &Attachment) -> Encoded<()> {
        let counts = if self.role == Role::After {
            semantics::is_beyond_values
        } else {
            semantics::must_stay
        };
        if counts(attachment) && self.shared.model != MemoryModel::Concrete {
            return Err(format!("`!{}` is not modelled", attachment.kind));
        }
        Ok(())
    }
}

fn is_literal(constant: Const, is_callee: bool) -> bool {
    match constant.kind {
        ConstKind::Global(_) => is_callee,
        ConstKind::InlineAsm(_) | ConstKind::Metadata(MetadataOperand::Node(_)) => true,
        _ => false,
    }
}

fn is_understood(module: &Module, inst: &Inst) -> bool {
    let Some(name) = inst.callee_name() else { return !matches!(inst.op, Op::Fence(_)) };
    // A run does not count a block that is never freed as a difference.
    if matches!(&*name, "free" | "_ZdlPv" | "_ZdlPvm" | "_ZdaPv") {
        return false;
    }
    let says_more = |it: &semantics::Property| {
        it.name.starts_with("alloc")
            || it.name == "returned"
            || (it.name, it.position) == ("noalias", Position::Result)
    };
    is_library(&name)
        || module.definition(name).is_some()
        || site_contract(module, inst).0.iter().any(says_more)
}
