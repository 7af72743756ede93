//! The folds that rest on what is known of a value's bits, or on which of them are read.

pub mod compare;
pub mod demanded;
pub mod flags;
pub mod invert;
pub mod known;
pub mod narrow;
pub mod resize;

use std::fmt;

use super::Combiner;
use super::query::cast;
use crate::analysis::bits::{Bits, Known};
use crate::body::InstId;
use crate::ir::{BinaryOp, CastOp, Const, Flags, Inst, Int, Op, Signedness, Type, Value};
use crate::walk::{Attempt, Refused};

impl Combiner<'_> {
    /// Queries about values as they are when `at` runs.
    pub(super) fn bits(&self, at: InstId) -> Bits<'_> {
        self.matcher().bits(at)
    }

    /// Asks for the known bits of `value`, as a move.
    fn ask_known(&self, bits: Bits, value: Value) -> Attempt<Known> {
        let known = bits.known(value).ok_or(Refused)?;
        if value.constant().is_none() && known.fixed() != 0 {
            self.cx.note(format_args!("the bits of {} are {known}", self.cx.body().show(value)));
        }
        Ok(known)
    }

    fn require_non_negative(&self, at: InstId, value: Value) -> Attempt {
        let holds = self.ask_known(self.bits(at), value)?.is_non_negative();
        self.cx.require(format_args!("{} is never negative", self.cx.body().show(value)), holds)
    }
}

/// `number` in every lane of an integer type.
fn splat(ty: Type, number: u128) -> Value {
    Const::splat(ty, Const::int(Int::new(ty.int_width().unwrap_or(1), number))).into()
}

fn binary(op: BinaryOp, ty: Type, left: Value, right: Value) -> Inst {
    Inst::new(Op::Binary(op), ty, [left, right])
}

fn flagged(inst: Inst, flags: Flags) -> Inst {
    Inst { flags, ..inst }
}

fn extension(sign: Signedness) -> CastOp {
    if sign == Signedness::Signed { CastOp::SExt } else { CastOp::ZExt }
}

/// The flag that rules out overflow as `sign` reads it.
fn no_wrap(sign: Signedness) -> Flags {
    if sign == Signedness::Signed { Flags::NSW } else { Flags::NUW }
}

/// The positions of the set bits as runs, such as `0-3, 7`.
fn positions(mask: u128) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        let (mut rest, mut separator) = (mask, "");
        while rest != 0 {
            let first = rest.trailing_zeros();
            let end = first + (rest >> first).trailing_ones();
            write!(f, "{separator}{first}")?;
            if end - first > 1 {
                write!(f, "-{}", end - 1)?;
            }
            (rest, separator) = (rest & u128::MAX.unbounded_shl(end), ", ");
        }
        Ok(())
    })
}

/// Such as `bit 3`, `lanes 0-1` or `no bit`.
pub(super) fn some(noun: &'static str, mask: u128) -> impl fmt::Display {
    fmt::from_fn(move |f| match mask.count_ones() {
        0 => write!(f, "no {noun}"),
        1 => write!(f, "only {noun} {}", positions(mask)),
        _ => write!(f, "only {noun}s {}", positions(mask)),
    })
}
