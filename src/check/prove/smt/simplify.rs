//! Light normalisation, so that sides that are plainly equal become the same term.

use super::term::{Kind, Sort, Term};
use crate::ir::{BinaryOp, Int, Signedness};

/// A simpler term for the same value, if there is one.
pub fn simplified<'t>(kind: &Kind, sort: Sort, args: &[Term<'t>]) -> Option<Term<'t>> {
    let terms = args.first()?.terms;
    match (kind, sort, args) {
        (Kind::Not, _, &[a]) => match a.kind() {
            Kind::Const(value) => Some(terms.int(!&value)),
            Kind::Not => Some(a.args()[0]),
            _ => None,
        },
        (&Kind::Binary(op), _, &[a, b]) => binary(op, a, b),
        (Kind::Least | Kind::Theory(_), _, &[a, b]) if commutes(kind) && are_out_of_order(a, b) => {
            Some(terms.make(kind.clone(), sort, &[b, a]))
        }
        (Kind::Equal, _, &[a, b]) => equal(a, b),
        (&Kind::Less(sign), _, &[a, b]) => less(a, b, sign),
        (Kind::IfElse, _, &[test, then, otherwise]) => if_else(test, then, otherwise),
        (Kind::Concat, Sort::Bits(width), &[high, low]) => concat(high, low, width),
        (&Kind::Extract(low), Sort::Bits(width), &[a]) => extract(a, low, width),
        (Kind::SignExtend, Sort::Bits(width), &[a]) => match a.kind() {
            Kind::Const(value) => Some(terms.int(value.resize(width, Signedness::Signed))),
            Kind::SignExtend => Some(a.args()[0].resize(width, Signedness::Signed)),
            _ => None,
        },
        (Kind::Unpack, _, &[bits]) if bits.kind() == Kind::Pack => {
            Some(bits.args()[0]).filter(|float| float.sort() == sort)
        }
        _ => None,
    }
}

/// Solvers are very slow to see that these do.
fn commutes(kind: &Kind) -> bool {
    match kind {
        Kind::Theory(head) => ["fp.add RNE", "fp.mul RNE", "fp.eq"].contains(&&**head),
        kind => *kind == Kind::Least,
    }
}

/// Operands that commute go oldest first, and a constant last.
fn are_out_of_order(a: Term, b: Term) -> bool {
    (a.constant().is_some(), a.id) > (b.constant().is_some(), b.id)
}

/// The two parts of `x + constant`.
fn as_offset(term: Term<'_>) -> Option<(Term<'_>, Term<'_>)> {
    let args = term.args();
    let is_offset = term.kind() == Kind::Binary(BinaryOp::Add) && args[1].constant().is_some();
    if is_offset { Some((args[0], args[1])) } else { None }
}

fn binary<'t>(op: BinaryOp, a: Term<'t>, b: Term<'t>) -> Option<Term<'t>> {
    use BinaryOp::*;
    let negates = |a: Term, b: Term| a.kind() == Kind::Not && a.args()[0].id == b.id;
    Some(match (op, a.constant(), b.constant()) {
        (_, Some(x), Some(y)) => a.terms.int(fold(op, &x, &y)?),
        _ if op.is_commutative() && are_out_of_order(a, b) => b.binary(op, a),
        (_, _, Some(constant)) => return with_constant(op, a, b, &constant),
        (And | Or, ..) if a == b => a,
        (Sub | Xor, ..) if a == b => a.like(0u8),
        (And, ..) if negates(b, a) || excludes(a, b) || excludes(b, a) => a.like(0u8),
        (Or | Xor, ..) if negates(b, a) => !a.like(0u8),
        (Xor, ..) if a.kind() == Kind::Not => !(a.args()[0] ^ b),
        (Xor, ..) if b.kind() == Kind::Not => !(a ^ b.args()[0]),
        (Add | Sub, ..) if let Some((x, offset)) = as_offset(a) => x.binary(op, b) + offset,
        (Sub, ..) if let Some((x, offset)) = as_offset(b) => (a - x) - offset,
        (Add, ..) if let Some((x, offset)) = as_offset(b) => (a + x) + offset,
        _ => return None,
    })
}

/// Whether `a` denies each case of `b`. Substitution can make that so after [`Term::unless`].
fn excludes<'t>(a: Term<'t>, b: Term<'t>) -> bool {
    a.kind() == Kind::Not && b.cases_beyond(a.args()[0]).is_empty()
}

