//! Integer operations and intrinsics. Each gives its bits, and when it makes poison.

use super::bounds::always_fits;
use super::term::Term;
use super::value::Lane;
use crate::ir::Signedness::{self, Signed, Unsigned};
use crate::ir::{BinaryOp, CastOp, Flags, Int, Intrinsic};

/// The bits of a result, and the condition under which it is poison.
pub type Computed<'t> = (Term<'t>, Term<'t>);

/// When `nuw` or `nsw` is broken, given when the operation wraps.
pub fn wraps<'t>(like: Term<'t>, flags: Flags, test: impl Fn(Signedness) -> Term<'t>) -> Term<'t> {
    let promised = [(Flags::NUW, Unsigned), (Flags::NSW, Signed)];
    like.terms.any(promised.into_iter().filter(|it| flags.contains(it.0)).map(|it| test(it.1)))
}

pub fn binary<'t>(op: BinaryOp, flags: Flags, a: Term<'t>, b: Term<'t>) -> Computed<'t> {
    use BinaryOp::*;
    let (result, exact) = (a.binary(op, b), flags.contains(Flags::EXACT));
    let mut poison = match op {
        Add | Sub | Mul | Shl => wraps(a, flags, |sign| overflows(op, a, b, sign)),
        UDiv if exact => !a.binary(URem, b).is_zero(),
        SDiv if exact => !a.binary(SRem, b).is_zero(),
        LShr | AShr if exact => !result.binary(Shl, b).equals(a),
        Or if flags.contains(Flags::DISJOINT) => !(a & b).is_zero(),
        _ => a.terms.bool(false),
    };
    if matches!(op, Shl | LShr | AShr) {
        poison = poison | shifts_too_far(b);
    }
    (result, poison)
}

