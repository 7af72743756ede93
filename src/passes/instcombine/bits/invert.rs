//! Free inversion: a `not` costs nothing where a value, or all of its users, can absorb it.

use std::fmt::Write;

use super::super::Combiner;
use super::super::change::{Change, Draft, Fold};
use super::binary;
use crate::analysis::bits::{inverted, uniform};
use crate::body::{InstId, Symbol, Var};
use crate::ir::{
    BinaryOp, CastOp, Const, FieldValue, Flags, FloatPredicate, Inst, Int, IntPredicate, Ir,
    Module, NodeRef, Op, Type, Value,
};
use crate::walk::{Attempt, Recorder, Refused, Rule};

pub const FOLDS: &[Fold] = &[
    Fold {
        rule: Rule { name: "invert-predicate", family: "invert" },
        about: "A compare takes the canonical predicate where all its users can swap their choices.",
        on: |op| !is_canonical(op),
        find: invert_predicate,
    },
    Fold {
        rule: Rule { name: "branch-on-not", family: "invert" },
        about: "A branch on a negated condition swaps its targets instead.",
        on: |op| op == Op::Br,
        find: branch_on_not,
    },
    Fold {
        rule: Rule { name: "absorb-not", family: "invert" },
        about: "A `not` of a value that is free to invert goes into that value.",
        on: |op| op == Op::Binary(BinaryOp::Xor),
        find: absorb_not,
    },
    Fold {
        rule: Rule { name: "invert-shared-compare", family: "invert" },
        about: "A negated compare is inverted itself where its other users can swap their choices.",
        on: |op| op == Op::Binary(BinaryOp::Xor),
        find: invert_shared_compare,
    },
    Fold {
        rule: Rule { name: "not-into-users", family: "invert" },
        about: "`~x & y` becomes `x | ~y` where `y` is free to invert and so are all the users.",
        on: |op| matches!(op, Op::Binary(BinaryOp::And | BinaryOp::Or) | Op::Select),
        find: not_into_users,
    },
];

/// How deep an inversion is pushed.
const MAX_DEPTH: u32 = 6;

fn is_canonical(op: Op) -> bool {
    use {FloatPredicate::*, IntPredicate as I};
    !matches!(op, Op::ICmp(I::Ne | I::Ule | I::Sle | I::Uge | I::Sge) | Op::FCmp(One | Ole | Oge))
}

fn inverse(op: Op) -> Option<Op> {
    match op {
        Op::ICmp(predicate) => Some(Op::ICmp(predicate.inverse())),
        Op::FCmp(predicate) => Some(Op::FCmp(predicate.inverse())),
        _ => None,
    }
}

/// A select that spells `&&` (true) or `||` (false), with its second condition.
fn logical(inst: &Inst) -> Option<(bool, Value)> {
    match inst.operands[..] {
        _ if inst.op != Op::Select || inst.ty.scalar() != Type::I1 => None,
        [_, second, no] if uniform(no).is_some_and(Int::is_zero) => Some((true, second)),
        [_, yes, second] if uniform(yes).is_some_and(Int::is_one) => Some((false, second)),
        _ => None,
    }
}

fn require_invertible_users(c: &Combiner, id: InstId) -> Attempt {
    let can_adapt = |&user: &InstId| {
        let user = c.inst(user);
        match user.op {
            Op::Br => true,
            Op::Select => !user.operands[1..].contains(&id.into()) && logical(user).is_none(),
            _ => inverted(user).is_some(),
        }
    };
    let claim = format_args!("every user of {} is a branch, a select or a not", c.show(id));
    c.cx.require(claim, c.users_of(id).iter().all(can_adapt))
}

/// Makes up for `id` becoming its own inverse. Debug information cannot, so it loses the value.
fn invert_users<'a>(c: &Combiner, id: InstId, draft: Draft<'a>) -> Draft<'a> {
    let (body, var) = (c.cx.body(), Var::Result(id));
    let lost = Const::poison(body[id].ty).into();
    let forget =
        |draft: Draft<'a>, &user| draft.modify(user, |it| it.replace_operand(id.into(), lost));
    let draft = c.cx.debug_users(var).iter().fold(draft, forget);
    let (choices, nots): (Vec<InstId>, Vec<_>) =
        c.cx.users(var).iter().partition(|&&it| inverted(&body[it]).is_none());
    let draft = choices
        .into_iter()
        .fold(draft, |draft, user| draft.modify(user, |it| swap_choices(c.module, it)));
    nots.into_iter().fold(draft, |draft, not| draft.replace(not, id))
}

