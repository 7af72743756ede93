//! Everything that starts another program and reads what it says.

mod clock;
mod compiler;
mod conversation;
mod crash;
mod dumping;
mod editor;
mod group;
mod limits;
mod llc;
mod log;
mod opt;
mod process;
mod sandbox;
mod scratch;
mod signals;
mod solver;
mod tool;
mod version;
mod watcher;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use clock::time_awake_since;
pub use compiler::{Compiler, SourceKind, disassemble};
pub use crash::Crash;
pub use dumping::{Dumped, Dumper};
pub use editor::edit_in;
#[cfg(unix)]
pub use editor::end_editor;
pub use group::{die_of, stop_all, suspend};
pub use limits::{Cancel, Failure, Limits, set_time_limit};
pub use llc::{HOW_TO_GET_LLC, lower};
pub use log::{Dump, DumpLog, Text as DumpText, bisect_line, context_of};
pub use opt::{Opt, OptRun, Transition, Trouble, Visit};
pub use process::Output;
pub use sandbox::Sandbox;
pub use scratch::Scratch;
#[allow(unused_imports)]
pub use signals::cancel_on_interrupt;
pub use signals::stop_all_on_signal;
pub use solver::{NoAnswer, Reply, Solver};
pub use tool::{Tool, set_tool_paths};

/// Another thread's panic must not keep programs from being stopped.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
