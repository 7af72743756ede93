//! Why a compile did not get to its end.

use std::fmt;

use crate::toolchain::Failure;
use crate::walk::CompilerRun;

/// A compile that failed, and where.
#[derive(Debug)]
pub struct CompileError {
    pub tool: String,
    /// The latest run that the compiler announced.
    pub run: Option<Box<CompilerRun>>,
    pub failure: ToolFailure,
}

/// What became of the compiler.
#[derive(Debug)]
pub enum ToolFailure {
    Crash(Crash),
    Stopped(Failure),
    /// It ended well, but printed nothing of its passes.
    PrintedNoDumps,
}

/// What a tool said as it crashed, or as LLVM's verifier stopped it.
#[derive(Clone, Debug)]
pub struct Crash(pub String);

impl Crash {
    /// From the lines that a tool wrote after its last dump.
    pub fn new(status: impl fmt::Display, lines: &[String]) -> Crash {
        let is_noise = |line: &str| {
            ["PLEASE submit", "DebugCounter ", " Running pass "]
                .iter()
                .any(|it| line.starts_with(it))
        };
        let lines = lines.iter().map(String::as_str).take_while(|it| !it.starts_with("Stack dump"));
        let lines = Vec::from_iter(lines.filter(|it| !is_noise(it)));
        if lines.is_empty() {
            Crash(format!("it crashed ({status})"))
        } else {
            Crash(lines.join("\n"))
        }
    }
}

impl fmt::Display for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.run.as_ref().map(|it| format!(" in or after {} on {}", it.pass, it.unit));
        let (tool, place) = (&self.tool, place.unwrap_or_default());
        match &self.failure {
            ToolFailure::Crash(Crash(said)) => write!(f, "{tool} failed{place}:\n{said}"),
            ToolFailure::Stopped(failure) => write!(f, "{tool} {failure}{place}"),
            ToolFailure::PrintedNoDumps => write!(
                f,
                "{tool} printed no dumps of its passes. It has to take LLVM's options, such as \
                 -print-changed, and pass on what LLVM writes to standard error"
            ),
        }
    }
}

impl std::error::Error for CompileError {}
