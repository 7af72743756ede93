//! The real program in a real pseudo-terminal.
#![cfg(unix)]
#![cfg(test)]

#[path = "commands/lua.rs"]
mod lua;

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
    /// Takes the recovery file of a test that ends with unsaved work.
    _state: tempfile::TempDir,
}

impl Terminal {
    /// Like [`Terminal::start`], and waits for the debugger.
    fn run(line: &str) -> Self {
        let mut terminal = Terminal::start(line);
        terminal.shows("step 0/");
        terminal
    }

    /// Runs a shell line in which `$0` is the program and `$1` is the file.
    fn start(line: &str) -> Self {
        let state = tempfile::tempdir().unwrap();
        let pty = native_pty_system().openpty(size(36, 120)).unwrap();
        let settings = format!("{:?}", pty.master.get_termios());
        let mut command = CommandBuilder::new("sh");
        command.args(["-c", line, PASSWALK, FILE]);
        command.cwd(env!("CARGO_MANIFEST_DIR"));
        command.env_remove("NO_COLOR");
        command.env_remove("VISUAL");
        command.env("XDG_CONFIG_HOME", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/config"));
        command.env("XDG_STATE_HOME", state.path());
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
        Terminal { master: pty.master, keyboard, output, parser, child, settings, _state: state }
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
fn a_key_that_comes_with_a_resize_is_read() {
    let mut terminal = Terminal::open();
    // While the program is stopped, both wait for it together.
    terminal.signal("STOP");
    terminal.resize(24, 80);
    terminal.press("s").signal("CONT");
    terminal.shows("step 1/");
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

#[test]
fn it_breaks_on_a_rule_continues_and_goes_back() {
    let mut terminal = Terminal::run(r#"exec "$0" algebra.ll"#);
    terminal
        .press(":break rule erase-dead\rc")
        .shows("step 2/")
        .shows("breakpoint 1: rule erase-dead");
    terminal.press("c").shows("step 7/").press("c").shows("step 11/");
    terminal
        .press("C")
        .shows("step 7/")
        .press("CC")
        .shows("step 0/")
        .shows("no breakpoint on the way");
}

#[test]
#[ignore = "needs clang-22 and opt-22"]
fn an_instruction_of_lua_leads_to_the_step_that_made_it() {
    let line = format!(
        r#"exec "$0" '{}' --function luaO_ceillog2 --cc clang-22 --opt opt-22 --passes sroa,instcombine"#,
        lua::lua_source().join("lobject.c").display()
    );
    let mut terminal = Terminal::run(&line);
    terminal.press("G/phi\ry").shows("step 1/2").shows("made by sroa");
    terminal.press("G/zext nneg\ry").shows("step 0/2").shows("2 changed by instcombine");
}

#[test]
fn skipping_the_wrong_step_clears_the_verdict() {
    let mut terminal = Terminal::run(r#"exec "$0" two-writers.mir"#);
    terminal.press("v").shows("✗ wrong").press("x").shows("branch 2/2");
    terminal.wait_for("no verdict", |screen| !screen.contents().contains("✗ wrong"));
    terminal.press("v").shows("has no steps").press("b").shows("step 1 is wrong");
}

#[test]
fn an_edit_runs_on_a_new_branch_and_the_old_one_stays() {
    let mut terminal = Terminal::run(r#"exec "$0" algebra.ll"#);
    terminal.press("/urem\re").shows("Edit after step 0").press("\x0556\x13").shows("branch 2/2");
    terminal
        .press("G")
        .shows("and i32 %x, 255")
        .press("bG")
        .shows("branch 1/2")
        .shows("and i32 %x, 1");
    terminal.press("q").shows("Quit anyway?").press("y").is_given_back();
}

#[test]
fn the_users_editor_gets_the_terminal_and_its_keys() {
    let editor = r#"sh -c 'printf ready; read n; sed -i.old s/99/$n/ $0'"#;
    let mut terminal =
        Terminal::run(&format!(r#"EDITOR="{}" exec "$0" algebra.ll"#, editor.replace('$', r"\$")));
    terminal.press("E").shows("ready").press("4242\r").shows("[99→4242]");
    terminal.press("bE").shows("ready4242\nready").press("%oops\r").shows("✗ line 10: ");
}

#[test]
fn the_config_gives_keys_and_a_layout() {
    let config = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&config, "[keys]\nstep = ['Space', 'x']\n[layout]\nlower = ['history']")
        .unwrap();
    let mut terminal =
        Terminal::run(&format!(r#"exec "$0" "$1" --config {}"#, config.path().display()));
    terminal.shows("Space step").shows(":skip makes a branch").press(" x").shows("step 2/");
    terminal.press("s").shows("s does nothing");
}

#[test]
#[ignore = "needs clang"]
fn a_c_file_shows_the_source_line_of_each_step() {
    let mut terminal = Terminal::run(r#"exec "$0" samples/lecture.c"#);
    terminal.shows("Worklist").shows("Source: lecture.c").resize(24, 80);
    terminal.press(":break rule mul-to-shl\rc").shows("lecture.c:9  sum = sum + a * b");
}

/// Starts the debugger in `folder`, which also takes its recovery files.
fn open_in(folder: &tempfile::TempDir, file: &str) -> Terminal {
    Terminal::start(&format!(
        r#"cd '{}'; XDG_STATE_HOME="$PWD" exec "$0" {file}"#,
        folder.path().display()
    ))
}

fn recoveries(folder: &tempfile::TempDir) -> usize {
    std::fs::read_dir(folder.path().join("passwalk/recovery")).map_or(0, Iterator::count)
}

#[test]
fn the_next_start_offers_what_a_signal_cut_short() {
    for signal in ["HUP", "TERM"] {
        let folder = tempfile::tempdir().unwrap();
        let mut terminal = open_in(&folder, "algebra.ll");
        terminal.shows("step 0/").press(":note mind the gap\r/urem\re").shows("Edit after step 0");
        terminal.press("\x0556").shows("%x, 256").signal(signal);
        assert!(terminal.child.wait().unwrap().signal().is_some());

        open_in(&folder, "poison.ll").shows("step 0/").press("s").shows("step 1/");
        open_in(&folder, "algebra.ll").shows("Recover it?").press("\ts").shows("step 1/");
        let mut terminal = open_in(&folder, "algebra.ll");
        terminal.shows("Recover it?").press("y").shows("%x, 256").press("\x13").shows("branch 2/2");
        terminal.press("bg").shows("mind the gap").press(":save a.walk\r").shows("saved a.walk");
        assert_eq!(recoveries(&folder), 0);
    }
}

#[test]
fn recovered_work_goes_only_when_the_user_gives_it_up() {
    for keys in ["n", "yqy"] {
        let folder = tempfile::tempdir().unwrap();
        let mut terminal = open_in(&folder, "algebra.ll");
        terminal.shows("steps ahead").press(":note half typed").shows("half typed").signal("TERM");
        terminal.child.wait().unwrap();
        let mut terminal = open_in(&folder, "algebra.ll");
        terminal.shows("Recover it?").press("y").shows("half typed").signal("TERM");
        terminal.child.wait().unwrap();
        assert_eq!(recoveries(&folder), 1);
        let mut terminal = open_in(&folder, "algebra.ll");
        terminal.shows("Recover it?").press(keys).press("q").is_given_back();
        assert_eq!(recoveries(&folder), 0);
    }
}

#[test]
fn saving_over_a_walk_that_someone_else_changed_asks_first() {
    let folder = tempfile::tempdir().unwrap();
    let mut mine = open_in(&folder, "algebra.ll");
    mine.shows("step 0/").press(":save a.walk\r").shows("saved a.walk");
    let mut theirs = open_in(&folder, "a.walk");
    theirs.shows("step 0/");
    mine.press("s").shows("step 1/").press(":save ./a.walk\r").shows("saved ./a.walk");
    theirs.press(":note theirs\r:save a.walk\r").shows("Someone else has changed a.walk");
    theirs.press("y").shows("saved a.walk");
    let saved = std::fs::read(folder.path().join("a.walk")).unwrap();
    mine.press(":save a.walk\r").shows("Someone else has changed").press("ns").shows("step 2/");
    assert_eq!(std::fs::read(folder.path().join("a.walk")).unwrap(), saved);
}

#[test]
#[ignore = "needs clang"]
fn a_lesson_asks_before_it_compiles_and_shows_no_source_from_outside() {
    let home = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(home.path().join(name), text).unwrap();
    std::fs::create_dir(home.path().join("course")).unwrap();
    write("secret.c", "hunter2\n");
    write("course/a.lesson", "title = 't'\nsample = 'a.c'\n[[note]]\ntext = 'x'");
    write("course/a.c", "int f(int x) { return x * 8; }");
    let open = || open_in(&home, "course/a.lesson");
    open().shows("Run it? [y/N]").press("\r").shows("--allow-compiler");
    let mut terminal = open();
    terminal.shows("Run it?").press("y\r").shows("step 0/").press("s").shows("return x * 8");
    write("course/a.c", "#line 1 \"secret.c\"\nint f(int x) { return x * 8; }");
    terminal.press("R").shows("has no secret.c");
}

#[test]
fn a_signal_ends_the_users_editor_and_keeps_what_it_saved() {
    let folder = tempfile::tempdir().unwrap();
    let editor = "sed -i.old s/99/4242/ \"$1\"; printf ready; exec sleep 100";
    std::fs::write(folder.path().join("editor"), editor).unwrap();
    std::fs::write(folder.path().join("config"), "editor = 'sh editor'").unwrap();
    let mut terminal = open_in(&folder, "algebra.ll --config config");
    terminal.shows("step 0/").press("E").shows("ready").signal("TERM");
    terminal.shows("the next start offers");
    open_in(&folder, "algebra.ll").shows("Recover it?").press("y").shows("%c, 4242");
}
