//! A place in a function's history, and the function as it is there.

use std::iter::successors;
use std::sync::Arc;

use super::{
    BranchCause, BranchId, Fork, Function, History, MoveKind, PassRun, Position, Spot, Step,
    Timeline,
};

/// How far one key takes the cursor.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Stride {
    Move,
    Step,
    Pass,
    /// As far as the timeline goes.
    Whole,
}

/// Which way the cursor goes through a history.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Direction {
    Forward,
    Backward,
}

impl Direction {
    pub fn signed(self, distance: usize) -> isize {
        let distance = isize::try_from(distance).unwrap_or(isize::MAX);
        if self == Direction::Forward { distance } else { -distance }
    }

    /// The indices below `len` that lie in this direction from `from`, nearest first. With no
    /// `from`, all of them.
    pub fn onward(self, from: Option<usize>, len: usize) -> impl Iterator<Item = usize> {
        let mut rest = match self {
            Direction::Forward => from.map_or(0, |from| from + 1)..len,
            Direction::Backward => 0..from.unwrap_or(len).min(len),
        };
        std::iter::from_fn(move || match self {
            Direction::Forward => rest.next(),
            Direction::Backward => rest.next_back(),
        })
    }

    /// Like [`Direction::onward`], but goes on from the other end, until it is back at `from`.
    pub fn around(self, from: usize, len: usize) -> impl Iterator<Item = usize> {
        self.onward(Some(from), len).chain(self.onward(None, len)).take(len)
    }
}

/// A position in a history, which applies and reverts edits as it moves.
#[derive(Clone)]
pub struct Cursor {
    history: History,
    branch: BranchId,
    position: Position,
    function: Function,
}

impl Cursor {
    /// Stands on `input`, before anything has happened.
    pub fn new(input: Function, history: History) -> Self {
        Cursor { history, branch: History::TRUNK, position: Position::default(), function: input }
    }

    pub fn history(&self) -> &History {
        &self.history
    }

    pub fn branch(&self) -> BranchId {
        self.branch
    }

    pub fn timeline(&self) -> &Arc<Timeline> {
        self.history.timeline(self.branch)
    }

    pub fn position(&self) -> Position {
        self.position
    }

    pub fn function(&self) -> &Function {
        &self.function
    }

    /// The latest step, as bookmarks know it.
    pub fn spot(&self) -> Spot {
        self.spot_of(self.position.steps)
    }

    pub fn spot_of(&self, number: usize) -> Spot {
        (self.history.owner(self.branch, number), number)
    }

    /// The latest step that has happened.
    pub fn step(&self) -> Option<&Step> {
        self.timeline().steps.get(self.position.steps.checked_sub(1)?)
    }

    /// Whether the cursor is still at the latest step, and not among the moves that lead to the
    /// next.
    pub fn is_on_step(&self) -> bool {
        self.step().is_some() && self.position <= self.timeline().at_step(self.position.steps)
    }

    /// The function as it was before the latest step.
    pub fn function_before_step(&self) -> Function {
        let mut before = self.function.clone();
        if let Some(step) = self.step() {
            before.revert(&step.change);
        }
        before
    }

    /// Goes to a position that the timeline gave out.
    pub fn go_to(&mut self, position: Position) {
        let steps = &self.history.timeline(self.branch).steps;
        let (from, to) = (self.position.steps, position.steps);
        self.function.replay(steps.get(from..to).unwrap_or_default());
        self.function.rewind(steps.get(to..from).unwrap_or_default());
        self.position = position;
    }

    pub fn go_to_step(&mut self, number: usize) {
        self.go_to(self.timeline().at_step(number));
    }

    /// Returns whether there was anywhere to go.
    pub fn go(&mut self, stride: Stride, direction: Direction) -> bool {
        let target = match direction {
            Direction::Forward => self.ahead(stride).filter(|&target| target > self.position),
            Direction::Backward => self.behind(stride).filter(|&target| target < self.position),
        };
        target.inspect(|&target| self.go_to(target)).is_some()
    }

    fn ahead(&self, stride: Stride) -> Option<Position> {
        let (timeline, here) = (self.timeline(), self.position);
        match stride {
            Stride::Move => successors(timeline.after(here), |&at| timeline.after(at))
                .find(|&at| !self.splits_batch(at)),
            Stride::Step => {
                if here.steps < timeline.steps.len() {
                    Some(timeline.at_step(here.steps + 1))
                } else {
                    None
                }
            }
            Stride::Pass => timeline.runs.iter().map(|run| self.stop_in(run)).find(|&to| to > here),
            Stride::Whole => Some(timeline.at_step(timeline.steps.len())),
        }
    }

    fn behind(&self, stride: Stride) -> Option<Position> {
        let (timeline, here) = (self.timeline(), self.position);
        match stride {
            Stride::Move => successors(timeline.before(here), |&at| timeline.before(at))
                .find(|&at| !self.splits_batch(at)),
            Stride::Step => Some(timeline.at_step(here.steps - usize::from(self.is_on_step()))),
            Stride::Pass => {
                let mut stops = timeline.runs.iter().map(|run| self.stop_in(run));
                Some(stops.rfind(|&to| to < here).unwrap_or_default())
            }
            Stride::Whole => Some(Position::default()),
        }
    }

    /// Whether `at` lies between two pushes with one reason. They count as one move, or the user
    /// would need a key press for each instruction that a worklist is filled with.
    fn splits_batch(&self, at: Position) -> bool {
        let timeline = self.timeline();
        let pair = at.moves.checked_sub(1).and_then(|last| timeline.moves.get(last..=at.moves));
        let Some([last, next]) = pair else { return false };
        let is_between_moves = [timeline.before(at), timeline.after(at)]
            .iter()
            .all(|beside| beside.is_some_and(|it| it.steps == at.steps));
        let MoveKind::Push(list) = last.kind else { return false };
        last.kind == next.kind
            && (last.text == next.text || list.order == super::Order::Table)
            && is_between_moves
    }

    /// Where finishing `run` lands: on its last step, which says more than its last idle move.
    fn stop_in(&self, run: &PassRun) -> Position {
        if run.steps.is_empty() { run.end() } else { self.timeline().at_step(run.steps.end) }
    }

    /// Changes branch, and stands on step `number` there.
    pub fn switch(&mut self, branch: BranchId, number: usize) {
        if branch != self.branch {
            self.go_to(Position::default());
            self.branch = branch;
        }
        self.go_to_step(number);
    }

    /// Adds steps to the end of the trunk, while a compiler is still making them.
    pub fn extend_trunk(&mut self, more: Timeline) {
        self.history.extend_trunk(more);
    }

    /// Adds a branch. Stands on the edit that makes it, or else on the last step that it shares.
    pub fn branch_off(&mut self, fork: Fork, timeline: Arc<Timeline>) {
        let number = fork.shared + usize::from(matches!(fork.cause, BranchCause::Edit(_)));
        let branch = self.history.find(&fork).unwrap_or_else(|| self.history.add(fork, timeline));
        self.switch(branch, number);
    }
}
