//! Folds in plain Rust: what one is, and how it says what it would change.
//!
//! A fold only reads the function. It gives back a [`Change`], which the driver makes as one step,
//! so a fold may give up at any point and never has to think of the worklist.

use std::fmt::Display;

use smallvec::SmallVec;

use super::Combiner;
use crate::body::{InstId, Place};
use crate::ir::{Inst, Ir, Op, Value};
use crate::walk::{Attempt, Editor, Recorder, Rule, Why};

/// A transformation that is written in Rust and not as a rule.
pub struct Fold {
    pub rule: Rule,
    pub about: &'static str,
    /// The operations that it is tried on.
    pub on: fn(Op) -> bool,
    pub find: fn(&Combiner, InstId) -> Attempt<Change>,
}

/// What a fold would do, and why.
pub struct Change {
    pub why: Why,
    pub actions: Actions,
}

/// The edits that a fold asks for, in order.
#[derive(Default)]
pub struct Actions(SmallVec<[Action; 1]>);

enum Action {
    Insert(Inst, Place),
    Rewrite(InstId, Inst),
    Replace(InstId, Value),
    Erase(InstId),
    Move(InstId, Place),
}

impl Actions {
    pub fn make(self, edit: &mut Editor<Ir>) {
        for action in self.0 {
            match action {
                Action::Insert(inst, at) => _ = edit.insert(inst, at),
                Action::Rewrite(id, new) => edit.modify(id, |old| {
                    *old = Inst { name: old.name, spelling: old.spelling.take(), ..new };
                }),
                Action::Replace(id, value) => {
                    edit.replace_uses(id, value);
                    edit.discard(id);
                }
                Action::Erase(id) => edit.discard(id),
                Action::Move(id, to) => edit.move_to(id, to),
            }
        }
    }
}

/// A change to `subject` that is still being put together.
pub struct Draft<'a> {
    cx: &'a Recorder<Ir>,
    subject: InstId,
    inserted: usize,
    actions: Actions,
}

impl Combiner<'_> {
    pub(super) fn draft(&self, subject: InstId) -> Draft<'_> {
        Draft { cx: self.cx, subject, inserted: 0, actions: Actions::default() }
    }
}

impl Draft<'_> {
    /// Puts `inst` just before the subject. Its value can be an operand at once, but the function
    /// cannot be asked about it until the change is made.
    pub fn insert(&mut self, inst: Inst) -> Value {
        self.insert_at(inst, Place::Before(self.subject))
    }

    pub fn insert_at(&mut self, inst: Inst, at: Place) -> Value {
        let id = InstId::from_u32((self.cx.body().inst_ids() + self.inserted) as u32);
        self.inserted += 1;
        self.actions.0.push(Action::Insert(self.located(inst), at));
        id.into()
    }

    /// The subject becomes `inst`, and keeps its name and place.
    pub fn becomes(self, inst: Inst) -> Self {
        let action = Action::Rewrite(self.subject, self.located(inst));
        self.then(action)
    }

    /// The subject's users get `value`, and it is erased.
    pub fn gives(self, value: impl Into<Value>) -> Self {
        let subject = self.subject;
        self.replace(subject, value)
    }

    pub fn replace(self, id: InstId, value: impl Into<Value>) -> Self {
        self.then(Action::Replace(id, value.into()))
    }

    pub fn modify(self, id: InstId, change: impl FnOnce(&mut Inst)) -> Self {
        let mut inst = self.cx.body()[id].clone();
        change(&mut inst);
        self.then(Action::Rewrite(id, inst))
    }

    pub fn erase(self, id: InstId) -> Self {
        self.then(Action::Erase(id))
    }

    pub fn move_to(self, id: InstId, to: Place) -> Self {
        self.then(Action::Move(id, to))
    }

    pub fn because(self, sentence: impl Display) -> Attempt<Change> {
        Ok(Change { why: self.cx.why(sentence), actions: self.actions })
    }

    /// `because`, for a fold that gives `None` where it does not apply.
    pub fn explain(self, sentence: impl Display) -> Option<Change> {
        self.because(sentence).ok()
    }

    fn then(mut self, action: Action) -> Self {
        self.actions.0.push(action);
        self
    }

    /// An instruction that brings no metadata gets the subject's debug location.
    fn located(&self, inst: Inst) -> Inst {
        match inst.attachments.is_empty() {
            true => inst.located_like(&self.cx.body()[self.subject]),
            false => inst,
        }
    }
}
