//! What an instruction would come to with other operands, where that takes no new instruction.

use super::super::Combiner;
use super::{inputs, truth};
use crate::analysis::bits::uniform;
use crate::body::InstId;
use crate::ir::{BinaryOp, CastOp, Const, Inst, Int, IntPredicate, Intrinsic, Op, Value};
use crate::passes::fold::is_well_defined;

/// Whether it only computes each lane of its result from the same lane of its operands.
pub fn is_lanewise(c: &Combiner, inst: &Inst) -> bool {
    use Intrinsic::*;
    match inst.op {
        Op::Cast(CastOp::BitCast) => {
            !inst.ty.is_vector() && !c.type_of(inst.operands[0]).is_vector()
        }
        Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::FNeg | Op::Select => true,
        Op::Call(site) if site.bundles.is_empty() && !inst.is_musttail() => {
            inst.intrinsic().is_some_and(|it| {
                matches!(
                    it,
                    Abs | Smax | Smin | Umax | Umin | Ctpop | Ctlz | Cttz | Bswap | Bitreverse
                ) || matches!(it, Fshl | Fshr | SaddSat | UaddSat | SsubSat | UsubSat | Fabs)
            })
        }
        _ => false,
    }
}

/// Whether it is free of undefined behaviour whatever its variable operands are.
pub fn is_speculable(inst: &Inst) -> bool {
    use BinaryOp::*;
    match inst.op {
        Op::Binary(UDiv | URem | SDiv | SRem) => {
            uniform(inst.operands[1]).is_some_and(|it| !it.is_zero() && !it.is_all_ones())
        }
        Op::Call(site) => {
            site.arg_attrs.iter().chain([&site.result_attrs]).all(|it| it.list().is_empty())
        }
        _ => true,
    }
}

impl Combiner<'_> {
    /// The value of `inst`, which is not in the function. It is no more poison than `inst` without
    /// its flags, and no less.
    pub(super) fn exactly(&self, inst: &Inst) -> Option<Value> {
        use BinaryOp::*;
        if inputs(inst).iter().all(|it| it.constant().is_some_and(is_well_defined)) {
            let folded = if inst.ty.float_kind().is_none() { self.folder.fold(inst) } else { None };
            return folded.filter(|&it| is_well_defined(it)).map(Value::from);
        }
        let keeps_other = |op, value| match (op, uniform(value)) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr, Some(it)) => it.is_zero(),
            (Mul | UDiv, Some(it)) => it.is_one(),
            (SDiv, Some(it)) => it.is_one() && it.width() > 1,
            (And, Some(it)) => it.is_all_ones(),
            _ => false,
        };
        match (inst.op, inputs(inst)) {
            (Op::Binary(op), &[a, b]) if keeps_other(op, b) => Some(a),
            (Op::Binary(op @ (Add | Mul | And | Or | Xor)), &[a, b]) if keeps_other(op, a) => {
                Some(b)
            }
            (Op::Binary(And | Or), &[a, b]) if a == b => Some(a),
            (Op::Select, &[test, yes, no]) => {
                uniform(test).map(|it| if it.is_one() { yes } else { no })
            }
            _ => None,
        }
    }

    /// A value that can stand for `inst` at `at`.
    pub(super) fn simplified(&self, inst: &Inst, at: InstId) -> Option<Value> {
        use BinaryOp::*;
        if let Some(value) = self.exactly(inst).or_else(|| self.folder.fold(inst).map(Value::from))
        {
            return Some(value);
        }
        let is = |value, test: fn(&Int) -> bool| uniform(value).is_some_and(test);
        match (inst.op, inputs(inst)) {
            (Op::Binary(Sub | Xor | URem | SRem), &[a, b]) if a == b => {
                Some(Const::zero(inst.ty).into())
            }
            (Op::Binary(Mul | And), both) => both.iter().copied().find(|&it| is(it, Int::is_zero)),
            (Op::Binary(Or), both) => both.iter().copied().find(|&it| is(it, Int::is_all_ones)),
            (Op::Binary(Shl | LShr | AShr | UDiv | SDiv | URem | SRem), &[a, _])
                if is(a, Int::is_zero) =>
            {
                Some(a)
            }
            (Op::Binary(Sub), &[a, b]) => {
                let sum = self.made_by(a, Op::Binary(Add))?;
                Some(sum.operands[1 - sum.operands.iter().position(|&it| it == b)?])
            }
            (Op::Binary(Add), &[a, b]) => [(a, b), (b, a)].into_iter().find_map(|(a, b)| {
                self.made_by(a, Op::Binary(Sub))
                    .filter(|it| it.operands[1] == b)
                    .map(|it| it.operands[0])
            }),
            (Op::Select, &[_, yes, no]) if yes == no => Some(yes),
            (Op::ICmp(predicate), &[a, b]) => {
                self.decided(predicate, a, b, at).map(|it| truth(inst.ty, it))
            }
            (Op::Call(_), &[a, b]) if a == b && is_extreme(inst) => Some(a),
            _ => None,
        }
    }

    fn decided(&self, predicate: IntPredicate, a: Value, b: Value, at: InstId) -> Option<bool> {
        let bits = self.bits(at);
        if a == b {
            return Some(predicate.accepts(std::cmp::Ordering::Equal));
        }
        if predicate.signedness().is_none() {
            let differ =
                |a, b: Value| b.constant().is_some_and(Const::is_zero) && bits.is_non_zero(a);
            let known = bits.known(a).zip(bits.known(b));
            if differ(a, b) || differ(b, a) || known.is_some_and(|(a, b)| a.xor(b).one != 0) {
                return Some(predicate == IntPredicate::Ne);
            }
        }
        bits.range(a)?.decide(predicate, bits.range(b)?)
    }
}

pub fn is_extreme(inst: &Inst) -> bool {
    use Intrinsic::*;
    matches!(inst.intrinsic(), Some(Smax | Smin | Umax | Umin))
}
