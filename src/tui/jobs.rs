//! Work that the screen waits for, done off its thread.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};

use super::Event;
use super::actions::KnownFile;
use super::app::{App, Overlay};
use super::commands::{Action, key_of};
use super::editor::Editing;
use super::picker::Picker;
use super::task::{Task, Ticket};
use crate::engine::{FunctionId, Walk, Watch};
use crate::walk::{Dossier, Fork, Timeline};

/// How often the screen hears of a tool's progress.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// A failure says why a tool did not get to the end.
pub enum Outcome {
    Function {
        function: FunctionId,
        dossier: Dossier,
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
    /// The walk has learnt its fates.
    Module,
    Draft(Box<Editing>),
    /// A file that has the user's edits and notes.
    Saved(KnownFile),
    Wrote(String),
    Reloaded(Box<Walk>),
}

pub struct Done(Ticket, Result<Outcome>);

/// How many passes a tool has run.
pub struct Progress(Ticket, usize);

pub struct Job {
    pub task: Task,
    /// How many passes its tool has run.
    pub runs: usize,
    /// Leaving now would lose the file that it writes.
    pub is_writing: bool,
}

impl Job {
    pub fn start(
        events: Sender<Event>,
        work: impl FnOnce(&Watch) -> Result<Outcome> + Send + 'static,
    ) -> Job {
        let task = Task::spawn(move |ticket, cancel| {
            let told = Cell::new(Instant::now());
            let progress = &|runs| {
                if told.get().elapsed() >= PROGRESS_INTERVAL {
                    told.set(Instant::now());
                    _ = events.send(Event::Progress(Progress(ticket.clone(), runs)));
                }
            };
            let outcome = work(&Watch { cancel, progress });
            _ = events.send(Event::Done(Box::new(Done(ticket.clone(), outcome))));
        });
        Job { task, runs: 0, is_writing: false }
    }

    pub fn hear(&mut self, Progress(ticket, runs): Progress) {
        if ticket.is_awaited() {
            self.runs = runs;
        }
    }
}

impl App {
    pub fn receive(&mut self, Done(ticket, outcome): Done) -> Result<()> {
        if !ticket.is_awaited() {
            return Ok(());
        }
        self.panes.unsettle();
        self.walker()?.awaited = None;
        match (outcome, &mut self.overlay) {
            (Err(error), Some(Overlay::Editor(editing))) => editing.refuse(&error),
            (outcome, _) => self.take_outcome(outcome?)?,
        }
        Ok(())
    }

    fn take_outcome(&mut self, outcome: Outcome) -> Result<()> {
        let mut trouble = None;
        match outcome {
            Outcome::Function { function, dossier, failure, is_last_resort } => {
                self.walker()?.take_recording(function, dossier, failure.is_none());
                self.checks.reset();
                self.show_note(self.note)?;
                if is_last_resort {
                    let (passes, key) = (self.walker()?.walk().pipeline(), key_of(Action::Target));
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
                self.walker()?.enter_visits(*timeline);
                self.checks.reset();
                let key = key_of(Action::Split);
                self.say(format!("these are the visits that changed something; {key} goes back"));
            }
            Outcome::Module => {
                let fates = self.walker()?.walk().fates();
                ensure!(!fates.is_empty(), "no function is seen to appear, to be inlined or to go");
                self.overlay = Some(Overlay::Picker(Picker::fates(fates).into()));
            }
            Outcome::Draft(editing) => self.open_editor(editing),
            Outcome::Saved(file) => {
                self.walker()?.set_saved();
                self.say(format!("saved {}", file.path.display()));
                self.known_file = Some(file);
            }
            Outcome::Wrote(news) => self.say(news),
            Outcome::Reloaded(walk) => self.enter_reloaded(*walk)?,
        }
        trouble.map_or(Ok(()), |it| Err(anyhow!(it)))
    }
}
