//! From LLVM's dumps to steps, for a running compiler and for a log alike.
//!
//! This is the one place where the steps of real LLVM are numbered: step `f:N` is the N-th run that
//! changed the text of `f`. Only the latest version of each function is kept.

mod extracts;
mod history;
mod judge;
mod lifecycle;
mod lines;
mod summary;
mod timelines;
mod variables;

use std::sync::Arc;

pub use extracts::{unreadable, with_inlined_callees};
use history::HistoryBuilder;
use indexmap::IndexMap;
pub use judge::{
    JudgedFunction, LengthOfMain, RunJudge, callees_to_judge_with, parse_printed, runs_main_of,
};
pub use lifecycle::{LifecycleTracker, call_counts};
pub use lines::{changed_functions, changed_lines, lines_between};
pub use summary::summarise;
pub use timelines::{TimelineJudge, execute, held_module};

use super::Stretch;
use crate::body::Symbol;
use crate::ir;
use crate::toolchain::{Dump, DumpedCode, HeardRemark, Occasion, context_of};
use crate::walk::{CompilerRun, Remark, Stage, Unit};

/// The change that one dump shows, with the pass run that made it.
pub struct Transition {
    /// `None` for the dumps between passes.
    pub run: Option<CompilerRun>,
    /// Each has at most one step. A function's first has none, and brings its input.
    pub stretches: Vec<Stretch>,
}

/// Turns dumps into transitions, in order.
pub struct Numbering<'a> {
    /// The module that the dumps start from, for its types and its debug information.
    input: &'a ir::Module,
    /// The types and the target of the first dump, which opt may have upgraded.
    context: Option<ir::Module>,
    only: Option<Symbol>,
    functions: IndexMap<Symbol, HistoryBuilder>,
    /// Whether the whole module has been seen, so that a function that was not in it is new.
    knows_all: bool,
    /// The [`CompilerRun::order`] of the latest run.
    order: usize,
}

impl<'a> Numbering<'a> {
    /// Follows `only` that function, or all.
    pub fn new(input: &'a ir::Module, only: Option<Symbol>) -> Self {
        Numbering {
            input,
            context: None,
            only,
            functions: IndexMap::new(),
            knows_all: false,
            order: 0,
        }
    }

    pub fn follow(&mut self, dump: &Dump) -> Transition {
        let (run, mut stretches) = (dump.run(), Vec::new());
        let start = dump.after.as_ref().and_then(DumpedCode::module);
        let start = if self.functions.is_empty() && run.is_none() { start } else { None };
        if let Some(module) = start {
            self.context = Some(context_of(&module.text)).filter(|it| !it.types.is_empty());
        }
        let mut remarks = self.remarks_by_function(dump);
        for name in self.shown_in(dump) {
            self.follow_function(name, dump, &mut stretches);
        }
        if let Some(speaker) = dump.any_run() {
            let made = stretches.iter_mut().filter(|it| {
                !it.timeline.steps.is_empty() && it.timeline.runs[0].compiler_run == run
            });
            for stretch in made {
                let own = remarks.shift_remove(&stretch.start.code().name());
                history::give_remarks(&mut stretch.timeline, own.unwrap_or_default());
            }
            for (name, own) in remarks {
                stretches.extend(self.functions.get(&name).map(|it| it.decline(speaker, own)));
            }
        }
        if let (Occasion::End, Some(output), Some(_)) = (dump.occasion, &dump.after, &self.only) {
            let left: rustc_hash::FxHashSet<Symbol> = output.names().into_iter().collect();
            let gone = self.functions.iter_mut().filter(|it| !left.contains(it.0));
            stretches.extend(gone.map(|(_, history)| history.end_deleted()));
        }
        self.knows_all |= start.is_some();
        self.order = run.map_or(self.order, |run| run.order());
        Transition { run, stretches }
    }

    /// What remains to be said once the dumps have ended.
    pub fn finish(&mut self) -> Transition {
        let stretches =
            self.functions.values_mut().filter_map(HistoryBuilder::end_unseen).collect();
        Transition { run: None, stretches }
    }

    /// A run on several functions is taken to mean the one that has code at the remark's place.
    fn remarks_by_function(&self, dump: &Dump) -> IndexMap<Symbol, Vec<Remark>> {
        let mut found = IndexMap::<_, Vec<_>>::new();
        let Some(unit) = dump.any_run().map(|it| it.unit) else { return found };
        for HeardRemark { remark, function, .. } in &dump.remarks {
            let by_place = || {
                let mut members = self.functions.iter().filter(|it| unit.includes(*it.0));
                Some(*members.find(|it| remark.location.is_some_and(|at| it.1.has_code_at(&at)))?.0)
            };
            let first = || unit.functions().first().copied();
            if let Some(name) = unit.function().or(*function).or_else(by_place).or_else(first) {
                found.entry(name).or_default().push(remark.clone());
            }
        }
        found
    }

    /// The rest of a whole module may carry the changes of runs that a filter has hidden.
    fn shown_in(&self, dump: &Dump) -> Vec<Symbol> {
        let unit = dump.run().map_or(Unit::Module, |run| run.unit);
        let mut names = match (&dump.after, unit) {
            (Some(code @ DumpedCode::Functions(_)), _) => code.names(),
            (Some(code), Unit::Module | Unit::Loop { function: None, .. }) => code.names(),
            _ => unit.functions(),
        };
        names.retain(|&name| self.only.is_none_or(|only| only == name));
        names
    }

    fn follow_function(&mut self, name: Symbol, dump: &Dump, stretches: &mut Vec<Stretch>) {
        let text_in = |code: &Option<DumpedCode>| code.as_ref()?.function(name);
        let (before, after) = (text_in(&dump.before), text_in(&dump.after));
        let context = self.context.as_ref().unwrap_or(self.input);
        let is_in_optimizer = dump.run().is_some_and(|run| run.stage == Stage::Optimizer);
        if !self.functions.contains_key(&name) {
            let first = before.as_ref().or(after.as_ref());
            let Some(mut history) =
                first.and_then(|it| HistoryBuilder::new(name, it, dump, context))
            else {
                return;
            };
            stretches.push(history.start(self.input));
            if self.knows_all
                && let Some(run) = dump.run()
            {
                let maker = if before.is_none() { Some(run) } else { None };
                stretches.push(history.create(maker, self.order));
            }
            self.functions.insert(name, history);
            if before.is_none() {
                return;
            }
        }
        let Some(history) = self.functions.get_mut(&name) else { return };
        if let (Occasion::Renamed, Some(text)) = (dump.occasion, &after) {
            return history.rename(text, dump, context);
        }
        // A pass on the call graph may change the callers of its component, which its dump leaves out.
        let meanwhile = if dump.occasion == Occasion::End { &after } else { &before };
        if let Some(text) = meanwhile
            && (is_in_optimizer || dump.occasion == Occasion::End)
        {
            stretches.extend(history.catch_up(text, dump, self.order, context));
        }
        match (dump.run(), after) {
            (Some(run), Some(text)) => stretches.extend(history.advance(run, dump, &text, context)),
            (Some(run), None) if dump.after.is_none() => history.miss(run),
            _ => {}
        }
    }
}

/// The modules on either side of a step, as a timeline holds them.
pub type ModuleTexts = [Arc<str>; 2];
