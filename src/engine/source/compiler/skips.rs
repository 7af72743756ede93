//! Having the compiler go without some of its runs.

use anyhow::{Context, Result, ensure};

use super::Compiler;
use crate::engine::source::StepSource;
use crate::engine::{StepAddress, Watch};
use crate::toolchain::Observer;
use crate::walk::{CompilerRun, Detail, Timeline};

impl Compiler {
    /// Goes without these steps from now on. Their numbers are those of the walk that skips nothing.
    pub fn skip(&mut self, skips: &[StepAddress], watch: &Watch) -> Result<()> {
        let optimizer = self.stages.optimizer.clone();
        let optimizer =
            optimizer.context("--skip needs built-in passes, or those of an optimizer")?;
        optimizer.ensure_can_leave_out()?;
        let mut wanted = Vec::new();
        for StepAddress { function, step } in skips {
            let timeline = self.record(self.find(function, watch)?, Detail::Steps, watch).timeline;
            let count = timeline.steps.len();
            ensure!(
                (1..=count).contains(step),
                "--skip needs a step of {function} from 1 to {count}"
            );
            wanted.push(self.run_to_leave_out(&timeline, step - 1)?.bisect_number);
        }
        wanted.sort_unstable();
        let observer = Observer::silent(&watch.cancel);
        let (unskipped, mut left_out) = (optimizer.runs(observer).0, Vec::new());
        for run in unskipped.iter().filter(|run| wanted.contains(&run.bisect_number)) {
            // Without an earlier run there may be more loops or fewer, and so other numbers.
            let is_alike = |it: &&CompilerRun| (it.pass, it.unit) == (run.pass, run.unit);
            let earlier = unskipped
                .iter()
                .filter(is_alike)
                .take_while(|it| it.bisect_number < run.bisect_number);
            let runs = optimizer.leaving_out(&left_out).runs(observer).0;
            left_out.extend(
                runs.iter().filter(is_alike).nth(earlier.count()).map(|it| it.bisect_number),
            );
        }
        self.stages.optimizer = Some(optimizer.leaving_out(&left_out));
        self.stages.plain = self.stages.plain.take().map(|it| it.leaving_out(&left_out));
        Ok(())
    }

    /// The run that makes the step at `index` of `timeline`. Fails if the compiler cannot do without it.
    pub(super) fn run_to_leave_out(
        &self,
        timeline: &Timeline,
        index: usize,
    ) -> Result<CompilerRun> {
        let (optimizer, run) =
            self.optimizer_run(timeline, index).context("this step cannot be skipped")?;
        optimizer.ensure_can_leave_out()?;
        ensure!(!run.is_required, "{} never leaves out {}", optimizer.tool().name(), run.pass);
        Ok(run)
    }
}
