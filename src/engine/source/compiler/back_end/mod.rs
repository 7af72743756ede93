//! Verdicts on the steps of a code generator.
//!
//! A pass on IR is judged as any other. A pass on machine code is judged by the object code that the
//! compile ends in: if that does what the IR did just before instruction selection, then each step is
//! `tested` whose changed blocks were run. If it does not, [`blame`] finds the step that is `wrong`.

mod blame;
mod ir_steps;
mod program;
mod step;

use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use indexmap::IndexSet;
use program::Program;
use rustc_hash::FxHashMap;
pub use step::BackEndStep;
use step::StepKind;

use super::replay::Pieces;
use crate::body::{Code, Symbol};
use crate::check::Checker;
use crate::check::machine::Allocation;
use crate::check::machine::object::{Compiled, Evidence};
use crate::engine::input::Stages;
use crate::engine::source::transitions::JudgedFunction;
use crate::toolchain::{Cancel, Compilation, Cut, MachineFault, ModuleDump, Observer};
use crate::walk::{CompilerRun, Reason, Verdict, Witness};

type Lazy<T> = OnceLock<Result<T, Reason>>;

/// One code generator on one module. Whatever it has to compile for a verdict, it compiles once.
pub struct BackEnd<'a> {
    stages: &'a Stages,
    checker: &'a Checker,
    cancel: &'a Cancel,
    compilation: Lazy<Compilation>,
    pieces: OnceLock<Option<Pieces>>,
    modules: Cache<Cut, Result<Arc<ModuleDump>, Reason>>,
    /// By the function and the number of its steps on IR.
    ir_verdicts: Cache<(Symbol, usize), Vec<JudgedFunction>>,
    program: Lazy<Program>,
    evidence: Cache<(Symbol, Reference), Evidence<Differs>>,
    fault: OnceLock<Option<MachineFault>>,
}

/// The IR that object code is held to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Reference {
    BeforeSelection,
    /// The code generator's input.
    Input,
}

/// What is kept of a counterexample, whose input cannot pass from one thread to another.
#[derive(Clone)]
struct Differs {
    /// The functions that it runs, as spelled after `@`.
    functions: IndexSet<Symbol>,
}

