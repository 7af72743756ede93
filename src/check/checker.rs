//! Choosing the cheapest evidence that settles a claim.

use std::cell::Cell;
use std::path::Path;
use std::sync::{Arc, OnceLock, PoisonError, RwLock, Weak};

use rustc_hash::FxHashMap;

use super::claim::{Context, Insts, Step, flow};
use super::effort::Budget;
use super::prove::slices::{self, Evidence, Slice};
use super::prove::smt::{self, Aim, Answer, Counterexample};
use super::prove::{jumps, lockstep};
use super::test::Search;
use super::{Claim, Effort, Pair, semantics};
use crate::ir::Module;
use crate::toolchain::{Cancel, Solver};
use crate::walk::{Proof, Reason, Verdict};

/// Up to this many changed instructions, slices are tried before a run in lockstep.
const FEW_CHANGES: usize = 8;

/// What is known of the slices of one module. Their types and constants mean nothing in another.
struct Decided {
    source: Weak<str>,
    /// A cell, so that threads which meet the same slice wait for one answer.
    slices: FxHashMap<(Slice, Effort), Arc<OnceLock<Option<Evidence>>>>,
}

/// The judge of all claims, with its solver.
pub struct Checker {
    solver: Option<Solver>,
    /// Why there is no solver, although the user named one.
    solver_fault: Option<String>,
    /// Only for the modules that are still alive.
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

    /// What the user should know about the lack of a solver, or about its failures so far.
    pub fn advice(&self) -> Option<String> {
        let gain = "more steps would be proved rather than tested, and rarer faults found";
        match (&self.solver, &self.solver_fault) {
            (Some(solver), _) => Some(format!(
                "{}, so some steps that it might have settled were only run",
                solver.first_failure()?
            )),
            (None, Some(fault)) => Some(format!("going on without a solver: {fault}")),
            (None, None) => Some(format!("no solver in use: with z3, cvc5 or bitwuzla, {gain}")),
        }
    }

    /// The one way to a verdict on LLVM IR.
    pub fn judge(&self, claim: &Claim, effort: Effort, cancel: &Cancel) -> Verdict {
        if !claim.pair.has_one_type() {
            return Verdict::Unknown(Reason::TypeChanged);
        }
        let step = claim.correspondence.as_ref();
        let local = if claim.context == Context::Different { None } else { step };
        let evidence = local.and_then(|it| self.prove_step(it, effort, cancel));
        match evidence {
            // With effort to spare, the whole function may do better than slices that were only run.
            Some(Evidence::Tested { .. }) if effort == Effort::Thorough => {}
            Some(evidence) => return evidence.into(),
            None => {}
        }
        match self.judge_whole(claim, effort, cancel) {
            Verdict::Unknown(reason)
                if reason.is_lack_of_input()
                    && let Some(evidence) = evidence =>
            {
                evidence.into()
            }
            Verdict::Tested { .. }
                if let Some(what) = step.and_then(semantics::untestable_change) =>
            {
                Verdict::Unknown(Reason::NotModelled(what))
            }
            verdict => verdict,
        }
    }

    /// The proofs that go by the correspondence between the two sides, the cheapest first.
    fn prove_step(&self, step: &Step, effort: Effort, cancel: &Cancel) -> Option<Evidence> {
        if !Arc::ptr_eq(step.before.header(), step.after.header()) {
            return None;
        } else if step.touched.is_empty() && step.keeps_cfg {
            return Some(Evidence::Proved(Proof::NoEffect));
        } else if semantics::has_unknown_keyword(step.module, step.before) {
            return None;
        }
        let in_lockstep = || {
            if self.proves_in_lockstep(step, effort, cancel) {
                Some(Evidence::Proved(Proof::Solver))
            } else {
                None
            }
        };
        if !step.keeps_cfg {
            let is_proved = jumps::are_all_that_differs(step.module, step.before, step.after);
            return if is_proved {
                Some(Evidence::Proved(Proof::SameExpression))
            } else {
                in_lockstep()
            };
        }
        let by_slices = || slices::prove(step, &self.within_budget(step.module, effort, cancel));
        // The cost of slices follows the change, and that of a run in lockstep the function.
        if step.touched.len() > FEW_CHANGES || effort == Effort::Bulk {
            return slices::prove(step, &|_| None).or_else(in_lockstep).or_else(by_slices);
        }
        match by_slices() {
            Some(tested @ Evidence::Tested { .. }) if effort == Effort::Thorough => {
                in_lockstep().or(Some(tested))
            }
            evidence => evidence.or_else(in_lockstep),
        }
    }

