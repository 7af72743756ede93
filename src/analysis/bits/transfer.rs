//! The known bits of a value, from those of its operands.

use super::{Bits, Known, lanes, low_mask, number};
use crate::ir::{
    AttrKind, BinaryOp, CastOp, Const, ConstKind, Flags, Inst, Intrinsic, Op, TypeKind, Value,
};

impl Bits<'_> {
    /// `None` unless the value is an integer or a pointer, or a vector of them.
    pub fn known(self, value: Value) -> Option<Known> {
        let nothing = Known::nothing(self.width(value)?);
        if let Value::Const(constant) = value {
            return Some(self.known_constant(constant, nothing.width).unwrap_or(nothing));
        }
        let computed =
            self.open(value).and_then(|(inst, deeper)| deeper.transfer(value, inst, nothing));
        let mut known = computed.unwrap_or(nothing);
        if let Some(range) = self.declared_range(value, nothing.width) {
            known = known.both(range.known());
        }
        for promise in self.promises(value) {
            if let AttrKind::Align(bytes) = promise {
                known = known.with_zeros(low_mask(bytes.trailing_zeros()));
            }
        }
        self.for_each_fact(value, &mut |fact| known = fact.refine_known(known));
        Some(known)
    }

    fn known_constant(self, constant: Const, width: u32) -> Option<Known> {
        if let ConstKind::Global(name) = constant.kind {
            let bytes = self.module.variable(name)?.attrs.align()?;
            return Some(Known::nothing(width).with_zeros(low_mask(bytes.trailing_zeros())));
        }
        let each = lanes(constant).map(|lane| Some(Known::exactly(width, lane?)));
        each.reduce(|a, b| Some(a?.either(b?)))?
    }

    fn transfer(self, value: Value, inst: &Inst, nothing: Known) -> Option<Known> {
        let operand = |index: usize| self.known(*inst.operands.get(index)?);
        Some(match inst.op {
            Op::Binary(op) => binary(op, inst.flags, operand(0)?, operand(1)?),
            Op::Cast(CastOp::ZExt) if inst.flags.contains(Flags::NNEG) => {
                let source = operand(0)?;
                source.with_zeros(source.sign_bit()).resized(nothing.width)
            }
            Op::Cast(CastOp::ZExt | CastOp::Trunc | CastOp::PtrToInt | CastOp::IntToPtr) => {
                operand(0)?.resized(nothing.width)
            }
            Op::Cast(CastOp::SExt) => operand(0)?.sign_extended(nothing.width),
            Op::Select => self.known_arm(inst, true)?.either(self.known_arm(inst, false)?),
            Op::Phi => self.known_recurrence(value).or_else(|| self.known_phi(value, inst))?,
            Op::Freeze if self.is_well_defined(inst.operands[0]) => operand(0)?,
            Op::ExtractElement => operand(0)?,
            Op::InsertElement | Op::ShuffleVector => {
                let is_poison =
                    |it: &Value| it.constant().is_some_and(|it| it.kind == ConstKind::Poison);
                let sources = inst.operands[..2].iter().filter(|it| !is_poison(it));
                sources.map(|&it| self.known(it)).reduce(|a, b| Some(a?.either(b?)))??
            }
            Op::Alloca { align, .. } => nothing.with_zeros(low_mask(align?.trailing_zeros())),
            Op::GetElementPtr(_) => nothing.with_zeros(low_mask(self.address_zeros(inst)?)),
            Op::Call(_) => self.known_intrinsic(inst, nothing)?,
            _ => return None,
        })
    }

    /// An arm is only chosen where the condition says so, unless it is undef and can change its mind.
    fn known_arm(self, select: &Inst, chosen: bool) -> Option<Known> {
        let arm = select.operands[if chosen { 1 } else { 2 }];
        let plain = self.known(arm)?;
        let mut known = plain;
        self.facts_of_condition(select.operands[0], chosen, arm, &mut |it| {
            known = it.refine_known(known)
        });
        Some(if known != plain && self.is_well_defined(arm) { known } else { plain })
    }

    fn known_phi(self, value: Value, phi: &Inst) -> Option<Known> {
        let block = self.body.block_of(value.inst()?)?;
        let mut all: Option<Known> = None;
        for (incoming, branch, there) in self.incoming(phi).filter(|it| it.0 != value) {
            let mut known = there.known(incoming)?;
            there.facts_of_edge(branch, block, incoming, &mut |it| known = it.refine_known(known));
            all = Some(all.map_or(known, |all| all.either(known)));
            all.filter(|all| all.fixed() != 0)?;
        }
        all
    }

    fn known_recurrence(self, phi: Value) -> Option<Known> {
        use BinaryOp::*;
        let (start, there, op, step) = self.recurrence(phi)?;
        let start = there.known(start)?;
        let by = there.at(phi.inst()?).known(step.operands[1].constant()?.into())?;
        let nothing = Known::nothing(start.width);
        let low = |count: u32| nothing.with_zeros(low_mask(count));
        let known = match op {
            Add | Sub | Or | Mul | And => low(start.trailing_zeros().min(by.trailing_zeros())),
            Shl => low(start.trailing_zeros()),
            LShr | UDiv | URem => nothing.at_most(start.possible()),
            AShr => start.only(start.high_mask(start.sign_bits())),
            _ => nothing,
        };
        let keeps_sign = step.flags.contains(Flags::NSW)
            && match op {
                Add => start.is_negative() == by.is_negative(),
                Sub => start.is_negative() != by.is_negative(),
                Mul => start.is_non_negative() && by.is_non_negative(),
                _ => false,
            }
            && by.fixed() & by.sign_bit() != 0;
        let known = if keeps_sign { known.both(start.only(start.sign_bit())) } else { known };
        if known != nothing { Some(known) } else { None }
    }

    /// How many low bits of an address are zero, for one index into an array of scalars.
    fn address_zeros(self, gep: &Inst) -> Option<u32> {
        let (Op::GetElementPtr(ty), &[base, index]) = (gep.op, &gep.operands[..]) else {
            return None;
        };
        let base = Some(self.known(base)?.trailing_zeros()).filter(|&zeros| zeros > 0)?;
        let TypeKind::Int(_) = *ty else { return None };
        let stride = self.module.layout_of(ty)?.size.trailing_zeros();
        Some(base.min(stride + self.known(index)?.trailing_zeros()))
    }

    fn known_intrinsic(self, call: &Inst, nothing: Known) -> Option<Known> {
        use Intrinsic::*;
        let (intrinsic, width) = (call.intrinsic()?, nothing.width);
        let arg =
            |index: usize| self.known(*call.args().get(index)?).filter(|it| it.width == width);
        let flag = || call.args().get(1).and_then(|&it| number(it)) == Some(1);
        let count = |ones: u32| nothing.at_most(ones.min(width - u32::from(flag())).into());
        Some(match intrinsic {
            Bswap if width % 8 == 0 => arg(0)?.mirrored(u128::swap_bytes),
            Bitreverse => arg(0)?.mirrored(u128::reverse_bits),
            Ctpop => nothing.at_most(arg(0)?.possible().count_ones().into()),
            Ctlz => count(arg(0)?.one.leading_zeros() - (128 - width)),
            Cttz => count(arg(0)?.one.trailing_zeros()),
            Umin | Umax | Smin | Smax => {
                let (a, b) = (arg(0)?, arg(1)?);
                let sign = nothing.sign_bit();
                match intrinsic {
                    Umin => a.either(b).at_most(a.possible().min(b.possible())),
                    Umax => a.either(b).both(Known::between(width, a.one.max(b.one), a.mask())),
                    Smax => a.either(b).with_zeros((a.zero | b.zero) & sign),
                    _ => a.either(b).with_ones((a.one | b.one) & sign),
                }
            }
            Abs => {
                let source = arg(0)?;
                let is_never_least = flag() || source.one & !source.sign_bit() != 0;
                let known = if source.is_non_negative() { source } else { nothing };
                let known = known.with_zeros(low_mask(source.trailing_zeros()));
                known.with_zeros(if is_never_least { known.sign_bit() } else { 0 })
            }
            Fshl | Fshr => {
                let amount = (number(*call.args().get(2)?)? % u128::from(width)) as u32;
                let left = if intrinsic == Fshl { amount } else { width - amount };
                if amount == 0 {
                    return None;
                }
                arg(0)?.shl(left).or(arg(1)?.lshr(width - left))
            }
            UsubSat => nothing.at_most(arg(0)?.possible()),
            VectorReduceAnd | VectorReduceOr | VectorReduceUmax | VectorReduceUmin
            | VectorReduceSmax | VectorReduceSmin => arg(0)?,
            _ => return None,
        })
    }
}

