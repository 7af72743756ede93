//! Marks to compare, bookmarks and notes.

use anyhow::{Context, Result, ensure};

use crate::tui::app::App;
use crate::tui::commands::{Action, key_of};
use crate::tui::panes::Pane;
use crate::view::Scene;
use crate::walk::{Direction, History};

impl App {
    /// Sets mark A, then mark B, and then starts again.
    pub fn mark(&mut self) -> Result<()> {
        let scene = self.scene()?;
        let here = scene.cursor().spot();
        if let [first] = scene.marks() {
            scene.set_marks(&[first.spot, here]);
            self.reveal(Pane::Compare);
        } else {
            scene.set_marks(&[here]);
            let [mark, compare] = [Action::Mark, Action::Show(Pane::Compare)].map(key_of);
            self.say(format!(
                "this is A; {mark} marks B, and {compare} compares A with where you are"
            ));
        }
        Ok(())
    }

    /// Compares the end of this branch with that of the `typed` one, or else of its nearest kin.
    pub fn compare_ends(&mut self, typed: &str) -> Result<()> {
        let named = if typed.is_empty() { None } else { Some(self.branch_named(typed)?) };
        let scene = self.scene()?;
        let (history, here) = (scene.cursor().history(), scene.cursor().branch());
        let latest = history.branches().last().filter(|&it| it != History::TRUNK);
        let other = named.or(history.fork_of(here).map(|it| it.parent)).or(latest);
        let other = other.with_context(super::what_if::only_one_branch)?;
        let ends =
            [other.min(here), other.max(here)].map(|it| (it, history.timeline(it).steps.len()));
        scene.set_marks(&ends);
        self.reveal(Pane::Compare);
        Ok(())
    }

    pub fn toggle_bookmark(&mut self) -> Result<()> {
        let scene = self.scene_to_keep()?;
        let old = scene.note_on(scene.cursor().position().steps).map(str::to_owned);
        scene.set_note(if old.is_none() { Some(String::new()) } else { None });
        let message = match old.as_deref() {
            None => format!("bookmarked; {} adds a note", key_of(Action::Note)),
            Some("") => "deleted the bookmark".into(),
            Some(note) => {
                // Up at the prompt brings it back.
                self.typed_lines.push(format!("{} {note}", Action::Note.name()));
                format!("deleted the bookmark and its note: {note}")
            }
        };
        self.say(message);
        Ok(())
    }

    pub fn note(&mut self, typed: &str) -> Result<()> {
        let scene = self.scene_to_keep()?;
        let steps = scene.cursor().position().steps;
        if typed.is_empty() {
            let old = scene.note_on(steps).unwrap_or_default().to_owned();
            return self.ask_argument(Action::Note, &old);
        }
        scene.set_note(Some(typed.to_owned()));
        scene.travel(|cursor| cursor.go_to_step(steps));
        Ok(())
    }

    pub fn turn_bookmark(&mut self, direction: Direction) -> Result<()> {
        let is_found = self.scene()?.turn_bookmark(direction);
        ensure!(is_found, "this branch has no bookmark; {} sets one", key_of(Action::Bookmark));
        Ok(())
    }

    fn scene_to_keep(&mut self) -> Result<&mut Scene> {
        let scene = self.scene()?;
        let back = key_of(Action::Split);
        ensure!(
            scene.cursor().timeline().inside.is_none(),
            "visits are not saved; {back} goes back to their step"
        );
        Ok(scene)
    }
}
