//! The two folds that every other relies on: constants are worked out, and end on the right.

use std::fmt;

use super::Combiner;
use super::change::{Change, Fold};
use super::rule::Opcode;
use crate::body::{InstId, Symbol};
use crate::ir::{BinaryOp, CallSite, Const, Inst, Int, Op, Value};
use crate::passes::fold::{is_poison, is_undef};
use crate::walk::{Attempt, Refused, Rule};

pub const CONSTANT: Rule = Rule { name: "fold-constant", family: "constant" };

pub const FOLDS: &[Fold] = &[
    Fold {
        rule: CONSTANT,
        about: "An instruction whose operands are all constants is worked out now.",
        on: |_| true,
        find: fold_constant,
    },
    Fold {
        rule: Rule { name: "order-operands", family: "order" },
        about: "The more complex operand goes on the left, so constants end on the right.",
        on: |op| matches!(op, Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Call(_)),
        find: order_operands,
    },
];

/// The ranks of complexity, lowest first. LLVM 22 counts an argument as an ordinary value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
enum Complexity {
    #[strum(serialize = "undefined")]
    Undef,
    #[strum(serialize = "a constant")]
    Constant,
    #[strum(serialize = "an argument")]
    Argument,
    #[strum(serialize = "a cast or negation")]
    Unary,
    #[strum(serialize = "an ordinary value")]
    Other,
}

impl Complexity {
    fn of(c: &Combiner, value: Value) -> Complexity {
        match value {
            Value::Const(it) if is_undef(it) || is_poison(it) => Complexity::Undef,
            Value::Const(_) => Complexity::Constant,
            Value::Param(_) if c.options.ranks_arguments => Complexity::Argument,
            Value::Inst(inst) if is_unary(c.inst(inst)) => Complexity::Unary,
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

pub fn fold_constant(c: &Combiner, id: InstId) -> Attempt<Change> {
    let body = c.cx.body();
    let result = c.folder.fold(&body[id]).ok_or(Refused)?;
    let operands = if body[id].callee().is_some() { body[id].args() } else { &body[id].operands };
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
    c.draft(id).gives(result).because(format_args!(
        "The {operation} of {operands} can be worked out now: {name} is {shown}."
    ))
}

fn order_operands(c: &Combiner, id: InstId) -> Attempt<Change> {
    let body = c.cx.body();
    let opcode = c.matcher().opcode(&body[id]).filter(|it| it.commutes()).ok_or(Refused)?;
    let (&[left, right] | &[left, right, _]) = &body[id].operands[..] else {
        return Err(Refused);
    };
    let (low, high) = (Complexity::of(c, left), Complexity::of(c, right));
    // In a call, only constants move.
    let is_call = matches!(opcode, Opcode::Intrinsic(_));
    if low >= high || (is_call && (low > Complexity::Constant || body[id].args().len() != 2)) {
        return Err(Refused);
    }
    let (left, right) = (body.show(left), body.show(right));
    c.draft(id).modify(id, swap_operands).because(format_args!(
        "{left} is {low}, which ranks below {right}, {high}, so it goes on the right."
    ))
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
