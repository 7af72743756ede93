//! Work that the screen waits for, done off its thread.

use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};

use super::Event;
use super::actions::KnownFile;
use super::app::{App, Overlay};
use super::commands::{Action, key_of};
use super::editor::Editing;
use super::picker::Picker;
use super::task::{Task, Ticket};
use crate::engine::{FunctionId, Progress, Walk, Watch};
use crate::walk::{Fork, FunctionSession, LifecycleEvent, Timeline};

/// How often the screen hears of a tool's progress.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// A failure says why a tool did not get to the end.
pub enum Outcome {
    Function {
        function: FunctionId,
        function_session: FunctionSession,
        failure: Option<String>,
        /// It is shown only because no function has steps.
        is_last_resort: bool,
    },
    Branch {
        fork: Fork,
        timeline: Arc<Timeline>,
        failure: Option<String>,
    },
    Visits(Box<Timeline>),
    Module(Vec<LifecycleEvent>),
    Assembly(Vec<String>),
    Draft(Box<Editing>),
    /// A file that has the user's edits and notes.
    Saved(KnownFile),
    Wrote(String),
    Reloaded(Box<Walk>),
}

/// The result of a job, with the ticket that says whether it is still awaited.
pub struct Done(Ticket, Result<Outcome>);

/// What a job says while it runs.
pub struct JobUpdate(Ticket, Update);

enum Update {
    Progress(Progress),
    /// More steps of the function that is being recorded.
    Steps(Box<Timeline>),
}

/// A piece of work on another thread, and how far it has got.
pub struct Job {
    pub task: Task,
    pub progress: Option<Progress>,
    /// Leaving now would lose the file that it writes.
    pub is_writing: bool,
}

impl Job {
    pub fn start(
        events: Sender<Event>,
        work: impl FnOnce(&Watch) -> Result<Outcome> + Send + 'static,
    ) -> Job {
        let task = Task::spawn(move |ticket, cancel| {
            let tell =
                |update| _ = events.send(Event::JobUpdate(JobUpdate(ticket.clone(), update)));
            let told = Mutex::new(Instant::now());
            let on_progress = &|progress| {
                if let Ok(mut told) = told.lock()
                    && told.elapsed() >= PROGRESS_INTERVAL
                {
                    *told = Instant::now();
                    tell(Update::Progress(progress));
                }
            };
            let on_steps = &|more: &Timeline| tell(Update::Steps(more.clone().into()));
            let outcome = work(&Watch { cancel, on_progress, on_steps });
            _ = events.send(Event::Done(Box::new(Done(ticket.clone(), outcome))));
        });
        Job { task, progress: None, is_writing: false }
    }
}

impl App {
    pub fn receive_update(&mut self, JobUpdate(ticket, update): JobUpdate) {
        let Some(session) = self.session.as_mut() else { return };
        if !ticket.is_awaited() {
            return;
        }
        match (update, &mut session.awaited) {
            (Update::Progress(progress), Some(job)) => job.progress = Some(progress),
            (Update::Steps(more), _) => session.take_steps(*more),
            (Update::Progress(_), None) => {}
        }
    }

    pub fn receive(&mut self, Done(ticket, outcome): Done) -> Result<()> {
        if !ticket.is_awaited() {
            return Ok(());
        }
        self.panes.unsettle();
        self.session()?.awaited = None;
        match (outcome, &mut self.overlay) {
            (Err(error), Some(Overlay::Editor(editing))) => editing.refuse(&error),
            (outcome, _) => self.take_outcome(outcome?)?,
        }
        Ok(())
    }

    fn take_outcome(&mut self, outcome: Outcome) -> Result<()> {
        let mut trouble = None;
        match outcome {
            Outcome::Function { function, function_session, failure, is_last_resort } => {
                self.session()?.take_recording(function, function_session, failure.is_none());
                self.checks.reset();
                self.show_note(self.note)?;
                if is_last_resort {
                    let (passes, key) =
                        (self.session()?.walk().source().pipeline(), key_of(Action::Target));
                    self.say(format!(
                        "no function in this file has steps under {passes}; {key} picks other passes"
                    ));
                }
                self.resume_edit()?;
                trouble = failure;
            }
            Outcome::Branch { fork, timeline, failure } => {
                self.enter_branch(fork, timeline)?;
                trouble = failure;
            }
            Outcome::Visits(timeline) => {
                self.session()?.enter_visits(*timeline);
                self.checks.reset();
                let key = key_of(Action::Split);
                self.say(format!("these are the visits that changed something; {key} goes back"));
            }
            Outcome::Module(events) => {
                ensure!(
                    !events.is_empty(),
                    "no function is seen to appear, to be inlined or to go"
                );
                self.overlay = Some(Overlay::Picker(Picker::events(&events).into()));
            }
            Outcome::Assembly(lines) => {
                self.overlay = Some(Overlay::Picker(Picker::assembly(lines).into()))
            }
            Outcome::Draft(editing) => self.open_editor(editing),
            Outcome::Saved(file) => {
                self.session()?.set_saved();
                self.say(format!("saved {}", file.path.display()));
                self.known_file = Some(file);
            }
            Outcome::Wrote(update) => self.say(update),
            Outcome::Reloaded(walk) => self.enter_reloaded(*walk)?,
        }
        trouble.map_or(Ok(()), |it| Err(anyhow!(it)))
    }
}
