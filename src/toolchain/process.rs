//! Running a program under limits, and reading what it writes.

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use super::group::{Group, kill};
use super::limits::PATIENCE;
use super::{Failure, Limits, Tool, time_awake_since};

/// What a program that ended by itself left.
pub struct Output {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Tool {
    /// Runs the program, without a shell, on `input`.
    pub fn run(
        &self,
        args: &[impl AsRef<OsStr>],
        input: &str,
        limits: &Limits,
    ) -> Result<Output, Failure> {
        let mut said = Vec::new();
        let (status, stdout) =
            self.stream(args, input, limits, &mut |it| said.extend_from_slice(it))?;
        Ok(Output { status, stdout, stderr: String::from_utf8_lossy(&said).into_owned() })
    }

    /// Like [`Tool::run`], but `hear` gets the standard error as it comes. Gives the standard output.
    pub fn stream(
        &self,
        args: &[impl AsRef<OsStr>],
        input: &str,
        limits: &Limits,
        hear: &mut dyn FnMut(&[u8]),
    ) -> Result<(ExitStatus, String), Failure> {
        let mut command = Command::new(&self.path);
        command.args(args);
        self.surroundings.iter().for_each(|it| it.apply_to(&mut command));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut group = Group::start(command)?;
        let (stdin, input) = (group.0.stdin.take(), input.to_owned());
        // A program that stops reading early will say why on its own streams.
        thread::spawn(move || stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
        let (sender, news) = mpsc::sync_channel(64);
        forward(group.0.stdout.take(), News::Stdout, sender.clone());
        forward(group.0.stderr.take(), News::Stderr, sender.clone());

        let (mut stdout, mut heard) = (Vec::new(), 0);
        let (mut started, mut open_streams) = (Instant::now(), 2);
        let status = loop {
            if limits.cancel.is_requested() {
                return Err(Failure::Cancelled);
            } else if time_awake_since(started) > limits.time {
                return Err(Failure::TimedOut(limits.time));
            }
            match group.0.try_wait().map_err(Failure::Io)? {
                Some(status) if open_streams == 0 => break status,
                // Something that it started still holds the streams.
                Some(_) => kill(group.0.id()),
                None => {}
            }
            match news.recv_timeout(if open_streams == 0 { PATIENCE / 100 } else { PATIENCE }) {
                Ok(News::Stdout(bytes)) => stdout.extend(bytes),
                Ok(News::Stderr(bytes)) => {
                    heard += bytes.len();
                    // The program waits for as long as its listener does, which is not its own time.
                    let heard_at = Instant::now();
                    hear(&bytes);
                    started += heard_at.elapsed();
                    let is_heard =
                        |it: &&str| memchr::memmem::find(&bytes, it.as_bytes()).is_some();
                    if limits.renewed_by.iter().any(is_heard) {
                        (started, heard) = (Instant::now(), 0);
                    }
                }
                Ok(News::Closed) => open_streams -= 1,
                Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => {}
            }
            if heard.max(stdout.len()) as u64 > limits.output {
                return Err(Failure::Flooded(limits.output));
            }
        };
        Ok((status, String::from_utf8_lossy(&stdout).into_owned()))
    }

    /// Like [`Tool::stream`], a line at a time, each without its ending.
    pub fn stream_lines(
        &self,
        args: &[impl AsRef<OsStr>],
        input: &str,
        limits: &Limits,
        mut hear: impl FnMut(&str),
    ) -> Result<(ExitStatus, String), Failure> {
        let mut pending = Vec::new();
        let ended = self.stream(args, input, limits, &mut |bytes| {
            let (whole, rest) =
                bytes.split_at(memchr::memrchr(b'\n', bytes).map_or(0, |it| it + 1));
            if !whole.is_empty() {
                pending.extend_from_slice(whole);
                String::from_utf8_lossy(&pending).lines().for_each(&mut hear);
                pending.clear();
            }
            pending.extend_from_slice(rest);
        })?;
        String::from_utf8_lossy(&pending).lines().for_each(hear);
        Ok(ended)
    }

    /// The standard output of a run that has to succeed. Any other end is an error that says why.
    pub fn output(
        &self,
        args: &[impl AsRef<OsStr>],
        input: &str,
        limits: &Limits,
    ) -> anyhow::Result<String> {
        let name = self.name();
        let output =
            self.run(args, input, limits).map_err(|failure| anyhow::anyhow!("{name} {failure}"))?;
        let said: Vec<_> = output.stderr.lines().take(12).collect();
        anyhow::ensure!(
            output.status.success(),
            "{name} failed ({}):\n{}",
            output.status,
            said.join("\n")
        );
        Ok(output.stdout)
    }
}

enum News {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    Closed,
}

/// Passes on a stream, from a thread of its own, until it ends or nobody listens.
fn forward(
    stream: Option<impl Read + Send + 'static>,
    wrap: fn(Vec<u8>) -> News,
    sender: SyncSender<News>,
) {
    thread::spawn(move || {
        let (mut stream, mut buffer) = (stream?, vec![0; 1 << 16]);
        loop {
            match stream.read(&mut buffer) {
                Ok(length @ 1..) => {
                    sender.send(wrap(buffer[..length].to_vec())).ok()?;
                    // LLVM writes its standard error a word at a time. To be woken for each word
                    // costs both programs more than the words do.
                    if length < buffer.len() / 16 {
                        thread::sleep(Duration::from_millis(1));
                    }
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => return sender.send(News::Closed).ok(),
            }
        }
    });
}
