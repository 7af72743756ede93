//! The steps of one function, made from one dump of it after another.

use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxBuildHasher;

use super::summarise;
use super::variables::VariableTracker;
use crate::body::Symbol;
use crate::engine::input::dumps::parse;
use crate::engine::locations;
use crate::engine::source::Stretch;
use crate::ir;
use crate::toolchain::{Dump, FunctionDump};
use crate::walk::{
    Change, CompilerRun, Function, LLVM_FAMILY, Location, Locations, PassRun, Remark, Rule, Stage,
    Timeline, Unit, without_numbers,
};

/// Stands for the pass of a change that no dump has shown.
const UNREPORTED: &str = "unreported";

/// Turns the successive dumps of one function into steps. It holds the function as its latest dump
/// has it.
pub struct HistoryBuilder {
    function: Function,
    /// A hash of that dump's text without its module-wide numbers.
    fingerprint: u64,
    locations: Option<Locations>,
    variables: VariableTracker,
    steps: usize,
    order: usize,
    /// The runs since that dump whose work could not be seen.
    unseen: Vec<CompilerRun>,
}

fn fingerprint(text: &FunctionDump) -> u64 {
    FxBuildHasher.hash_one(without_numbers(text.as_str()))
}

impl HistoryBuilder {
    /// `None` if the dump cannot be read.
    pub fn new(
        name: Symbol,
        text: &FunctionDump,
        dump: &Dump,
        context: &ir::Module,
    ) -> Option<Self> {
        let mut variables = VariableTracker::default();
        let function = parse(name, &variables.follow(name, text, dump), context).ok()?;
        let locations = locations::from_comments(function.code(), function.code(), text.as_str());
        let (fingerprint, unseen) = (fingerprint(text), Vec::new());
        Some(HistoryBuilder {
            function,
            fingerprint,
            locations,
            variables,
            steps: 0,
            order: 0,
            unseen,
        })
    }

    /// The stretch that brings the input. `module` has its locations, if the dump had none.
    pub fn start(&mut self, module: &ir::Module) -> Stretch {
        let located = || locations::from_module(self.function.code(), module);
        self.locations = self.locations.clone().or_else(located);
        self.stretch(Timeline {
            input: Some(self.function.clone()),
            input_locations: self.locations.clone(),
            ..Timeline::default()
        })
    }

    /// The first step of a function that the module did not have. `run` is the one that made it, if
    /// that is known, and otherwise it follows the run of this `order`.
    pub fn create(&mut self, run: Option<CompilerRun>, order: usize) -> Stretch {
        let made = Arc::new(self.function.clone());
        self.order = order;
        self.step(self.function.clone(), run, Change::Whole { old: made.clone(), new: made }, &[])
    }

    /// Whether some instruction comes from the line of `place`, as far as that is known.
    pub fn has_code_at(&self, place: &Location) -> bool {
        self.locations.iter().flat_map(|it| it.values()).any(|it| it.is_on_line_of(place))
    }

    /// The stretch of a run that changed nothing here, and said why.
    pub fn decline(&self, run: CompilerRun, remarks: Vec<Remark>) -> Stretch {
        let (mut timeline, compiler_run, order) = (Timeline::default(), Some(run), run.order());
        timeline.push_run(PassRun { compiler_run, order, remarks, ..PassRun::new(run.pass, 0..0) });
        self.stretch(timeline)
    }

    /// Notes a run after which the function was not dumped.
    pub fn miss(&mut self, run: CompilerRun) {
        self.unseen.push(run);
    }

    /// The step of `run`, if that changed the function into `text`.
    pub fn advance(
        &mut self,
        run: CompilerRun,
        dump: &Dump,
        text: &FunctionDump,
        context: &ir::Module,
    ) -> Option<Stretch> {
        // A pass on all machine functions, such as the outliner, dumps the IR that they came from.
        if matches!((&self.function, text), (Function::Mir(_), FunctionDump::Ir(_))) {
            return None;
        }
        let is_known_change = dump.is_known_change && matches!(run.unit, Unit::Function(_));
        if fingerprint(text) == self.fingerprint && !is_known_change {
            self.unseen.clear();
            return None;
        }
        let start = self.function.clone();
        match self.become_dump(text, dump, context) {
            // Much of a machine dump is not code: slot numbers, the frame, the function's properties.
            Ok(change) if change.is_empty() && run.stage == Stage::CodeGenerator => None,
            Ok(change) => Some(self.step(start, Some(run), change, &dump.stderr)),
            Err(message) => {
                self.unseen.push(run);
                Some(self.notice(
                    run.pass,
                    format!("cannot read the dump after {}: {message}", run.pass),
                ))
            }
        }
    }

