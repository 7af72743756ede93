//! Taking the terminal over, and giving it back however the program ends.

use std::io::{self, BufWriter, IsTerminal, Stdout, stdout};
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{Receiver, Sender, sync_channel};
use std::{panic, process, thread};

use anyhow::{Context, Result, ensure};
use crossterm::clipboard::CopyToClipboard;
use crossterm::event::DisableMouseCapture;
use crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, event, execute};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::buffer::Buffer;

use super::{Event, TerminalRequest};
use crate::engine::suspend;

const NO_TERMINAL: &str =
    "the debugger needs a terminal; `passwalk trace` and `passwalk run` work without one";

/// What Rust itself exits with after a panic.
const PANIC_STATUS: i32 = 101;

/// The terminal while the debugger has it.
pub struct Screen {
    /// Dropping it panics if the terminal has hung up, and does nothing that [`leave`] does not.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    /// Whether another program has the terminal.
    is_lent: Arc<AtomicBool>,
    /// The thread that reads keys waits here twice: to say that it has stopped, and to go on.
    reader: Receiver<()>,
}

impl Screen {
    /// Keys and signals go to `events` from now on. Keys come from the controlling terminal where
    /// standard input was the user's file.
    pub fn open(events: &Sender<Event>) -> Result<Self> {
        ensure!(stdout().is_terminal(), NO_TERMINAL);
        let backend = CrosstermBackend::new(BufWriter::with_capacity(1 << 16, stdout()));
        let (is_lent, (meet, reader)) = (Arc::<AtomicBool>::default(), sync_channel(0));
        let terminal = ManuallyDrop::new(Terminal::new(backend).context(NO_TERMINAL)?);
        let screen = Screen { terminal, is_lent: is_lent.clone(), reader };
        signals::forward(events.clone(), is_lent.clone())?;
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            leave();
            report(info);
            // If it was a worker that panicked, the screen would go on drawing over the shell.
            process::exit(PANIC_STATUS);
        }));
        enter().context(NO_TERMINAL)?;
        let events = events.clone();
        thread::Builder::new().spawn(move || {
            while event::read().is_ok_and(|input| events.send(Event::Input(input)).is_ok()) {
                if is_lent.load(SeqCst) {
                    _ = meet.send(()).and_then(|()| meet.send(()));
                }
            }
            _ = events.send(Event::Signal(TerminalRequest::HangUp));
        })?;
        Ok(screen)
    }

    pub fn draw(&mut self, paint: impl FnOnce(&mut Buffer)) -> io::Result<()> {
        self.terminal.draw(|frame| paint(frame.buffer_mut())).map(drop)
    }

    /// Leaves the terminal and its keys to `program` for as long as that runs.
    pub fn lend<T>(&mut self, program: impl FnOnce() -> T) -> io::Result<T> {
        self.is_lent.store(true, SeqCst);
        signals::wake_reader()?;
        _ = self.reader.recv();
        leave();
        let outcome = program();
        self.is_lent.store(false, SeqCst);
        self.reclaim()?;
        _ = self.reader.recv();
        Ok(outcome)
    }

    /// The terminal does the copying, so it works over ssh too.
    pub fn copy(&mut self, text: &str) -> io::Result<()> {
        execute!(stdout(), CopyToClipboard::to_clipboard_from(text))
    }

    /// Returns when the shell has brought the program back.
    pub fn suspend(&mut self) -> io::Result<()> {
        leave();
        suspend()?;
        self.reclaim()
    }

    /// Sets the terminal up again and forgets what is on it, since another program may have had it.
    pub fn reclaim(&mut self) -> io::Result<()> {
        terminal::disable_raw_mode()?;
        enter()?;
        // `Terminal::clear` would wait for a cursor report, which the input thread takes.
        let size = self.terminal.size()?;
        self.terminal.resize(size.into())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        leave();
    }
}

fn enter() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    execute!(stdout(), EnterAlternateScreen, event::EnableMouseCapture, cursor::Hide)
}

/// Errors are dropped: they mean that the terminal is gone.
fn leave() {
    if terminal::is_raw_mode_enabled().unwrap_or(true) {
        _ = execute!(stdout(), DisableMouseCapture, LeaveAlternateScreen, cursor::Show);
        _ = terminal::disable_raw_mode();
    }
}

#[cfg(unix)]
mod signals {
    use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGWINCH};
    use signal_hook::iterator::Signals;

    use super::{Arc, AtomicBool, Event, Sender, SeqCst, TerminalRequest, io, suspend, thread};

    pub fn forward(events: Sender<Event>, is_lent: Arc<AtomicBool>) -> io::Result<()> {
        let mut signals = Signals::new([SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP])?;
        let forward = move || {
            signals.forever().try_for_each(|signal| {
                let terminal_request = match signal {
                    // These come from keys that were meant for the other program.
                    SIGINT | SIGQUIT if is_lent.load(SeqCst) => return Ok(()),
                    SIGTSTP if is_lent.load(SeqCst) => {
                        suspend().map_or(TerminalRequest::HangUp, |()| TerminalRequest::Redraw)
                    }
                    SIGCONT => TerminalRequest::Redraw,
                    SIGTSTP => TerminalRequest::Suspend,
                    _ => {
                        // The screen reads no event while it waits for the editor.
                        crate::engine::end_editor();
                        TerminalRequest::Die(signal)
                    }
                };
                events.send(Event::Signal(terminal_request))
            })
        };
        thread::Builder::new().spawn(forward).map(drop)
    }

    /// A read of the terminal cannot be called off, but a change of size ends it.
    pub fn wake_reader() -> io::Result<()> {
        signal_hook::low_level::raise(SIGWINCH)
    }
}

/// Other systems have neither signals nor job control.
#[cfg(not(unix))]
mod signals {
    use super::{Arc, AtomicBool, Event, Sender, io};

    /// The next key has to do it.
    pub fn wake_reader() -> io::Result<()> {
        Ok(())
    }

    pub fn forward(_events: Sender<Event>, _is_lent: Arc<AtomicBool>) -> io::Result<()> {
        Ok(())
    }
}
