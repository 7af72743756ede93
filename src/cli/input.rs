//! The arguments that say which walk a command works on.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;

use super::output;
use crate::engine::{Request, StepAddress, Walk, Watch};
use crate::tui;

#[derive(Args, Default, PartialEq)]
pub struct WalkArgs {
    /// The target, if not the one that the file names. See `list targets`
    #[arg(long, value_name = "T")]
    target: Option<String>,
    /// The passes, with commas between, or `none`; by default the target's. See `list passes`
    #[arg(long, value_name = "LIST")]
    passes: Option<String>,
    /// Only this function: its symbol, or its C++ or Rust name, or an end of that
    #[arg(long, value_name = "F")]
    function: Option<String>,
    /// Go without these steps, numbered as in the walk that skips none
    #[arg(long, value_name = "F:N,…", value_delimiter = ',')]
    skip: Vec<StepAddress>,
    /// Rules of your own for instcombine, which it tries first
    #[arg(long, value_name = "FILE")]
    pub rules: Option<PathBuf>,
    /// Have this llc turn LLVM IR into the Machine IR that the target's pass takes
    #[arg(long, value_name = "PROGRAM")]
    lower_with: Option<PathBuf>,
    /// Step through this opt; --passes is then its own pipeline text, by default `default<O2>`
    #[arg(long, value_name = "PROGRAM")]
    opt: Option<PathBuf>,
    /// Step through this llc; with --opt, after it
    #[arg(long, value_name = "PROGRAM")]
    llc: Option<PathBuf>,
    /// The compiler for a C, C++ or Rust file; by default the newest clang, or rustc
    #[arg(long, value_name = "PROGRAM")]
    pub cc: Option<PathBuf>,
    /// Its arguments. With -O1 or higher, the walk is that compiler's own pipeline
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    cflags: Option<String>,
    /// Use the tool and the flags of the file's N-th RUN line, from 1
    #[arg(long, value_name = "N")]
    run_line: Option<usize>,
    /// More arguments for opt and llc, such as -mattr=+zba
    #[arg(last = true, value_name = "ARGS")]
    tool_args: Vec<String>,
}

/// The arguments of every subcommand that works on a walk.
#[derive(Args)]
pub struct Input {
    /// The file to read, the name of a built-in sample, or `-` for standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub walk: WalkArgs,
}

impl WalkArgs {
    pub fn for_target(target: Option<String>) -> WalkArgs {
        WalkArgs { target, ..WalkArgs::default() }
    }

    /// The walk of a file that has to be a lesson.
    pub fn open_lesson(file: &Path, watch: &Watch) -> Result<Walk> {
        let walk = open(&WalkArgs::default().request(file), watch)?;
        ensure!(walk.lesson().is_some(), "{} is not a lesson", file.display());
        Ok(walk)
    }

    pub fn request(self, file: &Path) -> Request {
        Request {
            run_line: self.run_line,
            file: Some(file.to_owned()),
            lower_with: self.lower_with,
            target: self.target,
            passes: self.passes,
            function: self.function,
            opt: self.opt,
            llc: self.llc,
            tool_args: self.tool_args,
            cc: self.cc,
            cflags: self.cflags,
            rules: self.rules,
            skip: self.skip,
            ..Request::default()
        }
    }
}

pub fn open(request: &Request, watch: &Watch) -> Result<Walk> {
    let walk = Walk::open(request, watch)?;
    output::notes(walk.notes());
    tui::check_lesson(&walk)?;
    Ok(walk)
}

impl Input {
    /// The walk lasts until the process ends, which frees a large module faster than dropping it.
    pub fn open(self, watch: &Watch) -> Result<&'static Walk> {
        Ok(Box::leak(Box::new(open(&self.walk.request(&self.file), watch)?)))
    }
}
