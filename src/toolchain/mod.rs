//! Everything that starts another program and reads what it says.

mod compiler;
mod conversation;
mod dumping;
mod editor;
mod leaving_out;
mod llc;
mod log;
mod opt;
mod process;
mod scratch;
mod solver;
mod tool;

pub use compiler::{Compiler, SourceKind, disassemble};
pub use dumping::{Dumped, Dumper};
pub use editor::edit_in;
pub use llc::{HOW_TO_GET_LLC, lower};
pub use log::{Dump, DumpLog, Text as DumpText, context_of};
pub use opt::{Crash, Opt, OptRun, Transition, Trouble};
pub use process::{Cancel, Failure, Limits, Output, set_time_limit, stop_all, stop_all_on_signal};
pub use scratch::Scratch;
pub use solver::{Reply, Solver};
pub use tool::{Tool, set_tool_paths};
