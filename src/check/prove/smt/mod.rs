//! Proving that one function refines another, with an SMT solver.
//!
//! Both sides run on the same symbolic inputs, and the solver looks for one on which the before side
//! is defined and the after side does something else. What is not modelled is either matched
//! between the sides or makes the answer unknown; it is never assumed to be harmless.
//!
//! At first loads and stores are only matched. If that gives no proof, [`memory`] gets contents.

mod access;
mod attributes;
mod bounds;
mod bytes;
mod call;
mod choice;
mod decide;
mod diagram;
mod encoder;
mod event;
mod float;
mod identity;
mod integer;
mod memory;
mod operation;
mod outcome;
mod pointer;
mod refinement;
mod sample;
mod script;
mod search;
mod shared;
mod simplify;
mod term;
#[cfg(test)]
mod tests;
mod value;
mod x86;

use crate::body::InstId;
use crate::check::Pair;
use crate::check::effort::Budget;
use crate::ir::{Const, Flags, Int, Intrinsic, Op, Type};
use crate::toolchain::{Cancel, Solver};
use crate::walk::Reason;
use decide::{Asker, Decision};
use identity::is_plain_access;
use refinement::Violation;
pub use search::Aim;
use shared::{MemoryModel, Shared};
use term::Terms;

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
    /// One for each parameter, or `None` for one that is left open.
    pub args: Vec<Option<Suggestion>>,
    /// What the loads and calls of the code before give, in the order in which they run.
    pub results: Vec<(InstId, Option<Suggestion>)>,
    /// False if the step may rest on what the encoding leaves out and the interpreter knows, such
    /// as the contents of memory. That explains a counterexample that does not replay.
    pub is_exact: bool,
}

/// One value of a counterexample.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Suggestion {
    Plain(Const),
    /// Pointers with the same `object` lead into one, which has `size` bytes.
    Pointer {
        ty: Type,
        object: u64,
        size: u64,
        offset: u64,
    },
}

/// On failure, why the answer is unknown.
type Encoded<T> = Result<T, String>;

/// Tries to prove that the code after refines the code before. Both functions are in one module,
/// and pass the verifier. Sides that are plainly equal need no solver.
pub(in crate::check) fn prove(
    pair: Pair,
    solver: Option<&Solver>,
    budget: Budget,
    cancel: &Cancel,
) -> Answer {
    let asker = Asker { solver, cancel, budget };
    let terms = Terms::default();
    let mut shared = Shared::new(pair, &terms, MemoryModel::Events, budget);
    let mut answer = match Violation::of(&mut shared) {
        Ok(violation) => match (Decision { shared: &shared, violation, asker }).answer() {
            Ok(refuted @ Answer::Refuted(_)) => refuted,
            Ok(other) | Err(other) => return other,
        },
        Err(why) => Answer::Unknown(why),
    };
    let functions = [pair.before.function, pair.after.function];
    let mut insts = functions.into_iter().flat_map(|it| it.insts().map(move |id| &it[id]));
    if !insts.any(|it| is_plain_access(it) || it.intrinsic() == Some(Intrinsic::Assume)) {
        return answer;
    }
    let terms = Terms::default();
    let asker = Asker { budget: Budget { solver_work: budget.memory_work, ..budget }, ..asker };
    let mut shared = Shared::new(pair, &terms, MemoryModel::Contents, budget);
    let violation = Violation::of(&mut shared).map_err(Answer::Unknown);
    match violation
        .and_then(|violation| Decision { shared: &shared, violation, asker }.holds_in_memory())
    {
        Ok(true) => return Answer::Proved,
        Ok(false) => {}
        Err(failed @ Answer::Failed(_)) => return failed,
        // A load may owe its value to another access, which the counterexample knows nothing of.
        Err(_) => {
            let before = pair.before.function;
            let accesses = before.insts().filter(|&id| is_plain_access(&before[id]));
            if let Answer::Refuted(counterexample) = &mut answer {
                counterexample.is_exact &= !accesses.skip(1).any(|id| before[id].has_result());
            }
        }
    }
    answer
}

/// An input for a search to try. The functions may have loops.
pub(in crate::check) fn find_input(
    pair: Pair,
    aim: Aim,
    solver: &Solver,
    budget: Budget,
    cancel: &Cancel,
) -> Option<Counterexample> {
    // A solver that finds an input at all mostly finds it soon.
    let budget = Budget { solver_work: budget.memory_work / 4, ..budget };
    search::find(pair, aim, Asker { solver: Some(solver), cancel, budget })
}

/// Whether the code before is sure to be defined on `args` and never to give `result`, whatever it
/// chooses. With no `result`, only whether it is sure to be defined.
pub(in crate::check) fn rules_out(
    pair: Pair,
    args: &[Const],
    result: Option<Const>,
    solver: &Solver,
    budget: Budget,
    cancel: &Cancel,
) -> bool {
    let terms = Terms::default();
    let mut shared = Shared::new(pair, &terms, MemoryModel::Events, budget);
    let Ok(possible) = outcome::is_possible(&mut shared, args, result) else { return false };
    matches!(Asker { solver: Some(solver), cancel, budget }.ask(possible, &[], &[]), Ok(None))
}

/// Whether a slice is proved by the first and cheapest question about it.
pub(in crate::check) fn holds(
    pair: Pair,
    solver: Option<&Solver>,
    budget: Budget,
    cancel: &Cancel,
) -> bool {
    let terms = Terms::default();
    let mut shared = Shared::new(pair, &terms, MemoryModel::Events, budget);
    let Ok(violation) = Violation::of(&mut shared) else { return false };
    let asker = Asker { solver, cancel, budget };
    Decision { shared: &shared, violation, asker }.holds_by_imitation()
}

/// The result of an operation on integer constants, if it is one that has no undefined behaviour.
pub fn fold(op: Op, flags: Flags, ty: Type, operands: &[&Int]) -> Option<Const> {
    let terms = Terms::default();
    let term = |value: &Int| terms.int(value.clone());
    if ty.is_vector() {
        return None;
    }
    let width = ty.int_width()?;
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
