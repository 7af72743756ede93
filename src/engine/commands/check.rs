//! A verdict on every step of a walk, with the cheap evidence first.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::bisect::{Search, TestOutcome, TestedVersion};
use super::first_and_last;
use super::own_run::{self, OwnRun, own_run};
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
const ONLY_REPEATED_OF_COMMAND: &str = "these verdicts are only repeated from the file, which never \
    starts the command that made its steps. To judge for yourself, check the input with --passes";

/// How far `check` goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Until {
    FirstBad,
    /// To the first bad step that may be what breaks the program.
    FirstLikely,
    End,
}

/// Adds findings to a report, each step once.
struct FindingCollector<'a> {
    walk: &'a Walk,
    checker: &'a Checker,
    until: Until,
    watch: &'a Watch<'a>,
    on_bad: &'a mut (dyn FnMut(&Finding) + Send),
    report: Report,
    /// The steps that the cheap evidence has led to, which the sweep will come to again.
    early: FxHashSet<(Symbol, usize)>,
    has_stopped: bool,
    /// Whether `main` has run, and was defined.
    has_run: bool,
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
    let mut collector = FindingCollector {
        walk,
        checker,
        until,
        watch,
        on_bad,
        report,
        early,
        has_stopped: false,
        has_run: false,
    };
    let is_source = walk.program().source_program().is_some();
    if is_source && walk.program().function_count() == 0 {
        return Report { failure: Some(walk.program().lack_of_functions()), ..collector.report };
    }
    if walk.selection() == Selection::All && (is_source || walk.runs_tools()) {
        collector.run_program();
    }
    // The step that breaks the program is the one that the user came for, so it stays first.
    let breaking = collector.report.findings.len();
    // A step of a module is right or wrong whatever its `main` does, but source code is one program.
    if is_source && collector.report.undefined.is_some() {
        return collector.report;
    }
    if let (Some(compiler), Selection::All) = (walk.source().compiler(), walk.selection())
        && collector.early.is_empty()
    {
        first_and_last::compare_forms(compiler, checker, watch, &mut |it| collector.add_early(it));
    }
    let ended = match watch.is_cancelled() {
        true => Ok(Vec::new()),
        false => {
            walk.source().judge_all(walk.selection(), checker, watch, &mut |it| collector.add(it))
        }
    };
    let FindingCollector { mut report, has_stopped, has_run, .. } = collector;
    report.is_interrupted = watch.is_cancelled() && !has_stopped;
    match ended {
        Ok(notices) => report.notices.extend(notices),
        Err(error) => report.failure = Some(format!("{error:#}")),
    }
    if walk.plan().saved().is_some() && !walk.is_built_in() {
        let is_of_command = walk.source().pipeline().contains("command<");
        report.caveat = Some(if is_of_command { ONLY_REPEATED_OF_COMMAND } else { ONLY_REPEATED });
    }
    report.findings[breaking..].sort_by_key(|it| (has_run && needs_poison(it), it.order));
    report
}

impl FindingCollector<'_> {
    fn run_program(&mut self) {
        let (reference, tolerated) = match own_run(self.walk, own_run::FUEL, self.watch) {
            OwnRun::Defined(reference, tolerated) => (reference, tolerated),
            OwnRun::Undefined(undefined) => return self.report.undefined = Some(undefined),
            OwnRun::Unfinished(_) if self.watch.is_cancelled() => return,
            OwnRun::Unfinished(why) => return self.report.unfinished_run = Some(why),
            OwnRun::NoMain => return,
        };
        self.has_run = true;
        let Some(compiler) = self.walk.source().compiler() else { return };
        match own_run::find_miscompile(compiler, &reference, self.checker, self.watch) {
            Some(finding) if finding.judgement.verdict.is_bad() => self.add_early(vec![finding]),
            Some(_) => self.report.undefined = tolerated,
            None => {}
        }
    }

    fn add_early(&mut self, findings: Vec<Finding>) {
        let steps = Vec::from_iter(findings.iter().map(|it| (it.function, it.step)));
        self.add(findings);
        self.early.extend(steps);
    }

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
                let is_likely = !(self.has_run && needs_poison(&finding));
                if self.until == Until::FirstBad || self.until == Until::FirstLikely && is_likely {
                    self.has_stopped = true;
                    self.watch.cancel.request();
                }
            }
            self.report.add(finding);
        }
    }
}

/// Whether the step is wrong only where the code before has poison or undef, which a program that is
/// defined seldom has.
fn needs_poison(finding: &Finding) -> bool {
    let Verdict::Wrong(witness) = &finding.judgement.verdict else { return false };
    let mut values = witness.inputs.iter().map(|it| &it.1).chain([&witness.before.outcome]);
    values.any(|it| it.split([' ', ',']).any(|word| matches!(word, "poison" | "undef")))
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
        Ok(if is_bad { TestOutcome::Bad(String::new()) } else { TestOutcome::Good(String::new()) })
    };
    let ends = [(0, &before), (visits.count + 1, &after)]
        .map(|(number, it)| TestedVersion::known(number, &it.text));
    let [good, bad] = Search { version: &version, test: &mut test, watch }.narrow(ends)?;
    let judge = judge(ModuleDump::new(good.text), &bad.text);
    if let Some(fault) = judge.fault() {
        (finding.removed, finding.added) = judge.lines(fault.name);
        (finding.visit, finding.judgement) = (good.number.checked_sub(1), fault.verdict.into());
    }
    Ok(())
}
