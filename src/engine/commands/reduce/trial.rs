//! Asking whether a smaller module still shows the fault, and shrinking it while it does.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::shrink;
use crate::body::Symbol;
use crate::check::Checker;
use crate::engine::source::compiler::{Compiler, Stages};
use crate::engine::source::transitions::RunJudge;
use crate::engine::source::{Selection, StepSource};
use crate::engine::{Finding, Program, Progress, Watch};
use crate::ir;
use crate::toolchain::{
    Cancel, Compilation, Crash, Input, ModuleDump, Observer, Opt, Sides, ToolFailure,
    time_awake_since,
};
use crate::walk::{CompilerRun, MismatchKind, Stage, Verdict};

/// For one pass on a candidate, which may have been made to hang.
const CANDIDATE_TIME: Duration = Duration::from_secs(20);
/// Passes that make a module smaller in ways that edits to its lines cannot.
const HELPERS: [&str; 5] = ["globaldce", "deadargelim", "sroa", "simplifycfg", "dce"];

/// A module, and what goes wrong with it.
pub struct Fault {
    pub sides: Sides,
    pub function: Symbol,
    pub verdict: Verdict,
}

/// A way to ask whether a module still shows the fault.
pub struct Trial<'a> {
    pub checker: &'a Checker,
    pub optimizer: Compilation,
    /// An opt for the passes that tidy and shrink, if there is one.
    pub helper: Option<Opt>,
    pub run: CompilerRun,
    /// Whether `optimizer` runs the guilty pass and no other.
    pub is_alone: bool,
    /// The verdict that the user's own compile got.
    pub original: &'a Verdict,
    /// How the code goes wrong, once that has been seen under this trial.
    pub kind: Option<MismatchKind>,
}

impl<'a> Trial<'a> {
    /// `None` unless `input` shows the fault under this trial.
    pub fn start(self, input: &str) -> Option<(Trial<'a>, Fault)> {
        let fault = self.fault(input)?;
        Some((Trial { kind: kind_of(&fault.verdict), ..self }, fault))
    }

    /// Shrinks for at most `time`.
    pub fn shrink(&self, mut best: Fault, time: Duration, watch: &Watch) -> Fault {
        let started = Instant::now();
        let has_time = || time_awake_since(started) < time;
        let accept = |best: &mut Fault, candidate: &str| {
            let (done, total) =
                (time_awake_since(started).as_secs() as usize, time.as_secs() as usize);
            (watch.on_progress)(Progress {
                activity: "reducing",
                done,
                total,
                is_estimate: true,
                items: "seconds",
            });
            let fault = if has_time() && shrink::is_valid(candidate) {
                self.fault(candidate)
            } else {
                None
            };
            fault.map(|it| *best = it).is_some()
        };
        // With a name on every value, lines can go without any renumbering.
        for options in [&[][..], &["-strip-debug", "-strip-named-metadata"], &["-strip-debug"]] {
            if let Some(named) = self.helped(&best.sides.before.text, "instnamer", options) {
                accept(&mut best, &named);
            }
        }
        loop {
            let start = size(&best.sides.before.text);
            for family in shrink::FAMILIES {
                let text = best.sides.before.text.to_string();
                shrink::apply(family, text, &has_time, |candidate| accept(&mut best, candidate));
            }
            for helper in HELPERS {
                let text = self.helped(&best.sides.before.text, helper, &[]);
                let text = text.and_then(|it| self.helped(&it, "instnamer", &[]));
                if let Some(smaller) = text.filter(|it| size(it) < size(&best.sides.before.text)) {
                    accept(&mut best, &smaller);
                }
            }
            if size(&best.sides.before.text) >= start || !has_time() {
                break;
            }
        }
        let tidy = self.helped(&best.sides.before.text, "verify", &[]);
        tidy.and_then(|it| self.fault(&it)).unwrap_or(best)
    }

