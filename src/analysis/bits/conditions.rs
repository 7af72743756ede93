//! What branches and `llvm.assume` say about a value.

use std::cmp::Ordering;

use super::range::region;
use super::{Bits, Known, Range, low_mask, number, uniform};
use crate::body::{BlockId, InstId};
use crate::ir::{BinaryOp, CastOp, Inst, IntPredicate, Intrinsic, Op, Type, Value};

/// How many users of a value are searched for conditions. More would make queries quadratic.
const MAX_USERS: usize = 32;
/// How many `and`, `or` and `not` may stand between a compare and its branch.
const MAX_LOGIC: u32 = 3;
/// How far ahead an assumption is looked for.
const MAX_AHEAD: usize = 15;

/// `through(value) predicate other` is true.
#[derive(Clone, Copy)]
pub(super) struct Fact {
    through: Through,
    predicate: IntPredicate,
    other: Value,
}

#[derive(Clone, Copy, PartialEq)]
enum Through {
    Nothing,
    Mask(u128),
    Offset(u128),
}

impl Fact {
    pub(super) fn refine_known(self, known: Known) -> Known {
        let Some(constant) = number(self.other) else { return known };
        let exact = Known::exactly(known.width, constant);
        match (self.through, self.predicate) {
            (Through::Mask(mask), IntPredicate::Eq) => known.both(exact.only(mask)),
            (Through::Mask(mask), IntPredicate::Ne) if mask.is_power_of_two() && constant == 0 => {
                known.with_ones(mask)
            }
            _ => known.both(self.refine_range(Range::full(known.width)).known()),
        }
    }

    pub(super) fn refine_range(self, range: Range) -> Range {
        match (self.through, number(self.other)) {
            (Through::Nothing, Some(constant)) => range.given(self.predicate, constant),
            (Through::Offset(offset), Some(constant)) => {
                let (first, last) = region(range.width, self.predicate, constant);
                range.both(Range::wrapping(
                    range.width,
                    first.wrapping_sub(offset),
                    last.wrapping_sub(offset),
                ))
            }
            _ => range,
        }
    }

    /// What this says of `value predicate other`.
    pub(super) fn implies(self, predicate: IntPredicate, other: Value, width: u32) -> Option<bool> {
        if self.through == Through::Nothing && self.other == other {
            return self.implies_of_same_operands(predicate);
        }
        let offset = match self.through {
            Through::Nothing => 0,
            Through::Offset(offset) => offset,
            Through::Mask(_) => return None,
        };
        let (first, last) = region(width, self.predicate, number(self.other)?);
        let (other, full) = (number(other)?, Range::full(width));
        if let Some(outcome) = full.decide(predicate, Range::wrapping(width, other, other)) {
            return Some(outcome);
        }
        let is_within = |predicate| {
            let (start, end) = region(width, predicate, other);
            let along = |it: u128| it.wrapping_sub(start) & low_mask(width);
            let (first, last) =
                (along(first.wrapping_sub(offset)), along(last.wrapping_sub(offset)));
            first <= last && last <= along(end)
        };
        [true, false]
            .into_iter()
            .find(|&it| is_within(if it { predicate } else { predicate.inverse() }))
    }

    fn implies_of_same_operands(self, asked: IntPredicate) -> Option<bool> {
        if self.predicate.signedness().zip(asked.signedness()).is_some_and(|(a, b)| a != b) {
            return None;
        }
        let orders = [Ordering::Less, Ordering::Equal, Ordering::Greater].into_iter();
        let mut outcomes =
            orders.filter(|&it| self.predicate.accepts(it)).map(|it| asked.accepts(it));
        let first = outcomes.next()?;
        if outcomes.all(|it| it == first) { Some(first) } else { None }
    }

    pub(super) fn excludes_zero(self, width: u32) -> bool {
        let zero = Range::wrapping(width, 0, 0);
        match (self.through, number(self.other)) {
            (Through::Offset(_), _) => false,
            (_, Some(it)) => {
                zero.decide(self.predicate, Range::wrapping(width, it, it)) == Some(false)
            }
            (_, None) => self.predicate == IntPredicate::Ugt,
        }
    }
}

/// Where `inst` is an `and` (true) or an `or` (false) of two conditions, even one spelled `select`.
fn junction(inst: &Inst) -> Option<(bool, [Value; 2])> {
    match (inst.op, &inst.operands[..]) {
        _ if inst.ty != Type::I1 => None,
        (Op::Binary(BinaryOp::And), &[a, b]) => Some((true, [a, b])),
        (Op::Binary(BinaryOp::Or), &[a, b]) => Some((false, [a, b])),
        (Op::Select, &[a, b, no]) if number(no) == Some(0) => Some((true, [a, b])),
        (Op::Select, &[a, yes, b]) if number(yes) == Some(1) => Some((false, [a, b])),
        _ => None,
    }
}

/// The operand of an `xor` with all ones.
pub fn inverted(inst: &Inst) -> Option<Value> {
    let is_not = inst.op == Op::Binary(BinaryOp::Xor) && uniform(inst.operands[1])?.is_all_ones();
    if is_not { Some(inst.operands[0]) } else { None }
}

impl<'a> Bits<'a> {
    pub(super) fn users(self, value: Value) -> impl Iterator<Item = (InstId, &'a Inst)> {
        let users = value.var().map(|var| self.uses.users(var)).unwrap_or_default();
        users.iter().take(MAX_USERS).map(move |&id| (id, &self.body[id]))
    }

