//! One future of one function: its pass runs, steps and moves, in order.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::{Change, CompilerRun, Function, Locations, Move, MoveKind, PipelineSegment, Remark};
use crate::body::{BlockId, Code, InstId, Symbol};

/// The family of every step of real LLVM.
pub const LLVM_FAMILY: &str = "llvm";

/// A kind of transformation, such as `mul-to-shl`, and the family that it is listed under.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Rule {
    pub name: &'static str,
    pub family: &'static str,
}

/// A statistic that the original of a pass keeps, under the original's name.
#[derive(PartialEq, Eq, Hash, Debug)]
pub struct Counter {
    pub name: &'static str,
    pub counts: &'static str,
}

/// One transformation of one function, with its reason and its edits.
#[derive(Clone, Debug)]
pub struct Step {
    /// The index of its run in the timeline.
    pub run: usize,
    pub rule: Rule,
    /// The instruction that the rule was applied to. For real LLVM, that of the most telling change.
    pub subject: Option<InstId>,
    /// Which of its operands, where the rule applies to each by itself.
    pub operand: Option<u32>,
    /// The block that it is about, where it has no subject.
    pub block: Option<BlockId>,
    pub why: String,
    pub change: Change,
    /// How many of the timeline's moves come before it.
    pub moves_before: usize,
    /// The whole module before it and after it, where a tool or a log has given them.
    pub modules: Option<[Arc<str>; 2]>,
    /// For a visit inside a machine pass: the option under which it is the last that LLVM makes.
    pub counter_option: Option<Symbol>,
    /// The debug locations of the function after this step, once a dump or a whole module has given
    /// them.
    pub locations: OnceLock<Locations>,
    /// The names of the source variables that had a location before it, and have none after it.
    pub lost: Vec<Symbol>,
}

impl Step {
    /// Whether a built-in pass has only found something out about an instruction or a block, so
    /// that there is nothing to judge.
    pub fn is_analysis(&self) -> bool {
        self.change.is_empty() && (self.subject.is_some() || self.block.is_some())
    }

    pub fn new(run: usize, rule: Rule, why: String, change: Change) -> Step {
        let (subject, operand, block, modules, locations, lost) = Default::default();
        Step {
            run,
            rule,
            subject,
            operand,
            block,
            why,
            change,
            moves_before: 0,
            modules,
            counter_option: None,
            locations,
            lost,
        }
    }
}

/// One pass on one function, with the steps and moves that it made.
#[derive(Clone, Debug)]
pub struct PassRun {
    /// The pipeline name, without parameters.
    pub pass: Symbol,
    pub steps: Range<usize>,
    pub moves: Range<usize>,
    pub counters: Vec<(&'static Counter, u64)>,
    /// Why the pass left the function alone or stopped early, where the user should be told.
    pub notice: Option<String>,
    /// Which run it is of a real compiler's, where that is known.
    pub compiler_run: Option<CompilerRun>,
    /// The place of this run among the runs on all functions. Where two are equal, the order of the
    /// functions decides.
    pub order: usize,
    /// The steps that the pass asked to make while all were withheld. They have no edits.
    pub candidates: Vec<Step>,
    pub remarks: Vec<Remark>,
}

impl PassRun {
    pub fn new(pass: Symbol, steps: Range<usize>) -> PassRun {
        let (counters, notice, compiler_run, candidates, remarks) = Default::default();
        PassRun {
            pass,
            steps,
            moves: 0..0,
            counters,
            notice,
            compiler_run,
            order: 0,
            candidates,
            remarks,
        }
    }

    pub fn start(&self) -> Position {
        Position { steps: self.steps.start, moves: self.moves.start }
    }

    pub fn end(&self) -> Position {
        Position { steps: self.steps.end, moves: self.moves.end }
    }
}

/// How many steps and moves have happened. At `steps == 7` the function is `f:7`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Position {
    pub steps: usize,
    pub moves: usize,
}

/// The recording of one branch.
#[derive(Clone, Default, Debug)]
pub struct Timeline {
    /// The function that it starts from, where a tool's dump stands in for the one in the file.
    pub input: Option<Function>,
    pub input_locations: Option<Locations>,
    /// The number of the step whose visits these are, if they are a step's.
    pub inside: Option<usize>,
    pub segments: Vec<PipelineSegment>,
    pub runs: Vec<PassRun>,
    pub steps: Vec<Step>,
    pub moves: Vec<Move>,
}

impl Timeline {
    /// What its passes said of why they left the function alone, or stopped early.
    pub fn notices(&self) -> impl Iterator<Item = &str> {
        self.runs.iter().filter_map(|run| run.notice.as_deref())
    }

