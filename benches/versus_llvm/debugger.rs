//! Driving the debugger as a user does.

use std::io::{Read, Write};
use std::num::NonZero;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use crate::PASSWALK;
use crate::cost::Cost;

/// The real program in a pseudo-terminal.
pub struct Debugger {
    started: Instant,
    child: Box<dyn Child + Send + Sync>,
    _terminal: Box<dyn MasterPty + Send>,
    output: Box<dyn Read + Send>,
    keys: Box<dyn Write + Send>,
    screen: vt100::Parser,
}

impl Debugger {
    /// Returns once the first frame is drawn.
    pub fn open(args: &[&str]) -> Result<Debugger> {
        let (rows, cols) = (50, 200);
        let pty = native_pty_system().openpty(PtySize { rows, cols, ..PtySize::default() })?;
        let mut command = CommandBuilder::new(PASSWALK);
        command.args(args);
        command.cwd(std::env::current_dir()?);
        let size = NonZero::new(rows).zip(NonZero::new(cols)).context("no size")?;
        let mut debugger = Debugger {
            started: Instant::now(),
            child: pty.slave.spawn_command(command)?,
            output: pty.master.try_clone_reader()?,
            keys: pty.master.take_writer()?,
            _terminal: pty.master,
            screen: vt100::Parser::new(size.0, size.1, 0),
        };
        drop(pty.slave);
        debugger.read_until(|header| header.contains("passwalk"))?;
        Ok(debugger)
    }

    /// Returns once the function has a step to go to.
    pub fn open_with_a_step(args: &[&str]) -> Result<Debugger> {
        let mut debugger = Debugger::open(args)?;
        debugger
            .read_until(|header| total(header).is_some_and(|it| !it.starts_with(['?', '0'])))?;
        Ok(debugger)
    }

    /// Returns once all the steps of the function are recorded.
    pub fn open_with_steps(args: &[&str]) -> Result<Debugger> {
        let mut debugger = Debugger::open(args)?;
        debugger
            .read_until(|header| total(header).is_some_and(|it| it.parse::<usize>().is_ok()))?;
        Ok(debugger)
    }

    /// Its peak memory is known only on Linux, which tells that of a process that still runs.
    pub fn cost_so_far(&self) -> Cost {
        let time = self.started.elapsed();
        let peak = || {
            let path = format!("/proc/{}/status", self.child.process_id()?);
            let status = std::fs::read_to_string(path).ok()?;
            let kibibytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
            Some(kibibytes.parse::<u64>().ok()? << 10)
        };
        Cost { time, memory: peak(), ..Cost::default() }
    }

    fn header(&self) -> String {
        self.screen.screen().contents().lines().next().unwrap_or_default().to_owned()
    }

    fn read_until(&mut self, is_ready: impl Fn(&str) -> bool) -> Result<()> {
        let mut buffer = vec![0; 1 << 16];
        while !is_ready(&self.header()) {
            let count = self.output.read(&mut buffer)?;
            ensure!(count > 0, "passwalk quit: {}", self.screen.screen().contents());
            self.screen.process(&buffer[..count]);
        }
        Ok(())
    }

    /// The time until the header shows another step. A key that shows none waits for ever.
    pub fn press(&mut self, key: u8) -> Result<Duration> {
        let (before, start) = (self.header(), Instant::now());
        self.keys.write_all(&[key])?;
        self.read_until(|header| header != before)?;
        Ok(start.elapsed())
    }
}

/// How many steps the header gives: `?` before the first, and `12…` while more may come.
fn total(header: &str) -> Option<&str> {
    header.split_once("step 0/")?.1.split_whitespace().next()
}

impl Drop for Debugger {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
