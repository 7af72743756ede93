//! Moving an operation into the arms of a select, or out of them.

use super::super::Combiner;
use super::super::change::{Change, Fold};
use super::super::rule::Predicate;
use super::condition::Compare;
use super::equivalence::Equality;
use super::simplify::{is_extreme, is_lanewise, is_speculable};
use super::{inputs, truth};
use crate::body::InstId;
use crate::ir::{BinaryOp, CastOp, Flags, Inst, Op, Type, Value};
use crate::walk::{Attempt, Refused, Rule};

pub const FOLDS: &[Fold] = &[
    Fold {
        rule: Rule { name: "operate-on-arms", family: "select" },
        about: "An operation on a select is done on each arm, where that simplifies it.",
        on: |op| {
            matches!(op, Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Call(_))
        },
        find: operate_on_arms,
    },
    Fold {
        rule: Rule { name: "select-operand", family: "select" },
        about: "Arms that differ in one operand become one operation on a select of that.",
        on: |op| op == Op::Select,
        find: select_operand,
    },
];

fn operate_on_arms(c: &Combiner, id: InstId) -> Attempt<Change> {
    let inst = c.inst(id);
    let mut selects = inputs(inst).iter().filter_map(|&it| Some((it, c.select_parts(it)?)));
    selects
        .find_map(|(select, [test, ..])| {
            if !is_lanewise(c, inst) {
                return None;
            }
            let arms = [1, 2].map(|arm| on_arm(c, id, test, arm));
            let values = [true, false].map(|holds| {
                let arm = &arms[usize::from(!holds)];
                c.simplified(arm, id).or_else(|| decided_by(c, test, holds, arm))
            });
            if !is_worth_splitting(c, inst, select, values) {
                return None;
            }
            let mut draft = c.draft(id);
            let mut operands = vec![test];
            for (value, arm) in values.into_iter().zip(arms) {
                operands.push(value.or_else(|| {
                    if is_speculable(&arm) { Some(draft.insert(arm)) } else { None }
                })?);
            }
            let weights =
                c.inst(select.inst()?).attachments.iter().filter(|it| &*it.kind == "prof");
            let mut new = Inst::new(Op::Select, inst.ty, operands).located_like(inst);
            new.attachments = new.attachments.iter().chain(weights).copied().collect();
            let (name, select) = (c.show(id), c.show(select));
            let reason =
                format_args!("{name} is simpler when worked out for each arm of {select}.");
            draft.becomes(new).because(reason).ok()
        })
        .ok_or(Refused)
}

/// The instruction as it is where `test` picks the operand `arm` of a select.
fn on_arm(c: &Combiner, id: InstId, test: Value, arm: usize) -> Inst {
    let inst = c.inst(id);
    let operands = inst.operands.iter().map(|&operand| match c.select_parts(operand) {
        Some(parts) if parts[0] == test => parts[arm],
        _ => Equality::all_from(c, test)
            .find(|it| (it.arm, it.old) == (arm, operand) && it.new.constant().is_some())
            .filter(|it| inst.op.call_site().is_some() && c.bits(id).is_well_defined(it.new))
            .map_or(operand, |it| it.new),
    });
    Inst { flags: inst.flags, ..Inst::new(inst.op, inst.ty, operands) }
}

fn decided_by(c: &Combiner, test: Value, holds: bool, arm: &Inst) -> Option<Value> {
    let predicate = Predicate::of(arm.op)?;
    if c.type_of(test) != arm.ty {
        return None;
    }
    let asked = Compare { predicate, left: arm.operands[0], right: arm.operands[1] };
    Compare::of(c, test, holds)?.implies(asked, c).map(|it| truth(arm.ty, it))
}

