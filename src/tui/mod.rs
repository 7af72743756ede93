//! The debugger's screen. It lays out and colours what [`crate::view`] says is shown.

mod app;
mod arrangement;
mod canvas;
mod checks;
mod chrome;
mod commands;
mod help;
mod input;
mod key;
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
use terminal::Screen;
pub use theme::Theme;

/// Everything that can wake the screen.
enum Event {
    Input(crossterm::event::Event),
    Recorded(Box<walker::Recording>),
    Progress(walker::Progress),
    Checked(Box<checks::Report>),
    /// A signal asks for what a key could have.
    Signal(Wish),
}

/// Runs the debugger until the user quits. With no walk, it starts at the picker of samples.
pub fn run(walk: Option<Walk>, checker: Checker, theme: Option<&str>) -> Result<()> {
    let theme = Theme::load(theme.unwrap_or(Theme::NAMES[0]))?;
    let theme = if Colored::ansi_color_disabled() { Theme::monochrome() } else { theme };
    let (sender, events) = mpsc::channel();
    let mut screen = Screen::open(&sender)?;
    let mut app = App::new(walk, checker, theme, sender);
    loop {
        screen.draw(|buffer| app.draw(buffer))?;
        // Keys that came in during a frame share the next one, so a held key never lags behind.
        for event in std::iter::once(events.recv()?).chain(events.try_iter()) {
            app.handle(event);
            match app.wish.take() {
                Some(Wish::Quit) => return Ok(()),
                Some(Wish::Suspend) => screen.suspend()?,
                Some(Wish::Redraw) => screen.reclaim()?,
                Some(Wish::Die(signal)) => return screen.die(signal),
                None => {}
            }
        }
    }
}
