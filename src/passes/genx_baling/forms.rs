//! Recognising the instructions that can be a part of another.

use super::Baler;
use crate::analysis::bits::{Bits, uniform};
use crate::arch::genx::{BaleType, Description, Genx};
use crate::body::InstId;
use crate::ir::{BinaryOp, CastOp, ConstKind, Inst, Intrinsic, Op, Value};

/// What the offset field of an indirect operand can hold.
const ADDRESS_OFFSETS: std::ops::RangeInclusive<i64> = -512..=511;

pub fn is_all_ones(value: Value) -> bool {
    uniform(value).is_some_and(|it| it.is_all_ones())
}

/// Whether `value` is a zero of either sign.
pub fn is_zero(value: Value) -> bool {
    value.constant().and_then(|it| it.uniform()).is_some_and(|lane| match lane.kind {
        ConstKind::Float(float) => float.bits == 0 || float.negated().bits == 0,
        _ => lane.is_zero(),
    })
}

/// The `x` of `xor x, -1`.
pub fn inverted(inst: &Inst) -> Option<Value> {
    if inst.op != Op::Binary(BinaryOp::Xor) || !is_all_ones(inst.operands[1]) {
        return None;
    }
    Some(inst.operands[0])
}

pub fn is_predicate(inst: &Inst) -> bool {
    inst.ty.int_width() == Some(1)
}

pub fn is_compare(inst: &Inst) -> bool {
    matches!(inst.op, Op::ICmp(_) | Op::FCmp(_))
}

pub fn is_inline_asm(inst: &Inst) -> bool {
    let callee = inst.callee().and_then(Value::constant);
    callee.is_some_and(|it| matches!(it.kind, ConstKind::InlineAsm(_)))
}

pub fn is_intrinsic(inst: &Inst) -> bool {
    calls(inst, "llvm.")
}

pub fn calls(inst: &Inst, prefix: &str) -> bool {
    inst.callee_name().is_some_and(|name| name.starts_with(prefix))
}

pub fn description(inst: &Inst) -> Option<Description> {
    Description::of(&inst.callee_name()?)
}

impl Baler<'_> {
    /// The source modifier that an instruction stands for.
    pub(super) fn modifier(&self, id: InstId) -> Option<BaleType> {
        let inst = self.inst(id);
        let is_widening = || self.body().type_of(inst.operands[0]).int_width() != Some(1);
        match inst.op {
            Op::Binary(BinaryOp::Xor) if !is_predicate(inst) => {
                inverted(inst).map(|_| BaleType::NotMod)
            }
            Op::FNeg => {
                if self.is_signed_negation(id) {
                    Some(BaleType::NegMod)
                } else {
                    None
                }
            }
            Op::Binary(BinaryOp::Sub | BinaryOp::FSub) if is_zero(inst.operands[0]) => {
                if self.is_signed_negation(id) { Some(BaleType::NegMod) } else { None }
            }
            Op::Cast(CastOp::ZExt) if is_widening() => Some(BaleType::ZExt),
            Op::Cast(CastOp::SExt) if is_widening() => Some(BaleType::SExt),
            _ if inst.intrinsic() == Some(Intrinsic::Fabs) => Some(BaleType::AbsMod),
            _ => {
                if matches!(inst.genx(), Some(Genx::Absi | Genx::Absf)) {
                    Some(BaleType::AbsMod)
                } else {
                    None
                }
            }
        }
    }

    /// The modifier makes its operand signed, which a conversion to or from unsigned would notice.
    fn is_signed_negation(&self, id: InstId) -> bool {
        let mut operands = self.inst(id).operands.iter().filter_map(|&it| self.body().def(it));
        !operands.any(|it| it.op == Op::Cast(CastOp::FpToUi))
            && !self.users(id).iter().any(|&it| self.inst(it).op == Op::Cast(CastOp::UiToFp))
    }

    /// Whether this is a cast that takes an instruction, and does not just rename bits.
    pub(super) fn is_real_cast(&self, id: InstId) -> bool {
        let inst = self.inst(id);
        let width = |ty| self.module.layout.bit_width(ty);
        match inst.op {
            Op::Cast(CastOp::BitCast) => false,
            Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr | CastOp::AddrSpaceCast) => {
                width(inst.ty) != width(self.body().type_of(inst.operands[0]))
            }
            op => matches!(op, Op::Cast(_)),
        }
    }

    /// Whether this is a bitcast of a predicate to an integer that a flag register can hold.
    pub(super) fn packs_mask(&self, id: InstId) -> bool {
        let inst = self.inst(id);
        inst.op == Op::Cast(CastOp::BitCast)
            && self.body().type_of(inst.operands[0]).int_width() == Some(1)
            && matches!(inst.ty.int_width(), Some(8 | 16 | 32))
            && inst.ty.lanes().is_none_or(|lanes| lanes == 1)
    }

    pub(super) fn reads_inline_asm(&self, id: InstId) -> bool {
        let inst = self.inst(id);
        matches!(inst.op, Op::ExtractValue(_))
            && self.body().def(inst.operands[0]).is_some_and(is_inline_asm)
    }

    pub(super) fn without_bitcasts(&self, value: Value) -> Value {
        let source = |&value: &Value| match value {
            Value::Const(constant) => match &constant.kind {
                ConstKind::Expr(it) if it.op == Op::Cast(CastOp::BitCast) => {
                    Some(it.operands[0].into())
                }
                _ => None,
            },
            _ => self.bitcast_source(value),
        };
        // Code that never runs may cast its own result.
        let chain = std::iter::successors(Some(value), source).take(self.body().inst_ids() + 8);
        chain.last().unwrap_or(value)
    }

    pub(super) fn bitcast_source(&self, value: Value) -> Option<Value> {
        let cast = self.body().def(value).filter(|it| it.op == Op::Cast(CastOp::BitCast))?;
        Some(cast.operands[0])
    }

    /// What an `add`, a `sub` or an `add.addr` adds to an index.
    pub(super) fn added_to_index(&self, id: InstId) -> Option<i64> {
        let inst = self.inst(id);
        let constant = uniform(*inst.operands.get(1)?)?.to_i64()?;
        match inst.op {
            Op::Binary(BinaryOp::Add) => Some(constant),
            Op::Binary(BinaryOp::Sub) => constant.checked_neg(),
            _ => {
                if self.is(id, Genx::AddAddr) {
                    Some(constant)
                } else {
                    None
                }
            }
        }
    }

    /// What an `or` adds to an index, if it is known to be an addition.
    pub(super) fn ored_into_index(&self, id: InstId) -> Option<i64> {
        let inst = Some(self.inst(id)).filter(|it| it.op == Op::Binary(BinaryOp::Or))?;
        let constant = uniform(inst.operands[1])?.to_i64().filter(|&it| it >= 0)?;
        if !self.bits(id).have_no_common_bits(inst.operands[0], inst.operands[1]) {
            return None;
        }
        Some(constant)
    }

    pub(super) fn fits_address(&self, offset: i64) -> bool {
        let (low, high) = ADDRESS_OFFSETS.into_inner();
        let claim = format_args!("the offset {offset} is within {low}..{high}");
        self.cx.test(claim, ADDRESS_OFFSETS.contains(&offset))
    }

    fn bits(&self, at: InstId) -> Bits<'_> {
        let Baler { module, cfg, dominators, .. } = self;
        Bits::new(module, self.body(), self.cx.uses(), cfg, dominators, at).without_branches()
    }
}
