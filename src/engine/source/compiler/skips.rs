//! Having the compiler go without some of its runs.

use anyhow::{Context, Result, ensure};

use super::{Compiler, run_of};
use crate::engine::input::Stages;
use crate::engine::source::StepSource;
use crate::engine::{StepAddress, Watch};
use crate::toolchain::{Compilation, Observer};
use crate::walk::{CompilerRun, Detail, Stage, Timeline};

impl Compiler {
    /// Goes without these steps from now on. Their numbers are those of the walk that skips nothing.
    pub fn skip(&mut self, skips: &[StepAddress], watch: &Watch) -> Result<()> {
        let mut wanted = Vec::new();
        for StepAddress { function, step } in skips {
            let timeline = self.record(self.find(function, watch)?, Detail::Steps, watch).timeline;
            let count = timeline.steps.len();
            ensure!(
                (1..=count).contains(step),
                "--skip needs a step of {function} from 1 to {count}"
            );
            wanted.push(self.run_to_leave_out(&timeline, step - 1)?);
        }
        wanted.sort_by_key(CompilerRun::order);
        wanted.dedup();
        let (unskipped, observer) = (self.stages.clone(), Observer::silent(&watch.cancel));
        for run in wanted {
            let runs_of = |stages: &Stages| {
                anyhow::Ok(stages.compilation(run.stage, observer)?.runs(observer).0)
            };
            let all = runs_of(&unskipped)?;
            let Some(run) = all.iter().find(|it| it.bisect_number == run.bisect_number) else {
                continue;
            };
            // Without an earlier run there may be more loops or fewer, and so other numbers.
            let is_alike = |it: &&CompilerRun| (it.pass, it.unit) == (run.pass, run.unit);
            let earlier =
                all.iter().filter(is_alike).take_while(|it| it.bisect_number < run.bisect_number);
            if let Some(now) = runs_of(&self.stages)?.iter().filter(is_alike).nth(earlier.count()) {
                let without = |it: &Compilation| {
                    it.leaving_out(&[it.left_out(), &[now.bisect_number]].concat())
                };
                self.stages = self.stages.changing(run.stage, without);
            }
        }
        Ok(())
    }

    /// The run that makes the step at `index` of `timeline`. Fails if the compiler cannot do without it.
    pub(super) fn run_to_leave_out(
        &self,
        timeline: &Timeline,
        index: usize,
    ) -> Result<CompilerRun> {
        let run = run_of(timeline, index).context("this step cannot be skipped")?;
        let program = self.stages.program_of(run.stage).context("no such stage runs")?;
        program.ensure_can_leave_out()?;
        // Selection would only be done more quickly, and lifetime markers would be left in the code.
        let is_needed = timeline.steps[index].change.is_whole()
            && run.stage == Stage::CodeGenerator
            || &*run.pass == "stack-coloring";
        ensure!(
            !run.is_required && !is_needed,
            "{} never leaves out {}",
            program.tool().name(),
            run.pass
        );
        Ok(run)
    }
}
