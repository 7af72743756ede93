//! The debugger's screen. It lays out and colours what [`crate::view`] says is shown.

mod actions;
mod app;
mod arrangement;
mod breakpoints;
mod canvas;
mod checks;
mod chrome;
mod class;
mod command_line;
mod commands;
mod completion;
mod editor;
mod help;
mod input;
mod jobs;
mod key;
mod keymap;
mod layout;
mod panes;
mod picker;
mod prompt;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod viewport;
mod walker;

use std::sync::mpsc;

use anyhow::Result;
use crossterm::style::Colored;

use crate::engine::{Checker, Walk};
use app::{App, Wish};
pub use class::{add_lesson_notes, check_lesson};
pub use keymap::{Bindings, Keymap};
pub use layout::Layout;
use terminal::Screen;
pub use theme::Theme;

/// Everything that can wake the screen.
enum Event {
    Input(crossterm::event::Event),
    Done(Box<jobs::Done>),
    Progress(jobs::Progress),
    Checked(Box<checks::Report>),
    /// A signal asks for what a key could have.
    Signal(Wish),
}

pub struct Settings {
    pub theme: Theme,
    /// The command that starts the user's editor.
    pub editor: Option<String>,
    pub layout: Layout,
}

/// Runs the debugger until the user quits. With no walk, it starts at the picker of samples.
pub fn run(walk: Option<Walk>, checker: Checker, mut settings: Settings) -> Result<()> {
    if Colored::ansi_color_disabled() {
        settings.theme = Theme::monochrome();
    }
    let (sender, events) = mpsc::channel();
    let mut screen = Screen::open(&sender)?;
    let mut app = App::new(walk, checker, settings, sender);
    loop {
        screen.draw(|buffer| app.draw(buffer))?;
        // Keys that came in during a frame share the next one, so a held key never lags behind.
        for event in std::iter::once(events.recv()?).chain(events.try_iter()) {
            app.handle(event);
            match app.wish.take() {
                Some(Wish::Quit) => return Ok(()),
                Some(Wish::Suspend) => screen.suspend()?,
                Some(Wish::Redraw) => screen.reclaim()?,
                Some(Wish::Edit) => {
                    let outcome = screen.lend(|| app.run_editor())?;
                    app.report(outcome);
                }
                Some(Wish::Copy(text)) => screen.copy(&text)?,
                Some(Wish::Die(signal)) => return screen.die(signal),
                None => {}
            }
        }
    }
}
