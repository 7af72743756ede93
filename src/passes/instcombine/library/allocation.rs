//! Memory that nothing reads, and calls of `free` that can do with less.

use super::{Call, Change, Combiner, Fold, Function, is_zero, number};
use crate::body::{InstId, Place};
use crate::ir::{AttrWord, CastOp, Inst, IntPredicate, Intrinsic, Op, Value};
use crate::passes::instcombine::dead::is_pinned;
use crate::walk::{Refused, Rule};

#[rustfmt::skip]
pub const FOLDS: &[Fold] = &[
    Fold {
        rule: Rule { name: "unread-allocation", family: "memory" },
        about: "An allocation that is only written to goes, with all that touches it.",
        on: |op| matches!(op, Op::Alloca { .. } | Op::Call(_)),
        find: |c, id| erase_unread(c, id).ok_or(Refused),
    },
    library_fold!("free-before-test", free_before_test, "Under `minsize`, `free` moves above the test that its pointer is not null."),
];

/// An allocation with more users than this is left alone.
const MAX_USERS: usize = 256;

fn is_call_of(c: &Combiner, id: InstId, function: Function) -> bool {
    matches!(c.inst(id).op, Op::Call(_))
        && Call::of(c, id).is_some_and(|it| it.function == function)
}

fn erase_unread(c: &Combiner, id: InstId) -> Option<Change> {
    let is_heap = !matches!(c.inst(id).op, Op::Alloca { .. });
    if is_pinned(c.cx.body(), c.inst(id)) || is_heap && !is_call_of(c, id, Function::Malloc) {
        return None;
    }
    let (mut pointers, mut doomed, mut tests) = (vec![id], vec![id], Vec::new());
    while let Some(pointer) = pointers.pop() {
        for &user in c.users_of(pointer) {
            let (inst, pointer) = (c.inst(user), Value::Inst(pointer));
            match inst.op {
                _ if doomed.contains(&user) => continue,
                Op::GetElementPtr(_) | Op::Cast(CastOp::BitCast)
                    if inst.ty.byte_width().is_none() =>
                {
                    pointers.push(user);
                }
                Op::Store(_) if c.memory().location(inst)?.pointer == pointer => {}
                Op::ICmp(predicate @ (IntPredicate::Eq | IntPredicate::Ne))
                    if is_heap && pointer == id.into() && is_zero(inst.operands[1]) =>
                {
                    tests.push((user, number(inst.ty, (predicate == IntPredicate::Ne).into())));
                    continue;
                }
                Op::Call(_) if only_writes(inst, pointer) => {}
                Op::Call(_) if is_heap && is_call_of(c, user, Function::Free) => {}
                _ => return None,
            }
            doomed.push(user);
            if doomed.len() > MAX_USERS {
                return None;
            }
        }
    }
    let draft = tests.into_iter().fold(c.draft(id), |draft, (test, is)| draft.replace(test, is));
    let draft = doomed.into_iter().rev().fold(draft, |draft, it| draft.erase(it));
    draft.explain(format_args!(
        "Nothing reads the memory of {}, or lets its address out.",
        c.show(id)
    ))
}

/// Whether the call is an intrinsic that does no more than write through `pointer`.
fn only_writes(call: &Inst, pointer: Value) -> bool {
    use Intrinsic::*;
    match (call.intrinsic(), call.args()) {
        _ if call.op.call_site().is_some_and(|it| !it.bundles.is_empty()) => false,
        (Some(LifetimeStart | LifetimeEnd), _) => true,
        (Some(Memset | Memcpy | Memmove), &[to, _, _, is_volatile]) => {
            to == pointer && is_zero(is_volatile)
        }
        _ => false,
    }
}

/// `free(NULL)` does nothing, so the test only saves time, and costs bytes.
fn free_before_test(call: &Call) -> Option<Change> {
    let (c, body) = (call.c, call.c.cx.body());
    let block = body.block_of(call.id)?;
    if call.function != Function::Free {
        return None;
    }
    let exit = c.code_after(call.id).next()?;
    if c.code_before(call.id).next().is_some() {
        return None;
    }
    let (Op::Br, &[after]) = (c.inst(exit).op, &c.inst(exit).operands[..]) else { return None };
    let branch = body.last_inst(c.only_predecessor(block)?)?;
    let (Op::Br, &[test, yes, no]) = (c.inst(branch).op, &c.inst(branch).operands[..]) else {
        return None;
    };
    let test = body.def(test)?;
    let when_null = match test.op {
        Op::ICmp(IntPredicate::Eq) => yes,
        Op::ICmp(IntPredicate::Ne) => no,
        _ => return None,
    };
    if test.operands[0] != call.args[0] || !is_zero(test.operands[1]) || when_null != after {
        return None;
    }
    let wants_small = c.module.has(body.header().attrs, AttrWord::MinSize);
    c.cx.require("the function is `minsize`", wants_small).ok()?;
    // What the call said of its argument held only behind the test.
    let mut draft = call.draft();
    draft.insert_at(call.other(Function::Free, call.args)?, Place::Before(branch));
    draft.erase(call.id).explain(format_args!(
        "Freeing null does nothing, so {} can be freed before the test, which may then go.",
        call.show(0)
    ))
}
