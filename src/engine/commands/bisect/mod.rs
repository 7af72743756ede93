//! The first step after which a test fails.

mod assembly;
mod blame;
mod build;
mod exposure;
mod failure;
mod remedies;
mod search;
mod test;

use anyhow::{Context, Result, ensure};
pub(super) use assembly::first_bad_step;
pub(super) use blame::finding_for;
pub use build::{BuildBisection, BuildRequest, bisect_build};
pub(super) use exposure::blame;
pub(super) use failure::find_failure;
use search::{NothingToBisect, Probe};
pub(super) use search::{Search, TestOutcome, TestedVersion};
pub(super) use test::{Test, outcome_of_main};

use super::own_run::{self, OwnRun, own_run};
use crate::body::Symbol;
use crate::check::{Checker, interpret};
use crate::engine::input::Stages;
use crate::engine::source::compiler::Compiler;
use crate::engine::source::transitions::{changed_functions, changed_lines};
use crate::engine::source::{Selection, StepSource, StopAfter};
use crate::engine::{Finding, Walk, Watch};
use crate::toolchain::{Compilation, ModuleDump, Observer, Sides};
use crate::walk::{CompilerRun, Detail, Reason, Stage};

/// The step at which a program goes from good to bad.
pub struct Bisection {
    /// The step. Its verdict is the checker's, and need not be a bad one.
    pub finding: Finding,
    /// What the test saw on either side.
    pub good: String,
    pub bad: String,
    /// How often the test ran.
    pub tests: usize,
}

/// Tests the text of one version, which a file with the given extension would hold.
type FileProbe<'a> = &'a mut dyn FnMut(&str, &str) -> Result<TestOutcome>;

/// The run of a real optimizer at which a program goes from good to bad.
pub(super) struct Culprit {
    pub run: CompilerRun,
    pub visit: Option<usize>,
    /// The first function that it changes.
    pub function: Option<Symbol>,
    pub sides: Sides,
    seen: [String; 2],
}

/// Without a `command`, the test is a run of `main` in the interpreter.
///
/// Fails with an [`Undefined`](crate::engine::Undefined) where the program is at fault.
pub fn bisect(
    walk: &Walk,
    command: Option<&str>,
    checker: &Checker,
    watch: &Watch,
) -> Result<Bisection> {
    let mut test = Test::new(command, own_run::conditions_for(walk.program(), watch))?;
    let (mut tests, is_command) = (0, test.is_command());
    let fuel = if is_command { own_run::FUEL } else { interpret::FUEL };
    let (is_known_defined, tolerated) = match own_run(walk, fuel, watch) {
        OwnRun::Undefined(undefined) => return Err(undefined.into()),
        OwnRun::Defined(reference, tolerated) => {
            (!reference.ending.wants_input && reference.ending.seen.clock == 0, tolerated)
        }
        OwnRun::Unfinished(_) | OwnRun::NoMain => (false, None),
    };
    let probe = &mut |text: &str, extension: &str| {
        tests += 1;
        test.try_out(text, extension)
    };
    let found = match walk.source().compiler() {
        Some(compiler) => {
            ensure!(
                walk.selection() == Selection::All,
                "a compiler runs on every function: leave out --function"
            );
            if let Some(failure) = find_failure(compiler, watch)? {
                return Ok(failure.into());
            }
            bisect_compiler(compiler, probe, is_command, checker, watch)
        }
        None => bisect_built_in(walk, probe, checker, watch),
    }?;
    if let Some(tolerated) = tolerated
        && !found.finding.judgement.verdict.is_bad()
    {
        return Err(tolerated.into());
    } else if is_command && !is_known_defined && walk.runs_tools() {
        remedies::rule_out_undefined(walk, walk.program().name(), &found.finding, &mut |flags| {
            probe(&walk.optimized_with(flags, &watch.cancel)?, "ll")
        })?;
    }
    Ok(Bisection { tests, ..found })
}

impl Bisection {
    fn new(finding: Finding, [good, bad]: [String; 2]) -> Bisection {
        Bisection { finding, good, bad, tests: 0 }
    }

    fn of_culprit(
        compiler: &Compiler,
        culprit: Culprit,
        checker: &Checker,
        watch: &Watch,
    ) -> Bisection {
        Bisection::new(blame(compiler, &culprit, checker, watch), culprit.seen)
    }
}

/// Bisects the optimizer, and the code generator too if the test is a command, which can run assembly.
fn bisect_compiler(
    compiler: &Compiler,
    test: FileProbe,
    is_command: bool,
    checker: &Checker,
    watch: &Watch,
) -> Result<Bisection> {
    if compiler.stages().llc.is_some() {
        if !is_command {
            return assembly::by_checker(compiler, checker);
        }
        return assembly::bisect(compiler, test, checker, watch);
    }
    match find_culprit(compiler, &mut |it| test(it, "ll"), watch) {
        Ok(culprit) => Ok(Bisection::of_culprit(compiler, culprit, checker, watch)),
        // The test may take nothing but modules, and then what it said of those stands.
        Err(error) if is_command && error.is::<NothingToBisect>() => {
            assembly::bisect(compiler, test, checker, watch).or(Err(error))
        }
        Err(error) => Err(error),
    }
}

