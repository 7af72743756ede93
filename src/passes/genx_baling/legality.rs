//! Which regions the hardware can use as an operand.

use super::forms::{calls, description};
use super::{Baler, Kind};
use crate::analysis::bits::uniform;
use crate::analysis::region::{Offset, Region, constant_int};
use crate::arch::genx::{Genx, Limits, Shape};
use crate::body::InstId;
use crate::ir::{BinaryOp, CastOp, Inst, Op, Value};
use crate::walk::Attempt;

/// How far back the alignment of an index is followed, and through how wide a phi.
const MAX_DEPTH: u32 = 8;
const MAX_EDGES: usize = 4;

impl Baler<'_> {
    /// For a general operand or result of `inst`.
    pub(super) fn require_general(&self, region: Region, limits: Limits, inst: InstId) -> Attempt {
        let Some(shape) = limits.shape else { return Ok(()) };
        let is_splittable = description(self.inst(inst)).is_none_or(|it| it.is_splittable);
        if self.kind == Kind::Legalization && is_splittable {
            self.cx.note(format_args!("legalization will split what {region} does not allow"));
            return Ok(());
        }
        let mut alignment = limits.alignment.map(i64::from);
        if limits.is_systolic {
            self.require_direct(region)?;
            alignment = systolic_alignment(self.inst(inst));
        }
        self.cx.require(format_args!("the region {region} {shape}"), region.has_shape(shape))?;
        let Some(bytes) = alignment else { return Ok(()) };
        let elements = (bytes / region.element_bytes).max(1);
        match region.offset {
            // The original holds bytes against a number of elements here.
            Offset::Bytes(offset) => self.require_multiple("offset", offset, elements)?,
            Offset::Indirect(index) => self.cx.require(
                format_args!("{} is known to be a multiple of {bytes}", self.show(index)),
                is_splittable && self.clear_bits(index, 0) >= bytes.trailing_zeros(),
            )?,
        }
        match region.is_one_row() || region.is_broadcast() {
            true => Ok(()),
            false => self.require_multiple("vertical stride", region.vstride, elements),
        }
    }

    /// For the payload or the result of a message.
    pub(super) fn require_raw(&self, region: Region) -> Attempt {
        let offset = self.require_direct(region)?;
        self.require_multiple("offset", offset, self.register_bytes)?;
        let shape = Shape::Row;
        self.cx.require(format_args!("the region {region} {shape}"), region.has_shape(shape))
    }

    pub(super) fn require_direct(&self, region: Region) -> Attempt<i64> {
        self.cx.require_some("the region's offset is a constant", region.direct_offset())
    }

    fn require_multiple(&self, what: &str, number: i64, unit: i64) -> Attempt {
        let claim = format_args!("the {what} {number} is a multiple of {unit}");
        self.cx.require(claim, number % unit == 0)
    }

    /// How many of the lowest bits of an index are clear. The original follows only these forms.
    fn clear_bits(&self, index: Value, depth: u32) -> u32 {
        let inst = if depth < MAX_DEPTH { self.body().def(index) } else { None };
        let Some(inst) = inst else {
            return uniform(index).map_or(0, |it| it.trailing_zeros());
        };
        let of = |&operand: &Value| self.clear_bits(operand, depth + 1);
        let least = match (inst.op, &inst.operands[..]) {
            (Op::Binary(BinaryOp::Shl), [value, amount]) => {
                uniform(*amount).and_then(|it| it.to_shift()).map(|it| it + of(value))
            }
            (Op::Binary(BinaryOp::Mul), [a, b]) => Some(of(a) + of(b)),
            (Op::Binary(BinaryOp::And), both) => both.iter().map(of).max(),
            (Op::Binary(BinaryOp::Add | BinaryOp::Or), all)
            | (Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt), all) => {
                all.iter().map(of).min()
            }
            (Op::Phi, all) if all.len() <= 2 * MAX_EDGES => all.iter().step_by(2).map(of).min(),
            _ if matches!(inst.genx(), Some(Genx::ConvertAddr | Genx::AddAddr)) => {
                inst.args().iter().map(of).min()
            }
            _ => None,
        };
        least.unwrap_or(0).min(u64::BITS)
    }
}

/// The bytes in one row of the second matrix of a `dpas`.
fn systolic_alignment(call: &Inst) -> Option<i64> {
    let number = |at: usize| constant_int(*call.args().get(at)?);
    let [first, second, depth] = match calls(call, "llvm.genx.dpas2") {
        true => [number(3)?, number(4)?, number(5)?],
        false => {
            let packed = constant_int(*call.args().last()?)?;
            [0, 8, 16].map(|shift| packed >> shift & 0xff)
        }
    };
    let (first, second) = (precision_bits(first)?, precision_bits(second)?);
    let operations = match (first, second) {
        (32, _) => 1,
        (16, _) => 2,
        (8, _) | (_, 8) => 4,
        _ => 8,
    };
    Some(depth.checked_mul(operations * second)? / 8).filter(|&bytes| bytes > 0)
}

fn precision_bits(code: i64) -> Option<i64> {
    Some(match code {
        1 | 2 => 1,
        3 | 4 => 2,
        5 | 6 | 15 => 4,
        7 | 8 | 11 | 14 => 8,
        9 | 10 => 16,
        12 => 32,
        _ => return None,
    })
}
