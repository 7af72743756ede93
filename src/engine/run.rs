//! Running a walk to its end, or to a given step, for the code that results.

use std::borrow::Cow;
use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use cranelift_entity::EntityRef;

use rayon::prelude::*;

use super::walk::Source;
use super::{FunctionId, Notices, StepAddress, Walk};
use crate::passes::is_baling;
use crate::walk::{Detail, Function, Timeline};

/// How often each rule fired, and the counters that the originals of the passes keep.
#[derive(Default)]
pub struct Stats {
    /// By pass and rule.
    pub steps: BTreeMap<(&'static str, &'static str), usize>,
    /// By pass, name and meaning.
    pub counters: BTreeMap<(&'static str, &'static str, &'static str), u64>,
}

impl Stats {
    /// Counts the first `steps` steps, and the counters of the runs that they complete.
    pub(super) fn add(&mut self, timeline: &Timeline, steps: usize) {
        for step in &timeline.steps[..steps] {
            *self.steps.entry((timeline.runs[step.run].pass.get(), step.rule.name)).or_default() +=
                1;
        }
        for run in timeline.runs.iter().filter(|run| run.steps.end <= steps) {
            for (counter, count) in &run.counters {
                *self
                    .counters
                    .entry((run.pass.get(), counter.name, counter.counts))
                    .or_default() += count;
            }
        }
    }

    fn merge(&mut self, other: Stats) {
        other.steps.into_iter().for_each(|(key, n)| *self.steps.entry(key).or_default() += n);
        other.counters.into_iter().for_each(|(key, n)| *self.counters.entry(key).or_default() += n);
    }
}

pub struct Output<'a> {
    pub text: Cow<'a, str>,
    pub stats: Stats,
    pub notices: Notices,
}

/// A point in the order of the whole module: pass by pass, and within a pass function by function.
#[derive(Clone, Copy)]
struct Stop {
    function: FunctionId,
    run: usize,
    step: usize,
}

impl Stop {
    /// How many steps of function `id` come before this point.
    fn steps_of(self, id: FunctionId, timeline: &Timeline) -> usize {
        let run = timeline.runs.get(self.run).map_or(0..0, |run| run.steps.clone());
        match id.cmp(&self.function) {
            std::cmp::Ordering::Less => run.end,
            std::cmp::Ordering::Equal => self.step,
            std::cmp::Ordering::Greater => run.start,
        }
    }
}

impl Walk {
    pub fn run(&self, stop_after: Option<&StepAddress>, wants_stats: bool) -> Result<Output<'_>> {
        let pipeline = match &self.source {
            Source::BuiltIn(pipeline) => pipeline,
            Source::Dumps(_) if self.saved().is_some() => return self.run_saved(stop_after),
            Source::Dumps(dumps) => return dumps.run(self, stop_after, wants_stats),
        };
        let stop = stop_after.map(|address| self.stop_at(address)).transpose()?;
        let selected = if pipeline.len() == 0 { Vec::new() } else { self.selected() };
        let results: Vec<_> = selected.par_iter().map(|&id| self.run_one(id, stop)).collect();

        let mut changed = vec![None; self.functions().len()];
        let (mut stats, mut notices) = (Stats::default(), Notices::default());
        for (id, (function, its_stats, its_notices)) in selected.into_iter().zip(results) {
            changed[id.index()] = function;
            stats.merge(its_stats);
            notices.add(self.program().code(id).name(), its_notices);
        }
        let text = self.program().print(&changed);
        rayon::spawn(move || drop(changed));
        Ok(Output { text, stats, notices })
    }

    /// The saved steps of real LLVM have no module around them, so this gives only the functions.
    fn run_saved(&self, stop_after: Option<&StepAddress>) -> Result<Output<'_>> {
        let order_of = |address: &StepAddress| {
            let (timeline, _) = self.record(self.find(&address.function)?, Detail::Steps);
            address.ensure_within(timeline.steps.len())?;
            anyhow::Ok(timeline.steps[..address.step].last().map(|it| timeline.runs[it.run].order))
        };
        let last = stop_after.map_or(Ok(Some(usize::MAX)), order_of)?;
        let (mut texts, mut stats) = (Vec::new(), Stats::default());
        for id in self.selected() {
            let (timeline, mut function) = self.record(id, Detail::Steps);
            let steps =
                timeline.steps.partition_point(|it| Some(timeline.runs[it.run].order) <= last);
            function.rewind(&timeline.steps[steps..]);
            stats.add(&timeline, steps);
            texts.push(function.text());
        }
        Ok(Output { text: texts.join("\n").into(), stats, notices: Notices::default() })
    }

    /// What each baling pass has found in each function when it ends, as far as `stop_after` lets it.
    pub fn baling_info(&self, stop_after: Option<&StepAddress>) -> Result<String> {
        ensure!(
            self.has_baling(),
            "--print-baling-info needs genx-func-baling or genx-group-baling among the passes"
        );
        let stop = stop_after.map(|address| self.stop_at(address)).transpose()?;
        let dumps_of = |&id: &FunctionId| {
            let (timeline, mut function) = (self.record(id, Detail::Steps).0, self.input(id));
            let last = stop.map_or(usize::MAX, |stop| stop.steps_of(id, &timeline));
            let mut dumps = Vec::new();
            for (number, run) in timeline.runs.iter().enumerate() {
                let steps = run.steps.clone().filter(|&step| step < last);
                steps.for_each(|step| function.apply(&timeline.steps[step].change));
                let has_begun = stop.is_none_or(|stop| (number, id) <= (stop.run, stop.function));
                if has_begun
                    && is_baling(&run.pass)
                    && let Function::Ir(body) = &function
                {
                    dumps.push((number, self.context().baling_info(body)));
                }
            }
            dumps
        };
        let mut dumps: Vec<_> = self.selected().par_iter().flat_map_iter(dumps_of).collect();
        dumps.sort_by_key(|it| it.0);
        Ok(dumps.into_iter().map(|it| it.1).collect())
    }

    fn run_one(
        &self,
        id: FunctionId,
        stop: Option<Stop>,
    ) -> (Option<Function>, Stats, Vec<String>) {
        let detail = if stop.is_some() { Detail::Steps } else { Detail::Rules };
        let (timeline, mut function) = self.record(id, detail);
        let steps = stop.map_or(timeline.steps.len(), |stop| stop.steps_of(id, &timeline));
        function.rewind(&timeline.steps[steps..]);
        let mut stats = Stats::default();
        stats.add(&timeline, steps);
        ((steps > 0).then_some(function), stats, Notices::of(&timeline))
    }

    fn stop_at(&self, address: &StepAddress) -> Result<Stop> {
        let (function, step) = (self.program().find(&address.function)?, address.step);
        let name = &address.function;
        ensure!(
            self.selected().contains(&function),
            "--function leaves out `{name}`, where --stop-after is"
        );
        let (timeline, _) = self.record(function, Detail::Rules);
        address.ensure_within(timeline.steps.len())?;
        let run = step.checked_sub(1).map_or(0, |index| timeline.steps[index].run);
        Ok(Stop { function, run, step })
    }
}
