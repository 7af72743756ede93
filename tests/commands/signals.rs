//! Real signals, sent to a passwalk that waits for a compiler.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

/// It has a child, and one in a session of its own, and it ends once the file `go` is there.
const COMPILER: &str = r#"#!/bin/sh
sleep 100 & child=$!
setsid sleep 100 </dev/null >/dev/null 2>&1 & stray=$!
echo $$ $child $stray > pids.new; mv pids.new pids
until [ -e go ]; do sleep 0.02; done
kill $child $stray
echo 'define void @f() { ret void }'
exit 0
"#;

struct Compile {
    folder: tempfile::TempDir,
    passwalk: Child,
    /// The compiler and its children.
    processes: Vec<String>,
}

/// Only a failing test waits long.
#[track_caller]
fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let has_happened = (0..3000).any(|_| {
        sleep(Duration::from_millis(10));
        holds()
    });
    assert!(has_happened, "never saw that {what}");
}

/// The letter that `ps` would show. A process that is gone is as good as a zombie.
pub fn state(process: &str) -> char {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).unwrap_or_default();
    stat.rsplit_once(") ").and_then(|it| it.1.chars().next()).unwrap_or('Z')
}

impl Compile {
    fn start(wrapper: &str, options: &str) -> Compile {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        fs::create_dir(path("tmp")).unwrap();
        // The compiler is given a UTF-8 copy of this, in a scratch folder.
        let source = "\u{feff}void f() {}".encode_utf16().flat_map(u16::to_le_bytes);
        fs::write(path("a.c"), Vec::from_iter(source)).unwrap();
        fs::write(path("cc"), COMPILER).unwrap();
        fs::set_permissions(path("cc"), fs::Permissions::from_mode(0o755)).unwrap();
        // A test that runs in the background inherits some signals as ignored.
        let line = format!(
            r#"ulimit -c 0; exec env --default-signal {wrapper} "$0" run a.c --cc ./cc {options}"#
        );
        let mut shell = Command::new("sh");
        shell.args(["-c", &line, env!("CARGO_BIN_EXE_passwalk")]).current_dir(&folder);
        shell.env("TMPDIR", path("tmp")).env("XDG_CONFIG_HOME", folder.path());
        let passwalk = shell.stdin(Stdio::null()).stdout(Stdio::null()).spawn().unwrap();
        wait_until("the compiler started", || path("pids").exists());
        let processes = fs::read_to_string(path("pids")).unwrap();
        let processes: Vec<_> = processes.split_whitespace().map(String::from).collect();
        // A process shows no environment while it is in the middle of an exec.
        let command_line = || fs::read(format!("/proc/{}/cmdline", processes[2])).unwrap();
        wait_until("the stray child started", || command_line().starts_with(b"sleep"));
        Compile { folder, passwalk, processes }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.passwalk), signal).unwrap();
    }

    fn finishes(mut self) -> bool {
        fs::write(self.path("go"), "").unwrap();
        self.passwalk.wait().unwrap().success()
    }
}

#[test]
fn no_signal_leaves_a_process_or_a_folder() {
    for signal in [Signal::INT, Signal::QUIT, Signal::TERM, Signal::HUP, Signal::KILL] {
        let mut compile = Compile::start("", "");
        let temporary = compile.path("tmp");
        let folders = || fs::read_dir(&temporary).unwrap().count();
        assert!(folders() > 0 && compile.processes.iter().all(|it| state(it) != 'Z'));
        compile.signal(signal);
        assert_eq!(compile.passwalk.wait().unwrap().signal(), Some(signal.as_raw()));
        assert!(signal == Signal::KILL || folders() == 0, "{signal:?} left a folder");
        wait_until("the folder went", || folders() == 0);
        wait_until("the tools ended", || compile.processes.iter().all(|it| state(it) == 'Z'));
    }
}

#[test]
fn nohup_protects_a_run() {
    let compile = Compile::start("nohup", "");
    compile.signal(Signal::HUP);
    sleep(Duration::from_millis(200));
    assert!(compile.finishes());
}

#[test]
fn time_spent_suspended_does_not_count_against_the_time_out() {
    let compiles = [Signal::STOP, Signal::TSTP].map(|signal| {
        let compile = Compile::start("", "--timeout 3");
        compile.signal(signal);
        compile
    });
    wait_until("Ctrl-Z stopped the child", || state(&compiles[1].processes[1]) == 'T');
    sleep(Duration::from_secs(4));
    for compile in compiles {
        compile.signal(Signal::CONT);
        sleep(Duration::from_millis(200));
        assert!(compile.finishes());
    }
}
