//! The changes that no run can judge. Agreeing runs would make such a step look tested.

use std::iter::successors;

use rustc_hash::FxHashSet;

use super::table::Namespace;
use super::{
    Contract, Meaning, Property, is_convergent, is_library, keeps_captures, of_header, of_inst,
};

use crate::body::InstId;
use crate::check::claim::Step;
use crate::ir::{Atomic, Attachment, AttrWord, Function, Inst, Module, Op, Ordering, Value};

/// The first such change, in words.
pub fn untestable_change(step: &Step) -> Option<String> {
    let Step { module, before, after, .. } = *step;
    let [old, new] = [before, after].map(|it| Contract(of_header(module, it.header())));
    // Inlining brings the callee's personality to a function that had no use for one.
    let is_harmless =
        |it: &Property| it.name == "personality" && !before.header().has_personality();
    if let Some(setting) = old.changed_settings(&new).find(|it| !is_harmless(it)) {
        return Some(setting.to_string());
    }
    let mut promises = old.new_promises(&new);
    if let Some(promise) = promises.find(|it| !it.meaning.is_testable()) {
        return Some(promise.to_string());
    }
    if !keeps_captures(module, before, after) {
        return Some("how a pointer is captured".into());
    }

    let mut inherited = None;
    for &id in step.touched {
        let [old, new] = [before, after].map(|it| it.block_of(id).map(|_| &it[id]));
        if let Some(new) = new {
            let properties = Contract(of_inst(module, new));
            let partner = old.filter(|old| is_same_operation(old, new));
            if let Some(change) = partner.and_then(|old| change_in_place(module, old, new)) {
                return Some(change);
            }
            for property in properties.0.iter().filter(|it| !is_seen_by_runs(it)) {
                let inherited = inherited.get_or_insert_with(|| names_within(module, before));
                if !inherited.contains(&(property.namespace, property.name)) {
                    return Some(property.to_string());
                }
            }
        }
        // Runs see a call that has effects, but not which threads make a pure one together.
        let is_unseen = |it: &Inst| is_convergent(module, it) && !module.effects(it).writes();
        let changes_block = before.block_of(id) != after.block_of(id);
        if changes_block && new.is_some_and(is_unseen) {
            return Some("where a convergent call is made".into());
        } else if old.is_some()
            && (new.is_none() || step.moved.contains(&id))
            && may_cross_an_ordering(step, id)
        {
            return Some("an access beside a fence or an atomic access".into());
        }
    }
    None
}

fn change_in_place(module: &Module, old: &Inst, new: &Inst) -> Option<String> {
    let [mut promised, wanted] = [old, new].map(|it| Contract(of_inst(module, it)));
    if let Some(setting) = promised.changed_settings(&wanted).next() {
        return Some(setting.to_string());
    } else if old.is_musttail() != new.is_musttail() {
        return Some("`musttail`".into());
    } else if atomic(old) != atomic(new) {
        return Some("an atomic ordering".into());
    } else if old.op.is_pad() && (old.op, &old.operands) != (new.op, &new.operands) {
        return Some("which exceptions are caught".into());
    }
    promised.0.extend(module.callee(old).map(|it| of_header(module, it)).unwrap_or_default());
    // LLVM knows what the library's functions do. Flags and loop properties move between instructions.
    let is_trusted = new.callee_name().is_some_and(|it| is_library(&it));
    let is_unseen = |it: &&Property| !is_trusted && it.is_attribute() && !it.meaning.is_testable();
    let is_loosened = |it: &&Attachment| {
        Meaning::of(Namespace::Metadata, &it.kind).spoils_witnesses()
            && !it.kind.starts_with("llvm.loop")
            && !old.attachments.contains(it)
    };
    let promise = promised.new_promises(&wanted).find(is_unseen).map(Property::to_string);
    promise.or_else(|| new.attachments.iter().find(is_loosened).map(|it| format!("`!{}`", it.kind)))
}

fn atomic(inst: &Inst) -> Option<Atomic> {
    match inst.op {
        Op::Load(access)
        | Op::Store(access)
        | Op::AtomicRmw(_, access)
        | Op::CmpXchg { access, .. } => access.atomic,
        Op::Fence(atomic) => Some(atomic),
        _ => None,
    }
}

/// A run has one thread, and so does not show what an access gains or loses by passing an ordering.
/// `id` has moved or gone.
fn may_cross_an_ordering(step: &Step, id: InstId) -> bool {
    let body = step.before;
    let orders = |it: InstId| {
        atomic(&body[it])
            .is_some_and(|it| !matches!(it.ordering, Ordering::Unordered | Ordering::Monotonic))
    };
    let is_shared = |it: InstId| {
        let inner = |&it: &Value| {
            body.def(it).filter(|it| matches!(it.op, Op::GetElementPtr(_))).map(|it| it.operands[0])
        };
        let base = successors(body[it].operands.last().copied(), inner).take(8).last();
        matches!(body[it].op, Op::Load(_) | Op::Store(_))
            && !base
                .and_then(|it| body.def(it))
                .is_some_and(|it| matches!(it.op, Op::Alloca { .. }))
    };
    let is_near = |wanted: &dyn Fn(InstId) -> bool| {
        body.insts_before(id).chain(body.insts_after(id)).any(wanted)
    };
    match body[id].op {
        _ if step.moved.contains(&id) && orders(id) => is_near(&is_shared),
        _ if !is_shared(id) => false,
        _ if step.moved.contains(&id) => is_near(&orders),
        Op::Load(_) => body.insts_before(id).any(orders),
        _ => body.insts_after(id).any(orders),
    }
}

fn is_same_operation(old: &Inst, new: &Inst) -> bool {
    old.op.mnemonic() == new.op.mnemonic()
        && old.callee() == new.callee()
        && old.args().len() == new.args().len()
}

/// A new instruction's settings are part of what it does, which a run compares.
fn is_seen_by_runs(property: &Property) -> bool {
    property.meaning.is_testable() || property.meaning == Meaning::Setting
}

/// What the function and all that it calls carry anywhere, since a pass may move or inline it.
fn names_within(module: &Module, function: &Function) -> FxHashSet<(Namespace, &'static str)> {
    let (mut properties, mut seen) = (of_header(module, function.header()), FxHashSet::default());
    let mut pending = vec![function];
    while let Some(function) = pending.pop() {
        for inst in function.insts().map(|id| &function[id]).filter(|it| !it.is_debug_info()) {
            properties.extend(of_inst(module, inst));
            if let Some(callee) = module.callee(inst).filter(|it| seen.insert(it.name)) {
                properties.extend(of_header(module, callee));
                pending.extend(module.definition(callee.name));
            }
        }
    }
    let mut names: FxHashSet<_> = properties.iter().map(|it| (it.namespace, it.name)).collect();
    if names.contains(&(Namespace::Flag, "fast")) {
        names.extend(["reassoc", "arcp", "contract", "afn"].map(|it| (Namespace::Flag, it)));
    }
    if module.has(function.header().attrs, AttrWord::MustProgress) {
        names.insert((Namespace::Metadata, "llvm.loop.mustprogress"));
    }
    names
}
