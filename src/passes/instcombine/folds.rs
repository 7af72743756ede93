//! The folds that no pattern can express.

use std::fmt;

use super::Combiner;
use super::rule::{Opcode, Plan};
use crate::analysis::Dominators;
use crate::body::{InstId, Symbol, Var};
use crate::ir::{AttrWord, BinaryOp, CallSite, Const, Function, Inst, Int, Op, Value};
use crate::passes::fold::{is_poison, is_undef, is_well_defined};
use crate::walk::{Attempt, Refused, Rule, Why};

pub const CONSTANT: Rule = Rule { name: "fold-constant", family: "constant" };
const ORDER: Rule = Rule { name: "order-operands", family: "order" };
const PHI_OF_ONE_VALUE: Rule = Rule { name: "phi-of-one-value", family: "phi" };
const PHI_CYCLE: Rule = Rule { name: "dead-phi-cycle", family: "phi" };

pub const RULES: &[(Rule, &str)] = &[
    (CONSTANT, "An instruction whose operands are all constants is worked out now."),
    (ORDER, "The more complex operand goes on the left, so constants end on the right."),
    (PHI_OF_ONE_VALUE, "A phi that only ever gives one value is that value."),
    (PHI_CYCLE, "A phi that feeds nothing but itself is dead."),
];

/// How far a chain of only users is followed in search of the phi that it started from.
const MAX_CYCLE: usize = 16;

/// LLVM 22's ranks of complexity, lowest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
enum Complexity {
    #[strum(serialize = "undefined")]
    Undef,
    #[strum(serialize = "a constant")]
    Constant,
    #[strum(serialize = "a cast or negation")]
    Unary,
    #[strum(serialize = "an ordinary value")]
    Other,
}

impl Complexity {
    fn of(body: &Function, value: Value) -> Complexity {
        match value {
            Value::Const(it) if is_undef(it) || is_poison(it) => Complexity::Undef,
            Value::Const(_) => Complexity::Constant,
            Value::Inst(inst) if is_unary(&body[inst]) => Complexity::Unary,
            _ => Complexity::Other,
        }
    }
}

fn is_unary(inst: &Inst) -> bool {
    let is = |value: &Value, test: fn(&Int) -> bool| {
        value.constant().and_then(Const::uniform).and_then(Const::as_int).is_some_and(test)
    };
    match inst.op {
        Op::Cast(_) | Op::FNeg => true,
        Op::Binary(BinaryOp::Sub) => is(&inst.operands[0], Int::is_zero),
        Op::Binary(BinaryOp::Xor) => inst.operands.iter().any(|it| is(it, Int::is_all_ones)),
        _ => false,
    }
}

