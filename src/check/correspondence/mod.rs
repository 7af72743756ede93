//! Which instruction of the code after is which of the code before, for functions that were read
//! apart. With that, a real step looks to the provers just like the edits of a built-in pass.
//!
//! The pairing is a guess, and any guess is sound: a poor one only makes more look changed.

mod identical;
mod translate;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use identical::by_position;
pub use identical::have_identical_bodies;
pub use translate::Translator;
use translate::{Counterparts, is_same};

use super::claim::flow::{Flow, keeps_edges};
use super::claim::{Context, Insts, Step};
use super::semantics::{self, Contract, Position, Property};
use super::{Checker, Claim, Effort, Pair};
use crate::body::{BlockId, InstId, Place, Symbol, Uses};
use crate::ir::{AttrKind, Attrs, Function, Module, NodeRef, Op, Signature, Value};
use crate::toolchain::Cancel;
use crate::walk::{self, Verdict};

/// The two sides of a real step, rewritten into the module before and without debug information.
/// The code before keeps its ids, and the code after has those of its counterparts.
pub struct Correspondence<'a> {
    module: &'a Module,
    before: Function,
    after: Function,
    flow: Flow,
    uses: Uses,
    touched: Insts,
    moved: Insts,
    keeps_cfg: bool,
    /// False if a `blockaddress` may stand for another block than it did.
    pub is_faithful: bool,
}

impl Pair<'_> {
    /// Judges two functions of one module that were written apart, such as `@src` and `@tgt`.
    pub fn judge(self, checker: &Checker, effort: Effort, cancel: &Cancel) -> Verdict {
        let (nobody, Pair { before, after }) = (FxHashSet::default(), self);
        let mut claim = Claim::whole(before.module, before.function, after.function);
        let mut translator = Translator::new(before.module, after.module, &nobody);
        let correspondence;
        if self.has_one_type() {
            correspondence = Correspondence::new(self, &mut translator, &[]);
            claim.correspondence = Some(correspondence.step());
            claim.never_stubbed = callees_called_less(self);
            claim.context =
                if correspondence.is_faithful { Context::Same } else { Context::Different };
        }
        checker.judge(&claim, effort, cancel)
    }
}

impl<'a> Correspondence<'a> {
    /// The two functions have one type. `excused` names the attributes of the header that the rest
    /// of the module makes no matter.
    pub fn new(pair: Pair<'a>, translator: &mut Translator, excused: &[&str]) -> Self {
        let (old, new) = (pair.before.function, pair.after.function);
        let mut counterparts = pair_up(old, new);
        let is_faithful = translator.keeps_block_addresses(pair, &counterparts);
        let (mut before, mut after) =
            (Function::new(old.header().clone()), Function::new(header(pair, excused)));

        for id in (0..old.block_ids() as u32).map(BlockId::from_u32) {
            before.declare_block(old.label(id).clone());
            after.declare_block(old.label(id).clone());
        }
        for id in (0..old.inst_ids() as u32).map(InstId::from_u32) {
            let inst = if old[id].is_debug_info() {
                old.shared(id).clone()
            } else {
                let plain = translator.plain(&old[id], false);
                translator.note_attachments(&plain);
                Arc::new(plain)
            };
            before.declare_inst(inst);
        }
        for block in old.blocks() {
            before.link_block(block, None);
            code_of(old, block).for_each(|id| before.link_inst(id, Place::End(block)));
        }

        // Instructions name each other, so all the new ones need their ids first.
        let mut slots = Vec::from_iter(
            (0..old.inst_ids() as u32).map(|id| before.shared(InstId::from_u32(id)).clone()),
        );
        for block in new.blocks() {
            counterparts
                .entry(Value::Block(block))
                .or_insert_with(|| Value::Block(after.declare_block(new.label(block).clone())));
            for id in code_of(new, block) {
                counterparts.entry(id.into()).or_insert_with(|| {
                    slots.push(new.shared(id).clone());
                    InstId::from_u32(slots.len() as u32 - 1).into()
                });
            }
        }
        let (mut touched, mut layout) = (Insts::default(), Vec::new());
        for block in new.blocks() {
            let ids =
                code_of(new, block).filter_map(|id| Some((id, counterparts[&id.into()].inst()?)));
            let ids: Vec<_> = ids.collect();
            for &(own, id) in &ids {
                let partner = before.block_of(id).map(|_| &before[id]);
                let inst = translator.translate(&new[own], partner, &counterparts);
                if !partner.is_some_and(|it| is_same(it, &inst)) {
                    slots[id.as_u32() as usize] = Arc::new(inst);
                    touched.insert(id);
                }
            }
            layout.extend(counterparts[&Value::Block(block)].block().map(|it| (it, ids)));
        }
        slots.into_iter().for_each(|inst| _ = after.declare_inst(inst));
        for (block, ids) in layout {
            after.link_block(block, None);
            ids.into_iter().for_each(|(_, id)| after.link_inst(id, Place::End(block)));
        }

        let moved = moved(&before, &after);
        touched.extend(
            before.insts().filter(|&id| after.block_of(id).is_none()).chain(moved.iter().copied()),
        );
        let keeps_cfg = before.entry() == after.entry()
            && touched.iter().all(|&id| keeps_edges(&before, &after, id, moved.contains(&id)));
        let (module, flow, uses) = (pair.before.module, Flow::of(&before), Uses::of(&after));
        Correspondence { module, before, after, flow, uses, touched, moved, keeps_cfg, is_faithful }
    }

    pub fn step(&self) -> Step<'_> {
        let Correspondence { module, before, after, flow, uses, touched, moved, keeps_cfg, .. } =
            self;
        Step { module, before, after, flow, uses, touched, moved, keeps_cfg: *keeps_cfg }
    }
}

