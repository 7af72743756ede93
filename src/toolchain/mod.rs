//! Everything that starts another program and reads what it says.

mod clock;
mod compiler;
mod conversation;
mod editor;
mod group;
mod limits;
mod log;
pub mod machine;
mod process;
mod sandbox;
mod scratch;
mod signals;
mod solver;
mod tool;
mod user_pass;
mod version;
mod watcher;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use clock::time_awake_since;
pub use compiler::driver::{
    Annotations, Driver, FrontEnd, Input, Llc, Opt, SourceLanguage, find_clang,
};
pub use compiler::{
    Compilation, CompileError, Crash, Cut, DumpFilter, MachineFault, Observer, Sides, Spacing,
    ToolFailure,
};
pub use editor::edit_in;
#[cfg(unix)]
pub use editor::end_editor;
pub use group::{die_of, stop_all, suspend};
pub use limits::{Cancel, Failure, Limits, set_time_limit};
pub use log::{Dump, DumpedCode, FunctionDump, ModuleDump, Occasion, context_of, read_log};
pub use sandbox::Sandbox;
pub use scratch::Scratch;
pub use signals::{cancel_on_interrupt, stop_all_on_signal};
pub use solver::{NoAnswer, Reply, Solver};
pub use tool::{Tool, set_tool_paths};
pub use user_pass::{UserPass, UserPassOutput};

/// Another thread's panic must not keep programs from being stopped.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