fn bisect_built_in(
    walk: &Walk,
    test: FileProbe,
    checker: &Checker,
    watch: &Watch,
) -> Result<Bisection> {
    ensure!(
        walk.is_built_in(),
        "steps that LLVM has already made cannot be bisected: give the module, with --opt"
    );
    let (source, mut steps) = (walk.source(), Vec::new());
    for function in walk.selected() {
        let timeline = source.record(function, Detail::Steps, watch).timeline;
        for (step, number) in timeline.steps.iter().zip(1..) {
            steps.push((step.run, StopAfter { function, step: number }));
        }
    }
    steps.sort_by_key(|it| it.0);
    let quiet = Watch::silent(&watch.cancel);
    let version = |made: usize| match made.checked_sub(1) {
        Some(last) => {
            Ok(source.output(walk.selection(), Some(steps[last].1), &quiet)?.text.into_owned())
        }
        None => Ok(source.first_module().to_owned()),
    };
    let extension = if walk.program().is_ir() { "ll" } else { "mir" };
    let test = &mut |text: &str| test(text, extension);
    let [good, bad] = Search { version: &version, test, watch }.run(steps.len())?;
    let StopAfter { function, step } = steps[good.number].1;
    let timeline = source.record(function, Detail::Steps, &quiet).timeline;
    let mut findings = source.findings(function, &timeline, checker, &quiet).into_iter();
    let finding = findings.find(|it| it.step == step).context(Reason::Cancelled)?;
    let (removed, added) = changed_lines(&good.text, &bad.text);
    let why = Some(timeline.steps[step - 1].why.clone());
    Ok(Bisection::new(Finding { why, removed, added, ..finding }, [good.seen, bad.seen]))
}

/// Every optional run of `compilation`. Fails if there is no result to test.
fn runs_of(
    compiler: &Compiler,
    compilation: &Compilation,
    watch: &Watch,
) -> Result<Vec<CompilerRun>> {
    let (runs, output) =
        compiler.observe(compilation.stage(), "compiling", watch, |it| compilation.runs(it));
    output.context("there is no result to test")?;
    Ok(runs)
}

/// Halves the optimizer's runs, and then the visits of the guilty one. `test` gets whole modules.
pub(super) fn find_culprit(compiler: &Compiler, test: Probe, watch: &Watch) -> Result<Culprit> {
    let optimizer = compiler.stages().optimizer.as_ref().context("no optimizer runs")?;
    let (runs, observer) = (runs_of(compiler, optimizer, watch)?, Observer::silent(&watch.cancel));
    // Version 1 has had the required passes alone, and each later one has had one more optional run.
    let version = |number: usize| match number.checked_sub(1) {
        Some(made) => Ok(optimizer.output_after(made as u32, observer)?),
        None => Ok(compiler.first_module().to_owned()),
    };
    let mut ends = Search { version: &version, test, watch }.run(runs.len() + 1)?;
    let Some(&run) = ends[0].number.checked_sub(1).and_then(|index| runs.get(index)) else {
        return find_among_true_states(compiler, optimizer, test, watch);
    };
    let mut visit = None;
    if let Ok(visits) = optimizer.visits(&run, observer) {
        // Version 1 has had the run's clean-up, but no visit.
        let version = |it: usize| {
            Ok(optimizer.cut_after(&visits, it - 1).output_after(run.bisect_number, observer)?)
        };
        let [good, bad] = ends.clone();
        let outer = [
            TestedVersion { number: 0, ..good },
            TestedVersion { number: visits.count + 1, ..bad },
        ];
        if let Ok(closer) = (Search { version: &version, test, watch }).narrow(outer) {
            (visit, ends) = (closer[0].number.checked_sub(1), closer);
        }
    }
    Ok(Culprit::between(run, visit, ends))
}

/// `-opt-bisect-limit` cannot stop a required pass. To tell those apart, the test gets the module
/// that each run really leaves, which takes far longer.
fn find_among_true_states(
    compiler: &Compiler,
    optimizer: &Compilation,
    test: Probe,
    watch: &Watch,
) -> Result<Culprit> {
    let mut runs = Vec::new();
    let stages = Stages { llc: None, stops_after_optimizer: true, ..compiler.stages().clone() };
    compiler.transitions(&stages, None, watch, &mut |it| {
        runs.extend(it.run.filter(|it| it.stage == Stage::Optimizer))
    })?;
    let version = |made: usize| match made.checked_sub(1) {
        Some(last) => {
            let sides = optimizer.modules_of(runs[last], Observer::silent(&watch.cancel))?;
            Ok(sides.context(Reason::ModulesNotPrinted)?.after.text.to_string())
        }
        None => Ok(compiler.first_module().to_owned()),
    };
    let ends = Search { version: &version, test, watch }.run(runs.len())?;
    Ok(Culprit::between(runs[ends[0].number], None, ends))
}

impl Culprit {
    fn between(run: CompilerRun, visit: Option<usize>, [good, bad]: [TestedVersion; 2]) -> Culprit {
        let sides = Sides { before: ModuleDump::new(good.text), after: ModuleDump::new(bad.text) };
        // A required pass that follows may carry the change into other functions.
        let mut changed = changed_functions(&sides);
        changed
            .sort_by_key(|&name| (!run.unit.includes(name), sides.after.function(name).is_none()));
        Culprit {
            run,
            visit,
            function: changed.first().copied(),
            sides,
            seen: [good.seen, bad.seen],
        }
    }
}
