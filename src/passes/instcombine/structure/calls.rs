//! What a call says of its arguments, and what it may be told of them.

use super::Combiner;
use super::query::int_of;
use super::{Change, Fold};
use crate::body::InstId;
use crate::ir::{AttrKind, AttrWord, Attrs, BinaryOp, CallSite, Inst, Intrinsic, Op, Value};
use crate::passes::instcombine::dead::is_pinned;
use crate::walk::{Refused, Rule};

pub const FOLDS: &[Fold] = &[
    Fold {
        rule: Rule { name: "idle-assume", family: "call" },
        about: "An assumption of true, or of what was just assumed, is erased.",
        on: is_call,
        find: |c, id| erase_idle_assume(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "split-assume", family: "call" },
        about: "An assumption of two things is two assumptions.",
        on: is_call,
        find: |c, id| split_assume(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "returned-argument", family: "call" },
        about: "A call that is marked as returning an argument gives that.",
        on: is_call,
        find: |c, id| use_returned(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "non-null-argument", family: "call" },
        about: "An argument that is never null gets `nonnull`.",
        on: |op| matches!(op, Op::Call(_) | Op::Invoke(_)),
        find: |c, id| mark_non_null(c, id).ok_or(Refused),
    },
];

fn is_call(op: Op) -> bool {
    matches!(op, Op::Call(_))
}

/// The attributes of an argument at the call and, where the callee is known, at its declaration.
fn promises(c: &Combiner, call: &Inst, index: usize) -> impl Iterator<Item = AttrKind> + use<> {
    let here = call.op.call_site().and_then(|site| site.arg_attrs.get(index).copied());
    let declared = c.module.callee(call).and_then(|it| Some(it.params.get(index)?.attrs));
    here.into_iter().chain(declared).flat_map(Attrs::kinds)
}

fn mark_non_null(c: &Combiner, id: InstId) -> Option<Change> {
    let inst = c.inst(id);
    let is_new = |&(index, &arg): &(usize, &Value)| {
        let says_so =
            |it| matches!(it, AttrKind::Word(AttrWord::NonNull) | AttrKind::Dereferenceable(1..));
        c.type_of(arg).is_pointer()
            && !promises(c, inst, index).any(says_so)
            && c.bits(id).is_non_zero(arg)
    };
    let marked: Vec<_> = inst.args().iter().enumerate().filter(is_new).collect();
    let (&(_, &first), others) = marked.split_first()?;
    let mut site = CallSite::clone(inst.op.call_site()?);
    for &(index, _) in &marked {
        let mut attrs = site.arg_attrs[index].list().to_vec();
        // LLVM writes the attributes that have a number last.
        let words = attrs.iter().take_while(|it| matches!(it.kind, AttrKind::Word(_))).count();
        attrs.insert(words, AttrWord::NonNull.into());
        site.arg_attrs[index] = Attrs::new(&attrs);
    }
    let op = if is_call(inst.op) { Op::Call } else { Op::Invoke }(site.intern());
    let others = std::fmt::from_fn(|f| {
        others.iter().try_for_each(|&(_, &arg)| write!(f, ", nor {}", c.show(arg)))
    });
    c.draft(id)
        .modify(id, |call| call.op = op)
        .explain(format_args!("{} is never null{others}, and the call now says so.", c.show(first)))
}

fn use_returned(c: &Combiner, id: InstId) -> Option<Change> {
    let inst = Some(c.inst(id)).filter(|it| !it.is_musttail())?;
    let user = c.users_of(id).first()?;
    let is_returned = |&index: &usize| {
        promises(c, inst, index).any(|it| it == AttrKind::Word(AttrWord::Returned))
    };
    let arg = inst.args()[(0..inst.args().len()).find(is_returned)?];
    if c.type_of(arg) != inst.ty || is_pinned(c.cx.body(), inst) {
        return None;
    }
    c.draft(id).modify(user, |it| it.replace_operand(id.into(), arg)).explain(format_args!(
        "The callee returns its argument, so {} is {}.",
        c.show(id),
        c.show(arg)
    ))
}

/// What a plain call of `llvm.assume` assumes.
fn assumed(inst: &Inst) -> Option<Value> {
    let (&[condition], Op::Call(site)) = (inst.args(), inst.op) else { return None };
    if !site.bundles.is_empty() || inst.intrinsic()? != Intrinsic::Assume {
        return None;
    }
    Some(condition)
}

fn erase_idle_assume(c: &Combiner, id: InstId) -> Option<Change> {
    let condition = assumed(c.inst(id))?;
    let is_repeated =
        || c.code_after(id).next().and_then(|it| assumed(c.inst(it))) == Some(condition);
    if int_of(condition).is_none_or(|it| it.is_zero()) && !is_repeated() {
        return None;
    }
    c.draft(id).erase(id).explain(format_args!("Assuming {} here adds nothing.", c.show(condition)))
}

fn split_assume(c: &Combiner, id: InstId) -> Option<Change> {
    let condition = assumed(c.inst(id))?;
    let both = c.cx.body().def(condition)?;
    let ((Op::Binary(BinaryOp::And), &[first, second]) | (Op::Select, &[first, second, _])) =
        (both.op, &both.operands[..])
    else {
        return None;
    };
    if !both.operands.get(2).is_none_or(|&it| super::query::is_zero(it)) {
        return None;
    }
    let (mut draft, call) = (c.draft(id), c.inst(id));
    draft.insert(Inst::new(call.op, call.ty, [first, call.callee()?]));
    draft.modify(id, |it| it.operands[0] = second).explain(format_args!(
        "{} holds only if {} and {} both do.",
        c.show(condition),
        c.show(first),
        c.show(second)
    ))
}
