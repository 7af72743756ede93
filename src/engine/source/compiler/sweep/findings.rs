//! From one piece of a sweep's work to its findings.

use anyhow::{Result, anyhow};

use super::{KnownStep, Sweep, Work};
use crate::body::Symbol;
use crate::engine::source::compiler::back_end::BackEndStep;
use crate::engine::{Finding, Watch};
use crate::toolchain::{CompileError, Crash, MachineFault, Observer, Sides, ToolFailure};
use crate::walk::{CompilerRun, Stage, Step, Verdict};

impl Sweep<'_> {
    pub(super) fn judge(&self, work: Work) -> (Option<CompilerRun>, Vec<Finding>) {
        let (run, steps, sides) = match work {
            Work::Done(findings) => {
                return (findings.first().and_then(|it| it.compiler_run), findings);
            }
            _ if self.watch.is_cancelled() => return (None, Vec::new()),
            Work::PrepareBackEnd(function, runs_on_ir) => {
                self.back_end.prepare(function, &runs_on_ir);
                return (None, Vec::new());
            }
            Work::JudgeBackEnd(function, steps) => {
                return (
                    steps.last().and_then(|it| it.0.run),
                    self.judge_back_end(function, steps),
                );
            }
            Work::JudgeReplayed((run, steps), sides) => {
                return (Some(run), self.judge_replayed(run, steps, sides));
            }
            Work::Judge((run, steps), Ok(sides)) => (run, steps, sides),
            Work::Judge((run, steps), Err(lack)) => {
                let unknown = |step| self.finding(step, Verdict::Unknown(lack.clone()));
                return (Some(run), steps.into_iter().map(unknown).collect());
            }
        };
        let judge = self.compiler.judge_of(run, sides, self.checker, &self.watch.cancel);
        let judged = judge.judge(&Vec::from_iter(steps.iter().map(|it| it.function)));
        let findings = judged.into_iter().enumerate().map(|(at, judged)| {
            let (function, pass, order) = (judged.name, run.pass, run.order());
            // A run may be wrong as seen from a function that it has no step in.
            let step = steps.get(at).copied().unwrap_or(KnownStep {
                function,
                number: 0,
                pass,
                order,
                run: Some(run),
            });
            let mut finding = self.finding(step, judged.verdict);
            if finding.judgement.verdict.is_bad() {
                (finding.removed, finding.added) = judge.lines(function);
            }
            finding
        });
        (Some(run), findings.collect())
    }

    fn judge_replayed(
        &self,
        run: CompilerRun,
        steps: Vec<KnownStep>,
        sides: Sides,
    ) -> Vec<Finding> {
        let judge = self.compiler.judge_of(run, sides, self.checker, &self.watch.cancel);
        let Some(judged) = judge.judge_in_part(&Vec::from_iter(steps.iter().map(|it| it.function)))
        else {
            self.waiting().push((run, steps));
            return Vec::new();
        };
        steps.into_iter().zip(judged).map(|(step, it)| self.finding(step, it.verdict)).collect()
    }

    fn judge_back_end(
        &self,
        function: Symbol,
        steps: Vec<(KnownStep, BackEndStep)>,
    ) -> Vec<Finding> {
        let (mut known, steps): (Vec<_>, Vec<_>) = steps.into_iter().unzip();
        let judged = self.back_end.judge(function, &steps);
        let mut verdicts = Vec::from_iter(judged.of_steps.into_iter().map(|it| it.verdict));
        if let Some((run, verdict)) = judged.elsewhere {
            let function = run.unit.function().unwrap_or(function);
            known.push(KnownStep {
                function,
                number: 0,
                pass: run.pass,
                order: run.order(),
                run: Some(run),
            });
            verdicts.push(verdict);
        }
        let finding = |(step, verdict)| {
            let mut finding = self.finding(step, verdict);
            if finding.judgement.verdict.is_bad() {
                self.add_details(&mut finding);
            }
            finding
        };
        known.into_iter().zip(verdicts).map(finding).collect()
    }

    /// The lines of a code generator's step have not been kept, and its run may have the number that
    /// it had in a piece. So its function is recorded again.
    fn add_details(&self, finding: &mut Finding) {
        match &finding.judgement.verdict {
            Verdict::Wrong(witness) => {
                finding.suspects = witness.suspects.iter().map(|it| Symbol::new(it)).collect()
            }
            _ => finding.input = self.back_end.machine_fault().map(|it| it.input.clone()),
        }
        let quiet = Watch::silent(&self.watch.cancel);
        let timeline =
            self.compiler.record_named(&self.compiler.stages, finding.function, &quiet).timeline;
        let place = |run: Option<CompilerRun>| run.map(|it| (it.stage, it.pass, it.instance));
        let is_it = |step: &Step| {
            place(timeline.runs[step.run].compiler_run) == place(finding.compiler_run)
        };
        if let (Some(mut function), Some(index)) =
            (timeline.input.clone(), timeline.steps.iter().position(is_it))
        {
            function.replay(&timeline.steps[..index]);
            (finding.removed, finding.added) =
                function.apply_showing_lines(&timeline.steps[index].change);
            finding.step = index + 1;
            finding.compiler_run = timeline.runs[timeline.steps[index].run].compiler_run;
            finding.why = finding.compiler_run.map(|run| self.compiler.describe(&run));
        }
    }

    pub(super) fn finding(&self, step: KnownStep, verdict: Verdict) -> Finding {
        let why =
            if verdict.is_bad() { step.run.map(|run| self.compiler.describe(&run)) } else { None };
        Finding {
            step: step.number,
            order: step.order,
            pass: Some(step.pass),
            compiler_run: step.run,
            why,
            ..Finding::new(step.function, verdict.into())
        }
    }

    pub(super) fn machine_finding(
        &self,
        MachineFault { function, pass, message, input, .. }: MachineFault,
    ) -> Finding {
        let tool = self.compiler.stages.tool_name(Stage::CodeGenerator);
        Finding {
            order: usize::MAX,
            pass: Some(pass),
            why: Some(format!("{tool} runs it on {}", crate::body::readable_name(&function))),
            input: Some(input),
            ..Finding::new(function, Verdict::Invalid(message).into())
        }
    }

    /// A crash of the optimizer is the fault of its latest run. Any other failure is an error.
    pub(super) fn crash_finding(&self, error: CompileError) -> Result<Finding> {
        let (Some(optimizer), Some(run), ToolFailure::Crash(Crash(message))) =
            (&self.compiler.stages.optimizer, error.run.as_deref(), &error.failure)
        else {
            return Err(anyhow!(error));
        };
        let observer = Observer::silent(&self.watch.cancel);
        let input = optimizer.output_after(run.bisect_number - 1, observer).ok();
        // A compile that crashes even without the run does so in some required pass.
        let is_guilty = run.stage == Stage::Optimizer && input.is_some();
        if !is_guilty {
            return Err(anyhow!(error));
        }
        let function =
            run.unit.functions().first().copied().unwrap_or(Symbol::new(&run.unit.to_string()));
        let step =
            KnownStep { function, number: 0, pass: run.pass, order: run.order(), run: Some(*run) };
        Ok(Finding { input, ..self.finding(step, Verdict::Invalid(message.clone())) })
    }
}