impl Combiner<'_> {
    pub(super) fn constant_result(&self, id: InstId) -> Option<(Plan, Why)> {
        let body = self.cx.body();
        let result = self.folder.fold(&body[id])?;
        let operands =
            if body[id].callee().is_some() { body[id].args() } else { &body[id].operands };
        let operands = fmt::from_fn(|f| {
            operands.iter().enumerate().try_for_each(|(index, &operand)| {
                let separator = match index {
                    0 => "",
                    _ if index + 1 == operands.len() => " and ",
                    _ => ", ",
                };
                write!(f, "{separator}{}", body.show(operand))
            })
        });
        let (name, shown) = (body.show(id), body.show(result));
        let operation = body[id].callee_name().map_or(body[id].op.mnemonic(), Symbol::get);
        let why = self.cx.why(format_args!(
            "The {operation} of {operands} can be worked out now: {name} is {shown}."
        ));
        Some((Plan::Existing(result.into()), why))
    }

    pub(super) fn fold_constant(&mut self, id: InstId) -> Attempt {
        let (plan, why) = self.constant_result(id).ok_or(Refused)?;
        self.step(CONSTANT, id, why, |edit| plan.replace(id, edit))
    }

    pub(super) fn order_operands(&mut self, id: InstId) -> Attempt {
        let body = self.cx.body();
        let opcode = self.matcher().opcode(&body[id]).filter(|it| it.commutes()).ok_or(Refused)?;
        let (&[left, right] | &[left, right, _]) = &body[id].operands[..] else {
            return Err(Refused);
        };
        let (low, high) = (Complexity::of(body, left), Complexity::of(body, right));
        // In a call, only constants move.
        let is_call = matches!(opcode, Opcode::Intrinsic(_));
        if low >= high || (is_call && (low > Complexity::Constant || body[id].args().len() != 2)) {
            return Err(Refused);
        }
        let (left, right) = (body.show(left), body.show(right));
        let why = self.cx.why(format_args!(
            "{left} is {low}, which ranks below {right}, {high}, so it goes on the right."
        ));
        self.step(ORDER, id, why, |edit| edit.modify(id, swap_operands))
    }

    pub(super) fn fold_phi(&mut self, id: InstId) -> Attempt {
        if self.cx.body()[id].op != Op::Phi {
            return Err(Refused);
        }
        self.fold_phi_of_one_value(id).or_else(|_| self.erase_phi_cycle(id))
    }

    fn fold_phi_of_one_value(&mut self, id: InstId) -> Attempt {
        let value = self.only_value(id)?;
        let (name, shown) = (self.cx.body().show(id), self.cx.body().show(value));
        let why = self.cx.why(format_args!("{shown} is the only value that {name} has to give."));
        self.step(PHI_OF_ONE_VALUE, id, why, |edit| Plan::Existing(value).replace(id, edit))
    }

    /// What a phi can be replaced with, where its other values are itself, undef or poison.
    fn only_value(&self, id: InstId) -> Attempt<Value> {
        let body = self.cx.body();
        let incoming = body[id].incoming().map(|(value, _)| value).filter(|&it| it != id.into());
        let has =
            |test: fn(Const) -> bool| incoming.clone().any(|it| it.constant().is_some_and(test));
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
            self.cx.require(claim, is_never_poison(body, value))?;
        }
        if has(is_undef) || has(is_poison) {
            self.cx
                .require(format_args!("{shown} dominates {name}"), self.dominates_phi(value, id))?;
        }
        Ok(value)
    }

    fn dominates_phi(&self, value: Value, phi: InstId) -> bool {
        let (body, Some(def)) = (self.cx.body(), value.inst()) else { return true };
        let dominators = self.dominators.get_or_init(|| Dominators::of(&self.cfg));
        // The result of an `invoke` exists only along one of its edges.
        !body[def].op.is_terminator()
            && body
                .block_of(def)
                .zip(body.block_of(phi))
                .is_some_and(|(above, below)| above != below && dominators.dominates(above, below))
    }

    fn erase_phi_cycle(&mut self, id: InstId) -> Attempt {
        let body = self.cx.body();
        let only_user = |&inst: &InstId| {
            let (&user, others) = self.cx.users(Var::Result(inst)).split_first()?;
            (others.iter().all(|&it| it == user) && self.is_pure(&body[user])).then_some(user)
        };
        let chain = std::iter::successors(Some(id), only_user).skip(1).take(MAX_CYCLE);
        let length = chain.clone().position(|user| user == id).ok_or(Refused)?;
        let cycle: Vec<_> = chain.take(length + 1).collect();
        let why = self.cx.why(format_args!("{} only goes to compute itself again.", body.show(id)));
        self.step(PHI_CYCLE, id, why, |edit| cycle.into_iter().for_each(|it| edit.discard(it)))
    }
}

fn is_never_poison(body: &Function, value: Value) -> bool {
    match value {
        Value::Const(constant) => is_well_defined(constant),
        Value::Param(index) => body.header().params[index as usize].attrs.has(AttrWord::NoUndef),
        Value::Inst(inst) => matches!(body[inst].op, Op::Freeze | Op::Alloca { .. }),
        Value::Block(_) => false,
    }
}

fn swap_operands(inst: &mut Inst) {
    inst.operands.swap(0, 1);
    inst.op = match inst.op {
        Op::ICmp(predicate) => Op::ICmp(predicate.swapped()),
        Op::FCmp(predicate) => Op::FCmp(predicate.swapped()),
        Op::Call(site) => {
            let mut site = CallSite::clone(&site);
            site.arg_attrs.swap(0, 1);
            Op::Call(site.intern())
        }
        op => op,
    };
}
