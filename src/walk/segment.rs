//! The stretches of a timeline, each of which one run of a pipeline made.
//!
//! A timeline starts with one segment. An edit or a change of passes cuts it short and starts another.

use std::sync::Arc;

use super::{Change, PassRun, Rule, Step, Timeline};
use crate::body::{BlockId, InstId, Symbol};

/// The rule of the step in which the user changes the code.
pub const EDIT: Rule = Rule { name: "edit", family: "edit" };

/// A step that the user has skipped. Its rule does not apply to its subject for the rest of the
/// pass run.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Withheld {
    /// The index of the pass run, counted from the start of its segment.
    pub run: usize,
    /// `None` withholds every step of the run, once it has made those that are `spared`.
    pub rule: Option<Rule>,
    pub subject: Option<InstId>,
    pub operand: Option<u32>,
    pub block: Option<BlockId>,
    /// How many earlier applications of the rule to that subject are still allowed.
    pub spared: usize,
}

/// A part of a timeline that one run of a pipeline made, with all that is needed to run it again.
#[derive(Clone, Default, Debug)]
pub struct PipelineSegment {
    /// How many steps and pass runs of the timeline come before this segment.
    pub start: usize,
    pub first_run: usize,
    pub passes: String,
    pub withheld: Vec<Withheld>,
    /// For real LLVM: the module that opt is given, unless that is the program's.
    pub module: Option<Arc<str>>,
    /// For real LLVM: the runs that opt leaves out, by their numbers for `-opt-bisect`.
    pub left_out: Vec<u32>,
    /// The pass runs that llc leaves out. It numbers its runs apart from opt's.
    pub left_out_by_llc: Vec<u32>,
}

impl PipelineSegment {
    /// Skips the step at `index` of `timeline`, which this segment has made.
    pub fn withhold(&mut self, timeline: &Timeline, index: usize) {
        let &Step { run, rule, subject, operand, block, .. } = &timeline.steps[index];
        let rule = Some(rule);
        let it = Withheld { run: run - self.first_run, rule, subject, operand, block, spared: 0 };
        let earlier = &timeline.steps[timeline.runs[run].steps.start..index];
        self.withheld.push(Withheld { spared: it.count_in(earlier), ..it });
    }

    /// Skips the step at `index` of `timeline`, and every later step of its pass run.
    pub fn withhold_rest_of_run(&mut self, timeline: &Timeline, index: usize) {
        let run = timeline.steps[index].run;
        let (run, spared) = (run - self.first_run, index - timeline.runs[run].steps.start);
        let (rule, subject, operand, block) = Default::default();
        self.withheld.push(Withheld { run, rule, subject, operand, block, spared });
    }
}

impl Withheld {
    /// How many of `steps` apply its rule to its subject.
    pub(super) fn count_in(&self, steps: &[Step]) -> usize {
        let own = (self.rule, self.subject, self.operand, self.block);
        steps.iter().filter(|it| (Some(it.rule), it.subject, it.operand, it.block) == own).count()
    }
}

impl Timeline {
    /// The segment in which the step after the first `steps` lies. A timeline that was read from a
    /// file has none.
    pub fn segment_after(&self, steps: usize) -> Option<&PipelineSegment> {
        self.segments.iter().rfind(|segment| segment.start <= steps)
    }

    /// A copy of the start of the timeline, up to the given step, with its pass runs and moves.
    pub fn until(&self, steps: usize) -> Timeline {
        let steps = self.steps[..steps].to_vec();
        let mut runs = self.runs[..steps.last().map_or(0, |last| last.run + 1)].to_vec();
        if let Some(last) = runs.last_mut() {
            last.steps.end = steps.len();
            last.moves.end = last.moves.end.min(self.at_step(steps.len()).moves);
        }
        Timeline {
            input: self.input.clone(),
            input_locations: self.input_locations.clone(),
            inside: self.inside,
            segments: self
                .segments
                .iter()
                .filter(|segment| segment.start < steps.len())
                .cloned()
                .collect(),
            moves: self.moves[..runs.last().map_or(0, |last| last.moves.end)].to_vec(),
            runs,
            steps,
        }
    }

    /// Adds the step in which the user edits the function.
    pub fn push_edit(&mut self, why: String, change: Change, modules: Option<[Arc<str>; 2]>) {
        let (steps, moves) = (self.steps.len(), self.moves.len());
        let step = Step::new(self.runs.len(), EDIT, why, change);
        self.steps.push(Step { moves_before: moves, modules, ..step });
        let run = PassRun::new(Symbol::new(EDIT.name), steps..steps + 1);
        self.runs.push(PassRun { moves: moves..moves, ..run });
    }

    /// Adds `rest`, which `segment` has made of the function as this timeline leaves it.
    pub fn push_segment(&mut self, segment: PipelineSegment, rest: Timeline) {
        let (start, first_run) = (self.steps.len(), self.runs.len());
        self.segments.push(PipelineSegment { start, first_run, ..segment });
        self.append(rest);
    }
}
