//! A program together with the passes that are to run on it.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use cranelift_entity::EntityRef;

use super::dumps::{Dumps, Watch};
use super::program::Module;
use super::{FunctionId, NearMiss, Outline, Program, debug_info};
use crate::analysis::bits::Facts;
use crate::body::{Code, InstId, Symbol, Var};
use crate::ir::{self, Value};
use crate::passes::{Book, Pipeline, TARGETS, Target};
use crate::walk::{Detail, Fate, Function, Recorder, Timeline, Withheld};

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
    Dumps(Box<Dumps>),
}

/// Nothing runs until a function is asked for. The built-in passes each look at one function and
/// at parts of the module that none of them changes, so functions can be recorded in any order.
pub struct Walk {
    program: Arc<Program>,
    request: Request,
    target: &'static Target,
    pub(super) source: Source,
    chosen: Option<FunctionId>,
    pub(super) debug_info: debug_info::Cache,
}

impl Walk {
    pub fn new(program: Arc<Program>, request: &Request) -> Result<Walk> {
        let target = match &request.target {
            Some(name) => named_target(&program, name)?,
            None => Target::detect(program.kind(), program.arch()),
        };
        let source = match Dumps::open(&program, request)? {
            Some(dumps) => Source::Dumps(dumps.into()),
            None => Source::BuiltIn(built_in(request, target)?),
        };
        let (request, debug_info) = (request.clone(), Default::default());
        let mut walk = Walk { program, request, target, source, chosen: None, debug_info };
        walk.chosen = walk.request.function.as_ref().map(|name| walk.find(name)).transpose()?;
        if walk.has_baling() {
            walk.program.verify_genx()?;
        }
        Ok(walk)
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

    pub fn has_baling(&self) -> bool {
        matches!(&self.source, Source::BuiltIn(pipeline) if pipeline.has_baling())
    }

    /// Those of the program, and then those that passes are known to make.
    pub fn functions(&self) -> Vec<FunctionId> {
        (0..self.program.function_count() + self.newcomers().len()).map(FunctionId::new).collect()
    }

    /// The function called `name`. One that the program lacks may be the work of the user's opt.
    pub fn find(&self, name: &str) -> Result<FunctionId> {
        self.program.find(name).or_else(|missing| {
            _ = self.learn_fates(&Watch::default());
            let wanted = ir::plain_name(name.strip_prefix('@').unwrap_or(name));
            self.functions().into_iter().find(|&id| *self.name(id) == *wanted).ok_or(missing)
        })
    }

    pub fn name(&self, id: FunctionId) -> Symbol {
        self.code(id).name()
    }

    /// Finds out which functions appear, are inlined and go. That takes a run of the user's opt.
    pub fn learn_fates(&self, watch: &Watch) -> Result<()> {
        let Source::Dumps(dumps) = &self.source else {
            bail!("the built-in passes neither make, inline nor delete functions")
        };
        dumps.learn_fates(&self.program, watch).map(drop)
    }

    /// Empty until they are learnt.
    pub fn fates(&self) -> &[Fate] {
        self.dumps().and_then(Dumps::fates).map_or(&[], |it| &it.events)
    }

    fn newcomers(&self) -> &[Function] {
        self.dumps().and_then(Dumps::fates).map_or(&[], |it| &it.newcomers)
    }

    fn newcomer(&self, id: FunctionId) -> Option<&Function> {
        self.newcomers().get(id.index().checked_sub(self.program.function_count())?)
    }

    fn code(&self, id: FunctionId) -> &dyn Code {
        self.newcomer(id).map_or_else(|| self.program.code(id), Function::code)
    }

    fn dumps(&self) -> Option<&Dumps> {
        if let Source::Dumps(dumps) = &self.source { Some(dumps) } else { None }
    }

    /// The module in which to analyse the IR that is on screen.
    pub fn context(&self) -> &ir::Module {
        self.dumps().map_or(self.program.ir(), |dumps| dumps.context(&self.program))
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
        self.newcomer(id).cloned().unwrap_or_else(|| self.program.function(id))
    }

    pub fn outline(&self, id: FunctionId) -> Outline {
        let code = self.code(id);
        let blocks = code.block_list();
        let insts = blocks.iter().map(|&block| code.inst_list(block).len()).sum();
        Outline { name: code.name(), blocks: blocks.len(), insts }
    }

    /// The rules of `instcombine` that come closest to applying to `inst`, the closest first.
    pub fn why_not(&self, function: &Function, inst: InstId) -> Vec<NearMiss> {
        let own = match &self.source {
            Source::BuiltIn(pipeline) => pipeline.rules.as_ref(),
            Source::Dumps(_) => None,
        };
        match (own.or_else(|| Book::built_in().ok()), function) {
            (Some(book), Function::Ir(body)) => book.why_not(self.context(), body, inst),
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
            Source::Dumps(dumps) => dumps.follow(&self.program, self.name(id), watch),
        }
    }

    /// The bits of `var` when `at` runs, or else on entry.
    pub fn bit_facts(&self, function: &Function, var: Var, at: Option<InstId>) -> Option<Facts> {
        let Function::Ir(body) = function else { return None };
        let value = match var {
            Var::Result(inst) => Value::Inst(inst),
            Var::Param(index) => Value::Param(index),
            Var::Virtual(_) | Var::Physical(_) => return None,
        };
        Facts::of(self.context(), body, value, at.or_else(|| body.insts().next())?)
    }

    /// The visits that make up step `number` of real LLVM, which starts from `before`.
    pub fn split(
        &self,
        timeline: &Timeline,
        number: usize,
        before: Function,
        watch: &Watch,
    ) -> Result<Timeline> {
        let Source::Dumps(dumps) = &self.source else {
            bail!("a built-in pass's step is one transformation already")
        };
        dumps.split(&self.program.ir().source, timeline, number, before, watch)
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
                let recorded = dumps.record(&self.program, self.name(id));
                return recorded.unwrap_or_else(|| (Timeline::default(), self.input(id)));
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
