//! A verdict on every step of a compile, in bounded memory.
//!
//! One compile dumps the functions, which says what the steps are. As those become known, further
//! compiles print the modules around them, a batch at a time, and every core judges.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use anyhow::{Result, anyhow};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::Compiler;
use super::back_end::{BackEnd, BackEndStep};
use super::verdicts::each_with_modules;
use crate::arch::RegisterFile;
use crate::body::Symbol;
use crate::check::Checker;
use crate::engine::report::Finding;
use crate::engine::source::transitions::{RunJudge, Transition};
use crate::engine::source::{OnFindings, Stretch};
use crate::engine::{Watch, parallel};
use crate::toolchain::{CompileError, Crash, MachineFault, Observer, Sides, Spacing, ToolFailure};
use crate::walk::{CompilerRun, PassRun, Reason, Stage, Step, Verdict};

/// A transition without its code.
struct KnownRun {
    run: Option<CompilerRun>,
    steps: Vec<KnownStep>,
    generated: Vec<(KnownStep, BackEndStep)>,
    notices: Vec<(Symbol, String)>,
}

#[derive(Clone, Copy)]
struct KnownStep {
    function: Symbol,
    number: usize,
    pass: Symbol,
    order: usize,
    run: Option<CompilerRun>,
}

enum Work {
    Judge(CompilerRun, Vec<KnownStep>, Result<Sides, Reason>),
    /// All the steps that the code generator makes of one function.
    JudgeBackEnd(Symbol, Vec<(KnownStep, BackEndStep)>),
    PrepareBackEnd(Symbol),
    Done(Vec<Finding>),
}

/// What the batches leave to be dealt with at the end.
#[derive(Default)]
struct Remainder {
    step_counts: FxHashMap<Symbol, usize>,
    notices: Vec<(Symbol, String)>,
    /// A fault of the code generator that none of the steps bears.
    machine_fault: Option<MachineFault>,
}

struct Sweep<'a> {
    compiler: &'a Compiler,
    only: Option<Symbol>,
    checker: &'a Checker,
    watch: &'a Watch<'a>,
    back_end: BackEnd<'a>,
}

