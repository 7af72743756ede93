//! A verdict on every run of a real pipeline that changes something.

use std::sync::{Arc, Mutex, mpsc};
use std::thread;

use anyhow::{Result, anyhow};
use rustc_hash::FxHashMap;

use super::judge::{Sides, effort_for};
use super::snapshot::{Snapshot, changed_lines};
use super::{Hunt, unhurried};
use crate::body::Symbol;
use crate::check::Checker;
use crate::check::search::Effort;
use crate::engine::{Finding, Report};
use crate::toolchain::{Cancel, Crash, Limits, Opt, OptRun, Transition, Trouble};
use crate::walk::Verdict;

/// How many runs have changed each function.
pub(super) type StepCounts = FxHashMap<Symbol, usize>;

/// A run that changed something.
#[derive(Clone)]
pub(super) struct Change {
    pub run: OptRun,
    pub is_required: bool,
    pub sides: Sides,
    /// The functions whose text it changed, each with the number of this step.
    steps: Vec<(Symbol, usize)>,
}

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
    pub guilty: Option<Change>,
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
            first.into_iter().for_each(|it| narrow_to_visit(opt, &self.ir, guilty, checker, it));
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
                follower.follow(transition).into_iter().for_each(&mut *submit);
            })?;
            opt.module_after(ir, runs.len(), &Limits::default())
        });
        match (trouble, end) {
            (Some((run, Trouble::Crash(crash))), Ok(end)) => {
                let finding = crash_finding(opt, &run, crash, &end, &follower.counts);
                checked.report.add(finding.judgement.clone(), |_| finding);
                let sides = Sides::new(&*end, &*end);
                checked.guilty.get_or_insert(Change {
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
        let change = Change { run: run.clone(), is_required: false, sides, steps };
        checked.report.merge(report_on(opt, &change, vec![fault]));
        checked.guilty = Some(change);
        Ok(())
    }
}

/// How many steps `function` has before `run`.
pub(super) fn steps_before(opt: &Opt, ir: &str, run: &OptRun, function: Symbol) -> Result<usize> {
    let mut follower = Follower { only: Some(function), ..Follower::default() };
    let limit = run.number.saturating_sub(1);
    opt.transitions(ir, limit, Some(&function), &unhurried(), |it| _ = follower.follow(it))?;
    Ok(follower.counts.get(&function).copied().unwrap_or(0))
}

/// Numbers the steps as they come.
#[derive(Default)]
struct Follower {
    only: Option<Symbol>,
    counts: StepCounts,
    latest: Option<Arc<Snapshot>>,
}

impl Follower {
    fn follow(&mut self, transition: Transition) -> Option<Change> {
        let Transition { run, is_required, before, after } = transition;
        let known = self.latest.take().filter(|it| it.text == before);
        let before = known.unwrap_or_else(|| Snapshot::new(before).into());
        let after = self.latest.insert(Snapshot::new(after).into()).clone();
        let sides = Sides { before, after, is_local: run.is_local() };
        let mut changed = sides.changed(&run.unit);
        changed.retain(|&name| self.only.is_none_or(|it| it == name));
        let count = |name| (name, *self.counts.entry(name).and_modify(|it| *it += 1).or_insert(1));
        let steps: Vec<_> = changed.into_iter().map(count).collect();
        (self.only.is_none() || !steps.is_empty()).then_some(Change {
            run,
            is_required,
            sides,
            steps,
        })
    }
}

/// Judges on every core the changes that `produce` submits. Few of them are held at a time.
/// `found` is set at the first bad one.
fn judge_all<T>(
    opt: &Opt,
    checker: &Checker,
    effort: Effort,
    found: &Cancel,
    produce: impl FnOnce(&mut dyn FnMut(Change)) -> T,
) -> (T, Checked) {
    let (sender, receiver) = mpsc::sync_channel::<(usize, Change)>(8);
    let receiver = Mutex::new(receiver);
    let work = || {
        let mut results = Vec::new();
        while let Some((order, change)) = receiver.lock().ok().and_then(|it| it.recv().ok()) {
            // What follows a wrong step matters less.
            let effort = if found.is_requested() { Effort::Brisk } else { effort };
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

fn report_on(opt: &Opt, change: &Change, verdicts: Vec<(Symbol, Verdict)>) -> Report {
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

impl Sides {
    /// The change to `function`, or to the module if that is elsewhere.
    pub(super) fn lines(&self, function: Symbol) -> (Vec<String>, Vec<String>) {
        match (self.before.function(function), self.after.function(function)) {
            (old, new) if old == new => changed_lines(&self.before.text, &self.after.text),
            (old, new) => changed_lines(old, new),
        }
    }
}

/// Makes `finding` speak of the first wrong visit of its run, or say why it cannot.
fn narrow_to_visit(opt: &Opt, ir: &str, guilty: &Change, checker: &Checker, finding: &mut Finding) {
    if guilty.is_required || !matches!(finding.judgement.verdict, Verdict::Wrong(_)) {
        return;
    }
    match wrong_visit(opt, ir, guilty, checker) {
        Ok(Some((visit, sides, (function, verdict)))) => {
            (finding.removed, finding.added) = sides.lines(function);
            (finding.visit, finding.judgement) = (visit, verdict.into());
        }
        Ok(None) => {}
        Err(why) => finding.why.iter_mut().for_each(|it| *it += &format!("; {why}")),
    }
}

/// A visit's number, or `None` for a run's clean-up, with the modules around it and its fault.
type WrongVisit = (Option<usize>, Sides, (Symbol, Verdict));

fn wrong_visit(
    opt: &Opt,
    ir: &str,
    guilty: &Change,
    checker: &Checker,
) -> Result<Option<WrongVisit>> {
    let (limits, effort) = (Limits::default(), effort_for(ir));
    let visits = opt.visits(ir, &guilty.run, &limits)?;
    // Cut 0 is the run's input, and cut 1 has had its clean-up but no visit.
    let (mut good, mut bad, mut sides) = (0, visits.count + 1, guilty.sides.clone());
    while bad - good > 1 {
        let middle = good.midpoint(bad);
        let cut =
            Arc::new(Snapshot::new(opt.module_after_visits(ir, &visits, middle - 1, &limits)?));
        let so_far = Sides { after: cut.clone(), ..guilty.sides.clone() };
        let is_bad = cut.text == sides.after.text
            || cut.text != sides.before.text && so_far.fault(checker, effort).is_some();
        match is_bad {
            true => (bad, sides.after) = (middle, cut),
            false => (good, sides.before) = (middle, cut),
        }
    }
    Ok(sides.fault(checker, effort).map(|fault| (good.checked_sub(1), sides, fault)))
}
