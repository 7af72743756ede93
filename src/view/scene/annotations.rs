//! What the user adds to a scene: branches, bookmarks, notes and marks.

use std::sync::Arc;

use super::{Scene, Target};
use crate::view::comparison::{Comparison, Mark};
use crate::walk::{Bookmarks, BranchCause, Direction, Fork, FunctionSession, Spot, Timeline};

impl Scene {
    /// The history, verdicts, bookmarks and position that a saved walk holds.
    pub fn function_session(&self) -> FunctionSession {
        FunctionSession {
            history: self.cursor.history().clone(),
            verdicts: self.verdicts.iter().map(|it| it.by_step().to_vec()).collect(),
            bookmarks: self.bookmarks.clone(),
            place: (self.cursor.branch(), self.cursor.position().steps),
            counterpart: self.counterpart.clone(),
        }
    }

    pub fn branch_off(&mut self, fork: Fork, timeline: Arc<Timeline>) {
        self.is_unsaved |= matches!(fork.cause, BranchCause::Edit(_));
        self.travel(|cursor| cursor.branch_off(fork, timeline));
    }

    pub fn bookmarks(&self) -> &Bookmarks {
        &self.bookmarks
    }

    /// The note on step `number` of this branch. A plain bookmark has an empty one.
    pub fn note_on(&self, number: usize) -> Option<&str> {
        self.bookmarks.get(&self.cursor.spot_of(number)).map(String::as_str)
    }

    /// Bookmarks the latest step, or with `None` takes its bookmark away.
    pub fn set_note(&mut self, note: Option<String>) {
        self.is_unsaved = true;
        match note {
            Some(note) => self.bookmarks.insert(self.cursor.spot(), note),
            None => self.bookmarks.remove(&self.cursor.spot()),
        };
    }

    /// Goes to the next bookmark of this branch, wrapping round. Returns whether it has any.
    pub fn turn_bookmark(&mut self, direction: Direction) -> bool {
        let (here, last) = (self.cursor.position().steps, self.cursor.timeline().steps.len());
        let found = direction.around(here, last + 1).find(|&it| self.note_on(it).is_some());
        found.map(|step| self.go_to(Target::Spot((self.cursor.branch(), step)))).is_some()
    }

    pub fn marks(&self) -> &[Mark] {
        &self.marks
    }

    /// Two marks are compared with each other. A single mark is compared with the cursor.
    pub fn set_marks(&mut self, spots: &[Spot]) {
        let mark = |&(branch, step): &Spot| {
            let mut cursor = self.cursor.clone();
            cursor.switch(branch, step);
            Mark::at(&cursor)
        };
        self.marks = spots.iter().map(mark).collect();
        self.comparison.take();
    }

    /// The diff between the marks. Without marks, it is between the other compiler's code and ours,
    /// if there is another compiler.
    pub fn comparison(&self) -> Option<&Comparison> {
        let compare = || {
            let Some(old) = self.marks.first().cloned() else {
                return Some(Comparison::with_counterpart(
                    &self.cursor,
                    self.counterpart.as_deref()?,
                ));
            };
            let new = self.marks.get(1).cloned().unwrap_or_else(|| Mark::at(&self.cursor));
            Some(Comparison::new(old, new))
        };
        self.comparison.get_or_init(compare).as_ref()
    }
}
