//! Everything that starts another program and reads what it says.

mod build;
mod clock;
mod compiler;
mod conversation;
mod editor;
mod group;
mod limits;
#[cfg(unix)]
mod llvm_reduce;
mod log;
pub mod machine;
mod process;
mod sandbox;
mod sanitizer;
mod scratch;
mod signals;
mod solver;
mod standard_library;
mod surroundings;
mod tool;
mod user_pass;
mod version;
mod watcher;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use build::{BuildOverrides, Job, JobId, JobOptions, Piece, Project, fingerprint};
pub use clock::time_awake_since;
pub use compiler::driver::{
    Annotations, Driver, FrontEnd, Input, Llc, Opt, SourceLanguage, find_clang,
};
pub use compiler::{
    Assembly, Compilation, CompileError, Crash, Cut, DumpFilter, MachineFault, Observer, Sides,
    Spacing, ToolFailure, ignore_crash,
};
pub use editor::edit_in;
#[cfg(unix)]
pub use editor::end_editor;
pub use group::{die_of, stop_all, suspend};
pub use limits::{Cancel, Failure, Limits, set_time_limit};
#[cfg(unix)]
pub use llvm_reduce::LlvmReduce;
pub use log::{
    Dump, DumpedCode, FunctionDump, HeardRemark, ListedRun, ModuleDump, Occasion, RecordVariables,
    context_of, have_same_variables, machine_record, read_log, records, without_use_orders,
};
pub use process::Output;
pub use sandbox::Sandbox;
pub use sanitizer::{Sanitizer, SanitizerReport};
pub use scratch::Scratch;
pub use signals::{cancel_on_interrupt, stop_all_on_signal};
pub use solver::{NoAnswer, Reply, Solver};
pub use standard_library::StandardLibrary;
pub use surroundings::Surroundings;
use surroundings::link_to_passwalk;
pub use tool::{Tool, set_tool_paths, shell_words};
pub use user_pass::{UserPass, UserPassOutput};

/// Does what a build or llvm-reduce has started passwalk for. `None` where the user has started it.
pub fn serve_other_program() -> Option<anyhow::Result<std::process::ExitCode>> {
    #[cfg(unix)]
    if let Some(answered) = llvm_reduce::answer_if_called_as_test() {
        return Some(answered);
    }
    build::stand_in_if_called_as_compiler()
}

/// Another thread's panic must not keep programs from being stopped.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
