//! What the user asked for: files, lessons and samples, resolved once into a [`Plan`].

mod address;
mod against;
pub(super) mod diagnostic;
pub(super) mod dumps;
pub(super) mod files;
pub(super) mod lesson;
mod lower;
mod open;
mod paste_hints;
mod plan;
mod program;
mod reproducer;
mod request;
pub(super) mod rules;
mod run_line;
mod samples;
pub(super) mod saved;
mod source_file;
mod stages;

pub use address::StepAddress;
pub use against::Against;
pub use lesson::{AnswerKind, Answers, Lesson, Note, Question, set_consent};
pub use plan::{Plan, PlannedPhase, Steps};
pub use program::{FunctionId, Module, Program, Provenance};
pub use request::Request;
pub use samples::{LESSONS, SAMPLES, Sample};
pub use saved::SavedWalk;
pub(super) use source_file::front_end;
pub use stages::Stages;
