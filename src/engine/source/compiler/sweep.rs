//! A verdict on every step of a compile, in bounded memory.
//!
//! One compile dumps the functions, which says what the steps are. As those become known, further
//! compiles print the modules around them, a batch at a time, and every core judges.

use std::cell::LazyCell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use anyhow::{Result, anyhow};
use rustc_hash::FxHashMap;

use super::Compiler;
use super::verdicts::{each_with_modules, machine_fault, without_modules};
use crate::body::Symbol;
use crate::check::Checker;
use crate::engine::report::Finding;
use crate::engine::source::OnFindings;
use crate::engine::source::transitions::{RunJudge, Transition};
use crate::engine::{Watch, parallel};
use crate::toolchain::{CompileError, Crash, MachineFault, Observer, Sides, Spacing, ToolFailure};
use crate::walk::{CompilerRun, Reason, Stage, Verdict};

/// A transition without its code.
struct KnownRun {
    run: Option<CompilerRun>,
    steps: Vec<KnownStep>,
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
}

pub fn judge_all(
    compiler: &Compiler,
    only: Option<Symbol>,
    checker: &Checker,
    watch: &Watch,
    on_findings: OnFindings,
) -> Result<Vec<(Symbol, String)>> {
    let (sweep, has_verdicts) = (Sweep { compiler, only, checker, watch }, AtomicBool::new(false));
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
                _ = sender.send(KnownRun::of(it))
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
    fn of(Transition { run, stretches }: Transition) -> KnownRun {
        let (mut steps, mut notices) = (Vec::new(), Vec::new());
        for stretch in stretches {
            let function = stretch.start.code().name();
            for made in stretch.timeline.runs.iter().filter(|run| !run.steps.is_empty()) {
                let (number, order) = (stretch.steps_before + 1, made.order);
                steps.push(KnownStep {
                    function,
                    number,
                    pass: made.pass,
                    order,
                    run: made.compiler_run,
                });
            }
            notices.extend(stretch.timeline.notices().map(|it| (function, it.to_owned())));
        }
        KnownRun { run, steps, notices }
    }
}

impl Sweep<'_> {
    fn submit_batches(&self, runs: Receiver<KnownRun>, submit: &mut dyn FnMut(Work)) -> Remainder {
        let stages = &self.compiler.stages;
        let size = stages.optimizer.as_ref().map_or(0, |it| it.modules_per_compile());
        let fault = LazyCell::new(|| machine_fault(stages, self.watch));
        let (mut batch, mut remainder) = (Vec::new(), Remainder::default());
        let (mut reaches_code_generator, mut is_fault_borne) = (stages.optimizer.is_none(), false);
        for KnownRun { run, steps, notices } in runs {
            remainder.notices.extend(notices);
            remainder.step_counts.extend(steps.iter().map(|it| (it.function, it.number)));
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
                let verdict = without_modules(step.function, step.run, || fault.clone());
                let verdict = verdict.unwrap_or(Verdict::Unknown(Reason::ModulesNotPrinted));
                let mut finding = self.finding(step, verdict);
                if finding.judgement.verdict.is_bad() {
                    is_fault_borne = true;
                    finding.input = fault.as_ref().map(|it| it.input.clone());
                }
                submit(Work::Done(vec![finding]));
            }
        }
        self.submit_batch(batch, submit);
        if reaches_code_generator && !is_fault_borne {
            let is_selected = |it: &MachineFault| self.only.is_none_or(|name| name == it.function);
            remainder.machine_fault = fault.clone().filter(is_selected);
        }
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
            Work::Judge(..) if self.watch.is_cancelled() => return (None, Vec::new()),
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
