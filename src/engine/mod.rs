//! What a user can ask for, free of any interface.
//!
//! `input` resolves a request into a plan, `source` makes the steps of that plan, and a [`Walk`]
//! holds the two. `commands` and `session` are free functions over a walk.

pub mod commands;
mod destination;
mod finding;
mod functions;
mod input;
mod locations;
mod open;
mod parallel;
mod redaction;
mod report;
pub mod session;
mod source;
mod source_lines;
mod undefined;
mod walk;
mod walk_file;
mod watch;

pub use destination::{
    Fingerprint, ensure_free_folder, ensure_writable, is_standard_output, write_atomically,
};
pub use finding::{Finding, Notices};
pub use functions::Functions;
pub use input::diagnostic::locate_range;
pub use input::files::{from_utf16, read_bytes, read_text, within};
pub use input::{
    Against, AnswerKind, Answers, FunctionId, LESSONS, Lesson, Note, Program, Question, Request,
    SAMPLES, Sample, StepAddress, set_consent,
};
pub use locations::SourceLines;
pub use redaction::Redaction;
pub use report::{Report, Tally};
pub use source::{Recording, Stats, Version};
pub use undefined::Undefined;
pub use walk::Walk;
pub use watch::{Progress, Watch};

pub use crate::check::Checker;
pub use crate::passes::{ALIASES, NearMiss, PASSES, TARGETS, pass_names};
#[cfg(unix)]
pub use crate::toolchain::end_editor;
pub use crate::toolchain::{
    Cancel, cancel_on_interrupt, die_of, serve_other_program, set_time_limit, set_tool_paths,
    stop_all, stop_all_on_signal, suspend,
};
