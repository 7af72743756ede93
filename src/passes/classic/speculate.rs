//! Which instructions can run somewhere else, and which even where they did not run before.

use super::edges::retain_metadata;
use crate::analysis::bits::uniform;
use crate::analysis::memory::{MAX_CHAIN, Memory};
use crate::body::{InstId, Place};
use crate::ir::{
    AttrKind, AttrWord, Attrs, BinaryOp, CallSite, ConstKind, Function, Inst, Intrinsic, Ir,
    Module, Op, Value,
};
use crate::passes::instcombine::is_pinned;
use crate::walk::Editor;

/// The metadata that makes a result poison where it does not hold.
pub const POISONING: &[&str] = &["range", "nonnull", "align", "nofpclass"];

/// Whether the result depends on the operands alone, and nothing else happens but perhaps
/// undefined behaviour.
pub fn is_expression(module: &Module, body: &Function, inst: &Inst) -> bool {
    use Op::*;
    match inst.op {
        Binary(_) | FNeg | Cast(_) | ICmp(_) | FCmp(_) | Select | Freeze | GetElementPtr(_) => true,
        ExtractElement | InsertElement | ShuffleVector | ExtractValue(_) | InsertValue(_) => true,
        Call(_) if is_plain_call(module, body, inst) => {
            let effects = module.effects(inst);
            !effects.reads() && !effects.are_observable()
        }
        _ => false,
    }
}

/// Whether this is a call for a result, to which nothing but its effects matters about its place.
pub fn is_plain_call(module: &Module, body: &Function, inst: &Inst) -> bool {
    let Op::Call(site) = inst.op else { return false };
    let callee = module.callee(inst);
    let is_convergent = |attrs| module.has(attrs, AttrWord::Convergent);
    let is_assembly =
        |it: Value| it.constant().is_some_and(|it| matches!(it.kind, ConstKind::InlineAsm(_)));
    // A coroutine may go on in another thread, where the same call gives another result.
    let mut own = module.expand_with_texts(body.header().attrs);
    inst.has_result()
        && site.bundles.is_empty()
        && inst.described.is_empty()
        && !inst.is_musttail()
        && !inst.callee().is_some_and(is_assembly)
        && !site.result_attrs.has(AttrWord::NoAlias)
        && !callee
            .is_some_and(|it| it.result_attrs.has(AttrWord::NoAlias) || is_convergent(it.attrs))
        && !is_convergent(site.attrs)
        && !is_pinned(body, inst)
        && !own.any(|it| it.kind == AttrKind::Other && &*it.text == "presplitcoroutine")
}

/// Whether it does no harm to run `inst` on any operands, once [`Editor::speculate`] has moved it.
pub fn is_safe_to_speculate(module: &Module, body: &Function, inst: &Inst) -> bool {
    let is_safe = match inst.op {
        Op::Load(_) => is_always_readable(&Memory { module, body }, inst) == Some(true),
        // The least signed number divided by -1 overflows.
        Op::Binary(op) if op.is_division() => uniform(inst.operands[1]).is_some_and(|it| {
            !it.is_zero() && (matches!(op, BinaryOp::UDiv | BinaryOp::URem) || !it.is_all_ones())
        }),
        Op::Call(_) => is_expression(module, body, inst) && is_total_callee(module, inst),
        _ => is_expression(module, body, inst),
    };
    is_safe && !inst.operands.iter().any(|&it| may_trap(it))
}

/// Up to LLVM 14, a constant can divide by zero.
pub fn may_trap(value: Value) -> bool {
    let has_parts = |kind: &ConstKind| matches!(kind, ConstKind::Expr(_) | ConstKind::Aggregate(_));
    let mut parts = Vec::from_iter(value.constant().filter(|it| has_parts(&it.kind)));
    while let Some(part) = parts.pop() {
        match &part.kind {
            ConstKind::Expr(it) if matches!(it.op, Op::Binary(op) if op.is_division()) => {
                return true;
            }
            ConstKind::Expr(it) => parts.extend(&it.operands),
            ConstKind::Aggregate(members) => parts.extend(members),
            _ => {}
        }
    }
    false
}

