//! Work on a thread of its own, which the screen can stop waiting for.

use std::sync::{Arc, Weak};
use std::thread;

use crate::engine::Cancel;

/// Dropping it cancels the work, and stops any program that the work has started.
pub struct Task {
    awaited: Arc<()>,
    cancel: Cancel,
}

/// Identifies the task that a message is from, since a message may still be on its way when the
/// task is dropped.
#[derive(Clone)]
pub struct Ticket(Weak<()>);

impl Task {
    pub fn spawn(work: impl FnOnce(Ticket, Cancel) + Send + 'static) -> Task {
        let task = Task { awaited: Arc::new(()), cancel: Cancel::default() };
        let (ticket, cancel) = (Ticket(Arc::downgrade(&task.awaited)), task.cancel.clone());
        thread::spawn(move || work(ticket, cancel));
        task
    }

    /// What it has so far will still arrive.
    pub fn stop(&self) {
        self.cancel.request();
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Ticket {
    pub fn is_awaited(&self) -> bool {
        self.0.strong_count() > 0
    }
}
