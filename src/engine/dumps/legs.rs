//! Running the user's opt another way, or from another module, for a branch.

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail, ensure};

use super::{Dumps, Feed, Watch};
use crate::engine::{Program, StepAddress, Walk, debug_info};
use crate::toolchain::{Cancel, Dumper, Limits, Opt, OptRun};
use crate::walk::{Function, Leg, PassRun, Step, Timeline};

pub(super) const NO_MODULE: &str =
    "the log lacks the whole module on each side of this step; -print-module-scope adds them";

impl Dumps {
    /// The opt that makes `leg`, and its input. `ir` is the program's.
    pub(super) fn opt_of<'a>(&self, ir: &'a str, leg: &'a Leg) -> Result<(Opt, &'a str)> {
        let own = self.opt().context("only the passes of --opt can run again")?;
        let opt =
            if own.pipeline() == leg.passes { own.clone() } else { own.with_passes(&leg.passes)? };
        Ok((opt.leaving_out(&leg.left_out), leg.module.as_deref().unwrap_or(ir)))
    }

    /// The whole module after so many steps.
    pub fn module_at(
        &self,
        ir: &str,
        (timeline, steps): (&Timeline, usize),
        cancel: &Cancel,
    ) -> Result<Arc<str>> {
        let last = timeline.steps[..steps].last();
        let held = match last {
            Some(step) => step.modules.as_ref().map(|it| &it[1]),
            None => timeline.steps.first().and_then(|step| Some(&step.modules.as_ref()?[0])),
        };
        let run = last.map_or(Some(0), |step| timeline.runs[step.run].bisected);
        let leg = timeline.leg_after(steps.saturating_sub(1)).filter(|_| self.opt().is_some());
        match (held, leg.zip(run), &self.feed) {
            (Some(text), ..) => Ok(text.clone()),
            (None, Some((leg, run)), _) => {
                let limits = Limits::cancelled_by(cancel);
                let (opt, ir) = self.opt_of(ir, leg)?;
                Ok(opt.module_after(ir, run, &limits)?.into())
            }
            (.., Feed::Log { .. }) => bail!(NO_MODULE),
            (.., Feed::Absent { .. }) => bail!("a saved walk has no whole module for its steps"),
            (.., Feed::Tools { .. }) => bail!("the dumps of llc are not whole modules"),
        }
    }

    /// The steps that `leg` makes of `function`. If a tool failed, those before that, and why.
    pub fn run_leg(
        &self,
        program: &Program,
        leg: &Leg,
        mut function: Function,
        watch: &Watch,
    ) -> Result<(Timeline, Option<String>)> {
        let (opt, _) = self.opt_of("", leg)?;
        let llc = if let Feed::Tools { llc, .. } = &self.feed { llc.clone() } else { None };
        let dumps = Dumps::new(Feed::Tools { opt: Some(Dumper::opt(opt).into()), llc });
        let own = leg.module.as_ref().map(|it| Program::parse_module(program.name(), it));
        let own = own.transpose()?;
        let (mut rest, failure) =
            dumps.follow(own.as_ref().unwrap_or(program), function.code().name(), watch);
        // The dumps have ids of their own, and the branch has to go on with those of its parent.
        let mut theirs = rest.input.take().unwrap_or_else(|| function.clone());
        for step in &mut rest.steps {
            theirs.apply(&step.change);
            let change = if step.change.is_creation() {
                step.change.clone()
            } else {
                function.follow(&theirs)
            };
            let locations = step.locations.get();
            let locations =
                locations.and_then(|it| debug_info::of_copy(function.code(), theirs.code(), it));
            let locations = locations.map_or_else(OnceLock::new, OnceLock::from);
            *step = Step { change, locations, ..step.clone() };
        }
        Ok((rest, failure))
    }

    /// The number by which opt can be told to go without `run`, which is one of `leg`'s.
    pub fn run_to_leave_out(&self, ir: &str, leg: &Leg, run: &PassRun) -> Result<usize> {
        let (opt, ir) = self.opt_of(ir, leg)?;
        opt.ensure_can_leave_out()?;
        Ok(optional_run(&opt.runs(ir, &Limits::default())?.0, run)?.number)
    }

    /// The numbers of the runs that `--skip` means, once those before each are left out.
    pub fn runs_to_leave_out(&self, walk: &Walk, skips: &[StepAddress]) -> Result<Vec<usize>> {
        let opt = self.opt().context("--skip needs built-in passes, or those of --opt")?;
        opt.ensure_can_leave_out()?;
        let (ir, limits) = (&walk.program().ir().source, Limits::default());
        let (unskipped, _) = opt.runs(ir, &limits)?;
        let mut wanted = Vec::new();
        for StepAddress { function, step } in skips {
            let name = walk.name(walk.find(function)?);
            let (timeline, _) = self.follow(walk.program(), name, &Watch::default());
            let count = timeline.steps.len();
            let step = timeline.steps.get(step.wrapping_sub(1));
            let step =
                step.with_context(|| format!("--skip needs a step of {name} from 1 to {count}"))?;
            wanted.push(optional_run(&unskipped, &timeline.runs[step.run])?);
        }
        wanted.sort_by_key(|it| it.number);
        let mut left_out = Vec::new();
        for run in wanted {
            // Without an earlier run there may be more loops or fewer, and so other numbers.
            let is_alike = |it: &&OptRun| (&it.pass, &it.unit) == (&run.pass, &run.unit);
            let earlier = unskipped.iter().filter(is_alike).take_while(|it| it.number < run.number);
            let (runs, _) = opt.clone().leaving_out(&left_out).runs(ir, &limits)?;
            left_out.extend(runs.iter().filter(is_alike).nth(earlier.count()).map(|it| it.number));
        }
        Ok(left_out)
    }

    /// From now on opt goes without these runs.
    pub fn leave_out(&mut self, runs: &[usize]) {
        if let Feed::Tools { opt: Some(dumper), .. } = &mut self.feed
            && let Some(opt) = dumper.opt.take()
        {
            **dumper = Dumper::opt(opt.leaving_out(runs));
        }
    }
}

fn optional_run<'a>(runs: &'a [OptRun], run: &PassRun) -> Result<&'a OptRun> {
    ensure!(run.bisected.is_some(), "{} is a pass of llc, which cannot be skipped", run.pass);
    let found = runs.iter().find(|it| Some(it.number) == run.bisected && *it.pass == *run.pass);
    found.with_context(|| format!("opt never leaves out {}", run.pass))
}
