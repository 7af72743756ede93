//! Steps that come from real LLVM: the user's opt and llc, or a log that they saved.

mod commands;
mod fates;
mod legs;
mod story;
mod summary;
mod verdicts;
mod visits;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, ensure};

use super::hunt::Snapshot;
use super::program::Module;
use super::{Program, Request, debug_info};
use crate::body::Symbol;
use crate::ir;
use crate::toolchain::{Cancel, DumpLog, Dumper, HOW_TO_GET_LLC, Limits, Opt, Tool, context_of};
use crate::walk::{Function, Leg, Timeline};
use fates::Fates;
use story::Story;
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

pub(super) struct Dumps {
    feed: Feed,
    fates: OnceLock<Fates>,
    context: OnceLock<ir::Module>,
}

enum Feed {
    Tools {
        opt: Option<Box<Dumper>>,
        llc: Option<Box<Dumper>>,
    },
    Log {
        log: Arc<DumpLog>,
        start: Option<Box<Snapshot>>,
    },
    /// The steps are in a saved walk. What made them is only named.
    Absent {
        origin: String,
        pipeline: String,
    },
}

/// The stories of the functions that were asked for, as far as the tools got.
struct Fetched {
    stories: Vec<Story>,
    failure: Option<String>,
    /// Whether the one function that was asked for is missing from what opt leaves.
    is_deleted: bool,
}

