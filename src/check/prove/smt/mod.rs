//! Proving that one function refines another, with an SMT solver.
//!
//! Both sides run on the same symbolic inputs, and the solver looks for one on which the before side
//! is defined and the after side does something else. What is not modelled is either matched
//! between the sides or makes the answer unknown; it is never assumed to be harmless.

mod attributes;
mod bounds;
mod call;
mod choice;
mod decide;
mod diagram;
mod encoder;
mod event;
mod float;
mod integer;
mod memory;
mod operation;
mod pointer;
mod refinement;
mod sample;
mod script;
mod simplify;
mod term;
#[cfg(test)]
mod tests;
mod value;

use std::time::Duration;

use crate::body::InstId;
use crate::check::Pair;
use crate::check::effort::Budget;
use crate::ir::{Const, Flags, Int, Op, Type};
use crate::toolchain::{Cancel, Limits, Solver};
use crate::walk::Reason;
use decide::Decision;
use encoder::Shared;
use memory::Loads;
use refinement::Violation;
use term::Terms;

/// A solver stops at its resource limit. One that has not in this time has hung.
const HANG_LIMIT: Duration = Duration::from_secs(120);

/// What the solver makes of a pair.
#[derive(Clone, PartialEq, Debug)]
pub enum Answer {
    /// The after side refines the before side, for all inputs.
    Proved,
    Refuted(Counterexample),
    /// The pair is beyond the encoding or the budget, as this sentence says.
    Unknown(String),
    /// The solver died, hung or talked nonsense.
    Failed(Reason),
}

/// A suggestion, to be replayed before it is believed.
#[derive(Clone, PartialEq, Debug)]
pub struct Counterexample {
    /// One for each parameter, or `None` for a pointer or one that does not matter.
    pub args: Vec<Option<Const>>,
    /// What loads and calls of the code before give.
    pub results: Vec<(InstId, Int)>,
    /// False if the step may rest on what the encoding leaves out and the interpreter knows, such
    /// as the contents of memory. That explains a counterexample that does not replay.
    pub is_exact: bool,
}

/// On failure, why the answer is unknown.
type Encoded<T> = Result<T, String>;

/// Both functions are in one module, and pass the verifier. Sides that are plainly equal need no
/// solver.
pub(in crate::check) fn prove(
    pair: Pair,
    solver: Option<&Solver>,
    budget: Budget,
    cancel: &Cancel,
) -> Answer {
    let limits = &Limits { time: HANG_LIMIT, ..Limits::cancelled_by(cancel) };
    let attempt = |loads| {
        let terms = Terms::default();
        let mut shared = Shared::new(pair, &terms, loads);
        let answer = match Violation::of(&mut shared) {
            Ok(violation) => {
                Decision { shared: &shared, violation, solver, limits, budget }.answer()
            }
            Err(why) => Err(Answer::Unknown(why)),
        };
        (answer.unwrap_or_else(|it| it), shared.loads)
    };
    match attempt(Loads::Arbitrary) {
        (Answer::Refuted(_), Loads::Forwardable) => attempt(Loads::Forwarded).0,
        (answer, _) => answer,
    }
}

/// Whether a slice is proved by the first and cheapest question about it.
pub(in crate::check) fn holds(
    pair: Pair,
    solver: Option<&Solver>,
    budget: Budget,
    cancel: &Cancel,
) -> bool {
    let limits = &Limits { time: HANG_LIMIT, ..Limits::cancelled_by(cancel) };
    let terms = Terms::default();
    let mut shared = Shared::new(pair, &terms, Loads::Arbitrary);
    let Ok(violation) = Violation::of(&mut shared) else { return false };
    Decision { shared: &shared, violation, solver, limits, budget }.holds_by_imitation()
}

/// The result of an operation on integer constants, if it is one that has no undefined behaviour.
pub fn fold(op: Op, flags: Flags, ty: Type, operands: &[&Int]) -> Option<Const> {
    let terms = Terms::default();
    let term = |value: &Int| terms.int(value.clone());
    let width = ty.int_width().filter(|_| !ty.is_vector())?;
    let (bits, poison) = match (op, operands) {
        (Op::Binary(op), [_, b]) if op.is_division() && (b.is_zero() || b.is_all_ones()) => {
            return None;
        }
        (Op::Binary(op), [a, b]) => integer::binary(op, flags, term(a), term(b)),
        (Op::Cast(op), [a]) => integer::cast(op, flags, term(a), width),
        (Op::ICmp(predicate), [a, b]) => operation::compare(predicate, flags, ty, term(a), term(b)),
        _ => return None,
    };
    Some(if poison.constant()?.is_one() { Const::poison(ty) } else { Const::int(bits.constant()?) })
}
