//! The user's text editor.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Scratch;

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
    let status = editor.args(args).arg(&path).status();
    let status = status.with_context(|| format!("cannot start the editor `{program}`"))?;
    ensure!(status.success(), "{program} ended with {status}, so the edit is dropped");
    Ok(fs::read(path)?)
}
