//! The operators and functions of guards and constant expressions. A new one is a new row.

use std::cmp::Ordering;

use super::super::bits::invert::is_free_to_invert;
use super::Matcher;
use super::expr_value::{ExprValue, Predicate};
use super::range::Range;
use crate::analysis::bits::Bits;
use crate::body::Var;
use crate::ir::BinaryOp;
use crate::ir::Signedness::{self, Signed, Unsigned};
use crate::ir::{Flags, Float, FloatKind, Int, Value};

/// What an expression is. The parser checks this, so that a misuse gets a located error.
#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Sort {
    #[strum(serialize = "a value")]
    Value,
    #[strum(serialize = "a constant")]
    Constant,
    #[strum(serialize = "a test")]
    Test,
    #[strum(serialize = "a predicate")]
    Predicate,
    #[strum(serialize = "a type")]
    Type,
    #[strum(serialize = "a range")]
    Range,
}

impl Sort {
    /// A test is an `i1` constant, and whatever has a type can stand for that type.
    pub fn serves_as(self, wanted: Sort) -> bool {
        match wanted {
            Sort::Value => matches!(self, Sort::Value | Sort::Constant | Sort::Test),
            Sort::Type => matches!(self, Sort::Type | Sort::Value | Sort::Constant),
            Sort::Constant => matches!(self, Sort::Constant | Sort::Test),
            _ => self == wanted,
        }
    }
}

/// An operator or a function that a rule may use.
pub struct Builtin {
    pub name: &'static str,
    pub params: &'static [Sort],
    pub result: Sort,
    /// `None` where it has no value, and then the rule does not apply.
    pub eval: fn(&Matcher, &[ExprValue]) -> Option<ExprValue>,
}

pub fn find(name: &str) -> Option<&'static Builtin> {
    BUILTINS.iter().find(|builtin| builtin.name == name)
}

/// The function that `name` is most likely a misspelling of.
pub fn nearest(name: &str) -> Option<&'static str> {
    // LLVM and Alive write `isPowerOf2` for `is_power_of_two`.
    let bare = |name: &str| name.replace('_', "").to_lowercase();
    let likeness =
        |it: &Builtin| strsim::normalized_damerau_levenshtein(&bare(name), &bare(it.name));
    // A name may also be cut short, as `power_of_two` is.
    let is_near = |it: &&Builtin| likeness(it) > 0.6 || name.len() > 4 && it.name.contains(name);
    let nearest =
        BUILTINS.iter().filter(is_near).max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    nearest.map(|it| it.name)
}

macro_rules! builtins {
    ($($name:literal ($($arg:ident: $sort:ident),*) $(in $matcher:ident)? -> $result:ident = $body:expr;)*) => {
        &[$(Builtin {
            name: $name,
            params: &[$(Sort::$sort),*],
            result: Sort::$result,
            eval: |_matcher, args| {
                let [$($arg),*] = args else { return None };
                $(let $matcher = _matcher;)?
                Some($body.into())
            },
        }),*]
    };
}

