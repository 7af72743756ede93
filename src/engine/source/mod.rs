//! Where steps come from. Each source is one implementation of [`StepSource`], and every pane,
//! command and export works on all of them.

pub(super) mod builtin;
pub(super) mod command;
pub(super) mod compiler;
mod log;
mod output;
pub(super) mod saved;
pub(super) mod transitions;
mod two_files;

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, bail};
use builtin::BuiltIn;
use command::Commands;
use compiler::Compiler;
use log::Log;
pub use output::{Output, Stats, StopAfter};
use rayon::prelude::*;
use saved::Saved;
use two_files::TwoFiles;

use super::input::{Plan, Stages, Steps};
use super::{Finding, FunctionId, Functions, Watch, parallel};
use crate::body::Symbol;
use crate::check::Checker;
use crate::ir;
use crate::passes::Pipeline;
use crate::toolchain::Cancel;
use crate::walk::{
    Cursor, Detail, Execution, Fork, Function, FunctionSession, Judgement, LifecycleEvent,
    PipelineSegment, Timeline,
};

const CANNOT_RERUN: &str =
    "another future needs passes that can run again: built-in ones, or those of a real compiler";

/// The steps of one function, as far as the source got.
#[derive(Default)]
pub struct Recording {
    pub timeline: Timeline,
    /// The function at the end, from a source of built-in passes. They may have kept no edits.
    pub output: Option<Function>,
    /// Why a tool did not get to the end.
    pub failure: Option<String>,
}

/// Some consecutive steps of one function.
pub struct Stretch {
    /// The function before them.
    pub start: Function,
    /// How many steps of the function come before them.
    pub steps_before: usize,
    pub timeline: Timeline,
}

/// One version of a function: the one after so many steps of a timeline.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub id: FunctionId,
    pub timeline: &'a Timeline,
    pub steps: usize,
    pub function: &'a Function,
}

impl<'a> Version<'a> {
    /// The version of function `id` that `cursor` stands on.
    pub fn at(id: FunctionId, cursor: &'a Cursor) -> Version<'a> {
        Version {
            id,
            timeline: cursor.timeline(),
            steps: cursor.position().steps,
            function: cursor.function(),
        }
    }
}

/// The functions that a command works on.
#[derive(Clone, Copy, PartialEq)]
pub enum Selection {
    All,
    One(FunctionId),
}

/// A callback that gets the index of a timeline among those that are judged, the index of a step,
/// and its verdict.
pub type OnVerdict<'a> = &'a (dyn Fn(usize, usize, Judgement) + Sync);
/// A callback that gets some steps, each with its verdict.
pub type OnFindings<'a> = &'a mut (dyn FnMut(Vec<Finding>) + Send);

/// Makes a branch again from its parent and its fork, if that can be done.
pub type Rerun<'a> = &'a dyn Fn(&Timeline, &Fork) -> Option<Timeline>;

/// The source that `plan` calls for.
pub fn open(plan: &Plan, watch: &Watch) -> Result<Box<dyn StepSource>> {
    let built_in =
        |pipeline: &Arc<Pipeline>| BuiltIn::new(&plan.program, plan.target, pipeline.clone());
    Ok(match &plan.steps {
        Steps::BuiltIn(pipeline) => {
            let mut passes = built_in(pipeline);
            passes.skip(&plan.skips)?;
            Box::new(passes)
        }
        Steps::Commands(phases) => {
            Box::new(Commands::run(&plan.program, plan.target, phases, watch)?)
        }
        Steps::Compiler(stages) => {
            let mut compiler = Compiler::new(&plan.program, Stages::clone(stages));
            if !plan.skips.is_empty() {
                compiler.skip(&plan.skips, watch)?;
            }
            Box::new(compiler)
        }
        Steps::Log(dumps) => Box::new(Log::new(&plan.program, dumps.clone())),
        Steps::TwoFiles(after) => Box::new(TwoFiles::new(&plan.program, after)),
        Steps::Saved(walk, pipeline) => {
            let mut passes = pipeline.as_ref().map(built_in);
            // Another release may have fewer steps. Its timeline is then not the saved one anyway.
            _ = passes.as_mut().map(|it| it.skip(&plan.skips));
            Box::new(Saved::new(&plan.program, walk.clone(), passes)?)
        }
    })
}

/// Something that makes steps. Nothing runs until steps are asked for.
///
/// The first seven methods are all that a source needs. The others have defaults that work function
/// by function, or that say what the source cannot do.
pub trait StepSource: Send + Sync {
    fn functions(&self) -> &Functions;

