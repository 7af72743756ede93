//! Phis that are not needed.

use super::Combiner;
use super::change::{Change, Draft, Fold};
use crate::body::{InstId, Var};
use crate::ir::{AttrWord, Const, Function, Op, Value};
use crate::passes::fold::{is_poison, is_undef, is_well_defined};
use crate::walk::{Attempt, Refused, Rule};

pub const FOLDS: &[Fold] = &[
    Fold {
        rule: Rule { name: "phi-of-one-value", family: "phi" },
        about: "A phi that only ever gives one value is that value.",
        on: |op| op == Op::Phi,
        find: fold_phi_of_one_value,
    },
    Fold {
        rule: Rule { name: "dead-phi-cycle", family: "phi" },
        about: "A phi that feeds nothing but itself is dead.",
        on: |op| op == Op::Phi,
        find: erase_phi_cycle,
    },
];

/// How far a chain of only users is followed in search of the phi that it started from.
const MAX_CYCLE: usize = 16;

fn fold_phi_of_one_value(c: &Combiner, id: InstId) -> Attempt<Change> {
    let value = only_value(c, id)?;
    let (name, shown) = (c.cx.body().show(id), c.cx.body().show(value));
    c.draft(id)
        .gives(value)
        .because(format_args!("{shown} is the only value that {name} has to give."))
}

/// What a phi can be replaced with, where its other values are itself, undef or poison.
fn only_value(c: &Combiner, id: InstId) -> Attempt<Value> {
    let body = c.cx.body();
    let incoming = body[id].incoming().map(|(value, _)| value).filter(|&it| it != id.into());
    let has = |test: fn(Const) -> bool| incoming.clone().any(|it| it.constant().is_some_and(test));
    let defined = incoming
        .clone()
        .filter(|it| !it.constant().is_some_and(|it| is_undef(it) || is_poison(it)));
    let value = match defined.clone().next() {
        Some(value) if defined.clone().any(|other| other != value) => return Err(Refused),
        Some(value) => value,
        None if has(is_undef) => Const::undef(body[id].ty).into(),
        None => Const::poison(body[id].ty).into(),
    };
    let (name, shown) = (body.show(id), body.show(value));
    if has(is_undef) && !value.constant().is_some_and(is_undef) {
        let claim = format_args!("{shown} is never poison, so it can stand for undef");
        c.cx.require(claim, is_never_poison(body, value))?;
    }
    if has(is_undef) || has(is_poison) {
        c.cx.require(format_args!("{shown} dominates {name}"), dominates_phi(c, value, id))?;
    }
    Ok(value)
}

fn dominates_phi(c: &Combiner, value: Value, phi: InstId) -> bool {
    let (body, Some(def)) = (c.cx.body(), value.inst()) else { return true };
    let dominators = c.dominators();
    // The result of an `invoke` exists only along one of its edges.
    !body[def].op.is_terminator()
        && body
            .block_of(def)
            .zip(body.block_of(phi))
            .is_some_and(|(above, below)| above != below && dominators.dominates(above, below))
}

fn erase_phi_cycle(c: &Combiner, id: InstId) -> Attempt<Change> {
    let body = c.cx.body();
    let only_user = |&inst: &InstId| {
        let (&user, others) = c.cx.users(Var::Result(inst)).split_first()?;
        (others.iter().all(|&it| it == user) && c.is_pure(&body[user])).then_some(user)
    };
    let chain = std::iter::successors(Some(id), only_user).skip(1).take(MAX_CYCLE);
    let length = chain.clone().position(|user| user == id).ok_or(Refused)?;
    chain
        .take(length + 1)
        .fold(c.draft(id), Draft::erase)
        .because(format_args!("{} only goes to compute itself again.", body.show(id)))
}

pub fn is_never_poison(body: &Function, value: Value) -> bool {
    match value {
        Value::Const(constant) => is_well_defined(constant),
        Value::Param(index) => body.header().params[index as usize].attrs.has(AttrWord::NoUndef),
        Value::Inst(inst) => matches!(body[inst].op, Op::Freeze | Op::Alloca { .. }),
        Value::Block(_) => false,
    }
}
