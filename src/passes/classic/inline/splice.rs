//! Putting a copy of a function's body in the place of a call.
//!
//! The copy's entry block continues the block of the call, and each `ret` becomes a jump to a new
//! block that holds what came after the call.

use cranelift_entity::SecondaryMap;

use super::debug;
use super::obstacles::{copied_type, is_static_slot};
use crate::analysis::Cfg;
use crate::body::{BlockId, Code, InstId, Place, Symbol};
use crate::ir::{
    CallSite, CastOp, Const, ConstKind, DebugRecord, Function, Inst, Int, Intrinsic, Ir, Label,
    Module, Name, Namer, NodeRef, Op, TailCall, Type, Value,
};
use crate::passes::classic::edges::{jump, retain_metadata, set_incoming};
use crate::passes::new_call::{call_of, mangled};
use crate::walk::Editor;

/// The metadata that says the same in a copy. Alias scopes do not: they hold within one call.
#[rustfmt::skip]
const COPIED_METADATA: &[&str] = &[
    "tbaa", "tbaa.struct", "range", "nonnull", "align", "noundef", "nofpclass", "dereferenceable",
    "dereferenceable_or_null", "fpmath", "nontemporal", "unpredictable", "srcloc", "mmra",
];

/// A call that is about to be inlined.
#[derive(Clone, Copy)]
pub struct Site<'m> {
    pub module: &'m Module,
    pub call: InstId,
    pub callee: &'m Function,
    /// Whether the call may run more than once, so that the callee's slots are used again.
    pub is_repeated: bool,
}

impl Site<'_> {
    /// Returns the copies of the callee's calls, each with whether it may run more than once.
    pub fn splice(self, edit: &mut Editor<Ir>, namer: &mut Namer) -> Vec<(InstId, bool)> {
        let (body, callee) = (edit.body(), self.callee);
        let (Some(block), Some(entry)) = (body.block_of(self.call), body.entry()) else {
            return Vec::new();
        };
        let old = body[self.call].clone();
        let handler = old.destinations().nth(1);
        let mut copier = Copier {
            site: self,
            location: debug::location_of(body, &old),
            slots: body.place_at_start(entry),
            handler,
            block,
            args: old.args().to_vec(),
            old,
            edit,
            namer,
            values: SecondaryMap::new(),
            starts: SecondaryMap::new(),
            ends: SecondaryMap::new(),
            throwers: Vec::new(),
            results: Vec::new(),
        };
        let only_returns =
            |last: InstId| callee[last].op == Op::Ret && callee.blocks().count() == 1;
        let is_straight =
            copier.handler.is_none() && callee.insts().last().is_some_and(only_returns);
        let rest = if is_straight { None } else { Some(copier.split_block()) };
        copier.copy_arguments();
        copier.copy_slots();
        copier.copy_body(rest);
        copier.finish(rest);

        let cyclic = Cfg::of(callee).blocks_in_cycles();
        let copy_of = |id: InstId| {
            let is_repeated = self.is_repeated || cyclic.contains(callee.block_of(id)?);
            Some((copier.values[id]?, is_repeated))
        };
        callee.insts().filter(|&id| callee[id].callee().is_some()).filter_map(copy_of).collect()
    }
}

struct Copier<'a, 'e> {
    site: Site<'a>,
    edit: &'a mut Editor<'e, Ir>,
    namer: &'a mut Namer,
    /// The call and its block.
    old: Inst,
    block: BlockId,
    location: Option<NodeRef>,
    /// Where an `invoke` unwinds to.
    handler: Option<BlockId>,
    /// Where the callee's allocas go.
    slots: Place,
    args: Vec<Value>,
    /// The copy of each of the callee's instructions.
    values: SecondaryMap<InstId, Option<InstId>>,
    /// The first and last block of the copy of each block. A call that becomes an `invoke` splits one.
    starts: SecondaryMap<BlockId, Option<BlockId>>,
    ends: SecondaryMap<BlockId, Option<BlockId>>,
    /// The blocks that unwind to the handler.
    throwers: Vec<BlockId>,
    /// What each `ret` gives, as the callee names it, with the block where the copy jumps instead.
    results: Vec<(Value, BlockId)>,
}