    /// Whose passes these are, in a word or two.
    fn origin(&self) -> String;

    fn pipeline(&self) -> String;

    /// The steps of one function.
    fn record(&self, id: FunctionId, detail: Detail, watch: &Watch) -> Recording;

    /// Judges each step of some timelines that came from here, until they end or `watch` cancels.
    fn judge(
        &self,
        timelines: &[(FunctionId, &Timeline)],
        checker: &Checker,
        watch: &Watch,
        on_verdict: OnVerdict,
    );

    /// The whole module around one version of a function.
    fn module_at(&self, version: Version, cancel: &Cancel) -> Result<Arc<str>>;

    /// The code at the end of the walk, or at `stop`.
    fn output(
        &self,
        selection: Selection,
        stop: Option<StopAfter>,
        watch: &Watch,
    ) -> Result<Output<'_>>;

    /// The function that the user means. Passes name those that they make after one that exists, as
    /// in `f.specialized.1`, so only such a name is worth running them for.
    fn find(&self, typed: &str, watch: &Watch) -> Result<FunctionId> {
        self.functions().find(typed).or_else(|missing| {
            let is_derived =
                typed.match_indices('.').any(|(at, _)| self.functions().find(&typed[..at]).is_ok());
            if !(is_derived || typed.starts_with("outlined_")) || self.lifecycle(watch).is_err() {
                return Err(missing);
            }
            self.functions().find(typed)
        })
    }

    /// The functions that have steps to give.
    fn selected(&self, selection: Selection) -> Vec<FunctionId> {
        match selection {
            Selection::All => self.functions().all(),
            Selection::One(id) => vec![id],
        }
    }

    /// Gives `take` all the steps, and keeps none. Those of one function come in order.
    fn stream(
        &self,
        selection: Selection,
        detail: Detail,
        watch: &Watch,
        take: &(dyn Fn(Stretch) + Sync),
    ) -> Result<()> {
        let selected = self.selected(selection);
        let counter = watch.counter("recording", selected.len(), "functions");
        selected.par_iter().for_each(|&id| {
            let timeline = self.record(id, detail, watch).timeline;
            take(Stretch {
                start: self.functions().start_of(id, &timeline),
                steps_before: 0,
                timeline,
            });
            counter();
        });
        Ok(())
    }

    /// Whether [`StepSource::stream`] keeps to the order of the runs across the whole module.
    fn streams_in_order(&self) -> bool {
        false
    }

    /// Each step of one timeline with its verdict, as far as `watch` lets it go.
    fn findings(
        &self,
        id: FunctionId,
        timeline: &Timeline,
        checker: &Checker,
        watch: &Watch,
    ) -> Vec<Finding> {
        let verdicts = self.verdicts(&[(id, timeline)], checker, watch).concat();
        Finding::of_steps(self.functions().start_of(id, timeline), timeline, verdicts)
    }

