//! The program's own run, which comes before any question about its compiler.

use rustc_hash::FxHashMap;

use super::bisect::{TestOutcome, blame, find_culprit, outcome_of_main};
use crate::check::interpret::{Conditions, Fault, ProgramRun, Stop, Strictness, run_main};
use crate::check::{Checker, Reference, has_main};
use crate::engine::source::StepSource;
use crate::engine::source::compiler::Compiler;
use crate::engine::{Finding, Program, Undefined, Walk, Watch};
use crate::ir;
use crate::walk::Stage;

/// Some seconds of the interpreter. Finding a step takes about as many runs again as it has halvings.
pub const FUEL: u64 = 40_000_000;

/// What comes of running `main` as the front end made it.
pub enum OwnRun {
    /// With a breach of a rule that programs often get away with, if there was one.
    Defined(Box<Reference>, Option<Undefined>),
    Undefined(Undefined),
    /// Why the run says nothing.
    Unfinished(String),
    NoMain,
}

/// The usual conditions for a run of `program`, or of what a compiler makes of it.
pub fn conditions_for(program: &Program, watch: &Watch) -> Conditions {
    let library = program.source_program().and_then(|it| it.library.clone());
    Conditions { fuel: FUEL, library, cancel: watch.cancel.clone(), ..Conditions::default() }
}

pub fn own_run(walk: &Walk, fuel: u64, watch: &Watch) -> OwnRun {
    let module = walk.program().ir();
    if !walk.program().is_ir() || !has_main(module) {
        return OwnRun::NoMain;
    }
    watch.count("running main", 0, 1, "runs");
    let strictness =
        if walk.program().is_from_clang() { Strictness::C } else { Strictness::Explained };
    let conditions = Conditions { fuel, strictness, ..conditions_for(walk.program(), watch) };
    let ending = match run_main(module, None, &conditions) {
        Ok(ending) => ending,
        Err(error) => return OwnRun::Unfinished(format!("{error:#}")),
    };
    let explain = |ending: &ProgramRun, pick: fn(&ProgramRun) -> Option<&Fault>| {
        let fault = pick(ending)?;
        let with_lines = || {
            let module = ir::Module::parse(walk.program().compile_with_lines()?.into()).ok()?;
            let ending = run_main(&module, None, &conditions).ok()?;
            Some(Undefined::of_fault(walk, &module, pick(&ending)?))
        };
        let undefined = Undefined::of_fault(walk, module, fault);
        Some(if undefined.line.is_some() { undefined } else { with_lines().unwrap_or(undefined) })
    };
    let tolerated = explain(&ending, |it| it.seen.tolerated.as_ref());
    let ending = match Reference::new(module, ending, &conditions) {
        Ok(reference) => return OwnRun::Defined(Box::new(reference), tolerated),
        Err(ending) => ending,
    };
    let is_same_at_other_times = || {
        let later = run_main(module, None, &Conditions { clock_delay: 1000, ..conditions.clone() });
        later.is_ok_and(|it| it.stopped_at == ending.stopped_at && it.seen.fault.is_some())
    };
    match &ending.stop {
        // With the arguments or the input that it is written for, it may well be defined.
        Some(Stop::Undefined(_)) if ending.wants_input => {
            OwnRun::Unfinished("it needs arguments or input".into())
        }
        Some(Stop::Undefined(_)) if ending.seen.clock > 0 && !is_same_at_other_times() => {
            OwnRun::Unfinished("it needs a real clock".into())
        }
        _ if ending.seen.fault.as_ref().is_some_and(|it| it.is_guess) => {
            OwnRun::Unfinished("it uses more of a library than the interpreter has".into())
        }
        _ if let Some(undefined) = explain(&ending, |it| it.seen.fault.as_ref()) => {
            OwnRun::Undefined(undefined)
        }
        _ => OwnRun::Unfinished(ending.execution.outcome),
    }
}

/// The step that makes the optimized program do something else than the `reference` run.
pub fn find_miscompile(
    compiler: &Compiler,
    reference: &Reference,
    checker: &Checker,
    watch: &Watch,
) -> Option<Finding> {
    let (optimizer, first) =
        (compiler.stages().optimizer.as_ref()?, compiler.functions().program().ir());
    let last =
        compiler.observe(Stage::Optimizer, "compiling", watch, |it| optimizer.output(it)).ok()?;
    // Most runs change nothing, so halving meets the same module again and again.
    let mut known = FxHashMap::from_iter([(
        compiler.first_module().to_owned(),
        TestOutcome::Good(String::new()),
    )]);
    let mut test = |text: &str| {
        let run = || outcome_of_main((first, reference), text, Strictness::Plain, false);
        Ok(known.entry(text.to_owned()).or_insert_with(run).clone())
    };
    let Ok(TestOutcome::Bad(_)) = test(&last) else { return None };
    Some(blame(compiler, &find_culprit(compiler, &mut test, watch).ok()?, checker, watch))
}
