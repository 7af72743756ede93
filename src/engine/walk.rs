//! A program together with the passes that are to run on it.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use cranelift_entity::EntityRef;

use super::dumps::{Dumps, Watch};
use super::program::Module;
use super::{FunctionId, NearMiss, Outline, Program};
use crate::analysis::bits::Facts;
use crate::body::{InstId, Var};
use crate::ir::Value;
use crate::passes::{Book, Pipeline, TARGETS, Target};
use crate::walk::{Detail, Function, Recorder, Timeline, Withheld};

/// The user's choices. What is left open follows from the program.
#[derive(Clone, Default, Debug)]
pub struct Request {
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
}

/// Where the steps come from.
pub(super) enum Source {
    BuiltIn(Pipeline),
    Dumps(Dumps),
}

/// Nothing runs until a function is asked for. The built-in passes each look at one function and
/// at parts of the module that none of them changes, so functions can be recorded in any order.
pub struct Walk {
    program: Arc<Program>,
    request: Request,
    target: &'static Target,
    pub(super) source: Source,
    chosen: Option<FunctionId>,
}

impl Walk {
    pub fn new(program: Arc<Program>, request: &Request) -> Result<Walk> {
        let target = match &request.target {
            Some(name) => named_target(&program, name)?,
            None => Target::detect(program.kind(), program.arch()),
        };
        let source = match Dumps::open(&program, request)? {
            Some(dumps) => Source::Dumps(dumps),
            None => Source::BuiltIn(built_in(request, target)?),
        };
        let chosen = request.function.as_ref().map(|name| program.find(name)).transpose()?;
        Ok(Walk { program, request: request.clone(), target, source, chosen })
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    pub fn request(&self) -> &Request {
        &self.request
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

    pub fn functions(&self) -> Vec<FunctionId> {
        self.program.functions()
    }

    /// The one function that the user asked for.
    pub fn chosen(&self) -> Option<FunctionId> {
        self.chosen
    }

    /// The functions that a command without a screen works on.
    pub(super) fn selected(&self) -> Vec<FunctionId> {
        self.chosen.map_or_else(|| self.functions(), |chosen| vec![chosen])
    }

    pub fn input(&self, id: FunctionId) -> Function {
        self.program.function(id)
    }

    pub fn outline(&self, id: FunctionId) -> Outline {
        let code = self.program.code(id);
        let blocks = code.block_list();
        let insts = blocks.iter().map(|&block| code.inst_list(block).len()).sum();
        Outline { name: code.name(), blocks: blocks.len(), insts }
    }

    /// The rules of `instcombine` that come closest to applying to `inst`, the closest first.
    pub fn why_not(&self, function: &Function, inst: InstId) -> Vec<NearMiss> {
        let Source::BuiltIn(pipeline) = &self.source else { return Vec::new() };
        let book = pipeline.rules.as_ref().or_else(|| Book::built_in().ok());
        match (book, &self.program.module, function) {
            (Some(book), Module::Ir(module), Function::Ir(body)) => {
                book.why_not(module, body, inst)
            }
            _ => Vec::new(),
        }
    }

    /// All that the debugger shows of a function. If a tool failed, the steps before that, and why.
    pub fn follow(
        &self,
        id: FunctionId,
        withheld: &[Withheld],
        watch: &Watch,
    ) -> (Timeline, Option<String>) {
        match &self.source {
            Source::BuiltIn(_) => (self.record(id, Detail::Moves, withheld).0, None),
            Source::Dumps(dumps) => {
                let fetched = dumps.fetch(&self.program, Some(self.program.code(id).name()), watch);
                fetched.into_timeline()
            }
        }
    }

    /// The bits of `var` when `at` runs, or else on entry.
    pub fn bit_facts(&self, function: &Function, var: Var, at: Option<InstId>) -> Option<Facts> {
        let (Module::Ir(module), Function::Ir(body)) = (&self.program.module, function) else {
            return None;
        };
        let value = match var {
            Var::Result(inst) => Value::Inst(inst),
            Var::Param(index) => Value::Param(index),
            Var::Virtual(_) | Var::Physical(_) => return None,
        };
        Facts::of(module, body, value, at.or_else(|| body.insts().next())?)
    }

    /// Runs the pipeline on one function. Gives what happened, and the function at the end.
    pub fn record(
        &self,
        id: FunctionId,
        detail: Detail,
        withheld: &[Withheld],
    ) -> (Timeline, Function) {
        let pipeline = match &self.source {
            Source::BuiltIn(pipeline) => pipeline,
            Source::Dumps(dumps) => {
                let name = self.program.code(id).name();
                let story = dumps.fetch(&self.program, Some(name), &Watch::default()).stories.pop();
                return story.map_or_else(
                    || (Timeline::default(), self.input(id)),
                    |it| (it.timeline, it.output),
                );
            }
        };
        match &self.program.module {
            Module::Ir(module) => {
                let mut recorder =
                    Recorder::new(module.functions[id.index()].clone(), detail, withheld);
                pipeline.run_on_ir(&mut recorder, module);
                recorder.finish()
            }
            Module::Mir(module) => {
                let mut recorder =
                    Recorder::new(module.functions[id.index()].clone(), detail, withheld);
                pipeline.run_on_mir(&mut recorder, module);
                recorder.finish()
            }
        }
    }
}

fn built_in(request: &Request, target: &'static Target) -> Result<Pipeline> {
    let mut pipeline =
        Pipeline::parse(request.passes.as_deref().unwrap_or(target.pipeline), target)?;
    let rules = request.rules.as_deref().map(super::rules::read).transpose()?;
    pipeline.rules = rules.map(Book::before_built_in);
    Ok(pipeline)
}

fn named_target(program: &Program, name: &str) -> Result<&'static Target> {
    let names = |wanted: &dyn Fn(&Target) -> bool| {
        TARGETS.iter().filter(|it| wanted(it)).map(|it| it.name).collect::<Vec<_>>().join(", ")
    };
    let target = TARGETS.iter().find(|target| target.name == name);
    let target = target.with_context(|| {
        format!("there is no target `{name}`. The targets are: {}", names(&|_| true))
    })?;
    ensure!(
        program.fits(target),
        "target `{name}` takes {}, but {} is {}. The targets that fit it are: {}{}",
        target.input,
        program.name(),
        program.kind(),
        names(&|it| program.fits(it)),
        target.input.advice(),
    );
    Ok(target)
}