impl Copier<'_, '_> {
    fn new_block(&mut self, model: Name, suffix: &str, next: Option<BlockId>) -> BlockId {
        let name = match self.namer.like(model, suffix) {
            Name::Fresh => self.namer.unique(&format!("inlined{suffix}")),
            name => name,
        };
        self.edit.insert_block(Label { name, spelling: None }, next)
    }

    /// Moves what follows the call to a new block.
    fn split_block(&mut self) -> BlockId {
        let (block, name) = (self.block, self.site.callee.header().name);
        // A mangled name would make every line that mentions the block too long to read.
        let model = if name.len() <= 20 { Name::Text(name) } else { Name::Fresh };
        let rest = self.new_block(model, ".exit", self.edit.body().next_block(block));
        let body = self.edit.body();
        let (slots, code): (Vec<_>, Vec<_>) =
            body.insts_after(self.site.call).partition(|&id| is_static_slot(body, id));
        // An alloca outside the entry block would make a new slot each time that it runs.
        slots.into_iter().for_each(|id| self.edit.move_to(id, Place::Before(self.site.call)));
        code.into_iter().for_each(|id| self.edit.move_to(id, Place::End(rest)));
        if let Some(normal) = self.old.destinations().next() {
            self.edit.insert(jump(normal).located_like(&self.old), Place::End(rest));
        }
        let mut targets = self.edit.body().successors(rest);
        targets.sort_unstable();
        targets.dedup();
        for phi in targets.iter().flat_map(|&it| self.edit.body().phis(it)).collect::<Vec<_>>() {
            self.edit.modify(phi, |it| it.replace_operand(Value::Block(block), Value::Block(rest)));
        }
        rest
    }

    /// A `byval` parameter points to a copy of what its argument points to.
    fn copy_arguments(&mut self) {
        let module = self.site.module;
        for (index, param) in self.site.callee.header().params.iter().enumerate() {
            let Some(ty) = copied_type(param.attrs) else { continue };
            let Some(layout) = module.layout_of(ty) else { continue };
            let align = Some(layout.align.max(param.attrs.align().unwrap_or(1)));
            let slot = Inst::new(Op::Alloca { ty, align }, param.ty, []);
            let slot = self.edit.insert(slot.named(self.namer.like(param.name, ".i")), self.slots);
            let [to, from] = [slot.into(), self.args[index]].map(|it| self.as_bytes(it));
            let name = format!("llvm.memcpy.{}.{}.i64", mangled(to.0), mangled(from.0));
            let is_volatile = (Type::I1, Const::zero(Type::I1).into());
            self.call_intrinsic(&name, &[to, from, length(layout.size), is_volatile]);
            self.args[index] = slot.into();
        }
    }

    fn as_bytes(&mut self, pointer: Value) -> (Type, Value) {
        let place = Place::Before(self.site.call);
        let pointer = self.edit.pointer_at(self.site.module, (pointer, 0), Type::I8, place);
        (self.edit.body().type_of(pointer), pointer)
    }

    fn call_intrinsic(&mut self, name: &str, args: &[(Type, Value)]) {
        if let Some(call) = call_of(self.site.module, name, Type::VOID, args) {
            self.edit.insert(call.located_like(&self.old), Place::Before(self.site.call));
        }
    }

    fn copy_slots(&mut self) {
        let callee = self.site.callee;
        let started = slots_with_lifetimes(callee);
        for id in callee.insts().filter(|&id| is_static_slot(callee, id)) {
            let Some(copy) = self.copy_of(&callee[id]) else { continue };
            let copy = self.edit.insert(copy, self.slots);
            self.values[id] = Some(copy);
            if self.site.is_repeated && !started.contains(&id) {
                self.start_lifetime(copy);
            }
        }
    }

