//! Branches and switches whose way is known.

use super::Simplifier;
use super::merge::has_loop_hints;
use crate::body::{BlockId, InstId, Place, Var};
use crate::ir::{Const, Inst, IntPredicate, Op, Type, Value};
use crate::passes::classic::edges::{can_redirect, condition, retain_metadata, terminator};
use crate::passes::instcombine::targets_given;
use crate::walk::{Attempt, Refused, Rule};

pub const CONSTANT: Rule = Rule { name: "constant-branch", family: "cfg" };
pub const ONE_WAY: Rule = Rule { name: "one-way-branch", family: "cfg" };
pub const TWO_WAY: Rule = Rule { name: "switch-to-branch", family: "cfg" };
pub const THREAD: Rule = Rule { name: "thread-edge", family: "cfg" };

/// Where a branch or switch goes on this value. On undef or poison, any way will do.
fn target_on(branch: &Inst, value: Const) -> Option<BlockId> {
    match targets_given(branch, Some(value))[..] {
        [] => branch.destinations().next(),
        [target] => Some(target),
        _ => None,
    }
}

impl Simplifier<'_> {
    pub(super) fn fold_constant_branch(&mut self, branch: InstId) -> Attempt {
        let body = self.body();
        let value = condition(&body[branch]).and_then(Value::constant).ok_or(Refused)?;
        let target = target_on(&body[branch], value).ok_or(Refused)?;
        let (value, name) = (body.show(value), self.label(target));
        let why = self
            .cx
            .why(format_args!("The condition is always {value}, so control goes to {name}."));
        self.step(CONSTANT, branch, why, |edit| edit.make_jump(branch, target))
    }

    /// Whether entering `block` is undefined behaviour at once.
    fn is_dead_end(&self, block: BlockId) -> bool {
        terminator(self.body(), block).is_some_and(|it| it.op == Op::Unreachable)
            && self.code(block).next().is_none()
    }

    pub(super) fn fold_one_way_branch(&mut self, branch: InstId) -> Attempt {
        let inst = &self.body()[branch];
        let value = self.body().show(condition(inst).ok_or(Refused)?);
        let mut ways = inst.destinations().filter(|&it| !self.is_dead_end(it));
        let target = ways.next().or_else(|| inst.destinations().next()).ok_or(Refused)?;
        if ways.any(|it| it != target) {
            return Err(Refused);
        }
        drop(ways);
        let name = self.label(target);
        let why = match inst.destinations().find(|&it| it != target).map(|it| self.label(it)) {
            Some(other) => self.cx.why(format_args!(
                "{other} holds only `unreachable`, so control can be taken to go to {name}."
            )),
            None => self.cx.why(format_args!("Whatever {value} is, control goes to {name}.")),
        };
        self.step(ONE_WAY, branch, why, |edit| edit.make_jump(branch, target))
    }

    pub(super) fn fold_two_way_switch(&mut self, block: BlockId, switch: InstId) -> Attempt {
        let inst = &self.body()[switch];
        let (Op::Switch, &[value, Value::Block(default), ..]) = (inst.op, &inst.operands[..])
        else {
            return Err(Refused);
        };
        let cases: Vec<_> = inst.cases().filter(|it| it.1 != default).take(3).collect();
        let (case, yes, no) = match cases[..] {
            [(case, yes)] => (case, yes, default),
            [(case, yes), (_, no)] if yes != no && self.is_dead_end(default) => (case, yes, no),
            _ => return Err(Refused),
        };
        let compare = Inst::new(Op::ICmp(IntPredicate::Eq), Type::I1, [value, case.into()])
            .located_like(inst);
        let (value, case) = (self.body().show(value), self.body().show(case));
        let why = self.cx.why(format_args!(
            "All that matters is whether {value} is {case}: then control goes to {}, else to {}.",
            self.label(yes),
            self.label(no)
        ));
        self.step(TWO_WAY, switch, why, |edit| {
            let compare = edit.insert(compare, Place::Before(switch));
            match no == default {
                true => edit.replace_entries(default, block, |_, value| vec![(value, block)]),
                false => edit.retain_entries(default, |from| from != block),
            }
            edit.modify(switch, |it| {
                it.op = Op::Br;
                it.operands = [compare.into(), Value::Block(yes), Value::Block(no)].into();
                retain_metadata(it, |kind| kind != "prof");
            });
        })
    }

    /// Jump threading, for a block that holds only a phi and a branch on it, as `a && b` gives.
    pub(super) fn thread_edge(&mut self, block: BlockId, branch: InstId) -> Attempt {
        let body = self.body();
        let phi = condition(&body[branch]).and_then(Value::inst).ok_or(Refused)?;
        if !body.phis(block).eq([phi])
            || self.cx.users(Var::Result(phi)).only() != Some(branch)
            || self.code(block).next().is_some()
            || has_loop_hints(body, block)
        {
            return Err(Refused);
        }
        let decided = body[phi].incoming().find_map(|(value, from)| {
            let target = target_on(&body[branch], value.constant()?)?;
            let agrees = |it: InstId| {
                self.value_from(it, from)
                    .is_none_or(|direct| Some(direct) == self.value_from(it, block))
            };
            let is_possible = target != block
                && from != block
                && can_redirect(body, from)
                && !self.threaded.contains(&(from, block))
                && body.phis(target).all(agrees);
            if is_possible { Some((value, from, target)) } else { None }
        });
        let (value, from, target) = decided.ok_or(Refused)?;
        let why = self.cx.why(format_args!(
            "Coming from {}, {} is {}, so that edge can go straight to {}.",
            self.label(from),
            body.show(phi),
            body.show(value),
            self.label(target)
        ));
        let subject = body.last_inst(from).ok_or(Refused)?;
        let edges = self.predecessors[block].iter().filter(|&&it| it == from).count();
        let staying = self.successors[block].iter().filter(|&&it| it == target).count();
        self.threaded.insert((from, block));
        self.step(THREAD, subject, why, |edit| {
            edit.replace_entries(target, block, |_, value| {
                [vec![(value, block); staying], vec![(value, from); edges]].concat()
            });
            // The phi is no longer computed on every path to what describes it.
            let poison = Const::poison(edit.body()[phi].ty).into();
            for record in edit.debug_users(Var::Result(phi)).to_vec() {
                edit.modify(record, |it| it.replace_operand(phi.into(), poison));
            }
            edit.redirect(from, block, target);
            edit.retain_entries(block, |it| it != from);
        })
    }
}
