//! The line on standard error that says what a long command is doing, and how much is left.

use std::io::{self, IsTerminal};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::{FormattedDuration, HumanCount, ProgressBar, ProgressStyle};

use crate::engine::{Progress, Watch};

/// A command that ends sooner than this shows nothing.
const INTERVAL: Duration = Duration::from_millis(200);

/// The engine reports far more often than a terminal can be drawn on, so a thread draws the latest.
static LATEST: Mutex<Option<Progress>> = Mutex::new(None);
static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Shows the line while `work` runs, if standard error is a terminal.
pub fn shown<T>(work: impl FnOnce(&Watch) -> T) -> T {
    if !io::stderr().is_terminal() {
        return work(&Watch::default());
    }
    let style = ProgressStyle::with_template("{msg} {wide_bar} {prefix}");
    *lock(&BAR) = Some(
        ProgressBar::new(1).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar())),
    );
    let started = Instant::now();
    thread::spawn(move || {
        loop {
            thread::sleep(INTERVAL);
            let Some(bar) = &*lock(&BAR) else { return };
            draw(bar, *lock(&LATEST), started);
        }
    });
    let done = work(&Watch {
        on_progress: &|progress| *lock(&LATEST) = Some(progress),
        ..Watch::default()
    });
    if let Some(bar) = lock(&BAR).take() {
        bar.finish_and_clear();
    }
    done
}

/// Does `work`, which writes to the terminal or reads from it, with the line out of the way.
pub fn hidden<T>(work: impl FnOnce() -> T) -> T {
    match &*lock(&BAR) {
        Some(bar) if !bar.message().is_empty() => bar.suspend(work),
        _ => work(),
    }
}

fn draw(bar: &ProgressBar, progress: Option<Progress>, started: Instant) {
    let elapsed = FormattedDuration(started.elapsed());
    let Some(Progress { activity, done, total, is_estimate, items }) = progress else {
        bar.set_message("reading the input");
        return bar.set_prefix(elapsed.to_string());
    };
    let [done, total] = [done, total].map(|it| it as u64);
    let about = if is_estimate { "about " } else { "" };
    bar.update(|state| {
        state.set_len(total);
        state.set_pos(done);
    });
    bar.set_message(activity);
    bar.set_prefix(format!(
        "{} of {about}{} {items}, {elapsed}",
        HumanCount(done),
        HumanCount(total)
    ));
}
