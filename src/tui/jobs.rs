//! Work that the screen waits for, done off its thread.

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::Event;
use super::editor::Editing;
use crate::engine::{Cancel, FunctionId, Walk, Watch};
use crate::walk::{Dossier, Fork, Timeline};

/// How often the screen hears of a tool's progress.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// A failure says why a tool did not get to the end.
pub enum Outcome {
    Function {
        function: FunctionId,
        dossier: Dossier,
        failure: Option<String>,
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
    Saved(PathBuf),
    Wrote(String),
    Reloaded(Box<Walk>),
}

/// Alive for as long as the screen waits for the job that holds it.
type Ticket = Weak<()>;

pub struct Done(Ticket, Result<Outcome>);

/// How many passes a tool has run.
pub struct Progress(Ticket, usize);

/// Dropping it stops any tool that the job has started.
#[derive(Default)]
pub struct Job {
    ticket: Arc<()>,
    cancel: Cancel,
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
        let job = Job::default();
        let (ticket, cancel) = (Arc::downgrade(&job.ticket), job.cancel.clone());
        thread::spawn(move || {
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
        job
    }

    pub fn hear(&mut self, Progress(ticket, runs): Progress) {
        if ticket.strong_count() > 0 {
            self.runs = runs;
        }
    }

    /// What it has so far will still arrive.
    pub fn stop(&self) {
        self.cancel.request();
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Done {
    /// `None` where the user has stopped waiting.
    pub fn outcome(self) -> Option<Result<Outcome>> {
        (self.0.strong_count() > 0).then_some(self.1)
    }
}
