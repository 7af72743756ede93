//! What a user can ask for, free of any interface.

mod check;
mod compare;
mod debug_info;
mod diagnostic;
mod dumps;
mod files;
mod hunt;
mod lower;
mod program;
mod prove;
mod report;
mod rules;
mod run;
mod samples;
mod source;
mod trace;
mod walk;

pub use compare::compare;
pub use debug_info::SourceLines;
pub use dumps::Watch;
pub use files::write_atomically;
pub use hunt::{Bisection, Hunt, Reduction, Test};
pub use program::{FunctionId, Outline, Program};
pub use prove::{RuleReport, RuleVerdict};
pub use report::{Finding, Report, Tally};
pub use rules::check_rules;
pub use run::{Notices, Stats, StepAddress};
pub use samples::{SAMPLES, Sample};
pub use trace::{Traced, TracedMove};
pub use walk::{Request, Walk};

pub use crate::check::Checker;
pub use crate::passes::{NearMiss, PASSES, TARGETS};
pub use crate::toolchain::{Cancel, set_time_limit, stop_all, stop_all_on_signal};
