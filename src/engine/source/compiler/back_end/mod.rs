//! Verdicts on the steps of a code generator.
//!
//! A pass on IR is judged as any other. A pass on machine code is judged by the object code that the
//! compile ends in: if that does what the IR did just before instruction selection, then each step is
//! `tested` whose changed blocks were run. If it does not, [`blame`] finds the step that is `wrong`.

mod blame;
mod program;
mod step;

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use program::Program;
use rustc_hash::FxHashMap;
pub use step::BackEndStep;
use step::StepKind;

use super::Stages;
use crate::body::{Code, Symbol};
use crate::check::Checker;
use crate::check::machine::Allocation;
use crate::check::machine::object::{Compiled, Counterexample, Evidence};
use crate::engine::source::transitions::{JudgedFunction, RunJudge};
use crate::toolchain::{Cancel, Compilation, Cut, MachineFault, ModuleDump, Observer, Sides};
use crate::walk::{CompilerRun, Reason, Verdict, Witness};

type Lazy<T> = OnceLock<Result<T, Reason>>;

/// One code generator on one module. Whatever it has to compile for a verdict, it compiles once.
pub struct BackEnd<'a> {
    stages: &'a Stages,
    checker: &'a Checker,
    cancel: &'a Cancel,
    compilation: Lazy<Compilation>,
    modules: Mutex<FxHashMap<Cut, Arc<Lazy<Arc<ModuleDump>>>>>,
    program: Lazy<Program>,
    /// What [`BackEnd::prepare`] has found to be right.
    prepared: Mutex<FxHashMap<Symbol, Conclusion>>,
    fault: OnceLock<Option<MachineFault>>,
}

/// The verdicts on the steps of one function.
pub struct BackEndVerdicts {
    pub of_steps: Vec<JudgedFunction>,
    /// A run that makes this function wrong although it is none of its steps, such as a callee's.
    pub elsewhere: Option<(CompilerRun, Verdict)>,
}

/// What the object code says of a function's machine steps.
enum Conclusion {
    /// It is right on this many inputs, which ran the IR blocks of these names.
    Right {
        inputs: usize,
        blocks: Vec<String>,
    },
    Wrong {
        guilty: CompilerRun,
        witness: Box<Witness>,
    },
    Unknown(Reason),
}

fn not_run(error: anyhow::Error) -> Reason {
    Reason::NotRun(format!("{error:#}").lines().take(2).collect::<Vec<_>>().join(" "))
}

impl<'a> BackEnd<'a> {
    pub fn new(stages: &'a Stages, checker: &'a Checker, cancel: &'a Cancel) -> Self {
        let (compilation, modules, program, prepared, fault) = Default::default();
        BackEnd { stages, checker, cancel, compilation, modules, program, prepared, fault }
    }

    fn compilation(&self) -> Result<&Compilation, Reason> {
        let find = || {
            let found = self.stages.code_generator(Observer::silent(self.cancel));
            found.map_err(|it| not_run(it.into()))?.ok_or(Reason::NoReference)
        };
        self.compilation.get_or_init(find).as_ref().map_err(Reason::clone)
    }

    /// The first pass that crashes, or that fails LLVM's machine verifier.
    pub fn machine_fault(&self) -> Option<&MachineFault> {
        let find = || self.compilation().ok()?.machine_fault(Observer::silent(self.cancel)).ok()?;
        self.fault.get_or_init(find).as_ref()
    }

    fn module_at(&self, cut: Cut) -> Result<Arc<ModuleDump>, Reason> {
        let cell = self
            .modules
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(cut)
            .or_default()
            .clone();
        cell.get_or_init(|| self.compilation()?.module_at(cut, self.cancel).map_err(not_run))
            .clone()
    }

    fn program(&self) -> Result<&Program, Reason> {
        self.program.get_or_init(|| Program::build(self)).as_ref().map_err(Reason::clone)
    }

