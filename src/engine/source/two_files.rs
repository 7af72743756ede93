//! The one step between two files, which something else has made.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use rayon::prelude::*;

use super::builtin::judge_machine;
use super::transitions::{TimelineJudge, held_module, summarise};
use super::{OnVerdict, Output, Recording, Selection, StepSource, StopAfter, Version};
use crate::body::Symbol;
use crate::check::Checker;
use crate::engine::input::Module;
use crate::engine::{FunctionId, Functions, Program, Watch, locations};
use crate::toolchain::Cancel;
use crate::walk::{Change, Detail, Function, PassRun, Reason, Rule, Step, Timeline, Verdict};

const RULE: Rule = Rule { name: "change", family: "files" };

/// The source of steps for two programs of one kind. Each function that differs between them has
/// one step.
pub struct TwoFiles {
    functions: Functions,
    after: Arc<Program>,
}

impl TwoFiles {
    pub fn new(before: &Arc<Program>, after: &Arc<Program>) -> TwoFiles {
        let functions = Functions::of(before);
        let is_new = |&id: &FunctionId| before.function_named(after.code(id).name()).is_none();
        functions.add_made(
            after.functions().into_iter().filter(is_new).map(|id| after.function(id)).collect(),
        );
        TwoFiles { functions, after: after.clone() }
    }

    fn before(&self) -> &Program {
        self.functions.program()
    }

    fn function_after(&self, name: Symbol) -> Option<Function> {
        Some(self.after.function(self.after.function_named(name)?))
    }
}

impl StepSource for TwoFiles {
    fn functions(&self) -> &Functions {
        &self.functions
    }

    fn origin(&self) -> String {
        format!("→ {}", self.after.short_name())
    }

    fn pipeline(&self) -> String {
        "two files".into()
    }

    fn record(&self, id: FunctionId, _: Detail, _: &Watch) -> Recording {
        let (mut function, name) = (self.functions.input(id), self.functions.name(id));
        let input_locations = locations::from_module(function.code(), self.before().ir());
        let mut timeline =
            Timeline { input: Some(function.clone()), input_locations, ..Timeline::default() };
        let mut run = PassRun::new(Symbol::new(RULE.name), 0..0);
        let change = match self.function_after(name) {
            Some(made) if self.before().function_named(name).is_none() => {
                let made = Arc::new(made);
                Some(Change::Whole { old: made.clone(), new: made })
            }
            Some(after) => Some(function.follow(&after)).filter(|it| !it.is_empty()),
            None => {
                run.notice =
                    Some(format!("{} does not define this function", self.after.short_name()));
                None
            }
        };
        if let Some(change) = change {
            let step =
                summarise(&function, &change).into_step(self.after.short_name(), RULE, change);
            let modules = Some([self.before(), &self.after].map(|it| it.ir().source.clone()));
            timeline.steps.push(Step { modules, ..step });
            run.steps.end = 1;
        }
        timeline.runs.push(run);
        Recording { timeline, ..Recording::default() }
    }

    fn judge(
        &self,
        timelines: &[(FunctionId, &Timeline)],
        checker: &Checker,
        watch: &Watch,
        on_verdict: OnVerdict,
    ) {
        let changed = timelines.par_iter().enumerate().filter(|(_, it)| !it.1.steps.is_empty());
        changed.for_each(|(which, &(id, timeline))| {
            let (start, step) = (self.functions.start_of(id, timeline), &timeline.steps[0]);
            let mut end = start.clone();
            end.apply(&step.change);
            let judgement = match (&self.before().module, &start, &end) {
                _ if step.change.is_creation() => Verdict::Unknown(Reason::NewFunction).into(),
                (Module::Mir(module), Function::Mir(old), Function::Mir(new)) => {
                    judge_machine(&module.ir, old, new, &step.change.insts(), &watch.cancel)
                }
                _ => TimelineJudge::new(start, timeline).judge_held(
                    0,
                    Reason::NotDefinedAfter,
                    checker,
                    &watch.cancel,
                ),
            };
            if !watch.is_cancelled() {
                on_verdict(which, 0, judgement);
            }
        });
    }

    fn module_at(&self, version: Version, _: &Cancel) -> Result<Arc<str>> {
        let input = if version.steps == 0 { Some(self.before().ir().source.clone()) } else { None };
        input.or_else(|| held_module(version)).context("there is no such step")
    }

    fn output(&self, _: Selection, _: Option<StopAfter>, _: &Watch) -> Result<Output<'_>> {
        bail!("the result is {} itself", self.after.name())
    }
}
