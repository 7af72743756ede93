//! Instructions that are undefined whenever they run.
//!
//! This pass keeps the CFG, so it cannot end a block with `unreachable`. It writes a store to
//! poison instead, the non-terminator unreachable, and drops what comes after that.

use super::Combiner;
use super::memory::aligned;
use super::query::{is_zero, number};
use super::{Change, Fold};
use crate::body::InstId;
use crate::ir::{AttrWord, Const, Inst, Intrinsic, Op, Type, Value};
use crate::passes::fold::{is_poison, is_undef};
use crate::passes::instcombine::dead::is_pinned;
use crate::walk::{Refused, Rule};

pub const FOLDS: &[Fold] = &[
    Fold {
        rule: Rule { name: "always-undefined", family: "dead" },
        about: "A call or load that is always undefined becomes a store to poison, which marks the place.",
        on: |op| matches!(op, Op::Call(_) | Op::Load(_)),
        find: |c, id| mark(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "around-undefined", family: "dead" },
        about: "What follows a store to poison never runs, nor does what always leads to it.",
        on: |op| matches!(op, Op::Store(_)),
        find: |c, id| erase_around(c, id).ok_or(Refused),
    },
];

impl Combiner<'_> {
    pub fn is_unreachable_marker(&self, inst: &Inst) -> bool {
        let is_nowhere = |it: Value| it.constant().is_some_and(|it| is_undef(it) || is_poison(it));
        matches!(inst.op, Op::Store(_))
            && self.memory().location(inst).is_some_and(|it| is_nowhere(it.pointer))
    }

    /// Whether nothing can be at this address.
    fn is_invalid_address(&self, pointer: Value) -> bool {
        let is_null_valid =
            self.module.has(self.cx.body().header().attrs, AttrWord::NullPointerIsValid);
        pointer.constant().is_some_and(|it| {
            is_undef(it)
                || is_poison(it)
                || it.is_zero() && it.ty.address_space() == Some(0) && !is_null_valid
        })
    }
}

fn mark(c: &Combiner, id: InstId) -> Option<Change> {
    let inst = Some(c.inst(id)).filter(|it| !it.is_musttail() && !is_pinned(c.cx.body(), it))?;
    let what = match (inst.callee(), inst.args()) {
        (Some(callee), _) if c.is_invalid_address(callee) => "Calling no function",
        (Some(_), &[condition]) if is_zero(condition) && inst.intrinsic()? == Intrinsic::Assume => {
            "Assuming false"
        }
        (None, _) if c.is_invalid_address(c.memory().location(inst)?.pointer) => {
            "Loading from no object"
        }
        _ => return None,
    };
    let operands = [number(Type::I1, 1), Const::poison(c.module.pointer_to(Type::I1, 0)).into()];
    let mut draft = c.draft(id);
    draft.insert(Inst::new(Op::Store(aligned(1)), Type::VOID, operands));
    draft.erase(id).explain(format_args!("{what} is undefined, so control never gets here."))
}

fn erase_around(c: &Combiner, id: InstId) -> Option<Change> {
    if !c.is_unreachable_marker(c.inst(id)) {
        return None;
    }
    let body = c.cx.body();
    let can_go = |&it: &InstId| !c.inst(it).op.is_terminator() && !is_pinned(body, c.inst(it));
    let before = c.code_before(id).take_while(|it| can_go(it) && c.falls_through(*it));
    let doomed: Vec<_> = c.code_after(id).filter(can_go).chain(before).collect();
    let count = Some(doomed.len()).filter(|&it| it > 0)?;
    doomed.into_iter().fold(c.draft(id), |draft, it| draft.erase(it)).explain(format_args!(
        "No defined run reaches this store to poison, so {count} of its neighbours never run either."
    ))
}
