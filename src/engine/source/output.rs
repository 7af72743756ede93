//! The code that a walk ends with, and the counts of what happened on the way.

use std::borrow::Cow;
use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use crate::body::Symbol;
use crate::engine::{FunctionId, Functions};
use crate::walk::Timeline;

/// The step after which `run` stops. Step 0 is the input.
#[derive(Clone, Copy)]
pub struct StopAfter {
    pub function: FunctionId,
    pub step: usize,
}

/// What a source gives for `run`.
#[derive(Default)]
pub struct Output<'a> {
    pub text: Cow<'a, str>,
    /// `None` where counting would take another recording.
    pub stats: Option<Stats>,
    /// What passes said of functions that they left alone.
    pub notices: Vec<(Symbol, String)>,
}

/// How often each rule fired, and the counters that the originals of the passes keep.
#[derive(Default)]
pub struct Stats {
    /// By pass and rule.
    pub steps: BTreeMap<(&'static str, &'static str), usize>,
    /// By pass, name and meaning.
    pub counters: BTreeMap<(&'static str, &'static str, &'static str), u64>,
}

impl StopAfter {
    /// The index of the run that makes the step, or `None` for the input. `timeline` is the function's.
    pub(in crate::engine) fn run_in(
        self,
        timeline: &Timeline,
        functions: &Functions,
    ) -> Result<Option<usize>> {
        let (name, step, last) = (functions.name(self.function), self.step, timeline.steps.len());
        ensure!(step <= last, "there is no step {name}:{step}: the last is {name}:{last}");
        Ok(step.checked_sub(1).map(|index| timeline.steps[index].run))
    }
}

impl Stats {
    /// Counts the first `steps` steps, and the counters of the runs that they complete.
    pub(in crate::engine) fn add(&mut self, timeline: &Timeline, steps: usize) {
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
}