static BUILTINS: &[Builtin] = builtins! {
    "+"(a: Constant, b: Constant) -> Constant = arithmetic(a, b, i128::checked_add, |a, b| a + b)?;
    "-"(a: Constant, b: Constant) -> Constant = arithmetic(a, b, i128::checked_sub, |a, b| a - b)?;
    "*"(a: Constant, b: Constant) -> Constant = arithmetic(a, b, i128::checked_mul, |a, b| a * b)?;
    "&"(a: Constant, b: Constant) -> Constant = arithmetic(a, b, |a, b| Some(a & b), |a, b| a & b)?;
    "|"(a: Constant, b: Constant) -> Constant = arithmetic(a, b, |a, b| Some(a | b), |a, b| a | b)?;
    "^"(a: Constant, b: Constant) -> Constant = arithmetic(a, b, |a, b| Some(a ^ b), |a, b| a ^ b)?;
    "<<"(a: Constant, b: Constant) -> Constant = shift(a, b, Int::shl)?;
    "u>>"(a: Constant, b: Constant) -> Constant = shift(a, b, Int::lshr)?;
    "s>>"(a: Constant, b: Constant) -> Constant = shift(a, b, Int::ashr)?;
    "~"(a: Constant) -> Constant = !a.int()?;
    "negate"(a: Constant) -> Constant = match a {
        ExprValue::Float(value) => ExprValue::Float(value.negated()),
        _ => arithmetic(&ExprValue::number(0), a, i128::checked_sub, |a, b| a - b)?,
    };

    "=="(a: Constant, b: Constant) -> Test = a.compare(b, Unsigned)?.is_eq();
    "!="(a: Constant, b: Constant) -> Test = a.compare(b, Unsigned)?.is_ne();
    "u<"(a: Constant, b: Constant) -> Test = a.compare(b, Unsigned)?.is_lt();
    "u>"(a: Constant, b: Constant) -> Test = a.compare(b, Unsigned)?.is_gt();
    "u>="(a: Constant, b: Constant) -> Test = a.compare(b, Unsigned)?.is_ge();
    "u<="(a: Constant, b: Constant) -> Test = a.compare(b, Unsigned)?.is_le();
    "s<"(a: Constant, b: Constant) -> Test = a.compare(b, Signed)?.is_lt();
    "s>"(a: Constant, b: Constant) -> Test = a.compare(b, Signed)?.is_gt();
    "s>="(a: Constant, b: Constant) -> Test = a.compare(b, Signed)?.is_ge();
    "s<="(a: Constant, b: Constant) -> Test = a.compare(b, Signed)?.is_le();
    "!"(a: Test) -> Test = !a.is_true();
    "&&"(a: Test, b: Test) -> Test = a.is_true() && b.is_true();
    "||"(a: Test, b: Test) -> Test = a.is_true() || b.is_true();

    "is_power_of_two"(c: Constant) -> Test = c.int()?.is_power_of_two();
    "log2"(c: Constant) -> Constant = {
        let value = c.int().filter(|value| value.is_power_of_two())?;
        Int::new(value.width(), value.trailing_zeros().into())
    };
    "is_mask"(c: Constant) -> Test = c.int()?.count_ones() + c.int()?.leading_zeros() == c.int()?.width();
    "leading_zeros"(c: Constant) -> Constant = Int::new(c.int()?.width(), c.int()?.leading_zeros().into());
    "trailing_zeros"(c: Constant) -> Constant = Int::new(c.int()?.width(), c.int()?.trailing_zeros().into());
    "umin"(a: Constant, b: Constant) -> Constant = a.pair(b).map(|(a, b)| if a.compare(&b, Unsigned).is_lt() { a } else { b })?;
    "udiv"(a: Constant, b: Constant) -> Constant = divide(a, b, Unsigned)?.0;
    "urem"(a: Constant, b: Constant) -> Constant = divide(a, b, Unsigned)?.1;
    "sdiv"(a: Constant, b: Constant) -> Constant = divide(a, b, Signed)?.0;
    "srem"(a: Constant, b: Constant) -> Constant = divide(a, b, Signed)?.1;
    "unsigned_add_overflows"(a: Constant, b: Constant) -> Test = overflows(a, b, Int::add_overflows, Unsigned)?;
    "signed_add_overflows"(a: Constant, b: Constant) -> Test = overflows(a, b, Int::add_overflows, Signed)?;
    "signed_sub_overflows"(a: Constant, b: Constant) -> Test = overflows(a, b, Int::sub_overflows, Signed)?;
    "signed_mul_overflows"(a: Constant, b: Constant) -> Test = overflows(a, b, Int::mul_overflows, Signed)?;
    "unsigned_mul_overflows"(a: Constant, b: Constant) -> Test = overflows(a, b, Int::mul_overflows, Unsigned)?;

    "width"(t: Type) in matcher -> Constant = ExprValue::number(width(t, matcher)?);
    "is_integer"(t: Type) in matcher -> Test = width(t, matcher).is_some();
    "same_type"(a: Type, b: Type) in matcher -> Test =
        a.lane_type(matcher.function())? == b.lane_type(matcher.function())?;
    "low_bits"(count: Constant, t: Type) in matcher -> Constant = Int::low_bits(width(t, matcher)?, count.count()?);
    "zero_resize"(c: Constant, t: Type) in matcher -> Constant = c.int()?.resize(width(t, matcher)?, Unsigned);
    "sign_resize"(c: Constant, t: Type) in matcher -> Constant = c.int()?.resize(width(t, matcher)?, Signed);
    "fits_unsigned"(c: Constant, t: Type) in matcher -> Test = fits(c.int()?, width(t, matcher)?, Unsigned);
    "fits_signed"(c: Constant, t: Type) in matcher -> Test = fits(c.int()?, width(t, matcher)?, Signed);
    "is_constant"(x: Value) -> Test = !matches!(x, ExprValue::Value(value) if value.constant().is_none());

    "same_value"(x: Value, y: Value) in m -> Test = m.ask_of_pair(x, y, |_, x, y| x == y)?;
    "is_vector"(t: Type) in m -> Test = matches!(t, ExprValue::Value(it) if m.function().type_of(*it).is_vector());
    "is_byte"(t: Type) in m -> Test = t.lane_type(m.function())?.byte_width().is_some();
    "has_nsz"(x: Value) in m -> Test =
        matches!(x, ExprValue::Value(it) if m.function().def(*it).is_some_and(|it| it.flags.contains(Flags::NSZ)));
    "is_native"(t: Type) in m -> Test = m.module.layout.native_widths.contains(&width(t, m)?);

    "is_nan"(c: Constant) -> Test = c.float().and_then(beyond_infinity)?.is_gt();
    "is_plus_infinity"(c: Constant) -> Test = c.float()? == infinity(c.float()?)?;
    "has_sign"(c: Constant) -> Test = c.float()?.bits > c.float()?.negated().bits;
    "reciprocal"(c: Constant) -> Constant = ExprValue::Float(c.float()?.exact_reciprocal()?);
    "float_width"(t: Type) in m -> Constant =
        ExprValue::number(t.lane_type(m.function())?.float_kind().map(FloatKind::width).filter(|&it| it <= 64)?);
    "same_float"(a: Constant, b: Constant) in m -> Test = {
        let ty = a.lane_type(m.function())?;
        a.operand(ty, m.function())? == b.operand(ty, m.function())?
    };

    "region"(p: Predicate, c: Constant) -> Range = Range::region(p.int_predicate()?, c.int()?);
    "between"(a: Constant, b: Constant) -> Range = a.pair(b).map(|(a, b)| Range::between(a, &b))?;
    "minus"(r: Range, c: Constant) -> Range = r.range()?.minus(c.int()?)?;
    "outside"(r: Range) -> Range = r.range()?.outside();
    "both"(a: Range, b: Range) -> Range = a.range()?.both(b.range()?)?;
    "either"(a: Range, b: Range) -> Range = a.range()?.either(b.range()?)?;
    "is_within"(a: Range, b: Range) -> Test = a.range()?.is_within(b.range()?);
    "unsigned_dividends"(a: Constant, b: Constant) -> Range = a.pair(b).and_then(|(a, b)| Range::dividends(&a, &b, Unsigned))?;
    "signed_dividends"(a: Constant, b: Constant) -> Range = a.pair(b).and_then(|(a, b)| Range::dividends(&a, &b, Signed))?;
    "first"(r: Range) -> Constant = r.range()?.first().clone();
    "last"(r: Range) -> Constant = r.range()?.last();
    "predicate"(r: Range) -> Predicate = ExprValue::Predicate(Predicate::Int(r.range()?.test().0));
    "offset"(r: Range) -> Constant = r.range()?.test().1;
    "bound"(r: Range) -> Constant = r.range()?.test().2;

    "one_use"(x: Value) in matcher -> Test =
        matches!(x, &ExprValue::Value(Value::Inst(inst)) if matcher.cx.users(Var::Result(inst)).len() == 1);
    "outcomes"(p: Predicate) -> Constant = ExprValue::number(p.predicate()?.outcomes());
    "accepting"(outcomes: Constant, p: Predicate, q: Predicate) -> Predicate =
        ExprValue::Predicate(p.predicate()?.with_outcomes(q.predicate()?, outcomes.count()?.try_into().ok()?)?);
    "signed"(p: Predicate) -> Predicate =
        ExprValue::Predicate(Predicate::Int(p.int_predicate()?.with_signedness(Signed)));
    "is"(p: Predicate, q: Predicate) -> Test = p.predicate()? == q.predicate()?;
    "inverse"(p: Predicate) -> Predicate = ExprValue::Predicate(p.predicate()?.inverse());
    "swapped"(p: Predicate) -> Predicate = ExprValue::Predicate(p.predicate()?.swapped());
    "unsigned"(p: Predicate) -> Predicate =
        ExprValue::Predicate(Predicate::Int(p.int_predicate()?.with_signedness(Unsigned)));
    "is_equality"(p: Predicate) -> Test = p.int_predicate()?.signedness().is_none();
    "is_signed"(p: Predicate) -> Test = p.int_predicate()?.signedness() == Some(Signed);
    "is_unsigned"(p: Predicate) -> Test = p.int_predicate()?.signedness() == Some(Unsigned);
    "is_less"(p: Predicate) -> Test = p.predicate()?.outcomes() & 6 == 4;
    "is_greater"(p: Predicate) -> Test = p.predicate()?.outcomes() & 6 == 2;
    "other_strictness"(p: Predicate) -> Predicate =
        ExprValue::Predicate(p.predicate().and_then(|p| p.with_outcomes(p, p.outcomes() ^ 1))?);
    "other_signedness"(p: Predicate) -> Predicate = {
        let sign = if p.int_predicate()?.signedness()? == Signed { Unsigned } else { Signed };
        ExprValue::Predicate(Predicate::Int(p.int_predicate()?.with_signedness(sign)))
    };
    "holds_when_equal"(p: Predicate) -> Test = p.int_predicate()?.accepts(Ordering::Equal);
    "holds"(p: Predicate, a: Constant, b: Constant) -> Test = {
        let predicate = p.int_predicate()?;
        predicate.accepts(a.compare(b, predicate.signedness().unwrap_or(Unsigned))?)
    };

    "is_non_negative"(x: Value) in m -> Test = m.known(x)?.is_non_negative();
    "is_negative"(x: Value) in m -> Test = m.known(x)?.is_negative();
    "known_zeros"(x: Value) in m -> Constant = m.known(x).map(|it| Int::new(it.width, it.zero))?;
    "known_ones"(x: Value) in m -> Constant = m.known(x).map(|it| Int::new(it.width, it.one))?;
    "masked_zero"(x: Value, mask: Constant) in m -> Test = m.is_masked_zero(x, mask)?;
    "sign_bits"(x: Value) in m -> Constant = ExprValue::number(m.ask(x, Bits::sign_bits)?);
    "is_non_zero"(x: Value) in m -> Test = m.ask(x, Bits::is_non_zero)?;
    "has_one_bit"(x: Value) in m -> Test = m.ask(x, |bits, x| bits.is_power_of_two(x, false))?;
    "has_at_most_one_bit"(x: Value) in m -> Test = m.ask(x, |bits, x| bits.is_power_of_two(x, true))?;
    "is_well_defined"(x: Value) in m -> Test = m.ask(x, Bits::is_well_defined)?;
    "implies_poison"(x: Value, y: Value) in m -> Test = match y {
        &ExprValue::Value(y) => m.ask(x, |bits, x| bits.implies_poison(x, y))?,
        _ => return None,
    };
    "no_common_bits"(x: Value, y: Value) in m -> Test = m.ask_of_pair(x, y, Bits::have_no_common_bits)?;
    "add_is_nuw"(x: Value, y: Value) in m -> Test = m.never_overflows(BinaryOp::Add, Unsigned, x, y)?;
    "add_is_nsw"(x: Value, y: Value) in m -> Test = m.never_overflows(BinaryOp::Add, Signed, x, y)?;
    "sub_is_nuw"(x: Value, y: Value) in m -> Test = m.never_overflows(BinaryOp::Sub, Unsigned, x, y)?;
    "sub_is_nsw"(x: Value, y: Value) in m -> Test = m.never_overflows(BinaryOp::Sub, Signed, x, y)?;
    "mul_is_nuw"(x: Value, y: Value) in m -> Test = m.never_overflows(BinaryOp::Mul, Unsigned, x, y)?;
    "mul_is_nsw"(x: Value, y: Value) in m -> Test = m.never_overflows(BinaryOp::Mul, Signed, x, y)?;
    "is_free_to_invert"(x: Value) in m -> Test = m.ask(x, |_, x| is_free_to_invert(m.cx, x))?;
};

