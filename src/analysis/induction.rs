//! Induction variables: integers that change by the same amount on every trip round a loop.

use std::fmt;
use std::rc::Rc;

use crate::body::{BlockId, InstId};
use crate::ir::{
    BinaryOp, CastOp, Const, Flags, Function, Int, Op, Signedness, Type, TypeKind, Value,
};

/// A recurrence with more operations than this is given up, since each is computed before the loop.
const MAX_OPERATIONS: usize = 8;

/// An expression that has one value for the whole loop, and need not be in the code yet.
#[derive(Clone)]
pub enum Invariant {
    Value(Value),
    /// A value that multiplies an induction variable.
    Factor(Value),
    Extended(CastOp, Value),
    Binary(BinaryOp, Rc<[Invariant; 2]>),
}

/// The value `start + n * step` on trip `n`, in wrapping arithmetic. It is written `{start,+,step}`.
#[derive(Clone)]
pub struct Recurrence {
    pub start: Invariant,
    pub step: Invariant,
    /// The increment of the basic variable that it comes from, which runs on every full trip.
    pub increment: InstId,
    /// `nsw` or `nuw`, where the value is poison rather than wrapped. Only a basic variable has them.
    never_wraps: Flags,
}

impl Invariant {
    pub fn number(value: Int) -> Invariant {
        Invariant::Value(Const::int(value).into())
    }

    fn as_int(&self) -> Option<&'static Int> {
        match self {
            Invariant::Value(value) | Invariant::Factor(value) => value.constant()?.as_int(),
            _ => None,
        }
    }

    /// `op` is `add`, `sub` or `mul`.
    pub fn combined(&self, op: BinaryOp, other: &Invariant) -> Invariant {
        use BinaryOp::*;
        match (self.as_int(), op, other.as_int()) {
            (Some(a), Add, Some(b)) => Invariant::number(a + b),
            (Some(a), Sub, Some(b)) => Invariant::number(a - b),
            (Some(a), Mul, Some(b)) => Invariant::number(a * b),
            (Some(a), Mul, _) if a.is_zero() => self.clone(),
            (Some(a), Mul, _) if a.is_one() => other.clone(),
            (Some(a), Add, _) if a.is_zero() => other.clone(),
            (_, Add | Sub, Some(b)) if b.is_zero() => self.clone(),
            (_, Mul, Some(b)) if b.is_one() => self.clone(),
            _ => Invariant::Binary(op, Rc::new([self.clone(), other.clone()])),
        }
    }

    fn extended(&self, sign: Signedness, width: u32) -> Option<Invariant> {
        let op = if sign == Signedness::Signed { CastOp::SExt } else { CastOp::ZExt };
        match (self, self.as_int()) {
            (_, Some(number)) => Some(Invariant::number(number.resize(width, sign))),
            (&Invariant::Value(value), _) => Some(Invariant::Extended(op, value)),
            _ => None,
        }
    }

    fn operations(&self) -> usize {
        match self {
            Invariant::Binary(_, parts) => 1 + parts[0].operations() + parts[1].operations(),
            _ => 0,
        }
    }

    pub fn show<'a>(&'a self, body: &'a Function) -> impl fmt::Display + 'a {
        fmt::from_fn(move |f| self.write(f, body, false))
    }

    fn write(&self, f: &mut fmt::Formatter, body: &Function, is_nested: bool) -> fmt::Result {
        match self {
            Invariant::Value(it) | Invariant::Factor(it) => write!(f, "{}", body.show(*it)),
            Invariant::Extended(op, it) => write!(f, "{op}({})", body.show(*it)),
            Invariant::Binary(op, parts) => {
                let (open, close) = if is_nested { ("(", ")") } else { ("", "") };
                f.write_str(open)?;
                parts[0].write(f, body, true)?;
                f.write_str(match op {
                    BinaryOp::Add => "+",
                    BinaryOp::Sub => "-",
                    _ => "*",
                })?;
                parts[1].write(f, body, true)?;
                f.write_str(close)
            }
        }
    }
}

impl Recurrence {
    pub fn new(start: Invariant, step: Invariant, increment: InstId) -> Recurrence {
        Recurrence { start, step, increment, never_wraps: Flags::empty() }
    }

