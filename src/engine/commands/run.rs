//! The code that a walk ends with, and running a function of the input.

use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use rayon::prelude::*;

use crate::check::interpret::execute_with;
use crate::check::{Checker, Side};
use crate::engine::source::builtin::{self, Cutoff};
use crate::engine::source::{Output, StopAfter, Stretch};
use crate::engine::{Finding, FunctionId, Notices, Stats, StepAddress, Version, Walk, Watch};
use crate::passes::PASSES;
use crate::walk::{Detail, Execution, Timeline};

/// What `run` has to show.
pub struct RunResult<'a> {
    pub text: std::borrow::Cow<'a, str>,
    pub stats: Option<Stats>,
    pub notices: Notices,
    /// The steps in which a target's pass has made one of its original's faults.
    pub faults: Vec<Finding>,
}

pub fn run<'a>(
    walk: &'a Walk,
    stop_after: Option<&StepAddress>,
    wants_stats: bool,
    checker: impl FnOnce() -> Checker,
    watch: &Watch,
) -> Result<RunResult<'a>> {
    let stop = resolve(walk, stop_after, watch)?;
    let Output { text, stats, notices } = walk.source().output(walk.selection(), stop, watch)?;
    let stats = match stats {
        None if wants_stats => Some(count_steps(walk, stop, watch)?),
        stats => stats,
    };
    let has_target_pass =
        walk.is_built_in() && walk.source().pipeline().split([',', '<']).any(is_target_pass);
    let faults =
        if has_target_pass { known_faults(walk, stop, &checker(), watch)? } else { Vec::new() };
    Ok(RunResult { text, stats, notices: Notices::from_iter(notices), faults })
}

/// What each baling pass has found in each function when it ends, as far as `stop_after` lets it.
pub fn baling_info(walk: &Walk, stop_after: Option<&StepAddress>) -> Result<String> {
    builtin::baling_info(
        walk.source(),
        walk.selection(),
        resolve(walk, stop_after, &Watch::default())?,
    )
}

/// Runs a function as it was read. `args` are as `exec --args` takes them.
pub fn execute(walk: &Walk, function: &str, args: &str) -> Result<Execution> {
    let id = walk.functions().find(function)?;
    let module = walk.program().ir();
    if let Some(source) = walk.program().source_program()
        && let Some(function) = module.definition(walk.functions().name(id))
        && walk.program().is_ir()
    {
        return execute_with(Side { module, function }, args, source.library.clone());
    }
    let (timeline, function) = (&Timeline::default(), &walk.functions().input(id));
    walk.source().execute(Version { id, timeline, steps: 0, function }, args, &Default::default())
}

fn resolve(walk: &Walk, address: Option<&StepAddress>, watch: &Watch) -> Result<Option<StopAfter>> {
    let Some(StepAddress { function, step }) = address else { return Ok(None) };
    Ok(Some(StopAfter { function: walk.source().find(function, watch)?, step: *step }))
}

/// Counts the steps of a walk. For real LLVM this needs every dump, which costs far more than the
/// result does.
fn count_steps(walk: &Walk, stop: Option<StopAfter>, watch: &Watch) -> Result<Stats> {
    let runs = Mutex::new(Vec::new());
    walk.source().stream(
        walk.selection(),
        Detail::Steps,
        watch,
        &|Stretch { start, steps_before, timeline }| {
            let steps = timeline.steps.iter().zip(steps_before + 1..);
            let steps = steps.map(|(step, number)| {
                (timeline.runs[step.run].clone(), (start.code().name(), number))
            });
            runs.lock().unwrap_or_else(PoisonError::into_inner).extend(steps);
        },
    )?;
    let runs = runs.into_inner().unwrap_or_else(PoisonError::into_inner);
    let last = stop.map_or(Some(usize::MAX), |StopAfter { function, step }| {
        let place = (walk.functions().name(function), step);
        runs.iter().find(|it| it.1 == place).map(|it| it.0.order)
    });
    let mut stats = Stats::default();
    for (run, _) in runs.iter().filter(|it| Some(it.0.order) <= last) {
        *stats.steps.entry((run.pass.get(), run.pass.get())).or_default() += 1;
    }
    Ok(stats)
}

/// A pass for one target does what its original does, faults included. The others are sound.
fn is_target_pass(name: &str) -> bool {
    PASSES.iter().any(|pass| pass.name == name && !pass.targets.is_empty())
}

fn known_faults(
    walk: &Walk,
    stop: Option<StopAfter>,
    checker: &Checker,
    watch: &Watch,
) -> Result<Vec<Finding>> {
    let (source, selected) = (walk.source(), walk.selected());
    let cutoff = Cutoff::at(source, walk.selection(), stop)?;
    let (counter, quiet) =
        (watch.counter("judging", selected.len(), "functions"), Watch::silent(&watch.cancel));
    let faults_of = |&id: &FunctionId| {
        let whole = source.record(id, Detail::Steps, &quiet).timeline;
        let (end, mut function) =
            (Cutoff::steps_of(cutoff, id, &whole), source.functions().input(id));
        let is_suspect = |step: &crate::walk::Step| is_target_pass(&whole.runs[step.run].pass);
        let start = whole.steps[..end].iter().position(is_suspect).unwrap_or(end);
        function.replay(&whole.steps[..start]);
        let steps = whole.steps[start..end].to_vec();
        let rest = Timeline {
            input: Some(function.clone()),
            runs: whole.runs.clone(),
            steps,
            ..Timeline::default()
        };
        let mut findings = source.findings(id, &rest, checker, &quiet);
        findings.retain(|it| {
            it.judgement.verdict.is_bad() && it.pass.is_some_and(|pass| is_target_pass(&pass))
        });
        counter();
        findings.into_iter().map(move |it| Finding { step: it.step + start, ..it })
    };
    Ok(selected.par_iter().flat_map_iter(faults_of).collect())
}
