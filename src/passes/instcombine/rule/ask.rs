//! What a guard can ask the analysis about the values that a rule has matched.

use super::Matcher;
use super::expr_value::ExprValue;
use crate::analysis::bits::{Bits, Known, Overflow};
use crate::ir::{BinaryOp, Int, Signedness, Value};

impl<'a> Matcher<'a> {
    pub(super) fn ask<T>(&self, x: &ExprValue, query: impl Fn(Bits<'a>, Value) -> T) -> Option<T> {
        let value = match x {
            ExprValue::Value(value) => *value,
            _ => x.operand(x.lane_type(self.function())?, self.function())?,
        };
        Some(query(self.bits(self.root?), value))
    }

    /// A constant takes the type of the other value.
    pub(super) fn ask_of_pair<T>(
        &self,
        x: &ExprValue,
        y: &ExprValue,
        query: impl Fn(Bits<'a>, Value, Value) -> T,
    ) -> Option<T> {
        let body = self.function();
        let typed = if matches!(x, ExprValue::Value(_)) { x } else { y };
        let ty = self.ask(typed, |_, value| body.type_of(value))?;
        Some(query(self.bits(self.root?), x.operand(ty, body)?, y.operand(ty, body)?))
    }

    pub(super) fn known(&self, x: &ExprValue) -> Option<Known> {
        self.ask(x, Bits::known)?
    }

    pub(super) fn is_masked_zero(&self, x: &ExprValue, mask: &ExprValue) -> Option<bool> {
        let known = self.known(x)?;
        let (possible, mask) =
            ExprValue::Int(Int::new(known.width, known.possible())).pair(mask)?;
        Some((&possible & &mask).is_zero())
    }

    pub(super) fn never_overflows(
        &self,
        op: BinaryOp,
        sign: Signedness,
        x: &ExprValue,
        y: &ExprValue,
    ) -> Option<bool> {
        self.ask_of_pair(x, y, |bits, x, y| bits.overflow(op, sign, x, y) == Overflow::Never)
    }
}
