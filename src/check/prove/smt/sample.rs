//! Trying a formula on a few values. Most that can be true at all are true of one of them.

use super::term::{Kind, Term, parts, substitute};
use crate::ir::Int;

const SAMPLES: u32 = 8;

/// Whether values are found that make `claim` true.
pub fn finds_a_model(claim: Term) -> bool {
    let mut vars = parts([claim]);
    vars.retain(|it| matches!(it.kind(), Kind::Var(_)));
    let mut random = fastrand::Rng::with_seed(0);
    (0..SAMPLES).any(|round| {
        let value = substitute(&[claim], &vars, |var| sample(var, round, &mut random))[0];
        value.constant().is_some_and(|it| it.is_one())
    })
}

fn sample<'t>(var: Term<'t>, round: u32, random: &mut fastrand::Rng) -> Term<'t> {
    let (terms, width) = (var.terms, var.width());
    match width {
        // Most of these say that something is poison.
        1 => terms.bool(round >= SAMPLES / 2 && random.bool()),
        // Most of these are pointers, which do best in the middle of a large object.
        96 | 192 => {
            let eighths = |count| terms.int(Int::new(width / 3, count).shl(width / 3 - 3));
            eighths(1).concat(eighths(2)).concat(eighths(2) + eighths(0).like(64 * random.u32(..4)))
        }
        _ => terms.int(Int::signed(
            width,
            match random.u8(..4) {
                0 => random.i128(0..2),
                1 => random.i128(-8..40),
                2 => random.i128(0..1000),
                _ => random.i128(..),
            },
        )),
    }
}