fn with_constant<'t>(op: BinaryOp, a: Term<'t>, b: Term<'t>, value: &Int) -> Option<Term<'t>> {
    use BinaryOp::*;
    Some(match op {
        Add | Sub | Or | Xor | Shl | LShr | AShr if value.is_zero() => a,
        And | Mul if value.is_zero() => b,
        And if value.is_all_ones() => a,
        Or if value.is_all_ones() => b,
        Xor if value.is_all_ones() => !a,
        Sub => a + a.terms.int(-value),
        Mul if value.is_power_of_two() => a.binary(Shl, a.like(value.trailing_zeros())),
        UDiv if value.is_power_of_two() => a.binary(LShr, a.like(value.trailing_zeros())),
        URem if value.is_power_of_two() => a & (b - a.like(1u8)),
        Add | Mul | And | Or | Xor if a.kind() == Kind::Binary(op) => {
            let inner = a.args();
            inner[0].binary(op, a.terms.int(fold(op, &inner[1].constant()?, value)?))
        }
        _ => return None,
    })
}

fn fold(op: BinaryOp, a: &Int, b: &Int) -> Option<Int> {
    use {BinaryOp::*, Signedness::*};
    let amount = b.to_shift().unwrap_or(b.width());
    Some(match op {
        Add => a + b,
        Sub => a - b,
        Mul => a * b,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl => a.shl(amount),
        LShr => a.lshr(amount),
        AShr => a.ashr(amount),
        UDiv => a.div_rem(b, Unsigned)?.0,
        URem => a.div_rem(b, Unsigned)?.1,
        SDiv => a.div_rem(b, Signed)?.0,
        SRem => a.div_rem(b, Signed)?.1,
        FAdd | FSub | FMul | FDiv | FRem => return None,
    })
}

fn equal<'t>(a: Term<'t>, b: Term<'t>) -> Option<Term<'t>> {
    Some(match (a.constant(), b.constant()) {
        _ if a == b => a.terms.bool(true),
        (Some(_), Some(_)) => a.terms.bool(false),
        _ if are_out_of_order(a, b) => b.equals(a),
        _ if a.width() == 1 => !(a ^ b),
        (None, None)
            if as_offset(a).or(as_offset(b)).is_some()
                && let Some(distance) = (a - b).constant() =>
        {
            a.terms.bool(distance.is_zero())
        }
        (_, Some(_)) if let Some((x, offset)) = as_offset(a) => x.equals(b - offset),
        _ => return None,
    })
}

fn less<'t>(a: Term<'t>, b: Term<'t>, sign: Signedness) -> Option<Term<'t>> {
    let (least, most) = (Int::min(a.width(), sign), Int::max(a.width(), sign));
    match (a.constant(), b.constant()) {
        (Some(x), Some(y)) => Some(a.terms.bool(x.compare(&y, sign).is_lt())),
        (x, y) if a == b || x == Some(most) || y == Some(least) => Some(a.terms.bool(false)),
        _ => None,
    }
}

fn if_else<'t>(test: Term<'t>, then: Term<'t>, otherwise: Term<'t>) -> Option<Term<'t>> {
    Some(match test.kind() {
        Kind::Const(value) if value.is_zero() => otherwise,
        Kind::Const(_) => then,
        _ if then == otherwise => then,
        Kind::Not => (!test).if_else(otherwise, then),
        _ if then.width() > 1 => return None,
        _ => match (then.constant(), otherwise.constant()) {
            (Some(value), _) if value.is_zero() => !test & otherwise,
            (Some(_), _) => test | otherwise,
            (_, Some(value)) if value.is_zero() => test & then,
            (_, Some(_)) => !test | then,
            _ => return None,
        },
    })
}

fn concat<'t>(high: Term<'t>, low: Term<'t>, width: u32) -> Option<Term<'t>> {
    let widen = |value: Int| value.resize(width, Signedness::Unsigned);
    match (high.kind(), low.kind()) {
        (Kind::Const(x), Kind::Const(y)) => {
            Some(high.terms.int(&widen(x).shl(low.width()) | &widen(y)))
        }
        (Kind::Extract(upper), Kind::Extract(lower))
            if high.args() == low.args() && upper == lower + low.width() =>
        {
            Some(low.args()[0].extract(lower, width))
        }
        _ => None,
    }
}

fn extract(a: Term<'_>, low: u32, width: u32) -> Option<Term<'_>> {
    let args = a.args();
    Some(match a.kind() {
        _ if width == a.width() => a,
        Kind::Const(value) => a.terms.int(value.lshr(low).resize(width, Signedness::Unsigned)),
        Kind::Extract(start) => args[0].extract(start + low, width),
        Kind::Concat if low + width <= args[1].width() => args[1].extract(low, width),
        Kind::Concat if low >= args[1].width() => args[0].extract(low - args[1].width(), width),
        Kind::SignExtend if low + width <= args[0].width() => args[0].extract(low, width),
        _ => return None,
    })
}