    /// Adds the runs of `rest`, which go on from this timeline's end. An empty timeline takes the
    /// input and the segments of `rest` too.
    pub fn append(&mut self, rest: Timeline) {
        if self.input.is_none() && self.runs.is_empty() && self.segments.is_empty() {
            *self = rest;
            return;
        }
        let (start, first_run, moves) = (self.steps.len(), self.runs.len(), self.moves.len());
        self.runs.extend(rest.runs.into_iter().map(|run| PassRun {
            steps: run.steps.start + start..run.steps.end + start,
            moves: run.moves.start + moves..run.moves.end + moves,
            ..run
        }));
        self.steps.extend(rest.steps.into_iter().map(|step| Step {
            run: step.run + first_run,
            moves_before: step.moves_before + moves,
            ..step
        }));
        self.moves.extend(rest.moves);
    }

    /// The latest debug locations that are known after `steps` steps. An instruction seldom changes
    /// its location.
    pub fn locations(&self, steps: usize) -> Option<&Locations> {
        let tells = |step: &&Step| step.locations.get().is_some() || step.change.is_whole();
        let latest = self.steps.iter().take(steps).rfind(tells);
        latest.map_or(self.input_locations.as_ref(), |step| step.locations.get())
    }

    /// The instructions that outlive the step at `index`, but lose their source line in it.
    pub fn lost_lines(&self, index: usize, before: &dyn Code, after: &dyn Code) -> Vec<InstId> {
        let step = &self.steps[index];
        if step.change.is_whole() {
            return Vec::new();
        }
        let survives = |inst| before.parent(inst).and(after.parent(inst)).is_some();
        let is_located = |code: &dyn Code, inst| {
            let text = code.inst_text(inst);
            text.contains("!dbg !") || text.contains("debug-location !")
        };
        let mut lost = step.change.insts();
        lost.retain(|&it| survives(it) && is_located(before, it) && !is_located(after, it));
        // A `!dbg` of line 0 is still in the text, but names no place in the source.
        let earlier = match index.checked_sub(1) {
            Some(last) => self.steps[last].locations.get(),
            None => self.input_locations.as_ref(),
        };
        if let Some((old, new)) = earlier.zip(step.locations.get()) {
            lost.extend(old.keys().filter(|&&it| survives(it) && !new.contains_key(&it)));
        }
        // A result with another name is another instruction, which only looks like the old one.
        let name = |code: &dyn Code, inst| code.defs(inst).first().map(|&it| code.var_name(it));
        let is_renamed =
            |inst| matches!(step.change, Change::Ir(_)) && name(before, inst) != name(after, inst);
        lost.retain(|&it| !after.is_debug(it) && !is_renamed(it));
        lost.sort_unstable();
        lost.dedup();
        lost
    }

    /// The moves between step `number`, counted from 1, and the next step.
    fn moves_after(&self, number: usize) -> Range<usize> {
        let start = number.checked_sub(1).map_or(0, |index| self.steps[index].moves_before);
        start..self.steps.get(number).map_or(self.moves.len(), |next| next.moves_before)
    }

    /// Where stepping to step `number` lands: after the step, and the pushes and facts that it caused.
    pub fn at_step(&self, number: usize) -> Position {
        let steps = number.min(self.steps.len());
        let following = self.moves_after(steps);
        let caused = self.moves[following.clone()].iter().take_while(|it| {
            steps > 0 && matches!(it.kind, MoveKind::Push(_) | MoveKind::Drop(_) | MoveKind::Fact)
        });
        Position { steps, moves: following.start + caused.count() }
    }

    /// The position one move or one step later.
    pub fn after(&self, at: Position) -> Option<Position> {
        if at.moves < self.moves_after(at.steps).end {
            Some(Position { moves: at.moves + 1, ..at })
        } else {
            if at.steps < self.steps.len() {
                Some(Position { steps: at.steps + 1, ..at })
            } else {
                None
            }
        }
    }

    /// The position one move or one step earlier.
    pub fn before(&self, at: Position) -> Option<Position> {
        if at.moves > self.moves_after(at.steps).start {
            Some(Position { moves: at.moves - 1, ..at })
        } else {
            Some(Position { steps: at.steps.checked_sub(1)?, ..at })
        }
    }

    /// The run that the latest move or step belongs to; at the very start, the first run.
    pub fn run_at(&self, at: Position) -> Option<&PassRun> {
        self.runs.get(self.run_index_at(at)?)
    }

    pub fn run_index_at(&self, at: Position) -> Option<usize> {
        self.runs.iter().position(|run| at <= run.end())
    }

    /// The moves of `run` from the start of its current visit, when `moves` moves have happened.
    pub fn current_visit(&self, run: &PassRun, moves: usize) -> &[Move] {
        let so_far = self.moves.get(run.moves.start..moves).unwrap_or_default();
        let visit = so_far.iter().rposition(|it| matches!(it.kind, MoveKind::Visit(_)));
        &so_far[visit.unwrap_or(0)..]
    }
}
