//! Small questions and constructors that the folds in plain Rust share.

use super::Combiner;
use crate::analysis::memory::Memory;
use crate::body::{BlockId, InstId, Users};
use crate::ir::{BinaryOp, CastOp, Const, Flags, Inst, Int, Op, Type, Value};

/// A longer array is not gone through element by element, which takes time in proportion.
const MAX_ARRAY_LENGTH: u64 = 1024;

impl Combiner<'_> {
    pub fn memory(&self) -> Memory<'_> {
        Memory { module: self.module, body: self.cx.body() }
    }

    pub fn within_array_limit(&self, ty: Type, length: u64) -> Option<u64> {
        let claim = format_args!("{ty} has at most {MAX_ARRAY_LENGTH} elements");
        self.cx.require(claim, length <= MAX_ARRAY_LENGTH).ok().map(|()| length)
    }

    pub fn inst(&self, id: InstId) -> &Inst {
        &self.cx.body()[id]
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.cx.body().type_of(value)
    }

    pub fn show(&self, value: impl Into<Value>) -> impl std::fmt::Display + Copy {
        self.cx.body().show(value)
    }

    /// The instruction behind `value`, if it does `op`.
    pub fn made_by(&self, value: Value, op: Op) -> Option<&Inst> {
        self.cx.body().def(value).filter(|inst| inst.op == op)
    }

    pub fn users_of(&self, value: impl Into<Value>) -> Users<'_> {
        value.into().var().map(|var| self.cx.users(var)).unwrap_or_default()
    }

    pub fn is_used_once(&self, value: impl Into<Value>) -> bool {
        self.users_of(value).len() == 1
    }

    /// The instruction behind `value`, if nothing but one operand reads it.
    pub fn single_use(&self, value: Value) -> Option<&Inst> {
        if self.is_used_once(value) { self.cx.body().def(value) } else { None }
    }

    /// The instruction that has all the uses, of which there may be several.
    pub fn only_user(&self, value: impl Into<Value>) -> Option<InstId> {
        let users = self.users_of(value);
        users.first().filter(|first| users.iter().all(|it| it == first))
    }

    pub fn has_one_user(&self, value: impl Into<Value>) -> bool {
        self.only_user(value).is_some()
    }

    /// The instructions above `id` in its block, nearest first, without debug information.
    pub fn code_before(&self, id: InstId) -> impl Iterator<Item = InstId> {
        self.cx.body().insts_before(id).filter(|&it| !self.inst(it).is_debug_info())
    }

    pub fn code_after(&self, id: InstId) -> impl Iterator<Item = InstId> {
        self.cx.body().insts_after(id).filter(|&it| !self.inst(it).is_debug_info())
    }

    pub fn only_predecessor(&self, block: BlockId) -> Option<BlockId> {
        let (&first, others) = self.cfg.predecessors(block).split_first()?;
        if others.iter().all(|&it| it == first) { Some(first) } else { None }
    }

    /// Whether control always goes on to the next instruction.
    pub fn falls_through(&self, id: InstId) -> bool {
        self.module.effects(self.inst(id)).falls_through()
    }

    /// Whether a value may move from one type to the other without leaving the target's registers.
    pub fn is_worth_retyping(&self, from: Type, to: Type) -> bool {
        let Some((from, to)) = from.int_width().zip(to.int_width()) else { return true };
        let is_legal = |width| width == 1 || self.module.layout.native_widths.contains(&width);
        let is_common = |width| matches!(width, 8 | 16 | 32);
        is_legal(to)
            || (to < from && is_common(to))
            || (to <= from && !is_legal(from) && !is_common(from))
    }
}

/// The value of a scalar integer constant.
pub fn int_of(value: Value) -> Option<&'static Int> {
    value.constant()?.as_int()
}

pub fn is_zero(value: Value) -> bool {
    value.constant().is_some_and(Const::is_zero)
}

/// A constant of the integer type `ty`.
pub fn number(ty: Type, value: i128) -> Value {
    Const::splat(ty, Const::int(Int::signed(ty.int_width().unwrap_or(1), value))).into()
}

pub fn binary(op: BinaryOp, flags: Flags, ty: Type, operands: [Value; 2]) -> Inst {
    Inst { flags, ..Inst::new(Op::Binary(op), ty, operands) }
}

pub fn cast(op: CastOp, value: Value, to: Type) -> Inst {
    Inst::new(Op::Cast(op), to, [value])
}
