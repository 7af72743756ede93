//! What a user can ask for, free of any interface.

mod diagnostic;
mod files;
mod lower;
mod program;
mod run;
mod samples;
mod trace;
mod walk;

pub use files::write_atomically;
pub use program::{FunctionId, Outline, Program};
pub use run::{Notices, Stats, StepAddress};
pub use samples::{SAMPLES, Sample};
pub use trace::{Traced, TracedMove, TracedStep};
pub use walk::{Request, Walk};

pub use crate::passes::{PASSES, TARGETS, Target};
pub use crate::toolchain::{stop_all, stop_all_on_signal};
