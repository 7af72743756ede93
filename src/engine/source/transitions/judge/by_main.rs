//! Running the whole program, for the steps that no search has settled.
//!
//! A brief run costs little more than reading the modules, so their size decides on it. A run to the
//! end is made only for a step that lacks an input, and only if the program is known to be short.

use std::sync::{Arc, OnceLock};

use super::{JudgedFunction, Parsed, RunJudge};
use crate::body::Symbol;
use crate::check::interpret::{Conditions, Strictness};
use crate::check::{Comparison, Modules, Reference};
use crate::engine::Program;
use crate::engine::source::transitions::changed_functions;
use crate::verify;
use crate::walk::{Reason, Verdict};

/// In a module of up to this many bytes, `main` is run for a step that is `unknown`, or only `tested`.
const MAX_PROGRAM_BYTES: usize = 500_000;
const MAX_PROGRAM_BYTES_TO_RETEST: usize = 30_000;
/// The fuel for that, which is about what the search for other inputs gets.
const BRIEF_RUN: u64 = 100_000;
/// A program that is known to end within this many instructions is also run to its end for a step
/// that lacks an input, in a module of up to so many bytes.
const LONG_RUN: u64 = 3_000_000;
const MAX_BYTES_FOR_LONG_RUN: usize = 4 << 20;

/// How many instructions a program runs. That is measured when a verdict first needs it.
pub struct LengthOfMain {
    program: Arc<Program>,
    length: OnceLock<Option<u64>>,
}

impl LengthOfMain {
    pub fn of(program: &Arc<Program>) -> LengthOfMain {
        LengthOfMain { program: program.clone(), length: OnceLock::new() }
    }

    /// `None` unless `main` is defined, and cheap enough to run often.
    fn get(&self) -> Option<u64> {
        *self.length.get_or_init(|| {
            let module = self.program.ir();
            if module.source.len() > MAX_BYTES_FOR_LONG_RUN {
                return None;
            }
            let conditions = Conditions { fuel: LONG_RUN, ..Conditions::default() };
            Some(Reference::of(module, &conditions)?.ending.fuel_used)
        })
    }
}

impl RunJudge<'_> {
    /// The fuel for a run of `main` that may settle `verdict`, if the program is known to end.
    pub(super) fn fuel_for_long_run(&self, verdict: &Verdict) -> Option<u64> {
        // A pass may make the run longer, as one does that inserts phis.
        if may_be_tested_by_main(verdict) { Some(2 * self.length_of_main?.get()?) } else { None }
    }

    /// The program's own calls are inputs too, and often the only ones that get far into a function.
    pub(super) fn judge_by_main(&self, judged: &mut Vec<JudgedFunction>) {
        let (size, main) = (self.sides.before.text.len(), Symbol::new("main"));
        let is_worth_it = |it: &JudgedFunction| match &it.verdict {
            Verdict::Unknown(_) => runs_main_of(size),
            Verdict::Tested { .. } => size <= MAX_PROGRAM_BYTES_TO_RETEST,
            _ => false,
        };
        let long_run = judged.iter().find_map(|it| self.fuel_for_long_run(&it.verdict));
        if judged.iter().any(|it| it.verdict.is_bad())
            || self.whole_run.is_none() && long_run.is_none() && !judged.iter().any(is_worth_it)
            || self.sides.before.function(main).is_none()
        {
            return;
        }
        let Ok(Parsed([before, after])) = self.parse_whole() else {
            return;
        };
        let fuel = long_run.unwrap_or(0).max(BRIEF_RUN);
        let brief = Conditions { fuel, cancel: self.cancel.clone(), ..Conditions::default() };
        let conditions = self.whole_run.as_ref().unwrap_or(&brief);
        // Code that has already broken a promise may go wrong in any step.
        let strict = Conditions {
            strictness: Strictness::Promises,
            keeps_edges: true,
            ..conditions.clone()
        };
        let are_valid = [&before, &after].into_iter().all(|it| verify::ir::module(it).is_ok());
        let Some(reference) = (if are_valid { Reference::of(&before, &strict) } else { None })
        else {
            return;
        };
        match reference.compare(&before, &after, conditions.strictness) {
            Comparison::Differs(witness) => {
                let changed = changed_functions(&self.sides);
                let first_changed =
                    changed.into_iter().find(|&it| self.sides.after.function(it).is_some());
                let (name, verdict) = (first_changed.unwrap_or(main), Verdict::Wrong(witness));
                match judged.iter_mut().find(|it| it.name == name) {
                    Some(function) => function.verdict = verdict,
                    None if first_changed.is_none() => {
                        judged.push(JudgedFunction::new(name, verdict))
                    }
                    None => {}
                }
            }
            Comparison::Same => {
                let modules = Modules::new(&before, &after);
                for function in judged {
                    if may_be_tested_by_main(&function.verdict)
                        && modules.is_tested_by(function.name, &reference.ending.seen.edges)
                    {
                        function.verdict = Verdict::Tested { inputs: 1 };
                    }
                }
            }
            Comparison::MayDiffer(_) | Comparison::Unclear(_) => {}
        }
    }
}

/// Whether all that the step lacks is a real input that runs its change.
fn may_be_tested_by_main(verdict: &Verdict) -> bool {
    let Verdict::Unknown(reason) = verdict else { return false };
    reason.is_lack_of_input() || matches!(reason, Reason::LibraryCall(_) | Reason::NoCallerShowsIt)
}

/// Whether the `main` of a module of this many bytes is run for the steps that nothing else settles.
pub fn runs_main_of(size: usize) -> bool {
    size <= MAX_PROGRAM_BYTES
}
