//! Asking before anything that the user made is lost.

use anyhow::Result;

use crate::tui::app::{App, Overlay, TerminalRequest};
use crate::tui::commands::Action;
use crate::tui::key::Key;
use crate::tui::session::Session;

type DeferredAction = Box<dyn FnOnce(&mut App) -> Result<()>>;

/// An action that would lose work, and so waits for the user's yes.
pub struct Confirmation {
    pub question: String,
    deferred: DeferredAction,
    /// What an `n` does. Any other key does nothing.
    pub on_no: Option<DeferredAction>,
    /// What a no goes back to.
    pub behind: Option<Overlay>,
}

impl App {
    /// Returns whether the user has agreed. If not, asks, and does `again` once they have.
    pub fn confirm(
        &mut self,
        question: String,
        again: impl FnOnce(&mut App) -> Result<()> + 'static,
    ) -> bool {
        if !self.is_confirmed && !matches!(self.overlay, Some(Overlay::Confirm(_))) {
            let loss = Confirmation {
                question,
                deferred: Box::new(again),
                on_no: None,
                behind: self.overlay.take(),
            };
            self.overlay = Some(Overlay::Confirm(loss.into()));
        }
        self.is_confirmed
    }

    /// Asks before leaving the walk. There is no question where nothing would be lost.
    pub fn may_leave(
        &mut self,
        verb: &str,
        again: impl FnOnce(&mut App) -> Result<()> + 'static,
    ) -> bool {
        let has_work = match &self.overlay {
            Some(Overlay::Editor(editing)) => editing.is_changed(),
            overlay => matches!(overlay, Some(Overlay::Confirm(loss)) if loss.on_no.is_none()),
        };
        let save = Action::Save.name();
        let question =
            format!("Your edits or notes are not saved; :{save} keeps them. {verb} anyway?");
        !(has_work || self.session.as_ref().is_some_and(Session::is_unsaved))
            || self.confirm(question, again)
    }

    pub fn answer(&mut self, loss: Confirmation, key: Key) -> Result<()> {
        match key {
            Key::Char('y' | 'Y') => self.confirmed(loss.deferred),
            _ => {
                self.overlay = loss.behind;
                match loss.on_no {
                    Some(deferred) if matches!(key, Key::Char('n' | 'N')) => deferred(self),
                    _ => Ok(()),
                }
            }
        }
    }

    /// Does `deferred` with no questions.
    pub fn confirmed(&mut self, deferred: impl FnOnce(&mut App) -> Result<()>) -> Result<()> {
        self.is_confirmed = true;
        let outcome = deferred(self);
        self.is_confirmed = false;
        outcome
    }

    pub fn quit(&mut self) {
        if self.may_leave("Quit", |app| app.act(Action::Quit, "")) {
            self.terminal_request = Some(TerminalRequest::Quit);
        }
    }
}
