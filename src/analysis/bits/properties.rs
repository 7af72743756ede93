//! Yes-or-no questions about a value. `false` means only that it could not be shown.

use super::conditions::inverted;
use super::{Bits, lanes, number};
use crate::ir::{
    AttrKind, AttrWord, BinaryOp, CastOp, Const, ConstKind, Flags, Inst, Intrinsic, Linkage, Op,
    Value,
};

impl Bits<'_> {
    pub fn is_non_negative(self, value: Value) -> bool {
        self.known(value).is_some_and(|it| it.is_non_negative())
    }

    pub fn are_zero(self, value: Value, mask: u128) -> bool {
        self.known(value).is_some_and(|it| it.possible() & mask == 0)
    }

    pub fn have_no_common_bits(self, a: Value, b: Value) -> bool {
        self.known(b).is_some_and(|b| self.are_zero(a, b.possible()))
            || self.are_masked_apart(a, b)
            || self.are_masked_apart(b, a)
    }

    /// `x & ~m` shares no bit with `m` or with `y & m`.
    fn are_masked_apart(self, a: Value, b: Value) -> bool {
        let factors = |value| match self.body.def(value) {
            Some(it) if it.op == Op::Binary(BinaryOp::And) => {
                [value, it.operands[0], it.operands[1]]
            }
            _ => [value; 3],
        };
        let mut masks = factors(a).into_iter().filter_map(|it| inverted(self.body.def(it)?));
        masks.any(|mask| factors(b).contains(&mask) && self.is_well_defined(mask))
    }

    /// Whether an integer is never zero, or a pointer never null.
    pub fn is_non_zero(self, value: Value) -> bool {
        let Some(width) = self.width(value) else { return false };
        let ty = self.body.type_of(value);
        if let Value::Const(constant) = value {
            return self.is_non_zero_constant(constant);
        }
        let null_is_invalid = self.null_is_invalid(value);
        let mut is_excluded = self.promises(value).any(|promise| match promise {
            AttrKind::Word(AttrWord::NonNull) => true,
            AttrKind::Dereferenceable(1..) | AttrKind::ByVal(_) => null_is_invalid,
            _ => false,
        });
        self.for_each_fact(value, &mut |fact| is_excluded |= fact.excludes_zero(width));
        is_excluded
            || self.open(value).is_some_and(|(inst, deeper)| deeper.gives_non_zero(value, inst))
            || match ty.address_space() {
                Some(_) => null_is_invalid && self.was_dereferenced(value),
                None => self.range(value).is_some_and(|it| it.unsigned.0 > 0),
            }
    }

    fn null_is_invalid(self, pointer: Value) -> bool {
        self.body.type_of(pointer).address_space() == Some(0)
            && !self.module.has(self.body.header().attrs, AttrWord::NullPointerIsValid)
    }

    fn is_non_zero_constant(self, constant: Const) -> bool {
        match &constant.kind {
            ConstKind::Global(name) => {
                let function = || self.module.signature(*name).map(|it| it.result_attrs);
                let attrs = self.module.variable(*name).map(|it| it.attrs).or_else(function);
                constant.ty.address_space() == Some(0)
                    && attrs.is_some_and(|it| it.linkage() != Some(Linkage::ExternWeak))
            }
            ConstKind::Expr(expr) => {
                expr.flags.contains(Flags::INBOUNDS) && self.is_non_zero_constant(expr.operands[0])
            }
            _ => lanes(constant).all(|lane| lane.is_some_and(|it| it != 0)),
        }
    }

    fn gives_non_zero(self, value: Value, inst: &Inst) -> bool {
        use BinaryOp::*;
        let operand =
            |index: usize| inst.operands.get(index).is_some_and(|&it| self.is_non_zero(it));
        let never_wraps = inst.flags.intersects(Flags::NUW | Flags::NSW);
        match inst.op {
            Op::Alloca { .. } => self.null_is_invalid(value),
            Op::Load(_) => inst.attachment("nonnull").is_some(),
            Op::GetElementPtr(_) => {
                let is_inbounds =
                    inst.flags.contains(Flags::INBOUNDS) && self.null_is_invalid(value);
                let moves = |stride: Option<u64>| {
                    inst.operands.len() == 2
                        && stride > Some(0)
                        && number(inst.operands[1]).is_some_and(|it| it as u16 != 0)
                };
                let Op::GetElementPtr(ty) = inst.op else { return false };
                (is_inbounds || inst.flags.contains(Flags::NUW))
                    && (moves(self.module.layout_of(ty).map(|it| it.size)) || operand(0))
            }
            Op::Cast(CastOp::ZExt | CastOp::SExt) => operand(0),
            Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr) => {
                self.width(inst.operands[0]) <= self.width(value) && operand(0)
            }
            Op::Cast(CastOp::Trunc) | Op::Binary(Shl) => never_wraps && operand(0),
            Op::Binary(Or) => operand(1) || operand(0),
            Op::Binary(Add) => inst.flags.contains(Flags::NUW) && (operand(1) || operand(0)),
            Op::Binary(Sub) => number(inst.operands[0]) == Some(0) && operand(1),
            Op::Binary(Mul) => never_wraps && operand(1) && operand(0),
            Op::Binary(LShr | AShr | UDiv | SDiv) => {
                inst.flags.contains(Flags::EXACT) && operand(0)
            }
            Op::Select => operand(1) && operand(2),
            Op::Phi => self.incoming(inst).all(|(incoming, branch, there)| {
                let mut is_excluded = incoming == value;
                if let Some((block, width)) =
                    value.inst().and_then(|it| self.body.block_of(it)).zip(self.width(value))
                {
                    there.facts_of_edge(branch, block, incoming, &mut |it| {
                        is_excluded |= it.excludes_zero(width)
                    });
                }
                is_excluded || there.is_non_zero(incoming)
            }),
            Op::Call(_) => match inst.intrinsic() {
                Some(
                    Intrinsic::Abs | Intrinsic::Bswap | Intrinsic::Bitreverse | Intrinsic::Ctpop,
                ) => operand(0),
                Some(Intrinsic::Umax | Intrinsic::UaddSat) => operand(1) || operand(0),
                Some(Intrinsic::Umin | Intrinsic::Smin | Intrinsic::Smax) => {
                    operand(1) && operand(0)
                }
                _ => false,
            },
            _ => false,
        }
    }

    /// Whether a load or store through `pointer` has already run.
    fn was_dereferenced(self, pointer: Value) -> bool {
        self.users(pointer).any(|(id, user)| {
            let (address, ty) = match user.op {
                Op::Load(_) => (user.operands[0], user.ty),
                Op::Store(_) => (user.operands[1], self.body.type_of(user.operands[0])),
                _ => return false,
            };
            address == pointer
                && id != self.at
                && !ty.is_aggregate()
                && !user.flags.contains(Flags::VOLATILE)
                && self.dominators.precedes(self.body, id, self.at)
        })
    }

    /// Whether exactly one bit is set, or with `or_zero` at most one.
    pub fn is_power_of_two(self, value: Value, or_zero: bool) -> bool {
        if let Value::Const(constant) = value {
            let fits = |it: u128| it.is_power_of_two() || (or_zero && it == 0);
            return lanes(constant).all(|lane| lane.is_some_and(fits));
        }
        self.open(value).is_some_and(|(inst, deeper)| deeper.gives_power_of_two(inst, or_zero))
    }

    fn gives_power_of_two(self, inst: &Inst, or_zero: bool) -> bool {
        use {BinaryOp::*, Intrinsic::*};
        let operand = |index: usize| {
            inst.operands.get(index).is_some_and(|&it| self.is_power_of_two(it, or_zero))
        };
        let keeps_bits = or_zero || inst.flags.intersects(Flags::NUW | Flags::NSW | Flags::EXACT);
        let first = || number(inst.operands[0]);
        match inst.op {
            Op::Binary(Shl) if first() == Some(1) => true,
            Op::Binary(LShr)
                if first().is_some()
                    && first() == inst.ty.int_width().map(|it| 1u128.unbounded_shl(it - 1)) =>
            {
                true
            }
            Op::Binary(Shl | LShr) => keeps_bits && operand(0),
            Op::Binary(Mul) => keeps_bits && operand(1) && operand(0),
            Op::Binary(And) => or_zero && (operand(1) || operand(0) || self.is_lowest_bit(inst)),
            Op::Cast(CastOp::ZExt) => operand(0),
            Op::Cast(CastOp::Trunc) => or_zero && operand(0),
            Op::Select => operand(1) && operand(2),
            Op::Phi => {
                self.incoming(inst).all(|(value, _, there)| there.is_power_of_two(value, or_zero))
            }
            Op::Call(_) => match inst.intrinsic() {
                Some(Umin | Umax | Smin | Smax) => operand(1) && operand(0),
                Some(Bswap | Bitreverse) => operand(0),
                _ => false,
            },
            _ => false,
        }
    }

    /// `x & -x`.
    fn is_lowest_bit(self, and: &Inst) -> bool {
        [(0, 1), (1, 0)].into_iter().any(|(plain, negated)| {
            let plain = and.operands[plain];
            self.body.def(and.operands[negated]).is_some_and(|it| {
                it.op == Op::Binary(BinaryOp::Sub)
                    && number(it.operands[0]) == Some(0)
                    && it.operands[1] == plain
            }) && self.is_well_defined(plain)
        })
    }

    /// Whether the value is neither undef nor poison.
    pub fn is_well_defined(self, value: Value) -> bool {
        if let Value::Const(constant) = value {
            let is_plain = |it: &Const| {
                matches!(
                    it.kind,
                    ConstKind::Int(_)
                        | ConstKind::Byte(_)
                        | ConstKind::Float(_)
                        | ConstKind::Zero
                        | ConstKind::Global(_)
                )
            };
            return match &constant.kind {
                ConstKind::Splat(lane) => is_plain(lane),
                ConstKind::Aggregate(members) => members.iter().all(is_plain),
                _ => is_plain(&constant),
            };
        }
        self.promises(value).any(|it| it == AttrKind::Word(AttrWord::NoUndef))
            || self.open(value).is_some_and(|(inst, deeper)| {
                use BinaryOp::*;
                let is_total = match inst.op {
                    Op::Freeze | Op::Alloca { .. } => return true,
                    Op::Load(_) => return inst.attachment("noundef").is_some(),
                    Op::Binary(Shl | LShr | AShr) => {
                        super::uniform(inst.operands[1]).is_some_and(|it| it.to_shift().is_some())
                    }
                    Op::Binary(op) => !op.is_float(),
                    Op::Cast(op) => matches!(op, CastOp::Trunc | CastOp::ZExt | CastOp::SExt),
                    op => matches!(op, Op::ICmp(_) | Op::Select),
                };
                is_total
                    && inst.flags.is_empty()
                    && inst.operands.iter().all(|&it| deeper.is_well_defined(it))
            })
    }
}
