//! A program together with the passes that are to run on it.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use cranelift_entity::EntityRef;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::dumps::{Dumps, Watch};
use super::saved::Saved;
use super::{FunctionId, Lesson, NearMiss, Outline, Program, StepAddress, debug_info, rules};
use crate::analysis::bits::Facts;
use crate::body::{Code, InstId, Symbol, Var};
use crate::ir::{self, Value};
use crate::passes::{Book, Pipeline, TARGETS, Target};
use crate::walk::{Detail, Dossier, Fate, Function, Leg, Timeline, Withheld};

/// The user's choices. What is left open follows from the program.
#[derive(Clone, Default, Debug)]
pub struct Request {
    pub file: Option<PathBuf>,
    /// The llc that is to make Machine IR of it.
    pub lower_with: Option<PathBuf>,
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
    pub skip: Vec<StepAddress>,
}

impl Request {
    /// Whether it asks for passes, which for a saved walk means other steps than the saved ones.
    fn chooses_passes(&self) -> bool {
        let Request { target, passes, opt, llc, rules, skip, .. } = self;
        [target, passes].iter().any(|it| it.is_some())
            || [opt, llc, rules].iter().any(|it| it.is_some())
            || !skip.is_empty()
    }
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
    /// The text of the user's own rules.
    pub(super) rules: Option<String>,
    pub(super) skips: Vec<StepAddress>,
    /// What those come to for the built-in passes.
    withheld: FxHashMap<FunctionId, Vec<Withheld>>,
    lesson: Option<Lesson>,
}

impl Walk {
    pub fn new(program: Arc<Program>, request: &Request) -> Result<Walk> {
        let Some(script) = program.lesson.clone().filter(|it| it.fits(request)) else {
            return Walk::with_rules(program, request, None);
        };
        let mut walk =
            Walk::with_rules(program, request, script.rules()).map_err(|it| script.blame(it))?;
        walk.lesson = Some(script.resolve(&walk)?);
        Ok(walk)
    }

    /// `rules` stand in for those that `request` does not name.
    fn with_rules(program: Arc<Program>, request: &Request, rules: Option<String>) -> Result<Walk> {
        let stored = program.saved.as_ref().map(|it| &it.file);
        let (is_replay, is_real) =
            (!request.chooses_passes(), stored.is_some_and(|it| it.tool.is_some()));
        let only_skips = !Request { skip: Vec::new(), ..request.clone() }.chooses_passes();
        ensure!(
            is_replay || !is_real || !only_skips,
            "to skip a step of real LLVM, opt has to run again: name it with --opt"
        );
        // What the user leaves open is as it was saved.
        let own = stored.filter(|_| !is_real && request.target.is_none());
        let target = match request.target.as_ref().or(own.map(|it| &it.target)) {
            Some(name) => named_target(&program, name)?,
            None => Target::detect(program.kind(), program.arch()),
        };
        let (rules_name, rules) = match &request.rules {
            Some(path) => (path.display().to_string(), Some(super::files::read_decoded(path)?)),
            None => ("rules".to_owned(), rules.or(stored.and_then(|it| it.rules.clone()))),
        };
        let tool =
            stored.filter(|_| is_replay).and_then(|it| Some((it.tool.as_ref()?, &it.passes)));
        let source = match (tool, Dumps::open(&program, request)?) {
            (Some((origin, passes)), _) => Source::Dumps(Dumps::absent(origin, passes).into()),
            (None, Some(dumps)) => Source::Dumps(dumps.into()),
            (None, None) => {
                program.verify_saved_input(is_real)?;
                let passes = request.passes.as_ref().or(own.map(|it| &it.passes));
                let mut pipeline =
                    Pipeline::parse(passes.map_or(target.pipeline, |it| it), target)?;
                let book = rules.as_ref().map(|it| rules::parse(&rules_name, it)).transpose()?;
                pipeline.rules = book.map(|it| Book::before_built_in(it).into());
                Source::BuiltIn(pipeline)
            }
        };
        let skips = match stored.filter(|_| is_replay) {
            Some(file) => file.skip.iter().map(|it| it.parse()).collect::<Result<_>>()?,
            None => request.skip.clone(),
        };
        let only = request.function.clone().or(stored.and_then(|it| it.only.clone()));
        let (request, (chosen, debug_info, withheld, lesson)) =
            (request.clone(), Default::default());
        let mut walk = Walk {
            program,
            request,
            target,
            source,
            chosen,
            debug_info,
            rules,
            skips,
            withheld,
            lesson,
        };
        walk.chosen = only.map(|name| walk.find(&name)).transpose()?;
        if walk.has_baling() {
            walk.program.verify_genx()?;
        }
        walk.settle_skips()?;
        walk.validate_saved()?;
        Ok(walk)
    }

