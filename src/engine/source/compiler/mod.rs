//! Steps from the user's own compiler, which runs as they are asked for.

mod back_end;
mod output;
mod progress;
mod replay;
mod skips;
mod sweep;
mod verdicts;
mod visits;

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, bail, ensure};
use progress::RunCounter;

use super::transitions::{
    LengthOfMain, LifecycleTracker, Numbering, RunJudge, Transition, held_module, summarise,
};
use super::{
    OnFindings, OnVerdict, Output, Recording, Selection, StepSource, StopAfter, Stretch, Version,
};
use crate::arch::RegisterFile;
use crate::body::Symbol;
use crate::check::Checker;
use crate::engine::input::Stages;
use crate::engine::{FunctionId, Functions, Program, Watch, locations};
use crate::toolchain::{
    Assembly, Cancel, Compilation, CompileError, Dump, DumpFilter, ListedRun, Observer, Sides,
};
use crate::walk::{
    CompilerRun, Detail, Function, LifecycleEvent, PassRun, PipelineSegment, Stage, Step, Timeline,
    Unit,
};

/// The inliners by name and by class. LLVM may run the first of them as a required pass.
const INLINERS: [&str; 4] = ["always-inline", "AlwaysInlinerPass", "inline", "InlinerPass"];

/// Gives the dumps of one stage, in the manner of [`Compilation::dumps`].
type Dumper<'a> =
    &'a dyn Fn(&Compilation, Observer, &mut dyn FnMut(Dump)) -> Result<(), CompileError>;

/// clang, rustc, opt or llc, on one program.
pub struct Compiler {
    functions: Functions,
    stages: Stages,
    runs: RunCounter,
    lifecycle: OnceLock<Vec<LifecycleEvent>>,
    length_of_main: LengthOfMain,
    /// The optimizer's runs and its output, once they have been listed for a replay.
    listing: OnceLock<(Vec<ListedRun>, String)>,
}

impl Compiler {
    pub fn new(program: &Arc<Program>, stages: Stages) -> Compiler {
        let runs = RunCounter::new(program.function_count(), &stages.pipeline());
        let (functions, length_of_main) = (Functions::of(program), LengthOfMain::of(program));
        let (lifecycle, listing) = Default::default();
        Compiler { functions, stages, runs, lifecycle, length_of_main, listing }
    }

    pub fn stages(&self) -> &Stages {
        &self.stages
    }

    /// The same program under other stages.
    pub fn with_stages(&self, stages: Stages) -> Compiler {
        Compiler::new(self.functions.program(), stages)
    }

    /// The steps of `function`, which a pass may have made.
    pub fn record_by_name(&self, function: Symbol, watch: &Watch) -> Recording {
        self.record_named(&self.stages, function, watch)
    }

    /// Does `work`, which runs all of `stage` once or more, and tells `watch` how far it has got.
    pub fn observe<T>(
        &self,
        stage: Stage,
        activity: &'static str,
        watch: &Watch,
        work: impl FnOnce(Observer) -> T,
    ) -> T {
        let on_run = &|number| (watch.on_progress)(self.runs.progress(stage, activity, number));
        on_run(0);
        let done = work(Observer { cancel: &watch.cancel, on_run });
        if !watch.is_cancelled() {
            self.runs.complete(stage);
        }
        done
    }

    /// The number of the step that `run` makes of `function`, or would make if it changed it.
    pub fn step_of(&self, function: Symbol, run: &CompilerRun, watch: &Watch) -> usize {
        self.find_step(function, run, watch).0
    }

    /// The number of the step that `run` makes of `function`, and that run as its dump describes it.
    /// An announcement alone does not say how many required runs came before it.
    pub fn find_step(
        &self,
        function: Symbol,
        run: &CompilerRun,
        watch: &Watch,
    ) -> (usize, CompilerRun) {
        let timeline = self.record_named(&self.stages, function, watch).timeline;
        let runs =
            Vec::from_iter(timeline.steps.iter().map(|step| timeline.runs[step.run].compiler_run));
        let is_it = |it: &Option<CompilerRun>| it.is_some_and(|it| it.is_same_run(run));
        let is_earlier = |it: &Option<CompilerRun>| {
            it.is_some_and(|it| (it.stage, it.bisect_number) < (run.stage, run.bisect_number))
        };
        let earlier = || runs.iter().rposition(is_earlier).map_or(0, |last| last + 1);
        let index = runs.iter().position(is_it).unwrap_or_else(earlier);
        (index + 1, runs.get(index).filter(|it| is_it(it)).and_then(|&it| it).unwrap_or(*run))
    }

