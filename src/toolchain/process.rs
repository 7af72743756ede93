//! Running a program under limits, and leaving nothing of it behind.
//!
//! Each program gets a process group of its own. Killing only the child would miss the real tool
//! behind a wrapper script.

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use super::Tool;
use super::leaving_out::leave_out;

/// How long a cancellation may go unnoticed.
pub(super) const PATIENCE: Duration = Duration::from_millis(25);

/// The groups that are running, or `None` once passwalk is on its way out.
static RUNNING: Mutex<Option<Vec<u32>>> = Mutex::new(Some(Vec::new()));

static TIME_LIMIT: OnceLock<Duration> = OnceLock::new();

/// How long any program may take, unless its caller has a limit of its own.
pub fn set_time_limit(limit: Duration) {
    _ = TIME_LIMIT.set(limit);
}

/// Asks work on another thread to stop.
#[derive(Clone, Default, Debug)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn request(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_requested(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

#[derive(Clone, Debug)]
pub struct Limits {
    pub time: Duration,
    /// In bytes, for each of the two streams.
    pub output: u64,
    /// Both limits start afresh whenever the standard error has this text.
    pub renewed_by: Option<&'static str>,
    pub cancel: Cancel,
}

impl Default for Limits {
    fn default() -> Self {
        let time = TIME_LIMIT.get().copied().unwrap_or(Duration::from_secs(600));
        Limits { time, output: 1 << 30, renewed_by: None, cancel: Cancel::default() }
    }
}

impl Limits {
    /// For a question that any working tool answers at once.
    pub fn brief() -> Limits {
        let usual = Limits::default();
        Limits { time: usual.time.min(Duration::from_secs(30)), output: 16 << 20, ..usual }
    }
}

/// What a program that ended by itself left.
pub struct Output {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

/// Why a program did not get to end by itself.
#[derive(Debug)]
pub enum Failure {
    Io(io::Error),
    TimedOut(Duration),
    Flooded(u64),
    Cancelled,
}

/// To follow the program's name.
impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Failure::Io(error) => write!(f, "could not be run: {error}"),
            Failure::TimedOut(limit) => write!(f, "did not finish in {limit:?}"),
            Failure::Flooded(limit) => write!(f, "wrote more than {} MiB", limit >> 20),
            Failure::Cancelled => f.write_str("was cancelled"),
        }
    }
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
        command.args(leave_out(&self.left_out, args));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut group = Group::start(command)?;
        let (stdin, input) = (group.0.stdin.take(), input.to_owned());
        // A program that stops reading early will say why on its own streams.
        thread::spawn(move || stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
        let (sender, news) = mpsc::sync_channel(64);
        forward(group.0.stdout.take(), News::Stdout, sender.clone());
        forward(group.0.stderr.take(), News::Stderr, sender.clone());

        let (mut stdout, mut heard) = (Vec::new(), 0);
        let (mut deadline, mut open_streams) = (Instant::now() + limits.time, 2);
        let status = loop {
            if limits.cancel.is_requested() {
                return Err(Failure::Cancelled);
            } else if Instant::now() > deadline {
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
                    hear(&bytes);
                    let is_heard = |it: &str| memchr::memmem::find(&bytes, it.as_bytes()).is_some();
                    if limits.renewed_by.is_some_and(is_heard) {
                        (deadline, heard) = (Instant::now() + limits.time, 0);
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
                Ok(length @ 1..) => sender.send(wrap(buffer[..length].to_vec())).ok()?,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => return sender.send(News::Closed).ok(),
            }
        }
    });
}

/// A running program. Dropping it ends the program and all that it started.
pub(super) struct Group(pub Child);

fn running() -> MutexGuard<'static, Option<Vec<u32>>> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Group {
    pub fn start(mut command: Command) -> Result<Group, Failure> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut running = running();
        let groups = running.as_mut().ok_or(Failure::Cancelled)?;
        let child = command.spawn().map_err(Failure::Io)?;
        groups.push(child.id());
        Ok(Group(child))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        kill(self.0.id());
        _ = self.0.kill();
        _ = self.0.wait();
        running().iter_mut().for_each(|groups| groups.retain(|&id| id != self.0.id()));
    }
}

#[cfg(unix)]
fn kill(group: u32) {
    use rustix::process::{Pid, Signal, kill_process_group};
    Pid::from_raw(group as i32)
        .into_iter()
        .for_each(|group| _ = kill_process_group(group, Signal::KILL));
}

#[cfg(not(unix))]
fn kill(_group: u32) {}

/// Ends every program that is running, and starts no more. For the end of the process.
pub fn stop_all() {
    running().take().into_iter().flatten().for_each(kill);
    super::scratch::remove_all();
}

/// The terminal's Ctrl-C does not reach other process groups, so it has to be passed on.
pub fn stop_all_on_signal() -> io::Result<()> {
    #[cfg(unix)]
    {
        use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
        let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP])?;
        thread::spawn(move || {
            for signal in &mut signals {
                stop_all();
                _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        });
    }
    Ok(())
}