    /// Runs the object code of `function` ahead of its verdicts, while its steps are still being dumped.
    pub fn prepare(&self, function: Symbol) {
        if let Ok(compiled) = self.program().and_then(|it| it.before_selection(function))
            && let Evidence::Agrees { inputs, blocks } = compiled.test(self.cancel)
        {
            let right = Conclusion::Right { inputs, blocks };
            self.prepared.lock().unwrap_or_else(PoisonError::into_inner).insert(function, right);
        }
    }

    /// `steps` are all that the code generator makes of `function`.
    pub fn judge(&self, function: Symbol, steps: &[BackEndStep]) -> BackEndVerdicts {
        let earlier = [None].into_iter().chain(steps.iter().map(Some));
        let direct = steps
            .iter()
            .zip(earlier)
            .map(|(step, earlier)| self.judge_directly(function, step, earlier));
        let mut direct = Vec::from_iter(direct);
        let conclusion = match steps.iter().any(|it| matches!(it.kind, StepKind::Machine { .. })) {
            true => self.conclude(function, steps, &direct).unwrap_or_else(Conclusion::Unknown),
            false => Conclusion::Unknown(Reason::NoReference),
        };
        let mut elsewhere = match &conclusion {
            Conclusion::Wrong { guilty, witness } => {
                Some((*guilty, Verdict::Wrong(witness.clone())))
            }
            _ => None,
        };
        for (step, judged) in steps.iter().zip(&mut direct) {
            if let Some((_, verdict)) = elsewhere.take_if(|it| step.is_made_by(function, &it.0)) {
                judged.verdict = verdict;
                continue;
            }
            let StepKind::Machine { blocks: changed, .. } = &step.kind else { continue };
            judged.verdict = match (&judged.verdict, &conclusion) {
                (Verdict::Proved(_) | Verdict::Tested { .. } | Verdict::Invalid(_), _) => continue,
                (_, Conclusion::Right { .. })
                    if let Some(Allocation::Loses(how)) = &step.allocation =>
                {
                    Verdict::Unknown(Reason::ValueMayBeLost(how.clone()))
                }
                (_, Conclusion::Right { inputs, blocks }) if changed.was_run(blocks) => {
                    Verdict::Tested { inputs: *inputs }
                }
                (_, Conclusion::Right { .. }) => Verdict::Unknown(Reason::ChangeNotReached),
                (_, Conclusion::Wrong { .. }) => Verdict::Unknown(Reason::BlamedElsewhere),
                (_, Conclusion::Unknown(reason)) => Verdict::Unknown(reason.clone()),
            };
        }
        BackEndVerdicts { of_steps: direct, elsewhere }
    }

    /// What the step's own two sides show. For generic Machine IR, a `wrong` is only a suspicion,
    /// since LLVM does not hold that to all of poison's rules.
    fn judge_directly(
        &self,
        function: Symbol,
        step: &BackEndStep,
        earlier: Option<&BackEndStep>,
    ) -> JudgedFunction {
        let plain = |verdict| JudgedFunction { name: function, verdict, locations: Vec::new() };
        if let Some(fault) = self.machine_fault()
            && (fault.function, fault.pass, fault.instance)
                == (function, step.run.pass, step.run.instance)
        {
            return plain(Verdict::Invalid(fault.message.clone()));
        }
        match &step.kind {
            StepKind::Ir => match self.sides_of(step, earlier) {
                Ok(sides) => {
                    let judge = RunJudge::new(sides, Some(step.run), self.checker, self.cancel);
                    let judged = judge.judge(&[function]).into_iter().next();
                    judged.unwrap_or(plain(Verdict::Unknown(Reason::ModulesNotPrinted)))
                }
                Err(reason) => plain(Verdict::Unknown(reason)),
            },
            StepKind::Machine { generic: Some(pair), .. } => {
                plain(pair.judge(self.checker, self.cancel))
            }
            StepKind::Machine { .. } => plain(Verdict::Unknown(Reason::NoMachineInterpreter)),
        }
    }