fn shifts_too_far(amount: Term<'_>) -> Term<'_> {
    amount.like(amount.width() - 1).below(amount)
}

pub fn overflows<'t>(op: BinaryOp, a: Term<'t>, b: Term<'t>, sign: Signedness) -> Term<'t> {
    use BinaryOp::*;
    let is_swapped = op.is_commutative() && a.constant().is_some();
    let (a, b) = if is_swapped { (b, a) } else { (a, b) };
    let (result, width) = (a.binary(op, b), a.width());
    match (op, sign) {
        (Add | Sub, _) if b.is_false() => a.terms.bool(false),
        _ if always_fits(op, a, b, sign) => a.terms.bool(false),
        (Add, Unsigned) => result.below(a),
        (Sub, Unsigned) => a.below(b),
        (Add, Signed) => !(a.sign_bit() ^ b.sign_bit()) & (a.sign_bit() ^ result.sign_bit()),
        (Sub, Signed) => (a.sign_bit() ^ b.sign_bit()) & (a.sign_bit() ^ result.sign_bit()),
        (Shl, Unsigned) => !result.binary(LShr, b).equals(a),
        (Shl, Signed) => !result.binary(AShr, b).equals(a),
        // Two comparisons cost a solver far less than a product of twice the width.
        _ if let Some((least, most)) = b.constant().and_then(|it| safe_factors(&it, sign)) => {
            a.less(a.terms.int(least), sign) | a.terms.int(most).less(a, sign)
        }
        _ => !fits(a.resize(2 * width, sign) * b.resize(2 * width, sign), width, sign),
    }
}

/// The least and the most that a positive constant can be multiplied by.
fn safe_factors(factor: &Int, sign: Signedness) -> Option<(Int, Int)> {
    if factor.is_negative() {
        return None;
    }
    let share = |limit: Int| Some(limit.div_rem(factor, sign)?.0);
    let width = factor.width();
    share(Int::min(width, sign)).zip(share(Int::max(width, sign)))
}

/// Whether truncation to `width` keeps the value.
pub fn fits(value: Term<'_>, width: u32, sign: Signedness) -> Term<'_> {
    value.resize(width, sign).resize(value.width(), sign).equals(value)
}

pub fn division_is_undefined<'t>(op: BinaryOp, a: Lane<'t>, b: Lane<'t>) -> Term<'t> {
    let (terms, width) = (a.bits.terms, a.bits.width());
    let may_be_least = a.poison | a.bits.equals(terms.int(Int::min(width, Signed)));
    let is_signed = terms.bool(matches!(op, BinaryOp::SDiv | BinaryOp::SRem));
    b.poison | b.bits.is_zero() | (is_signed & may_be_least & (!b.bits).is_zero())
}

pub fn cast(op: CastOp, flags: Flags, a: Term<'_>, width: u32) -> Computed<'_> {
    let negative = a.terms.bool(flags.contains(Flags::NNEG)) & a.sign_bit();
    let result = a.resize(width, if op == CastOp::SExt { Signed } else { Unsigned });
    (result, negative | wraps(a, flags, |sign| !fits(a, width, sign)))
}

/// The operation that an `llvm.*.with.overflow` checks.
pub fn checked_operation(intrinsic: Intrinsic) -> Option<(BinaryOp, Signedness)> {
    use {BinaryOp::*, Intrinsic::*};
    Some(match intrinsic {
        SaddWithOverflow => (Add, Signed),
        UaddWithOverflow => (Add, Unsigned),
        SsubWithOverflow => (Sub, Signed),
        UsubWithOverflow => (Sub, Unsigned),
        SmulWithOverflow => (Mul, Signed),
        UmulWithOverflow => (Mul, Unsigned),
        _ => return None,
    })
}

/// One lane of an intrinsic whose result is `width` wide, or one step of a reduction.
pub fn intrinsic<'t>(intrinsic: Intrinsic, args: &[Term<'t>], width: u32) -> Option<Computed<'t>> {
    use {BinaryOp::*, Intrinsic::*};
    let terms = args.first()?.terms;
    let bits = match (intrinsic, args) {
        (Abs, &[a, least_is_poison]) => {
            let is_least = a.equals(terms.int(Int::min(width, Signed)));
            return Some((a.sign_bit().if_else(a.like(0u8) - a, a), least_is_poison & is_least));
        }
        (Ctlz | Cttz, &[a, zero_is_poison]) => {
            let bit = |run| a.extract(if intrinsic == Cttz { run } else { width - 1 - run }, 1);
            let runs = (0..width).rev();
            let count = runs.fold(a.like(width), |rest, run| bit(run).if_else(a.like(run), rest));
            return Some((count, zero_is_poison & a.is_zero()));
        }
        (SshlSat, &[a, b]) => return Some((saturated(Shl, a, b, Signed), shifts_too_far(b))),
        (UshlSat, &[a, b]) => return Some((saturated(Shl, a, b, Unsigned), shifts_too_far(b))),
        (SaddSat, &[a, b]) => saturated(Add, a, b, Signed),
        (UaddSat, &[a, b]) => saturated(Add, a, b, Unsigned),
        (SsubSat, &[a, b]) => saturated(Sub, a, b, Signed),
        (UsubSat, &[a, b]) => saturated(Sub, a, b, Unsigned),
        (Smax | VectorReduceSmax, &[a, b]) => a.less(b, Signed).if_else(b, a),
        (Smin | VectorReduceSmin, &[a, b]) => a.less(b, Signed).if_else(a, b),
        (Umax | VectorReduceUmax, &[a, b]) => a.below(b).if_else(b, a),
        (Umin | VectorReduceUmin, &[a, b]) => a.below(b).if_else(a, b),
        (VectorReduceAdd, &[a, b]) => a + b,
        (VectorReduceMul, &[a, b]) => a * b,
        (VectorReduceAnd, &[a, b]) => a & b,
        (VectorReduceOr, &[a, b]) => a | b,
        (VectorReduceXor, &[a, b]) => a ^ b,
        (Scmp | Ucmp, &[a, b]) => {
            let sign = if intrinsic == Scmp { Signed } else { Unsigned };
            b.less(a, sign).resize(width, Unsigned) - a.less(b, sign).resize(width, Unsigned)
        }
        (Ctpop, &[a]) => {
            let ones = (0..width).map(|at| a.extract(at, 1).resize(width.ilog2() + 1, Unsigned));
            ones.reduce(|sum, one| sum + one)?.resize(width, Unsigned)
        }
        (Bswap, &[a]) => reversed(a, 8)?,
        (Bitreverse, &[a]) => reversed(a, 1)?,
        (Fshl | Fshr, &[a, b, amount]) => {
            let amount = amount.binary(URem, amount.like(width)).resize(2 * width, Unsigned);
            let (op, low) = if intrinsic == Fshl { (Shl, width) } else { (LShr, 0) };
            a.concat(b).binary(op, amount).extract(low, width)
        }
        (Expect | ExpectWithProbability, &[a, ..]) => a,
        _ => return None,
    };
    if bits.width() == width { Some((bits, terms.bool(false))) } else { None }
}

pub fn saturated<'t>(op: BinaryOp, a: Term<'t>, b: Term<'t>, sign: Signedness) -> Term<'t> {
    let goes_down = if sign == Signed { a.sign_bit() } else { a.terms.bool(op == BinaryOp::Sub) };
    let [least, most] = [Int::min, Int::max].map(|limit| a.terms.int(limit(a.width(), sign)));
    overflows(op, a, b, sign).if_else(goes_down.if_else(least, most), a.binary(op, b))
}

fn reversed(value: Term<'_>, unit: u32) -> Option<Term<'_>> {
    (0..value.width() / unit).map(|at| value.extract(at * unit, unit)).reduce(Term::concat)
}
