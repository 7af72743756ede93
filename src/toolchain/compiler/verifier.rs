//! Finding the pass that crashes the code generator, or fails LLVM's machine verifier.

use super::dumps::function_filter;
use super::{ANNOUNCE_RUNS, Compilation, CompileError, Crash, Observer, ToolFailure};
use crate::body::Symbol;
use crate::toolchain::log::{Occasion, Reader};

const VERIFY: &str = "-verify-machineinstrs";
const COMPLAINT: &str = "*** Bad machine code";
const MAX_COMPLAINT_LINES: usize = 8;

/// A pass of the code generator that crashed, or left code that is not well formed.
#[derive(Clone)]
pub struct MachineFault {
    pub function: Symbol,
    pub pass: Symbol,
    /// How often the pass had run on the function before.
    pub instance: u32,
    pub message: String,
    /// The function as the pass got it.
    pub input: String,
}

impl Compilation {
    /// The first fault of the code generator. A failure that names no function is an error.
    pub fn machine_fault(&self, observer: Observer) -> Result<Option<MachineFault>, CompileError> {
        let (mut function, mut complaint) = (None, Vec::new());
        let mut hear = |line: &str, _: &Reader| {
            function = function.or_else(|| function_at_fault(line).map(Symbol::new));
            let is_complaint = !complaint.is_empty() || line.starts_with(COMPLAINT);
            if is_complaint && !line.is_empty() && complaint.len() < MAX_COMPLAINT_LINES {
                complaint.push(line.to_owned());
            }
        };
        let options = vec![ANNOUNCE_RUNS.into(), VERIFY.into()];
        let Err(error) = self.read(options, observer, &mut hear, &mut drop) else {
            return Ok(None);
        };
        let (Some(function), ToolFailure::Crash(crash)) = (function, &error.failure) else {
            return Err(error);
        };
        let Crash(message) =
            if complaint.is_empty() { crash.clone() } else { Crash::new("", &complaint) };

        let mut options = vec![ANNOUNCE_RUNS.into(), VERIFY.into(), "-print-before-all".into()];
        options.extend(function_filter([function]));
        let (mut passes, mut input) = (Vec::new(), String::new());
        _ = self.read(options, observer, &mut |_, _| {}, &mut |dump| {
            if let Occasion::Before(pass) = dump.occasion
                && !matches!(pass.get(), "machineverifier" | "verify")
                && let Some(code) = dump.after.and_then(|code| code.function(function))
            {
                passes.push(pass);
                input = code.as_str().to_owned();
            }
        });
        let Some(pass) = passes.pop() else { return Err(error) };
        let instance = passes.iter().filter(|&&it| it == pass).count() as u32;
        Ok(Some(MachineFault { function, pass, instance, message, input }))
    }
}

/// From the verifier's complaint, or from a stack dump.
fn function_at_fault(line: &str) -> Option<&str> {
    let crashed_in = || Some(line.split_once("' on function '@")?.1.trim_matches(['\'', '"']));
    line.strip_prefix("- function:").map(str::trim).or_else(crashed_in)
}