    /// Nothing has changed the function since its `earlier` step, so one module serves both.
    fn sides_of(&self, step: &BackEndStep, earlier: Option<&BackEndStep>) -> Result<Sides, Reason> {
        let before = self.module_at(earlier.map_or(Cut::start(), |it| Cut::after(&it.run)));
        let before = before.or_else(|_| self.module_at(Cut::before(&step.run)))?;
        Ok(Sides { before, after: self.module_at(Cut::after(&step.run))? })
    }

    fn conclude(
        &self,
        function: Symbol,
        steps: &[BackEndStep],
        direct: &[JudgedFunction],
    ) -> Result<Conclusion, Reason> {
        if let Some(right) =
            self.prepared.lock().unwrap_or_else(PoisonError::into_inner).remove(&function)
        {
            return Ok(right);
        }
        let program = self.program()?;
        let compiled = program.before_selection(function)?;
        let lack = match compiled.test(self.cancel) {
            Evidence::Agrees { inputs, blocks } => return Ok(Conclusion::Right { inputs, blocks }),
            Evidence::Differs(found) => return self.accuse(compiled, &found, steps, direct, false),
            Evidence::Unknown(reason) => reason,
        };
        // The passes on IR may have brought in intrinsics of the target, which the input is free of.
        let has_ir_step = steps.iter().any(|it| matches!(it.kind, StepKind::Ir));
        let is_lack_of_input = lack.is_lack_of_input() || matches!(lack, Reason::CannotRepeat(_));
        if !is_lack_of_input || !has_ir_step && !program.has_new_globals(self) {
            return Err(lack);
        }
        let compiled = program.at_start(self, function)?;
        match compiled.test(self.cancel) {
            Evidence::Agrees { inputs, mut blocks } => {
                // Numbers have shifted since, and names have not.
                blocks.retain(|it| it.parse::<u32>().is_err());
                Ok(Conclusion::Right { inputs, blocks })
            }
            Evidence::Differs(found) => self.accuse(compiled, &found, steps, direct, true),
            Evidence::Unknown(_) => Err(lack),
        }
    }

    /// `is_from_start` says that the code was held to the code generator's input.
    fn accuse(
        &self,
        compiled: Compiled,
        found: &Counterexample,
        steps: &[BackEndStep],
        direct: &[JudgedFunction],
        is_from_start: bool,
    ) -> Result<Conclusion, Reason> {
        let (compilation, program) = (self.compilation()?, self.program()?);
        if let Some(option) = compilation.hidden_option() {
            return Err(Reason::HiddenOption(option.to_owned()));
        }
        let known =
            Vec::from_iter(steps.iter().zip(direct).map(|(step, judged)| (step, &judged.verdict)));
        let explains = |(step, verdict): &(&BackEndStep, &Verdict)| match step.kind {
            StepKind::Ir => is_from_start && verdict.is_bad(),
            StepKind::Machine { .. } => matches!(verdict, Verdict::Invalid(_)),
        };
        let own = compiled.side.function;
        let is_wrong = |callee: &Symbol| {
            let function =
                compiled.side.module.definition(*callee).filter(|it| it.name() != own.name());
            function.is_some_and(|function| {
                let side = crate::check::Side { function, ..compiled.side };
                // Functions that call each other must not each leave the blame to the other.
                matches!(Compiled { side, ..compiled }.test(self.cancel), Evidence::Differs(it) if !it.functions.contains(&own.header().name))
            })
        };
        if known.iter().any(explains) {
            return Err(Reason::BlamedElsewhere);
        } else if let Some(callee) = found.functions.iter().find(|it| is_wrong(it)) {
            return Err(Reason::WrongCallee(callee.to_string()));
        }
        let inquiry = blame::Inquiry {
            compiled,
            found,
            program,
            known: &known,
            is_from_start,
            cancel: self.cancel,
        };
        let suspects = inquiry.suspects(compilation, self.module_at(Cut::start()).ok());
        let (&guilty, others) = suspects.split_first().ok_or(Reason::Cancelled)?;
        let suspects = others.iter().map(|it| it.pass.to_string()).collect();
        Ok(Conclusion::Wrong {
            guilty,
            witness: Box::new(Witness { suspects, ..found.witness.clone() }),
        })
    }
}
