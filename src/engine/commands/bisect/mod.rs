//! The first step after which a test fails.

mod search;
mod test;

use anyhow::{Context, Result, bail, ensure};
use search::Probe;
pub(super) use search::{Outcome, Search, Tried};
pub use test::Test;

use crate::body::{Symbol, readable_name};
use crate::engine::source::compiler::{Compiler, Stages};
use crate::engine::source::transitions::{changed_functions, changed_lines};
use crate::engine::source::{Selection, StepSource, StopAfter};
use crate::engine::{Walk, Watch};
use crate::toolchain::{Compilation, Input, ModuleDump, Observer, Sides};
use crate::walk::{CompilerRun, Detail, Reason, Stage};

/// The step at which a program goes from good to bad.
pub struct Bisection {
    /// As in `f:7`, or `f:7.6` for a visit.
    pub place: String,
    pub pass: String,
    pub why: String,
    pub removed: Vec<String>,
    pub added: Vec<String>,
    /// What the test saw on either side.
    pub good: String,
    pub bad: String,
}

/// The run of a real optimizer at which a program goes from good to bad.
pub(super) struct Culprit {
    pub run: CompilerRun,
    pub visit: Option<usize>,
    /// The first function that it changes.
    pub function: Option<Symbol>,
    pub sides: Sides,
    seen: [String; 2],
}

pub fn bisect(walk: &Walk, test: &mut Test, watch: &Watch) -> Result<Bisection> {
    let found = match walk.source().compiler() {
        Some(compiler) => {
            ensure!(
                walk.selection() == Selection::All,
                "a compiler runs on every function: leave out --function"
            );
            match &compiler.stages().llc {
                Some(llc) => bisect_assembly(compiler, llc, test, watch),
                None => find_culprit(compiler, &mut |it| test.try_out(it, "ll"), watch)
                    .map(|culprit| describe(compiler, culprit, watch)),
            }
        }
        None => bisect_built_in(walk, test, watch),
    };
    test.clear_input(walk.source().first_module())?;
    found
}

fn bisect_built_in(walk: &Walk, test: &mut Test, watch: &Watch) -> Result<Bisection> {
    ensure!(
        walk.is_built_in(),
        "steps that LLVM has already made cannot be bisected: give the module, with --opt"
    );
    let (source, mut steps) = (walk.source(), Vec::new());
    for function in walk.selected() {
        let timeline = source.record(function, Detail::Steps, watch).timeline;
        for (step, number) in timeline.steps.iter().zip(1..) {
            let pass = format!("{}  {}", timeline.runs[step.run].pass, step.rule.name);
            steps.push((step.run, StopAfter { function, step: number }, pass, step.why.clone()));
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
    let test = &mut |text: &str| test.try_out(text, extension);
    let [good, bad] = Search { version: &version, test, watch }.run(steps.len())?;
    let (_, stop, pass, why) = steps.swap_remove(good.number);
    let place = format!("{}:{}", readable_name(&walk.functions().name(stop.function)), stop.step);
    let (removed, added) = changed_lines(&good.text, &bad.text);
    Ok(Bisection { place, pass, why, removed, added, good: good.seen, bad: bad.seen })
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
        let outer = [Tried { number: 0, ..good }, Tried { number: visits.count + 1, ..bad }];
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

/// The runs of the optimizer and then those of llc, as one row.
fn bisect_assembly(
    compiler: &Compiler,
    llc: &Compilation,
    test: &mut Test,
    watch: &Watch,
) -> Result<Bisection> {
    ensure!(test.is_command(), "passwalk cannot run assembly: give a command with --test");
    let (optimizer, observer) =
        (compiler.stages().optimizer.as_ref(), Observer::silent(&watch.cancel));
    let runs = optimizer.map(|it| runs_of(compiler, it, watch)).transpose()?.unwrap_or_default();
    let module_after = |made: usize| match optimizer {
        Some(optimizer) => optimizer.output_after(made as u32, observer),
        None => Ok(compiler.first_module().to_owned()),
    };
    let last = llc.on(Input::Module(module_after(runs.len())?.into()));
    let machine_runs = runs_of(compiler, &last, watch)?;
    let version = |made: usize| match made.checked_sub(runs.len()) {
        Some(limit) => Ok(last.output_after(limit as u32, observer)?),
        None => Ok(llc.on(Input::Module(module_after(made)?.into())).output_after(0, observer)?),
    };
    let test = &mut |text: &str| test.try_out(text, "s");
    let [good, bad] =
        Search { version: &version, test, watch }.run(runs.len() + machine_runs.len())?;
    let made = good.number;
    if let Some(&run) = runs.get(made) {
        let ends = [
            Tried { text: module_after(made)?, ..good },
            Tried { text: module_after(made + 1)?, ..bad },
        ];
        return Ok(describe(compiler, Culprit::between(run, None, ends), watch));
    }
    let Some(run) = machine_runs.get(made - runs.len()) else { bail!("llc ran no such pass") };
    let place = match run.unit.function() {
        Some(function) => {
            format!("{}:{}", readable_name(&function), compiler.step_of(function, run, watch))
        }
        None => run.unit.to_string(),
    };
    let ((removed, added), why) = (changed_lines(&good.text, &bad.text), compiler.describe(run));
    Ok(Bisection {
        place,
        pass: run.pass.to_string(),
        why,
        removed,
        added,
        good: good.seen,
        bad: bad.seen,
    })
}

impl Culprit {
    fn between(run: CompilerRun, visit: Option<usize>, [good, bad]: [Tried; 2]) -> Culprit {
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

fn describe(compiler: &Compiler, culprit: Culprit, watch: &Watch) -> Bisection {
    let Culprit { run, visit, function, sides: Sides { before, after }, seen: [good, bad] } =
        culprit;
    let text_in = |module: &ModuleDump| {
        function.map_or(&*module.text, |it| module.function(it).unwrap_or_default()).to_owned()
    };
    let (removed, added) = changed_lines(&text_in(&before), &text_in(&after));
    let step = |function: Symbol| {
        format!("{}:{}", readable_name(&function), compiler.step_of(function, &run, watch))
    };
    let mut place = function.map_or_else(|| run.unit.to_string(), step);
    place.extend(visit.map(|it| format!(".{it}")));
    Bisection {
        place,
        pass: run.pass.to_string(),
        why: compiler.describe(&run),
        removed,
        added,
        good,
        bad,
    }
}
