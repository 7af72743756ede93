//! Leaving nothing of a program behind.
//!
//! Each program gets a process group of its own. The crates for time-outs kill only the child,
//! which would miss the real tool behind a wrapper script.

use std::io;
use std::process::{Child, Command};
use std::sync::Mutex;

#[cfg(unix)]
use rustix::process::{Pid, Signal, kill_process_group};
#[cfg(unix)]
use signal_hook::low_level::emulate_default_handler;

use super::{Failure, clock, lock, scratch, watcher};

/// The groups that are running, or `None` once passwalk is on its way out.
static RUNNING: Mutex<Option<Vec<u32>>> = Mutex::new(Some(Vec::new()));

/// A running program. Dropping it ends the program and all that it started.
pub(super) struct Group(pub Child);

impl Group {
    pub fn start(mut command: Command) -> Result<Group, Failure> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        watcher::start();
        watcher::mark(&mut command);
        clock::start();
        let mut running = lock(&RUNNING);
        let groups = running.as_mut().ok_or(Failure::Cancelled)?;
        let child = command.spawn().map_err(Failure::Io)?;
        groups.push(child.id());
        watcher::watch(groups);
        Ok(Group(child))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        kill(self.0.id());
        _ = self.0.kill();
        _ = self.0.wait();
        if let Some(groups) = lock(&RUNNING).as_mut() {
            groups.retain(|&id| id != self.0.id());
            watcher::watch(groups);
        }
    }
}

#[cfg(unix)]
fn send(group: u32, signal: Signal) {
    if let Some(group) = Pid::from_raw(group as i32) {
        _ = kill_process_group(group, signal);
    }
}

#[cfg(unix)]
pub(super) fn kill(group: u32) {
    send(group, Signal::KILL);
}

#[cfg(not(unix))]
pub(super) fn kill(_group: u32) {}

/// Ends every program that is running, and starts no more. For the end of the process.
pub fn stop_all() {
    lock(&RUNNING).take().into_iter().flatten().for_each(kill);
    scratch::remove_all();
    watcher::dismiss();
}

/// Ends every program, and then passwalk as `signal` would have, so that its parent can tell.
pub fn die_of(signal: i32) -> io::Result<()> {
    // While this is held, no other thread can go on to report a killed tool as one that failed.
    let running = lock(&RUNNING);
    running.iter().flatten().copied().for_each(kill);
    scratch::remove_all();
    watcher::finish();
    #[cfg(unix)]
    emulate_default_handler(signal)?;
    Ok(())
}

/// Suspends passwalk and its programs, and returns when the shell has brought them back.
pub fn suspend() -> io::Result<()> {
    #[cfg(unix)]
    {
        let running = lock(&RUNNING);
        running.iter().flatten().for_each(|&group| send(group, Signal::STOP));
        let resumed = emulate_default_handler(signal_hook::consts::SIGTSTP);
        running.iter().flatten().for_each(|&group| send(group, Signal::CONT));
        resumed?;
    }
    Ok(())
}
