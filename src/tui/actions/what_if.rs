//! Other futures: skipping a step, editing the code, and changing the passes.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use crate::tui::app::{App, Overlay, Wish};
use crate::tui::commands::{Action, key_of};
use crate::tui::editor::{Editing, Place};
use crate::tui::jobs::Outcome;
use crate::view::{Target, count, history};
use crate::walk::{BranchId, Direction, Fork, Spot, Timeline, Twist};

pub fn only_one_branch() -> String {
    format!("there is one branch; {} makes another", key_of(Action::Skip))
}

impl App {
    pub fn skip(&mut self) -> Result<()> {
        let cursor = self.scene()?.cursor();
        ensure!(cursor.is_on_step(), "no step is shown: go to the one that you want to skip");
        let before = (cursor.branch(), cursor.position().steps - 1);
        self.branch_off(before, Twist::Skip)
    }

    pub fn change_passes(&mut self, typed: &str) -> Result<()> {
        if typed.is_empty() {
            return self.ask_argument(Action::Passes, "");
        }
        let cursor = self.scene()?.cursor();
        let here = (cursor.branch(), cursor.position().steps);
        self.branch_off(here, Twist::Passes(typed.into()))
    }

    pub fn edit(&mut self, place: Place) -> Result<()> {
        let function = self.function()?;
        let scene = self.scene()?;
        let (cursor, selected) = (scene.cursor().clone(), scene.selected_text());
        self.walker()?.start(move |walk, watch| {
            let steps = cursor.position().steps;
            let draft =
                walk.draft(function, (cursor.timeline(), steps), cursor.function(), &watch.cancel)?;
            Ok(Outcome::Draft(
                Editing::new(draft, (cursor.branch(), steps), place, &selected).into(),
            ))
        });
        Ok(())
    }

    pub fn open_editor(&mut self, mut editing: Box<Editing>) {
        self.fill_with_recovered_edit(&mut editing);
        if editing.place == Place::Editor {
            // Those keys were meant for a program that had not started.
            self.typed_ahead.clear();
            self.wish = Some(Wish::Edit);
        }
        self.overlay = Some(Overlay::Editor(editing));
    }

    /// Runs the user's editor, which has to have the terminal. Text that it cannot finish with,
    /// or that does not verify, stays in the pane.
    pub fn run_editor(&mut self) -> Result<()> {
        let Some(Overlay::Editor(editing)) = &mut self.overlay else { return Ok(()) };
        let usual =
            ["VISUAL", "EDITOR"].map(|it| std::env::var(it).ok().filter(|it| !it.is_empty()));
        let command = self.editor.iter().chain(usual.iter().flatten()).next().map_or("vi", |it| it);
        let ran = editing.hand_to(command);
        if !editing.is_changed() {
            self.overlay = None;
            self.say("the text is unchanged".into());
            return ran;
        }
        let (spot, twist) = (editing.spot, editing.twist());
        ran.and_then(|()| self.branch_off(spot, twist))
    }

    /// Records the branch that leaves at `spot`, and then goes there.
    pub fn branch_off(&mut self, (branch, shared): Spot, twist: Twist) -> Result<()> {
        let function = self.function()?;
        let history = self.scene()?.cursor().history();
        let fork = history.fork(branch, shared, twist);
        if history.find(&fork).is_some() {
            return self.enter_branch(fork, Arc::default());
        }
        let parent = history.timeline(fork.parent).clone();
        self.walker()?.start(move |walk, watch| {
            let (timeline, failure) = walk.branch(function, &parent, &fork, watch)?;
            ensure!(!watch.cancel.is_requested(), "stopped, so there is no new branch");
            Ok(Outcome::Branch { fork, timeline: timeline.into(), failure })
        });
        Ok(())
    }

    /// `timeline` is ignored where the branch is there already.
    pub fn enter_branch(&mut self, fork: Fork, timeline: Arc<Timeline>) -> Result<()> {
        self.overlay.take_if(|it| matches!(it, Overlay::Editor(_)));
        self.scene()?.branch_off(fork, timeline);
        self.tell_branch()
    }

    pub fn turn_branch(&mut self, direction: Direction, typed: &str) -> Result<()> {
        let named = (!typed.is_empty()).then(|| self.branch_named(typed)).transpose()?;
        let scene = self.scene()?;
        let (cursor, count) = (scene.cursor(), scene.cursor().history().branches().len());
        ensure!(count > 1, only_one_branch());
        let next = direction.around(cursor.branch().number() - 1, count).next().unwrap_or(0);
        let branch = named.unwrap_or(BranchId::from_u32(next as u32));
        scene.go_to(Target::Spot((branch, cursor.position().steps)));
        self.tell_branch()
    }

    pub fn branch_named(&mut self, typed: &str) -> Result<BranchId> {
        let mut branches = self.scene()?.cursor().history().branches();
        let last = branches.len();
        let found = branches.find(|it| typed.parse() == Ok(it.number()));
        found.with_context(|| format!("there is no branch {typed}: give 1 to {last}"))
    }

    fn tell_branch(&mut self) -> Result<()> {
        let cursor = self.scene()?.cursor();
        let (branch, steps) = (cursor.branch(), count(cursor.timeline().steps.len(), "step"));
        let (twist, key) =
            (history::twist(cursor.history(), branch), key_of(Action::Branch(Direction::Forward)));
        self.say(format!("branch {}, {twist}, has {steps}; {key} changes branch", branch.number()));
        Ok(())
    }
}
