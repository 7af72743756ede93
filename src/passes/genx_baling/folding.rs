//! Modifiers that can be worked out, and so need no place in a bale.

use super::forms::{inverted, is_all_ones, is_zero};
use super::{Baler, rules};
use crate::arch::genx::BaleType;
use crate::body::InstId;
use crate::ir::{BinaryOp, Const, ConstKind, Flags, FloatPredicate, IntPredicate, Op, Type, Value};
use crate::passes::fold::Folder;
use crate::walk::{Attempt, Refused};

impl Baler<'_> {
    /// The hardware has no modifiers on constants.
    pub(super) fn fold_modifier(&mut self, id: InstId, ty: BaleType) -> Attempt {
        let simpler = match ty {
            BaleType::AbsMod => self.magnitude(id).map(Value::from),
            _ => self.folder().fold(self.inst(id)).map(Value::from).or_else(|| self.undone(id, ty)),
        };
        let simpler = simpler.ok_or(Refused)?;
        let why = self.cx.why(format_args!("{} comes to {}.", self.show(id), self.show(simpler)));
        self.cx.step(rules::FOLD_MODIFIER, id, why, |edit| {
            edit.replace_uses(id, simpler);
            edit.erase(id);
        })
    }

    pub(super) fn folder(&self) -> Folder<'_> {
        Folder::new(self.module, self.body())
    }

    /// As in the original, every lane is negated if any is negative. That is a miscompile.
    fn magnitude(&self, id: InstId) -> Option<Const> {
        let value =
            self.inst(id).args().first()?.constant().filter(|it| it.ty == self.inst(id).ty)?;
        let (ty, zero, folder) = (value.ty, Const::zero(value.ty), self.folder());
        let (less, negated) = match ty.float_kind() {
            Some(_) => (Op::FCmp(FloatPredicate::Olt), folder.apply(Op::FNeg, ty, &[value])),
            None => (
                Op::ICmp(IntPredicate::Slt),
                folder.apply(Op::Binary(BinaryOp::Sub), ty, &[zero, value]),
            ),
        };
        let signs = folder.apply(less, ty.with_scalar(Type::I1), &[value, zero])?;
        if signs.is_zero() { Some(value) } else { negated }
    }

    /// The value that a modifier gives back, where its operand is the same modifier of that.
    fn undone(&self, id: InstId, ty: BaleType) -> Option<Value> {
        let (body, inst) = (self.body(), self.inst(id));
        let negated = |value: Value| {
            let inst = body.def(value)?;
            // `0.0 - x` is not quite a negation: it gives 0.0 for 0.0.
            let is_exact = |zero: Value| {
                let zero = zero.constant().and_then(Const::uniform);
                zero.is_some_and(|it| matches!(it.kind, ConstKind::Float(it) if it.bits != 0))
                    || body[id].op != Op::FNeg && body[id].flags.contains(Flags::NSZ)
            };
            match (inst.op, &inst.operands[..]) {
                (Op::FNeg, &[x]) => Some(x),
                (Op::Binary(BinaryOp::Sub), &[zero, x]) if is_zero(zero) => Some(x),
                (Op::Binary(BinaryOp::FSub), &[zero, x]) if is_zero(zero) && is_exact(zero) => {
                    Some(x)
                }
                _ => None,
            }
        };
        match ty {
            BaleType::NotMod => {
                let inner = body.def(inverted(inst)?).filter(|it| it.op == inst.op)?;
                if is_all_ones(inner.operands[0]) {
                    inverted(inner).or(Some(inner.operands[1]))
                } else {
                    inverted(inner)
                }
            }
            BaleType::NegMod if inst.flags.contains(Flags::NUW) => {
                Some(Const::zero(inst.ty).into())
            }
            BaleType::NegMod => negated(negated(id.into())?),
            _ => None,
        }
    }
}
