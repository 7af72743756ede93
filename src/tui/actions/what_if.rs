//! Other futures: skipping a step, editing the code, and changing the passes.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use crate::engine::session::{self, Draft};
use crate::engine::{Recording, Version};
use crate::tui::app::{App, Overlay, TerminalRequest};
use crate::tui::commands::{Action, key_of};
use crate::tui::editor::{Editing, Place};
use crate::tui::jobs::Outcome;
use crate::view::{Target, count, history};
use crate::walk::{BranchCause, BranchId, Direction, Fork, Spot, Timeline};

pub fn only_one_branch() -> String {
    format!("there is one branch; {} makes another", key_of(Action::Skip))
}

impl App {
    pub fn skip(&mut self) -> Result<()> {
        let cursor = self.scene()?.cursor();
        ensure!(cursor.is_on_step(), "no step is shown: go to the one that you want to skip");
        let before = (cursor.branch(), cursor.position().steps - 1);
        self.branch_off(before, BranchCause::Skip)
    }

    pub fn change_passes(&mut self, typed: &str) -> Result<()> {
        if typed.is_empty() {
            return self.ask_argument(Action::Passes, "");
        }
        let cursor = self.scene()?.cursor();
        let here = (cursor.branch(), cursor.position().steps);
        self.branch_off(here, BranchCause::Passes(typed.into()))
    }

    pub fn edit(&mut self, place: Place) -> Result<()> {
        let function = self.function()?;
        let scene = self.scene()?;
        let (cursor, selected) = (scene.cursor().clone(), scene.selected_text());
        self.session()?.start(move |walk, watch| {
            let steps = cursor.position().steps;
            let draft = Draft::of(walk, Version::at(function, &cursor), &watch.cancel)?;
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
            self.terminal_request = Some(TerminalRequest::Edit);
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
        let (spot, cause) = (editing.spot, editing.cause());
        ran.and_then(|()| self.branch_off(spot, cause))
    }

    /// Records the branch that leaves at `spot`, and then goes there.
    pub fn branch_off(&mut self, (branch, shared): Spot, cause: BranchCause) -> Result<()> {
        let function = self.function()?;
        let history = self.scene()?.cursor().history();
        let fork = history.fork(branch, shared, cause);
        if history.find(&fork).is_some() {
            return self.enter_branch(fork, Arc::default());
        }
        let parent = history.timeline(fork.parent).clone();
        self.session()?.start(move |walk, watch| {
            let Recording { timeline, failure, .. } =
                session::branch(walk, function, &parent, &fork, watch)?;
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
        let named = if typed.is_empty() { None } else { Some(self.branch_named(typed)?) };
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
        let (cause, key) =
            (history::cause(cursor.history(), branch), key_of(Action::Branch(Direction::Forward)));
        self.say(format!("branch {}, {cause}, has {steps}; {key} changes branch", branch.number()));
        Ok(())
    }
}
