//! Steps from a list of passes that has the user's own programs in it, as `command<…>`.
//!
//! Such a program sees and may change the whole module. So the list is cut into phases, each of
//! which starts from the module that the one before it left: a program, or a row of built-in passes.

mod user_steps;

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;
use rayon::prelude::*;
use user_steps::UserSteps;

use super::builtin::BuiltIn;
use super::{
    OnFindings, OnVerdict, Output, Recording, Selection, StepSource, StopAfter, Version,
    transitions,
};
use crate::body::Symbol;
use crate::check::Checker;
use crate::engine::input::PlannedPhase;
use crate::engine::{Finding, FunctionId, Functions, Program, Watch};
use crate::passes::Target;
use crate::toolchain::Cancel;
use crate::walk::{Detail, Execution, Function, Timeline};

/// The steps of all phases. The programs have run, each once, by the time that it exists.
pub struct Commands {
    functions: Functions,
    target: &'static Target,
    passes: String,
    phases: Vec<Phase>,
    /// Why the phases after the last of those have not run.
    stopped: Option<String>,
}

enum Phase {
    BuiltIn(BuiltIn),
    Command(UserSteps),
}

/// The [`crate::walk::PassRun::order`] of a run says which phase it is of, in steps of this.
const RUNS_PER_PHASE: usize = 1 << 20;

impl Commands {
    pub fn run(
        program: &Arc<Program>,
        target: &'static Target,
        planned: &[PlannedPhase],
        watch: &Watch,
    ) -> Result<Commands> {
        let ids = program.functions().into_iter();
        let mut latest: IndexMap<Symbol, Function> =
            ids.map(|id| (program.code(id).name(), program.function(id))).collect();
        let (mut current, mut phases, mut stopped) = (program.clone(), Vec::new(), None);
        let (mut text, mut made) = (program.ir().source.clone(), Vec::new());
        for (index, phase) in planned.iter().enumerate() {
            watch.count("running", index, planned.len(), "passes");
            match phase {
                PlannedPhase::BuiltIn(pipeline) => {
                    let passes = BuiltIn::new(&current, target, pipeline.clone());
                    if index + 1 < planned.len() {
                        let output = |&id: &FunctionId| {
                            passes.record(id, Detail::Rules, &Watch::default()).output
                        };
                        let outputs: Vec<_> = current.functions().par_iter().map(output).collect();
                        text = current.print(&outputs).into();
                        latest
                            .extend(outputs.into_iter().flatten().map(|it| (it.code().name(), it)));
                    }
                    phases.push(Phase::BuiltIn(passes));
                }
                PlannedPhase::Command(pass, command_line) => {
                    let known = latest.len();
                    let written = pass.run(&text, &watch.cancel)?;
                    let (steps, result) = UserSteps::new(command_line, text, written, &mut latest)?;
                    made.extend(latest.keys().skip(known).filter_map(|&it| steps.creation_of(it)));
                    text = result.ir().source.clone();
                    phases.push(Phase::Command(steps));
                    if let Err(fault) = result.verify() {
                        stopped = Some(format!("{fault:#}"));
                        break;
                    }
                    current = Arc::new(user_steps::with_ids_of(result, &latest));
                }
            }
        }
        let functions = Functions::of(program);
        functions.add_made(made);
        let entries = planned.iter().map(|phase| match phase {
            PlannedPhase::BuiltIn(pipeline) => pipeline.to_string(),
            PlannedPhase::Command(_, command_line) => format!("command<{command_line}>"),
        });
        let passes = Vec::from_iter(entries).join(",");
        Ok(Commands { functions, target, passes, phases, stopped })
    }

    /// The phase that makes step `number` of `timeline`, and how many steps come before that phase.
    fn phase_of(&self, timeline: &Timeline, number: usize) -> Option<(&Phase, usize)> {
        let step = timeline.steps.get(number.checked_sub(1)?)?;
        let index = timeline.runs[step.run].order / RUNS_PER_PHASE;
        Some((self.phases.get(index)?, steps_before(timeline, index)))
    }

    /// Gives `ask` a version that built-in passes have made, as their own phase knows it.
    fn in_phase<T>(&self, version: Version, ask: impl FnOnce(&BuiltIn, Version) -> T) -> Option<T> {
        let (Phase::BuiltIn(passes), before) = self.phase_of(version.timeline, version.steps)?
        else {
            return None;
        };
        let id = passes.functions().named(self.functions.name(version.id))?;
        let timeline = &passes.record(id, Detail::Steps, &Watch::default()).timeline;
        let (mut function, steps) = (passes.functions().input(id), version.steps - before);
        function.replay(timeline.steps.get(..steps)?);
        Some(ask(passes, Version { id, timeline, steps, function: &function }))
    }
}

/// How many steps of `timeline` come before the phase of this `index`.
fn steps_before(timeline: &Timeline, index: usize) -> usize {
    timeline.steps.partition_point(|it| timeline.runs[it.run].order < index * RUNS_PER_PHASE)
}

impl StepSource for Commands {
    fn functions(&self) -> &Functions {
        &self.functions
    }

    fn origin(&self) -> String {
        self.target.name.into()
    }

    fn pipeline(&self) -> String {
        self.passes.clone()
    }

