//! What a pass does to a function as a whole.

use super::Timeline;
use crate::body::Symbol;

/// A function appears, is inlined or goes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct LifecycleEvent {
    pub function: Symbol,
    pub kind: LifecycleKind,
    /// `None` where several passes ran between two dumps of the module.
    pub pass: Option<Symbol>,
    /// In the timeline of [`LifecycleEvent::shown_in`].
    pub at: PendingPosition,
}

/// Whether a function appears, is inlined or goes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum LifecycleKind {
    Appears,
    InlinedInto(Symbol),
    Goes,
}

/// A place in a timeline that may not have been fetched yet.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum PendingPosition {
    Step(usize),
    /// A pass run, by its place among the runs on all functions.
    Run(usize),
    End,
}

impl LifecycleEvent {
    pub fn shown_in(&self) -> Symbol {
        if let LifecycleKind::InlinedInto(caller) = self.kind { caller } else { self.function }
    }
}

impl PendingPosition {
    pub fn step_in(self, timeline: &Timeline) -> usize {
        match self {
            PendingPosition::Step(number) => number,
            PendingPosition::Run(number) => {
                let is_reached = |run: usize| timeline.runs[run].order >= number;
                timeline.steps.iter().position(|it| is_reached(it.run)).map_or(0, |it| it + 1)
            }
            PendingPosition::End => timeline.steps.len(),
        }
    }
}
