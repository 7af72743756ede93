//! What if: other futures of a function.

use anyhow::{Context, Result, ensure};

use super::walk::Source;
use super::{FunctionId, Walk, Watch};
use crate::walk::{Detail, EDIT, Fork, Function, Leg, Timeline, Twist};

const STALE: &str =
    "these steps were saved by a release whose passes differ, so none can be skipped";

impl Walk {
    /// The branch that leaves `parent` at `fork`. If a tool failed, the steps before that, and why.
    pub fn branch(
        &self,
        id: FunctionId,
        parent: &Timeline,
        fork: &Fork,
        watch: &Watch,
    ) -> Result<(Timeline, Option<String>)> {
        self.ensure_can_rerun(parent)?;
        let leg = match fork.twist {
            Twist::Skip => self.leg_without(parent, fork.shared)?,
            _ => Leg { start: fork.shared, ..Leg::default() },
        };
        let mut timeline = parent.until(leg.start);
        let mut function = self.start_of(id, parent);
        function.replay(&timeline.steps);
        let place = (parent, fork.shared);
        let leg = match &fork.twist {
            Twist::Skip => leg,
            Twist::Passes(passes) => {
                let module = || self.module_at(id, place, &function, &watch.cancel);
                let module = (!self.is_built_in()).then(module).transpose()?;
                Leg { passes: passes.to_string(), module, ..leg }
            }
            Twist::Edit(text) => {
                let draft = self.draft(id, place, &function, &watch.cancel)?;
                ensure!(draft.text().trim_end() != text.trim_end(), "the edit changes nothing");
                let (module, edited) = draft.apply(text, !self.is_built_in())?;
                let module = Some(module).filter(|_| !self.is_built_in());
                let (change, rest) = match module {
                    Some(_) => {
                        (function.follow(&edited), "opt runs its whole pipeline on the result")
                    }
                    None => (function.take_edit(&edited), "the passes go on from here"),
                };
                let modules = module.clone().map(|edited| [draft.module, edited]);
                timeline.push_edit(format!("You changed the code, and {rest}."), change, modules);
                Leg { passes: self.remaining_passes(parent, fork.shared), module, ..leg }
            }
        };
        let (rest, failure) = self.run_leg(&leg, function, watch)?;
        timeline.push_leg(leg, rest);
        Ok((timeline, failure))
    }

    pub(super) fn ensure_can_rerun(&self, timeline: &Timeline) -> Result<()> {
        ensure!(timeline.inside.is_none(), "a branch starts at a whole pass run, not at a visit");
        ensure!(
            self.is_built_in() || self.request().opt.is_some(),
            "another future needs passes that can run again: built-in ones, or those of --opt"
        );
        Ok(())
    }

    /// The leg that makes the step after so many `steps`, told not to.
    fn leg_without(&self, timeline: &Timeline, steps: usize) -> Result<Leg> {
        let step = timeline.steps.get(steps).context("there is no such step")?;
        ensure!(step.rule != EDIT, "this step is your own edit: the branch before goes without it");
        let mut leg = timeline.leg_after(steps).context(STALE)?.clone();
        match &self.source {
            Source::BuiltIn(_) => leg.withhold(timeline, steps),
            Source::Dumps(dumps) => {
                let ir = &self.program().ir().source;
                leg.left_out.push(dumps.run_to_leave_out(ir, &leg, &timeline.runs[step.run])?);
            }
        }
        Ok(leg)
    }

    /// The pass that is running after so many `steps`, and those after it. opt cannot take up a
    /// pipeline in the middle, so it starts again.
    fn remaining_passes(&self, timeline: &Timeline, steps: usize) -> String {
        let Some(leg) = timeline.leg_after(steps) else { return self.pipeline() };
        let latest = timeline.steps[leg.start..steps].last().filter(|_| self.is_built_in());
        let done = latest.map_or(0, |step| step.run - leg.first_run);
        leg.passes.splitn(done + 1, ',').last().unwrap_or_default().to_owned()
    }

    fn run_leg(
        &self,
        leg: &Leg,
        function: Function,
        watch: &Watch,
    ) -> Result<(Timeline, Option<String>)> {
        match &self.source {
            Source::BuiltIn(own) => {
                let pipeline = own.with_passes(&leg.passes)?;
                Ok((self.program().run(&pipeline, function, Detail::Moves, &leg.withheld).0, None))
            }
            Source::Dumps(dumps) => dumps.run_leg(self.program(), leg, function, watch),
        }
    }
}
