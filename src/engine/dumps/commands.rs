//! `trace` and `run` on the steps of real LLVM.

use anyhow::{Result, anyhow};
use rayon::prelude::*;

use super::story::{Origin, Story};
use super::{Dumps, Feed, Fetched, Watch};
use crate::body::Symbol;
use crate::engine::run::{Output, Stats};
use crate::engine::trace::trace_runs;
use crate::engine::{Notices, StepAddress, Traced, Walk};
use crate::toolchain::{Dumper, Limits};
use crate::walk::Detail;

impl Dumps {
    fn fetch_selected(&self, walk: &Walk) -> Fetched {
        let only = walk.chosen().map(|id| walk.name(id));
        self.fetch(walk.program(), only, &Watch::default())
    }

    pub fn trace(
        &self,
        walk: &Walk,
        render: &(impl Fn(Traced, &mut String) + Sync),
    ) -> (Vec<String>, Notices) {
        let Fetched { stories, failure, .. } = self.fetch_selected(walk);
        let trace_one = |story: &Story| {
            let texts = trace_runs(&story.timeline, story.input.clone(), Detail::Steps, render);
            let runs =
                story.timeline.runs.iter().zip(texts).filter(|(run, _)| !run.steps.is_empty());
            Vec::from_iter(runs.map(|(run, text)| (story.origins[run.steps.start].order, text)))
        };
        let mut pieces: Vec<_> = stories.par_iter().flat_map(trace_one).collect();
        pieces.sort_by_key(|(order, _)| *order);
        let mut notices = Notices::default();
        stories.iter().for_each(|story| notices.add(story.name, Notices::of(&story.timeline)));
        notices.failure = failure;
        (pieces.into_iter().map(|(_, text)| text).collect(), notices)
    }

    /// Counting steps needs every dump, which costs far more than the result does.
    pub fn run(
        &self,
        walk: &Walk,
        stop_after: Option<&StepAddress>,
        wants_stats: bool,
    ) -> Result<Output<'static>> {
        let stop = stop_after.map(|address| self.stop_at(walk, address)).transpose()?;
        let is_log = self.is_log();
        let stories =
            if wants_stats || is_log { self.fetch_selected(walk).stories } else { Vec::new() };
        let (mut stats, mut logged) = (Stats::default(), Vec::new());
        for story in &stories {
            let steps = stop.as_ref().map_or(story.origins.len(), |stop| stop.steps_of(story));
            stats.add(&story.timeline, steps);
            logged.push(
                story.origins[..steps].last().map_or(&story.first_text, |it| &it.text).as_str(),
            );
        }
        let text = match &self.feed {
            Feed::Log { .. } | Feed::Absent { .. } => logged.join("\n"),
            Feed::Tools { opt, llc } => {
                run_tools(opt.as_deref(), llc.as_deref(), &walk.program().ir().source, stop)?
            }
        };
        Ok(Output { text: text.into(), stats, notices: Notices::default() })
    }

    fn stop_at(&self, walk: &Walk, address: &StepAddress) -> Result<Stop> {
        let name = walk.name(walk.find(&address.function)?);
        let Some(index) = address.step.checked_sub(1) else { return Ok(Stop::AtInput) };
        let Fetched { stories, failure, .. } =
            self.fetch(walk.program(), Some(name), &Watch::default());
        let count = stories.first().map_or(0, |story| story.origins.len());
        // A tool that failed says better why the step is missing.
        address
            .ensure_within(count)
            .map_err(|missing| failure.map_or(missing, |it| anyhow!(it)))?;
        let story = &stories[0];
        let pass = story.timeline.runs[story.timeline.steps[index].run].pass;
        Ok(Stop::After { pass, origin: story.origins[index].clone(), is_logged: self.is_log() })
    }
}

enum Stop {
    AtInput,
    After { pass: Symbol, origin: Origin, is_logged: bool },
}

impl Stop {
    /// The places of dumps differ between two fetches from a tool, but the numbers of runs do not.
    fn steps_of(&self, story: &Story) -> usize {
        let Stop::After { origin, is_logged, .. } = self else { return 0 };
        let place = |it: &Origin| (it.llc_instance.is_some(), it.run);
        story.origins.partition_point(|it| {
            if *is_logged { it.order <= origin.order } else { place(it) <= place(origin) }
        })
    }
}

fn run_tools(
    opt: Option<&Dumper>,
    llc: Option<&Dumper>,
    ir: &str,
    stop: Option<Stop>,
) -> Result<String> {
    let run = |dumper: &Dumper, ir: &str, option| dumper.output(ir, option, &Limits::default());
    let (opt_stop, llc_stop) = match stop {
        None => (None, None),
        Some(Stop::AtInput) => return Ok(ir.to_owned()),
        Some(Stop::After { pass, origin, .. }) => match origin.llc_instance {
            Some(instance) => (None, Some(format!("-stop-after={pass},{instance}"))),
            None => (Some(format!("-opt-bisect-limit={}", origin.run.unwrap_or(0))), None),
        },
    };
    let llc = llc.filter(|_| opt_stop.is_none());
    let optimised = opt.map_or_else(|| Ok(ir.to_owned()), |opt| run(opt, ir, opt_stop))?;
    llc.map_or_else(|| Ok(optimised.clone()), |llc| run(llc, &optimised, llc_stop))
}
