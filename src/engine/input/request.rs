//! What the user asks for: a file, and the passes that are to run on it.

use std::path::PathBuf;

use super::{Against, StepAddress};
use crate::toolchain::Surroundings;

/// The user's choices. What is left open follows from the program.
#[derive(Clone, Default, Debug)]
pub struct Request {
    pub file: Option<PathBuf>,
    /// A second file, to which the first takes one step.
    pub after: Option<PathBuf>,
    /// The llc that is to make Machine IR of it.
    pub lower_with: Option<PathBuf>,
    pub target: Option<String>,
    pub passes: Option<String>,
    pub function: Option<String>,
    /// The user's own LLVM. With `opt`, `passes` is that program's pipeline text.
    pub opt: Option<PathBuf>,
    pub llc: Option<PathBuf>,
    /// More arguments for both.
    pub tool_args: Vec<String>,
    /// The compiler for a source file, and its arguments.
    pub cc: Option<PathBuf>,
    pub cflags: Option<String>,
    /// A file of rules for `instcombine` to try first. Each new walk reads it afresh.
    pub rules: Option<PathBuf>,
    /// The RUN line of the file whose tools and flags are to be used, from 1.
    pub run_line: Option<usize>,
    pub skip: Vec<StepAddress>,
    /// Where the compiler of a source file is started, if a build has said.
    pub surroundings: Option<Surroundings>,
    /// The step at which the debugger opens.
    pub at: Option<StepAddress>,
    /// Another walk of the same file, to hold this one against.
    pub against: Option<Against>,
}

impl Request {
    /// Whether it asks for passes, which for a saved walk means other steps than the saved ones.
    pub(in crate::engine) fn chooses_passes(&self) -> bool {
        let Request { target, passes, opt, llc, rules, skip, run_line, .. } = self;
        [target, passes].iter().any(|it| it.is_some())
            || [opt, llc, rules].iter().any(|it| it.is_some())
            || !skip.is_empty()
            || run_line.is_some()
    }
}
