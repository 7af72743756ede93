//! The user's `llc`, under LLVM's machine verifier.

use std::path::Path;

use anyhow::{Result, anyhow, bail};

use super::follow::StepCounts;
use crate::body::Symbol;
use crate::engine::Finding;
use crate::passes::InputKind;
use crate::toolchain::{Crash, HOW_TO_GET_LLC, Limits, Output, Tool, bisect_line};
use crate::walk::Verdict;

const VERIFY: &str = "-verify-machineinstrs";

pub struct Llc {
    pub tool: Tool,
    args: Vec<String>,
}

impl Llc {
    pub fn new(program: &Path, extra: &[String], kind: InputKind, ir: &str) -> Result<Llc> {
        let (tool, mut args) = (Tool::named(program, HOW_TO_GET_LLC)?, extra.to_vec());
        args.extend((kind == InputKind::Mir).then(|| "-x=mir".into()));
        args.extend(tool.pointer_option(ir)?);
        Ok(Llc { tool, args })
    }

    fn run(&self, input: &str, more: &[&str]) -> Result<Output> {
        let args: Vec<&str> =
            self.args.iter().map(String::as_str).chain(more.iter().copied()).collect();
        let ran = self.tool.run(&args, input, &Limits::default());
        ran.map_err(|failure| anyhow!("{} {failure}", self.tool.name()))
    }

    /// The assembly with only the first `limit` optional passes, and what each of those is.
    pub fn assembly(
        &self,
        input: &str,
        limit: Option<usize>,
    ) -> Result<(String, Vec<(String, String)>)> {
        let limit = format!("-opt-bisect-limit={}", limit.map_or(-1, |it| it as i64));
        let Output { status, stdout, stderr } = self.run(input, &[&limit])?;
        if !status.success() {
            bail!("{} failed:\n{}", self.tool.name(), Crash::new(status, &stderr).0);
        }
        let run = |line: &str| {
            // The titles of llc's passes may have an " on " of their own.
            let (pass, unit) = bisect_line(line)?.1.rsplit_once(" on ")?;
            Some((pass.to_owned(), unit.to_owned()))
        };
        Ok((stdout, stderr.lines().filter_map(run).collect()))
    }

    /// The pass that crashes or fails the verifier, if any does. `counts` are the steps so far.
    pub fn verify(&self, input: &str, counts: &StepCounts) -> Result<Option<Finding>> {
        let Output { status, stderr, .. } = self.run(input, &[VERIFY])?;
        if status.success() {
            return Ok(None);
        }
        let complaint = stderr.find("*** Bad machine code").map_or(&*stderr, |at| &stderr[at..]);
        let Crash(message) = Crash::new(status, complaint);
        let failed = || anyhow!("{} failed:\n{message}", self.tool.name());
        let function = stderr.lines().find_map(function_at_fault).ok_or_else(failed)?;
        let filter = format!("-filter-print-funcs={function}");
        let log = self.run(input, &[VERIFY, "-print-before-all", &filter])?.stderr;
        let dumps = dumps_before_passes(&log);
        let &(pass, code) = dumps.last().ok_or_else(failed)?;
        let function = Symbol::new(function);
        let changes = dumps.windows(2).filter(|it| it[0].1 != it[1].1).count();
        Ok(Some(Finding {
            step: counts.get(&function).copied().unwrap_or(0) + changes + 1,
            run: usize::MAX,
            pass: Some(Symbol::new(pass)),
            why: Some(format!("{} runs it on {function}", self.tool.name())),
            input: Some(code.to_owned()),
            ..Finding::new(function, Verdict::Invalid(message).into())
        }))
    }
}

/// From the verifier's complaint, or from a stack dump.
fn function_at_fault(line: &str) -> Option<&str> {
    let crashed_in = || Some(line.split_once("' on function '@")?.1.trim_matches(['\'', '"']));
    line.strip_prefix("- function:").map(str::trim).or_else(crashed_in)
}

/// Each pass but the verifiers, with the function that it was given.
fn dumps_before_passes(log: &str) -> Vec<(&str, &str)> {
    let dumps = log.split("*** IR Dump Before ").skip(1).filter_map(|dump| {
        let (banner, rest) = dump.split_once('\n')?;
        let pass = banner.rsplit_once('(')?.1.split(')').next()?;
        let end = rest.find("\n# End machine code").or(rest.find("\n}\n").map(|it| it + 2));
        Some((pass, rest[..end.unwrap_or(rest.len())].trim()))
    });
    dumps.filter(|it| !matches!(it.0, "machineverifier" | "verify")).collect()
}
