//! Cleaning up after a passwalk that was killed outright.
//!
//! No handler runs on SIGKILL, but the system does close the dead process's pipes. So one shell,
//! started along with the first tool, reads a pipe that only passwalk writes to. Each line lists the
//! process groups that are running, which costs one write when a tool starts and one when it ends.

use std::io::Write;
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex};

use super::lock;

/// Every tool has this variable, and so has whatever it starts. Where the system has `/proc`, that
/// finds a tool that was too new to be listed, and a child that made a group of its own.
const MARK: &str = "PASSWALK_SESSION";

/// `$1` is the mark with its value, and `$2` is how the paths of the scratch folders start.
/// It always looks twice, since a process shows no environment in the middle of an exec.
const SCRIPT: &str = r#"
trap '' HUP INT QUIT TERM TSTP
groups=
while read -r line; do groups=$line; done
[ "$groups" = done ] && exit
for group in $groups; do kill -s KILL -- "-$group"; done
for round in 1 2 3; do
  marked=$(grep -lzxF "$1" /proc/[0-9]*/environ)
  [ -z "$marked" ] && [ "$round" != 1 ] && break
  for file in $marked; do file=${file#/proc/}; kill -s KILL "${file%/environ}"; done
done
rm -rf -- "$2"*
"#;

/// No other passwalk has the same.
static SESSION: LazyLock<String> =
    LazyLock::new(|| format!("{}-{:08x}", std::process::id(), fastrand::u32(..)));

/// `None` where there is no shell.
static SHELL: LazyLock<Option<Mutex<Child>>> = LazyLock::new(|| {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", SCRIPT, "passwalk-watcher", &format!("{MARK}={}", *SESSION)]);
    shell.arg(std::env::temp_dir().join(folder_prefix()));
    // It has to outlive a passwalk that is itself the tool of another.
    shell.env_remove(MARK).env("PATH", "/usr/bin:/bin").env("LC_ALL", "C");
    // A signal for passwalk's whole group must not reach it.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut shell, 0);
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    shell.spawn().ok().map(Mutex::new)
});

/// Call this before anything is made that the watcher would have to remove.
pub(super) fn start() {
    LazyLock::force(&SHELL);
}

/// How the name of each scratch folder has to start.
pub(super) fn folder_prefix() -> String {
    format!("passwalk-{}-", *SESSION)
}

pub(super) fn mark(command: &mut Command) {
    command.env(MARK, &*SESSION);
}

pub(super) fn watch(groups: &[u32]) {
    tell(&Vec::from_iter(groups.iter().map(u32::to_string)).join(" "));
}

/// Says that passwalk has cleaned up by itself. A server that a build has left running then stays.
pub(super) fn dismiss() {
    tell("done");
    finish();
}

/// Has the watcher do its work now, and waits for it. In a container, nobody else may reap it.
pub(super) fn finish() {
    if let Some(Some(shell)) = LazyLock::get(&SHELL) {
        // This closes the pipe first.
        _ = lock(shell).wait();
    }
}

fn tell(line: &str) {
    if let Some(Some(shell)) = LazyLock::get(&SHELL)
        && let Some(pipe) = &mut lock(shell).stdin
    {
        // Losing the watcher is no reason to stop the work.
        _ = pipe.write_all(format!("{line}\n").as_bytes());
    }
}
