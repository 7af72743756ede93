//! The user's `opt`, stopped after any pass run.

mod leaving_out;
mod modules;
mod names;
mod visits;

use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Result, anyhow, bail, ensure};
use rustc_hash::FxHashMap;

use super::version::pointer_option;
use super::{Crash, Failure, Limits, Output, Tool, bisect_line};
use leaving_out::leave_out;
pub use modules::Transition;
pub use visits::Visit;

const HOW_TO_GET_OPT: &str =
    "opt comes with LLVM: install `llvm` with apt, dnf or brew, or give the path of your own build";

/// An `opt`, and the pipeline that it is to run.
#[derive(Clone)]
pub struct Opt {
    pub tool: Tool,
    /// As in `Debian LLVM version 22.1.8`.
    pub version: String,
    pipeline: String,
    extra: Vec<String>,
    /// The numbers of the pass runs that it is never to make.
    left_out: Vec<usize>,
    pipeline_names: OnceLock<FxHashMap<String, String>>,
    has_counters: OnceLock<bool>,
}

/// One pass on one module, call-graph component, function or loop.
#[derive(Clone, Debug)]
pub struct OptRun {
    /// Its number for `-opt-bisect-limit`, from 1.
    pub number: usize,
    /// The pipeline name, without parameters.
    pub pass: String,
    /// As opt prints it: `[module]`, `(even, odd)`, `sum`, or a loop.
    pub unit: String,
}

impl OptRun {
    /// Whether it is on one function or loop.
    pub fn is_local(&self) -> bool {
        !self.unit.starts_with(['[', '('])
    }
}

/// Why a pipeline did not get to its end.
#[derive(Debug)]
pub enum Trouble {
    Crash(Crash),
    Stopped(Failure),
}

/// To follow the program's name.
impl std::fmt::Display for Trouble {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Trouble::Crash(Crash(said)) => write!(f, "failed:\n{said}"),
            Trouble::Stopped(failure) => failure.fmt(f),
        }
    }
}

impl Opt {
    /// Finds out what `program` needs in order to run `passes` on `ir`. `extra` is for opt itself.
    pub fn probe(program: &Path, passes: Option<&str>, extra: &[String], ir: &str) -> Result<Opt> {
        let tool = Tool::named(program, HOW_TO_GET_OPT)?;
        let (version, major) = tool.llvm_version()?;
        let mut extra = extra.to_vec();
        extra.extend(pointer_option(major, ir));
        let mut pipeline = passes.unwrap_or("default<O2>").to_owned();
        if pipeline == "none" {
            pipeline = "no-op-module".into();
        }
        let relaxed = without_fixpoint_check(&pipeline);
        let accepts = |passes: &str| {
            let args = [format!("-passes={passes}"), "-disable-output".into()];
            tool.output(&[&extra[..], &args].concat(), "", &Limits::brief())
        };
        if relaxed != pipeline && accepts(&relaxed).is_ok() {
            pipeline = relaxed;
        } else {
            accepts(&pipeline)?;
        }
        let (left_out, pipeline_names, has_counters) = Default::default();
        Ok(Opt { tool, version, pipeline, extra, left_out, pipeline_names, has_counters })
    }

    /// The same program with another pipeline, of which it leaves nothing out.
    pub fn with_pipeline(&self, pipeline: &str) -> Opt {
        Opt {
            tool: self.tool.clone(),
            version: self.version.clone(),
            pipeline: pipeline.to_owned(),
            extra: self.extra.clone(),
            left_out: Vec::new(),
            pipeline_names: OnceLock::new(),
            has_counters: self.has_counters.clone(),
        }
    }

    /// The same, for a pipeline that the user has typed.
    pub fn with_passes(&self, passes: &str) -> Result<Opt> {
        Opt::probe(&self.tool.path, Some(passes), &self.extra, "")
    }

    /// From now on it leaves out the runs with these numbers.
    pub fn leaving_out(mut self, runs: &[usize]) -> Opt {
        self.left_out = runs.to_vec();
        self
    }

    pub fn left_out(&self) -> &[usize] {
        &self.left_out
    }

    /// Fails, with the reason, where single runs cannot be left out.
    pub fn ensure_can_leave_out(&self) -> Result<()> {
        let tried =
            self.with_pipeline("no-op-module").module("", &["-opt-bisect=2"], &Limits::brief());
        let name = self.tool.name();
        ensure!(tried.is_ok(), "{name} cannot leave one pass run out: that needs LLVM 22");
        Ok(())
    }