    /// The assembly that the compile behind `timeline` ends in for `function`.
    pub fn assembly(
        &self,
        function: Symbol,
        timeline: &Timeline,
        watch: &Watch,
    ) -> Result<Vec<String>> {
        let observer = Observer::silent(&watch.cancel);
        let stages = self.stages_at(timeline, timeline.steps.len())?;
        let assembly =
            Assembly::new(stages.compilation(Stage::CodeGenerator, observer)?.output(observer)?);
        let untabbed = |line: &str| line.replacen('\t', "    ", 1).replace('\t', " ");
        let lines = Vec::from_iter(assembly.lines_of(&function).map(untabbed));
        ensure!(!lines.is_empty(), "the assembly has no code for this function");
        Ok(lines)
    }

    /// How the compiler comes to make `run`, as a sentence without its full stop.
    pub fn describe(&self, run: &CompilerRun) -> String {
        let tool = self.stages.tool_name(run.stage);
        let (unit, number) =
            (crate::body::readable_name(&run.unit.to_string()).into_owned(), run.bisect_number);
        match run.is_required {
            true => format!("{tool} runs it on {unit}, as a required pass after run {number}"),
            false => format!("{tool} runs it on {unit}, as run {number} of -opt-bisect-limit"),
        }
    }

    /// The one stream of transitions: of `only` that function or of all, through both stages.
    pub fn transitions(
        &self,
        stages: &Stages,
        only: Option<Symbol>,
        watch: &Watch,
        emit: &mut dyn FnMut(Transition),
    ) -> Result<(), CompileError> {
        let filter =
            if only.is_some() { DumpFilter::Functions(only.as_slice()) } else { DumpFilter::All };
        self.transitions_by(
            &|stage, observer, emit| stage.dumps(filter, observer, emit),
            stages,
            only,
            watch,
            emit,
        )
    }

    /// The transitions of the dumps that `dumper` gives for each stage.
    fn transitions_by(
        &self,
        dumper: Dumper,
        stages: &Stages,
        only: Option<Symbol>,
        watch: &Watch,
        emit: &mut dyn FnMut(Transition),
    ) -> Result<(), CompileError> {
        let mut numbering = Numbering::new(self.functions.program().ir(), only);
        let mut follow = |compilation: &Compilation, activity| {
            self.observe(compilation.stage(), activity, watch, |observer| {
                dumper(compilation, observer, &mut |dump| emit(numbering.follow(&dump)))
            })
        };
        let ended =
            stages.optimizer.iter().try_for_each(|it| follow(it, "optimizing")).and_then(|()| {
                let code_generator = stages.code_generator(Observer::silent(&watch.cancel))?;
                code_generator.iter().try_for_each(|it| follow(it, "generating code"))
            });
        emit(numbering.finish());
        ended
    }

    /// The registers of the target that the user's flags name, or else the module.
    fn register_file(&self) -> Option<RegisterFile> {
        let mut flags = self.stages.llc.iter().flat_map(|it| it.driver().flags());
        let named = flags
            .clone()
            .zip(flags.clone().skip(1))
            .find(|it| it.0.ends_with("-mtriple"))
            .map(|it| it.1.as_str());
        let named = named.or_else(|| flags.find_map(|it| Some(it.split_once("-mtriple=")?.1)));
        RegisterFile::of_triple(named.or(self.functions.program().ir().triple.as_deref())?)
    }

