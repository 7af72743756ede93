//! A verdict on every run of a real pipeline that changes something.

use std::sync::{Mutex, mpsc};
use std::thread;

use anyhow::{Result, anyhow};

use super::follow::{ChangingRun, Follower, StepCounts, steps_before};
use super::judge::{Sides, effort_for};
use super::visit::narrow_to_visit;
use super::{Hunt, unhurried};
use crate::body::Symbol;
use crate::check::Checker;
use crate::check::Effort;
use crate::engine::{Finding, Report};
use crate::toolchain::{Cancel, Crash, Limits, Opt, OptRun, Trouble};
use crate::walk::Verdict;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Until {
    FirstBad,
    End,
}

/// All that is known once a pipeline has been followed to its end.
#[derive(Default)]
pub(super) struct Checked {
    pub report: Report,
    /// The first bad run. After a crash its module is as it was before.
    pub guilty: Option<ChangingRun>,
    pub counts: StepCounts,
    /// The module at the end, unless the pipeline crashed.
    pub end: Option<String>,
}

impl Hunt {
    /// `progress` hears how many runs are done, and how many there are.
    pub fn check(&self, checker: &Checker, progress: impl Fn(usize, usize)) -> Result<Report> {
        let mut checked = match &self.opt {
            Some(opt) => self.check_opt(opt, &self.ir, checker, Until::End, progress)?,
            None => Checked { end: Some(self.ir.to_string()), ..Checked::default() },
        };
        if let (Some(opt), Some(guilty)) = (&self.opt, &checked.guilty) {
            let first = checked.report.findings.iter_mut().find(|it| it.judgement.verdict.is_bad());
            if let Some(first) = first {
                narrow_to_visit(opt, &self.ir, guilty, checker, first);
            }
        }
        if let (Some(llc), Some(end)) = (&self.llc, &checked.end) {
            match llc.verify(end, &checked.counts) {
                Ok(Some(finding)) => checked.report.add(finding.judgement.clone(), |_| finding),
                Ok(None) => {}
                Err(error) => checked.report.failure = Some(format!("{error:#}")),
            }
        }
        Ok(checked.report)
    }

    pub(super) fn check_opt(
        &self,
        opt: &Opt,
        ir: &str,
        checker: &Checker,
        until: Until,
        progress: impl Fn(usize, usize),
    ) -> Result<Checked> {
        let (mut runs, trouble) = opt.runs(ir, &Limits::default())?;
        let trouble = trouble.and_then(|trouble| Some((runs.pop()?, trouble)));
        let mut follower = Follower { only: self.function, ..Follower::default() };
        let found = Cancel::default();
        let cancel = if until == Until::FirstBad { found.clone() } else { Cancel::default() };
        let limits = Limits { cancel, ..unhurried() };
        let (end, mut checked) = judge_all(opt, checker, effort_for(ir), &found, |submit| {
            let function = self.function.map(|it| it.get());
            opt.transitions(ir, runs.len(), function, &limits, |transition| {
                progress(transition.run.number, runs.len());
                if let Some(change) = follower.follow(transition) {
                    submit(change);
                }
            })?;
            opt.module_after(ir, runs.len(), &Limits::default())
        });
        match (trouble, end) {
            (Some((run, Trouble::Crash(crash))), Ok(end)) => {
                let finding = crash_finding(opt, &run, crash, &end, &follower.counts);
                checked.report.add(finding.judgement.clone(), |_| finding);
                let sides = Sides::new(&*end, &*end);
                checked.guilty.get_or_insert(ChangingRun {
                    run,
                    is_required: false,
                    sides,
                    steps: Vec::new(),
                });
            }
            (Some((OptRun { number, pass, unit }, trouble)), _) => {
                let tool = opt.tool.name();
                checked.report.failure =
                    Some(format!("in or after run {number}, {pass} on {unit}, {tool} {trouble}"));
            }
            (None, Err(error)) => checked.report.failure = Some(format!("{error:#}")),
            (None, Ok(end)) => {
                let logged = follower.latest.as_ref().map_or(ir, |it| &it.text);
                if checked.guilty.is_none() && self.function.is_none() && logged != end {
                    let unlogged = Sides::new(logged, &*end);
                    self.find_unlogged(opt, ir, &runs, unlogged, checker, &mut checked)?;
                }
                checked.end = Some(end);
            }
        }
        Ok(Checked { counts: follower.counts, ..checked })
    }