/// `values` has what each arm simplifies to.
fn is_worth_splitting(
    c: &Combiner,
    inst: &Inst,
    select: Value,
    values: [Option<Value>; 2],
) -> bool {
    let Some([test, yes, no]) = c.select_parts(select) else { return false };
    let is_twin = |value| c.select_parts(value).is_some_and(|it| it[0] == test);
    let are_unshared = inputs(inst).iter().all(|&it| !is_twin(it) || c.is_used_once(it));
    let is_compare = matches!(inst.op, Op::ICmp(_) | Op::FCmp(_));
    let are_constants = values.iter().all(|it| it.is_some_and(|it| it.constant().is_some()));
    let compared = Compare::of(c, test, true);
    // A minimum or maximum of floats is left for the back end to find.
    let is_extreme = compared.is_some_and(|it| {
        matches!(it.predicate, Predicate::Float(_))
            && c.is_used_once(test)
            && ([it.left, it.right] == [yes, no] || [it.left, it.right] == [no, yes])
    });
    match (inst.op, values) {
        (_, [None, None]) => false,
        _ if c.type_of(select).scalar() == Type::I1 => false,
        (Op::Cast(op), _) => {
            // A select is cheapest at the width of what its condition compares.
            let narrows = op == CastOp::Trunc && c.is_worth_retyping(c.type_of(select), inst.ty);
            are_unshared
                && (narrows || compared.is_none_or(|it| c.type_of(it.left) != c.type_of(select)))
        }
        (_, [Some(_), Some(_)]) => {
            let has_twins = inputs(inst).iter().filter(|&&it| is_twin(it)).count() > 1;
            are_unshared || is_compare || has_twins || (are_constants && !is_speculable(inst))
        }
        _ if !are_unshared || is_extreme => false,
        (Op::ICmp(_), _) => values.iter().flatten().all(|it| it.constant().is_some()),
        (Op::Call(_), _) if values.iter().flatten().all(|it| it.constant().is_some()) => true,
        _ => inputs(inst).iter().all(|&it| is_twin(it) || it.constant().is_some()),
    }
}

/// Which operand of `a` is the only one to differ, and what `b` has in its place.
fn differing_operand(a: &Inst, b: &Inst, commutes: bool) -> Option<(usize, Value)> {
    match (inputs(a), inputs(b)) {
        (&[_], &[y]) => Some((0, y)),
        (&[x, _], &[y, other]) if x == y => Some((1, other)),
        (&[_, x], &[other, y]) if x == y => Some((0, other)),
        (&[x, _], &[other, y]) if x == y && commutes => Some((1, other)),
        (&[_, x], &[y, other]) if x == y && commutes => Some((0, other)),
        _ => None,
    }
}

fn select_operand(c: &Combiner, id: InstId) -> Attempt<Change> {
    use BinaryOp::*;
    let [test, yes, no] = c.select_parts(id.into()).ok_or(Refused)?;
    let (a, b) = c.cx.body().def(yes).zip(c.cx.body().def(no)).ok_or(Refused)?;
    let is_movable =
        is_lanewise(c, a) || matches!(a.op, Op::GetElementPtr(_)) && a.operands.len() == 2;
    if a.op != b.op
        || a.callee() != b.callee()
        || a.operands.len() != b.operands.len()
        || !is_movable
    {
        return Err(Refused);
    }
    let unshared = [yes, no].into_iter().filter(|&it| c.is_used_once(it)).count();
    let needed = match a.op {
        Op::FNeg | Op::ICmp(_) => 1,
        Op::Call(_) if is_extreme(a) && is_speculable(a) => 1,
        Op::Binary(_) | Op::Cast(_) | Op::GetElementPtr(_) => 2,
        _ => return Err(Refused),
    };
    let commutes = match a.op {
        Op::ICmp(predicate) => predicate.signedness().is_none(),
        _ => c.matcher().opcode(a).is_some_and(|it| it.commutes()),
    };
    let (index, other) = differing_operand(a, b, commutes).ok_or(Refused)?;
    let ty = c.type_of(other);
    if ty != c.type_of(a.operands[index]) || (c.type_of(test).is_vector() && !ty.is_vector()) {
        return Err(Refused);
    }
    let (first, second) = (c.show(yes), c.show(no));
    c.cx.require(format_args!("{first} and {second} have few other uses"), unshared >= needed)?;

    let mut draft = c.draft(id);
    let may_trap = matches!(a.op, Op::Binary(SDiv | SRem))
        || matches!(a.op, Op::Binary(UDiv | URem)) && index == 1;
    let test = match may_trap && !c.bits(id).is_well_defined(test) {
        true => draft.insert(Inst::new(Op::Freeze, c.type_of(test), [test])),
        false => test,
    };
    let mut select = Inst::new(Op::Select, ty, [test, a.operands[index], other]);
    select.attachments = c
        .inst(id)
        .attachments
        .iter()
        .filter(|it| matches!(&*it.kind, "dbg" | "prof"))
        .copied()
        .collect();
    let flags = if matches!(a.op, Op::ICmp(_)) { Flags::empty() } else { a.flags & b.flags };
    let mut new = Inst { flags, ..Inst::new(a.op, a.ty, a.operands.iter().copied()) };
    new.operands[index] = draft.insert(select);
    if commutes && index == 1 && !matches!(a.op, Op::Binary(_)) {
        new.operands.swap(0, 1);
    }
    draft.becomes(new).because(format_args!(
        "{first} and {second} differ in one operand, so the select can pick that instead."
    ))
}
