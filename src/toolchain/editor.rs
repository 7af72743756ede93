//! The user's text editor.

use std::fs;
use std::process::{Command, ExitStatus};
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};

use super::{Scratch, lock};

/// The process of the editor that is open, until it ends or is told to.
static EDITOR: Mutex<Option<u32>> = Mutex::new(None);

/// Lets the user change `text`, as a file called `name`. The editor gets the terminal.
/// `command` may have arguments, as `$EDITOR` may.
pub fn edit_in(command: &str, name: &str, text: &str) -> Result<Vec<u8>> {
    let words = shlex::split(command).unwrap_or_default();
    let (program, args) =
        words.split_first().with_context(|| format!("`{command}` is not a command"))?;
    let scratch = Scratch::new()?;
    let path = scratch.write(name, text)?;
    let mut editor = Command::new(program);
    // Our own standard input may have been the user's file.
    if let Ok(terminal) = fs::File::open("/dev/tty") {
        editor.stdin(terminal);
    }
    let started = editor.args(args).arg(&path).spawn();
    let mut editor = started.with_context(|| format!("cannot start the editor `{program}`"))?;
    *lock(&EDITOR) = Some(editor.id());
    let status = editor.wait();
    let was_told_to_end = lock(&EDITOR).take().is_none();
    let status = status?;
    ensure!(
        status.success() || was_told_to_end || has_hung_up(status),
        "{program} ended with {status}, so the edit is dropped"
    );
    Ok(fs::read(path)?)
}

/// Tells the editor to end, if one is open, since passwalk has to. What it has saved still counts.
#[cfg(unix)]
pub fn end_editor() {
    use rustix::process::{Pid, Signal, kill_process};
    if let Some(editor) = lock(&EDITOR).take().and_then(|it| Pid::from_raw(it as i32)) {
        _ = kill_process(editor, Signal::TERM);
    }
}

/// The editor may hear of a closed terminal before passwalk does.
#[cfg(unix)]
fn has_hung_up(status: ExitStatus) -> bool {
    std::os::unix::process::ExitStatusExt::signal(&status) == Some(signal_hook::consts::SIGHUP)
}

#[cfg(not(unix))]
fn has_hung_up(_status: ExitStatus) -> bool {
    false
}
