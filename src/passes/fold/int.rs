//! Integer operators and comparisons on one lane, which is not poison.

use std::cmp::Ordering;

use super::{boolean, is_undef};
use crate::ir::Signedness::{Signed, Unsigned};
use crate::ir::{BinaryOp, Const, Int, IntPredicate, Type};

pub fn binary(op: BinaryOp, a: Const, b: Const) -> Option<Const> {
    if is_undef(a) || is_undef(b) {
        return with_undef(op, a, b);
    }
    Some(arithmetic(op, a.as_int()?, b.as_int()?).map_or(Const::poison(a.ty), Const::int))
}

/// `None` where the result is poison or the behaviour undefined.
fn arithmetic(op: BinaryOp, a: &Int, b: &Int) -> Option<Int> {
    use BinaryOp::*;
    Some(match op {
        Add => a + b,
        Sub => a - b,
        Mul => a * b,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        UDiv => a.div_rem(b, Unsigned)?.0,
        SDiv => a.div_rem(b, Signed)?.0,
        URem => a.div_rem(b, Unsigned)?.1,
        SRem => a.div_rem(b, Signed)?.1,
        Shl => a.shl(b.to_shift()?),
        LShr => a.lshr(b.to_shift()?),
        AShr => a.ashr(b.to_shift()?),
        FAdd | FSub | FMul | FDiv | FRem => return None,
    })
}

/// The result stays undef only where every value can result. Elsewhere undef is given a value.
fn with_undef(op: BinaryOp, a: Const, b: Const) -> Option<Const> {
    use BinaryOp::*;
    let (ty, both) = (a.ty, is_undef(a) && is_undef(b));
    let known = a.as_int().or(b.as_int());
    Some(match op {
        Xor if both => Const::zero(ty),
        Add | Sub | Xor => Const::undef(ty),
        And | Or | Mul if both => Const::undef(ty),
        Or => Const::int(Int::all_ones(ty.int_width()?)),
        Mul if known?.bit(0) => Const::undef(ty),
        And | Mul => Const::zero(ty),
        _ if is_undef(b) => Const::poison(ty),
        Shl | LShr | AShr if known?.to_shift().is_none() => Const::poison(ty),
        Shl | LShr | AShr if b.is_zero() => a,
        UDiv | SDiv if known?.is_one() => a,
        _ if b.is_zero() => Const::poison(ty),
        _ => Const::zero(ty),
    })
}

pub fn compare(predicate: IntPredicate, a: Const, b: Const) -> Option<Const> {
    let has_undef = is_undef(a) || is_undef(b);
    let order = match predicate.signedness() {
        None if has_undef => return Some(Const::undef(Type::I1)),
        _ if has_undef || (a.is_zero() && b.is_zero()) => Ordering::Equal,
        sign => a.as_int()?.compare(b.as_int()?, sign.unwrap_or(Unsigned)),
    };
    Some(boolean(predicate.accepts(order)))
}
