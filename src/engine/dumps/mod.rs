//! Steps that come from real LLVM: the user's opt and llc, or a log that they saved.

mod commands;
mod story;
mod summary;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::program::Module;
use super::{Program, Request};
use crate::body::Symbol;
use crate::toolchain::{
    Cancel, DumpLog, Dumped, Dumper, HOW_TO_GET_LLC, Limits, Opt, Tool, has_opaque_pointers,
};
use crate::walk::Timeline;
pub use story::Story;
pub(super) use story::first_versions;

/// A view on a fetch from another thread.
pub struct Watch<'a> {
    pub cancel: Cancel,
    /// Hears how many passes the tool has run.
    pub progress: &'a dyn Fn(usize),
}

impl Default for Watch<'_> {
    fn default() -> Self {
        Watch { cancel: Cancel::default(), progress: &|_| {} }
    }
}

pub(super) enum Dumps {
    Tools { opt: Option<Box<Dumper>>, llc: Option<Box<Dumper>> },
    Saved(Arc<DumpLog>),
}

/// The stories of the functions that were asked for, as far as the tools got.
pub struct Fetched {
    pub stories: Vec<Story>,
    pub failure: Option<String>,
}

impl Fetched {
    /// For a fetch of one function.
    pub fn into_timeline(mut self) -> (Timeline, Option<String>) {
        let Some(mut story) = self.stories.pop() else {
            return (Timeline::default(), self.failure);
        };
        if let Some(failure) = &self.failure {
            story.add_run(Symbol::new("unfinished"), None, Some(failure.replace('\n', " ")));
        }
        (Timeline { input: Some(story.input), ..story.timeline }, self.failure)
    }
}

impl Dumps {
    /// `None` where the request is for the built-in passes.
    pub fn open(program: &Program, request: &Request) -> Result<Option<Dumps>> {
        let (name, has_tool) = (program.name(), request.opt.is_some() || request.llc.is_some());
        if let Some(log) = &program.log {
            ensure!(
                !has_tool && request.passes.is_none() && request.target.is_none(),
                "{name} is a log of passes that have run, so no others can be chosen for it"
            );
            return Ok(Some(Dumps::Saved(log.clone())));
        } else if !has_tool {
            return Ok(None);
        }
        ensure!(program.is_ir(), "--opt and --llc take LLVM IR, but {name} is {}", program.kind());
        ensure!(
            request.target.is_none(),
            "--target is for the built-in passes; give LLVM's tools `-- -mtriple=…`"
        );
        ensure!(
            request.opt.is_some() || request.passes.is_none(),
            "--passes needs --opt: llc has its own pipeline"
        );
        let (passes, extra, ir) =
            (request.passes.as_deref(), &request.tool_args, &program.ir().source);
        let opt = request.opt.as_ref().map(|it| Opt::probe(it, passes, extra, ir)).transpose()?;
        let llc = request.llc.as_ref().map(|it| llc(it, extra, ir)).transpose()?;
        Ok(Some(Dumps::Tools { opt: opt.map(|it| Dumper::opt(it).into()), llc: llc.map(Box::new) }))
    }

    /// Where the steps come from, in a word or two.
    pub fn origin(&self) -> String {
        match self {
            Dumps::Tools { opt, llc, .. } => {
                Vec::from_iter(opt.iter().chain(llc).map(|it| it.tool.name())).join(" → ")
            }
            Dumps::Saved(_) => "log".into(),
        }
    }

    fn opt(&self) -> Option<&Opt> {
        let Dumps::Tools { opt, .. } = self else { return None };
        opt.as_ref()?.opt.as_ref()
    }

    pub fn pipeline(&self) -> String {
        match self {
            Dumps::Tools { .. } => self.opt().map_or("code generation", Opt::pipeline).into(),
            Dumps::Saved(_) => "the logged passes".into(),
        }
    }

    /// Follows `only` that function, or all.
    pub fn fetch(&self, program: &Program, only: Option<Symbol>, watch: &Watch) -> Fetched {
        let module = program.ir();
        let (opt, llc) = match self {
            Dumps::Tools { opt, llc, .. } => (opt, llc),
            Dumps::Saved(log) => {
                return Fetched { stories: story::tell(&log.dumps, only, module), failure: None };
            }
        };
        let limits = Limits { cancel: watch.cancel.clone(), ..Limits::default() };
        let (mut dumps, mut runs, mut code) = (Vec::new(), 0, Ok(module.source.to_string()));
        let mut context = None;
        for dumper in opt.iter().chain(llc) {
            let Ok(input) = &code else { break };
            let Dumped { log, output } =
                dumper.dump(input, only, &limits, &|more| (watch.progress)(runs + more));
            // opt may have turned typed pointers into opaque ones, in structs too.
            context = context.or(Some(log.context()).filter(|it| !it.types.is_empty()));
            (runs, code) = (runs + log.runs, output);
            dumps.extend(log.dumps);
        }
        let stories = story::tell(&dumps, only, context.as_ref().unwrap_or(module));
        Fetched { stories, failure: code.err() }
    }
}

fn llc(program: &Path, extra: &[String], ir: &str) -> Result<Dumper> {
    let tool = Tool::named(program, HOW_TO_GET_LLC)?;
    let mut args = [extra, &["-o".into(), "-".into()]].concat();
    if tool.llvm_version()?.1.is_some_and(|it| it <= 14) && has_opaque_pointers(ir) {
        args.push("-opaque-pointers".into());
    }
    Ok(Dumper::llc(tool, args))
}

impl Program {
    /// The module, which for Machine IR is the one embedded in it.
    pub(super) fn ir(&self) -> &crate::ir::Module {
        match &self.module {
            Module::Ir(module) => module,
            Module::Mir(module) => &module.ir,
        }
    }
}