    /// For each timeline, the verdicts that [`StepSource::judge`] gives, by the index of a step.
    fn verdicts(
        &self,
        timelines: &[(FunctionId, &Timeline)],
        checker: &Checker,
        watch: &Watch,
    ) -> Vec<Vec<(usize, Judgement)>> {
        let verdicts = Mutex::new(vec![Vec::new(); timelines.len()]);
        self.judge(timelines, checker, watch, &|which, index, judgement| {
            verdicts.lock().unwrap_or_else(PoisonError::into_inner)[which].push((index, judgement));
        });
        verdicts.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// Judges every step, and keeps none. Gives what passes said of functions that they left alone.
    fn judge_all(
        &self,
        selection: Selection,
        checker: &Checker,
        watch: &Watch,
        on_findings: OnFindings,
    ) -> Result<Vec<(Symbol, String)>> {
        let (selected, mut notices) = (self.selected(selection), Vec::new());
        let counter = watch.counter("judging", selected.len(), "functions");
        let judge_one = |id: FunctionId| {
            if watch.is_cancelled() {
                return Default::default();
            }
            let quiet = Watch::silent(&watch.cancel);
            let timeline = self.record(id, Detail::Steps, &quiet).timeline;
            let (name, findings) =
                (self.functions().name(id), self.findings(id, &timeline, checker, &quiet));
            counter();
            (findings, Vec::from_iter(timeline.notices().map(|notice| (name, notice.to_owned()))))
        };
        let submit_all =
            |submit: &mut dyn FnMut(FunctionId)| selected.iter().copied().for_each(submit);
        parallel::map_in_order(submit_all, judge_one, |(findings, said)| {
            on_findings(findings);
            notices.extend(said);
        });
        Ok(notices)
    }

    /// What the user saved of a function: its branches, verdicts and notes. With `rerun`, the
    /// timelines get their moves back.
    fn stored(&self, _id: FunctionId, _rerun: Option<Rerun>) -> Option<FunctionSession> {
        None
    }

    /// The module that the first steps start from.
    fn first_module(&self) -> &str {
        &self.functions().program().ir().source
    }

    /// The module in which to analyse the functions of this source's timelines.
    fn context(&self) -> &ir::Module {
        self.functions().program().dump_context()
    }

    /// Runs one version of a function. `args` are as `exec --args` takes them.
    fn execute(&self, version: Version, args: &str, cancel: &Cancel) -> Result<Execution> {
        transitions::execute(self.module_at(version, cancel), version.function, args)
    }

    /// Fails where the passes cannot be run another way, as a branch needs.
    fn ensure_can_rerun(&self) -> Result<()> {
        bail!(CANNOT_RERUN)
    }

    /// Changes `segment`, which has made the step at `index` of `timeline`, to go without that step.
    fn withhold(
        &self,
        _segment: &mut PipelineSegment,
        _timeline: &Timeline,
        _index: usize,
    ) -> Result<()> {
        bail!(CANNOT_RERUN)
    }

    /// The steps that `segment` makes of `function`.
    fn run_segment(
        &self,
        _segment: &PipelineSegment,
        _function: Function,
        _watch: &Watch,
    ) -> Result<Recording> {
        bail!(CANNOT_RERUN)
    }

    /// The visits that make up the step after `before`.
    fn visits(&self, _before: Version, _watch: &Watch) -> Result<Timeline> {
        bail!("only a pass of a compiler that passwalk runs can be stopped halfway")
    }

    /// Which functions appear, are inlined and go, in the order of the pipeline.
    fn lifecycle(&self, _watch: &Watch) -> Result<&[LifecycleEvent]> {
        match self.built_in() {
            Some(_) => bail!("the built-in passes neither make nor delete functions"),
            None => bail!("these steps do not say which functions appear, are inlined or go"),
        }
    }

    /// Whether its timelines can have moves.
    fn records_moves(&self) -> bool {
        self.built_in().is_some()
    }

    /// The built-in passes, where the steps are theirs.
    fn built_in(&self) -> Option<&BuiltIn> {
        None
    }

    /// The user's compiler, where it makes the steps as they are asked for.
    fn compiler(&self) -> Option<&Compiler> {
        None
    }
}
