//! What signals do to a command without a screen.
//!
//! The terminal's Ctrl-C, Ctrl-\ and Ctrl-Z do not reach the process groups of tools, so passwalk has
//! to pass them on.

use std::io;
use std::sync::Mutex;

use super::{Cancel, lock};

static ON_INTERRUPT: Mutex<Option<Cancel>> = Mutex::new(None);

/// The next Ctrl-C only requests `cancel`, so that the command can print what it has and exit. One
/// more ends the process.
pub fn cancel_on_interrupt(cancel: &Cancel) {
    *lock(&ON_INTERRUPT) = Some(cancel.clone());
}

/// From now on, a signal that ends or suspends passwalk does the same to its tools.
pub fn stop_all_on_signal() -> io::Result<()> {
    #[cfg(unix)]
    {
        use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
        // A handler would undo `nohup`. Where the system does not tell what is ignored, SIGHUP gets
        // none, and the watcher cleans up after it.
        let ignored = ignored_signals().unwrap_or(1 << (SIGHUP - 1));
        let signals = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP];
        let handled = signals.into_iter().filter(|signal| ignored >> (signal - 1) & 1 == 0);
        let mut signals = signal_hook::iterator::Signals::new(handled)?;
        std::thread::spawn(move || {
            for signal in &mut signals {
                if signal == SIGTSTP {
                    _ = super::suspend();
                } else if signal == SIGINT
                    && let Some(cancel) = lock(&ON_INTERRUPT).take()
                {
                    cancel.request();
                } else {
                    _ = super::die_of(signal);
                }
            }
        });
    }
    Ok(())
}

/// A mask in which the lowest bit is for signal 1. Asking `sigaction` would take `unsafe`.
#[cfg(unix)]
fn ignored_signals() -> Option<u128> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    u128::from_str_radix(mask.trim(), 16).ok()
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::os::unix::process::ExitStatusExt;
    use std::process::Command;
    use std::time::Duration;

    use signal_hook::consts::SIGINT;
    use signal_hook::low_level::raise;

    use super::*;

    /// The test runs again in a process of its own, which the second signal ends.
    #[test]
    fn the_first_interrupt_cancels_and_the_second_ends_the_process() {
        const IS_CHILD: &str = "PASSWALK_TEST_IS_INTERRUPTED";
        if std::env::var_os(IS_CHILD).is_some() {
            let cancel = Cancel::default();
            // Tests that run in the background start with the signal ignored.
            signal_hook::flag::register(SIGINT, Default::default()).unwrap();
            stop_all_on_signal().unwrap();
            cancel_on_interrupt(&cancel);
            raise(SIGINT).unwrap();
            std::thread::sleep(Duration::from_millis(100));
            while !cancel.is_requested() {
                std::thread::yield_now();
            }
            eprintln!("cancelled");
            raise(SIGINT).unwrap();
            return std::thread::sleep(Duration::from_secs(30));
        }
        let mut child = Command::new(std::env::current_exe().unwrap());
        let ran = child.args(["--nocapture", "the_first_interrupt"]).env(IS_CHILD, "1").output();
        let ran = ran.unwrap();
        assert_eq!((ran.status.signal(), &ran.stderr[..]), (Some(SIGINT), &b"cancelled\n"[..]));
    }
}