    pub(super) fn proves_in_lockstep(&self, step: &Step, effort: Effort, cancel: &Cancel) -> bool {
        let Step { module, before, after, .. } = *step;
        // These questions are many and small, so each gets little of the solver's time.
        let budget = effort.budget();
        let per_question = Budget { solver_work: budget.solver_work.min(2_000_000), ..budget };
        let decide = |slice: &Slice, asks_solver: bool| {
            let solver = if asks_solver { self.solver.as_ref() } else { None };
            let (before, after) = slice.functions(module);
            let pair = Claim::whole(module, &before, &after).pair;
            !cancel.is_requested() && smt::holds(pair, solver, per_question, cancel)
        };
        lockstep::prove(step, budget, &decide).is_ok()
            && semantics::keeps_captures(module, before, after)
    }

    /// Decides slices until there have been as many as `effort` allows.
    fn within_budget(
        &self,
        module: &Module,
        effort: Effort,
        cancel: &Cancel,
    ) -> impl Fn(Slice) -> Option<Evidence> {
        let left = Cell::new(effort.budget().slices);
        move |slice| {
            left.set(left.get().checked_sub(1)?);
            self.decide(module, slice, effort, cancel)
        }
    }

    /// A short search, the solver, and then the rest of the search.
    fn judge_whole(&self, claim: &Claim, effort: Effort, cancel: &Cancel) -> Verdict {
        let Pair { before, after } = claim.in_one_module();
        let is_provable = claim.context != Context::Different
            && !semantics::has_unknown_keyword(before.module, before.function)
            && semantics::keeps_captures(before.module, before.function, after.function);
        // Running a change that is known to be harmless would say nothing of the others.
        let harmless = match claim.correspondence.filter(|it| it.keeps_cfg && it.touched.len() > 1)
        {
            Some(step) if effort <= Effort::Bulk => slices::harmless(&step, &|_| None),
            Some(step) => {
                slices::harmless(&step, &self.within_budget(step.module, Effort::Bulk, cancel))
            }
            None => Insts::default(),
        };
        let mut search = Search::new(claim, &harmless, effort, cancel);
        if let Some(verdict) = search.first_look(is_provable) {
            return verdict;
        }
        let has_chance = is_provable && effort > Effort::Quick && !flow::has_cycle(before.function);
        let mut solver_reason = self.solver_fault.clone().map(Reason::SolverFailed);
        let answer =
            if has_chance { Some(self.ask(claim.in_one_module(), effort, cancel)) } else { None };
        match answer {
            Some(Answer::Proved) => return Verdict::Proved(Proof::Solver),
            Some(Answer::Refuted(counterexample)) => {
                if let Some(verdict) = search.replay(&counterexample) {
                    return verdict;
                } else if let Some(verdict) =
                    self.exclude_choices(&mut search, claim, &counterexample, effort, cancel)
                {
                    return verdict;
                } else if counterexample.is_exact && claim.context == Context::Same {
                    solver_reason = Some(Reason::CounterexampleNotReplayed);
                }
            }
            Some(Answer::Failed(reason)) => solver_reason = Some(reason),
            Some(Answer::Unknown(_)) | None => {}
        }
        match (self.finish_search(search, claim, effort, cancel), solver_reason) {
            (Verdict::Tested { .. }, Some(reason @ Reason::CounterexampleNotReplayed))
            | (Verdict::Unknown(_), Some(reason @ Reason::SolverTimedOut)) => {
                Verdict::Unknown(reason)
            }
            (Verdict::Unknown(reason), Some(Reason::SolverFailed(fault))) => {
                Verdict::Unknown(Reason::SolverFailed(format!("{reason}; no proof: {fault}")))
            }
            (Verdict::Unknown(reason), Some(refuted)) if reason.is_lack_of_input() => {
                Verdict::Unknown(refuted)
            }
            (verdict, _) => verdict,
        }
    }