    /// opt wrote something other than its last dump, as it may behind a wrapper script. If that is
    /// wrong, the guilty run is looked for in what opt writes when it is stopped early.
    fn find_unlogged(
        &self,
        opt: &Opt,
        ir: &str,
        runs: &[OptRun],
        unlogged: Sides,
        checker: &Checker,
        checked: &mut Checked,
    ) -> Result<()> {
        let effort = effort_for(ir);
        let Some(fault) = unlogged.fault(checker, effort) else { return Ok(()) };
        let (mut good, mut bad) = (0, runs.len());
        let (mut sides, mut fault) = (unlogged, fault);
        let mut before = opt.module_after(ir, 0, &Limits::default())?;
        while bad - good > 1 {
            let middle = good.midpoint(bad);
            let module = opt.module_after(ir, middle, &Limits::default())?;
            let candidate = Sides::new(&*before, &*module);
            match candidate.fault(checker, effort) {
                Some(found) => (bad, sides, fault) = (middle, candidate, found),
                None => (good, before) = (middle, module),
            }
        }
        let Some(run) = bad.checked_sub(1).and_then(|it| runs.get(it)) else {
            return Err(anyhow!("{} changes the program without running a pass", opt.tool.name()));
        };
        let closest = Sides::new(before, sides.after.text.clone()).made_by(run);
        if let Some(found) = closest.fault(checker, effort) {
            (sides, fault) = (closest, found);
        }
        let steps = vec![(fault.0, steps_before(opt, ir, run, fault.0)? + 1)];
        let change = ChangingRun { run: run.clone(), is_required: false, sides, steps };
        checked.report.merge(report_on(opt, &change, vec![fault]));
        checked.guilty = Some(change);
        Ok(())
    }
}

/// Judges on every core the changes that `produce` submits. Few of them are held at a time.
/// `found` is set at the first bad one.
fn judge_all<T>(
    opt: &Opt,
    checker: &Checker,
    effort: Effort,
    found: &Cancel,
    produce: impl FnOnce(&mut dyn FnMut(ChangingRun)) -> T,
) -> (T, Checked) {
    let (sender, receiver) = mpsc::sync_channel::<(usize, ChangingRun)>(8);
    let receiver = Mutex::new(receiver);
    let work = || {
        let mut results = Vec::new();
        while let Some((order, change)) = receiver.lock().ok().and_then(|it| it.recv().ok()) {
            // What follows a wrong step matters less.
            let effort = if found.is_requested() { Effort::Bulk } else { effort };
            let changed: Vec<_> = change.steps.iter().map(|it| it.0).collect();
            let verdicts = change.sides.judge(checker, &changed, effort, &Cancel::default());
            let report = report_on(opt, &change, verdicts);
            let is_bad = report.bad().next().is_some();
            if is_bad {
                found.request();
            }
            results.push((order, report, is_bad.then_some(change)));
        }
        results
    };
    thread::scope(|scope| {
        let workers: Vec<_> =
            (0..rayon::current_num_threads()).map(|_| scope.spawn(work)).collect();
        let mut order = 0..;
        let produced = produce(&mut |change| _ = order.next().map(|it| sender.send((it, change))));
        drop(sender);
        let finish = |worker: thread::ScopedJoinHandle<_>| -> Vec<_> {
            worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        let mut results: Vec<_> = workers.into_iter().flat_map(finish).collect();
        results.sort_by_key(|it| it.0);
        let mut checked = Checked::default();
        for (_, report, bad) in results {
            checked.report.merge(report);
            checked.guilty = checked.guilty.or(bad);
        }
        (produced, checked)
    })
}

pub(super) fn describe(opt: &Opt, run: &OptRun, is_required: bool) -> String {
    let (tool, OptRun { number, unit, .. }) = (opt.tool.name(), run);
    match is_required {
        true => format!("{tool} runs it on {unit}, as a required pass after run {number}"),
        false => format!("{tool} runs it on {unit}, as run {number} of -opt-bisect-limit"),
    }
}

fn report_on(opt: &Opt, change: &ChangingRun, verdicts: Vec<(Symbol, Verdict)>) -> Report {
    let mut report = Report::default();
    for (function, verdict) in verdicts {
        report.add(verdict.into(), |judgement| {
            let mut finding = Finding {
                step: change.steps.iter().find(|it| it.0 == function).map_or(0, |it| it.1),
                run: change.run.number,
                pass: Some(Symbol::new(&change.run.pass)),
                why: Some(describe(opt, &change.run, change.is_required)),
                ..Finding::new(function, judgement)
            };
            if finding.judgement.verdict.is_bad() {
                (finding.removed, finding.added) = change.sides.lines(function);
            }
            finding
        });
    }
    report
}

fn crash_finding(
    opt: &Opt,
    run: &OptRun,
    crash: Crash,
    input: &str,
    counts: &StepCounts,
) -> Finding {
    let unit = run.unit.rsplit(" in function ").next().unwrap_or_default();
    let function = Symbol::new(unit.trim_matches(['(', ')']));
    Finding {
        step: counts.get(&function).map_or(1, |it| it + 1),
        run: run.number,
        pass: Some(Symbol::new(&run.pass)),
        why: Some(describe(opt, run, false)),
        input: Some(input.to_owned()),
        ..Finding::new(function, Verdict::Invalid(crash.0).into())
    }
}
