//! The x86 vector intrinsics that InstCombine rewrites most.

use crate::check::interpret::calls::Call;
use crate::check::interpret::memory::bytes::Packed;
use crate::check::interpret::value::{Hazard, merge};
use crate::check::interpret::{Eval, Interpreter, Val};
use crate::check::semantics::x86::{Operation, PART_BITS};
use crate::ir::Signedness::{self, Signed, Unsigned};
use crate::ir::{BinaryOp, Int, Type};

impl Interpreter<'_> {
    /// Evaluates an x86 intrinsic. `None` for any other function.
    pub fn x86_intrinsic(&mut self, call: &Call) -> Eval<Option<Val>> {
        let (Some(operation), [first, second]) = (Operation::of(call.inst), &call.args[..]) else {
            return Ok(None);
        };
        let (a, b, width) = (first.value.lanes(), second.value.lanes(), self.width(call.inst.ty));
        let per_part = (PART_BITS / self.width(first.ty)) as usize;
        let by_parts = || a.chunks(per_part).zip(b.chunks(per_part)).flat_map(<[_; 2]>::from);
        // For each lane of the result, the lanes that it is made of.
        let sources: Vec<Vec<Val>> = match operation {
            Operation::Shuffle => {
                let lanes = b.iter().enumerate().map(|(at, control)| {
                    self.shuffled_byte(&a[at - at % per_part..][..per_part], control)
                });
                return Ok(Some(Val::Members(lanes.collect())));
            }
            Operation::ShiftAll(_) => {
                let mut count = second.value.clone();
                if second.ty.is_vector() {
                    let packed = Packed::of(self.module, &count, second.ty);
                    count =
                        packed.unpack(self.module, Type::vector(Type::I64, 2)).lanes()[0].clone();
                }
                // One count serves every lane, so an undef one is settled once.
                let count = self.settle(&count, false).unwrap_or(Val::Poison);
                a.iter().map(|it| vec![it.clone(), count.clone()]).collect()
            }
            Operation::Horizontal { .. } => {
                by_parts().flat_map(|it| it.chunks(2)).map(Vec::from).collect()
            }
            Operation::Pack(_) => by_parts().flat_map(|it| it.chunks(1)).map(Vec::from).collect(),
            Operation::MultiplyAdd => {
                a.chunks(2).zip(b.chunks(2)).map(|(a, b)| [a, b].concat()).collect()
            }
            _ => a.iter().zip(b).map(|(a, b)| vec![a.clone(), b.clone()]).collect(),
        };
        self.burn(sources.len() as u64 / 2)?;
        let lanes = sources.iter().map(|it| {
            self.lift(it, width, Hazard::None, |it| Ok(Val::Bits(compute(operation, it, width))))
        });
        Ok(Some(Val::Members(lanes.collect::<Eval<_>>()?)))
    }

    fn shuffled_byte(&mut self, part: &[Val], control: &Val) -> Val {
        let zero = Val::Bits(Int::zero(8));
        match self.settle(control, false) {
            Some(Val::Bits(control)) if control.is_negative() => zero,
            Some(Val::Bits(control)) => part[control.to_u64().unwrap_or(0) as usize % 16].clone(),
            _ if *control == Val::Poison => Val::Poison,
            _ => part.iter().fold(zero, |all, it| merge(&all, it)),
        }
    }
}

/// One lane of the result. Four times its width is room for any exact result.
fn compute(operation: Operation, lanes: &[Int], width: u32) -> Int {
    let exact = |at: usize, sign| lanes[at].resize(4 * width, sign);
    let number = |value: u128| Int::new(4 * width, value);
    let result = match operation {
        Operation::ShiftAll(op) | Operation::ShiftEach(op) => {
            let count = lanes[1].to_u64().map_or(width, |count| count.min(width.into()) as u32);
            match op {
                BinaryOp::Shl => lanes[0].shl(count),
                BinaryOp::LShr => lanes[0].lshr(count),
                _ => lanes[0].ashr(count),
            }
        }
        Operation::Average => (&(&exact(0, Unsigned) + &exact(1, Unsigned)) + &number(1)).lshr(1),
        Operation::HighProduct(sign) => (&exact(0, sign) * &exact(1, sign)).lshr(width),
        Operation::RoundedProduct => {
            (&(&exact(0, Signed) * &exact(1, Signed)).ashr(14) + &number(1)).ashr(1)
        }
        Operation::Sign if lanes[1].is_negative() => -&lanes[0],
        Operation::Sign if lanes[1].is_zero() => number(0),
        Operation::Sign | Operation::Shuffle => lanes[0].clone(),
        Operation::Horizontal { op, saturates } => {
            let (a, b) = (exact(0, Signed), exact(1, Signed));
            let result = if op == BinaryOp::Add { &a + &b } else { &a - &b };
            if saturates { clamped(result, width, Signed) } else { result }
        }
        Operation::MultiplyAdd => {
            let sign = if width == 16 { Unsigned } else { Signed };
            let sum =
                &(&exact(0, sign) * &exact(2, Signed)) + &(&exact(1, sign) * &exact(3, Signed));
            if width == 16 { clamped(sum, width, Signed) } else { sum }
        }
        Operation::Pack(sign) => clamped(exact(0, Signed), width, sign),
    };
    result.resize(width, Unsigned)
}

/// The nearest number to the signed `value` that fits in `width` bits.
fn clamped(value: Int, width: u32, sign: Signedness) -> Int {
    let [least, most] = [Int::min, Int::max].map(|it| it(width, sign).resize(value.width(), sign));
    let order = |a: &Int, b: &Int| a.compare(b, Signed);
    std::cmp::min_by(std::cmp::max_by(value, least, order), most, order)
}
