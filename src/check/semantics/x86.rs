//! The integer vector intrinsics of x86 that InstCombine rewrites, by their names and types.

use crate::ir::Signedness::{self, Signed, Unsigned};
use crate::ir::{BinaryOp, Inst, Type};

/// Those that move lanes do so within each part of this many bits.
pub const PART_BITS: u32 = 128;

/// What an intrinsic does with its two operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    /// By the low 64 bits of the second. Unlike in IR, a count that is too large shifts everything out.
    ShiftAll(BinaryOp),
    /// Each lane by its own count.
    ShiftEach(BinaryOp),
    /// Without sign, and rounded up.
    Average,
    HighProduct(Signedness),
    /// Bits 15 and up of the product, rounded to nearest.
    RoundedProduct,
    /// The first, zero or the first negated, as the second is positive, zero or negative.
    Sign,
    /// The byte of the first that the second names, or zero if the second is negative.
    Shuffle,
    /// Of neighbouring lanes: in each part those of the first, and then those of the second.
    Horizontal {
        op: BinaryOp,
        saturates: bool,
    },
    /// The products of neighbouring lanes, added up. Of bytes, the first has no sign and the sum saturates.
    MultiplyAdd,
    /// Signed lanes, clamped to half their width: in each part those of the first, then of the second.
    Pack(Signedness),
}

impl Operation {
    /// `None` for any other call. Names are like `llvm.x86.avx2.psrli.d`.
    pub fn of(call: &Inst) -> Option<Operation> {
        use {BinaryOp::*, Operation::*};
        let name = call.callee_name()?.get().strip_prefix("llvm.x86.")?;
        let (result, &[first, second], false) = call.op.call_site()?.ty.signature()? else {
            return None;
        };
        let (width, lanes) = (result.int_width()?, result.lanes()?);
        if !matches!(width, 8 | 16 | 32 | 64) || !(width * lanes).is_multiple_of(PART_BITS) {
            return None;
        }
        let words = Vec::from_iter(name.split('.').skip(1));
        let is_scaled = |times: u32, over: u32| {
            let ty = Type::vector(Type::int(width * times / over), lanes * over / times);
            first == ty && second == ty
        };
        let shift = |name: &str| match name.get(..4)? {
            "psll" => Some(Shl),
            "psrl" => Some(LShr),
            "psra" => Some(AShr),
            _ => None,
        };
        let counts = Type::vector(result.scalar(), PART_BITS / width);
        Some(match words[..] {
            [name @ ("psll" | "psrl" | "psra"), ..] if (first, second) == (result, counts) => {
                ShiftAll(shift(name)?)
            }
            [name @ ("pslli" | "psrli" | "psrai"), ..]
                if (first, second) == (result, Type::I32) =>
            {
                ShiftAll(shift(name)?)
            }
            ["pmadd", "wd"] | ["pmaddw", "d", ..] if width == 32 && is_scaled(1, 2) => MultiplyAdd,
            ["pmadd", "ub", "sw", ..] | ["pmaddubs", "w", ..] if width == 16 && is_scaled(1, 2) => {
                MultiplyAdd
            }
            ["packsswb" | "packssdw", ..] if is_scaled(2, 1) => Pack(Signed),
            ["packuswb" | "packusdw", ..] if is_scaled(2, 1) => Pack(Unsigned),
            _ if !is_scaled(1, 1) => return None,
            [name @ ("psllv" | "psrlv" | "psrav"), ..] => ShiftEach(shift(name)?),
            ["pavg", ..] => Average,
            ["pmulh", ..] => HighProduct(Signed),
            ["pmulhu", ..] => HighProduct(Unsigned),
            ["pmul", "hr", "sw", ..] if width == 16 => RoundedProduct,
            ["psign", ..] => Sign,
            ["pshuf", "b", ..] if width == 8 => Shuffle,
            ["phadd", size, ..] => Horizontal { op: Add, saturates: size == "sw" },
            ["phsub", size, ..] => Horizontal { op: Sub, saturates: size == "sw" },
            _ => return None,
        })
    }
}
