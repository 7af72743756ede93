//! What is known of a value without running the code: its bits, its range, whether it is zero,
//! and which of its bits anything reads.
//!
//! Every answer is about each lane of the value, whenever that is not poison. Nothing is cached:
//! a query walks a few instructions back, so edits cannot leave an answer stale.

mod bounds;
mod conditions;
mod demand;
mod facts;
mod known;
mod poison;
mod properties;
mod range;
mod transfer;

pub use conditions::inverted;
pub use demand::sign_bit_check;
pub use facts::Facts;
pub use known::{Known, low_mask};
pub use range::{Overflow, Range};

use super::{Cfg, Dominators};
use crate::body::{InstId, Uses};
use crate::ir::{AttrKind, BinaryOp, Const, ConstKind, Function, Inst, Int, Module, Op, Value};

/// How many instructions back a query looks.
const MAX_DEPTH: u32 = 6;

/// Answers queries about the values of one function, as they are when `at` runs.
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    module: &'a Module,
    body: &'a Function,
    uses: &'a Uses,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    /// Branches and assumptions count where they hold here.
    at: InstId,
    heeds_branches: bool,
    depth: u32,
}

impl<'a> Bits<'a> {
    pub fn new(
        module: &'a Module,
        body: &'a Function,
        uses: &'a Uses,
        cfg: &'a Cfg,
        dominators: &'a Dominators,
        at: InstId,
    ) -> Self {
        Bits { module, body, uses, cfg, dominators, at, heeds_branches: true, depth: 0 }
    }

    /// This analysis with `at` as its context instruction.
    pub fn at(self, at: InstId) -> Self {
        Bits { at, ..self }
    }

    /// This analysis without the conditions of dominating branches.
    pub fn without_branches(self) -> Self {
        Bits { heeds_branches: false, ..self }
    }

    /// The width of an integer or pointer, or of each in a vector, if it is narrow enough to track.
    pub fn width(self, value: Value) -> Option<u32> {
        let ty = self.body.type_of(value);
        let pointer = || Some(self.module.layout.pointer(ty.address_space()?)?.width);
        ty.int_width().or_else(pointer).filter(|width| (1..=known::MAX_WIDTH).contains(width))
    }

    /// The instruction behind `value`, and the queries for its operands, unless that is too deep.
    fn open(self, value: Value) -> Option<(&'a Inst, Self)> {
        let inst = self.body.def(value)?;
        if self.depth >= MAX_DEPTH {
            return None;
        }
        Some((inst, Bits { depth: self.depth + 1, ..self }))
    }

    /// Each value of a phi, with queries that look one instruction back from where it leaves.
    fn incoming(self, phi: &'a Inst) -> impl Iterator<Item = (Value, InstId, Self)> {
        phi.incoming().filter_map(move |(value, block)| {
            let at = self.body.last_inst(block)?;
            Some((value, at, Bits { at, depth: self.depth.max(MAX_DEPTH - 1), ..self }))
        })
    }

    /// For a phi that steps itself, as `i = phi(start, i + step)` does: its start, and the step's instruction.
    fn recurrence(self, phi: Value) -> Option<(Value, Self, BinaryOp, &'a Inst)> {
        let inst = self.body.def(phi).filter(|it| it.op == Op::Phi && it.operands.len() == 4)?;
        self.incoming(inst).enumerate().find_map(|(index, (start, _, there))| {
            let step = self.body.def(inst.operands[2 - 2 * index])?;
            let Op::Binary(op) = step.op else { return None };
            if step.operands[0] == phi { Some((start, there, op, step)) } else { None }
        })
    }

    /// What the attributes of a parameter or of a call's result promise.
    fn promises(self, value: Value) -> impl Iterator<Item = AttrKind> {
        let (own, declared) = match value {
            Value::Param(index) => (Some(self.body.header().params[index as usize].attrs), None),
            Value::Inst(id) => (
                self.body[id].op.call_site().map(|site| site.result_attrs),
                self.module.callee(&self.body[id]).map(|callee| callee.result_attrs),
            ),
            _ => (None, None),
        };
        own.into_iter().chain(declared).flat_map(|attrs| attrs.kinds())
    }
}

/// The integer in every lane of a constant.
pub fn uniform(value: Value) -> Option<&'static Int> {
    value.constant()?.uniform()?.as_int()
}

/// The bits of a constant, where a null pointer is zero.
fn number(value: Value) -> Option<u128> {
    if value.constant()?.is_zero() { Some(0) } else { uniform(value)?.to_u128() }
}

/// The lanes of a constant that are not poison, each `None` unless it is a plain number.
fn lanes(constant: Const) -> impl Iterator<Item = Option<u128>> {
    let members = match &constant.get().kind {
        ConstKind::Aggregate(members) => Some(members.iter().copied()),
        _ => None,
    };
    let whole = if members.is_none() { Some(constant) } else { None };
    let all = members.into_iter().flatten().chain(whole);
    all.filter(|it| it.kind != ConstKind::Poison).map(|it| number(it.into()))
}
