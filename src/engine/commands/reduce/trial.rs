//! Asking whether a smaller module still shows the fault.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use crate::body::Symbol;
use crate::check::Checker;
use crate::check::interpret::Conditions;
use crate::engine::commands::bisect::{Test, TestOutcome, first_bad_step};
use crate::engine::input::Stages;
use crate::engine::source::compiler::Compiler;
use crate::engine::source::transitions::RunJudge;
use crate::engine::{Finding, Program};
use crate::toolchain::{
    Cancel, Compilation, CompileError, Crash, Failure, Input, ModuleDump, Observer, Opt, Sides,
    ToolFailure, time_awake_since,
};
use crate::walk::{CompilerRun, MismatchKind, Stage, Verdict};

/// For one pass on a candidate, which may have been made to hang.
pub const CANDIDATE_TIME: Duration = Duration::from_secs(20);
/// While a module shrinks, a pass or a test that takes this long is taken to hang.
const HANG_TIMEOUT: Duration = Duration::from_secs(1);

/// What is wrong with the user's own compile, and has to stay so.
#[derive(Clone, Copy)]
pub enum Symptom<'a> {
    /// The checker gives this bad verdict, or one like it.
    Verdict(&'a Verdict),
    /// The compiler stops with this message.
    Crash(&'a str),
    /// It has been waited for this long.
    Hang(Duration),
    /// The user's command, or else a run of `main`, is good before the pass and bad after it. With a
    /// verdict, the checker has to agree.
    Test(Option<&'a str>, Option<&'a Verdict>),
}

/// A module, and what goes wrong with it.
#[derive(Clone)]
pub struct TestCase {
    pub sides: Sides,
    pub function: Symbol,
    pub verdict: Option<Verdict>,
    /// What the test saw on either side.
    pub seen: Option<[String; 2]>,
}

/// A way to ask whether a module still shows the fault.
pub struct Trial<'a> {
    pub compilation: Compilation,
    /// An opt for the passes that tidy and shrink, if there is one.
    pub opt: Option<Opt>,
    /// Whether `compilation` runs the guilty pass and no other.
    is_alone: bool,
    /// The bad step of the user's own compile.
    original: &'a Finding,
    pub symptom: Symptom<'a>,
    checker: &'a Checker,
    /// For the runs of a candidate's `main`.
    conditions: Conditions,
    /// How the code goes wrong, once that has been seen under this trial.
    kind: Option<MismatchKind>,
    /// The user's command, which knows by now how long it may take.
    command: RefCell<Option<Test>>,
    /// How long a hang is waited for.
    pub hang_timeout: Cell<Duration>,
}

impl<'a> Trial<'a> {
    pub fn new(
        compilation: Compilation,
        opt: Option<Opt>,
        is_alone: bool,
        original: &'a Finding,
        symptom: Symptom<'a>,
        checker: &'a Checker,
        conditions: Conditions,
    ) -> Self {
        let (command, hang_timeout) = (RefCell::new(None), Cell::new(HANG_TIMEOUT));
        Trial {
            compilation,
            opt,
            is_alone,
            original,
            symptom,
            checker,
            conditions,
            kind: None,
            command,
            hang_timeout,
        }
    }

    /// `None` unless `input` shows the fault under this trial.
    pub fn start(self, input: &str) -> Option<(Trial<'a>, TestCase)> {
        let fault = self.fault(input)?;
        Some((Trial { kind: fault.verdict.as_ref().and_then(kind_of), ..self }, fault))
    }

    /// The work that [`Trial::fault`] takes on `input`. It is counted and not timed, so that a busy
    /// machine gets the same result. A unit takes about a millisecond.
    pub fn cost(&self, input: &str) -> usize {
        let of_small_module = match self.symptom {
            Symptom::Hang(_) => 500,
            Symptom::Test(Some(_), _) => 150,
            // Each step of the whole compile is judged.
            Symptom::Verdict(_) | Symptom::Test(None, _) if !self.is_alone => 150,
            _ => 30,
        };
        of_small_module * (1 + input.len() / 100_000)
    }

