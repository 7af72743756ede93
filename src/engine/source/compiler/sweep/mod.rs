//! A verdict on every step of a compile, in bounded memory.
//!
//! One compile dumps the functions, which says what the steps are. As those become known, further
//! compiles print the modules around them, a batch at a time, and every core judges. Where there
//! is a [`Replay`], its pieces stand in for those compiles.

mod findings;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use anyhow::Result;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::Compiler;
use super::back_end::{BackEnd, BackEndStep};
use super::replay::{PieceId, Replay};
use super::verdicts::each_with_modules;
use crate::arch::RegisterFile;
use crate::body::Symbol;
use crate::check::Checker;
use crate::engine::source::transitions::Transition;
use crate::engine::source::{OnFindings, Stretch};
use crate::engine::{Finding, Watch, parallel};
use crate::toolchain::{
    Compilation, CompileError, Dump, DumpFilter, MachineFault, Observer, Sides, Spacing,
};
use crate::walk::{CompilerRun, PassRun, Reason, Stage, Verdict};

/// A step that is bad in its piece waits for the real compile, which is run about this often in a replay.
const REAL_COMPILES: usize = 6;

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

/// A run of the optimizer, with its steps.
type OptimizerRun = (CompilerRun, Vec<KnownStep>);

enum Work {
    Judge(OptimizerRun, Result<Sides, Reason>),
    /// The sides are those of a piece of a replay.
    JudgeReplayed(OptimizerRun, Sides),
    /// All the steps that the code generator makes of one function.
    JudgeBackEnd(Symbol, Vec<(KnownStep, BackEndStep)>),
    /// The runs that have changed a function before its instructions are selected.
    PrepareBackEnd(Symbol, Vec<CompilerRun>),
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
    replay: Option<Replay<'a>>,
    /// The runs that wait for the real compile to print their modules.
    waiting: Mutex<Vec<OptimizerRun>>,
}

