//! Steps from a `.walk` file.
//!
//! A file holds the steps themselves, since another release's passes would make other steps. Moves
//! are too many to keep: they come back wherever the passes still do just what the file says.

mod excerpt;

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
pub use excerpt::of_input as excerpt_of_input;
use rayon::prelude::*;

use super::builtin::{self, BuiltIn};
use super::{OnVerdict, Output, Recording, Rerun, Selection, StepSource, StopAfter, Version};
use crate::body::{MemoryBudget, Symbol};
use crate::check::Checker;
use crate::engine::input::SavedWalk;
use crate::engine::walk_file::restore::{self, Restored};
use crate::engine::walk_file::{format, store};
use crate::engine::{FunctionId, Functions, Program, Watch};
use crate::ir;
use crate::toolchain::Cancel;
use crate::walk::{
    BranchId, Detail, Execution, Fork, Function, FunctionSession, PipelineSegment, Reason,
    Timeline, Verdict,
};

const NO_MODULE: &str =
    "a saved walk of real LLVM has its functions, but no whole module for its steps";

/// The source of steps that reads them from a `.walk` file.
pub struct Saved {
    functions: Functions,
    walk: Arc<SavedWalk>,
    /// This release's version of the passes that made them, if those are built in.
    passes: Option<BuiltIn>,
}

impl Saved {
    /// Fails if any step does not fit its function.
    pub fn new(
        program: &Arc<Program>,
        walk: Arc<SavedWalk>,
        passes: Option<BuiltIn>,
    ) -> Result<Saved> {
        let functions = Functions::of(program);
        functions.add_made(walk.made.clone());
        let saved = Saved { functions, walk, passes };
        let restores =
            saved.functions.all().par_iter().try_for_each(|&id| saved.restore(id, None).map(drop));
        restores
            .with_context(|| format!("{} is a saved walk, but it is damaged", program.name()))?;
        Ok(saved)
    }

    fn function(&self, id: FunctionId) -> Option<&format::Function> {
        self.walk
            .places
            .get(&self.functions.name(id))
            .map(|&place| &self.walk.file.functions[place])
    }

    fn passes(&self) -> Result<&BuiltIn> {
        self.passes.as_ref().context(super::CANNOT_RERUN)
    }

    /// All that was saved of a function. With `rerun`, its timelines get their moves back.
    fn restore(&self, id: FunctionId, rerun: Option<Rerun>) -> Result<Option<FunctionSession>> {
        let Some(saved) = self.function(id) else { return Ok(None) };
        let live = self.passes.as_ref().zip(rerun);
        let restore = |runs: &[format::Run], again: Option<Timeline>| {
            let restored = self.restore_runs(id, saved, runs);
            let Restored { timeline, verdicts, .. } =
                restored.with_context(|| format!("in @{}", saved.name))?;
            let again = again.filter(|it| self.are_same(id, it, runs));
            anyhow::Ok((Arc::new(again.unwrap_or(timeline)), verdicts))
        };
        let again =
            live.map(|(passes, _)| passes.record(id, Detail::Moves, &Watch::default()).timeline);
        let (trunk, verdicts) = restore(&saved.trunk, again)?;
        let mut session =
            FunctionSession { verdicts: vec![verdicts], ..FunctionSession::new(trunk) };
        for branch in &saved.branches {
            let (parent, shared) = spot(&session, branch.parent, branch.shared)?;
            let fork = Fork { parent, shared, cause: branch.cause.clone() };
            let again = live.and_then(|(_, rerun)| rerun(session.history.timeline(parent), &fork));
            let (timeline, verdicts) = restore(&branch.runs, again)?;
            session.history.add(fork, timeline);
            session.verdicts.push(verdicts);
        }
        for format::Bookmark { branch, step, note } in &saved.bookmarks {
            session.bookmarks.insert(spot(&session, *branch, *step)?, note.clone());
        }
        session.place = spot(&session, saved.place.0, saved.place.1)?;
        Ok(Some(session))
    }

    fn restore_runs(
        &self,
        id: FunctionId,
        saved: &format::Function,
        runs: &[format::Run],
    ) -> Result<Restored> {
        let module = self.functions.program().ir();
        let dumped = saved.input.as_ref().map(|it| restore::code(module, &saved.name, it));
        restore::timeline(
            module,
            dumped.transpose()?.unwrap_or_else(|| self.functions.input(id)),
            saved,
            runs,
            MemoryBudget::for_packed(self.walk.packed_size),
        )
    }

    fn are_same(&self, id: FunctionId, timeline: &Timeline, saved: &[format::Run]) -> bool {
        let ours = store::runs(&self.functions.input(id), timeline, |_| None);
        let is_same_step = |(a, b): (&format::Step, &format::Step)| {
            (&a.rule, &a.why, &a.change) == (&b.rule, &b.why, &b.change)
        };
        let is_same_run = |(a, b): (&format::Run, &format::Run)| {
            (&a.pass, a.steps.len()) == (&b.pass, b.steps.len())
                && a.steps.iter().zip(&b.steps).all(is_same_step)
        };
        ours.len() == saved.len() && ours.iter().zip(saved).all(is_same_run)
    }
}

