//! What a user can ask for, free of any interface.

mod address;
mod branch;
mod breakpoints;
mod check;
mod compare;
mod debug_info;
mod destination;
mod diagnostic;
mod draft;
mod dumps;
mod files;
mod hunt;
mod lesson;
mod lower;
mod markdown;
mod mishap;
mod notices;
mod open;
mod program;
mod prove;
mod recovery;
mod redaction;
mod report;
mod request;
mod rules;
mod run;
mod samples;
mod saved;
mod skips;
mod source;
mod trace;
mod walk;

pub use address::StepAddress;
pub use breakpoints::{BAD, BreakKind, Breakpoint, Stop, opcode};
pub use compare::compare;
pub use debug_info::SourceLines;
pub use destination::{
    Fingerprint, ensure_free_folder, ensure_writable, is_standard_output, write_atomically,
};
pub use diagnostic::locate_range;
pub use draft::{Draft, EditError};
pub use dumps::Watch;
pub use files::{from_utf16, read_bytes, read_text, within};
pub use hunt::{Bisection, Hunt, Reduction, Test};
pub use lesson::{Lesson, set_consent};
pub use notices::Notices;
pub use program::{FunctionId, Outline, Program};
pub use prove::{RuleReport, RuleVerdict};
pub use recovery::{Recovery, recovery_folder};
pub use redaction::Redaction;
pub use report::{Finding, Report, Tally};
pub use request::Request;
pub use rules::check_rules;
pub use run::Stats;
pub use samples::{LESSONS, SAMPLES, Sample};
pub use trace::{Traced, TracedMove};
pub use walk::Walk;

pub use crate::check::Checker;
pub use crate::passes::{ALIASES, NearMiss, PASSES, TARGETS, pass_names};
#[cfg(unix)]
pub use crate::toolchain::end_editor;
pub use crate::toolchain::{
    Cancel, die_of, set_time_limit, set_tool_paths, stop_all, stop_all_on_signal, suspend,
};