pub fn judge_all(
    compiler: &Compiler,
    only: Option<Symbol>,
    checker: &Checker,
    watch: &Watch,
    on_findings: OnFindings,
) -> Result<Vec<(Symbol, String)>> {
    let back_end = BackEnd::new(&compiler.stages, checker, &watch.cancel);
    let replay = if only.is_none() { Replay::plan(compiler, watch) } else { None };
    let sweep =
        Sweep { compiler, only, checker, watch, back_end, replay, waiting: Mutex::default() };
    let has_verdicts = AtomicBool::new(false);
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
            let dumper = &|stage: &_, observer: Observer, emit: &mut dyn FnMut(_)| {
                sweep.dumps(stage, observer, emit)
            };
            compiler.transitions_by(dumper, &compiler.stages, only, &watch, &mut |it| {
                _ = sender.send(KnownRun::of(it, compiler.register_file()))
            })
        });
        let mut consume = |(run, findings): (Option<CompilerRun>, Vec<Finding>)| {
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
        let remainder = parallel::map_in_order(produce, |work| sweep.judge(work), &mut consume);
        // A replayed run is sent back to the real compile only once it has been judged.
        parallel::map_in_order(
            |submit| sweep.submit_waiting(submit),
            |work| sweep.judge(work),
            consume,
        );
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
    fn dumps(
        &self,
        stage: &Compilation,
        observer: Observer,
        emit: &mut dyn FnMut(Dump),
    ) -> Result<(), CompileError> {
        match (self.only, stage.stage()) {
            (Some(function), _) => stage.dumps(DumpFilter::Functions(&[function]), observer, emit),
            (_, Stage::Optimizer) if let Some(replay) = &self.replay => {
                replay.dumps(observer, emit)
            }
            (_, Stage::CodeGenerator) if let Some(pieces) = self.back_end.pieces() => {
                pieces.dumps(stage, observer, emit)
            }
            _ => stage.dumps(DumpFilter::All, observer, emit),
        }
    }

    fn submit_batches(&self, runs: Receiver<KnownRun>, submit: &mut dyn FnMut(Work)) -> Remainder {
        let stages = &self.compiler.stages;
        let size = stages.optimizer.as_ref().map_or(0, |it| it.modules_per_compile());
        let mut by_function = IndexMap::<Symbol, Vec<_>>::new();
        let (mut replayed, mut piece, mut remainder) = (Vec::new(), None, Remainder::default());
        let patience = self.replay.as_ref().map_or(usize::MAX, |it| it.run_count() / REAL_COMPILES);
        let mut next_due = patience;
        let mut reaches_code_generator = stages.optimizer.is_none();
        for KnownRun { run, steps, generated, notices } in runs {
            remainder.notices.extend(notices);
            remainder.step_counts.extend(steps.iter().map(|it| (it.function, it.number)));
            for step @ (KnownStep { function, number, .. }, _) in generated {
                remainder.step_counts.insert(function, number);
                let steps: &mut Vec<(_, BackEndStep)> = by_function.entry(function).or_default();
                if step.1.is_selection {
                    let runs = BackEndStep::runs_on_ir(steps.iter().map(|it| &it.1));
                    submit(Work::PrepareBackEnd(function, runs));
                }
                steps.push(step);
            }
            let is_optimizers = |run: &CompilerRun| run.stage == Stage::Optimizer;
            let (own, others): (Vec<_>, Vec<_>) = steps
                .into_iter()
                .partition(|it| it.run == run && run.as_ref().is_some_and(is_optimizers));
            let run =
                run.filter(|run| self.only.is_none() || !own.is_empty() || !is_optimizers(run));
            reaches_code_generator |= run.is_some_and(|run| !is_optimizers(&run));
            let run = run.filter(is_optimizers);
            let its_piece = run.and_then(|run| self.replay.as_ref()?.piece_of(&run));
            if its_piece != piece {
                self.submit_replayed(piece, std::mem::take(&mut replayed), submit);
                piece = its_piece;
            }
            match piece {
                Some(_) => replayed.extend(run.map(|run| (run, own))),
                None => self.waiting().extend(run.map(|run| (run, own))),
            }
            let number = run.map_or(0, |it| it.pass_number as usize);
            if self.waiting().len() >= size || reaches_code_generator || number > next_due {
                self.submit_waiting(submit);
                next_due = number.saturating_add(patience);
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
        self.submit_replayed(piece, replayed, submit);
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

    fn waiting(&self) -> MutexGuard<'_, Vec<OptimizerRun>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn submit_replayed(
        &self,
        piece: Option<PieceId>,
        batch: Vec<OptimizerRun>,
        submit: &mut dyn FnMut(Work),
    ) {
        let runs = Vec::from_iter(batch.iter().map(|it| it.0));
        let mut batch = Vec::from_iter(batch.into_iter().map(Some));
        if let Some((replay, piece)) = self.replay.as_ref().zip(piece) {
            replay.modules(piece, &runs, Observer::silent(&self.watch.cancel), &mut |at, sides| {
                if let Some(run) = batch[at].take() {
                    submit(Work::JudgeReplayed(run, sides));
                }
            });
        }
        self.waiting().extend(batch.into_iter().flatten());
    }

    fn submit_waiting(&self, submit: &mut dyn FnMut(Work)) {
        let mut batch = std::mem::take(&mut *self.waiting());
        batch.sort_by_key(|it| it.0.pass_number);
        let (runs, mut steps): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
        let has_all = self.only.is_none() && self.replay.is_none();
        let spacing = if has_all { Spacing::Consecutive } else { Spacing::Scattered };
        if let Some(optimizer) = &self.compiler.stages.optimizer
            && !self.watch.is_cancelled()
        {
            each_with_modules(optimizer, (&runs, spacing), self.watch, &mut |at, sides| {
                submit(Work::Judge((runs[at], std::mem::take(&mut steps[at])), sides));
            });
        }
    }
}
