//! How many pass runs a compile has left.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use crate::engine::Progress;
use crate::walk::Stage;

/// About how many optional runs the default pipelines of both stages make for each function.
const OPTIMIZER_RUNS: usize = 80;
const CODE_GENERATOR_RUNS: usize = 40;

/// Estimates the number of runs in each stage, until a compile has shown it.
pub struct RunCounter {
    estimates: [usize; 2],
    highest: [AtomicU32; 2],
    is_complete: [AtomicBool; 2],
}

impl RunCounter {
    pub fn new(functions: usize, pipeline: &str) -> RunCounter {
        let is_listed = !["<O", "-O", "opt-level"].iter().any(|level| pipeline.contains(level));
        let optimizer =
            functions * if is_listed { pipeline.split(',').count() } else { OPTIMIZER_RUNS };
        let estimates = [optimizer, optimizer + functions * CODE_GENERATOR_RUNS];
        RunCounter { estimates, highest: Default::default(), is_complete: Default::default() }
    }

    /// The progress of a compile that has got to the run with this bisect number.
    pub fn progress(&self, stage: Stage, activity: &'static str, number: u32) -> Progress {
        let highest = self.highest[stage as usize].fetch_max(number, Relaxed).max(number) as usize;
        let is_estimate = !self.is_complete[stage as usize].load(Relaxed);
        let total = if is_estimate {
            self.estimates[stage as usize].max(highest + highest / 10)
        } else {
            highest
        };
        Progress { activity, done: number as usize, total, is_estimate, items: "pass runs" }
    }

    pub fn complete(&self, stage: Stage) {
        self.is_complete[stage as usize].store(true, Relaxed);
    }
}
