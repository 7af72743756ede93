//! Verdicts on real steps, and runs of the user's inputs. Both need whole modules.

use anyhow::{Context, Result, anyhow};
use rustc_hash::FxHashMap;

use super::legs::NO_MODULE;
use super::{Dumps, Feed};
use crate::body::{Code, Symbol};
use crate::check::{Checker, Side, interpret};
use crate::engine::debug_info;
use crate::engine::hunt::{Sides, Snapshot, effort_for, unhurried};

use crate::toolchain::{Cancel, Limits, Opt, Transition};
use crate::walk::{Execution, Function, Judgement, Leg, Reason, Step, Timeline, Verdict};

const FROM_LLC: &str = "passwalk does not judge the passes of llc";
const NEW: &str = "the function is new, so the steps of its callers say whether it is right";
const UNPRINTED: &str = "opt did not print the whole module after this run";
const UNSAVED: &str = "it had no verdict when the walk was saved";

impl Dumps {
    /// Judges the steps of a timeline that came from here, in order.
    pub fn judge(
        &self,
        ir: &str,
        timeline: &Timeline,
        checker: &Checker,
        cancel: &Cancel,
        report: &mut dyn FnMut(usize, Judgement),
    ) {
        let Some(function) = timeline.input.clone() else { return };
        let mut judge = Judge { timeline, function, done: 0, checker, cancel, report };
        let mut legs = timeline.legs.iter().filter(|_| timeline.inside.is_none());
        let lack = match &self.feed {
            Feed::Log { .. } => NO_MODULE.to_owned(),
            Feed::Absent { .. } => UNSAVED.to_owned(),
            Feed::Tools { opt: None, .. } => FROM_LLC.to_owned(),
            Feed::Tools { .. } => {
                let followed = legs.try_for_each(|leg| {
                    let (opt, ir) = self.opt_of(ir, leg)?;
                    judge.follow(&opt, ir, leg)
                });
                followed.map_or_else(|error| format!("{error:#}"), |()| FROM_LLC.to_owned())
            }
        };
        judge.catch_up(timeline.steps.len(), &lack);
    }

    /// Runs `own`, the function after so many `steps`, in the whole module of that time.
    pub fn execute(
        &self,
        ir: &str,
        (timeline, steps): (&Timeline, usize),
        own: &Function,
        args: &str,
        cancel: &Cancel,
    ) -> Result<Execution> {
        let name = own.code().name();
        let text = self.module_at(ir, (timeline, steps), cancel).context("this cannot be run")?;
        let snapshot = Snapshot::new(text);
        let module = snapshot.module().map_err(|it| anyhow!(it))?;
        let function = module.functions.iter().find(|it| it.name() == name);
        let function = function.with_context(|| format!("@{name} does not exist yet"))?;
        let mut execution = interpret::execute(Side { module, function }, args)?;
        use_own_ids(&mut execution, name, &snapshot, own);
        Ok(execution)
    }
}

struct Judge<'a> {
    timeline: &'a Timeline,
    /// As it is after the steps that are done.
    function: Function,
    done: usize,
    checker: &'a Checker,
    cancel: &'a Cancel,
    report: &'a mut dyn FnMut(usize, Judgement),
}

impl Judge<'_> {
    /// Runs opt again, for the modules around each of its steps.
    fn follow(&mut self, opt: &Opt, ir: &str, leg: &Leg) -> Result<()> {
        let (timeline, name) = (self.timeline, self.function.code().name());
        self.catch_up(leg.start, UNPRINTED);
        let later = timeline.legs.iter().map(|it| it.start).find(|&start| start > leg.start);
        let end = later.unwrap_or(timeline.steps.len());
        let runs = timeline.steps[leg.start..end].iter().map(|it| &timeline.runs[it.run]);
        let Some(last) = runs.filter_map(|run| run.bisected).max() else {
            return Ok(());
        };
        let limits = Limits { cancel: self.cancel.clone(), ..unhurried() };
        let judge_one = |Transition { run, before, after, .. }| {
            let is_it = |step: &Step| {
                let ours = &timeline.runs[step.run];
                ours.bisected == Some(run.number) && *ours.pass == *run.pass
            };
            if let Some(skipped) = timeline.steps[self.done.min(end)..end].iter().position(is_it) {
                self.catch_up(self.done + skipped, UNPRINTED);
                self.judge_next(Ok(Sides::new(before, after)));
            }
        };
        opt.transitions(ir, last, Some(&name), &limits, judge_one).map(drop)
    }

    /// Judges the steps before `end` from the modules that they hold. `lack` is for those without.
    fn catch_up(&mut self, end: usize, lack: &str) {
        while self.done < end && !self.cancel.is_requested() {
            let modules = self.timeline.steps[self.done].modules.clone();
            self.judge_next(modules.map(|[before, after]| Sides::new(before, after)).ok_or(lack));
        }
    }

    fn judge_next(&mut self, sides: Result<Sides, &str>) {
        let (name, before) = (self.function.code().name(), self.function.clone());
        let step = &self.timeline.steps[self.done];
        self.function.apply(&step.change);
        if let (Ok(sides), None) = (&sides, step.locations.get()) {
            let module = sides.after.module().ok();
            let found = module.and_then(|it| debug_info::from_module(self.function.code(), it));
            if let Some(found) = found {
                _ = step.locations.set(found);
            }
        }
        let sides = match self.function {
            _ if step.change.is_creation() => Err(NEW),
            Function::Mir(_) => Err(FROM_LLC),
            Function::Ir(_) => sides,
        };
        let verdict = sides.map(|sides| {
            let effort = effort_for(&sides.before.text);
            let mut verdicts = sides.judge(self.checker, &[name], effort, self.cancel);
            if let Some((_, Verdict::Wrong(witness))) = verdicts.first_mut() {
                let entry = Symbol::new(&witness.entry);
                use_own_ids(&mut witness.before, entry, &sides.before, &before);
                use_own_ids(&mut witness.after, entry, &sides.after, &self.function);
            }
            verdicts.into_iter().next().map(|(_, verdict)| verdict)
        });
        let verdict = verdict
            .unwrap_or_else(|lack| Some(Verdict::Unknown(Reason::CodeUnavailable(lack.into()))));
        if let Some(verdict) = verdict.filter(|_| !self.cancel.is_requested()) {
            (self.report)(self.done, verdict.into());
        }
        self.done += 1;
    }
}

/// The checker ran its own parse of the function, where the same instructions have other ids.
fn use_own_ids(execution: &mut Execution, entry: Symbol, module: &Snapshot, own: &Function) {
    let parsed =
        module.module().ok().and_then(|it| it.functions.iter().find(|it| it.name() == entry));
    let ids: FxHashMap<_, _> = match (parsed, own) {
        (Some(parsed), Function::Ir(own))
            if own.name() == entry && own.insts().count() == parsed.insts().count() =>
        {
            parsed.insts().zip(own.insts()).collect()
        }
        _ => FxHashMap::default(),
    };
    execution.values.retain_mut(|(id, _)| ids.get(id).map(|own| *id = *own).is_some());
}
