//! Leaving nothing of a program behind.
//!
//! Each program gets a process group of its own. The crates for time-outs kill only the child,
//! which would miss the real tool behind a wrapper script.

use std::io;
use std::process::{Child, Command};
use std::sync::Mutex;

use super::{Failure, lock};

/// The groups that are running, or `None` once passwalk is on its way out.
static RUNNING: Mutex<Option<Vec<u32>>> = Mutex::new(Some(Vec::new()));

/// A running program. Dropping it ends the program and all that it started.
pub(super) struct Group(pub Child);

impl Group {
    pub fn start(mut command: Command) -> Result<Group, Failure> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut running = lock(&RUNNING);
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
        if let Some(groups) = lock(&RUNNING).as_mut() {
            groups.retain(|&id| id != self.0.id());
        }
    }
}

#[cfg(unix)]
pub(super) fn kill(group: u32) {
    use rustix::process::{Pid, Signal, kill_process_group};
    if let Some(group) = Pid::from_raw(group as i32) {
        _ = kill_process_group(group, Signal::KILL);
    }
}

#[cfg(not(unix))]
pub(super) fn kill(_group: u32) {}

/// Ends every program that is running, and starts no more. For the end of the process.
pub fn stop_all() {
    lock(&RUNNING).take().into_iter().flatten().for_each(kill);
    super::scratch::remove_all();
}

/// The terminal's Ctrl-C does not reach other process groups, so it has to be passed on.
pub fn stop_all_on_signal() -> io::Result<()> {
    #[cfg(unix)]
    {
        use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
        let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP])?;
        std::thread::spawn(move || {
            for signal in &mut signals {
                stop_all();
                _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        });
    }
    Ok(())
}