pub fn judge_all(
    compiler: &Compiler,
    only: Option<Symbol>,
    checker: &Checker,
    watch: &Watch,
    on_findings: OnFindings,
) -> Result<Vec<(Symbol, String)>> {
    let back_end = BackEnd::new(&compiler.stages, checker, &watch.cancel);
    let (sweep, has_verdicts) =
        (Sweep { compiler, only, checker, watch, back_end }, AtomicBool::new(false));
    let (sender, receiver) = mpsc::channel();
    let (remainder, ended) = thread::scope(|scope| {
        let recorder = scope.spawn(|| {
            // Verdicts lag behind, so once there are any they say better how much is left.
            let on_progress = &|it| {
                if !has_verdicts.load(Relaxed) {
                    (watch.on_progress)(it)
                }
            };
            let (watch, sender) = (Watch { on_progress, ..watch.clone() }, sender);
            compiler.transitions(&compiler.stages, only, &watch, &mut |it| {
                _ = sender.send(KnownRun::of(it, compiler.register_file()))
            })
        });
        let consume = |(run, findings): (Option<CompilerRun>, Vec<Finding>)| {
            if !watch.is_cancelled() {
                if let Some(run) = run {
                    has_verdicts.store(true, Relaxed);
                    (watch.on_progress)(compiler.runs.progress(
                        run.stage,
                        "judging",
                        run.bisect_number,
                    ));
                }
                on_findings(findings);
            }
        };
        let produce = |submit: &mut dyn FnMut(Work)| sweep.submit_batches(receiver, submit);
        let remainder = parallel::map_in_order(produce, |work| sweep.judge(work), consume);
        (remainder, recorder.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    let Remainder { step_counts, notices, machine_fault } = remainder;
    let next_step = |function| step_counts.get(&function).map_or(1, |count| count + 1);
    let fault = match (machine_fault, ended) {
        _ if watch.is_cancelled() => None,
        (Some(fault), _) => Some(sweep.machine_finding(fault)),
        (None, Err(error)) => Some(sweep.crash_finding(error)?),
        (None, Ok(())) => None,
    };
    on_findings(Vec::from_iter(fault.map(|it| Finding { step: next_step(it.function), ..it })));
    Ok(notices)
}

impl KnownRun {
    fn of(Transition { run, stretches }: Transition, file: Option<RegisterFile>) -> KnownRun {
        let (mut steps, mut generated, mut notices) = (Vec::new(), Vec::new(), Vec::new());
        for Stretch { mut start, steps_before, timeline } in stretches {
            let function = start.code().name();
            for step in &timeline.steps {
                let PassRun { pass, order, compiler_run: run, .. } = timeline.runs[step.run];
                let known = KnownStep { function, number: steps_before + 1, pass, order, run };
                match run.filter(|it| it.stage == Stage::CodeGenerator) {
                    Some(run) => generated
                        .push((known, BackEndStep::new(&mut start, &step.change, run, file))),
                    None => steps.push(known),
                }
            }
            notices.extend(timeline.notices().map(|it| (function, it.to_owned())));
        }
        KnownRun { run, steps, generated, notices }
    }
}

impl Sweep<'_> {
    fn submit_batches(&self, runs: Receiver<KnownRun>, submit: &mut dyn FnMut(Work)) -> Remainder {
        let stages = &self.compiler.stages;
        let size = stages.optimizer.as_ref().map_or(0, |it| it.modules_per_compile());
        let mut by_function = IndexMap::<Symbol, Vec<_>>::new();
        let (mut batch, mut remainder) = (Vec::new(), Remainder::default());
        let mut reaches_code_generator = stages.optimizer.is_none();
        for KnownRun { run, steps, generated, notices } in runs {
            remainder.notices.extend(notices);
            remainder.step_counts.extend(steps.iter().map(|it| (it.function, it.number)));
            for step @ (KnownStep { function, number, .. }, _) in generated {
                remainder.step_counts.insert(function, number);
                if step.1.is_selection {
                    submit(Work::PrepareBackEnd(function));
                }
                by_function.entry(function).or_default().push(step);
            }
            let is_optimizers = |run: &CompilerRun| run.stage == Stage::Optimizer;
            let (own, others): (Vec<_>, Vec<_>) = steps
                .into_iter()
                .partition(|it| it.run == run && run.as_ref().is_some_and(is_optimizers));
            let run =
                run.filter(|run| self.only.is_none() || !own.is_empty() || !is_optimizers(run));
            batch.extend(run.filter(is_optimizers).map(|run| (run, own)));
            reaches_code_generator |= run.is_some_and(|run| !is_optimizers(&run));
            if batch.len() >= size || reaches_code_generator {
                self.submit_batch(std::mem::take(&mut batch), submit);
            }
            for step in others {
                let lack = if step.run.is_some() {
                    Reason::ModulesNotPrinted
                } else {
                    Reason::RunNotReported
                };
                submit(Work::Done(vec![self.finding(step, Verdict::Unknown(lack))]));
            }
        }
        self.submit_batch(batch, submit);
        if reaches_code_generator && let Some(fault) = self.back_end.machine_fault() {
            let bears_it = |(step, _): &(KnownStep, _)| {
                step.run.is_some_and(|it| (it.pass, it.instance) == (fault.pass, fault.instance))
            };
            let is_borne =
                by_function.get(&fault.function).is_some_and(|it| it.iter().any(bears_it));
            if !is_borne && self.only.is_none_or(|name| name == fault.function) {
                remainder.machine_fault = Some(fault.clone());
            }
        }
        by_function
            .into_iter()
            .for_each(|(function, steps)| submit(Work::JudgeBackEnd(function, steps)));
        remainder
    }

    fn submit_batch(
        &self,
        batch: Vec<(CompilerRun, Vec<KnownStep>)>,
        submit: &mut dyn FnMut(Work),
    ) {
        let (runs, mut steps): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
        let spacing = if self.only.is_none() { Spacing::Consecutive } else { Spacing::Scattered };
        if let Some(optimizer) = &self.compiler.stages.optimizer
            && !self.watch.is_cancelled()
        {
            each_with_modules(optimizer, (&runs, spacing), self.watch, &mut |at, sides| {
                submit(Work::Judge(runs[at], std::mem::take(&mut steps[at]), sides));
            });
        }
    }

    fn judge(&self, work: Work) -> (Option<CompilerRun>, Vec<Finding>) {
        let (run, steps, sides) = match work {
            Work::Done(findings) => {
                return (findings.first().and_then(|it| it.compiler_run), findings);
            }
            _ if self.watch.is_cancelled() => return (None, Vec::new()),
            Work::PrepareBackEnd(function) => {
                self.back_end.prepare(function);
                return (None, Vec::new());
            }
            Work::JudgeBackEnd(function, steps) => {
                return (
                    steps.last().and_then(|it| it.0.run),
                    self.judge_back_end(function, steps),
                );
            }
            Work::Judge(run, steps, Ok(sides)) => (run, steps, sides),
            Work::Judge(run, steps, Err(lack)) => {
                let unknown = |step| self.finding(step, Verdict::Unknown(lack.clone()));
                return (Some(run), steps.into_iter().map(unknown).collect());
            }
        };
        let judge = RunJudge::new(sides, Some(run), self.checker, &self.watch.cancel);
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

    /// The lines of a code generator's step have not been kept, so its function is recorded again.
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
        }
    }

    fn finding(&self, step: KnownStep, verdict: Verdict) -> Finding {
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

    fn machine_finding(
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
    fn crash_finding(&self, error: CompileError) -> Result<Finding> {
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
