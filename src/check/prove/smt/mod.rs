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
mod encoder;
mod event;
mod float;
mod integer;
mod memory;
mod operation;
mod pointer;
mod refinement;
mod script;
mod simplify;
mod term;
#[cfg(test)]
mod tests;
mod value;

use std::time::Instant;

use crate::check::Pair;
use crate::ir::Const;
use crate::toolchain::{Limits, Solver};
use decide::Decision;
use encoder::Shared;
use memory::Loads;
use refinement::Violation;
use term::Terms;

#[derive(Clone, PartialEq, Debug)]
pub enum Answer {
    /// The after side refines the before side, for all inputs.
    Proved,
    /// A suggestion, to be replayed before it is believed. There is an argument for each parameter,
    /// or `None` for a pointer or one that does not matter.
    Refuted {
        args: Vec<Option<Const>>,
    },
    Unknown(String),
}

/// On failure, why the answer is unknown.
type Encoded<T> = Result<T, String>;

/// Both functions have to pass the verifier. Sides that are plainly equal need no solver, and a
/// question of more than `max_terms` is not put to one.
pub fn prove(pair: Pair, solver: Option<&Solver>, limits: &Limits, max_terms: usize) -> Answer {
    let started = Instant::now();
    let attempt = |loads| {
        let terms = Terms::default();
        let mut shared = Shared::new(pair, &terms, loads);
        let answer = Violation::of(&mut shared).and_then(|violation| {
            Decision { shared: &shared, violation, solver, limits, max_terms, started }.answer()
        });
        (answer.unwrap_or_else(Answer::Unknown), shared.loads)
    };
    match attempt(Loads::Arbitrary) {
        (Answer::Refuted { .. }, Loads::Forwardable) => attempt(Loads::Forwarded).0,
        (answer, _) => answer,
    }
}
