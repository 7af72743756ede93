//! Bringing what was found in a whole module back to a timeline, whose instructions have other ids.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, anyhow};
use cranelift_entity::EntityRef;

use super::judge::use_places;
use super::{JudgedFunction, RunJudge};
use crate::body::{Code, Symbol};
use crate::check::{Checker, Side, interpret};
use crate::engine::source::Version;
use crate::ir;
use crate::toolchain::{Cancel, ModuleDump, Sides};
use crate::walk::{Execution, Function, Judgement, Reason, Timeline, Verdict};

/// Takes the verdicts on the steps of one timeline of real LLVM, in any order.
pub struct TimelineJudge<'a> {
    timeline: &'a Timeline,
    pub name: Symbol,
    /// The function after so many steps.
    replay: Mutex<(Function, usize)>,
}

impl<'a> TimelineJudge<'a> {
    pub fn new(start: Function, timeline: &'a Timeline) -> Self {
        TimelineJudge { timeline, name: start.code().name(), replay: Mutex::new((start, 0)) }
    }

    /// The verdict on the step at `index` from the modules that it holds, or else `lack`.
    pub fn judge_held(
        &self,
        index: usize,
        lack: Reason,
        checker: &Checker,
        cancel: &Cancel,
    ) -> Judgement {
        let step = &self.timeline.steps[index];
        let Some([before, after]) = step.modules.clone() else {
            return Verdict::Unknown(lack).into();
        };
        let run = self.timeline.runs[step.run].compiler_run;
        let sides = Sides { before: ModuleDump::new(before), after: ModuleDump::new(after) };
        let judge = RunJudge::new(sides, run, checker, cancel);
        let judged = judge.judge(&[self.name]).into_iter().next();
        judged.map_or(Verdict::Unknown(lack).into(), |judged| self.accept(index, judged))
    }

    /// The verdict on the step at `index`, with the timeline's own ids. The step learns its
    /// locations, if its dump had none.
    pub fn accept(&self, index: usize, judged: JudgedFunction) -> Judgement {
        let JudgedFunction { mut verdict, locations, .. } = judged;
        let step = &self.timeline.steps[index];
        if step.locations.get().is_none() && locations.iter().any(Option::is_some) {
            let insts = self.with_function(index + 1, |function| function.code().all_insts());
            if insts.len() == locations.len() {
                let located =
                    insts.into_iter().zip(locations).filter_map(|(id, it)| Some((id, it?)));
                _ = step.locations.set(located.collect());
            }
        }
        if let Verdict::Wrong(witness) = &mut verdict {
            let is_own = *witness.entry == *self.name;
            for (execution, steps) in
                [(&mut witness.before, index), (&mut witness.after, index + 1)]
            {
                match is_own {
                    true => self.with_function(steps, |function| use_own_ids(execution, function)),
                    false => execution.values.clear(),
                }
            }
        }
        verdict.into()
    }

    fn with_function<T>(&self, steps: usize, look: impl FnOnce(&Function) -> T) -> T {
        let (function, done) = &mut *self.replay.lock().unwrap_or_else(PoisonError::into_inner);
        function.replay(self.timeline.steps.get(*done..steps).unwrap_or_default());
        function.rewind(self.timeline.steps.get(steps..*done).unwrap_or_default());
        *done = steps;
        look(function)
    }
}

/// The module around `version`, if a step on either side of it holds that.
pub fn held_module(Version { timeline, steps, .. }: Version) -> Option<Arc<str>> {
    match timeline.steps[..steps].last() {
        Some(last) => Some(last.modules.as_ref()?[1].clone()),
        None => Some(timeline.steps.first()?.modules.as_ref()?[0].clone()),
    }
}

/// Runs `own` as it stands in `module`.
pub fn execute(module: Result<Arc<str>>, own: &Function, args: &str) -> Result<Execution> {
    let module = ir::Module::parse(module.context("this cannot be run")?)
        .map_err(|it| anyhow!(it.message))?;
    let name = own.code().name();
    let function = module.functions.iter().find(|it| it.name() == name);
    let function = function.with_context(|| format!("@{name} does not exist yet"))?;
    let mut execution = interpret::execute(Side { module: &module, function }, args)?;
    use_places(&mut execution, Some(function));
    use_own_ids(&mut execution, own);
    Ok(execution)
}

/// `execution` knows its instructions by their places in the listing.
fn use_own_ids(execution: &mut Execution, own: &Function) {
    let ids = own.code().all_insts();
    execution.values.retain_mut(|(id, _)| ids.get(id.index()).map(|own| *id = *own).is_some());
}