    pub fn pipeline(&self) -> &str {
        &self.pipeline
    }

    /// The arguments that run the pipeline from standard input to standard output, and then `more`.
    pub fn args(&self, more: &[impl AsRef<str>]) -> Vec<String> {
        let own = [format!("-passes={}", self.pipeline), "-S".into()];
        let more = more.iter().map(|it| it.as_ref().to_owned());
        leave_out(&self.left_out, self.extra.iter().cloned().chain(own).chain(more).collect())
    }

    /// Runs the pipeline. A crash is an output like any other.
    pub fn run(&self, ir: &str, more: &[&str], limits: &Limits) -> Result<Output> {
        let ran = self.tool.run(&self.args(more), ir, limits);
        ran.map_err(|failure| anyhow!("{} {failure}", self.tool.name()))
    }

    /// Every pass run that can be stopped at, in order. If there is trouble, it is in the last.
    pub fn runs(&self, ir: &str, limits: &Limits) -> Result<(Vec<OptRun>, Option<Trouble>)> {
        let (mut runs, mut said) = (Vec::new(), String::new());
        let args = self.args(&["-opt-bisect-limit=-1", "-verify-each"]);
        // A run that is left out keeps its number.
        let read = |line: &str| self.read_run(&line.replacen("NOT running", "running", 1));
        let ended = self.tool.stream_lines(&args, ir, limits, |line| match read(line) {
            Some(run) => {
                runs.push(run);
                said.clear();
            }
            None if said.len() < Crash::MAX_BYTES => said.extend([line, "\n"]),
            None => {}
        });
        let trouble = match ended {
            Ok((status, _)) => {
                (!status.success()).then(|| Trouble::Crash(Crash::new(status, &said)))
            }
            Err(failure) => Some(Trouble::Stopped(failure)),
        };
        match trouble {
            Some(trouble) if runs.is_empty() => bail!("{} {trouble}", self.tool.name()),
            trouble => Ok((runs, trouble)),
        }
    }

    /// The run that a line of `-opt-bisect-limit` announces.
    pub fn read_run(&self, line: &str) -> Option<OptRun> {
        let (number, rest) = bisect_line(line)?;
        let (pass, unit) = rest.split_once(" on ")?;
        let (pass, unit) = (self.pipeline_name(pass), unit.trim_end().to_owned());
        Some(OptRun { number: number as usize, pass, unit })
    }

    /// The whole module after the run with this number; after 0, the input as opt prints it.
    pub fn module_after(&self, ir: &str, number: usize, limits: &Limits) -> Result<String> {
        self.module(ir, &[&format!("-opt-bisect-limit={number}")], limits)
    }

    /// The module that the pipeline leaves, under `more` arguments.
    pub fn module(&self, ir: &str, more: &[&str], limits: &Limits) -> Result<String> {
        let output = self.run(ir, more, limits)?;
        if !output.status.success() {
            let Crash(said) = Crash::new(output.status, &output.stderr);
            bail!("{} failed:\n{said}", self.tool.name());
        }
        Ok(output.stdout)
    }
}

/// A bare `instcombine` aborts if a second round would change anything, as it does after any cut.
fn without_fixpoint_check(pipeline: &str) -> String {
    let relax = |piece: &str| {
        let pass = piece.trim_end_matches([',', '(', ')']);
        let relaxed = match pass.strip_prefix("instcombine") {
            Some("" | "<>") => "instcombine<no-verify-fixpoint>".into(),
            Some(rest) if rest.starts_with('<') && !rest.contains("verify-fixpoint") => {
                format!("instcombine<no-verify-fixpoint;{}", &rest[1..])
            }
            _ => pass.to_owned(),
        };
        relaxed + &piece[pass.len()..]
    };
    pipeline.split_inclusive([',', '(', ')']).map(relax).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_instcombine_loses_its_fixpoint_check() {
        assert_eq!(
            without_fixpoint_check("function(instcombine),aggressive-instcombine,instcombine<a=2>"),
            "function(instcombine<no-verify-fixpoint>),aggressive-instcombine,\
             instcombine<no-verify-fixpoint;a=2>"
        );
    }
}
