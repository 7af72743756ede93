//! The background work that follows the screen: verdicts on its branch, and runs of typed inputs.

use std::sync::Arc;
use std::sync::mpsc::Sender;

use anyhow::Result;

use super::Event;
use super::app::App;
use super::panes::Pane;
use super::task::{Task, Ticket};
use crate::engine::{Cancel, Checker, FunctionId, Version, Walk, Watch};
use crate::view::{Scene, Trial};
use crate::walk::{BranchId, Execution, Function, Judgement};

/// A message from the checker.
pub struct Report {
    ticket: Ticket,
    finding: Finding,
}

enum Finding {
    /// The verdict on the step with this index.
    Verdict(usize, Judgement),
    AllJudged,
    ExecutedInst(Trial, Result<[Execution; 2]>),
}

/// The checker, and the work that it is doing for the screen.
pub struct Checks {
    checker: Arc<Checker>,
    events: Sender<Event>,
    judging: Option<((FunctionId, BranchId), Task)>,
    running: Option<(FunctionId, Task)>,
}

impl Checks {
    pub fn new(checker: Arc<Checker>, events: Sender<Event>) -> Self {
        Checks { checker, events, judging: None, running: None }
    }

    /// Abandons what was for another walk.
    pub fn reset(&mut self) {
        (self.judging, self.running) = (None, None);
    }

    /// Judges the branch of `scene` if it lacks verdicts, and stops judging any other.
    fn judge(&mut self, walk: &Arc<Walk>, function: FunctionId, scene: &Scene) {
        let subject = (function, scene.cursor().branch());
        let is_open = scene.is_recorded() && !scene.verdicts().is_complete;
        self.judging.take_if(|(judged, _)| !is_open || *judged != subject);
        if !is_open || self.judging.is_some() {
            return;
        }
        let (walk, checker) = (walk.clone(), self.checker.clone());
        let timeline = scene.cursor().timeline().clone();
        let task = self.start(move |cancel, tell| {
            let report = |_, index, judgement| tell(Finding::Verdict(index, judgement));
            walk.source().judge(
                &[(function, &timeline)],
                &checker,
                &Watch::silent(cancel),
                &report,
            );
            tell(Finding::AllJudged);
        });
        self.judging = Some((subject, task));
    }

    /// Runs the typed inputs on both sides of the step, if `scene` waits for that.
    fn run_trial(&mut self, walk: &Arc<Walk>, function: FunctionId, scene: &Scene) {
        // A run cannot be cancelled, so a held key must not start one for each step that it passes.
        let (None, Some(trial)) = (&self.running, scene.pending_trial()) else { return };
        let (walk, cursor) = (walk.clone(), scene.cursor().clone());
        let task = self.start(move |cancel, tell| {
            let run = |code: &Function, steps| {
                let version = Version { steps, function: code, ..Version::at(function, &cursor) };
                walk.source().execute(version, &trial.inputs, cancel)
            };
            let steps = cursor.position().steps;
            let executions =
                run(cursor.function(), steps).and_then(|after| match cursor.is_on_step() {
                    true => Ok([run(&cursor.function_before_step(), steps - 1)?, after]),
                    false => Ok([after.clone(), after]),
                });
            tell(Finding::ExecutedInst(trial, executions));
        });
        self.running = Some((function, task));
    }

    fn start(
        &self,
        work: impl FnOnce(&Cancel, &(dyn Fn(Finding) + Sync)) + Send + 'static,
    ) -> Task {
        let events = self.events.clone();
        Task::spawn(move |ticket, cancel| {
            work(&cancel, &|finding| {
                let report = Report { ticket: ticket.clone(), finding };
                _ = events.send(Event::Checked(report.into()));
            });
        })
    }

    /// Files a report. `scene` is that of `function`, which is on screen. Fails for bad inputs.
    fn receive(&mut self, report: Report, function: FunctionId, scene: &mut Scene) -> Result<()> {
        match report.finding {
            _ if !report.ticket.is_awaited() => {}
            Finding::Verdict(index, judgement) => scene.record_verdict(index, judgement),
            Finding::AllJudged => scene.complete_verdicts(),
            Finding::ExecutedInst(trial, executions) => {
                if self.running.take().is_some_and(|(ran, _)| ran == function) {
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
        let Some(session) = &mut self.session else { return Ok(()) };
        let Some((function, scene)) = session.function().zip(session.scene_mut()) else {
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
        let Some(session) = &self.session else { return };
        let Some((function, scene)) = session.function().zip(session.scene()) else { return };
        self.checks.judge(session.walk(), function, scene);
        self.checks.run_trial(session.walk(), function, scene);
        if let Some(seek) = self.seeking {
            let outcome = self.seek(seek);
            self.report(outcome);
        }
    }
}
