//! What a rule's variables and expressions stand for.

use std::cmp::Ordering;
use std::fmt;

use super::range::Range;
use crate::ir::Signedness::{self, Signed};
use crate::ir::{
    Const, ConstKind, Float, FloatKind, FloatPredicate, Function, Int, IntPredicate, Op, Type,
    Value,
};

/// The predicate of either kind of comparison.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Predicate {
    Int(IntPredicate),
    Float(FloatPredicate),
}

impl Predicate {
    pub fn of(op: Op) -> Option<Predicate> {
        match op {
            Op::ICmp(predicate) => Some(Predicate::Int(predicate)),
            Op::FCmp(predicate) => Some(Predicate::Float(predicate)),
            _ => None,
        }
    }

    pub fn op(self) -> Op {
        match self {
            Predicate::Int(it) => Op::ICmp(it),
            Predicate::Float(it) => Op::FCmp(it),
        }
    }

    pub fn swapped(self) -> Predicate {
        match self {
            Predicate::Int(it) => Predicate::Int(it.swapped()),
            Predicate::Float(it) => Predicate::Float(it.swapped()),
        }
    }

    /// A bit for each outcome that it accepts: 1 for equal, 2 greater, 4 less and 8 unordered.
    pub fn outcomes(self) -> u8 {
        match self {
            Predicate::Int(it) => [1, 6, 2, 3, 4, 5, 2, 3, 4, 5][it as usize],
            Predicate::Float(it) => it as u8,
        }
    }

    /// The predicate with these outcomes, in the order that both this one and `other` go by.
    pub fn with_outcomes(self, other: Predicate, outcomes: u8) -> Option<Predicate> {
        use IntPredicate::*;
        let (Predicate::Int(a), Predicate::Int(b)) = (self, other) else {
            return Some(Predicate::Float(FloatPredicate::from_bits(outcomes.into())));
        };
        let sign = a.signedness().or(b.signedness()).unwrap_or(Signed);
        let predicate = [Eq, Ugt, Uge, Ult, Ule, Ne].get(usize::from(outcomes).checked_sub(1)?)?;
        if !b.signedness().is_none_or(|it| it == sign) {
            return None;
        }
        Some(Predicate::Int(predicate.with_signedness(sign)))
    }

    pub fn inverse(self) -> Predicate {
        match self {
            Predicate::Int(it) => Predicate::Int(it.inverse()),
            Predicate::Float(it) => Predicate::Float(it.inverse()),
        }
    }
}

impl fmt::Display for Predicate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Predicate::Int(it) => it.fmt(f),
            Predicate::Float(it) => it.fmt(f),
        }
    }
}

/// A constant that takes its type from where it stands.
#[derive(Clone, Copy)]
pub enum Literal {
    Number(i128),
    Float(f64),
    Bool(bool),
    SignedMin,
    SignedMax,
    Undef,
    Poison,
}

impl Literal {
    /// A number has to fit the width, signed or unsigned: `2` is no `i1`.
    pub fn int(self, width: u32) -> Option<Int> {
        match self {
            Literal::Number(number) => {
                let fits =
                    number.unbounded_shr(width) == 0 || number.unbounded_shr(width - 1) == -1;
                if fits { Some(Int::signed(width, number)) } else { None }
            }
            Literal::Bool(value) => {
                if width == 1 {
                    Some(Int::bool(value))
                } else {
                    None
                }
            }
            Literal::SignedMin => Some(Int::min(width, Signed)),
            Literal::SignedMax => Some(Int::max(width, Signed)),
            Literal::Float(_) | Literal::Undef | Literal::Poison => None,
        }
    }

    fn float(self, kind: FloatKind) -> Option<Float> {
        let Literal::Float(value) = self else { return None };
        Float::from_double(kind, value.to_bits())
    }

    pub fn is(self, lane: Const) -> bool {
        match (&lane.kind, self) {
            (ConstKind::Int(value), _) => self.int(value.width()).as_ref() == Some(value),
            (ConstKind::Float(value), _) => self.float(value.kind) == Some(*value),
            (ConstKind::Zero, Literal::Number(0)) => lane.ty.is_pointer(),
            (ConstKind::Undef, Literal::Undef) | (ConstKind::Poison, Literal::Poison) => true,
            _ => false,
        }
    }

    pub fn at(self, ty: Type) -> Option<Const> {
        match self {
            Literal::Undef => Some(Const::undef(ty)),
            Literal::Poison => Some(Const::poison(ty)),
            Literal::Number(0) if ty.is_pointer() => Some(Const::zero(ty)),
            Literal::Float(_) => self.float(ty.float_kind()?).map(Const::float),
            _ => self.int(ty.int_width()?).map(Const::int),
        }
    }
}

/// What a slot holds. A constant variable holds one lane, and a type variable a lane's type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bound {
    Value(Value),
    Lane(Const),
    Predicate(Predicate),
    Type(Type),
}

/// The value of an expression. The outcome of a test is an `i1`.
#[derive(Clone)]
pub enum ExprValue {
    Value(Value),
    Int(Int),
    Float(Float),
    Literal(Literal),
    Predicate(Predicate),
    Type(Type),
    Range(Box<Range>),
}

