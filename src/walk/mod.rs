//! The recorded history of a function under a list of passes.
//!
//! A pass runs once, start to end, against a [`Recorder`]. What it did and thought becomes a
//! [`Timeline`]. The debugger is a [`Cursor`] over timelines, and never runs a pass backwards.

mod cursor;
mod dossier;
mod fate;
mod function;
mod history;
mod leg;
mod location;
mod log;
mod matching;
mod origin;
mod reason;
mod recorder;
mod table;
#[cfg(test)]
mod tests;
mod timeline;
mod verdict;
mod worklist;

pub use cursor::{Cursor, Direction, Stride};
pub use dossier::{Bookmarks, Dossier, Spot};
pub use fate::{Fate, FateKind, Landmark};
pub use function::{Change, Function, Recordable};
pub use history::{BranchId, Fork, History, Twist};
pub use leg::{EDIT, Leg, Withheld};
pub use location::{Location, Locations};
pub use log::{Attempt, Detail, Item, Log, Move, MoveKind, Refused, Why};
pub use matching::essence;
pub use matching::{counterparts, in_common};
pub use origin::{Event, EventKind, lineage, origin};
pub use reason::Reason;
pub use recorder::{Editor, Recorder};
pub use table::Table;
pub use timeline::{Counter, PassRun, Position, Rule, Step, Timeline};
pub use verdict::{Execution, Judgement, MismatchKind, Proof, Verdict, Witness};
pub use worklist::{List, Order, Worklist};
