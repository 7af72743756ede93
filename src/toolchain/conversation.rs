//! A program that stays alive to answer one question after another.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Instant;

use super::group::Group;
use super::limits::PATIENCE;
use super::{Failure, Limits, Tool};

/// A longer line arrives in pieces, so that a program cannot fill memory with one.
const MAX_LINE: u64 = 1 << 16;

/// A running program that is sent text and answers in lines. Threads do the reading and writing,
/// since either can block for ever. Dropping it ends the program.
pub(super) struct Conversation {
    _group: Group,
    input: Sender<String>,
    lines: Receiver<String>,
}

impl Conversation {
    pub fn start(tool: &Tool, args: &[&str]) -> Result<Conversation, Failure> {
        let mut command = Command::new(&tool.path);
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut group = Group::start(command)?;
        let (input, questions) = mpsc::channel::<String>();
        let (answers, lines) = mpsc::sync_channel(64);
        if let Some((mut stdin, stdout)) = group.0.stdin.take().zip(group.0.stdout.take()) {
            thread::spawn(move || {
                questions.iter().try_for_each(|it| stdin.write_all(it.as_bytes()))
            });
            thread::spawn(move || {
                let (mut stdout, mut line) = (BufReader::new(stdout), Vec::new());
                while let Ok(1..) = (&mut stdout).take(MAX_LINE).read_until(b'\n', &mut line)
                    && answers.send(String::from_utf8_lossy(&line).into_owned()).is_ok()
                {
                    line.clear();
                }
            });
        }
        Ok(Conversation { _group: group, input, lines })
    }

    pub fn say(&self, text: String) {
        // A program that has stopped reading is found out when its answer is due.
        _ = self.input.send(text);
    }

    /// The next line, or `None` if the program has ended. The time limit counts from `started`.
    pub fn hear(&self, limits: &Limits, started: Instant) -> Result<Option<String>, Failure> {
        loop {
            if limits.cancel.is_requested() {
                return Err(Failure::Cancelled);
            } else if super::time_awake_since(started) > limits.time {
                return Err(Failure::TimedOut(limits.time));
            }
            match self.lines.recv_timeout(PATIENCE) {
                Err(RecvTimeoutError::Timeout) => {}
                heard => return Ok(heard.ok()),
            }
        }
    }
}
