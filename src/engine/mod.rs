//! What a user can ask for, free of any interface.

mod branch;
mod breakpoints;
mod check;
mod compare;
mod debug_info;
mod diagnostic;
mod draft;
mod dumps;
mod files;
mod hunt;
mod lesson;
mod lower;
mod mishap;
mod open;
mod program;
mod prove;
mod report;
mod rules;
mod run;
mod samples;
mod saved;
mod skips;
mod source;
mod trace;
mod walk;

pub use breakpoints::{BAD, BreakKind, Breakpoint, Stop, opcode};
pub use compare::compare;
pub use debug_info::SourceLines;
pub use diagnostic::locate_range;
pub use draft::{Draft, EditError};
pub use dumps::Watch;
pub use files::{from_utf16, read_bytes, read_text, within, write_atomically};
pub use hunt::{Bisection, Hunt, Reduction, Test};
pub use lesson::Lesson;
pub use program::{FunctionId, Outline, Program};
pub use prove::{RuleReport, RuleVerdict};
pub use report::{Finding, Report, Tally};
pub use rules::check_rules;
pub use run::{Notices, Stats, StepAddress};
pub use samples::{LESSONS, SAMPLES, Sample};
pub use trace::{Traced, TracedMove};
pub use walk::{Request, Walk};

pub use crate::check::Checker;
pub use crate::passes::{CLASSIC, NearMiss, PASSES, TARGETS, pass_names};
pub use crate::toolchain::{Cancel, set_time_limit, set_tool_paths, stop_all, stop_all_on_signal};
