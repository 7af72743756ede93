//! The vector intrinsics of x86. A lane of the result is poison if one that it is made of is.

use super::integer::saturated;
use super::term::Term;
use super::value::Lane;
use crate::check::semantics::x86::{Operation, PART_BITS};
use crate::ir::Signedness::{Signed, Unsigned};
use crate::ir::{BinaryOp, Int};

/// The lanes of the result, which are `width` wide.
pub fn lanes<'t>(
    operation: Operation,
    first: &[Lane<'t>],
    second: &[Lane<'t>],
    width: u32,
) -> Vec<Lane<'t>> {
    let each = |compute: &dyn Fn(Term<'t>, Term<'t>) -> Term<'t>| {
        let pairs = first.iter().zip(second);
        pairs.map(|(&a, &b)| Lane::from(compute(a.bits, b.bits), &[a, b])).collect()
    };
    let per_part = (PART_BITS / first[0].bits.width()) as usize;
    let by_parts = || first.chunks(per_part).zip(second.chunks(per_part)).flat_map(<[_; 2]>::from);
    let wide = |value: Term<'t>, sign| value.resize(2 * width, sign);
    match operation {
        Operation::ShiftAll(op) => {
            let low = &second[..second.len().min((64 / second[0].bits.width()) as usize)];
            let count = low[1..].iter().fold(low[0].bits, |low, it| it.bits.concat(low));
            let count = Lane::from(count, low);
            first
                .iter()
                .map(|&it| Lane::from(shift(op, it.bits, count.bits), &[it, count]))
                .collect()
        }
        Operation::ShiftEach(op) => each(&|a, count| shift(op, a, count)),
        Operation::Average => each(&|a, b| {
            let sum = wide(a, Unsigned) + wide(b, Unsigned);
            (sum + sum.like(1u8)).extract(1, width)
        }),
        Operation::HighProduct(sign) => {
            each(&|a, b| (wide(a, sign) * wide(b, sign)).extract(width, width))
        }
        Operation::RoundedProduct => each(&|a, b| {
            let product = wide(a, Signed) * wide(b, Signed);
            (product + product.like(1u32 << 14)).extract(15, width)
        }),
        Operation::Sign => {
            each(&|a, b| b.sign_bit().if_else(a.like(0u8) - a, b.is_zero().if_else(b, a)))
        }
        Operation::Shuffle => Vec::from_iter(second.iter().enumerate().map(|(at, control)| {
            let (part, index) =
                (&first[at - at % per_part..][..per_part], control.bits.extract(0, 4));
            let named = (0u8..).zip(part).fold(part[0], |rest, (at, &it)| {
                Lane::select(index.equals(index.like(at)), it, rest)
            });
            let zero = Lane::defined(control.bits.like(0u8));
            Lane::select(control.bits.sign_bit(), zero, named).poison_if(control.poison)
        })),
        Operation::Horizontal { op, saturates } => {
            Vec::from_iter(by_parts().flat_map(|it| it.chunks(2)).map(|pair| {
                let (a, b) = (pair[0].bits, pair[1].bits);
                Lane::from(
                    if saturates { saturated(op, a, b, Signed) } else { a.binary(op, b) },
                    pair,
                )
            }))
        }
        Operation::MultiplyAdd => {
            Vec::from_iter(first.chunks(2).zip(second.chunks(2)).map(|(a, b)| {
                let sign = if width == 16 { Unsigned } else { Signed };
                let [x, y] = [0, 1]
                    .map(|at| a[at].bits.resize(width, sign) * b[at].bits.resize(width, Signed));
                let sum = if width == 16 { saturated(BinaryOp::Add, x, y, Signed) } else { x + y };
                Lane::from(sum, &[a, b].concat())
            }))
        }
        Operation::Pack(sign) => Vec::from_iter(by_parts().flatten().map(|&it| {
            let [least, most] =
                [Int::min, Int::max].map(|limit| it.bits.terms.int(limit(width, sign)));
            let inside =
                wide(most, sign).less(it.bits, Signed).if_else(most, it.bits.extract(0, width));
            Lane::from(it.bits.less(wide(least, sign), Signed).if_else(least, inside), &[it])
        })),
    }
}

/// SMT-LIB also shifts everything out for a count of the width.
fn shift<'t>(op: BinaryOp, value: Term<'t>, count: Term<'t>) -> Term<'t> {
    let fits = count.below(count.like(value.width()));
    value.binary(op, fits.if_else(count.resize(value.width(), Unsigned), value.like(value.width())))
}
