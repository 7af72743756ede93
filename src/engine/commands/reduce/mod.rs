//! The smallest module on which the same pass still goes wrong.

mod isolate;
mod markdown;
mod shrink;
mod shrinker;
mod trial;
mod write_up;

use anyhow::{Context, Result, anyhow, bail, ensure};
use shrinker::instructions;
use trial::Symptom;
pub(super) use write_up::{provenance, write_up_unreduced};

use super::bisect::find_failure;
use super::{Until, bisect, check};
use crate::check::Checker;
use crate::engine::source::StepSource;
use crate::engine::source::compiler::Compiler;
use crate::engine::{Finding, Walk, Watch};
use crate::toolchain::Cancel;
use crate::walk::Verdict;

/// What a bug report needs.
pub struct Reduction {
    pub pass: String,
    /// The command line that shows the fault.
    pub command: String,
    /// The input's number of instructions, and the result's.
    pub sizes: (usize, usize),
    /// The files of the report, by name.
    pub files: Vec<(&'static str, String)>,
}

/// The first bad step, and then the crash, if the compile has one later. `test` is as for `bisect`.
pub fn reduce(
    walk: &Walk,
    test: Option<&str>,
    checker: &Checker,
    watch: &Watch,
) -> Result<Vec<Reduction>> {
    let compiler = walk.source().compiler().context(
        "reduce writes a bug report for LLVM: name its tool with --opt or --llc, or a level in --cflags",
    )?;
    ensure!(
        walk.plan().skips.is_empty(),
        "--skip means nothing in a smaller module, so reduce does not take it"
    );
    let Some(failure) = find_failure(compiler, watch)? else {
        return Ok(vec![reduce_miscompile(walk, compiler, test, checker, watch)?]);
    };
    let (finding, mut reductions) = (&failure.finding, Vec::new());
    let symptom = match (failure.waited, &finding.judgement.verdict) {
        (None, Verdict::Invalid(message)) => Symptom::Crash(message),
        (waited, _) => Symptom::Hang(waited.unwrap_or_default()),
    };
    // Every compile that `check` makes would wait for a hang again.
    if failure.waited.is_none()
        && let Ok(Some(earlier)) = first_bad(walk, checker, watch)
        && matches!(earlier.judgement.verdict, Verdict::Wrong(_))
    {
        reductions.extend(reduce_step(compiler, &earlier, checker, watch).ok());
    }
    reductions.push(shrink_and_write(compiler, finding, &[symptom], checker, watch)?);
    Ok(reductions)
}

fn reduce_miscompile(
    walk: &Walk,
    compiler: &Compiler,
    test: Option<&str>,
    checker: &Checker,
    watch: &Watch,
) -> Result<Reduction> {
    let mut first_error = None;
    if test.is_none()
        && let Some(finding) = first_bad(walk, checker, watch)?
    {
        match reduce_step(compiler, &finding, checker, watch) {
            Ok(reduction) => return Ok(reduction),
            Err(error) => first_error = Some(error),
        }
    }
    let finding = match bisect(walk, test, checker, watch) {
        Ok(bisection) => bisection.finding,
        Err(error) if test.is_some() => return Err(error),
        Err(_) => bail!(first_error.unwrap_or_else(|| anyhow!(
            "there is nothing to reduce: no step of {} on {} is wrong or invalid. A test of your own \
             may see more: give it with --test",
            compiler.origin(),
            walk.program().name()
        ))),
    };
    // While the checker agrees with the test, a smaller module cannot have drifted to a fault of its own.
    let verdict = &finding.judgement.verdict;
    let symptoms = [Symptom::Test(test, Some(verdict)), Symptom::Test(test, None)];
    let symptoms = if verdict.is_bad() { &symptoms } else { &symptoms[1..] };
    shrink_and_write(compiler, &finding, symptoms, checker, watch)
}

fn first_bad(walk: &Walk, checker: &Checker, watch: &Watch) -> Result<Option<Finding>> {
    // Stopping at the first bad step cancels that check, and must not cancel what follows.
    let own_watch = Watch { cancel: Cancel::default(), ..watch.clone() };
    let report = check(walk, checker, Until::FirstLikely, &own_watch, &mut |_| {});
    if let (None, Some(undefined)) = (report.bad().next(), &report.undefined) {
        return Err(undefined.clone().into());
    }
    match (report.findings.into_iter().find(|it| it.judgement.verdict.is_bad()), report.failure) {
        (None, Some(failure)) => bail!("{failure}"),
        (found, _) => Ok(found),
    }
}

/// Reduces a step that has a bad verdict.
pub(super) fn reduce_step(
    compiler: &Compiler,
    finding: &Finding,
    checker: &Checker,
    watch: &Watch,
) -> Result<Reduction> {
    let mut symptoms = vec![Symptom::Verdict(&finding.judgement.verdict)];
    match &finding.judgement.verdict {
        Verdict::Invalid(message) => symptoms.push(Symptom::Crash(message)),
        verdict => ensure!(verdict.is_bad(), "the checker finds no fault in the step by itself"),
    }
    shrink_and_write(compiler, finding, &symptoms, checker, watch)
}

/// Reduces by the first of `symptoms` that a replay shows.
fn shrink_and_write(
    compiler: &Compiler,
    finding: &Finding,
    symptoms: &[Symptom],
    checker: &Checker,
    watch: &Watch,
) -> Result<Reduction> {
    let (trial, fault) = isolate::isolate(compiler, finding, symptoms, checker, watch)?;
    let first = instructions(compiler.first_module()).max(instructions(&fault.sides.before.text));
    let fault = shrinker::shrink(&trial, fault, watch);
    let sizes = (first, instructions(&fault.sides.before.text));
    let pass = finding.pass.map_or("a required pass", |it| it.get());
    Ok(Reduction { sizes, ..write_up::write_up(&**trial.compilation.driver(), pass, &fault)? })
}
