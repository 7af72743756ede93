//! The background work that follows the screen: verdicts on its branch, and runs of typed inputs.

use std::sync::mpsc::Sender;
use std::sync::{Arc, Weak};
use std::thread;

use anyhow::Result;

use super::Event;
use super::app::App;
use super::panes::Pane;
use crate::engine::{Cancel, Checker, FunctionId, Walk};
use crate::view::{Scene, Trial};
use crate::walk::{BranchId, Execution, Judgement};

/// News from a job. Its ticket is dead once the screen has stopped waiting for that job.
pub struct Report {
    ticket: Weak<()>,
    finding: Finding,
}

enum Finding {
    /// On the step of this index.
    Verdict(usize, Judgement),
    AllJudged,
    Ran(Trial, Result<[Execution; 2]>),
}

/// A job in progress. Dropping it cancels it, and stops any solver that it has started.
struct Job<T> {
    subject: T,
    ticket: Arc<()>,
    cancel: Cancel,
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.cancel.request();
    }
}

pub struct Checks {
    checker: Arc<Checker>,
    events: Sender<Event>,
    judging: Option<Job<(FunctionId, BranchId)>>,
    running: Option<Job<FunctionId>>,
}

impl Checks {
    pub fn new(checker: Arc<Checker>, events: Sender<Event>) -> Self {
        Checks { checker, events, judging: None, running: None }
    }

    /// Abandons what was for another walk.
    pub fn reset(&mut self) {
        (self.judging, self.running) = (None, None);
    }

    /// Starts what `scene` lacks, and stops judging what is no longer on screen.
    fn follow(&mut self, walk: &Arc<Walk>, function: FunctionId, scene: &Scene, is_asked: bool) {
        let subject = (function, scene.cursor().branch());
        let is_open = scene.is_recorded() && !scene.verdicts().is_complete;
        if !is_open || self.judging.as_ref().is_none_or(|job| job.subject != subject) {
            self.judging = None;
        }
        let is_wanted = is_asked || scene.cursor().position().steps > 0 || !walk.is_slow_to_judge();
        if is_open && is_wanted && self.judging.is_none() {
            let (walk, checker) = (walk.clone(), self.checker.clone());
            let timeline = scene.cursor().timeline().clone();
            self.judging = Some(self.start(subject, move |cancel, tell| {
                let report = |index, judgement| tell(Finding::Verdict(index, judgement));
                walk.judge(&checker, function, &timeline, cancel, report);
                tell(Finding::AllJudged);
            }));
        }
        // A run cannot be cancelled, so a held key must not start one for each step that it passes.
        if let (None, Some(trial)) = (&self.running, scene.pending_trial()) {
            let (walk, after) = (walk.clone(), scene.cursor().function().clone());
            let before = scene.shown_step().map(|_| scene.cursor().function_before_step());
            let (timeline, steps) =
                (scene.cursor().timeline().clone(), scene.cursor().position().steps);
            self.running = Some(self.start(function, move |cancel, tell| {
                let run = |function, steps| {
                    walk.execute_at((&timeline, steps), function, &trial.inputs, cancel)
                };
                let executions = run(&after, steps).and_then(|after| {
                    let before = before.as_ref().map(|it| run(it, steps - 1)).transpose()?;
                    Ok([before.unwrap_or_else(|| after.clone()), after])
                });
                tell(Finding::Ran(trial, executions));
            }));
        }
    }

    fn start<T>(
        &self,
        subject: T,
        work: impl FnOnce(&Cancel, &(dyn Fn(Finding) + Sync)) + Send + 'static,
    ) -> Job<T> {
        let job = Job { subject, ticket: Arc::new(()), cancel: Cancel::default() };
        let (ticket, cancel) = (Arc::downgrade(&job.ticket), job.cancel.clone());
        let events = self.events.clone();
        thread::spawn(move || {
            work(&cancel, &|finding| {
                _ = events
                    .send(Event::Checked(Box::new(Report { ticket: ticket.clone(), finding })));
            });
        });
        job
    }

    /// Files a report. `scene` is that of `function`, which is on screen. Fails for bad inputs.
    fn receive(&mut self, report: Report, function: FunctionId, scene: &mut Scene) -> Result<()> {
        match report.finding {
            _ if report.ticket.strong_count() == 0 => {}
            Finding::Verdict(index, judgement) => scene.record_verdict(index, judgement),
            Finding::AllJudged => scene.complete_verdicts(),
            Finding::Ran(trial, executions) => {
                if self.running.take().is_some_and(|job| job.subject == function) {
                    return scene.finish_trial(&trial, executions);
                }
            }
        }
        Ok(())
    }
}

impl App {
    pub fn run_inputs(&mut self, inputs: &str) -> Result<()> {
        self.last_inputs = inputs.to_owned();
        self.scene()?.type_inputs(Some(inputs.to_owned()));
        self.reveal(Pane::Witness);
        Ok(())
    }

    pub fn receive_report(&mut self, report: Report) -> Result<()> {
        let Some(walker) = &mut self.walker else { return Ok(()) };
        let Some((function, scene)) = walker.function().zip(walker.scene_mut()) else {
            return Ok(());
        };
        let had_runs = scene.runs().is_some();
        self.checks.receive(report, function, scene)?;
        if scene.runs().is_some() != had_runs {
            self.panes.unsettle();
        }
        Ok(())
    }

    /// Brings the background work, and whatever waits for it, up to date with the screen.
    pub fn follow_up(&mut self) {
        self.follow_reader();
        let Some(walker) = &self.walker else { return };
        let Some((function, scene)) = walker.function().zip(walker.scene()) else { return };
        self.checks.follow(walker.walk(), function, scene, self.seeking.is_some());
        if let Some(seek) = self.seeking {
            let outcome = self.seek(seek);
            self.report(outcome);
        }
    }
}