    /// What goes wrong with `input`, if that is still the same fault.
    pub fn fault(&self, input: &str) -> Option<TestCase> {
        let (cancel, before) = (Cancel::default(), ModuleDump::new(input));
        let time = if let Symptom::Hang(_) = self.symptom {
            self.hang_timeout.get()
        } else {
            CANDIDATE_TIME
        };
        let compilation = self.compilation.on(Input::Module(before.text.clone())).within(time);
        let output = compilation.output(Observer::silent(&cancel));
        let sides = Sides { before, after: ModuleDump::new(output.as_deref().unwrap_or_default()) };
        let mut fault =
            TestCase { sides, function: self.original.function, verdict: None, seen: None };
        let expected = match (self.symptom, output) {
            (Symptom::Verdict(expected), Ok(_)) => Some(expected),
            (Symptom::Test(command, expected), Ok(_)) => {
                fault.seen = Some(self.test(command, &compilation, &fault.sides)?);
                expected
            }
            (_, Ok(_)) => return None,
            (_, Err(error)) => {
                fault.verdict =
                    Some(Verdict::Invalid(self.same_failure(&compilation, error, input)?));
                None
            }
        };
        if let Some(expected) = expected {
            let (function, verdict) = self.judge(compilation, &fault.sides)?;
            let is_same_kind = self.kind.is_none() || self.kind == kind_of(&verdict);
            if !is_same_kind || !is_alike(expected, &verdict) {
                return None;
            }
            (fault.function, fault.verdict) = (function, Some(verdict));
        }
        Some(fault)
    }

    /// What the compiler says, if it fails as it did for the user.
    fn same_failure(
        &self,
        compilation: &Compilation,
        error: CompileError,
        input: &str,
    ) -> Option<String> {
        let mut pass = error.run.filter(|it| self.is_guilty(it)).and(self.original.pass);
        let (message, expected) = match (error.failure, self.symptom) {
            (ToolFailure::Crash(Crash(message)), Symptom::Crash(expected)) => (message, expected),
            (ToolFailure::Stopped(Failure::TimedOut(_)), Symptom::Hang(waited)) => {
                let message = format!("It does not finish in {waited:?}.");
                return if self.is_alone || pass.is_some() { Some(message) } else { None };
            }
            _ => return None,
        };
        let mut starts = vec![opening(&message)];
        if compilation.stage() == Stage::CodeGenerator
            && let Ok(Some(fault)) = compilation.machine_fault(Observer::silent(&Cancel::default()))
        {
            pass = Some(fault.pass);
            starts.push(opening(&fault.message));
        }
        let is_same_pass = self.is_alone || self.original.pass.is_none_or(|it| Some(it) == pass);
        // clang words a fatal error in its own way, and gives a crash another status.
        let is_same_message = starts.contains(&opening(expected)) || expected.contains("error: ");
        // The input must not be what LLVM's verifier objects to.
        let is_valid = || {
            self.opt.is_none()
                || super::shrinker::run_opt_pass(self, input, "verify", &[]).is_some()
        };
        if is_same_pass && is_same_message && is_valid() { Some(message) } else { None }
    }

    /// The code generator announces a pass by its title, or by its short name.
    fn is_guilty(&self, run: &CompilerRun) -> bool {
        let title = self.original.compiler_run.map(|it| it.class);
        Some(run.pass) == self.original.pass || Some(run.class) == title
    }

