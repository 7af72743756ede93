//! Keeping unsaved work when the debugger has to end, and offering it at the next start.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::engine::commands::{Audience, pack, sessions_to_save};
use crate::engine::session::Recovery;
use crate::export::add_lesson_notes;
use crate::tui::app::{App, Overlay};
use crate::tui::commands::Action;
use crate::tui::editor::{Editing, Place};
use crate::tui::lesson::page_options;
use crate::tui::session::Session;

impl App {
    /// Writes what would be lost to a recovery file, and returns its path.
    pub fn keep_unsaved(&mut self) -> Result<Option<PathBuf>> {
        let overlay = match self.overlay.take() {
            Some(Overlay::Confirm(loss)) => loss.behind,
            overlay => overlay,
        };
        let mut edit = None;
        match overlay {
            Some(Overlay::Editor(editing)) if editing.is_changed() => edit = Some(editing.text()),
            Some(Overlay::Command(line)) => {
                if let Some((name, note)) = line.prompt.typed().split_once(' ')
                    && name == Action::Note.name()
                {
                    _ = self.note(note.trim());
                }
            }
            _ => {}
        }
        let Some(session) = self.session.as_ref().filter(|it| it.is_unsaved() || edit.is_some())
        else {
            return Ok(None);
        };
        let root = self.recovery_folder.as_ref().context("there is no home folder")?;
        let walk = session.walk();
        let mut sessions = sessions_to_save(walk, session.sessions());
        add_lesson_notes(walk, &mut sessions, &page_options());
        let packed = pack(walk, &sessions, session.function(), Audience::Owner)?;
        let replaces = session.recovery.as_ref();
        Ok(Some(Recovery::write(root, walk, &packed, edit.as_deref(), replaces)?.file))
    }

    /// Only `n` gives the work up. After any other key, the next start asks again.
    pub fn offer_recovery(&mut self) {
        let walk = self.session.as_ref().map(|it| &**it.walk());
        let found = self.recovery_folder.as_ref().and_then(|root| Recovery::find(root, walk));
        let Some(recovery) = found else { return };
        let name = recovery.file.file_stem().unwrap_or_default().to_string_lossy();
        let question = format!(
            "An earlier session on {name} ended with unsaved work. Recover it? (n deletes it)"
        );
        let refused = recovery.clone();
        self.confirm(question, move |app| app.recover(recovery));
        if let Some(Overlay::Confirm(loss)) = &mut self.overlay {
            loss.on_no = Some(Box::new(move |_| {
                _ = fs::remove_file(refused.edit_file());
                refused.discard();
                Ok(())
            }));
        }
    }

    fn recover(&mut self, recovery: Recovery) -> Result<()> {
        let mut session = Session::new(recovery.open()?, None, self.events.clone());
        self.recovered_edit = Some(recovery.edit_file()).filter(|it| it.exists());
        session.recovery = Some(recovery);
        self.session = Some(session);
        self.checks.reset();
        self.say(format!("recovered; :{} keeps it", Action::Save.name()));
        Ok(())
    }

    /// Opens the editor again if it was open. The steps of a saved walk cannot always be edited, so
    /// until the editor has the text, the hint line says where it is.
    pub fn resume_edit(&mut self) -> Result<()> {
        let Some(file) = &self.recovered_edit else { return Ok(()) };
        let message = format!("your unfinished edit is in {}", file.display());
        self.say(message);
        if self.session()?.walk().is_built_in() {
            return self.edit(Place::Pane);
        }
        self.recovered_edit = None;
        Ok(())
    }

    pub fn fill_with_recovered_edit(&mut self, editing: &mut Editing) {
        if let Some(file) = self.recovered_edit.take()
            && let Ok(text) = fs::read_to_string(&file)
        {
            editing.set_text(&text);
            _ = fs::remove_file(file);
            self.message = None;
        }
    }
}
