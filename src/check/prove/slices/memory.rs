//! What can be told of loads and stores from the straight-line code around them.

use std::iter::successors;

use super::address::strides;
use crate::body::{BlockId, InstId};
use crate::check::claim::Step;
use crate::check::semantics::{
    is_convergent, is_ordinary_object, is_removable, meaningful, must_stay,
};
use crate::ir::{CastOp, ConstKind, Flags, Function, Inst, Op, Value, Variable};

/// How far a search for another access goes.
const MAX_DISTANCE: usize = 256;

/// The bytes that an access touches.
#[derive(Clone, Copy, PartialEq)]
struct Bytes {
    base: Value,
    offset: i64,
    size: i64,
}

impl Step<'_> {
    /// An address of the code before, as a pointer plus a small constant.
    fn split(&self, address: Value) -> (Value, i64) {
        let inner = |&(pointer, offset): &(Value, i64)| {
            let (op, operands): (Op, Vec<Value>) = match (pointer, self.before.def(pointer)) {
                (Value::Const(it), _) if let ConstKind::Expr(expr) = &it.kind => {
                    (expr.op, expr.operands.iter().map(|&it| it.into()).collect())
                }
                (_, inst) => (inst?.op, inst?.operands.to_vec()),
            };
            let indices: Vec<_> = operands.iter().skip(1).map(|it| it.constant()).collect();
            let strides = match op {
                Op::GetElementPtr(source) => strides(self.module, source, &indices)?,
                Op::Cast(CastOp::BitCast) => Vec::new(),
                _ => return None,
            };
            let mut offsets = strides.iter().zip(indices).map(|(it, index)| it.times(index));
            let sum = offsets.try_fold(offset, |sum, it| sum.checked_add(it?))?;
            // Offsets that differ by less than the address space are different addresses.
            let space = self.before.type_of(pointer).address_space()?;
            let limit = 1 << (self.module.layout.pointer(space)?.index_width.clamp(3, 64) - 3);
            if sum.unsigned_abs() < limit { Some((operands[0], sum)) } else { None }
        };
        successors(Some((address, 0)), inner).take(8).last().unwrap_or((address, 0))
    }

    /// The bytes that a load or a store accesses, if it is neither volatile nor atomic.
    fn bytes(&self, inst: &Inst) -> Option<Bytes> {
        let (access, ty, address) = match (inst.op, &inst.operands[..]) {
            (Op::Load(access), &[address]) => (access, inst.ty, address),
            (Op::Store(access), &[value, address]) => (access, self.before.type_of(value), address),
            _ => return None,
        };
        let size = i64::from(u16::try_from(self.module.layout_of(ty)?.stored).ok()?);
        let (base, offset) = self.split(address);
        let is_plain = access.atomic.is_none()
            && !inst.flags.contains(Flags::VOLATILE)
            && meaningful(inst).all(|it| !must_stay(it));
        if is_plain { Some(Bytes { base, offset, size }) } else { None }
    }

    pub(super) fn is_plain_access(&self, inst: &Inst) -> bool {
        self.bytes(inst).is_some()
    }

    fn variable_at(&self, pointer: Value) -> Option<&Variable> {
        let ConstKind::Global(name) = pointer.constant()?.kind else { return None };
        let variable = self.module.variable(name)?;
        if is_ordinary_object(self.module, name) { Some(variable) } else { None }
    }

    fn are_apart(&self, a: Bytes, b: Bytes) -> bool {
        let is_slot =
            |it: Value| self.before.def(it).is_some_and(|it| matches!(it.op, Op::Alloca { .. }));
        let is_object = |it: Value| is_slot(it) || self.variable_at(it).is_some();
        // No argument can point into a frame that did not exist yet.
        let is_newer = |slot, other| is_slot(slot) && matches!(other, Value::Param(_));
        match a.base == b.base {
            true => a.offset + a.size <= b.offset || b.offset + b.size <= a.offset,
            false => {
                is_object(a.base) && is_object(b.base)
                    || is_newer(a.base, b.base)
                    || is_newer(b.base, a.base)
            }
        }
    }

    fn may_write(&self, inst: &Inst, bytes: Option<Bytes>) -> bool {
        self.module.effects(inst).writes()
            && !self.bytes(inst).zip(bytes).is_some_and(|(a, b)| self.are_apart(a, b))
    }

    /// The instructions that always run directly before `id`, nearest first.
    fn leading_to<'b>(&'b self, body: &'b Function, id: InstId) -> impl Iterator<Item = InstId> {
        let previous = |&id: &InstId| {
            body.prev(id).or_else(|| match self.flow.predecessors(body.block_of(id)?) {
                &[only] => body.last_inst(only),
                _ => None,
            })
        };
        successors(Some(id), previous).skip(1).take(MAX_DISTANCE)
    }

    /// The values that were stored to or loaded from the bytes that `id` accesses, since those were
    /// last written. Each is what `id` would load.
    pub(super) fn known_contents(&self, id: InstId) -> Vec<Value> {
        let (body, mut found) = (self.before, Vec::new());
        let Some(bytes) = self.bytes(&body[id]) else { return found };
        let ty =
            if body[id].has_result() { body[id].ty } else { body.type_of(body[id].operands[0]) };
        for earlier in self.leading_to(body, id) {
            let inst = &body[earlier];
            if self.bytes(inst) == Some(bytes) {
                let value = if inst.has_result() { earlier.into() } else { inst.operands[0] };
                let is_exact = [inst, &body[id]].into_iter().all(adds_no_poison)
                    || inst.has_result() && meaningful(inst).eq(meaningful(&body[id]));
                if body.type_of(value) == ty && is_exact {
                    found.push(value);
                }
            }
            if self.may_write(inst, Some(bytes)) {
                break;
            }
        }
        found
    }

    /// Whether a load is in `block`, and would give the same at the end of it.
    pub(super) fn stays_loaded(&self, id: InstId, block: BlockId) -> bool {
        let (body, bytes) = (self.before, self.bytes(&self.before[id]));
        bytes.is_some()
            && body.block_of(id) == Some(block)
            && body.insts_after(id).nth(MAX_DISTANCE).is_none()
            && !body.insts_after(id).any(|it| self.may_write(&body[it], bytes))
    }

    /// Whether every run that gets to `at` has loaded or stored through `pointer`.
    pub(super) fn was_accessed(&self, pointer: Value, at: InstId) -> bool {
        let body = self.before;
        let users = pointer.var().map(|it| self.uses.users(it)).unwrap_or_default();
        users.iter().take(MAX_DISTANCE).any(|&id| {
            body.block_of(id).is_some()
                && body[id].operands.last() == Some(&pointer)
                && self.bytes(&body[id]).is_some_and(|it| it.size > 0)
                && self.flow.precedes(body, id, at)
        })
    }

    /// Whether nothing can tell that an erased store is gone.
    pub(super) fn is_idle_store(&self, id: InstId) -> bool {
        let (body, store) = (self.before, &self.before[id]);
        if store.has_result() {
            return false;
        }
        let Some(bytes) = self.bytes(store) else { return false };
        // Two erased stores must not each rely on the other.
        let writes = |it: &&InstId| {
            body.block_of(**it).is_some() && self.module.effects(&body[**it]).writes()
        };
        let is_alone = self.touched.iter().filter(writes).count() == 1;
        let covers = |it: Bytes| {
            it.base == bytes.base
                && it.offset <= bytes.offset
                && it.offset + it.size >= bytes.offset + bytes.size
        };
        let is_overwrite = |inst: &Inst| !inst.has_result() && self.bytes(inst).is_some_and(covers);
        let may_look = |inst: &Inst| {
            let effects = self.module.effects(inst);
            let is_elsewhere = self.bytes(inst).is_some_and(|it| self.are_apart(it, bytes));
            effects.may_unwind || effects.may_not_return || effects.reads() && !is_elsewhere
        };
        let mut later = body.insts_after(id).take(MAX_DISTANCE).map(|it| &body[it]);
        let is_overwritten =
            later.find(|it| is_overwrite(it) || may_look(it)).is_some_and(is_overwrite);
        is_alone
            && self.moved.is_empty()
            && (is_overwritten || self.known_contents(id).contains(&store.operands[0]))
    }

    /// Whether an instruction that reads memory or makes a choice has only moved down a straight
    /// path on which what it reads is not written.
    pub(super) fn sinks_safely(&self, id: InstId) -> bool {
        let (inst, effects) = (&self.before[id], self.module.effects(&self.before[id]));
        let is_movable = self.is_pure(inst)
            || matches!(inst.op, Op::Load(_) | Op::Call(_))
                && is_removable(self.module, inst)
                && !is_convergent(self.module, inst);
        let mut below = self.after.insts_after(id);
        let Some(anchor) = below.find(|it| self.is_in_both(*it) && !self.moved.contains(it)) else {
            return false;
        };
        let is_in_the_way =
            |it: InstId| effects.reads() && self.may_write(&self.before[it], self.bytes(inst));
        is_movable
            && self.leading_to(self.before, anchor).find(|&it| it == id || is_in_the_way(it))
                == Some(id)
    }

    /// What an address of the code before is known to be a multiple of.
    pub(super) fn alignment_of(&self, address: Value) -> u64 {
        let (base, offset) = self.split(address);
        let of_base = match self.before.def(base).map(|it| it.op) {
            Some(Op::Alloca { align, .. }) => align,
            _ => self.variable_at(base).and_then(|it| it.attrs.align()),
        };
        1 << (of_base.unwrap_or(1).max(1) | offset.unsigned_abs()).trailing_zeros()
    }
}

/// Whether a load is poison only where the memory is.
fn adds_no_poison(access: &Inst) -> bool {
    let is_about_aliasing = |kind| matches!(kind, "tbaa" | "alias.scope" | "noalias");
    access.attachment("noundef").is_some()
        || meaningful(access).all(|it| is_about_aliasing(it.kind.get()))
}