    fn record(&self, id: FunctionId, detail: Detail, watch: &Watch) -> Recording {
        let name = self.functions.name(id);
        let input = Some(self.functions.input(id));
        let mut timeline = Timeline { input, ..Timeline::default() };
        for (index, phase) in self.phases.iter().enumerate() {
            let part = match phase {
                Phase::BuiltIn(passes) => passes
                    .functions()
                    .named(name)
                    .map(|id| passes.record(id, detail.max(Detail::Steps), watch).timeline),
                Phase::Command(steps) => Some(steps.timeline(name)),
            };
            let mut part = part.unwrap_or_default();
            part.runs.iter_mut().for_each(|run| run.order += index * RUNS_PER_PHASE);
            timeline.append(part);
        }
        if let (Some(last), Some(_)) = (timeline.runs.last_mut(), &self.stopped) {
            last.notice =
                Some(format!("{} leaves invalid IR, so no pass runs after it", last.pass));
        }
        Recording { timeline, ..Recording::default() }
    }

    fn judge(
        &self,
        timelines: &[(FunctionId, &Timeline)],
        checker: &Checker,
        watch: &Watch,
        on_verdict: OnVerdict,
    ) {
        for (index, phase) in self.phases.iter().enumerate() {
            let before = Vec::from_iter(timelines.iter().map(|it| steps_before(it.1, index)));
            match phase {
                Phase::BuiltIn(passes) => {
                    let own = timelines.par_iter().enumerate().filter_map(|(which, it)| {
                        let id = passes.functions().named(self.functions.name(it.0))?;
                        Some((which, id, passes.record(id, Detail::Steps, watch).timeline))
                    });
                    let own: Vec<_> = own.collect();
                    let parts = Vec::from_iter(own.iter().map(|it| (it.1, &it.2)));
                    passes.judge(&parts, checker, watch, &|part, step, judgement| {
                        let which = own[part].0;
                        on_verdict(which, before[which] + step, judgement);
                    });
                }
                Phase::Command(steps) => {
                    let judges = timelines.iter().zip(before).map(|(&(id, timeline), before)| {
                        let start = self.functions.start_of(id, timeline);
                        (transitions::TimelineJudge::new(start, timeline), before)
                    });
                    steps.judge(&Vec::from_iter(judges), checker, watch, on_verdict);
                }
            }
        }
    }

    /// All functions are judged together, so that each module of a program is read once.
    fn judge_all(
        &self,
        selection: Selection,
        checker: &Checker,
        watch: &Watch,
        on_findings: OnFindings,
    ) -> Result<Vec<(Symbol, String)>> {
        let record = |&id: &FunctionId| (id, self.record(id, Detail::Steps, watch).timeline);
        let recorded: Vec<_> = self.selected(selection).par_iter().map(record).collect();
        let timelines = Vec::from_iter(recorded.iter().map(|it| (it.0, &it.1)));
        let mut notices = Vec::new();
        for (&(id, timeline), verdicts) in
            timelines.iter().zip(self.verdicts(&timelines, checker, watch))
        {
            on_findings(Finding::of_steps(self.functions.input(id), timeline, verdicts));
            notices.extend(timeline.notices().map(|it| (self.functions.name(id), it.to_owned())));
        }
        Ok(notices)
    }

    fn module_at(&self, version: Version, cancel: &Cancel) -> Result<Arc<str>> {
        match self.in_phase(version, |passes, own| passes.module_at(own, cancel)) {
            Some(module) => module,
            None if version.steps == 0 => Ok(self.first_module().into()),
            None => transitions::held_module(version).context("there is no such step"),
        }
    }

    fn execute(&self, version: Version, args: &str, cancel: &Cancel) -> Result<Execution> {
        self.in_phase(version, |passes, own| passes.execute(own, args, cancel)).unwrap_or_else(
            || transitions::execute(self.module_at(version, cancel), version.function, args),
        )
    }

    fn output(
        &self,
        selection: Selection,
        stop: Option<StopAfter>,
        watch: &Watch,
    ) -> Result<Output<'_>> {
        let plain = |text: &str| Output { text: text.to_owned().into(), ..Output::default() };
        let from = |passes: &'_ BuiltIn, stop| {
            let own = match selection {
                Selection::One(id) => passes.functions().named(self.functions.name(id)),
                Selection::All => None,
            };
            let output = passes.output(own.map_or(Selection::All, Selection::One), stop, watch)?;
            anyhow::Ok(Output { notices: output.notices, ..plain(&output.text) })
        };
        let Some(stop) = stop else {
            return match (&self.stopped, self.phases.last()) {
                (Some(fault), _) => bail!("{fault}"),
                (None, Some(Phase::BuiltIn(passes))) => from(passes, None),
                (None, Some(Phase::Command(steps))) => Ok(plain(steps.output())),
                (None, None) => Ok(plain(self.first_module())),
            };
        };
        let timeline = &self.record(stop.function, Detail::Steps, watch).timeline;
        stop.run_in(timeline, &self.functions)?;
        let function = &self.functions.input(stop.function);
        let version = Version { id: stop.function, timeline, steps: stop.step, function };
        let own = self.in_phase(version, |passes, own| {
            from(passes, Some(StopAfter { function: own.id, step: own.steps }))
        });
        own.unwrap_or_else(|| Ok(plain(&self.module_at(version, &watch.cancel)?)))
    }

    fn ensure_can_rerun(&self) -> Result<()> {
        bail!("a list of passes with `command<…>` runs only as it was typed, so it has no branches")
    }

    fn records_moves(&self) -> bool {
        true
    }
}