    /// Everything that dominating branches and assumptions say about `value`.
    pub(super) fn for_each_fact(self, value: Value, found: &mut dyn FnMut(Fact)) {
        let mut consider = |compare: InstId| {
            if let Some(holds) = self.outcome(compare.into()) {
                self.facts_of_condition(compare.into(), holds, value, found);
            }
        };
        for (id, user) in self.users(value) {
            match user.op {
                Op::ICmp(_) => consider(id),
                Op::Cast(CastOp::Trunc) if user.ty == Type::I1 => consider(id),
                Op::Binary(BinaryOp::And | BinaryOp::Add)
                    if user.operands[1].constant().is_some() =>
                {
                    let compares =
                        self.users(id.into()).filter(|(_, it)| matches!(it.op, Op::ICmp(_)));
                    compares.for_each(|(compare, _)| consider(compare));
                }
                _ => {}
            }
        }
    }

    /// The value of an `i1`, where a dominating branch or an assumption has settled it.
    pub fn outcome(self, condition: Value) -> Option<bool> {
        self.outcome_within(condition, MAX_LOGIC)
    }

    fn outcome_within(self, condition: Value, logic: u32) -> Option<bool> {
        self.users(condition).find_map(|(id, user)| match user.op {
            Op::Br if self.heeds_branches => self.edge_taken(id),
            Op::Call(_) => {
                if user.args() == [condition] && self.is_assumed(id) {
                    Some(true)
                } else {
                    None
                }
            }
            _ => {
                let outer = || self.outcome_within(id.into(), logic.checked_sub(1)?);
                match junction(user) {
                    Some((decisive, _)) => outer().filter(|&holds| holds == decisive),
                    None => inverted(user).and_then(|_| outer()).map(|holds| !holds),
                }
            }
        })
    }

    /// Which way a conditional branch went, if only one of its edges leads here.
    fn edge_taken(self, branch: InstId) -> Option<bool> {
        let (from, here) = (self.body.block_of(branch)?, self.body.block_of(self.at)?);
        let &[_, Value::Block(yes), Value::Block(no)] = &self.body[branch].operands[..] else {
            return None;
        };
        let leads_here = |to: BlockId| {
            let is_way_back = |&it: &BlockId| it == from || self.dominators.dominates(to, it);
            self.dominators.dominates(to, here)
                && !self.dominators.dominates(to, from)
                && self.cfg.predecessors(to).iter().all(is_way_back)
        };
        [true, false]
            .into_iter()
            .find(|&holds| yes != no && leads_here(if holds { yes } else { no }))
    }

    /// Whether `call` is an assumption that has run, or is sure to and is not what `at` computes for.
    fn is_assumed(self, call: InstId) -> bool {
        if call == self.at || self.body[call].intrinsic() != Some(Intrinsic::Assume) {
            return false;
        }
        let goes_on = |id: InstId| self.module.effects(&self.body[id]).falls_through();
        let ahead = std::iter::once(self.at).chain(self.body.insts_after(self.at)).take(MAX_AHEAD);
        self.dominators.precedes(self.body, call, self.at)
            || (ahead.take_while(|&id| goes_on(id)).any(|id| id == call)
                && !self.feeds(call, MAX_LOGIC + 2))
    }

    fn feeds(self, user: InstId, depth: u32) -> bool {
        let mut operands = self.body[user].operands.iter().take(3).filter_map(|it| it.inst());
        depth > 0 && operands.any(|it| it == self.at || self.feeds(it, depth - 1))
    }

    /// What is known of `value` on the way from `branch` to `to`.
    pub(super) fn facts_of_edge(
        self,
        branch: InstId,
        to: BlockId,
        value: Value,
        found: &mut dyn FnMut(Fact),
    ) {
        if let (Op::Br, &[condition, yes, no]) =
            (self.body[branch].op, &self.body[branch].operands[..])
            && yes != no
        {
            self.facts_of_condition(condition, yes == Value::Block(to), value, found);
        }
    }

    /// What is known of `value` where `condition` is `holds`.
    pub(super) fn facts_of_condition(
        self,
        condition: Value,
        holds: bool,
        value: Value,
        found: &mut dyn FnMut(Fact),
    ) {
        let Some(inst) = self.body.def(condition) else { return };
        match (inst.op, &inst.operands[..]) {
            (Op::ICmp(predicate), &[left, right]) => {
                let predicate = if holds { predicate } else { predicate.inverse() };
                if let Some(through) = self.through(left, value) {
                    found(Fact { through, predicate, other: right });
                } else if right == value {
                    found(Fact {
                        through: Through::Nothing,
                        predicate: predicate.swapped(),
                        other: left,
                    });
                }
            }
            (Op::Cast(CastOp::Trunc), &[source]) if source == value => {
                let predicate = if holds { IntPredicate::Ne } else { IntPredicate::Eq };
                let other = crate::ir::Const::zero(self.body.type_of(value)).into();
                found(Fact { through: Through::Mask(1), predicate, other });
            }
            _ => {}
        }
    }

    fn through(self, compared: Value, value: Value) -> Option<Through> {
        if compared == value {
            return Some(Through::Nothing);
        }
        let inst = self.body.def(compared)?;
        match (inst.op, &inst.operands[..]) {
            (Op::Binary(BinaryOp::And), &[it, mask]) if it == value => {
                number(mask).map(Through::Mask)
            }
            (Op::Binary(BinaryOp::Add), &[it, by]) if it == value => {
                number(by).map(Through::Offset)
            }
            _ => None,
        }
    }
}