    /// Each call of the callee had a fresh slot, which held undef and not what the last call left.
    fn start_lifetime(&mut self, slot: InstId) {
        let pointer = self.as_bytes(slot.into());
        let name = format!("llvm.lifetime.start.{}", mangled(pointer.0));
        // LLVM 22 has dropped the size, but still reads the old form.
        match self.site.module.signature(Symbol::new(&name)).map(|it| it.params.len()) {
            Some(1) => self.call_intrinsic(&name, &[pointer]),
            _ => self.call_intrinsic(&name, &[length(u64::MAX), pointer]),
        }
    }

    fn copy_body(&mut self, rest: Option<BlockId>) {
        let callee = self.site.callee;
        for block in callee.blocks() {
            self.starts[block] = Some(match callee.entry() == Some(block) {
                true => self.block,
                false => self.new_block(callee.label(block).name, ".i", rest),
            });
        }
        let mut unfinished = Vec::new();
        for block in callee.blocks() {
            let mut current = self.starts[block].unwrap_or(self.block);
            for id in callee.insts_of(block).filter(|&id| !is_static_slot(callee, id)) {
                let place = match current == self.block {
                    true => Place::Before(self.site.call),
                    false => Place::End(current),
                };
                let Some(mut copy) = self.copy_of(&callee[id]) else { continue };
                if copy.op == Op::Ret {
                    self.results.extend(callee[id].operands.first().map(|&it| (it, current)));
                    let Some(rest) = rest else { continue };
                    copy = jump(rest).located_like(&copy);
                } else if let Some(handler) = self.handler
                    && self.may_unwind(&copy)
                {
                    self.throwers.push(current);
                    current =
                        self.new_block(Name::Fresh, ".cont", self.edit.body().next_block(current));
                    make_invoke(&mut copy, current, handler);
                }
                let mentioned = || callee[id].operands.iter().chain(&callee[id].described);
                let is_early =
                    mentioned().filter_map(|it| it.inst()).any(|it| self.values[it].is_none());
                if callee[id].op == Op::Phi || is_early && callee[id].op != Op::Ret {
                    unfinished.push(id);
                }
                self.values[id] = Some(self.edit.insert(copy, place));
            }
            self.ends[block] = Some(current);
        }
        unfinished.into_iter().for_each(|id| self.complete(id));
    }

    /// `None` for what makes no sense outside the callee.
    fn copy_of(&mut self, original: &Inst) -> Option<Inst> {
        let is_assignment = original.op == Op::DebugRecord(DebugRecord::Assign)
            || original.callee_name().is_some_and(|it| &*it == "llvm.dbg.assign");
        if is_assignment
            || original.is_debug_info() && self.location.is_none()
            || original.intrinsic() == Some(Intrinsic::ExperimentalNoaliasScopeDecl)
        {
            return None;
        }
        let name = self.namer.like(original.name, ".i");
        let mut copy = Inst { name, spelling: None, bale: None, ..original.clone() };
        let mentions = copy.operands.iter_mut().chain(&mut copy.described);
        mentions.for_each(|it| *it = self.translate(*it));
        // The hints of a loop with debug information name places in the callee.
        let (is_branch, is_located) =
            (matches!(copy.op, Op::Br | Op::Switch), original.attachment("dbg").is_some());
        retain_metadata(&mut copy, |kind| match kind {
            "prof" => is_branch,
            "llvm.loop" => !is_located,
            _ => COPIED_METADATA.contains(&kind),
        });
        // `tail` promises that the call sees no slot of this function, and now it may.
        if let Op::Call(site) = copy.op
            && site.tail == Some(TailCall::Tail)
        {
            copy.op = Op::Call(CallSite { tail: None, ..CallSite::clone(&site) }.intern());
        }
        if let Some(call) = self.location
            && !matches!(copy.op, Op::Alloca { .. })
        {
            debug::locate(self.site.module, &mut copy, original, call);
        }
        Some(copy)
    }

