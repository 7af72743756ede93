//! Bisecting through the code generator, where every candidate is assembly.

use anyhow::{Context, Result};

use super::blame::blame_machine_run;
use super::{Bisection, Culprit, FileProbe, Search, TestedVersion, runs_of};
use crate::check::Checker;
use crate::engine::source::compiler::Compiler;
use crate::engine::source::{Selection, StepSource};
use crate::engine::{Finding, Watch};
use crate::toolchain::{Input, Observer};
use crate::walk::{Stage, Verdict};

/// The runs of the optimizer and then those of the code generator are one row.
pub(super) fn bisect(
    compiler: &Compiler,
    test: FileProbe,
    checker: &Checker,
    watch: &Watch,
) -> Result<Bisection> {
    let (stages, observer) = (compiler.stages(), Observer::silent(&watch.cancel));
    let code_generator = stages.code_generator(observer)?.context("no code generator runs")?;
    let module_after = |made: usize| match &stages.optimizer {
        Some(optimizer) => optimizer.output_after(made as u32, observer),
        None => Ok(compiler.first_module().to_owned()),
    };
    // An llc numbers its runs from 1, where clang and rustc count on from their optimizer.
    let mut runs = match (&stages.optimizer, &stages.llc) {
        (Some(optimizer), Some(_)) => runs_of(compiler, optimizer, watch)?,
        _ => Vec::new(),
    };
    let runs_of_opt = runs.len();
    runs.extend(runs_of(compiler, &code_generator, watch)?);
    let version = |made: usize| match made.checked_sub(runs_of_opt) {
        Some(limit) => Ok(code_generator.output_after(limit as u32, observer)?),
        None => {
            let module = Input::Module(module_after(made)?.into());
            Ok(code_generator.on(module).output_after(0, observer)?)
        }
    };
    let test = &mut |text: &str| test(text, "s");
    let [good, bad] = Search { version: &version, test, watch }.run(runs.len())?;
    let made = good.number;
    if runs[made].stage == Stage::CodeGenerator {
        let finding = blame_machine_run(compiler, &runs, made, checker, watch);
        return Ok(Bisection::new(finding, [good.seen, bad.seen]));
    }
    let ends = [
        TestedVersion { text: module_after(made)?, ..good },
        TestedVersion { text: module_after(made + 1)?, ..bad },
    ];
    Ok(Bisection::of_culprit(compiler, Culprit::between(runs[made], None, ends), checker, watch))
}

/// Without a command to run assembly, the test is the checker's, which runs the object code.
pub(super) fn by_checker(compiler: &Compiler, checker: &Checker) -> Result<Bisection> {
    let finding = first_bad_step(compiler, checker, &|_| true).context(
        "there is nothing to bisect: no step is found wrong. Give a command with --test",
    )?;
    let seen = match &finding.judgement.verdict {
        Verdict::Wrong(witness) => [&witness.before, &witness.after].map(|it| it.outcome.clone()),
        _ => ["the code is well formed", "it is not"].map(String::from),
    };
    Ok(Bisection::new(finding, seen))
}

/// Judges steps in order, and stops at the first that is bad and `is_wanted`.
pub fn first_bad_step(
    compiler: &Compiler,
    checker: &Checker,
    is_wanted: &(dyn Fn(&Finding) -> bool + Sync),
) -> Option<Finding> {
    let (watch, mut first) = (Watch::default(), None::<Finding>);
    _ = compiler.judge_all(Selection::All, checker, &watch, &mut |findings| {
        if let Some(bad) =
            findings.into_iter().find(|it| it.judgement.verdict.is_bad() && is_wanted(it))
        {
            first.get_or_insert(bad);
            watch.cancel.request();
        }
    });
    first
}