/// Exchanges the targets of a branch or the arms of a select, and their weights with them.
fn swap_choices(module: &Module, inst: &mut Inst) {
    inst.operands.swap(1, 2);
    for attachment in inst.attachments.iter_mut().filter(|it| &*it.kind == "prof") {
        attachment.node = swapped_weights(module, attachment.node).unwrap_or(attachment.node);
    }
}

fn swapped_weights(module: &Module, weights: NodeRef) -> Option<NodeRef> {
    let node = module.node(weights)?;
    let mut text = String::from("!{");
    for field in &node.fields {
        if let FieldValue::String(word) = &field.value {
            if !word.bytes().all(|it| it.is_ascii_lowercase() || it == b'_') {
                return None;
            }
            write!(text, "!\"{word}\", ").ok()?;
        }
    }
    let [yes, no] = Vec::from_iter(node.constants())[..] else { return None };
    write!(text, "{} {}, {} {}}}", no.ty, no.as_int()?, yes.ty, yes.as_int()?).ok()?;
    Some(NodeRef::Inline(Symbol::new(&text)))
}

fn invert_predicate(c: &Combiner, id: InstId) -> Attempt<Change> {
    let body = c.cx.body();
    let op = inverse(body[id].op).ok_or(Refused)?;
    let is_branch_only = c.users_of(id).only().is_some_and(|user| body[user].op == Op::Br);
    let predicate: &str = match op {
        Op::ICmp(predicate) => predicate.into(),
        Op::FCmp(predicate) if is_branch_only => predicate.into(),
        _ => return Err(Refused),
    };
    require_invertible_users(c, id)?;
    invert_users(c, id, c.draft(id).modify(id, |it| it.op = op)).because(format_args!(
        "`{predicate}` is the canonical predicate, and every user of {} can swap its choices for free.",
        body.show(id)
    ))
}

fn branch_on_not(c: &Combiner, id: InstId) -> Attempt<Change> {
    let body = c.cx.body();
    let condition = body.def(body[id].operands[0]).and_then(inverted).ok_or(Refused)?;
    let swap = |it: &mut Inst| {
        it.operands[0] = condition;
        swap_choices(c.module, it);
    };
    c.draft(id).modify(id, swap).because(format_args!(
        "Branching on the opposite of {} is branching on it with the targets swapped.",
        body.show(condition)
    ))
}

fn invert_shared_compare(c: &Combiner, id: InstId) -> Attempt<Change> {
    let body = c.cx.body();
    let compare = inverted(&body[id]).and_then(Value::inst).ok_or(Refused)?;
    let op = inverse(body[compare].op).ok_or(Refused)?;
    require_invertible_users(c, compare)?;
    invert_users(c, compare, c.draft(id).modify(compare, |it| it.op = op)).because(format_args!(
        "Every user of {} can take its opposite for free, and then {} is not needed.",
        body.show(compare),
        body.show(id)
    ))
}

/// The operands of an instruction to invert, so that [`build_inverse`] inverts its result.
fn operands_to_invert(cx: &Recorder<Ir>, inst: &Inst, depth: u32) -> Option<&'static [usize]> {
    use BinaryOp::*;
    let choices: &[&[usize]] = match inst.op {
        Op::ICmp(_) | Op::FCmp(_) => &[&[]],
        Op::Binary(Add | Xor) => &[&[1], &[0]],
        Op::Binary(Sub | AShr) | Op::Cast(CastOp::SExt | CastOp::Trunc) => &[&[0]],
        Op::Binary(And | Or) => &[&[0, 1]],
        Op::Select => match logical(inst) {
            Some(_) => &[&[0, 1, 2]],
            None => &[&[1, 2]],
        },
        _ => &[],
    };
    let are_free =
        |indices: &&[usize]| indices.iter().all(|&it| is_free_within(cx, inst.operands[it], depth));
    choices.iter().copied().find(are_free)
}

