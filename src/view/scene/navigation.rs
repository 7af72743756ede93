//! Going to another position, with the listing and the selection following.

use super::Scene;
use super::pass_state::replays;
use crate::body::InstId;
use crate::view::brackets::Brackets;
use crate::view::listing::{Listing, Subject};
use crate::view::outline::Filter;
use crate::view::remarks;
use crate::view::values::Occurrence;
use crate::walk::{Cursor, Direction, MoveKind, Position, Spot, Stride};

/// Something that the user can go to.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Target {
    /// A row of the listing.
    Row(usize),
    Subject(Subject),
    Occurrence(Occurrence),
    Position(Position),
    /// A step of any branch.
    Spot(Spot),
    /// A step, with this instruction selected.
    InstAt(InstId, usize),
}

impl Scene {
    /// Takes one stride, past steps that are folded away. Returns whether there was anywhere to go.
    pub fn go(&mut self, stride: Stride, direction: Direction) -> bool {
        if stride != Stride::Step || self.filter.is_none() {
            return self.travel(|cursor| cursor.go(stride, direction));
        }
        let here = self.cursor.position().steps;
        let start = if direction == Direction::Backward && here > 0 { Some(0) } else { None };
        let target = self.outline.step_beside(here, direction).or(start);
        target.map(|number| self.travel(|cursor| cursor.go_to_step(number))).is_some()
    }

    /// Moves the cursor, and lets the selection follow what the pass is working on.
    pub fn travel<T>(&mut self, journey: impl FnOnce(&mut Cursor) -> T) -> T {
        let (was, position) = (self.shown(), self.cursor.position());
        let subject = self.selected_row().subject;
        let outcome = journey(&mut self.cursor);
        if self.cursor.branch() != was.branch {
            // A filter by value holds step numbers, which mean other steps on another branch.
            let filter = self.filter.take().filter(|it| matches!(it, Filter::Family(_)));
            self.filter_by(filter);
            self.replays = replays(&self.cursor);
            self.inherit_verdicts();
        }
        if self.shown() != was {
            self.relist();
        } else if self.cursor.position() == position {
            return outcome;
        }
        let row = self.row_of_interest().or_else(|| self.listing.find(subject));
        self.select(row.unwrap_or(self.selected));
        outcome
    }

    pub fn go_to(&mut self, target: Target) {
        match target {
            Target::Row(row) => self.select(row),
            Target::Subject(subject) => {
                if let Some(row) = self.listing.find(subject) {
                    self.select(row);
                }
            }
            Target::Occurrence(wanted) => {
                self.go_to(Target::Subject(wanted.subject));
                let code = self.selected_code();
                let is_wanted = |it: &Occurrence| {
                    it.access == wanted.access && code.overlap(it.var, wanted.var)
                };
                self.value = self.values().iter().position(is_wanted).unwrap_or(0);
            }
            Target::Position(position) => self.travel(|cursor| cursor.go_to(position)),
            Target::Spot((branch, step)) => self.travel(|cursor| cursor.switch(branch, step)),
            Target::InstAt(inst, step) => {
                self.travel(|cursor| cursor.go_to_step(step));
                self.go_to(Target::Subject(Subject::Inst(inst)));
            }
        }
    }

    pub(super) fn relist(&mut self) {
        let is_comparable = self.shown_step().is_some_and(|step| !step.change.is_whole());
        self.before = if is_comparable { Some(self.cursor.function_before_step()) } else { None };
        self.listing = Listing::new(self.sides(), self.shown_step().map(|step| &step.change));
        self.listing.touched.extend(self.shown_step().and_then(|step| step.block));
        (self.folds, self.opened) = Default::default();
        self.brackets = Brackets::new(self.cursor.function(), &self.listing);
        self.shape.update(self.cursor.function().code());
        self.reset_runs();
        if self.marks.len() < 2 {
            self.comparison.take();
        }
    }

    fn row_of_interest(&self) -> Option<usize> {
        if let Some(step) = self.shown_step() {
            let subject = step.subject.map(Subject::Inst).or(step.block.map(Subject::Label));
            let subject = subject.and_then(|it| self.listing.find(it));
            let changed = subject.filter(|&row| self.listing.is_changed(row));
            let mut changes = self.listing.changes.iter().copied();
            let is_code = |&at: &usize| {
                let row = self.listing.rows[at];
                row.subject.inst().is_none_or(|it| !self.sides().of(row).is_debug(it))
            };
            let first = changes.clone().find(is_code).or(changes.next());
            return changed.or(first).or(subject);
        } else if let Some(run) = self.declined_run() {
            return remarks::first_row(self, run);
        }
        let visit = self.cursor.timeline().moves[self.current_visit()].iter().rev();
        let mut attended = visit.filter(|it| {
            matches!(
                it.kind,
                MoveKind::Visit(_) | MoveKind::Enter(_) | MoveKind::Pop(_) | MoveKind::Fact
            )
        });
        self.listing.find(attended.find_map(|it| self.subject_of(it.item?))?)
    }
}
