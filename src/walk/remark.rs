//! What one of LLVM's passes said of its own work.

use serde::{Deserialize, Serialize};

use super::{Location, Move, MoveKind, PassRun, Timeline};

/// LLVM's three kinds of remark.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RemarkKind {
    /// The pass did something.
    Passed,
    /// The pass declined to do something.
    Missed,
    /// A finding, which is often the reason for the next remark.
    Analysis,
}

/// One optimization remark, as `-Rpass` would print it.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Remark {
    pub kind: RemarkKind,
    pub message: String,
    pub location: Option<Location>,
}

impl Remark {
    /// The message without the place of a call, which the location already gives.
    pub fn sentence(&self) -> &str {
        let sentence = self.message.split(" at callsite ").next().unwrap_or_default();
        sentence.trim_end_matches(['.', ';', ' '])
    }
}

impl PassRun {
    /// The first remark on something done, if that says more than the step's edits do. LICM's, such
    /// as `hoisting mul`, do not. A target's advice against unrolling counts as passed too.
    pub fn leading_remark(&self) -> Option<&Remark> {
        let is_deed =
            |it: &&Remark| it.kind == RemarkKind::Passed && !it.message.starts_with("advising ");
        self.remarks.iter().find(is_deed).filter(|it| it.message.split(' ').count() > 2)
    }

    /// Whether the pass run changed nothing, and left a remark that says why.
    pub fn is_declined(&self) -> bool {
        self.steps.is_empty() && !self.remarks.is_empty()
    }
}

impl Timeline {
    /// Adds a run that logged no moves, and whose steps are in place. A run that declined gets one move,
    /// so that it has a position of its own to stop at.
    pub fn push_run(&mut self, run: PassRun) {
        let start = self.moves.len();
        if run.is_declined() {
            self.moves.push(Move { kind: MoveKind::Visit(None), item: None, text: "".into() });
        }
        self.runs.push(PassRun { moves: start..self.moves.len(), ..run });
    }
}