    /// An instruction that has no copy yet is poison for now.
    fn translate(&self, value: Value) -> Value {
        match value {
            Value::Param(index) => self.args[index as usize],
            Value::Block(block) => Value::Block(self.starts[block].unwrap_or(self.block)),
            Value::Inst(id) => {
                self.values[id].map_or(Const::poison(self.site.callee[id].ty).into(), Value::Inst)
            }
            Value::Const(_) => value,
        }
    }

    /// Fills in the operands of a copy that were not known when it was made.
    fn complete(&mut self, id: InstId) {
        let (original, Some(copy)) = (&self.site.callee[id], self.values[id]) else { return };
        let mut new = self.edit.body()[copy].clone();
        new.described = original.described.iter().map(|&it| self.translate(it)).collect();
        for (position, &operand) in original.operands.iter().enumerate() {
            // An `invoke` has its destinations before its callee.
            let is_callee = original.callee().is_some() && position + 1 == original.operands.len();
            let position = if is_callee { new.operands.len() - 1 } else { position };
            new.operands[position] = match operand {
                Value::Inst(_) => self.translate(operand),
                Value::Block(from) if original.op == Op::Phi => {
                    Value::Block(self.ends[from].unwrap_or(self.block))
                }
                _ => continue,
            };
        }
        self.edit.modify(copy, |it| *it = new);
    }

    fn may_unwind(&self, copy: &Inst) -> bool {
        let module = self.site.module;
        let cannot_be_invoked =
            match copy.callee().and_then(Value::constant).map(|it| &it.get().kind) {
                Some(ConstKind::Global(name)) => name.starts_with("llvm."),
                Some(ConstKind::InlineAsm(text)) => {
                    !text.split('"').next().is_some_and(|it| it.contains("unwind"))
                }
                _ => false,
            };
        matches!(copy.op, Op::Call(_))
            && !cannot_be_invoked
            && module.effects(copy).may_unwind
            && module.effects(&self.old).may_unwind
    }

    /// Gives the call's users their value, and the handler its new edges.
    fn finish(&mut self, rest: Option<BlockId>) {
        let (call, block) = (self.site.call, self.block);
        let results: Vec<_> = self.results.iter().map(|it| (self.translate(it.0), it.1)).collect();
        let value = match (&results[..], rest) {
            // In code that never runs, a call may be its own argument.
            (&[(only, _)], _) if only != call.into() => only,
            ([_, _, ..], Some(rest)) => {
                let mut phi = Inst::new(Op::Phi, self.old.ty, []).named(self.old.name);
                set_incoming(&mut phi, results);
                self.edit.insert(phi, self.edit.body().place_at_start(rest)).into()
            }
            _ => Const::poison(self.old.ty).into(),
        };
        self.edit.erase(call);
        self.edit.replace_uses(call, value);
        match self.handler {
            Some(handler) if self.throwers.is_empty() => {
                self.edit.retain_entries(handler, |from| from != block)
            }
            Some(handler) => self.edit.replace_entries(handler, block, |_, value| {
                self.throwers.iter().map(|&from| (value, from)).collect()
            }),
            None => {}
        }
    }
}

fn length(bytes: u64) -> (Type, Value) {
    (Type::I64, Const::int(Int::new(64, bytes.into())).into())
}

fn make_invoke(call: &mut Inst, normal: BlockId, handler: BlockId) {
    if let Op::Call(site) = call.op {
        call.op = Op::Invoke(CallSite { tail: None, ..CallSite::clone(&site) }.intern());
        call.flags = Default::default();
        let callee = call.operands.len() - 1;
        call.operands.insert_many(callee, [normal, handler].map(Value::Block));
    }
}

/// The allocas whose lifetimes the function starts itself.
fn slots_with_lifetimes(body: &Function) -> Vec<InstId> {
    let starts = body.insts().filter(|&id| body[id].intrinsic() == Some(Intrinsic::LifetimeStart));
    let slot = |id: InstId| {
        let pointer = *body[id].args().last()?;
        let cast = body.def(pointer).filter(|it| it.op == Op::Cast(CastOp::BitCast));
        cast.map_or(pointer, |it| it.operands[0]).inst()
    };
    starts.filter_map(slot).collect()
}