    /// The judge of one of the optimizer's runs.
    fn judge_of<'a>(
        &'a self,
        run: CompilerRun,
        sides: Sides,
        checker: &'a Checker,
        cancel: &'a Cancel,
    ) -> RunJudge<'a> {
        RunJudge::new(sides, Some(run), checker, cancel).with_length_of_main(&self.length_of_main)
    }

    /// What the optimizer writes. Where its runs are to be replayed, the same compile lists them.
    pub fn optimized_module(&self, watch: &Watch) -> Option<String> {
        if replay::is_worthwhile(self) {
            return Some(self.listing(watch)?.1.clone());
        }
        let optimizer = self.stages.optimizer.as_ref()?;
        self.observe(Stage::Optimizer, "compiling", watch, |it| optimizer.output(it)).ok()
    }

    fn listing(&self, watch: &Watch) -> Option<&(Vec<ListedRun>, String)> {
        if self.listing.get().is_none() {
            let optimizer = self.stages.optimizer.as_ref()?;
            let listed =
                self.observe(Stage::Optimizer, "compiling", watch, |it| optimizer.listing(it));
            _ = self.listing.set(listed.ok()?);
        }
        self.listing.get()
    }

    fn only(&self, selection: Selection) -> Option<Symbol> {
        if let Selection::One(id) = selection { Some(self.functions.name(id)) } else { None }
    }

    fn record_named(&self, stages: &Stages, function: Symbol, watch: &Watch) -> Recording {
        let mut timeline = Timeline::default();
        let ended = self.transitions(stages, Some(function), watch, &mut |transition| {
            for stretch in transition.stretches {
                (watch.on_steps)(&stretch.timeline);
                timeline.append(stretch.timeline);
            }
        });
        let failure = ended.err().map(|error| error.to_string());
        if let Some(failure) = &failure {
            let run = PassRun::new(Symbol::new("unfinished"), 0..0);
            let runs = vec![PassRun { notice: Some(failure.replace('\n', " ")), ..run }];
            timeline.append(Timeline { runs, ..Timeline::default() });
        }
        timeline.segments.push(self.first_segment());
        Recording { timeline, output: None, failure }
    }

    fn first_segment(&self) -> PipelineSegment {
        let [left_out, left_out_by_llc] = [&self.stages.optimizer, &self.stages.llc]
            .map(|it| it.as_ref().map(|it| it.left_out().to_vec()).unwrap_or_default());
        PipelineSegment {
            passes: self.pipeline(),
            left_out,
            left_out_by_llc,
            ..PipelineSegment::default()
        }
    }

    /// The stages that make the step at `index` of `timeline`.
    fn stages_at(&self, timeline: &Timeline, index: usize) -> Result<Stages> {
        match timeline.segment_after(index) {
            Some(segment) => self.stages.for_segment(segment, self.first_module()),
            None => Ok(self.stages.clone()),
        }
    }

    /// The optimizer that makes the step at `index` of `timeline`, and the run in which it does.
    fn optimizer_run(
        &self,
        timeline: &Timeline,
        index: usize,
    ) -> Result<(Compilation, CompilerRun)> {
        let made = run_of(timeline, index)?;
        ensure!(made.stage == Stage::Optimizer, "{} is a pass of the code generator", made.pass);
        Ok((self.stages_at(timeline, index)?.optimizer.context("no optimizer runs")?, made))
    }
}

/// The run that makes the step at `index` of `timeline`.
fn run_of(timeline: &Timeline, index: usize) -> Result<CompilerRun> {
    let run = &timeline.runs[timeline.steps.get(index).context("there is no such step")?.run];
    run.compiler_run.context("the compiler did not say which run made this step")
}

impl StepSource for Compiler {
    fn functions(&self) -> &Functions {
        &self.functions
    }

    fn origin(&self) -> String {
        self.stages.origin()
    }

    fn pipeline(&self) -> String {
        self.stages.pipeline()
    }

    fn record(&self, id: FunctionId, _: Detail, watch: &Watch) -> Recording {
        self.record_named(&self.stages.explaining(), self.functions.name(id), watch)
    }

    fn judge(
        &self,
        timelines: &[(FunctionId, &Timeline)],
        checker: &Checker,
        watch: &Watch,
        on_verdict: OnVerdict,
    ) {
        verdicts::judge_timelines(self, timelines, checker, watch, on_verdict);
    }

    fn module_at(&self, version: Version, cancel: &Cancel) -> Result<Arc<str>> {
        if let Some(held) = held_module(version) {
            return Ok(held);
        }
        let Some(index) = version.steps.checked_sub(1) else {
            return Ok(self.first_module().into());
        };
        let (optimizer, run) =
            self.optimizer_run(version.timeline, index).context("there is no whole module")?;
        let sides = optimizer.modules_of(run, Observer::silent(cancel))?;
        Ok(sides.context(crate::walk::Reason::ModulesNotPrinted)?.after.text.clone())
    }