fn is_total_callee(module: &Module, call: &Inst) -> bool {
    let Some(callee) = module.callee(call) else { return false };
    let mut declared = callee.params.iter().map(|it| it.attrs).chain([callee.result_attrs]);
    !declared.any(|attrs| attrs.kinds().any(implies_undefined_behaviour))
        && match call.intrinsic() {
            // What these answer depends on what is known where they stand.
            Some(Intrinsic::Objectsize | Intrinsic::IsConstant) => false,
            Some(_) => true,
            None => module.has(callee.attrs, AttrWord::Speculatable),
        }
}

fn implies_undefined_behaviour(attr: AttrKind) -> bool {
    use AttrKind::*;
    matches!(attr, Word(AttrWord::NoUndef) | Dereferenceable(_) | DereferenceableOrNull(_))
}

/// Whether a load reads an aligned part of a global variable or of a fixed stack slot.
fn is_always_readable(memory: &Memory, load: &Inst) -> Option<bool> {
    let (Op::Load(access), place) = (load.op, memory.location(load)?) else { return None };
    // A sanitizer would report the extra read.
    let mut own = memory.module.expand_with_texts(memory.body.header().attrs);
    if own.any(|it| it.text.starts_with("sanitize_")) {
        return None;
    }
    let (mut object, mut offset) = (place.pointer, 0u64);
    for _ in 0..MAX_CHAIN {
        let Some(address) = memory.address(object) else { break };
        // An address that leaves its object and comes back may be poison.
        let goes_forward = |&it: &Value| uniform(it).and_then(|it| it.to_i64()) >= Some(0);
        if !address.indices().iter().all(goes_forward) {
            return None;
        }
        offset = offset.checked_add(address.constant_offset()?.try_into().ok()?)?;
        object = address.base();
    }
    let aligned_to = match object {
        Value::Inst(id) => match memory.body[id].op {
            Op::Alloca { align, .. } if memory.body.block_of(id) == memory.body.entry() => {
                if memory.body[id].flags.is_empty() { align } else { None }
            }
            _ => return None,
        },
        _ => match object.constant()?.kind {
            ConstKind::Global(name) => memory.module.variable(name)?.attrs.align(),
            _ => return None,
        },
    };
    let layout = memory.module.layout_of(place.ty)?;
    let wanted = access.align.unwrap_or(layout.align);
    let fits = offset.checked_add(layout.stored)? <= memory.object_size(object)?;
    Some(fits && aligned_to? >= wanted && offset.is_multiple_of(wanted))
}

impl Editor<'_, Ir> {
    /// Moves an instruction to where it runs more often. A promise that held only where it stood
    /// may now fail, so those whose failure is worse than poison are dropped.
    pub(super) fn speculate(&mut self, id: InstId, to: Place) {
        let old = &self.body()[id];
        let mut new = old.clone();
        retain_metadata(&mut new, |kind| {
            matches!(kind, "dbg" | "fpmath") || POISONING.contains(&kind)
        });
        if let Op::Call(site) = new.op {
            let weaken = |attrs: &Attrs| {
                let kept = attrs.list().iter().filter(|it| !implies_undefined_behaviour(it.kind));
                Attrs::new(&kept.copied().collect::<Vec<_>>())
            };
            let arg_attrs = site.arg_attrs.iter().map(weaken).collect();
            let result_attrs = weaken(&site.result_attrs);
            new.op =
                Op::Call(CallSite { arg_attrs, result_attrs, ..CallSite::clone(&site) }.intern());
        }
        if (new.op, &new.attachments) != (old.op, &old.attachments) {
            self.modify(id, |it| *it = new);
        }
        self.move_to(id, to);
    }
}