    /// A basic induction variable: a phi of the header that comes from `entry` with its start, and
    /// along every back edge as itself plus or minus an invariant.
    pub fn basic(
        body: &Function,
        phi: InstId,
        entry: BlockId,
        is_invariant: impl Fn(Value) -> bool,
    ) -> Option<Recurrence> {
        let TypeKind::Int(width) = *body[phi].ty else { return None };
        let start = body[phi].incoming().find(|it| it.1 == entry)?.0;
        let mut returning = body[phi].incoming().filter(|it| it.1 != entry).map(|it| it.0);
        let increment = returning.next()?.inst()?;
        if returning.any(|it| it != increment.into()) {
            return None;
        }
        let (Op::Binary(op), &[a, b]) = (body[increment].op, &body[increment].operands[..]) else {
            return None;
        };
        let (amount, never_wraps) = match op {
            BinaryOp::Add if a == phi.into() => (b, body[increment].flags),
            BinaryOp::Add if b == phi.into() => (a, body[increment].flags),
            BinaryOp::Sub if a == phi.into() => (b, Flags::empty()),
            _ => return None,
        };
        if !is_invariant(amount) {
            return None;
        }
        let step = Invariant::number(Int::zero(width)).combined(op, &Invariant::Value(amount));
        Some(Recurrence { start: Invariant::Value(start), step, increment, never_wraps })
    }

    /// A derived induction variable: a linear function of those that are `known`, and of invariants.
    pub fn derived<'a>(
        body: &Function,
        id: InstId,
        known: impl Fn(Value) -> Option<&'a Recurrence>,
        is_invariant: impl Fn(Value) -> bool,
    ) -> Option<Recurrence> {
        use BinaryOp::*;
        let inst = &body[id];
        let TypeKind::Int(width) = *inst.ty else { return None };
        let (op, a, b) = match (inst.op, &inst.operands[..]) {
            (Op::Cast(op), &[narrow]) => return known(narrow)?.extended(op, inst.flags, inst.ty),
            (Op::Binary(Or), &[a, b]) if inst.flags.contains(Flags::DISJOINT) => (Add, a, b),
            (Op::Binary(Shl), &[a, amount]) => {
                let factor = Int::one(width).shl(amount.constant()?.as_int()?.to_shift()?);
                (Mul, a, Const::int(factor).into())
            }
            (Op::Binary(op @ (Add | Sub | Mul)), &[a, b]) => (op, a, b),
            _ => return None,
        };
        let increment = known(a).or(known(b))?.increment;
        let (start, step) = if op == Mul {
            let (variable, factor) = known(a).map_or((known(b), a), |it| (Some(it), b));
            if !is_invariant(factor) {
                return None;
            }
            let factor = Invariant::Factor(factor);
            (variable?.start.combined(Mul, &factor), variable?.step.combined(Mul, &factor))
        } else {
            // An invariant is a recurrence that stands still.
            let parts = |value| match known(value) {
                Some(it) => Some((it.start.clone(), it.step.clone())),
                None if is_invariant(value) => {
                    Some((Invariant::Value(value), Invariant::number(Int::zero(width))))
                }
                None => None,
            };
            let (a, b) = (parts(a)?, parts(b)?);
            (a.0.combined(op, &b.0), a.1.combined(op, &b.1))
        };
        if start.operations() + step.operations() > MAX_OPERATIONS {
            return None;
        }
        Some(Recurrence::new(start, step, increment))
    }

    /// A variable that never wraps takes the same steps in a wider type.
    fn extended(&self, op: CastOp, flags: Flags, ty: Type) -> Option<Recurrence> {
        let is_signed = op == CastOp::SExt || op == CastOp::ZExt && flags.contains(Flags::NNEG);
        let sign = if is_signed && self.never_wraps.contains(Flags::NSW) {
            Signedness::Signed
        } else if op == CastOp::ZExt && self.never_wraps.contains(Flags::NUW) {
            Signedness::Unsigned
        } else {
            return None;
        };
        let width = ty.int_width()?;
        let (start, step) = (self.start.extended(sign, width)?, self.step.extended(sign, width)?);
        Some(Recurrence::new(start, step, self.increment))
    }

    pub fn show<'a>(&'a self, body: &'a Function) -> impl fmt::Display + 'a {
        fmt::from_fn(move |f| write!(f, "{{{},+,{}}}", self.start.show(body), self.step.show(body)))
    }
}
