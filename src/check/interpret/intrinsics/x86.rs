//! The x86 vector intrinsics that InstCombine rewrites most: shifts, averages and high products.

use crate::check::interpret::calls::Call;
use crate::check::interpret::memory::bytes::Packed;
use crate::check::interpret::value::Hazard;
use crate::check::interpret::{Eval, Interpreter, Val};
use crate::ir::Signedness::{Signed, Unsigned};
use crate::ir::{Int, Type};

impl Interpreter<'_> {
    /// `None` for any other function. Names are like `llvm.x86.avx2.psrli.d`.
    pub fn x86_intrinsic(&mut self, name: &str, call: &Call) -> Eval<Option<Val>> {
        let (ty, operation) =
            (call.inst.ty, name.strip_prefix("llvm.x86.").and_then(|it| it.split('.').nth(1)));
        let (Some(operation), Some(width), [first, second]) =
            (operation, ty.int_width(), &call.args[..])
        else {
            return Ok(None);
        };
        let (stem, form) = operation.split_at_checked(4).unwrap_or_default();
        let second = match (stem, form) {
            _ if first.ty != ty || !ty.is_vector() => return Ok(None),
            // The count is the low 64 bits of a vector.
            ("psll" | "psrl" | "psra", "")
                if self.module.layout.bit_width(second.ty) == Some(128) =>
            {
                Packed::of(self.module, &second.value, second.ty)
                    .unpack(self.module, Type::vector(Type::I64, 2))
                    .lanes()[0]
                    .clone()
            }
            ("psll" | "psrl" | "psra", "i") if second.ty == Type::I32 => second.value.clone(),
            ("psll" | "psrl" | "psra", "v") | ("pavg", "") | ("pmul", "h" | "hu")
                if second.ty == ty =>
            {
                second.value.clone()
            }
            _ => return Ok(None),
        };
        let lane = |it: &[Int]| {
            // Unlike in IR, a count that is too large shifts everything out.
            let count = it[1].to_u64().map_or(width, |count| count.min(width.into()) as u32);
            let wide =
                |at: usize| it[at].resize(2 * width, if form == "h" { Signed } else { Unsigned });
            Ok(Val::Bits(match stem {
                "psll" => it[0].shl(count),
                "psrl" => it[0].lshr(count),
                "psra" => it[0].ashr(count),
                "pavg" => {
                    (&(&wide(0) + &wide(1)) + &Int::one(2 * width)).lshr(1).resize(width, Unsigned)
                }
                _ => (&wide(0) * &wide(1)).lshr(width).resize(width, Unsigned),
            }))
        };
        // One count serves every lane, so an undef one is settled once.
        let second = if second.lanes().len() == 1 {
            self.settle(&second, false).unwrap_or(Val::Poison)
        } else {
            second
        };
        self.lanewise(&[first.value.clone(), second], |interpreter, it| {
            interpreter.lift(it, width, Hazard::None, lane)
        })
        .map(Some)
    }
}