impl From<bool> for ExprValue {
    fn from(holds: bool) -> ExprValue {
        ExprValue::truth(holds)
    }
}

impl From<Int> for ExprValue {
    fn from(value: Int) -> ExprValue {
        ExprValue::Int(value)
    }
}

impl From<Range> for ExprValue {
    fn from(range: Range) -> ExprValue {
        ExprValue::Range(Box::new(range))
    }
}

fn infinity(like: Float) -> Option<Float> {
    Float::from_double(like.kind, f64::INFINITY.to_bits())
}

/// How the bits of its magnitude compare with those of infinity.
fn beyond_infinity(value: Float) -> Option<Ordering> {
    Some(value.bits.min(value.negated().bits).cmp(&infinity(value)?.bits))
}

fn divide(a: &ExprValue, b: &ExprValue, sign: Signedness) -> Option<(Int, Int)> {
    a.pair(b).and_then(|(a, b)| a.div_rem(&b, sign))
}

/// Exact on two plain numbers, and wrapping where either operand has a width.
fn arithmetic(
    a: &ExprValue,
    b: &ExprValue,
    exact: fn(i128, i128) -> Option<i128>,
    wrapping: fn(&Int, &Int) -> Int,
) -> Option<ExprValue> {
    match (a.as_number(), b.as_number()) {
        (Some(a), Some(b)) => exact(a, b).map(ExprValue::number),
        _ => a.pair(b).map(|(a, b)| wrapping(&a, &b).into()),
    }
}

fn shift(value: &ExprValue, amount: &ExprValue, by: fn(&Int, u32) -> Int) -> Option<Int> {
    let (value, amount) = value.pair(amount)?;
    Some(by(&value, amount.to_shift()?))
}

fn overflows(
    a: &ExprValue,
    b: &ExprValue,
    test: fn(&Int, &Int, Signedness) -> bool,
    sign: Signedness,
) -> Option<bool> {
    a.pair(b).map(|(a, b)| test(&a, &b, sign))
}

fn width(of: &ExprValue, matcher: &Matcher) -> Option<u32> {
    of.int().map(Int::width).or_else(|| of.lane_type(matcher.function())?.int_width())
}

fn fits(value: &Int, width: u32, sign: Signedness) -> bool {
    value.resize(width, sign).resize(value.width(), sign) == *value
}
