//! What the debugger asks of a walk: a function's steps, its branches and edits, and where to stop.

mod branch;
mod breakpoints;
mod candidates;
mod draft;
mod inspect;
pub(super) mod lesson;
mod recovery;

pub use branch::{branch, request_with_passes};
pub use breakpoints::{ANY_LINE, ANY_VARIABLE, BAD, BreakKind, Breakpoint, Halt, next_halt};
pub use candidates::candidates;
pub use draft::{Draft, EditError};
pub use inspect::{bit_facts, why_not};
pub use recovery::{Recovery, recovery_folder};

pub use super::source_lines::{locate, source_lines, source_to_share};
use super::{FunctionId, Recording, Walk, Watch};
use crate::walk::{Detail, Fork, FunctionSession, Timeline};

/// All that the debugger shows of a function. If a tool failed, the steps before that, and why.
pub fn open(walk: &Walk, id: FunctionId, watch: &Watch) -> (FunctionSession, Option<String>) {
    let rerun = |parent: &Timeline, fork: &Fork| {
        Some(branch(walk, id, parent, fork, &Watch::default()).ok()?.timeline)
    };
    if let Some(stored) = walk.source().stored(id, Some(&rerun)) {
        return (stored, None);
    }
    let Recording { timeline, failure, .. } = walk.source().record(id, Detail::Moves, watch);
    let counterpart =
        super::commands::diff::counterpart(walk, id, &timeline, watch).map(Into::into);
    (FunctionSession { counterpart, ..FunctionSession::new(timeline) }, failure)
}
