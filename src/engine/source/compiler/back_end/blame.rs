//! Which pass made the object code wrong?
//!
//! Machine code cannot be run halfway through the code generator, and resuming from a cut still runs
//! the faulty pass. So the evidence comes from other compiles, each run on the same input:
//!
//! 1. `-opt-bisect-limit` finds the optional run that brings the fault out. The code was right
//!    before it, so the fault is that run's, or that of a required pass that comes later.
//! 2. Each pass is left out. One without which the fault is the same is innocent. One without which
//!    the code is right is needed for the fault, and the last such pass is the likeliest.
//! 3. Another register allocator that has the same fault clears the usual one.
//!
//! Every pass that is not cleared stays a suspect.

use std::sync::Arc;
use std::time::Duration;

use super::program::Program;
use super::step::{BackEndStep, StepKind};
use crate::body::{Code, Symbol};
use crate::check::machine::Allocation;
use crate::check::machine::object::{Compiled, Counterexample, Replay};
use crate::engine::source::transitions::parse_printed;
use crate::ir::{self, Callees};
use crate::toolchain::{Cancel, Compilation, Cut, DumpFilter, FunctionDump, ModuleDump, Observer};
use crate::walk::{CompilerRun, Verdict};

/// A code generator that lacks one of its passes may loop.
const TIME_FOR_A_VARIANT: Duration = Duration::from_secs(10);
/// The passes that take the code out of SSA form and give it registers.
const ALLOCATION: [&str; 10] = [
    "processimpdefs",
    "livevars",
    "phi-node-elimination",
    "twoaddressinstruction",
    "register-coalescer",
    "simple-register-coalescing",
    "greedy",
    "regallocbasic",
    "regallocfast",
    "virtregrewriter",
];
/// Passes that only spell out what others have decided, and so are the least likely.
const BOOKKEEPING: [&str; 4] = ["finalize-isel", "postrapseudos", "localizer", "irtranslator"];
/// The words of a dump that say something about the code, and are no part of it.
const ANNOTATIONS: [&str; 5] = ["killed", "dead", "renamable", "undef", "internal"];

/// The search for the pass behind one counterexample.
pub struct BlameSearch<'a> {
    pub compiled: Compiled<'a>,
    pub found: &'a Counterexample,
    pub program: &'a Program,
    /// The steps of the function, with what their own two sides have shown.
    pub known: &'a [(&'a BackEndStep, &'a Verdict)],
    /// Whether the passes on IR lie between the reference and the object code.
    pub is_from_start: bool,
    pub cancel: &'a Cancel,
}

/// One run on a function that the counterexample enters.
#[derive(Clone, Copy)]
struct Pass {
    run: CompilerRun,
    changes_code: bool,
    /// Instruction selection heeds the limit on optional runs, but only by doing a quicker job.
    is_selector: bool,
    always_runs: bool,
    /// The least `-opt-bisect-limit` under which it runs, and which gives code that can be run.
    limit: u32,
}

/// From the likeliest to the least likely.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Suspicion {
    SeenToBeWrong,
    NeededLast,
    BringsItOut,
    Selector,
    NotCleared,
    NeededEarlier,
    OnlyEnables,
    Unlikely,
}