impl StepSource for Saved {
    fn functions(&self) -> &Functions {
        &self.functions
    }

    fn origin(&self) -> String {
        self.walk.file.tool.as_ref().unwrap_or(&self.walk.file.target).clone()
    }

    fn pipeline(&self) -> String {
        self.walk.file.passes.clone()
    }

    fn record(&self, id: FunctionId, detail: Detail, watch: &Watch) -> Recording {
        let saved = self.function(id);
        // A file has neither moves nor counters.
        if let Some(passes) = &self.passes
            && (detail != Detail::Steps || saved.is_none())
        {
            let live = passes.record(id, detail.max(Detail::Steps), watch);
            if saved.is_none_or(|saved| self.are_same(id, &live.timeline, &saved.trunk)) {
                return live;
            }
        }
        match saved.and_then(|saved| self.restore_runs(id, saved, &saved.trunk).ok()) {
            Some(Restored { timeline, output, .. }) => {
                Recording { timeline, output: Some(output), failure: None }
            }
            None => Recording {
                failure: Some("the saved walk has no steps for this function".into()),
                ..Recording::default()
            },
        }
    }

    /// A stored verdict is the word of whoever saved it, so it is only used where there is no other.
    fn judge(
        &self,
        timelines: &[(FunctionId, &Timeline)],
        checker: &Checker,
        watch: &Watch,
        on_verdict: OnVerdict,
    ) {
        if let Some(passes) = &self.passes {
            return passes.judge(timelines, checker, watch, on_verdict);
        }
        for (which, &(id, timeline)) in timelines.iter().enumerate() {
            let trunk = self.function(id).and_then(|it| self.restore_runs(id, it, &it.trunk).ok());
            let trunk = trunk.filter(|it| {
                it.timeline
                    .steps
                    .iter()
                    .map(|it| &it.why)
                    .eq(timeline.steps.iter().map(|it| &it.why))
            });
            let mut stored = trunk.map(|it| it.verdicts).unwrap_or_default().into_iter();
            for index in 0..timeline.steps.len() {
                on_verdict(
                    which,
                    index,
                    stored
                        .next()
                        .flatten()
                        .unwrap_or(Verdict::Unknown(Reason::NoStoredVerdict).into()),
                );
            }
        }
    }

    fn module_at(&self, version: Version, cancel: &Cancel) -> Result<Arc<str>> {
        match &self.passes {
            Some(passes) => passes.module_at(version, cancel),
            None if version.steps == 0 => Ok(self.first_module().into()),
            None => bail!(NO_MODULE),
        }
    }

    fn output(
        &self,
        selection: Selection,
        stop: Option<StopAfter>,
        watch: &Watch,
    ) -> Result<Output<'_>> {
        match (&self.passes, stop) {
            (Some(_), _) => builtin::print(self, selection, stop, watch),
            (None, Some(StopAfter { step: 0, .. })) => {
                Ok(Output { text: self.first_module().into(), ..Output::default() })
            }
            (None, _) => {
                bail!("{NO_MODULE}. To make one, name the tool again, with --opt or --llc")
            }
        }
    }

    fn selected(&self, selection: Selection) -> Vec<FunctionId> {
        let named = |it: &format::Function| self.functions.named(Symbol::new(&it.name));
        match selection {
            Selection::All => self.walk.file.functions.iter().filter_map(named).collect(),
            Selection::One(id) => vec![id],
        }
    }

    fn stored(&self, id: FunctionId, rerun: Option<Rerun>) -> Option<FunctionSession> {
        self.restore(id, rerun).ok()?
    }

    fn context(&self) -> &ir::Module {
        let program = self.functions.program();
        if self.passes.is_some() { program.ir() } else { program.dump_context() }
    }

    fn execute(&self, version: Version, args: &str, cancel: &Cancel) -> Result<Execution> {
        match &self.passes {
            Some(passes) => passes.execute(version, args, cancel),
            None => {
                super::transitions::execute(self.module_at(version, cancel), version.function, args)
            }
        }
    }

    fn ensure_can_rerun(&self) -> Result<()> {
        self.passes().map(drop)
    }

    fn withhold(
        &self,
        segment: &mut PipelineSegment,
        timeline: &Timeline,
        index: usize,
    ) -> Result<()> {
        self.passes()?.withhold(segment, timeline, index)
    }

    fn run_segment(
        &self,
        segment: &PipelineSegment,
        function: Function,
        watch: &Watch,
    ) -> Result<Recording> {
        self.passes()?.run_segment(segment, function, watch)
    }

    fn built_in(&self) -> Option<&BuiltIn> {
        self.passes.as_ref()
    }
}

fn spot(session: &FunctionSession, branch: usize, step: usize) -> Result<(BranchId, usize)> {
    let branch = session.history.branches().nth(branch).context("there is no such branch")?;
    ensure!(step <= session.history.timeline(branch).steps.len(), "there is no step {step}");
    Ok((branch, step))
}