impl Dumps {
    /// `None` where the request is for the built-in passes.
    pub fn open(program: &Program, request: &Request) -> Result<Option<Dumps>> {
        let (name, has_tool) = (program.name(), request.names_tools());
        if let Some(log) = &program.log {
            ensure!(
                !has_tool && request.passes.is_none() && request.target.is_none(),
                "{name} is a log of passes that have run, so no others can be chosen for it"
            );
            let start = log.start.clone().map(|it| Snapshot::new(it).into());
            return Ok(Some(Dumps::new(Feed::Log { log: log.clone(), start })));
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
        let (opt, llc) = (opt.map(|it| Dumper::opt(it).into()), llc.map(Box::new));
        Ok(Some(Dumps::new(Feed::Tools { opt, llc })))
    }

    pub fn absent(origin: &str, pipeline: &str) -> Dumps {
        Dumps::new(Feed::Absent { origin: origin.into(), pipeline: pipeline.into() })
    }

    fn new(feed: Feed) -> Dumps {
        Dumps { feed, fates: OnceLock::new(), context: OnceLock::new() }
    }

    fn is_log(&self) -> bool {
        matches!(self.feed, Feed::Log { .. })
    }

    /// The first whole module of a log.
    pub fn logged_start(&self) -> Option<&Snapshot> {
        let Feed::Log { start, .. } = &self.feed else { return None };
        start.as_deref()
    }

    /// The module to analyse a dump in. The program's own would give its `#N` and `!N` a meaning
    /// that they do not have.
    pub fn context(&self, program: &Program) -> &ir::Module {
        self.context.get_or_init(|| context_of(program.ir().source.lines()))
    }

    /// Where the steps come from, in a word or two.
    pub fn origin(&self) -> String {
        match &self.feed {
            Feed::Tools { opt, llc } => {
                Vec::from_iter(opt.iter().chain(llc).map(|it| it.tool.name())).join(" → ")
            }
            Feed::Log { .. } => "log".into(),
            Feed::Absent { origin, .. } => origin.clone(),
        }
    }

    pub fn opt(&self) -> Option<&Opt> {
        let Feed::Tools { opt, .. } = &self.feed else { return None };
        opt.as_ref()?.opt.as_ref()
    }

    pub fn pipeline(&self) -> String {
        match &self.feed {
            Feed::Tools { .. } => self.opt().map_or("code generation", Opt::pipeline).into(),
            Feed::Log { .. } => "the logged passes".into(),
            Feed::Absent { pipeline, .. } => pipeline.clone(),
        }
    }

    /// The steps of one function, or `None` where no dump has it.
    pub fn record(&self, program: &Program, name: Symbol) -> Option<(Timeline, Function)> {
        let story = self.fetch(program, Some(name), &Watch::default()).stories.pop()?;
        let output = story.output.clone();
        Some((self.timeline_of(program, story), output))
    }

    /// The steps of `only` that function, or of all. It is an error if a tool fails.
    pub fn record_all(&self, program: &Program, only: Option<Symbol>) -> Result<Vec<Timeline>> {
        let Fetched { stories, failure, .. } = self.fetch(program, only, &Watch::default());
        failure.map_or(Ok(()), |it| Err(anyhow::Error::msg(it)))?;
        Ok(stories.into_iter().map(|it| self.timeline_of(program, it)).collect())
    }

    /// The same for the debugger. If a tool failed, the steps before that, and why.
    pub fn follow(
        &self,
        program: &Program,
        name: Symbol,
        watch: &Watch,
    ) -> (Timeline, Option<String>) {
        let Fetched { mut stories, failure, is_deleted } = self.fetch(program, Some(name), watch);
        let Some(mut story) = stories.pop() else { return (Timeline::default(), failure) };
        if let Some(failure) = &failure {
            story.add_run(Symbol::new("unfinished"), None, Some(failure.replace('\n', " ")));
        } else if is_deleted {
            let notice = "a pass deletes the function after its last step".to_owned();
            story.add_run(Symbol::new("gone"), None, Some(notice));
        }
        (self.timeline_of(program, story), failure)
    }

    fn timeline_of(&self, program: &Program, mut story: Story) -> Timeline {
        let input_locations = story.timeline.input_locations.take().or_else(|| {
            let module = self.logged_start().map_or(Some(program.ir()), |it| it.module().ok())?;
            debug_info::from_module(story.input.code(), module)
        });
        let left_out = self.opt().map(|it| it.left_out().to_vec()).unwrap_or_default();
        let legs = vec![Leg { passes: self.pipeline(), left_out, ..Leg::default() }];
        Timeline { input: Some(story.input), input_locations, legs, ..story.timeline }
    }

    /// Follows `only` that function, or all.
    fn fetch(&self, program: &Program, only: Option<Symbol>, watch: &Watch) -> Fetched {
        let module = program.ir();
        let (opt, llc) = match &self.feed {
            Feed::Tools { opt, llc } => (opt, llc),
            Feed::Log { log, .. } => {
                let stories = story::tell(&log.dumps, only, module);
                return Fetched { stories, failure: None, is_deleted: false };
            }
            Feed::Absent { .. } => {
                let failure = Some("the saved walk has no steps for this function".into());
                return Fetched { stories: Vec::new(), failure, is_deleted: false };
            }
        };
        let limits = Limits::cancelled_by(&watch.cancel);
        let (mut dumps, mut runs, mut context) = (Vec::new(), 0, None);
        let mut is_deleted = false;
        let mut dump = |dumper: &Dumper, ir: &str| {
            let dumped = dumper.dump(ir, only, &limits, &|more| (watch.progress)(runs + more));
            is_deleted |= dumper.opt.is_some() && only.is_some_and(|it| dumped.has_deleted(it));
            let (log, outcome) = (dumped.log, dumped.outcome);
            // opt may have turned typed pointers into opaque ones, in structs too.
            context = context.take().or(Some(log.context()).filter(|it| !it.types.is_empty()));
            runs += log.runs;
            dumps.extend(log.dumps);
            outcome
        };
        let ir = &*module.source;
        let outcome = match (opt, llc) {
            (Some(opt), Some(llc)) => dump(opt, ir)
                .and_then(|()| opt.output(ir, None, &limits).map_err(|it| format!("{it:#}")))
                .and_then(|optimised| dump(llc, &optimised)),
            _ => opt.iter().chain(llc).try_for_each(|dumper| dump(dumper, ir)),
        };
        let stories = story::tell(&dumps, only, context.as_ref().unwrap_or(module));
        Fetched { stories, failure: outcome.err(), is_deleted }
    }
}

fn llc(program: &Path, extra: &[String], ir: &str) -> Result<Dumper> {
    let tool = Tool::named(program, HOW_TO_GET_LLC)?;
    let mut args = [extra, &["-o".into(), "-".into()]].concat();
    args.extend(tool.pointer_option(ir)?);
    Ok(Dumper::llc(tool, args))
}

impl Program {
    /// The module, which for Machine IR is the one embedded in it.
    pub(super) fn ir(&self) -> &ir::Module {
        match &self.module {
            Module::Ir(module) => module,
            Module::Mir(module) => &module.ir,
        }
    }
}
