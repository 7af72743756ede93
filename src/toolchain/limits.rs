//! How long a program may run and how much it may write, and how it is stopped sooner.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use std::{fmt, io};

/// How long a cancellation may go unnoticed.
pub(super) const PATIENCE: Duration = Duration::from_millis(25);

static TIME_LIMIT: OnceLock<Duration> = OnceLock::new();

/// How long any program may take, unless its caller has a limit of its own.
pub fn set_time_limit(limit: Duration) {
    _ = TIME_LIMIT.set(limit);
}

/// Asks work on another thread to stop.
#[derive(Clone, Default, Debug)]
pub struct Cancel {
    own: Arc<AtomicBool>,
    /// Those of the larger jobs that the work is a part of.
    outer: Vec<Arc<AtomicBool>>,
}

impl Cancel {
    pub fn request(&self) {
        self.own.store(true, Ordering::Relaxed);
    }

    pub fn is_requested(&self) -> bool {
        self.own.load(Ordering::Relaxed) || self.outer.iter().any(|it| it.load(Ordering::Relaxed))
    }

    /// One for a part of the work, which stops with the whole, and can also be stopped by itself.
    pub fn for_part(&self) -> Cancel {
        let outer = self.outer.iter().chain([&self.own]).cloned().collect();
        Cancel { own: Arc::default(), outer }
    }
}

/// What one run of a program may use.
#[derive(Clone, Debug)]
pub struct Limits {
    pub time: Duration,
    /// In bytes, for each of the two streams.
    pub output: u64,
    /// Both limits start afresh whenever the standard error has one of these texts.
    pub renewed_by: &'static [&'static str],
    pub cancel: Cancel,
}

impl Default for Limits {
    fn default() -> Self {
        let time = TIME_LIMIT.get().copied().unwrap_or(Duration::from_secs(600));
        Limits { time, output: 1 << 30, renewed_by: &[], cancel: Cancel::default() }
    }
}

impl Limits {
    pub fn cancelled_by(cancel: &Cancel) -> Limits {
        Limits { cancel: cancel.clone(), ..Limits::default() }
    }

    /// The limits for a question that any working tool answers at once.
    pub fn brief() -> Limits {
        let usual = Limits::default();
        Limits { time: usual.time.min(Duration::from_secs(30)), output: 16 << 20, ..usual }
    }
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
