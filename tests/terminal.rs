//! The real program in a real pseudo-terminal.
#![cfg(unix)]
#![cfg(test)]

use std::io::{Read, Write};
use std::num::NonZero;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use vt100::{Color, MouseProtocolMode, Screen};

const PASSWALK: &str = env!("CARGO_BIN_EXE_passwalk");
const FILE: &str = "tests/screen/flags.ll";
/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(30);

struct Terminal {
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    parser: vt100::Parser,
    child: Box<dyn Child + Send + Sync>,
    /// The line settings before the program started.
    settings: String,
}

impl Terminal {
    /// Runs a shell line in which `$0` is the program and `$1` is the file.
    fn run(line: &str) -> Self {
        let pty = native_pty_system().openpty(size(36, 120)).unwrap();
        let settings = format!("{:?}", pty.master.get_termios());
        let mut command = CommandBuilder::new("sh");
        command.args(["-c", line, PASSWALK, FILE]);
        command.cwd(env!("CARGO_MANIFEST_DIR"));
        command.env_remove("NO_COLOR");
        let child = pty.slave.spawn_command(command).unwrap();
        let (mut reader, (sender, output)) = (pty.master.try_clone_reader().unwrap(), channel());
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(length @ 1..) = reader.read(&mut bytes) {
                _ = sender.send(bytes[..length].to_vec());
            }
        });
        let keyboard = pty.master.take_writer().unwrap();
        let parser = vt100::Parser::new(cells(36), cells(120), 0);
        let mut terminal =
            Terminal { master: pty.master, keyboard, output, parser, child, settings };
        terminal.shows("step 0/");
        terminal
    }

    fn open() -> Self {
        Terminal::run(r#"exec "$0" "$1""#)
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    fn resize(&mut self, rows: u16, columns: u16) {
        self.parser.screen_mut().set_size(cells(rows), cells(columns));
        self.master.resize(size(rows, columns)).unwrap();
    }

    fn signal(&self, name: &str) {
        let line = format!("kill -{name} {}", self.child.process_id().unwrap());
        assert!(std::process::Command::new("sh").args(["-c", &line]).status().unwrap().success());
    }

    fn wait_for(&mut self, what: &str, holds: impl Fn(&Screen) -> bool) -> &mut Self {
        while !holds(self.parser.screen()) {
            match self.output.recv_timeout(PATIENCE) {
                Ok(bytes) => self.parser.process(&bytes),
                Err(_) => panic!("never saw {what} in\n{}", self.parser.screen().contents()),
            }
        }
        self
    }

    fn shows(&mut self, text: &str) -> &mut Self {
        self.wait_for(text, |screen| screen.contents().contains(text))
    }

    fn is_given_back(&mut self) {
        self.wait_for("the shell's screen", |screen| {
            let has_mouse = screen.mouse_protocol_mode() != MouseProtocolMode::None;
            !screen.alternate_screen() && !screen.hide_cursor() && !has_mouse
        });
        // The settings change just after the last output, and nothing announces it.
        let is_restored = (0..PATIENCE.as_millis() / 10).any(|_| {
            std::thread::sleep(Duration::from_millis(10));
            format!("{:?}", self.master.get_termios()) == self.settings
        });
        assert!(is_restored, "the terminal is still raw");
    }

    fn has_colour(&self) -> bool {
        let mut cells = (0..120).filter_map(|column| self.parser.screen().cell(0, column));
        cells.any(|cell| (cell.fgcolor(), cell.bgcolor()) != (Color::Default, Color::Default))
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            _ = self.child.kill();
        }
    }
}

fn size(rows: u16, cols: u16) -> PtySize {
    PtySize { rows, cols, ..PtySize::default() }
}

fn cells(count: u16) -> NonZero<u16> {
    NonZero::new(count).unwrap()
}

#[test]
fn it_steps_both_ways_and_quits() {
    let mut terminal = Terminal::open();
    terminal.press("s").shows("step 1/").press("\x1b[C").shows("step 2/");
    terminal.press("S").shows("step 1/").shows("Dominators");
    assert!(terminal.has_colour());
    terminal.press("q").is_given_back();
    assert!(terminal.child.wait().unwrap().success());
}

#[test]
fn ctrl_c_and_termination_give_the_terminal_back() {
    Terminal::open().press(":\x03").is_given_back();
    let mut terminal = Terminal::open();
    terminal.signal("TERM");
    terminal.is_given_back();
    assert!(terminal.child.wait().unwrap().signal().is_some());
}

#[test]
fn suspending_gives_the_terminal_back_and_resuming_redraws() {
    let mut terminal = Terminal::open();
    terminal.press("s").shows("step 1/").press("\x1a").is_given_back();
    // A signal that comes before the program has stopped is lost, so it is sent until it works.
    while terminal
        .output
        .recv_timeout(Duration::from_millis(50))
        .map(|it| terminal.parser.process(&it))
        .is_err()
    {
        terminal.signal("CONT");
    }
    terminal.shows("step 1/").press("s").shows("step 2/").press("q").is_given_back();
}

#[test]
fn it_follows_the_size_of_the_window() {
    let mut terminal = Terminal::open();
    terminal.resize(2, 2);
    terminal.resize(24, 80);
    terminal.shows("[2 Diff]").press("s").shows("step 1/");
}

#[test]
fn keys_work_when_the_file_came_through_standard_input() {
    Terminal::run(r#"cat "$1" | "$0" -"#).press("s").shows("step 1/").press("q").is_given_back();
}

#[test]
fn no_color_is_obeyed() {
    let mut terminal = Terminal::run(r#"NO_COLOR=1 exec "$0" "$1""#);
    assert!(!terminal.press("s").shows("step 1/").has_colour());
}

#[test]
fn without_a_terminal_it_says_what_works_instead() {
    let output = assert_cmd::Command::new(PASSWALK).arg(FILE).output().unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
    assert!(String::from_utf8_lossy(&output.stderr).contains("needs a terminal"));
}