/// Whether `~value` takes no more instructions than `value`, which is then no longer needed.
pub fn is_free_to_invert(cx: &Recorder<Ir>, value: Value) -> bool {
    is_free_within(cx, value, MAX_DEPTH)
}

fn is_free_within(cx: &Recorder<Ir>, value: Value, depth: u32) -> bool {
    let Value::Inst(id) = value else { return uniform(value).is_some() };
    let inst = &cx.body()[id];
    inverted(inst).is_some()
        || (depth > 0
            && cx.users(Var::Result(id)).len() == 1
            && operands_to_invert(cx, inst, depth - 1).is_some())
}

fn build_inverse(c: &Combiner, draft: &mut Draft, value: Value, depth: u32) -> Option<Value> {
    use BinaryOp::*;
    let Some(inst) = c.cx.body().def(value) else {
        let opposite = uniform(value).map(|it| Const::int(!it))?;
        return Some(Const::splat(c.type_of(value), opposite).into());
    };
    if let Some(source) = inverted(inst) {
        return Some(source);
    }
    let indices = operands_to_invert(c.cx, inst, depth.checked_sub(1)?)?;
    let mut new = Inst::new(inst.op, inst.ty, inst.operands.iter().copied());
    for &index in indices {
        new.operands[index] = build_inverse(c, draft, inst.operands[index], depth - 1)?;
    }
    match inst.op {
        Op::Binary(Add) => {
            new = binary(Sub, inst.ty, new.operands[indices[0]], new.operands[1 - indices[0]])
        }
        Op::Binary(Sub) => new.op = Op::Binary(Add),
        Op::Binary(And) => new.op = Op::Binary(Or),
        Op::Binary(Or) => new.op = Op::Binary(And),
        Op::Select if indices.len() == 3 => new.operands.swap(1, 2),
        op => (new.op, new.flags) = inverse(op).map_or((op, Flags::empty()), |op| (op, inst.flags)),
    }
    Some(draft.insert(new))
}

fn absorb_not(c: &Combiner, id: InstId) -> Attempt<Change> {
    let value = inverted(c.inst(id)).ok_or(Refused)?;
    let shown = c.show(value);
    c.cx.require(format_args!("{shown} is free to invert"), is_free_to_invert(c.cx, value))?;
    let mut draft = c.draft(id);
    let result = build_inverse(c, &mut draft, value, MAX_DEPTH).ok_or(Refused)?;
    draft
        .gives(result)
        .because(format_args!("The opposite of {shown} takes no more work than {shown} does."))
}

fn not_into_users(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, inst) = (c.cx.body(), c.inst(id));
    let (is_and, second) = match inst.op {
        Op::Binary(op) if inst.ty.scalar() == Type::I1 => (op == BinaryOp::And, inst.operands[1]),
        _ => logical(inst).ok_or(Refused)?,
    };
    let pair = [inst.operands[0], second];
    let negated = pair.iter().find_map(|&it| inverted(body.def(it)?)).ok_or(Refused)?;
    let are_free = pair.iter().all(|&it| it.constant().is_none() && is_free_to_invert(c.cx, it));
    c.cx.require("both conditions are free to invert", are_free)?;
    require_invertible_users(c, id)?;
    let mut draft = c.draft(id);
    let [Some(a), Some(b)] = pair.map(|it| build_inverse(c, &mut draft, it, MAX_DEPTH)) else {
        return Err(Refused);
    };
    let new = match (inst.op, is_and) {
        (Op::Select, true) => Inst::new(Op::Select, inst.ty, [a, super::splat(inst.ty, 1), b]),
        (Op::Select, false) => Inst::new(Op::Select, inst.ty, [a, b, super::splat(inst.ty, 0)]),
        _ => binary(if is_and { BinaryOp::Or } else { BinaryOp::And }, inst.ty, a, b),
    };
    invert_users(c, id, draft.becomes(new)).because(format_args!(
        "The users of {} can take its opposite for free, which needs no `not` of {}.",
        body.show(id),
        body.show(negated)
    ))
}
