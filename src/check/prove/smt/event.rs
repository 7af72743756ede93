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
use super::term::Term;
use super::value::{Lane, Symbolic};
use crate::body::InstId;
use crate::check::interpret::is_library;
use crate::check::semantics::{self, Contract, Position, attrs_at, site_contract};
use crate::ir::{
    Access, Attrs, Bundle, Const, ConstKind, Flags, Inst, Intrinsic, MetadataOperand, Module, Op,
    Type,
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
        let footprint = self.access(inst, &mut occurrence.operands);
        if let Some((pointer, (_, defined))) =
            footprint.and(inst.operands.last()).zip(occurrence.operands.last())
        {
            self.learn(*pointer, defined);
            // The access has been held to its alignment.
            action.op = action.op.map(|op| match op {
                Op::Load(_) => Op::Load(Access::default()),
                _ => Op::Store(Access::default()),
            });
        }
        let stored = occurrence.operands.first().map(|(_, value)| value.clone());
        let index = match self.role {
            Role::Before => self.record(inst, action, occurrence)?,
            Role::After => self.repeat(inst, &action, occurrence)?,
        };
        if self.module.effects(inst).writes() {
            self.overwrite(footprint);
        }
        let event = &self.shared.events.list[index];
        self.reached = self.reached & event.comes_back;
        let mut result = self.shared.choices.read(self.role, &event.results);
        match (footprint, stored) {
            (Some(footprint), _) if inst.has_result() => {
                result = self.recall(footprint, result);
                self.remember(footprint, result.clone());
            }
            (Some(footprint), Some(stored)) => self.remember(footprint, stored),
            _ => {}
        }
        self.ub_if(self.terms.bool(never_returns(self.module, inst)));
        self.constrain_result(&mut result, inst, &attrs_at(self.module, inst, Position::Result))?;
        Ok(self.absorb(result))
    }

    fn describe(&mut self, inst: &Inst) -> Encoded<(Action, Occurrence<'t>)> {
        let (mut literals, mut operands) = (Vec::new(), Vec::new());
        for (index, &operand) in inst.operands.iter().enumerate() {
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
        let may_leave = effects.may_not_return || effects.may_unwind;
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

    /// For an instruction that is encoded, and so has no match whose metadata it could share.
    pub fn refuse_metadata(&self, inst: &Inst) -> Encoded<()> {
        let counts = if self.role == Role::After {
            semantics::is_beyond_values
        } else {
            semantics::must_stay
        };
        match inst.attachments.iter().find(|it| counts(it)) {
            Some(attachment) => Err(format!("`!{}` is not modelled", attachment.kind)),
            None => Ok(()),
        }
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
