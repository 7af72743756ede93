//! A program together with the passes that are to run on it.

mod functions;
mod inspect;
mod recording;
mod setup;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::dumps::Dumps;
use super::saved::Saved;
use super::{FunctionId, Lesson, Program, Request, StepAddress, debug_info};
use crate::passes::{Pipeline, Target};
use crate::walk::Withheld;

/// Where the steps come from.
pub(super) enum Source {
    BuiltIn(Pipeline),
    Dumps(Box<Dumps>),
}

/// Nothing runs until a function is asked for. The built-in passes each look at one function and
/// at parts of the module that none of them changes, so functions can be recorded in any order.
pub struct Walk {
    program: Arc<Program>,
    request: Request,
    target: &'static Target,
    pub(super) source: Source,
    chosen: Option<FunctionId>,
    pub(super) debug_info: debug_info::Cache,
    /// The text of the user's own rules.
    pub(super) rules: Option<String>,
    pub(super) skips: Vec<StepAddress>,
    /// What those come to for the built-in passes.
    withheld: FxHashMap<FunctionId, Vec<Withheld>>,
    lesson: Option<Lesson>,
}

impl Walk {
    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    pub fn request(&self) -> &Request {
        &self.request
    }

    pub fn lesson(&self) -> Option<&Lesson> {
        self.lesson.as_ref()
    }

    /// Whether its file was C, C++ or Rust.
    pub fn is_of_source(&self) -> bool {
        crate::toolchain::SourceKind::of(self.program.name().as_ref()).is_some()
    }

    pub fn target(&self) -> &'static Target {
        self.target
    }

    pub fn pipeline(&self) -> String {
        match &self.source {
            Source::BuiltIn(pipeline) => pipeline.to_string(),
            Source::Dumps(dumps) => dumps.pipeline(),
        }
    }

    /// Whose passes these are: a built-in target's, a tool's, or a log's.
    pub fn origin(&self) -> String {
        match &self.source {
            Source::BuiltIn(_) => self.target.name.into(),
            Source::Dumps(dumps) => dumps.origin(),
        }
    }

    /// Whether passwalk runs the passes itself, and so can run them another way.
    pub fn is_built_in(&self) -> bool {
        matches!(self.source, Source::BuiltIn(_))
    }

    /// Whether a function's steps take a run of the user's opt or llc.
    pub fn runs_tools(&self) -> bool {
        self.request.names_tools()
    }

    pub fn has_baling(&self) -> bool {
        matches!(&self.source, Source::BuiltIn(pipeline) if pipeline.has_baling())
    }

    /// The file whose steps these are.
    pub(super) fn saved(&self) -> Option<&Saved> {
        self.program.saved.as_deref().filter(|_| !self.request.chooses_passes())
    }

    pub(super) fn dumps(&self) -> Option<&Dumps> {
        if let Source::Dumps(dumps) = &self.source { Some(dumps) } else { None }
    }
}