/// The known bits of the result of an integer operation.
pub(super) fn binary(op: BinaryOp, flags: Flags, a: Known, b: Known) -> Known {
    use BinaryOp::*;
    let (nothing, sign) = (Known::nothing(a.width), a.sign_bit());
    // Without signed overflow, a result keeps a sign that both of these have.
    let shared_sign = |other: Known| match flags.contains(Flags::NSW) {
        true => a.either(other).only(sign),
        false => nothing,
    };
    let are_non_negative = a.is_non_negative() && b.is_non_negative();
    match op {
        And => a.and(b),
        Or => a.or(b),
        Xor => a.xor(b),
        Add => {
            let least = if flags.contains(Flags::NUW) { a.one.saturating_add(b.one) } else { 0 };
            let high = Known::between(a.width, least.min(a.mask()), a.mask());
            a.sum(b, false).both(shared_sign(b)).both(high)
        }
        Sub => {
            let most = if flags.contains(Flags::NUW) {
                a.possible().saturating_sub(b.one)
            } else {
                a.mask()
            };
            a.difference(b).both(shared_sign(b.inverted())).at_most(most)
        }
        Mul if shared_sign(b).fixed() != 0 => a.product(b).with_zeros(sign),
        Mul => a.product(b),
        Shl => a.shifted(b, Known::shl).both(shared_sign(a)),
        LShr => a.shifted(b, Known::lshr),
        AShr => a.shifted(b, Known::ashr),
        UDiv => nothing.at_most(a.possible() / b.one.max(1)),
        SDiv if are_non_negative => binary(UDiv, flags, a, b),
        URem | SRem => {
            let low = a.only(low_mask(b.trailing_zeros()));
            match op {
                SRem if !a.is_non_negative() => low,
                SRem if !b.is_non_negative() => low.at_most(a.possible()),
                _ => low.at_most(a.possible().min(b.possible().saturating_sub(1))),
            }
        }
        _ => nothing,
    }
}
