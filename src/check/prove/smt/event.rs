//! Events: the calls, memory accesses and other instructions whose meaning is not encoded.
//!
//! Whatever such an instruction does, it does no worse on operands that are more defined. So if the
//! after side has the same events in the same order, on operands that refine the before side's,
//! then both may be given the same arbitrary results.

use super::Encoded;
use super::attributes::{Contract, Position, demands_a_value};
use super::call::{attrs_at, contract_of, never_returns};
use super::choice::{Input, Role};
use super::encoder::Encoder;
use super::pointer::is_unchanged;
use super::term::Term;
use super::value::{Lane, Symbolic};
use crate::ir::{
    Access, Attachment, AttrKind, Attrs, Bundle, Const, ConstKind, FieldValue, Flags, Inst,
    Intrinsic, MetadataOperand, Module, NodeRef, Op, TailCall, Type,
};

/// Metadata that is modelled, or that promises nothing.
#[rustfmt::skip]
const UNDERSTOOD: &[&str] = &[
    "range", "nonnull", "noundef", "align", "dbg", "prof", "DIAssignID", "annotation", "srcloc",
    "nosanitize", "nontemporal", "unpredictable", "heapallocsite",
];

/// How deep metadata of two modules is compared. Nodes that refer to themselves never match.
const MAX_METADATA_DEPTH: u32 = 12;

pub fn promised_metadata(inst: &Inst) -> impl Iterator<Item = &Attachment> {
    inst.attachments.iter().filter(|attachment| !UNDERSTOOD.contains(&&*attachment.kind))
}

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
    pub reached: Term<'t>,
    pub operands: Vec<(Type, Symbolic<'t>)>,
}

pub struct Event<'t> {
    action: Action,
    inst: Inst,
    contract: Contract,
    results: Vec<Input<'t>>,
    comes_back: Term<'t>,
    pub is_removable: bool,
    pub before: Occurrence<'t>,
    pub after: Option<Occurrence<'t>>,
}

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
                Some(constant) if self.is_literal(constant, is_callee)? => literals.push(constant),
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
        Ok((action, Occurrence { reached: self.reached, operands }))
    }

    fn is_literal(&self, constant: Const, is_callee: bool) -> Encoded<bool> {
        let (pair, is_shared) = (self.shared.pair, self.shared.has_one_module());
        match constant.kind {
            ConstKind::Global(name) if is_callee => {
                let is_same =
                    is_shared || is_unchanged(name, pair.before.module, pair.after.module);
                is_same.then_some(true).ok_or(format!("@{name} may differ between the two modules"))
            }
            ConstKind::InlineAsm(_) => Ok(true),
            ConstKind::Metadata(MetadataOperand::Node(_)) => Ok(is_shared),
            _ => Ok(false),
        }
    }

    fn record(&mut self, inst: &Inst, action: Action, before: Occurrence<'t>) -> Encoded<usize> {
        let effects = self.module.effects(inst);
        let may_leave = effects.may_not_return || effects.may_unwind;
        let mut attrs =
            attrs_at(self.module, inst, Position::Result).into_iter().flat_map(Attrs::kinds);
        let is_defined = inst.attachment("noundef").is_some() || attrs.any(demands_a_value);
        let event = Event {
            action,
            inst: inst.clone(),
            contract: contract_of(self.module, inst),
            results: self.results(inst, is_defined)?,
            comes_back: if may_leave { self.terms.var(1) } else { self.terms.bool(true) },
            is_removable: !effects.are_observable() || inst.intrinsic() == Some(Intrinsic::Assume),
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
        list[index].contract.admits(&contract_of(self.module, inst))?;
        if let Some(promise) = self.new_promise(&list[index].inst, inst) {
            return Err(format!("{promise} on a `{}` is not modelled", inst.op.mnemonic()));
        }
        self.shared.events.list[index].after = Some(after);
        self.shared.events.next = index + 1;
        Ok(index)
    }

    /// Something besides an attribute that `new` claims and `old` does not.
    fn new_promise(&self, old: &Inst, new: &Inst) -> Option<String> {
        let modules = [self.shared.pair.before.module, self.module];

        let tail = |inst: &Inst| inst.op.call_site()?.tail.filter(|&it| it != TailCall::NoTail);
        let is_old = |it: &Attachment| {
            old.attachment(&it.kind).is_some_and(|node| is_same_node(modules, [node, it.node], 0))
        };
        if !old.flags.contains(new.flags) {
            Some("a new flag".into())
        } else if tail(new) != tail(old)
            && (old.is_musttail() || tail(new).is_some() && self.has_frame())
        {
            Some("a change of `tail`".into())
        } else {
            promised_metadata(new).find(|it| !is_old(it)).map(|it| format!("`!{}`", it.kind))
        }
    }

    /// Whether the function has memory of its own, which a `tail` call promises not to touch.
    fn has_frame(&self) -> bool {
        let header = self.function.header();
        let mut attrs = header.params.iter().flat_map(|param| param.attrs.kinds());
        header.ty.signature().is_some_and(|(_, _, is_variadic)| is_variadic)
            || attrs.any(|kind| matches!(kind, AttrKind::ByVal(_)))
            || self.function.insts().any(|id| matches!(self.function[id].op, Op::Alloca { .. }))
    }
}

fn is_same_node(modules: [&Module; 2], nodes: [NodeRef; 2], depth: u32) -> bool {
    if std::ptr::eq(modules[0], modules[1]) {
        return nodes[0] == nodes[1];
    }
    let Some((old, new)) = modules[0].node(nodes[0]).zip(modules[1].node(nodes[1])) else {
        return false;
    };
    depth < MAX_METADATA_DEPTH
        && old.fields.len() == new.fields.len()
        && old.fields.iter().zip(&new.fields).all(|(old, new)| match (&old.value, &new.value) {
            (&FieldValue::Node(a), &FieldValue::Node(b)) => {
                is_same_node(modules, [a, b], depth + 1)
            }
            (old, new) => old == new,
        })
}
