//! The smallest module on which the same pass still goes wrong.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::check::Until;
use super::follow::ChangingRun;
use super::judge::Sides;
use super::snapshot::Snapshot;
use super::{Hunt, shrink};
use crate::body::Symbol;
use crate::check::Checker;
use crate::check::Effort;
use crate::toolchain::{Crash, Limits, Opt, OptRun};
use crate::walk::{MismatchKind, Verdict};

/// Shrinking stops after this long, and after as long again for each 20 kB of input.
const TIME: Duration = Duration::from_secs(15);
const MAX_TIME: Duration = Duration::from_secs(300);
/// For one run of opt on a candidate, which may have been made to hang.
const CANDIDATE_TIME: Duration = Duration::from_secs(20);

/// Passes that make a module smaller in ways that edits to its lines cannot.
const HELPERS: [&str; 5] = ["globaldce", "deadargelim", "sroa", "simplifycfg", "dce"];

/// What a bug report needs.
pub struct Reduction {
    pub pass: String,
    /// The command line that shows the fault.
    pub command: String,
    /// The input's number of instructions, and the result's.
    pub sizes: (usize, usize),
    /// By name.
    pub files: Vec<(&'static str, String)>,
}

/// A module, and what goes wrong with it.
pub(super) struct Fault {
    pub sides: Sides,
    pub function: Symbol,
    pub verdict: Verdict,
}

/// A way to ask whether a module still shows the fault.
struct Trial<'a> {
    hunt: &'a Hunt,
    checker: &'a Checker,
    opt: Opt,
    run: &'a OptRun,
    /// Whether `opt` runs the guilty pass and no other.
    is_alone: bool,
    /// The verdict that the whole pipeline got.
    original: &'a Verdict,
    /// How the code goes wrong, once that has been seen under this trial.
    harm: Option<MismatchKind>,
    effort: Effort,
}

impl Hunt {
    /// `progress` hears the number of lines each time that it falls.
    pub fn reduce(&self, checker: &Checker, progress: impl Fn(usize)) -> Result<Reduction> {
        let skips = self.opt.as_ref().is_some_and(|it| !it.left_out().is_empty());
        ensure!(!skips, "--skip means nothing in a smaller module, so reduce does not take it");
        let opt = self.opt("reduce")?;
        let checked = self.check_opt(opt, &self.ir, checker, Until::FirstBad, |_, _| {})?;
        let (Some(guilty), Some(finding)) = (&checked.guilty, checked.report.bad().next()) else {
            if let Some(failure) = &checked.report.failure {
                bail!("{failure}");
            }
            bail!(
                "there is nothing to reduce: no step of opt on {} is wrong or invalid",
                self.name
            );
        };
        let (trial, fault) = self.isolate(opt, guilty, &finding.judgement.verdict, checker)?;
        let time = TIME * (1 + fault.sides.before.text.len() / 20_000) as u32;
        let fault = trial.shrink(fault, Instant::now() + time.min(MAX_TIME), progress);
        let sizes =
            (instructions(&Snapshot::new(self.ir.clone())), instructions(&fault.sides.before));
        Ok(Reduction { sizes, ..super::write_up::write_up(&trial.opt, &trial.run.pass, &fault)? })
    }

    /// The guilty pass alone on what it was given, or if that hides the fault, the whole pipeline.
    fn isolate<'a>(
        &'a self,
        opt: &Opt,
        guilty: &'a ChangingRun,
        original: &'a Verdict,
        checker: &'a Checker,
    ) -> Result<(Trial<'a>, Fault)> {
        let pass = &*guilty.run.pass;
        let mut spellings = opt.spellings();
        spellings.retain(|it| it.split('<').next() == Some(pass));
        let plain = (pass != "instcombine" || !spellings.iter().any(|it| it.contains("fixpoint")))
            .then(|| pass.to_owned());
        let settings = plain.into_iter().chain(spellings).flat_map(|it| {
            let on_loops = format!("function(loop-mssa({it}))");
            let informed = format!("require<globals-aa>,function({it})");
            [it, on_loops, informed]
        });
        let alone = settings.map(|it| (it, true, &*guilty.sides.before.text));
        let attempts: Vec<_> =
            alone.chain([(opt.pipeline().to_owned(), false, &*self.ir)]).collect();
        let attempt = |(pipeline, is_alone, input): &(String, bool, &str)| {
            [Effort::Bulk, Effort::Normal].into_iter().find_map(|effort| {
                let (opt, is_alone) = (opt.with_pipeline(pipeline), *is_alone);
                let trial = Trial {
                    hunt: self,
                    checker,
                    opt,
                    run: &guilty.run,
                    is_alone,
                    original,
                    harm: None,
                    effort,
                };
                trial
                    .fault(input)
                    .map(|fault| (Trial { harm: harm(&fault.verdict), ..trial }, fault))
            })
        };
        attempts.iter().find_map(attempt).context("the fault did not show a second time")
    }
}

