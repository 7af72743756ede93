//! A verdict on every step of a walk, with the cheap evidence first.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::bisect::{Outcome, Search, Tried};
use super::first_and_last;
use crate::body::Symbol;
use crate::check::Checker;
use crate::engine::source::Selection;
use crate::engine::source::compiler::Compiler;
use crate::engine::source::transitions::RunJudge;
use crate::engine::{Finding, Report, Walk, Watch};
use crate::toolchain::{ModuleDump, Observer, Sides};
use crate::walk::{Stage, Verdict};

/// How many wrong runs are narrowed down to a visit. Each takes a compile for every halving.
const MAX_NARROWED: usize = 3;
const ONLY_REPEATED: &str = "these verdicts are only repeated from the file, which lacks the \
    modules to judge them again. To judge for yourself, name the tool with --opt or --llc";

/// How far `check` goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Until {
    FirstBad,
    End,
}

/// Adds findings to a report, each step once.
struct Gatherer<'a> {
    walk: &'a Walk,
    checker: &'a Checker,
    until: Until,
    watch: &'a Watch<'a>,
    on_bad: &'a mut (dyn FnMut(&Finding) + Send),
    report: Report,
    /// The steps that the cheap evidence has led to, which the sweep will come to again.
    early: FxHashSet<(Symbol, usize)>,
    has_stopped: bool,
}

/// `on_bad` hears of each bad step as soon as it is found. If `watch` cancels, the report has the
/// verdicts so far.
pub fn check(
    walk: &Walk,
    checker: &Checker,
    until: Until,
    watch: &Watch,
    on_bad: &mut (dyn FnMut(&Finding) + Send),
) -> Report {
    let (report, early) = Default::default();
    let mut gatherer =
        Gatherer { walk, checker, until, watch, on_bad, report, early, has_stopped: false };
    if let (Some(compiler), Selection::All) = (walk.source().compiler(), walk.selection()) {
        first_and_last::look(compiler, checker, watch, &mut |findings| {
            let steps = Vec::from_iter(findings.iter().map(|it| (it.function, it.step)));
            gatherer.add(findings);
            gatherer.early.extend(steps);
        });
    }
    let ended = match watch.is_cancelled() {
        true => Ok(Vec::new()),
        false => {
            walk.source().judge_all(walk.selection(), checker, watch, &mut |it| gatherer.add(it))
        }
    };
    let Gatherer { mut report, has_stopped, .. } = gatherer;
    report.is_interrupted = watch.is_cancelled() && !has_stopped;
    match ended {
        Ok(notices) => report.notices.extend(notices),
        Err(error) => report.failure = Some(format!("{error:#}")),
    }
    if walk.plan().saved().is_some() && !walk.is_built_in() {
        report.caveat = Some(ONLY_REPEATED);
    }
    report.findings.sort_by_key(|it| it.order);
    report
}

impl Gatherer<'_> {
    fn add(&mut self, findings: Vec<Finding>) {
        for mut finding in findings {
            if self.has_stopped || self.early.contains(&(finding.function, finding.step)) {
                continue;
            }
            if finding.judgement.verdict.is_bad() {
                if let Some(compiler) = self.walk.source().compiler()
                    && self.report.bad().count() < MAX_NARROWED
                    && let Err(why) =
                        narrow_to_visit(compiler, &mut finding, self.checker, self.watch)
                {
                    finding.why = finding.why.map(|it| format!("{it}; {why}"));
                }
                (self.on_bad)(&finding);
                if self.until == Until::FirstBad {
                    self.has_stopped = true;
                    self.watch.cancel.request();
                }
            }
            self.report.add(finding);
        }
    }
}

/// Makes `finding` speak of the first wrong visit of its run. The error says why it cannot.
fn narrow_to_visit(
    compiler: &Compiler,
    finding: &mut Finding,
    checker: &Checker,
    watch: &Watch,
) -> Result<()> {
    let (Some(optimizer), Some(run), Verdict::Wrong(_), None) = (
        &compiler.stages().optimizer,
        finding.compiler_run,
        &finding.judgement.verdict,
        finding.visit,
    ) else {
        return Ok(());
    };
    if run.is_required || run.stage != Stage::Optimizer {
        return Ok(());
    }
    let observer = Observer::silent(&watch.cancel);
    let visits = optimizer.visits(&run, observer)?;
    let Some(Sides { before, after }) = optimizer.modules_of(run, observer)? else { return Ok(()) };
    let judge = |before: Arc<ModuleDump>, after: &str| {
        RunJudge::new(
            Sides { before, after: ModuleDump::new(after) },
            Some(run),
            checker,
            &watch.cancel,
        )
    };
    // Version 0 is the run's input, and version 1 has had its clean-up but no visit.
    let version = |number: usize| {
        let module = optimizer.module_after_visits(run, &visits, number - 1, observer)?;
        Ok(module.unwrap_or(before.clone()).text.to_string())
    };
    let mut test = |text: &str| {
        let is_bad = *text == *after.text
            || *text != *before.text && judge(before.clone(), text).fault().is_some();
        Ok(if is_bad { Outcome::Bad(String::new()) } else { Outcome::Good(String::new()) })
    };
    let ends = [(0, &before), (visits.count + 1, &after)]
        .map(|(number, it)| Tried::known(number, &it.text));
    let [good, bad] = Search { version: &version, test: &mut test, watch }.narrow(ends)?;
    let judge = judge(ModuleDump::new(good.text), &bad.text);
    if let Some(fault) = judge.fault() {
        (finding.removed, finding.added) = judge.lines(fault.name);
        (finding.visit, finding.judgement) = (good.number.checked_sub(1), fault.verdict.into());
    }
    Ok(())
}