/// Values that are each made once, while the other threads that want one wait for it.
struct Cache<K, V>(Mutex<FxHashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Cache(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Cache<K, V> {
    fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        let cell =
            self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        cell.get_or_init(make).clone()
    }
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
        let (compilation, pieces, modules, ir_verdicts, program, evidence, fault) =
            Default::default();
        BackEnd {
            stages,
            checker,
            cancel,
            compilation,
            pieces,
            modules,
            ir_verdicts,
            program,
            evidence,
            fault,
        }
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

    /// Pieces of the code generator's input, if that is large.
    pub fn pieces(&self) -> Option<&Pieces> {
        let cut = || Pieces::of(self.compilation().ok()?, Observer::silent(self.cancel));
        self.pieces.get_or_init(cut).as_ref()
    }

    fn module_at(&self, cut: Cut) -> Result<Arc<ModuleDump>, Reason> {
        self.modules.get(cut, || self.compilation()?.module_at(cut, self.cancel).map_err(not_run))
    }

    fn program(&self) -> Result<&Program, Reason> {
        self.program.get_or_init(|| Program::build(self)).as_ref().map_err(Reason::clone)
    }

    /// Does the slow part of the verdicts on `function` while its machine steps are still being dumped.
    pub fn prepare(&self, function: Symbol, runs_on_ir: &[CompilerRun]) {
        self.judge_ir_steps(function, runs_on_ir);
        if let Ok(compiled) = self.program().and_then(|it| it.before_selection(function)) {
            self.test(compiled, Reference::BeforeSelection);
        }
    }

    fn test(&self, compiled: Compiled, reference: Reference) -> Evidence<Differs> {
        let test = || match compiled.test(self.cancel) {
            Evidence::Agrees { inputs, blocks } => Evidence::Agrees { inputs, blocks },
            Evidence::Differs(found) => Evidence::Differs(Differs { functions: found.functions }),
            Evidence::Unknown(reason) => Evidence::Unknown(reason),
        };
        self.evidence.get((compiled.side.function.name(), reference), test)
    }

    /// `steps` are all that the code generator makes of `function`.
    pub fn judge(&self, function: Symbol, steps: &[BackEndStep]) -> BackEndVerdicts {
        let mut direct = self.judge_directly(function, steps);
        let mut conclusion =
            match steps.iter().any(|it| matches!(it.kind, StepKind::Machine { .. })) {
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
            // From here on, a run of such an IR block may be a run of the copy.
            if let Conclusion::Right { blocks, .. } = &mut conclusion {
                blocks.retain(|it| !step.duplicated.contains(it));
            }
        }
        BackEndVerdicts { of_steps: direct, elsewhere }
    }

    /// What each step's own two sides show. For generic Machine IR, a `wrong` is only a suspicion,
    /// since LLVM does not hold that to all of poison's rules.
    fn judge_directly(&self, function: Symbol, steps: &[BackEndStep]) -> Vec<JudgedFunction> {
        let mut judged = self.judge_ir_steps(function, &BackEndStep::runs_on_ir(steps));
        for step in &steps[judged.len()..] {
            let verdict = match &step.kind {
                StepKind::Machine { generic: Some(pair), .. } => {
                    pair.judge(self.checker, self.cancel)
                }
                _ => Verdict::Unknown(Reason::NoMachineInterpreter),
            };
            judged.push(JudgedFunction::new(function, verdict));
        }
        if let Some(fault) = self.machine_fault().filter(|it| it.function == function) {
            let is_at_fault =
                |it: &BackEndStep| (it.run.pass, it.run.instance) == (fault.pass, fault.instance);
            if let Some(at) = steps.iter().position(is_at_fault) {
                judged[at].verdict = Verdict::Invalid(fault.message.clone());
            }
        }
        judged
    }

    fn conclude(
        &self,
        function: Symbol,
        steps: &[BackEndStep],
        direct: &[JudgedFunction],
    ) -> Result<Conclusion, Reason> {
        let program = self.program()?;
        let compiled = program.before_selection(function)?;
        let lack = match self.test(compiled, Reference::BeforeSelection) {
            Evidence::Agrees { inputs, blocks } => return Ok(Conclusion::Right { inputs, blocks }),
            Evidence::Differs(_) => {
                return self.find_guilty(compiled, steps, direct, Reference::BeforeSelection);
            }
            Evidence::Unknown(reason) => reason,
        };
        // The passes on IR may have brought in intrinsics of the target, which the input is free of.
        let has_ir_step = steps.iter().any(|it| matches!(it.kind, StepKind::Ir));
        let is_lack_of_input = lack.is_lack_of_input() || matches!(lack, Reason::CannotRepeat(_));
        if !is_lack_of_input || !has_ir_step && !program.has_new_globals(self) {
            return Err(lack);
        }
        let compiled = program.at_start(self, function)?;
        match self.test(compiled, Reference::Input) {
            Evidence::Agrees { inputs, mut blocks } => {
                // Numbers have shifted since, and names have not.
                blocks.retain(|it| it.parse::<u32>().is_err());
                Ok(Conclusion::Right { inputs, blocks })
            }
            Evidence::Differs(_) => self.find_guilty(compiled, steps, direct, Reference::Input),
            Evidence::Unknown(_) => Err(lack),
        }
    }

    fn find_guilty(
        &self,
        compiled: Compiled,
        steps: &[BackEndStep],
        direct: &[JudgedFunction],
        reference: Reference,
    ) -> Result<Conclusion, Reason> {
        let is_from_start = reference == Reference::Input;
        let (compilation, program) = (self.compilation()?, self.program()?);
        if let Some(option) = compilation.hidden_option() {
            return Err(Reason::HiddenOption(option.to_owned()));
        }
        let Evidence::Differs(found) = &compiled.test(self.cancel) else {
            return Err(Reason::CannotRepeat("its own differences".into()));
        };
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
                let evidence = self.test(Compiled { side, ..compiled }, reference);
                matches!(evidence, Evidence::Differs(it) if !it.functions.contains(&own.header().name))
            })
        };
        if known.iter().any(explains) {
            return Err(Reason::BlamedElsewhere);
        } else if let Some(callee) = found.functions.iter().find(|it| is_wrong(it)) {
            return Err(Reason::WrongCallee(callee.to_string()));
        }
        let search = blame::BlameSearch {
            compiled,
            found,
            program,
            known: &known,
            is_from_start,
            cancel: self.cancel,
        };
        let suspects = search.suspects(compilation, self.module_at(Cut::start()).ok());
        let (&guilty, others) = suspects.split_first().ok_or(Reason::Cancelled)?;
        let suspects = others.iter().map(|it| it.pass.to_string()).collect();
        Ok(Conclusion::Wrong {
            guilty,
            witness: Box::new(Witness { suspects, ..found.witness.clone() }),
        })
    }
}