    fn settle_skips(&mut self) -> Result<()> {
        match &self.source {
            _ if self.skips.is_empty() => {}
            // Another release may have fewer steps. Its timeline is then not the saved one anyway.
            Source::BuiltIn(_) if self.saved().is_some() => {
                self.withheld = self.withheld_for(&self.skips).unwrap_or_default();
            }
            Source::BuiltIn(_) => self.withheld = self.withheld_for(&self.skips)?,
            Source::Dumps(_) if self.saved().is_some() => {}
            Source::Dumps(dumps) => {
                let runs = dumps.runs_to_leave_out(self, &self.skips)?;
                if let Source::Dumps(dumps) = &mut self.source {
                    dumps.leave_out(&runs);
                }
            }
        }
        Ok(())
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    pub fn request(&self) -> &Request {
        &self.request
    }

    pub fn lesson(&self) -> Option<&Lesson> {
        self.lesson.as_ref()
    }

    /// Whether its file was C, C++ or Rust.
    pub fn is_of_source(&self) -> bool {
        crate::toolchain::SourceKind::of(self.program.name().as_ref()).is_some()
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

    /// Whether a function's steps take a run of the user's opt or llc.
    pub fn runs_tools(&self) -> bool {
        self.request.opt.is_some() || self.request.llc.is_some()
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

    /// The file whose steps these are.
    pub(super) fn saved(&self) -> Option<&Saved> {
        self.program.saved.as_deref().filter(|_| !self.request.chooses_passes())
    }

    fn newcomers(&self) -> &[Function] {
        if let Some(saved) = self.saved() {
            return &saved.newcomers;
        }
        self.dumps().and_then(Dumps::fates).map_or(&[], |it| &it.newcomers)
    }

    fn newcomer(&self, id: FunctionId) -> Option<&Function> {
        self.newcomers().get(id.index().checked_sub(self.program.function_count())?)
    }

    fn code(&self, id: FunctionId) -> &dyn Code {
        self.newcomer(id).map_or_else(|| self.program.code(id), Function::code)
    }

    pub(super) fn dumps(&self) -> Option<&Dumps> {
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

    /// The function to show first, where that is settled.
    pub fn first(&self) -> Option<FunctionId> {
        let taught = self.lesson.as_ref().map(|it| it.function);
        self.chosen.or(taught).or_else(|| self.find(self.saved()?.file.shown.as_ref()?).ok())
    }

    /// The functions that a command without a screen works on.
    pub fn selected(&self) -> Vec<FunctionId> {
        let chosen = self.chosen.map(|it| vec![it]);
        chosen.or_else(|| self.saved_functions()).unwrap_or_else(|| self.functions())
    }

    fn saved_functions(&self) -> Option<Vec<FunctionId>> {
        let (saved, ids) = (self.saved()?, self.ids_by_name());
        Some(saved.names().filter_map(|name| ids.get(&Symbol::new(name)).copied()).collect())
    }

    fn ids_by_name(&self) -> FxHashMap<Symbol, FunctionId> {
        self.functions().into_iter().map(|id| (self.name(id), id)).collect()
    }

    pub fn input(&self, id: FunctionId) -> Function {
        self.newcomer(id).cloned().unwrap_or_else(|| self.program.function(id))
    }

    /// The function that the first step of `timeline` applies to. Real LLVM brings its own.
    pub(super) fn start_of(&self, id: FunctionId, timeline: &Timeline) -> Function {
        timeline.input.clone().unwrap_or_else(|| self.input(id))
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
            Source::BuiltIn(pipeline) => pipeline.rules.as_deref(),
            Source::Dumps(_) => None,
        };
        match (own.or_else(|| Book::built_in().ok()), function) {
            (Some(book), Function::Ir(body)) => book.why_not(self.context(), body, inst),
            _ => Vec::new(),
        }
    }

    /// All that the debugger shows of a function. If a tool failed, the steps before that, and why.
    pub fn open(&self, id: FunctionId, watch: &Watch) -> (Dossier, Option<String>) {
        if let Ok(Some(saved)) = self.restore(id, true) {
            return (saved, None);
        }
        let (timeline, failure) = match &self.source {
            Source::BuiltIn(_) => (self.run_passes(id, Detail::Moves).0, None),
            Source::Dumps(dumps) => dumps.follow(&self.program, self.name(id), watch),
        };
        (Dossier::new(timeline), failure)
    }

    /// The steps of each function that the user asked for, without moves.
    pub fn dossiers(&self) -> Result<Vec<(FunctionId, Dossier)>> {
        let Some(dumps) = self.dumps().filter(|_| self.saved().is_none()) else {
            return Ok(self.dossiers_at_hand(&self.selected(), Vec::new()));
        };
        let timelines = dumps.record_all(&self.program, self.chosen.map(|id| self.name(id)))?;
        let names = timelines.iter().filter_map(|it| Some(it.input.as_ref()?.code().name()));
        let (names, mut ids) = (Vec::from_iter(names), self.ids_by_name());
        if names.iter().any(|name| !ids.contains_key(name)) {
            self.learn_fates(&Watch::default())?;
            ids = self.ids_by_name();
        }
        let known = names.iter().zip(timelines);
        Ok(known.filter_map(|(name, it)| Some((*ids.get(name)?, Dossier::new(it)))).collect())
    }

    /// The `known` ones, and those that can be had without running a tool. A saved walk keeps all
    /// its functions, even where the user has asked to see one.
    pub fn dossiers_to_save(
        &self,
        known: Vec<(FunctionId, Dossier)>,
    ) -> Vec<(FunctionId, Dossier)> {
        self.dossiers_at_hand(&self.saved_functions().unwrap_or_else(|| self.selected()), known)
    }

    fn dossiers_at_hand(
        &self,
        selected: &[FunctionId],
        mut known: Vec<(FunctionId, Dossier)>,
    ) -> Vec<(FunctionId, Dossier)> {
        let at_hand = |&id: &FunctionId| {
            let own = known.iter().find(|it| it.0 == id).map(|it| it.1.clone());
            let recorded =
                || self.is_built_in().then(|| Dossier::new(self.run_passes(id, Detail::Steps).0));
            Some((id, own.or_else(|| self.restore(id, false).ok()?).or_else(recorded)?))
        };
        let mut all: Vec<_> = selected.par_iter().filter_map(at_hand).collect();
        known.retain(|it| !selected.contains(&it.0));
        all.extend(known);
        all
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

    /// What happens to one function, and the function at the end.
    pub fn record(&self, id: FunctionId, detail: Detail) -> (Timeline, Function) {
        let Some(dumps) = self.dumps() else {
            // A file has neither moves nor counters.
            let is_saved = self.saved().is_some();
            let live = (!is_saved || detail != Detail::Steps).then(|| {
                self.run_passes(id, if is_saved { detail.max(Detail::Steps) } else { detail })
            });
            let live = live.filter(|(timeline, _)| self.agrees_with_saved(id, timeline));
            return live
                .or_else(|| self.saved_trunk(id))
                .unwrap_or_else(|| self.run_passes(id, detail));
        };
        let recorded = self.saved_trunk(id).or_else(|| dumps.record(&self.program, self.name(id)));
        recorded.unwrap_or_else(|| (Timeline::default(), self.input(id)))
    }

    /// Runs the built-in passes, but for the steps that are skipped.
    pub(super) fn run_passes(&self, id: FunctionId, detail: Detail) -> (Timeline, Function) {
        self.run_pipeline(id, detail, self.withheld.get(&id).map_or(&[], |it| it))
    }

    pub(super) fn run_pipeline(
        &self,
        id: FunctionId,
        detail: Detail,
        withheld: &[Withheld],
    ) -> (Timeline, Function) {
        let Source::BuiltIn(pipeline) = &self.source else {
            return (Timeline::default(), self.input(id));
        };
        let (timeline, output) = self.program.run(pipeline, self.input(id), detail, withheld);
        let leg =
            Leg { passes: pipeline.to_string(), withheld: withheld.to_vec(), ..Leg::default() };
        (Timeline { legs: vec![leg], ..timeline }, output)
    }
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
