//! Finding the guilty transformation in the user's own LLVM, and making a bug report of it.

mod bisect;
mod check;
mod follow;
mod judge;
mod machine;
mod oracle;
mod reduce;
mod shrink;
mod snapshot;
mod visit;
mod write_up;

use std::sync::Arc;

use anyhow::{Context, Result, ensure};

pub use bisect::Bisection;
pub(super) use judge::{Sides, effort_for};
pub use oracle::Test;
pub use reduce::Reduction;
pub(super) use snapshot::Snapshot;

use super::{Program, Request, Walk};
use crate::body::Symbol;
use crate::toolchain::{Limits, Opt};
use machine::Llc;

/// A program, and the user's tools that are to compile it.
pub struct Hunt {
    name: String,
    ir: Arc<str>,
    opt: Option<Opt>,
    llc: Option<Llc>,
    /// The one function that the user asked for.
    function: Option<Symbol>,
}

impl Hunt {
    pub fn new(program: &Arc<Program>, request: &Request) -> Result<Hunt> {
        let name = program.name().to_owned();
        let ir = program.ir().source.clone();
        ensure!(
            request.target.is_none() && request.rules.is_none(),
            "--target and --rules are for the built-in passes; give LLVM's tools `-- -mtriple=…`"
        );
        ensure!(program.is_ir() || request.opt.is_none(), "opt takes LLVM IR, and {name} is not");
        let (passes, args) = (request.passes.as_deref(), &request.tool_args);
        ensure!(
            passes.is_none() || request.opt.is_some(),
            "with --llc, --passes is the pipeline of an opt: name one with --opt"
        );
        let opt = match request.skip.is_empty() {
            true => request.opt.as_ref().map(|it| Opt::probe(it, passes, args, &ir)).transpose()?,
            // Only a walk can tell which runs the skipped steps are.
            false => Walk::new(program.clone(), request)?.dumps().and_then(|it| it.opt().cloned()),
        };
        let llc = request.llc.as_ref().map(|it| Llc::new(it, args, program.kind(), &ir));
        let function = request.function.as_ref().map(|it| program.find(it)).transpose()?;
        let function = function.map(|id| program.code(id).name());
        Ok(Hunt { name, ir, opt, llc: llc.transpose()?, function })
    }

    pub fn has_llc(&self) -> bool {
        self.llc.is_some()
    }

    fn opt(&self, command: &str) -> Result<&Opt> {
        self.opt.as_ref().with_context(|| format!("{command} needs an opt: name one with --opt"))
    }
}

/// For a tool that is held up by our reading, and writes a whole module for each change.
pub(super) fn unhurried() -> Limits {
    Limits { renewed_by: Some("*** IR "), ..Limits::default() }
}