impl Trial<'_> {
    fn fault(&self, input: &str) -> Option<Fault> {
        let limits = Limits { time: CANDIDATE_TIME, ..Limits::default() };
        let (function, verdict, sides) = if self.is_alone {
            let output = self.opt.run(input, &[], &limits).ok()?;
            let sides = Sides::new(input, output.stdout).made_by(self.run);
            let (function, verdict) = match (self.original, output.status.success()) {
                (Verdict::Wrong(_), true) => sides.fault(self.checker, self.effort)?,
                (Verdict::Invalid(_), false) => {
                    let Crash(message) = Crash::new(output.status, &output.stderr);
                    // The input must not be what the verifier objects to.
                    self.helped(input, "verify", &[])?;
                    (Symbol::new(""), Verdict::Invalid(message))
                }
                _ => return None,
            };
            (function, verdict, sides)
        } else {
            let checked =
                self.hunt.check_opt(&self.opt, input, self.checker, Until::End, |_, _| {}).ok()?;
            let first = checked
                .report
                .bad()
                .next()
                .filter(|it| it.pass.as_deref() == Some(&self.run.pass))?;
            let sides = Sides::new(input, checked.end.clone().unwrap_or_default());
            match &first.judgement.verdict {
                // The report speaks of the whole pipeline's output, so that has to be wrong too.
                Verdict::Wrong(_) => {
                    sides.fault(self.checker, self.effort).map(|it| (it.0, it.1, sides))?
                }
                crash => (first.function, crash.clone(), sides),
            }
        };
        let is_same_harm = self.harm.is_none() || self.harm == harm(&verdict);
        (is_same_harm && is_alike(self.original, &verdict)).then_some(Fault {
            sides,
            function,
            verdict,
        })
    }

    /// What one of opt's own passes makes of a module.
    fn helped(&self, input: &str, pass: &str, more: &[&str]) -> Option<String> {
        let limits = Limits { time: CANDIDATE_TIME, ..Limits::default() };
        let text = self.opt.with_pipeline(pass).module(input, more, &limits).ok()?;
        let is_needed =
            |it: &&str| !it.starts_with("; ModuleID") && !it.starts_with("source_filename");
        Some(text.split_inclusive('\n').filter(is_needed).collect())
    }

    fn shrink(&self, mut best: Fault, deadline: Instant, progress: impl Fn(usize)) -> Fault {
        let accept = |best: &mut Fault, candidate: &str| {
            let is_worth_trying = Instant::now() < deadline && shrink::is_valid(candidate);
            let fault = is_worth_trying.then(|| self.fault(candidate)).flatten();
            fault.map(|it| *best = it).inspect(|()| progress(candidate.lines().count())).is_some()
        };
        // With a name on every value, lines can go without any renumbering.
        for more in [&[][..], &["-strip-debug", "-strip-named-metadata"], &["-strip-debug"]] {
            let named = self.helped(&best.sides.before.text, "instnamer", more);
            if let Some(named) = named {
                accept(&mut best, &named);
            }
        }
        loop {
            let start = best.sides.before.clone();
            for family in shrink::FAMILIES {
                let text = best.sides.before.text.to_string();
                shrink::apply(family, text, deadline, |candidate| accept(&mut best, candidate));
            }
            for helper in HELPERS {
                let text = self.helped(&best.sides.before.text, helper, &[]);
                let text = text.and_then(|it| self.helped(&it, "instnamer", &[]));
                let smaller =
                    text.filter(|it| size(&Snapshot::new(&**it)) < size(&best.sides.before));
                if let Some(smaller) = smaller {
                    accept(&mut best, &smaller);
                }
            }
            if size(&best.sides.before) >= size(&start) || Instant::now() > deadline {
                break;
            }
        }
        let tidy = self.helped(&best.sides.before.text, "verify", &[]);
        tidy.and_then(|it| self.fault(&it)).unwrap_or(best)
    }
}

fn harm(verdict: &Verdict) -> Option<MismatchKind> {
    let Verdict::Wrong(witness) = verdict else { return None };
    Some(witness.kind)
}

fn instructions(module: &Snapshot) -> usize {
    module.module().iter().flat_map(|it| &it.functions).map(|it| it.insts().count()).sum()
}

/// In words of code, so that neither layout nor the length of names counts.
fn size(module: &Snapshot) -> usize {
    let code = module.text.lines().filter_map(|line| line.split(';').next());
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
