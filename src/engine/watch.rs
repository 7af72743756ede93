//! How an interface follows long work on another thread, and stops it.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::toolchain::Cancel;
use crate::walk::Timeline;

/// How far some work has got.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Progress {
    /// Such as `judging`.
    pub activity: &'static str,
    pub done: usize,
    pub total: usize,
    /// Until a compile has ended once, nobody knows how many runs it makes.
    pub is_estimate: bool,
    /// What is counted, such as `pass runs`.
    pub items: &'static str,
}

/// The callbacks through which long work reports its progress, and the flag that cancels it.
#[derive(Clone)]
pub struct Watch<'a> {
    pub cancel: Cancel,
    pub on_progress: &'a (dyn Fn(Progress) + Sync),
    /// Hears the steps of a function so far, each time that a running compiler adds to them.
    pub on_steps: &'a (dyn Fn(&Timeline) + Sync),
}

impl Default for Watch<'_> {
    fn default() -> Self {
        Watch { cancel: Cancel::default(), on_progress: &|_| {}, on_steps: &|_| {} }
    }
}

impl Watch<'_> {
    /// A watch that reports nothing, and can only cancel the work.
    pub fn silent(cancel: &Cancel) -> Watch<'static> {
        Watch { cancel: cancel.clone(), ..Watch::default() }
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancel.is_requested()
    }

    pub fn count(&self, activity: &'static str, done: usize, total: usize, items: &'static str) {
        (self.on_progress)(Progress { activity, done, total, is_estimate: false, items });
    }

    /// A function to call, from any thread, for each of `total` items that is done.
    pub fn counter(
        &self,
        activity: &'static str,
        total: usize,
        items: &'static str,
    ) -> impl Fn() + Sync {
        let done = AtomicUsize::new(0);
        self.count(activity, 0, total, items);
        move || self.count(activity, done.fetch_add(1, Ordering::Relaxed) + 1, total, items)
    }
}
