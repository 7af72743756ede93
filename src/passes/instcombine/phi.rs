//! Phis that are not needed.

use rustc_hash::FxHashMap;

use super::Combiner;
use super::change::{Change, Draft, Fold};
use super::query::{binary, int_of, number};
use crate::body::{BlockId, InstId};
use crate::ir::{BinaryOp, Const, Flags, Inst, Int, Op, Value};
use crate::passes::fold::{is_poison, is_undef};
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

/// Tried once nothing has moved through the phi.
pub const LATE_FOLDS: &[Fold] = &[
    Fold {
        rule: Rule { name: "phi-of-branch", family: "phi" },
        about: "A phi of constants that only records which way a branch went is its condition.",
        on: |op| op == Op::Phi,
        find: |c, id| reuse_condition(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "phi-twin", family: "phi" },
        about: "Phis of one block list their edges in one order, and equal ones are merged.",
        on: |op| op == Op::Phi,
        find: |c, id| follow_neighbours(c, id).ok_or(Refused),
    },
];

/// How many phis of a block are searched for a twin.
const MAX_NEIGHBOURS: usize = 32;
/// How far a chain of only users is followed in search of the phi that it started from.
const MAX_CYCLE: usize = 16;

fn fold_phi_of_one_value(c: &Combiner, id: InstId) -> Attempt<Change> {
    let value = only_value(c, id)?;
    let (name, shown) = (c.show(id), c.show(value));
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
        c.cx.require(claim, c.bits(id).is_well_defined(value))?;
    }
    if has(is_undef) || has(is_poison) {
        c.cx.require(
            format_args!("{shown} dominates {name}"),
            body.block_of(id).is_some_and(|it| c.dominates_block(value, it)),
        )?;
    }
    Ok(value)
}

fn reuse_condition(c: &Combiner, id: InstId) -> Option<Change> {
    let (body, phi) = (c.cx.body(), c.inst(id));
    if !phi.incoming().all(|(value, _)| int_of(value).is_some()) {
        return None;
    }
    let block = body.block_of(id)?;
    let above = c.dominators().immediate(block)?;
    let branch = c.inst(body.last_inst(above)?);
    let cases: Vec<_> = match (branch.op, &branch.operands[..]) {
        (Op::Br, &[_, Value::Block(yes), Value::Block(no)]) => {
            vec![(Const::int(Int::bool(true)), yes), (Const::int(Int::bool(false)), no)]
        }
        (Op::Switch, _) => branch.cases().collect(),
        _ => return None,
    };
    let condition = Some(branch.operands[0]).filter(|&it| c.type_of(it) == phi.ty)?;
    // Whether control can come from `from` only after the branch found `value`.
    let follows = |value: &Int, from: BlockId| {
        cases.iter().find(|it| it.0.as_int() == Some(value)).is_some_and(|&(_, target)| {
            branch.destinations().filter(|&it| it == target).count() == 1
                && ((from, block) == (above, target) || c.edge_dominates(above, target, from))
        })
    };
    let all_follow = |map: fn(&Int) -> Int| {
        phi.incoming().all(|(value, from)| int_of(value).is_some_and(|it| follows(&map(it), from)))
    };
    let mut draft = c.draft(id);
    let (value, what) = if all_follow(Int::clone) {
        (condition, "")
    } else {
        let not = binary(BinaryOp::Xor, Flags::empty(), phi.ty, [condition, number(phi.ty, -1)]);
        let place = body.place_after_phis(block)?;
        if !all_follow(|it| !it) {
            return None;
        }
        (draft.insert_at(not, place), "the complement of ")
    };
    draft.gives(value).explain(format_args!(
        "On each edge, {} gets {what}what the branch of {} found {} to be.",
        c.show(id),
        c.show(Value::Block(above)),
        c.show(condition)
    ))
}

fn follow_neighbours(c: &Combiner, id: InstId) -> Option<Change> {
    let (body, phi) = (c.cx.body(), c.inst(id));
    let mut neighbours = body.phis(body.block_of(id)?).take(MAX_NEIGHBOURS).peekable();
    let first = *neighbours.peek()?;
    let blocks = |id| c.inst(id).incoming().map(|(_, from)| from);
    if !blocks(first).eq(blocks(id)) {
        let values: FxHashMap<_, _> = phi.incoming().map(|(value, from)| (from, value)).collect();
        let pairs = blocks(first).map(|from| Some([*values.get(&from)?, Value::Block(from)]));
        let operands = pairs.collect::<Option<Vec<_>>>()?.concat().into();
        return c.draft(id).modify(id, |phi| phi.operands = operands).explain(format_args!(
            "With its edges in the order of {}, a twin of {} is easy to see.",
            c.show(first),
            c.show(id)
        ));
    }
    let is_twin = |it: &Inst| it.operands == phi.operands && it.flags == phi.flags;
    let twin = neighbours.find(|&it| it != id && is_twin(c.inst(it)))?;
    c.draft(id)
        .gives(twin)
        .explain(format_args!("{} has the same value on every edge.", c.show(twin)))
}

fn erase_phi_cycle(c: &Combiner, id: InstId) -> Attempt<Change> {
    let body = c.cx.body();
    let only_user = |&inst: &InstId| c.only_user(inst).filter(|&user| c.is_pure(&body[user]));
    let chain = std::iter::successors(Some(id), only_user).skip(1).take(MAX_CYCLE);
    let length = chain.clone().position(|user| user == id).ok_or(Refused)?;
    chain
        .take(length + 1)
        .fold(c.draft(id), Draft::erase)
        .because(format_args!("{} only goes to compute itself again.", body.show(id)))
}
