//! What `run` prints of a real compiler.

use anyhow::{Context, Result, bail};

use super::Compiler;
use crate::engine::Watch;
use crate::engine::source::{Recording, StepSource, StopAfter, Version};
use crate::toolchain::{Cut, Observer};
use crate::walk::{Detail, Reason, Stage};

/// What the last program writes.
pub fn at_end(compiler: &Compiler, watch: &Watch) -> Result<String> {
    let stages = &compiler.stages;
    let last = match (&stages.llc, &stages.plain) {
        (Some(_), _) => stages.code_generator(Observer::silent(&watch.cancel))?,
        (None, plain) => plain.clone().or(stages.optimizer.clone()),
    };
    let last = last.context("no program runs")?;
    Ok(compiler.observe(last.stage(), "compiling", watch, |observer| last.output(observer))?)
}

/// The whole module after a step of the optimizer, or the `.mir` file after one of the code generator.
/// That cannot stop between two loops, so a step of a loop pass gives the module too.
pub fn after_step(compiler: &Compiler, stop: StopAfter, watch: &Watch) -> Result<String> {
    if stop.step == 0 {
        return Ok(compiler.first_module().to_owned());
    }
    let Recording { timeline, failure, .. } = compiler.record(stop.function, Detail::Steps, watch);
    let run = match (stop.run_in(&timeline, &compiler.functions), failure) {
        // A tool that failed says better why the step is missing.
        (Err(_), Some(failure)) => bail!(failure),
        (run, _) => run?.and_then(|run| timeline.runs[run].compiler_run),
    };
    if let Some(run) = run.filter(|run| run.stage == Stage::CodeGenerator) {
        let observer = Observer::silent(&watch.cancel);
        let code_generator =
            compiler.stages.code_generator(observer)?.context("no code generator runs")?;
        if !run.unit.is_loop() {
            return code_generator.output_at(Cut::after(&run), &watch.cancel);
        }
        let steps = timeline.steps[..stop.step].iter();
        let runs = steps.filter_map(|it| timeline.runs[it.run].compiler_run);
        let runs = Vec::from_iter(runs.filter(|it| it.stage == Stage::CodeGenerator));
        let name = compiler.functions.name(stop.function);
        let sides =
            code_generator.modules_around_loops(name, &runs, observer).and_then(|mut it| it.pop());
        return Ok(sides.context(Reason::ModulesNotPrinted)?.after.text.to_string());
    }
    let (id, function) = (stop.function, &compiler.functions.input(stop.function));
    Ok(compiler
        .module_at(Version { id, timeline: &timeline, steps: stop.step, function }, &watch.cancel)?
        .to_string())
}
