//! The recorded history of a function under a list of passes.
//!
//! A pass runs once, start to end, against a [`Recorder`]. What it did and thought becomes a
//! [`Timeline`]. The debugger is a [`Cursor`] over timelines, and never runs a pass backwards.

mod alignment;
mod compiler_run;
mod counterpart;
mod cursor;
mod function;
mod function_session;
mod history;
mod lifecycle;
mod location;
mod log;
mod matching;
mod origin;
mod prediction;
mod reason;
mod recorder;
mod remark;
mod segment;
mod table;
#[cfg(test)]
mod tests;
mod timeline;
mod verdict;
mod worklist;

pub use alignment::{ExecutedInst, Moment, align};
pub use compiler_run::{CompilerRun, Stage, Unit};
pub use counterpart::Counterpart;
pub use cursor::{Cursor, Direction, Stride};
pub use function::{Change, Function, Recordable};
pub use function_session::{Bookmarks, FunctionSession, Spot};
pub use history::{BranchCause, BranchId, Fork, History};
pub use lifecycle::{LifecycleEvent, LifecycleKind, PendingPosition};
pub use location::{Location, Locations};
pub use log::{Attempt, Detail, Item, Log, Move, MoveKind, Refused, Why};
pub use matching::{counterparts, in_common, without_numbers};
pub use origin::{Event, EventKind, lineage, origin};
pub use prediction::line_name;
pub use reason::Reason;
pub use recorder::{Editor, Recorder};
pub use remark::{Remark, RemarkKind};
pub use segment::{EDIT, PipelineSegment, Withheld};
pub use table::Table;
pub use timeline::{Counter, LLVM_FAMILY, PassRun, Position, Rule, Step, Timeline};
pub use verdict::{Execution, Judgement, MismatchKind, Proof, Verdict, Witness};
pub use worklist::{List, Order, Worklist};