    fn output(&self, _: Selection, stop: Option<StopAfter>, watch: &Watch) -> Result<Output<'_>> {
        let text = match stop {
            Some(stop) => output::after_step(self, stop, watch)?,
            None => output::at_end(self, watch)?,
        };
        Ok(Output { text: text.into(), ..Output::default() })
    }

    fn stream(
        &self,
        selection: Selection,
        _: Detail,
        watch: &Watch,
        take: &(dyn Fn(Stretch) + Sync),
    ) -> Result<()> {
        let mut emit = |transition: Transition| transition.stretches.into_iter().for_each(take);
        Ok(self.transitions(&self.stages.explaining(), self.only(selection), watch, &mut emit)?)
    }

    fn streams_in_order(&self) -> bool {
        true
    }

    fn judge_all(
        &self,
        selection: Selection,
        checker: &Checker,
        watch: &Watch,
        on_findings: OnFindings,
    ) -> Result<Vec<(Symbol, String)>> {
        sweep::judge_all(self, self.only(selection), checker, watch, on_findings)
    }

    fn ensure_can_rerun(&self) -> Result<()> {
        Ok(())
    }

    fn withhold(
        &self,
        segment: &mut PipelineSegment,
        timeline: &Timeline,
        index: usize,
    ) -> Result<()> {
        let run = self.run_to_leave_out(timeline, index)?;
        match self.stages.is_by_llc(run.stage) {
            true => segment.left_out_by_llc.push(run.bisect_number),
            false => segment.left_out.push(run.bisect_number),
        }
        Ok(())
    }

    fn run_segment(
        &self,
        segment: &PipelineSegment,
        mut function: Function,
        watch: &Watch,
    ) -> Result<Recording> {
        let stages = self.stages.for_segment(segment, self.first_module())?.explaining();
        let quiet = Watch { on_steps: &|_| {}, ..watch.clone() };
        let mut rest = self.record_named(&stages, function.code().name(), &quiet);
        // The dumps have ids of their own, and the branch has to go on with those of its parent.
        let mut theirs = rest.timeline.input.take().unwrap_or_else(|| function.clone());
        for step in &mut rest.timeline.steps {
            theirs.apply(&step.change);
            let change = if step.change.is_creation() {
                step.change.clone()
            } else {
                function.follow(&theirs)
            };
            let located = step
                .locations
                .get()
                .and_then(|it| locations::of_copy(function.code(), theirs.code(), it));
            let (subject, block) = summarise(&function, &change).focus;
            *step = Step {
                change,
                subject,
                block,
                locations: located.map_or_else(OnceLock::new, OnceLock::from),
                ..step.clone()
            };
        }
        Ok(rest)
    }

    fn visits(&self, before: Version, watch: &Watch) -> Result<Timeline> {
        visits::split(self, before, watch)
    }

    /// Takes two more compiles: one to learn which passes work on the whole module, and one that
    /// dumps just those and the inliners.
    fn lifecycle(&self, watch: &Watch) -> Result<&[LifecycleEvent]> {
        if let Some(known) = self.lifecycle.get() {
            return Ok(known);
        }
        let Some(optimizer) = &self.stages.optimizer else {
            bail!("llc inlines nothing: this view needs --opt")
        };
        let mut tracker = LifecycleTracker::new(self.context());
        self.observe(Stage::Optimizer, "optimizing", watch, |observer| {
            let on_module =
                optimizer.runs(observer).0.into_iter().filter(|run| run.unit == Unit::Module);
            let passes = Vec::from_iter(
                on_module.flat_map(|it| [it.pass.get(), it.class.get()]).chain(INLINERS),
            );
            optimizer
                .dumps(DumpFilter::Passes(&passes), observer, &mut |dump| tracker.follow(&dump))
        })
        .map_err(|error| anyhow!(error))?;
        let (events, made) = tracker.finish();
        self.functions.add_made(made);
        Ok(self.lifecycle.get_or_init(|| events))
    }

    fn compiler(&self) -> Option<&Compiler> {
        Some(self)
    }
}