    /// The step that makes `text` of the function, if something has since the run of this `order`.
    pub fn catch_up(
        &mut self,
        text: &FunctionDump,
        dump: &Dump,
        order: usize,
        context: &ir::Module,
    ) -> Option<Stretch> {
        if fingerprint(text) == self.fingerprint {
            return None;
        }
        let start = self.function.clone();
        let change = self.become_dump(text, dump, context).ok().filter(|it| !it.is_empty())?;
        self.order = order;
        let run = self.unseen.pop();
        Some(self.step(start, run, change, &[]))
    }

    /// Takes the names of `text`, which has the function's present code, and makes no step of that.
    pub fn rename(&mut self, text: &FunctionDump, dump: &Dump, context: &ir::Module) {
        if fingerprint(text) != self.fingerprint {
            _ = self.become_dump(text, dump, context);
        }
    }

    pub fn end_deleted(&mut self) -> Stretch {
        self.notice(Symbol::new("gone"), "a pass deletes the function after its last step".into())
    }

    pub fn end_unseen(&mut self) -> Option<Stretch> {
        let pass = self.unseen.first()?.pass;
        let notice =
            format!("the log ends without the whole function after {}", self.take_unseen());
        Some(self.notice(pass, notice))
    }

    fn become_dump(
        &mut self,
        text: &FunctionDump,
        dump: &Dump,
        context: &ir::Module,
    ) -> Result<Change, String> {
        self.fingerprint = fingerprint(text);
        let name = self.function.code().name();
        let named = self.variables.follow(name, text, dump);
        let dumped = parse(name, &named, context).map_err(|it| it.message)?;
        let change = self.function.follow(&dumped);
        self.locations =
            locations::from_comments(self.function.code(), dumped.code(), text.as_str());
        Ok(change)
    }

    fn step(
        &mut self,
        start: Function,
        run: Option<CompilerRun>,
        change: Change,
        stderr: &[String],
    ) -> Stretch {
        let actor = run.map_or("A pass whose dump left this function out", |run| run.class.get());
        let pass = run.map_or(Symbol::new(UNREPORTED), |run| run.pass);
        let rule = Rule { name: pass.get(), family: LLVM_FAMILY };
        let mut step = summarise(&self.function, &change).into_step(actor, rule, change);
        if !self.unseen.is_empty() {
            let others = self.take_unseen();
            step.why += &format!(
                " Some of this may be the work of {others}, after which the whole function was not dumped."
            );
        }
        if !stderr.is_empty() {
            step.why += &format!(" It writes: {}", stderr.join(" ⏎ "));
        }
        step.locations = self.locations.clone().map_or_else(OnceLock::new, OnceLock::from);
        step.lost = self.variables.take_lost();
        self.order = run.map_or(self.order, |run| run.order());
        let run = PassRun { compiler_run: run, order: self.order, ..PassRun::new(pass, 0..1) };
        self.steps += 1;
        let timeline = Timeline { runs: vec![run], steps: vec![step], ..Timeline::default() };
        Stretch { start, steps_before: self.steps - 1, timeline }
    }

    fn notice(&self, pass: Symbol, notice: String) -> Stretch {
        let run = PassRun { notice: Some(notice), order: self.order, ..PassRun::new(pass, 0..0) };
        self.stretch(Timeline { runs: vec![run], ..Timeline::default() })
    }

    fn stretch(&self, timeline: Timeline) -> Stretch {
        Stretch { start: self.function.clone(), steps_before: self.steps, timeline }
    }

    fn take_unseen(&mut self) -> String {
        let passes: indexmap::IndexSet<&str> =
            self.unseen.drain(..).map(|run| run.pass.get()).collect();
        Vec::from_iter(passes).join(", ")
    }
}

/// Gives the one step of `timeline` what its pass said. The first thing done leads its sentence.
pub fn give_remarks(timeline: &mut Timeline, remarks: Vec<Remark>) {
    let ([run], [step]) = (&mut timeline.runs[..], &mut timeline.steps[..]) else { return };
    run.remarks = remarks;
    if let Some((first, class)) = run.leading_remark().zip(run.compiler_run.map(|it| it.class))
        && let Some(summary) = step.why.strip_prefix(&*class)
    {
        step.why = format!("{class}: {}. It{summary}", first.sentence());
    }
}
