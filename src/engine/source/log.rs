//! Steps from a log that the user saved of LLVM's dumps.

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::transitions::{self, LifecycleTracker, ModuleTexts, Numbering, TimelineJudge};
use super::{OnVerdict, Output, Recording, Selection, StepSource, StopAfter, Version};
use crate::body::Symbol;
use crate::check::Checker;
use crate::engine::{FunctionId, Functions, Program, Watch};
use crate::ir;
use crate::toolchain::{Cancel, Dump, DumpedCode, ModuleDump, Occasion, Sides};
use crate::walk::{Detail, LifecycleEvent, Reason, Stage, Timeline};

/// The dumps of a log, and the steps that they come to.
pub struct Log {
    functions: Functions,
    dumps: Arc<[Dump]>,
    /// The first dump that is a whole module.
    start: Option<Arc<ModuleDump>>,
    timelines: FxHashMap<Symbol, Timeline>,
    lifecycle: OnceLock<Vec<LifecycleEvent>>,
}

impl Log {
    pub fn new(program: &Arc<Program>, dumps: Arc<[Dump]>) -> Log {
        let codes = dumps.iter().flat_map(|dump| [&dump.before, &dump.after]).flatten();
        let start =
            codes.filter_map(DumpedCode::module).next().filter(|it| it.outline().is_ok()).cloned();
        let (timelines, lifecycle) = Default::default();
        let log = Log { functions: Functions::of(program), dumps, start, timelines, lifecycle };
        Log { timelines: log.number_steps(), ..log }
    }

    fn number_steps(&self) -> FxHashMap<Symbol, Timeline> {
        let start = self.start.as_ref().and_then(|it| ir::Module::parse(it.text.clone()).ok());
        let mut numbering =
            Numbering::new(start.as_ref().unwrap_or(self.functions.program().ir()), None);
        let mut timelines = FxHashMap::<Symbol, Timeline>::default();
        let mut keep = |transition: transitions::Transition, modules: Option<ModuleTexts>| {
            for mut stretch in transition.stretches {
                // The modules are those around the run, and no other step's.
                if stretch.timeline.runs.iter().any(|it| it.compiler_run == transition.run) {
                    stretch
                        .timeline
                        .steps
                        .iter_mut()
                        .for_each(|step| step.modules = modules.clone());
                }
                timelines.entry(stretch.start.code().name()).or_default().append(stretch.timeline);
            }
        };
        for (index, dump) in self.dumps.iter().enumerate() {
            keep(numbering.follow(dump), self.modules_around(index));
        }
        keep(numbering.finish(), None);
        timelines
    }

    /// The module of the dump before stands in for the one before the run, unless a filter has hidden
    /// other runs in between. Their work would show in other functions.
    fn modules_around(&self, index: usize) -> Option<ModuleTexts> {
        let dump = &self.dumps[index];
        let (run, after) = (dump.run()?, dump.after.as_ref()?.module()?.clone());
        if let Some(before) = &dump.before {
            return Some([before.module()?.text.clone(), after.text.clone()]);
        }
        let previous = self.dumps[..index]
            .iter()
            .rfind(|it| !matches!(it.occasion, Occasion::Unchanged(_)))?;
        let sides = Sides { before: previous.after.as_ref()?.module()?.clone(), after };
        let is_in_unit = !run.unit.is_abridged()
            && transitions::changed_functions(&sides).iter().all(|&it| run.unit.includes(it));
        let may_reach_callers = !run.unit.is_local() && self.dumps[0].occasion == Occasion::Start;
        if is_in_unit || may_reach_callers {
            Some([sides.before, sides.after].map(|it| it.text.clone()))
        } else {
            None
        }
    }

    fn timeline(&self, id: FunctionId) -> Option<&Timeline> {
        self.timelines.get(&self.functions.name(id))
    }
}

impl StepSource for Log {
    fn functions(&self) -> &Functions {
        &self.functions
    }

    fn origin(&self) -> String {
        "log".into()
    }

    fn pipeline(&self) -> String {
        "the logged passes".into()
    }

    fn record(&self, id: FunctionId, _: Detail, _: &Watch) -> Recording {
        Recording {
            timeline: self.timeline(id).cloned().unwrap_or_default(),
            ..Recording::default()
        }
    }

    fn judge(
        &self,
        timelines: &[(FunctionId, &Timeline)],
        checker: &Checker,
        watch: &Watch,
        on_verdict: OnVerdict,
    ) {
        timelines.par_iter().enumerate().for_each(|(which, &(id, timeline))| {
            let judge = TimelineJudge::new(self.functions.start_of(id, timeline), timeline);
            for index in 0..timeline.steps.len() {
                let lack = match timeline.runs[timeline.steps[index].run].compiler_run {
                    Some(run) if run.stage == Stage::CodeGenerator => Reason::LogOfCodeGenerator,
                    _ => Reason::LogLacksModules,
                };
                let judgement = judge.judge_held(index, lack, checker, &watch.cancel);
                if watch.is_cancelled() {
                    return;
                }
                on_verdict(which, index, judgement);
            }
        });
    }

    fn module_at(&self, version: Version, _: &Cancel) -> Result<Arc<str>> {
        transitions::held_module(version).context(Reason::LogLacksModules)
    }

    /// The latest dump of each function, since a log seldom has more.
    fn output(
        &self,
        selection: Selection,
        stop: Option<StopAfter>,
        _: &Watch,
    ) -> Result<Output<'_>> {
        let mut last = usize::MAX;
        if let Some(stop) = stop {
            let timeline = self.timeline(stop.function).cloned().unwrap_or_default();
            last =
                stop.run_in(&timeline, &self.functions)?.map_or(0, |run| timeline.runs[run].order);
        }
        let mut texts: indexmap::IndexMap<_, _> = self
            .selected(selection)
            .into_iter()
            .map(|id| (self.functions.name(id), None))
            .collect();
        for dump in self.dumps.iter() {
            let is_reached = dump.run().is_some_and(|run| run.order() <= last);
            for (code, is_latest) in [(&dump.before, false), (&dump.after, is_reached)] {
                for name in code.iter().flat_map(DumpedCode::names) {
                    if let Some(text) = texts.get_mut(&name).filter(|it| is_latest || it.is_none())
                    {
                        *text = code.as_ref().and_then(|it| it.function(name));
                    }
                }
            }
        }
        let text = Vec::from_iter(texts.values().flatten().map(|it| it.as_str())).join("\n");
        Ok(Output { text: text.into(), ..Output::default() })
    }

    fn first_module(&self) -> &str {
        self.start.as_ref().map_or(&self.functions.program().ir().source, |it| &it.text)
    }

    fn lifecycle(&self, _: &Watch) -> Result<&[LifecycleEvent]> {
        Ok(self.lifecycle.get_or_init(|| {
            let mut tracker = LifecycleTracker::new(self.context());
            self.dumps.iter().for_each(|dump| tracker.follow(dump));
            tracker.finish().0
        }))
    }
}