    fn fault(&self, input: &str) -> Option<Fault> {
        let (cancel, before) = (Cancel::default(), ModuleDump::new(input));
        let optimizer =
            self.optimizer.on(Input::Module(before.text.clone())).within(CANDIDATE_TIME);
        let output = optimizer.output(Observer::silent(&cancel));
        let sides = Sides { before, after: ModuleDump::new(output.as_deref().unwrap_or_default()) };
        let (function, verdict) = match output.map_err(|error| error.failure) {
            Ok(_) => {
                let judge = RunJudge::new(sides.clone(), Some(self.run), self.checker, &cancel);
                let fault =
                    if self.is_alone { judge } else { judge.of_whole_pipeline() }.fault()?;
                (fault.name, fault.verdict)
            }
            Err(ToolFailure::Crash(Crash(message)))
                if matches!(self.original, Verdict::Invalid(_)) =>
            {
                // The input must not be what LLVM's verifier objects to.
                if self.helper.is_some() {
                    self.helped(input, "verify", &[])?;
                }
                (Symbol::new(""), Verdict::Invalid(message))
            }
            Err(_) => return None,
        };
        let is_same_kind = self.kind.is_none() || self.kind == kind_of(&verdict);
        if !is_same_kind
            || !is_alike(self.original, &verdict)
            || !self.is_alone && !self.blames_same_pass(optimizer, input)
        {
            return None;
        }
        Some(Fault { sides, function, verdict })
    }

    fn blames_same_pass(&self, optimizer: Compilation, input: &str) -> bool {
        let Ok(program) = Program::parse("reduced.ll", input) else { return false };
        let stages =
            Stages { optimizer: Some(optimizer), stops_after_optimizer: true, ..Stages::default() };
        let (watch, mut first) = (Watch::default(), None::<Finding>);
        _ = Compiler::new(&program.into(), stages).judge_all(
            Selection::All,
            self.checker,
            &watch,
            &mut |findings| {
                if let Some(bad) = findings.into_iter().find(|it| it.judgement.verdict.is_bad()) {
                    first.get_or_insert(bad);
                    watch.cancel.request();
                }
            },
        );
        first.is_some_and(|it| it.pass == Some(self.run.pass))
    }

    /// What one of opt's own passes makes of a module.
    fn helped(&self, input: &str, pass: &str, options: &[&str]) -> Option<String> {
        let opt = Arc::new(self.helper.as_ref()?.with_pipeline(pass));
        let plain = Compilation::new(opt, Input::Module(input.into()), Stage::Optimizer)
            .within(CANDIDATE_TIME);
        let compilation = options.iter().fold(plain, |it, &option| it.with(option));
        let text = compilation.output(Observer::silent(&Cancel::default())).ok()?;
        let is_needed =
            |it: &&str| !it.starts_with("; ModuleID") && !it.starts_with("source_filename");
        Some(text.split_inclusive('\n').filter(is_needed).collect())
    }
}

fn kind_of(verdict: &Verdict) -> Option<MismatchKind> {
    if let Verdict::Wrong(witness) = verdict { Some(witness.kind) } else { None }
}

pub fn instructions(module: &str) -> usize {
    let module = ir::Module::parse(module.into());
    module.iter().flat_map(|it| &it.functions).map(|it| it.insts().count()).sum()
}

/// In words of code, so that neither layout nor the length of names counts.
fn size(module: &str) -> usize {
    let code = module.lines().filter_map(|line| line.split(';').next());
    code.map(|line| line.split_whitespace().count()).sum()
}

/// A candidate must not drift to another fault.
fn is_alike(original: &Verdict, other: &Verdict) -> bool {
    let start = |message: &str| message.split_whitespace().take(4).collect::<String>();
    match (original, other) {
        (Verdict::Wrong(_), Verdict::Wrong(_)) => true,
        (Verdict::Invalid(a), Verdict::Invalid(b)) => start(a) == start(b),
        _ => false,
    }
}
