//! The smallest module on which the same pass still goes wrong.

mod markdown;
mod shrink;
mod trial;
mod write_up;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use trial::{Fault, Trial, instructions};

use super::{Until, check};
use crate::check::Checker;
use crate::engine::source::compiler::Stages;
use crate::engine::{Walk, Watch};
use crate::toolchain::{Cancel, Compilation, Driver, Input, Observer};
use crate::walk::{CompilerRun, Reason, Stage, Verdict};

/// Shrinking stops after this long, and after as long again for each 20 kB of input.
const TIME: Duration = Duration::from_secs(15);
const MAX_TIME: Duration = Duration::from_secs(300);

/// What a bug report needs.
pub struct Reduction {
    pub pass: String,
    /// The command line that shows the fault.
    pub command: String,
    /// The input's number of instructions, and the result's.
    pub sizes: (usize, usize),
    /// By name.
    pub files: Vec<(&'static str, String)>,
}

pub fn reduce(walk: &Walk, checker: &Checker, watch: &Watch) -> Result<Reduction> {
    let optimizer = walk.source().compiler().and_then(|it| it.stages().optimizer.as_ref());
    let optimizer = optimizer
        .context("reduce writes a bug report for LLVM's optimizer: name an opt with --opt")?;
    ensure!(
        walk.plan().skips.is_empty(),
        "--skip means nothing in a smaller module, so reduce does not take it"
    );
    // Stopping at the first bad step cancels that check, and must not cancel what follows.
    let own_watch = Watch { cancel: Cancel::default(), ..watch.clone() };
    let report = check(walk, checker, Until::FirstBad, &own_watch, &mut |_| {});
    let Some(finding) = report.bad().next() else {
        match &report.failure {
            Some(failure) => bail!("{failure}"),
            None => bail!(
                "there is nothing to reduce: no step of {} on {} is wrong or invalid",
                optimizer.tool().name(),
                walk.program().name()
            ),
        }
    };
    let run = finding.compiler_run.filter(|run| run.stage == Stage::Optimizer);
    let run = run
        .context("the bad step is the code generator's, and reduce works only on the optimizer")?;
    let before: Arc<str> = match &finding.input {
        Some(input) => input.as_str().into(),
        None => {
            let sides = optimizer.modules_of(run, Observer::silent(&watch.cancel))?;
            sides.context(Reason::ModulesNotPrinted)?.before.text.clone()
        }
    };
    let first = walk.source().first_module();
    let (trial, fault) =
        isolate(optimizer, run, [&before, first], &finding.judgement.verdict, checker)?;
    let time = TIME * (1 + fault.sides.before.text.len() / 20_000) as u32;
    let fault = trial.shrink(fault, time.min(MAX_TIME), watch);
    let sizes = (instructions(first), instructions(&fault.sides.before.text));
    Ok(Reduction { sizes, ..write_up::write_up(&**trial.optimizer.driver(), &run.pass, &fault)? })
}

/// The guilty pass alone on what it was given, or if that hides the fault, the whole pipeline on the
/// first module. Each of these is a replay, and counts only once it has shown the same fault.
fn isolate<'a>(
    optimizer: &Compilation,
    run: CompilerRun,
    [before, first]: [&str; 2],
    original: &'a Verdict,
    checker: &'a Checker,
) -> Result<(Trial<'a>, Fault)> {
    let opt = optimizer.driver().opt();
    let by = |driver: Arc<dyn Driver>| Stages::optimizing(driver, "".into()).optimizer;
    let mut attempts = Vec::new();
    if let Ok(opt) = &opt {
        let mut spellings = opt.spellings();
        spellings.retain(|it| it.split('<').next() == Some(&run.pass));
        // A bare instcombine aborts where the pipeline's own would not.
        let needs_parameters = spellings.iter().any(|it| it.contains("fixpoint"));
        let plain = if needs_parameters { None } else { Some(run.pass.to_string()) };
        for pass in plain.into_iter().chain(spellings) {
            let on_loops = format!("function(loop-mssa({pass}))");
            let informed = format!("require<globals-aa>,function({pass})");
            let alone = [pass, on_loops, informed].map(|it| by(Arc::new(opt.with_pipeline(&it))));
            attempts.extend(alone.into_iter().flatten().map(|it| (it, true, before)));
        }
    }
    if optimizer.driver().arguments_for_module("").is_some() {
        attempts.push((optimizer.on(Input::Empty), false, first));
    } else {
        attempts.extend(by(Arc::new(optimizer.driver().opt()?)).map(|it| (it, false, first)));
    }
    let attempt = |(optimizer, is_alone, input): (Compilation, bool, &str)| {
        let helper = opt.as_ref().ok().cloned();
        Trial { checker, optimizer, helper, run, is_alone, original, kind: None }.start(input)
    };
    attempts.into_iter().find_map(attempt).context("the fault did not show a second time")
}
