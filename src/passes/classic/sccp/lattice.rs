//! What is known of a value, and how that follows from what is known of its operands.

use std::fmt;

use crate::ir::{BinaryOp, Const, FloatPredicate, Inst, Int, Op, Type, Value};
use crate::passes::fold::{Folder, is_poison, is_undef, is_well_defined};

/// The lattice of SCCP, from the top down. A value only ever moves down, which is why the pass
/// ends.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Lattice {
    /// No run that computes it has been found yet.
    #[default]
    Unknown,
    /// On every run it is this, or else an undef or poison for which this will do.
    Constant(Const),
    Overdefined,
}

use Lattice::{Constant, Overdefined, Unknown};

impl Lattice {
    /// What is known of a value that may be either.
    pub fn meet(self, other: Lattice) -> Lattice {
        match (self, other) {
            (Unknown, it) | (it, Unknown) => it,
            (Constant(a), Constant(b)) if stands_for(a, b) => self,
            (Constant(a), Constant(b)) if stands_for(b, a) => other,
            _ => Overdefined,
        }
    }

    pub fn constant(self) -> Option<Const> {
        if let Constant(constant) = self { Some(constant) } else { None }
    }
}

/// Undef may be any value, but not poison.
fn stands_for(value: Const, other: Const) -> bool {
    value == other
        || is_poison(other) && is_undef(value)
        || (is_poison(other) || is_undef(other)) && is_well_defined(value)
}

/// What is known of the result of anything but a phi.
pub fn transfer(folder: Folder, inst: &Inst, known: impl Fn(Value) -> Lattice) -> Lattice {
    if let (Op::Select, &[condition, yes, no]) = (inst.op, &inst.operands[..]) {
        return match known(condition) {
            Unknown => Unknown,
            Constant(it) if let Some(bit) = it.as_int() => {
                known(if bit.is_zero() { no } else { yes })
            }
            _ => known(yes).meet(known(no)),
        };
    }
    let operands = || inst.operands.iter().map(|&operand| known(operand));
    if let Some(result) = operands().filter_map(Lattice::constant).find(|&it| absorbs(inst.op, it))
    {
        return Constant(result);
    }
    if operands().any(|it| it == Overdefined) {
        return Overdefined;
    }
    let Some(operands) = operands().map(|it| it.constant().map(Value::from)).collect() else {
        return Unknown;
    };
    let folded = folder.fold(&Inst { operands, ..Inst::new(inst.op, inst.ty, []) });
    folded.filter(|&result| !is_a_choice(folder, inst, result)).map_or(Overdefined, Constant)
}

/// Whether `operand` is the result whatever the other one is, as 0 is of a multiplication.
fn absorbs(op: Op, operand: Const) -> bool {
    match op {
        Op::Binary(BinaryOp::And | BinaryOp::Mul) => operand.is_zero(),
        Op::Binary(BinaryOp::Or) => {
            operand.uniform().and_then(Const::as_int).is_some_and(Int::is_all_ones)
        }
        _ => false,
    }
}

/// Whether a run may pick another result, as it may for `freeze`, a NaN or fast math. Its users
/// have to agree on the pick, but are replaced one at a time, so none can count on this one.
fn is_a_choice(folder: Folder, inst: &Inst, result: Const) -> bool {
    let is_number = |it: Const| {
        let is_ordered = folder.apply(Op::FCmp(FloatPredicate::Ord), Type::I1, &[it, it]);
        is_ordered.and_then(Const::as_int).is_some_and(Int::is_all_ones)
    };
    let is_exact = || {
        inst.flags.is_empty() && inst.callee().is_none() && result.uniform().is_some_and(is_number)
    };
    inst.op == Op::Freeze || inst.ty.float_kind().is_some() && !is_exact()
}

impl fmt::Display for Lattice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Unknown => f.write_str("unknown"),
            Constant(constant) => write!(f, "constant {constant}"),
            Overdefined => f.write_str("overdefined"),
        }
    }
}
