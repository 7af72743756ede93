//! The module that built-in passes leave, at their end or after a given step.

use std::sync::{Mutex, PoisonError};

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::machine_code::{self, Forms};
use crate::engine::source::{Output, Recording, Selection, Stats, StepSource, StopAfter};
use crate::engine::{FunctionId, Notices, Watch};
use crate::passes::is_baling;
use crate::walk::{Detail, Function, Timeline};

/// A point in the order of the whole module: pass by pass, and within a pass function by function.
#[derive(Clone, Copy)]
pub struct Cutoff {
    function: FunctionId,
    run: usize,
    step: usize,
}

impl Cutoff {
    /// `None` for the end of the pipeline.
    pub fn at(
        source: &dyn StepSource,
        selection: Selection,
        stop: Option<StopAfter>,
    ) -> Result<Option<Cutoff>> {
        let Some(stop @ StopAfter { function, step }) = stop else { return Ok(None) };
        ensure!(
            source.selected(selection).contains(&function),
            "--function leaves out `{}`, where --stop-after is",
            source.functions().name(function)
        );
        let timeline = source.record(function, Detail::Rules, &Watch::default()).timeline;
        let run = stop.run_in(&timeline, source.functions())?.unwrap_or(0);
        Ok(Some(Cutoff { function, run, step }))
    }

    /// How many steps of function `id` come before `cutoff`.
    pub fn steps_of(cutoff: Option<Cutoff>, id: FunctionId, timeline: &Timeline) -> usize {
        let Some(cutoff) = cutoff else { return timeline.steps.len() };
        let run = timeline.runs.get(cutoff.run).map_or(0..0, |run| run.steps.clone());
        match id.cmp(&cutoff.function) {
            std::cmp::Ordering::Less => run.end,
            std::cmp::Ordering::Equal => cutoff.step,
            std::cmp::Ordering::Greater => run.start,
        }
    }
}

/// The program's text with the steps of `source`, which are those of built-in passes.
pub fn print<'a>(
    source: &'a dyn StepSource,
    selection: Selection,
    stop: Option<StopAfter>,
    watch: &Watch,
) -> Result<Output<'a>> {
    let (cutoff, functions) = (Cutoff::at(source, selection, stop)?, source.functions());
    let has_passes = source.built_in().is_some_and(|it| it.pipeline.len() > 0);
    let selected = if has_passes { source.selected(selection) } else { Vec::new() };
    let counter = watch.counter("running", selected.len(), "functions");
    let stats = Mutex::new(Stats::default());
    let run_one = |&id: &FunctionId| {
        let detail = if cutoff.is_some() { Detail::Steps } else { Detail::Rules };
        let Recording { timeline, output, .. } = source.record(id, detail, watch);
        let steps = Cutoff::steps_of(cutoff, id, &timeline);
        let changed = match output {
            Some(mut function) if steps > 0 => {
                function.rewind(&timeline.steps[steps..]);
                Some((id, Forms::of(functions.program(), id, function, &timeline.steps[..steps])))
            }
            _ => None,
        };
        stats.lock().unwrap_or_else(PoisonError::into_inner).add(&timeline, steps);
        counter();
        (changed, Vec::from_iter(timeline.notices().map(|it| (functions.name(id), it.to_owned()))))
    };
    let results: Vec<_> = selected.par_iter().map(run_one).collect();
    if stop.is_none() && source.built_in().is_some_and(|it| it.pipeline.selects()) {
        let refused =
            results.iter().filter(|it| it.0.as_ref().is_none_or(|it| it.1.machine.is_none()));
        let reasons = Notices::from_iter(refused.filter_map(|it| it.1.last().cloned()));
        let reasons = Vec::from_iter(reasons.lines());
        ensure!(
            reasons.is_empty(),
            "{}\nWith --function, only that function needs machine code",
            reasons.join("\n")
        );
    }
    let stats = stats.into_inner().unwrap_or_else(PoisonError::into_inner);
    let (mut changed, mut notices) = (Vec::new(), Vec::new());
    for (function, its_notices) in results {
        changed.extend(function);
        notices.extend(its_notices);
    }
    let text = machine_code::print(functions.program(), changed);
    Ok(Output { text, stats: Some(stats), notices })
}

/// What each baling pass has found in each function when it ends, as far as `stop` lets it.
pub fn baling_info(
    source: &dyn StepSource,
    selection: Selection,
    stop: Option<StopAfter>,
) -> Result<String> {
    ensure!(
        source.built_in().is_some_and(|it| it.pipeline.has_baling()),
        "--print-baling-info needs genx-func-baling or genx-group-baling among the passes"
    );
    let cutoff = Cutoff::at(source, selection, stop)?;
    let dumps_of = |&id: &FunctionId| {
        let timeline = source.record(id, Detail::Steps, &Watch::default()).timeline;
        let (last, mut function) =
            (Cutoff::steps_of(cutoff, id, &timeline), source.functions().input(id));
        let mut dumps = Vec::new();
        for (number, run) in timeline.runs.iter().enumerate() {
            let steps = run.steps.clone().filter(|&step| step < last);
            steps.for_each(|step| function.apply(&timeline.steps[step].change));
            let has_begun = cutoff.is_none_or(|it| (number, id) <= (it.run, it.function));
            if has_begun
                && is_baling(&run.pass)
                && let Function::Ir(body) = &function
            {
                dumps.push((number, source.context().baling_info(body)));
            }
        }
        dumps
    };
    let mut dumps: Vec<_> = source.selected(selection).par_iter().flat_map_iter(dumps_of).collect();
    dumps.sort_by_key(|it| it.0);
    Ok(dumps.into_iter().map(|it| it.1).collect())
}