    /// The function that the guilty pass gets wrong, with its verdict.
    fn judge(&self, compilation: Compilation, sides: &Sides) -> Option<(Symbol, Verdict)> {
        let mut stages = Stages { stops_after_optimizer: true, ..Stages::default() };
        if compilation.stage() == Stage::CodeGenerator {
            stages.llc = Some(compilation);
            let finding = self.blame(stages, &sides.before.text)?;
            return Some((finding.function, finding.judgement.verdict));
        }
        let cancel = Cancel::default();
        let judge = RunJudge::new(sides.clone(), self.original.compiler_run, self.checker, &cancel);
        let judge = match &self.original.judgement.verdict {
            Verdict::Wrong(witness) if witness.entry == "main" => {
                let fuel = self.conditions.fuel / 10;
                judge.running_main(Conditions { fuel, ..self.conditions.clone() })
            }
            _ => judge,
        };
        let fault = if self.is_alone { judge } else { judge.of_whole_pipeline() }.fault()?;
        if !self.is_alone {
            stages.optimizer = Some(compilation);
            self.blame(stages, &sides.before.text)?;
        }
        Some((fault.name, fault.verdict))
    }

    /// The first bad step of `stages` that has the guilty pass among its suspects. Another pass may
    /// have a fault of its own before that.
    fn blame(&self, stages: Stages, input: &str) -> Option<Finding> {
        let program = Program::parse("reduced.ll", input).ok()?;
        let pass = self.original.pass?;
        let is_guilty = |it: &Finding| it.all_suspects().contains(&pass);
        first_bad_step(&Compiler::new(&program.into(), stages), self.checker, &is_guilty)
    }

    /// What the test sees on either side, if the guilty pass takes it from good to bad.
    fn test(
        &self,
        command: Option<&str>,
        compilation: &Compilation,
        sides: &Sides,
    ) -> Option<[String; 2]> {
        let cancel = Cancel::default();
        let (mut before, mut after) = (sides.before.text.to_string(), None);
        if !self.is_alone {
            let observer = Observer::silent(&cancel);
            let mut runs = compilation.runs(observer).0;
            runs.retain(|it| self.is_guilty(it));
            // A required pass has no runs to stop between.
            let start = runs.first().map_or(0, |it| it.bisect_number - 1);
            before = compilation.output_after(start, observer).ok()?;
            after = runs
                .last()
                .map(|it| compilation.output_after(it.bisect_number, observer))
                .transpose()
                .ok()?;
        }
        // A pass that changes nothing is not worth a test.
        if after.as_deref().unwrap_or(&sides.after.text) == before {
            return None;
        }
        let (kept, started) = (self.command.take(), Instant::now());
        let is_new = kept.is_none();
        let mut test = kept.or_else(|| Test::new(command, self.conditions.clone()).ok())?;
        let extension = if compilation.stage() == Stage::Optimizer { "ll" } else { "s" };
        let try_both = || {
            let TestOutcome::Good(good) = test.try_out(&before, extension).ok()? else {
                return None;
            };
            if is_new {
                test.limit_time(HANG_TIMEOUT.max(time_awake_since(started) * 5));
            }
            let mut if_bad = |text: &str| match test.try_out(text, extension) {
                Ok(TestOutcome::Bad(seen)) => Some(seen),
                _ => None,
            };
            let bad = if_bad(&sides.after.text)?;
            after.map_or(Some(String::new()), |it| if_bad(&it))?;
            test.ensure_defined(&sides.before.text).ok()?;
            Some([good, bad])
        };
        let seen = { try_both }();
        // A run of `main` is held against the first that it saw, so each candidate needs a new one.
        if command.is_some() {
            self.command.replace(Some(test));
        }
        seen
    }
}

fn kind_of(verdict: &Verdict) -> Option<MismatchKind> {
    if let Verdict::Wrong(witness) = verdict { Some(witness.kind) } else { None }
}

/// The first words of a message, before any that name a value.
fn opening(message: &str) -> String {
    // clang survives a crash and exits with a status, where llc dies of the signal.
    let words = message.split_whitespace().take_while(|it| !matches!(*it, "(exit" | "(signal:"));
    words.take(4).collect()
}

/// A candidate must not drift to another fault.
fn is_alike(original: &Verdict, other: &Verdict) -> bool {
    match (original, other) {
        (Verdict::Wrong(_), Verdict::Wrong(_)) => true,
        (Verdict::Invalid(a), Verdict::Invalid(b)) => opening(a) == opening(b),
        _ => false,
    }
}