fn code_of(function: &Function, block: BlockId) -> impl Iterator<Item = InstId> + '_ {
    function.insts_of(block).filter(|&id| !function[id].is_debug_info())
}

fn pair_up(old: &Function, new: &Function) -> Counterparts {
    let mut pairs = by_position(old, new).unwrap_or_else(|| walk::counterparts(old, new));
    // A phi or a terminator has its own place in a block, and cannot turn into anything else. Nor
    // can a value stand for one of another type.
    let role = |body: &Function, value| {
        body.def(value)
            .map(|it| (it.is_debug_info(), it.op == Op::Phi, it.op.is_terminator(), it.ty))
    };
    pairs.retain(|&new_item, &mut old_item| {
        role(old, old_item) == role(new, new_item)
            && !matches!(role(old, old_item), Some((true, ..)))
    });
    // The last instructions of two blocks that are paired belong together, however unlike they look.
    let ends = new.blocks().filter_map(|block| {
        let partner = pairs.get(&Value::Block(block))?.block()?;
        let (own, other) = (new.last_inst(block)?, old.last_inst(partner)?);
        if new[own].ty == old[other].ty {
            Some((Value::Inst(own), Value::Inst(other)))
        } else {
            None
        }
    });
    let taken: FxHashSet<Value> = pairs.values().copied().collect();
    let ends: Vec<_> =
        ends.filter(|(new, old)| !pairs.contains_key(new) && !taken.contains(old)).collect();
    pairs.extend(ends);
    pairs
}

/// The instructions of both sides that are in another block, or out of order in their own.
fn moved(before: &Function, after: &Function) -> Insts {
    let mut moved = Insts::default();
    for block in after.blocks() {
        let shared = after.insts_of(block).filter(|&id| before.block_of(id).is_some());
        let (mut stayed, came): (Vec<_>, Vec<_>) =
            shared.partition(|&id| before.block_of(id) == Some(block));
        moved.extend(came);
        // The phis of a block all run at once.
        stayed.retain(|&id| after[id].op != Op::Phi);
        if !stayed.is_sorted_by(|&a, &b| before.is_above(a, b)) {
            let old_order: Vec<_> = before.insts_of(block).collect();
            let kept: FxHashSet<usize> =
                walk::in_common(&old_order, &stayed).into_iter().map(|it| it.1).collect();
            moved.extend((0..stayed.len()).filter(|at| !kept.contains(at)).map(|at| stayed[at]));
        }
    }
    moved
}

/// The header of the code after, without the promises that are known to hold. It is that of the
/// code before if that promises all the rest.
fn header(pair: Pair, excused: &[&str]) -> Arc<Signature> {
    let (old, new, module) =
        (pair.before.function.header(), pair.after.function.header(), pair.after.module);
    let promised = Contract(semantics::of_header(pair.before.module, old));
    let mut wanted = Contract(semantics::of_header(module, new));
    let inferred = promised.new_promises(&wanted).filter(|it| semantics::is_inferred(pair, it));
    let dropped = wanted.0.iter().filter(|it| excused.contains(&it.name));
    let dropped: Vec<Property> = inferred.chain(dropped).copied().collect();
    let inherited: Vec<Property> =
        promised.0.iter().filter(|it| excused.contains(&it.name)).copied().collect();
    wanted.0.retain(|it| !dropped.contains(it));
    wanted.0.extend(&inherited);
    if promised.admits(&wanted) {
        return old.clone();
    }
    let own = |position: Position, attrs: Attrs| {
        let mut list: Vec<_> = module
            .expand_with_texts(attrs)
            .filter(|it| !matches!(it.kind, AttrKind::Group(_)))
            .collect();
        list.retain(|attr| !dropped.iter().any(|it| (it.position, it.attr) == (position, *attr)));
        list.extend(inherited.iter().filter(|it| it.position == position).map(|it| it.attr));
        Attrs::new(&list)
    };
    let mut header = Signature::clone(new);
    (header.attrs, header.result_attrs) =
        (own(Position::Function, new.attrs), own(Position::Result, new.result_attrs));
    for (index, param) in header.params.iter_mut().enumerate() {
        param.attrs = own(Position::Param(index), param.attrs);
    }
    header.attachments.retain(semantics::is_beyond_values);
    for attachment in &mut header.attachments {
        attachment.node = NodeRef::Inline(Symbol::new(&semantics::spell(module, attachment.node)));
    }
    Arc::new(header)
}

/// The functions that the step may have inlined or worked out the result of, and all that they call.
pub fn callees_called_less(pair: Pair) -> FxHashSet<Symbol> {
    let callees = |function: &Function| {
        Vec::from_iter(function.insts().filter_map(|id| function[id].callee_name()))
    };
    let mut balance = rustc_hash::FxHashMap::<Symbol, isize>::default();
    callees(pair.before.function).into_iter().for_each(|it| *balance.entry(it).or_default() += 1);
    callees(pair.after.function).into_iter().for_each(|it| *balance.entry(it).or_default() -= 1);
    let mut pending: Vec<_> = balance.iter().filter(|it| *it.1 > 0).map(|it| *it.0).collect();
    let mut found = FxHashSet::default();
    while let Some(name) = pending.pop() {
        if let Some(body) = pair.before.module.definition(name)
            && found.insert(name)
        {
            // One that the code after calls afresh has come along with an inlined body, and stays a call.
            pending.extend(
                callees(body).into_iter().filter(|it| balance.get(it).is_none_or(|&it| it >= 0)),
            );
        }
    }
    found
}