    /// A run can only cover the choices of the code before, and a solver can go through them exactly.
    fn exclude_choices(
        &self,
        search: &mut Search,
        claim: &Claim,
        counterexample: &Counterexample,
        effort: Effort,
        cancel: &Cancel,
    ) -> Option<Verdict> {
        let (solver, budget) = (self.solver.as_ref()?, effort.budget());
        search.replay_against_choices(counterexample, &|args, result| {
            smt::rules_out(claim.in_one_module(), args, result, solver, budget, cancel)
        })
    }

    /// The rest of the search, and then the solver's inputs for what chance has not found.
    fn finish_search(
        &self,
        mut search: Search,
        claim: &Claim,
        effort: Effort,
        cancel: &Cancel,
    ) -> Verdict {
        if let Some(verdict) = search.spend_budget() {
            return verdict;
        }
        // These questions are dear, so one of many steps gets them only if some change has not run.
        let is_wanted = effort == Effort::Thorough || !search.unreached_goals().is_empty();
        let (true, Some(solver)) = (is_wanted, &self.solver) else { return search.conclusion() };
        let find =
            |aim| smt::find_input(claim.in_one_module(), aim, solver, effort.budget(), cancel);
        if let Some(verdict) = find(Aim::Difference).and_then(|it| search.replay(&it)) {
            return verdict;
        }
        let goals = search.unreached_goals();
        if !goals.is_empty()
            && let Some(verdict) = find(Aim::Reach(&goals)).and_then(|it| search.go_on_from(&it))
        {
            return verdict;
        }
        search.conclusion()
    }

    fn ask(&self, pair: Pair, effort: Effort, cancel: &Cancel) -> Answer {
        smt::prove(pair, self.solver.as_ref(), effort.budget(), cancel)
    }

    /// `None` if the slice may not hold.
    pub(super) fn decide(
        &self,
        module: &Module,
        slice: Slice,
        effort: Effort,
        cancel: &Cancel,
    ) -> Option<Evidence> {
        // A slice is small, so more effort than this finds nothing more.
        let key = (slice, effort.min(Effort::Normal));
        let cell = self.cell(module, &key);
        let evidence = *cell.get_or_init(|| self.examine(module, &key.0, key.1, cancel));
        if cancel.is_requested() {
            // The answer may have been cut short.
            let mut decided = self.decided.write().unwrap_or_else(PoisonError::into_inner);
            decided.iter_mut().for_each(|it| _ = it.slices.remove(&key));
        }
        evidence
    }

    fn cell(&self, module: &Module, key: &(Slice, Effort)) -> Arc<OnceLock<Option<Evidence>>> {
        let source = Arc::downgrade(&module.source);
        let is_ours = |it: &Decided| it.source.ptr_eq(&source);
        let decided = self.decided.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(cell) = decided.iter().find(|it| is_ours(it)).and_then(|it| it.slices.get(key))
        {
            return cell.clone();
        }
        drop(decided);
        let mut decided = self.decided.write().unwrap_or_else(PoisonError::into_inner);
        decided.retain(|it| it.source.strong_count() > 0);
        let at = decided.iter().position(is_ours).unwrap_or_else(|| {
            decided.push(Decided { source: source.clone(), slices: FxHashMap::default() });
            decided.len() - 1
        });
        decided[at].slices.entry(key.clone()).or_default().clone()
    }

    fn examine(
        &self,
        module: &Module,
        slice: &Slice,
        effort: Effort,
        cancel: &Cancel,
    ) -> Option<Evidence> {
        let (before, after) = slice.functions(module);
        let claim = Claim::whole(module, &before, &after);
        let mut search = Search::new(&claim, &Insts::default(), effort, cancel);
        let verdict = match search.first_look(true) {
            Some(verdict) => verdict,
            None => match self.ask(claim.pair, effort, cancel) {
                Answer::Proved => Verdict::Proved(Proof::Solver),
                Answer::Refuted(_) => return None,
                Answer::Unknown(_) | Answer::Failed(_) => search.finish(),
            },
        };
        match verdict {
            Verdict::Proved(proof) => Some(Evidence::Proved(proof)),
            Verdict::Tested { inputs } => Some(Evidence::Tested { inputs }),
            _ => None,
        }
    }
}
