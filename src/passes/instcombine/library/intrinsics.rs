//! The intrinsics that copy and fill memory, and those that mark its lifetime.

use super::{Change, Combiner, Fold, int_of, is_zero};
use crate::body::InstId;
use crate::ir::{Access, Const, ConstKind, Inst, Int, Intrinsic, Op, Type, Value};
use crate::walk::{Refused, Rule};

macro_rules! intrinsic_fold {
    ($name:literal, $find:path, $about:literal) => {
        Fold {
            rule: Rule { name: $name, family: "library" },
            about: $about,
            on: |op| matches!(op, Op::Call(_)),
            find: |c, id| Transfer::of(c, id).and_then(|it| $find(c, id, it)).ok_or(Refused),
        }
    };
}

#[rustfmt::skip]
pub const FOLDS: &[Fold] = &[
    intrinsic_fold!("idle-transfer", erase_idle, "A copy or fill of no bytes, or a copy onto itself, is erased."),
    intrinsic_fold!("move-from-constant", move_from_constant, "A move from constant memory cannot overlap, so it is a copy."),
    intrinsic_fold!("small-transfer", store_at_once, "A fill or copy that fits in one integer is one store."),
    Fold {
        rule: Rule { name: "empty-lifetime", family: "library" },
        about: "A lifetime that ends as soon as it starts is erased.",
        on: |op| matches!(op, Op::Call(_)),
        find: |c, id| erase_empty_lifetime(c, id).ok_or(Refused),
    },
];

/// A `memcpy`, `memmove` or `memset` that is not volatile.
#[derive(Clone, Copy)]
struct Transfer {
    which: Intrinsic,
    to: Value,
    /// The byte, for `memset`.
    from: Value,
    length: Value,
}

impl Transfer {
    fn of(c: &Combiner, id: InstId) -> Option<Transfer> {
        let inst = c.inst(id);
        let &[to, from, length, is_volatile] = inst.args() else { return None };
        let which = inst.intrinsic()?;
        if !is_zero(is_volatile) || inst.is_musttail() {
            return None;
        }
        if !matches!(which, Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset) {
            return None;
        }
        Some(Transfer { which, to, from, length })
    }
}

fn erase_idle(c: &Combiner, id: InstId, it: Transfer) -> Option<Change> {
    let why = match it {
        _ if is_zero(it.length) => "It writes no bytes.",
        _ if it.to == it.from => "Bytes that are copied onto themselves stay as they are.",
        _ => return None,
    };
    c.draft(id).erase(id).explain(why)
}

fn move_from_constant(c: &Combiner, id: InstId, it: Transfer) -> Option<Change> {
    if it.which != Intrinsic::Memmove || c.constant_memory(it.from).is_none() {
        return None;
    }
    let inst = c.inst(id);
    let name = inst.callee_name()?.replacen("memmove", "memcpy", 1);
    let copy = c.new_call(id, &name, inst.op.call_site()?.ty, inst.args())?;
    c.draft(id).becomes(Inst { op: inst.op, ..copy }).explain(format_args!(
        "{} is constant, so nothing that may be written overlaps it.",
        c.show(it.from)
    ))
}

fn store_at_once(c: &Combiner, id: InstId, it: Transfer) -> Option<Change> {
    let bytes = int_of(it.length)?.to_u64().filter(|it| matches!(it, 1 | 2 | 4 | 8))?;
    if c.module.dialect.typed_pointers {
        return None;
    }
    let (ty, mut draft) = (Type::int(bytes as u32 * 8), c.draft(id));
    let access = |arg: usize| {
        let align = c.inst(id).op.call_site().and_then(|site| site.arg_attrs[arg].align());
        Access { align: align.or(Some(1)), atomic: None }
    };
    let value = if it.which == Intrinsic::Memset {
        let every_byte = int_of(it.from)?.to_u128()? * 0x0101_0101_0101_0101;
        Const::int(Int::new(bytes as u32 * 8, every_byte)).into()
    } else {
        // LLVM does this to any copy, but one poison byte would spread through the whole integer.
        let is_safe = bytes == 1 || c.constant_memory(it.from).is_some_and(holds_only_text);
        c.cx.require("no byte that is copied can be poison or part of a pointer", is_safe).ok()?;
        draft.insert(Inst::new(Op::Load(access(1)), ty, [it.from]))
    };
    draft.insert(Inst::new(Op::Store(access(0)), Type::VOID, [value, it.to]));
    draft.erase(id).explain(format_args!("What it writes to {} fits in one {ty}.", c.show(it.to)))
}

fn holds_only_text((contents, _): (Const, u64)) -> bool {
    matches!(contents.kind, ConstKind::Bytes(_))
}

fn erase_empty_lifetime(c: &Combiner, id: InstId) -> Option<Change> {
    let end = c.inst(id);
    end.callee_name().filter(|it| it.starts_with("llvm.lifetime.end"))?;
    // A sanitizer reports accesses outside a lifetime, however short it is.
    let mut attrs = c.module.expand_with_texts(c.cx.body().header().attrs);
    if attrs.any(|it| it.text.starts_with("sanitize_")) {
        return None;
    }
    let is_marker = |it: &InstId| {
        matches!(c.inst(*it).intrinsic(), Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd))
    };
    let start = c.code_before(id).take_while(is_marker).find(|&it| c.inst(it).args() == end.args());
    let start = start.filter(|&it| c.inst(it).intrinsic() == Some(Intrinsic::LifetimeStart))?;
    c.draft(id).erase(start).erase(id).explain(format_args!(
        "Nothing happens to {} between the start of its life and the end.",
        c.show(*end.args().last()?)
    ))
}
