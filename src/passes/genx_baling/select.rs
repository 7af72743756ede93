//! Selects: as the destination of a compare, as an operator, or turned into a masked write.

use super::forms::{inverted, is_all_ones};
use super::{Baler, Baling, Use, rules};
use crate::analysis::region::{MAX_ELEMENTS, Region};
use crate::arch::genx::{BaleType, Genx, Limits, Modifiers, write};
use crate::body::{InstId, Place};
use crate::ir::{BinaryOp, Const, Inst, Int, Op, Type, Value};
use crate::walk::{Attempt, Refused};

/// How to get the mask of the write.
enum Mask {
    Ready(Value),
    /// The condition has to be inverted, at this place.
    Inverse(Place),
}

impl Baler<'_> {
    pub(super) fn visit_select(&mut self, user: InstId) {
        let at = |operand| Use { user, operand };
        if self.spreads_compare(user) {
            let name = self.show(user);
            self.classify(user, BaleType::CmpDst, format!("{name} is -1 or 0, as a compare says"));
            _ = self.consider(at(0), |baler, compare| {
                let why = format_args!("{} can write -1 or 0 itself.", baler.show(compare));
                Ok(Baling::new(rules::COMPARE, why))
            });
        } else if !self.params.has("no-select") {
            self.bale_source(at(1), Modifiers::ARITHMETIC, Limits::NONE);
            self.bale_source(at(2), Modifiers::ARITHMETIC, Limits::NONE);
            if self.inst(user).bale.is_some() || self.turn_into_write(user).is_err() {
                self.bale_predicate(at(0));
            }
        }
    }

    fn spreads_compare(&self, select: InstId) -> bool {
        let &[condition, yes, no] = &self.inst(select).operands[..] else { return false };
        let is_compare = |it| matches!(self.inst(it).op, Op::ICmp(_)) && self.has_one_use(it);
        condition.inst().is_some_and(is_compare)
            && is_all_ones(yes)
            && no.constant().is_some_and(Const::is_zero)
    }

    /// One arm is computed under the condition, over the other. That saves the select.
    fn turn_into_write(&mut self, select: InstId) -> Attempt {
        let &[condition, yes, no] = &self.inst(select).operands[..] else { return Err(Refused) };
        self.cx.require("the condition is a vector", self.body().type_of(condition).is_vector())?;
        let is_variable = |it: Value| it.constant().is_none() && !self.is(it, Genx::Constant);
        self.cx.require("neither arm is a constant", is_variable(yes) && is_variable(no))?;
        let whole = Region::whole(self.module, self.inst(select).ty);
        let whole = whole.filter(|it| it.count <= MAX_ELEMENTS).ok_or(Refused)?;
        let region = Region { mask: Some(condition), ..whole };
        let is_writable = |arm: Value| {
            let claim = format_args!("{} is an instruction with one use", self.show(arm));
            let arm = self.cx.require_some(claim, arm.inst().filter(|&it| self.has_one_use(it)));
            arm.and_then(|arm| self.require_writable(arm, region)).is_ok()
        };
        let (old, new, mask) = match () {
            _ if is_writable(yes) => (no, yes, Mask::Ready(condition)),
            _ if is_writable(no) => (yes, no, self.inverse_of(condition, select).ok_or(Refused)?),
            _ => return Err(Refused),
        };

        let mut write = self.new_write(old, new, region).ok_or(Refused)?;
        let inverse = match mask {
            Mask::Ready(mask) => {
                write.operands[write::MASK] = mask;
                None
            }
            Mask::Inverse(place) => Some((self.new_not(condition, select), place)),
        };
        let write = write.named(self.name_like(select, "")).located_like(self.inst(select));
        let (new, old) = (self.show(new), self.show(old));
        let why = self.cx.why(format_args!(
            "Under a mask, {new} can write its lanes straight over {old}, with no select."
        ));
        let write = self.cx.step(rules::SELECT_TO_WRITE, select, why, |edit| {
            let mut write = write;
            if let Some((not, place)) = inverse {
                write.operands[write::MASK] = edit.insert(not, place).into();
            }
            let write = edit.insert(write, Place::Before(select));
            edit.replace_uses(select, write.into());
            edit.erase(select);
            write
        })?;
        self.visit(write);
        Ok(())
    }

    fn inverse_of(&self, condition: Value, select: InstId) -> Option<Mask> {
        let body = self.body();
        let home = condition.inst().map_or(body.entry(), |it| body.block_of(it));
        let users = condition.var().map(|it| self.cx.users(it)).unwrap_or_default();
        let existing = users.iter().rev().find(|&&not| {
            inverted(&body[not]) == Some(condition)
                && body.block_of(not) == home
                && self.dominators.precedes(body, not, select)
        });
        Some(match condition {
            Value::Const(it) => {
                let xor = Op::Binary(BinaryOp::Xor);
                Mask::Ready(self.folder().apply(xor, it.ty, &[it, all_true(it.ty)])?.into())
            }
            Value::Inst(id) if let Some(plain) = inverted(&body[id]) => Mask::Ready(plain),
            _ if let Some(&not) = existing => Mask::Ready(not.into()),
            Value::Inst(id) if body[id].op.is_terminator() => return None,
            Value::Inst(id) if body[id].op != Op::Phi => Mask::Inverse(body.place_after(id)?),
            Value::Inst(phi) => Mask::Inverse(body.place_after_phis(body.block_of(phi)?)?),
            _ => Mask::Inverse(body.place_after_phis(body.entry()?)?),
        })
    }

    fn new_not(&mut self, condition: Value, select: InstId) -> Inst {
        let ty = self.body().type_of(condition);
        let not = Inst::new(Op::Binary(BinaryOp::Xor), ty, [condition, all_true(ty).into()]);
        not.named(self.name_like(condition, ".inv")).located_like(self.inst(select))
    }
}

fn all_true(ty: Type) -> Const {
    Const::splat(ty, Const::int(Int::bool(true)))
}