impl BlameSearch<'_> {
    /// The runs that may be guilty, the likeliest first. `input` is the module that `real` starts from.
    pub fn suspects(&self, real: &Compilation, input: Option<Arc<ModuleDump>>) -> Vec<CompilerRun> {
        let replay = input.and_then(|it| self.replay(real, &it));
        let (subject, can_resume) = replay.unwrap_or((real.clone(), false));
        let passes = self.passes(&subject);
        let first_wrong = self.first_wrong_run(&subject, &passes);
        // The quick allocator takes another way out of SSA form too. The basic one only replaces `greedy`.
        let has_same_fault = |option| self.try_out(&subject.with(option)) == Replay::SameFault;
        let cleared: &[&str] = if has_same_fault("-optimize-regalloc=false") {
            &ALLOCATION
        } else if has_same_fault("-regalloc=basic") {
            &["greedy"]
        } else {
            &[]
        };
        // The other functions have the same code with that run as without it.
        let function = first_wrong.and_then(|at| passes[at].run.unit.function());
        let function = function.unwrap_or(self.compiled.side.function.name());
        let mut suspects = Vec::new();
        for (at, pass) in
            passes.iter().enumerate().filter(|it| it.1.changes_code || Some(it.0) == first_wrong)
        {
            let (name, is_earlier) = (pass.run.pass.get(), first_wrong.is_some_and(|it| at < it));
            let always_runs = pass.always_runs;
            let omission = || match can_resume && !pass.is_selector && !ALLOCATION.contains(&name) {
                true => self.without(&subject, &pass.run),
                false => Replay::Useless,
            };
            let suspicion = match self.verdict_on(&pass.run) {
                _ if !pass.run.unit.includes(function) => continue,
                Some(Verdict::Wrong(_)) => Suspicion::SeenToBeWrong,
                Some(Verdict::Proved(_)) => continue,
                _ if self.loses_a_value(&pass.run) => Suspicion::SeenToBeWrong,
                _ if Some(at) == first_wrong && pass.changes_code => Suspicion::BringsItOut,
                _ if Some(at) == first_wrong => Suspicion::OnlyEnables,
                // Its own code ran well, but it may have left a false flag that a later pass trusts.
                _ if is_earlier && !always_runs && omission() == Replay::Right => {
                    Suspicion::NeededEarlier
                }
                _ if is_earlier || !always_runs => continue,
                _ if cleared.contains(&name) => continue,
                Some(Verdict::Tested { .. }) => Suspicion::Unlikely,
                _ => match omission() {
                    Replay::SameFault => continue,
                    Replay::Right => Suspicion::NeededLast,
                    _ if BOOKKEEPING.contains(&name) => Suspicion::Unlikely,
                    _ if pass.is_selector => Suspicion::Selector,
                    _ => Suspicion::NotCleared,
                },
            };
            suspects.push((suspicion, at));
        }
        let is_latest_first = |it| matches!(it, Suspicion::NeededLast | Suspicion::NeededEarlier);
        suspects.sort_by_key(|&(it, at)| {
            (it, if is_latest_first(it) { passes.len() - at } else { at })
        });
        if suspects.is_empty() && !self.cancel.is_requested() {
            // The assembler is no step, and the dumps may be missing.
            let machine =
                self.known.iter().filter(|it| matches!(it.0.kind, StepKind::Machine { .. }));
            return machine.map(|it| it.0.run).collect();
        }
        suspects.into_iter().map(|(_, at)| passes[at].run).collect()
    }

    fn try_out(&self, compilation: &Compilation) -> Replay {
        match self.program.variant(&compilation.within(TIME_FOR_A_VARIANT), self.cancel) {
            Ok(executable) => Compiled { executable: &executable, ..self.compiled }
                .replay(self.found, self.cancel),
            Err(_) => Replay::Useless,
        }
    }

    /// A quicker compile that has the same fault, and whether it can be resumed as an llc can.
    fn replay(&self, real: &Compilation, input: &ModuleDump) -> Option<(Compilation, bool)> {
        let name = self.compiled.side.function.header().name;
        let extract =
            parse_printed(&input.text).map(|it| ir::extract(&it, &[name], Callees::Defined, &[]));
        let modules = extract.as_deref().into_iter().chain([&*input.text]);
        let candidates =
            modules.flat_map(|it| [(real.by_llc(it), true), (real.generating_code_for(it), false)]);
        let mut candidates = candidates
            .filter_map(|(compilation, can_resume)| Some((compilation.ok()?, can_resume)));
        candidates.find(|it| matches!(self.try_out(&it.0), Replay::SameFault | Replay::OtherFault))
    }

    /// The runs on the functions of the counterexample that come after its reference, in order.
    fn passes(&self, subject: &Compilation) -> Vec<Pass> {
        let mut passes = Vec::new();
        for function in &self.found.functions {
            let name = Symbol::new(&ir::plain_name(function));
            let (mut latest, mut is_machine_code) = (String::new(), false);
            _ = subject.dumps(
                DumpFilter::Functions(&[name]),
                Observer::silent(self.cancel),
                &mut |dump| {
                    let is_current = |it: &FunctionDump| {
                        !is_machine_code || matches!(it, FunctionDump::Machine(_))
                    };
                    let Some(text) =
                        dump.after.as_ref().and_then(|it| it.function(name)).filter(is_current)
                    else {
                        return;
                    };
                    let (code, was_machine_code) = (code_of(&text), is_machine_code);
                    is_machine_code |= matches!(text, FunctionDump::Machine(_));
                    let changes_code = std::mem::replace(&mut latest, code) != latest;
                    if let Some(run) = dump.run()
                        && (is_machine_code || self.is_from_start)
                    {
                        let is_selector = is_machine_code && !was_machine_code
                            || &*run.pass == "instruction-select";
                        let (always_runs, limit) =
                            (run.is_required || is_selector, run.bisect_number);
                        passes.push(Pass { run, changes_code, is_selector, always_runs, limit });
                        // Lifetime markers that this pass does not remove are written out as garbage.
                        if &*run.pass == "stack-coloring" && changes_code {
                            let selector =
                                passes.iter().rposition(|it| it.is_selector).unwrap_or(0);
                            passes[selector..]
                                .iter_mut()
                                .for_each(|it| (it.always_runs, it.limit) = (true, limit));
                        }
                    }
                },
            );
        }
        passes.sort_by_key(|it| (it.run.bisect_number, it.run.is_required));
        passes
    }

    /// The index of the first optional run with which the code is wrong, unless it is wrong with none.
    fn first_wrong_run(&self, subject: &Compilation, passes: &[Pass]) -> Option<usize> {
        let optional = Vec::from_iter((0..passes.len()).filter(|&at| !passes[at].run.is_required));
        let is_wrong_up_to = |number: u32| {
            let tried = self.try_out(&subject.stopping_after(number));
            matches!(tried, Replay::SameFault | Replay::OtherFault)
        };
        if is_wrong_up_to(passes[*optional.first()?].run.bisect_number.saturating_sub(1)) {
            return None;
        }
        optional.get(optional.partition_point(|&at| !is_wrong_up_to(passes[at].limit))).copied()
    }

    /// How the code does without `run`. A cut loses some state, which alone may cure the fault.
    fn without(&self, subject: &Compilation, run: &CompilerRun) -> Replay {
        let resumed_at = |start| match subject.within(TIME_FOR_A_VARIANT).resumed(
            Cut::before(run),
            start,
            self.cancel,
        ) {
            Ok(resumed) => self.try_out(&resumed),
            Err(_) => Replay::Useless,
        };
        match resumed_at(Cut::after(run)) {
            Replay::Right if resumed_at(Cut::before(run)) == Replay::Right => Replay::Useless,
            replay => replay,
        }
    }

    fn loses_a_value(&self, run: &CompilerRun) -> bool {
        let function = self.compiled.side.function.name();
        let mut steps = self.known.iter().filter(|it| it.0.is_made_by(function, run));
        steps.any(|it| matches!(it.0.allocation, Some(Allocation::Loses(_))))
    }

    fn verdict_on(&self, run: &CompilerRun) -> Option<&Verdict> {
        let function = self.compiled.side.function.name();
        self.known.iter().find(|it| it.0.is_made_by(function, run)).map(|it| it.1)
    }
}

/// The instructions of a dump, without what passes only note about them.
fn code_of(dump: &FunctionDump) -> String {
    let lines = dump.as_str().lines().skip_while(|line| line.starts_with(['#', ';']));
    let lines =
        lines.map(|line| crate::mir::without_slot(line).split(';').next().unwrap_or_default());
    let is_machine = matches!(dump, FunctionDump::Machine(_));
    let lines = lines.skip_while(|line| is_machine && !line.trim_start().starts_with("bb."));
    let lines = lines.filter(|line| {
        !["liveins:", "successors:"].iter().any(|it| line.trim_start().starts_with(it))
    });
    lines.flat_map(str::split_whitespace).filter(|word| !ANNOTATIONS.contains(word)).collect()
}
