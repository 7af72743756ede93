//! The debugger's screen. It lays out and colours what [`crate::view`] says is shown.

mod actions;
mod app;
mod arrangement;
mod banner;
mod breakpoints;
mod canvas;
mod checks;
mod chrome;
mod command_line;
mod commands;
mod completion;
mod editor;
mod header;
mod help;
mod hints;
mod input;
mod jobs;
mod key;
mod keymap;
mod layout;
mod lesson;
mod panes;
mod picker;
mod prompt;
mod question;
mod quiz;
mod session;
mod task;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod viewport;

use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::Result;
use crossterm::style::Colored;

use crate::engine::{self, Checker, Walk};
use app::{App, TerminalRequest};
pub use keymap::{Bindings, Keymap};
pub use layout::Layout;
pub use lesson::{check_lesson, page_options};
use session::Session;
use terminal::Screen;
pub use theme::Theme;

/// How long verdicts are gathered for one frame. Thousands may come in a second.
const VERDICT_INTERVAL: Duration = Duration::from_millis(30);

/// Everything that can wake the screen.
enum Event {
    Input(crossterm::event::Event),
    Done(Box<jobs::Done>),
    JobUpdate(jobs::JobUpdate),
    Checked(Box<checks::Report>),
    /// A signal asks for what a key could have.
    Signal(TerminalRequest),
}

/// What the user's config sets for the debugger.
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
    app.recovery_folder = engine::session::recovery_folder();
    app.offer_recovery();
    let ending = interact(&mut app, &mut screen, &events);
    if let Ok(Ending::Quit) = ending {
        app.session.iter_mut().for_each(Session::discard_recovery);
        return Ok(());
    }
    // This comes first, since a write to a terminal that is going away can block.
    let kept = app.keep_unsaved();
    drop(screen);
    let message = match kept {
        Ok(file) => file.map(|it| format!("the next start offers your unsaved work, from {it:?}")),
        Err(error) => {
            Some(format!("your unsaved work could not be kept: {:?}", format!("{error:#}")))
        }
    };
    if let Some(message) = message {
        _ = writeln!(io::stderr(), "note: {message}");
    }
    match ending? {
        Ending::Signal(signal) => Ok(engine::die_of(signal)?),
        Ending::Quit | Ending::HangUp => Ok(()),
    }
}

/// Why the debugger ends. Only a user who quits has been asked about unsaved work.
enum Ending {
    Quit,
    HangUp,
    Signal(i32),
}

fn interact(app: &mut App, screen: &mut Screen, events: &Receiver<Event>) -> Result<Ending> {
    loop {
        screen.draw(|buffer| app.draw(buffer))?;
        for event in next_events(events)? {
            app.handle(event);
            match app.terminal_request.take() {
                Some(TerminalRequest::Quit) => return Ok(Ending::Quit),
                Some(TerminalRequest::HangUp) => return Ok(Ending::HangUp),
                Some(TerminalRequest::Suspend) => screen.suspend()?,
                Some(TerminalRequest::Redraw) => screen.reclaim()?,
                Some(TerminalRequest::Edit) => {
                    let outcome = screen.lend(|| app.run_editor())?;
                    app.report(outcome);
                }
                Some(TerminalRequest::Copy(text)) => screen.copy(&text)?,
                Some(TerminalRequest::Die(signal)) => return Ok(Ending::Signal(signal)),
                None => {}
            }
        }
        app.follow_up();
    }
}

/// Waits for the events of one frame. Keys that came in during the last frame share the next, so a
/// held key never lags behind, and no key waits for verdicts.
fn next_events(events: &Receiver<Event>) -> Result<Vec<Event>> {
    let mut batch = vec![events.recv()?];
    let deadline = Instant::now() + VERDICT_INTERVAL;
    while let Some(Event::Checked(_) | Event::JobUpdate(_)) = batch.last()
        && let Some(left) = deadline.checked_duration_since(Instant::now())
        && let Ok(event) = events.recv_timeout(left)
    {
        batch.push(event);
    }
    batch.extend(events.try_iter());
    Ok(batch)
}
