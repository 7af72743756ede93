//! Getting the steps of a function: from a saved walk, from a tool, or by running the passes.

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::{Source, Walk};
use crate::engine::{FunctionId, Watch};
use crate::walk::{Detail, Dossier, Function, Leg, Timeline, Withheld};

impl Walk {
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
    pub(in crate::engine) fn run_passes(
        &self,
        id: FunctionId,
        detail: Detail,
    ) -> (Timeline, Function) {
        self.run_pipeline(id, detail, self.withheld.get(&id).map_or(&[], |it| it))
    }

    pub(in crate::engine) fn run_pipeline(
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
