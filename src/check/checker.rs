//! Choosing the cheapest evidence that settles a claim.

use std::path::Path;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::prove::slices::{Evidence, Slice};
use super::prove::smt::{self, Answer};
use super::test::{self, Effort, Options, Scope};
use super::{Pair, Side};
use crate::ir::Module;
use crate::toolchain::{Cancel, Limits, Solver};
use crate::walk::{Proof, Reason, Verdict};

/// A slice that takes longer than this is only tested. There may be thousands of them.
const SLICE_TIME: Duration = Duration::from_secs(2);
const BRISK_TIME: Duration = Duration::from_millis(300);
const FUNCTION_TIME: Duration = Duration::from_secs(3);
const THOROUGH_TIME: Duration = Duration::from_secs(10);
/// A solver nearly always runs out of time on more, and a function may have hundreds of steps.
const MAX_STEP_TERMS: usize = 1500;

/// What is known of the slices of one module. Their types and constants mean nothing in another.
struct Decided {
    source: Arc<str>,
    /// A cell, so that threads which meet the same slice wait for one answer.
    slices: FxHashMap<Slice, Arc<OnceLock<Option<Evidence>>>>,
}

pub struct Checker {
    solver: Option<Solver>,
    /// Why there is no solver, although the user named one.
    solver_fault: Option<String>,
    decided: RwLock<Vec<Decided>>,
}

impl Checker {
    /// With the solver that `--solver` names, which may be `none`, or else the first on `PATH`.
    pub fn new(solver: Option<&Path>) -> Checker {
        let (solver, solver_fault) = match solver {
            None => (Solver::find(), None),
            Some(name) if name == Path::new("none") => (None, None),
            Some(name) => match Solver::named(name) {
                Ok(solver) => (Some(solver), None),
                Err(error) => (None, Some(format!("{error:#}"))),
            },
        };
        Checker { solver, solver_fault, decided: RwLock::default() }
    }

    /// What the user should know about the lack of a solver.
    pub fn advice(&self) -> Option<String> {
        let gain = "more steps would be proved rather than tested, and rarer faults found";
        match (&self.solver, &self.solver_fault) {
            (Some(_), _) => None,
            (None, Some(fault)) => Some(format!("going on without a solver: {fault}")),
            (None, None) => Some(format!("no solver in use: with z3, cvc5 or bitwuzla, {gain}")),
        }
    }

    /// Judges two whole functions that both verify.
    pub fn judge(&self, pair: Pair, options: &Options) -> Verdict {
        self.judge_within(pair, options, usize::MAX)
    }

    /// The same, for one small step of a built-in pass that no slice has settled.
    pub(super) fn judge_step(&self, pair: Pair, options: &Options) -> Verdict {
        self.judge_within(pair, options, MAX_STEP_TERMS)
    }

    fn judge_within(&self, pair: Pair, options: &Options, max_terms: usize) -> Verdict {
        let quick = Options { effort: Effort::Quick, cancel: options.cancel.clone(), ..*options };
        if let settled @ (Verdict::Proved(_) | Verdict::Wrong(_)) = test::search(pair, &quick) {
            return settled;
        }
        let time = match options.effort {
            Effort::Quick | Effort::Bulk => BRISK_TIME,
            Effort::Normal => FUNCTION_TIME,
            Effort::Thorough => THOROUGH_TIME,
        };
        let solver_reason = match self.ask(pair, time, max_terms, &options.cancel) {
            Answer::Proved => return Verdict::Proved(Proof::Solver),
            Answer::Refuted { args } => match test::confirm(pair, &args, options) {
                Some(witness) => return Verdict::Wrong(Box::new(witness)),
                None => Some(Reason::CounterexampleNotReplayed),
            },
            Answer::Unknown(why) if why.contains("did not finish") => Some(Reason::SolverTimedOut),
            Answer::Unknown(_) => self.solver_fault.clone().map(Reason::SolverFailed),
        };
        match (test::search(pair, options), solver_reason) {
            (Verdict::Unknown(_), Some(reason)) if reason.is_timeout() => Verdict::Unknown(reason),
            (Verdict::Unknown(reason), Some(Reason::SolverFailed(fault))) => {
                Verdict::Unknown(Reason::SolverFailed(format!("{reason}; no proof: {fault}")))
            }
            (verdict, _) => verdict,
        }
    }

    fn ask(&self, pair: Pair, time: Duration, max_terms: usize, cancel: &Cancel) -> Answer {
        let limits = Limits { time, cancel: cancel.clone(), ..Limits::default() };
        smt::prove(pair, self.solver.as_ref(), &limits, max_terms)
    }

    /// `None` if the slice may not hold.
    pub(super) fn decide(
        &self,
        module: &Module,
        slice: Slice,
        cancel: &Cancel,
    ) -> Option<Evidence> {
        let cell = self.cell(module, &slice);
        let evidence = *cell.get_or_init(|| self.examine(module, &slice, cancel));
        if cancel.is_requested() {
            // The answer may have been cut short.
            let mut decided = self.decided.write().unwrap_or_else(PoisonError::into_inner);
            decided.iter_mut().for_each(|it| _ = it.slices.remove(&slice));
        }
        evidence
    }

    fn cell(&self, module: &Module, slice: &Slice) -> Arc<OnceLock<Option<Evidence>>> {
        let is_ours = |it: &Decided| Arc::ptr_eq(&it.source, &module.source);
        let decided = self.decided.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(cell) =
            decided.iter().find(|it| is_ours(it)).and_then(|it| it.slices.get(slice))
        {
            return cell.clone();
        }
        drop(decided);
        let mut decided = self.decided.write().unwrap_or_else(PoisonError::into_inner);
        let at = decided.iter().position(is_ours).unwrap_or_else(|| {
            decided.push(Decided { source: module.source.clone(), slices: FxHashMap::default() });
            decided.len() - 1
        });
        decided[at].slices.entry(slice.clone()).or_default().clone()
    }

    fn examine(&self, module: &Module, slice: &Slice, cancel: &Cancel) -> Option<Evidence> {
        let (before, after) = slice.functions(module);
        let side = |function| Side { module, function };
        let pair = Pair { before: side(&before), after: side(&after) };
        let test = |effort| {
            test::search(
                pair,
                &Options { scope: Scope::Function, changed: &[], effort, cancel: cancel.clone() },
            )
        };
        let verdict = match test(Effort::Quick) {
            settled @ (Verdict::Proved(_) | Verdict::Wrong(_)) => settled,
            _ => match self.ask(pair, SLICE_TIME, MAX_STEP_TERMS, cancel) {
                Answer::Proved => Verdict::Proved(Proof::Solver),
                Answer::Refuted { .. } => return None,
                Answer::Unknown(_) => test(Effort::Normal),
            },
        };
        match verdict {
            Verdict::Proved(proof) => Some(Evidence::Proved(proof)),
            Verdict::Tested { inputs } => Some(Evidence::Tested { inputs }),
            _ => None,
        }
    }
}