impl ExprValue {
    pub fn of(bound: Bound) -> ExprValue {
        match bound {
            Bound::Value(value) => ExprValue::Value(value),
            Bound::Lane(lane) => match &lane.kind {
                ConstKind::Int(value) => ExprValue::Int(value.clone()),
                ConstKind::Float(value) => ExprValue::Float(*value),
                _ => ExprValue::Value(lane.into()),
            },
            Bound::Predicate(predicate) => ExprValue::Predicate(predicate),
            Bound::Type(ty) => ExprValue::Type(ty),
        }
    }

    pub fn number(number: impl Into<i128>) -> ExprValue {
        ExprValue::Literal(Literal::Number(number.into()))
    }

    pub fn truth(holds: bool) -> ExprValue {
        ExprValue::Int(Int::bool(holds))
    }

    pub fn is_true(&self) -> bool {
        matches!(self, ExprValue::Literal(Literal::Bool(true)))
            || self.int().is_some_and(Int::is_one)
    }

    pub fn int(&self) -> Option<&Int> {
        if let ExprValue::Int(value) = self { Some(value) } else { None }
    }

    pub fn float(&self) -> Option<Float> {
        if let ExprValue::Float(value) = self { Some(*value) } else { None }
    }

    pub fn as_number(&self) -> Option<i128> {
        if let ExprValue::Literal(Literal::Number(number)) = self { Some(*number) } else { None }
    }

    /// A number of bits.
    pub fn count(&self) -> Option<u32> {
        self.as_number().or_else(|| self.int()?.to_u64().map(i128::from))?.try_into().ok()
    }

    pub fn predicate(&self) -> Option<Predicate> {
        if let ExprValue::Predicate(predicate) = self { Some(*predicate) } else { None }
    }

    pub fn range(&self) -> Option<&Range> {
        if let ExprValue::Range(range) = self { Some(range) } else { None }
    }

    pub fn int_predicate(&self) -> Option<IntPredicate> {
        if let Predicate::Int(predicate) = self.predicate()? { Some(predicate) } else { None }
    }

    /// The type of one lane, which a literal does not have.
    pub fn lane_type(&self, function: &Function) -> Option<Type> {
        match self {
            ExprValue::Value(value) => Some(function.type_of(*value).scalar()),
            ExprValue::Int(value) => Some(Type::int(value.width())),
            ExprValue::Float(value) => Some(Const::float(*value).ty),
            ExprValue::Type(ty) => Some(*ty),
            ExprValue::Literal(_) | ExprValue::Predicate(_) | ExprValue::Range(_) => None,
        }
    }

    /// Two integers of one width. A literal takes the width of the other.
    pub fn pair(&self, other: &ExprValue) -> Option<(Int, Int)> {
        let width = self.int().or(other.int())?.width();
        let sized = |expr_value: &ExprValue| match expr_value {
            ExprValue::Literal(literal) => literal.int(width),
            _ => expr_value.int().filter(|it| it.width() == width).cloned(),
        };
        Some((sized(self)?, sized(other)?))
    }

    pub fn compare(&self, other: &ExprValue, sign: Signedness) -> Option<Ordering> {
        match (self.as_number(), other.as_number()) {
            (Some(a), Some(b)) => Some(a.cmp(&b)),
            _ => self.pair(other).map(|(a, b)| a.compare(&b, sign)),
        }
    }

    /// This value as an operand of type `ty`, if it can be one.
    pub fn operand(&self, ty: Type, function: &Function) -> Option<Value> {
        let lane = match self {
            ExprValue::Value(value) => {
                return if function.type_of(*value) == ty { Some(*value) } else { None };
            }
            ExprValue::Int(value) => Const::int(value.clone()),
            ExprValue::Float(value) => Const::float(*value),
            ExprValue::Literal(literal) => literal.at(ty.scalar())?,
            ExprValue::Predicate(_) | ExprValue::Type(_) | ExprValue::Range(_) => return None,
        };
        if lane.ty == ty.scalar() { Some(Const::splat(ty, lane).into()) } else { None }
    }

    pub fn show(&self, function: &Function) -> impl fmt::Display {
        fmt::from_fn(move |f| match self {
            ExprValue::Value(value) => write!(f, "{}", function.show(*value)),
            ExprValue::Int(value) => write!(f, "{value}"),
            ExprValue::Float(value) => write!(f, "{}", value.spelled(function.header().dialect)),
            ExprValue::Predicate(predicate) => write!(f, "{predicate}"),
            ExprValue::Range(range) => write!(f, "{range}"),
            ExprValue::Type(ty) => write!(f, "{ty}"),
            ExprValue::Literal(Literal::Number(number)) => write!(f, "{number}"),
            ExprValue::Literal(Literal::Float(number)) => write!(f, "{number:?}"),
            ExprValue::Literal(Literal::Bool(value)) => write!(f, "{value}"),
            ExprValue::Literal(Literal::SignedMin) => f.write_str("SMIN"),
            ExprValue::Literal(Literal::SignedMax) => f.write_str("SMAX"),
            ExprValue::Literal(Literal::Undef) => f.write_str("undef"),
            ExprValue::Literal(Literal::Poison) => f.write_str("poison"),
        })
    }
}
