//! A clock that stands still while passwalk is suspended.
//!
//! SIGSTOP and a frozen container give no notice. What shows is that a thread which should wake many
//! times a second has not.

use std::ops::Range;
use std::sync::{Mutex, Once};
use std::thread;
use std::time::{Duration, Instant};

use super::lock;

const BEAT: Duration = Duration::from_millis(50);
/// A longer gap between two beats is taken for a pause.
const LONGEST_GAP: Duration = Duration::from_millis(250);

static CLOCK: Mutex<Clock> = Mutex::new(Clock { last_beat: None, pauses: Vec::new() });

struct Clock {
    last_beat: Option<Instant>,
    /// The oldest first.
    pauses: Vec<Range<Instant>>,
}

impl Clock {
    fn beat(&mut self, now: Instant) {
        if let Some(last) = self.last_beat.replace(now)
            && now - last > LONGEST_GAP
        {
            self.pauses.push(last + BEAT..now);
        }
    }

    fn time_awake(&mut self, started: Instant, now: Instant) -> Duration {
        // After a pause, the thread that asks may well wake before the one that beats.
        self.beat(now);
        let pauses = self.pauses.iter().rev().take_while(|pause| pause.end > started);
        let paused = pauses.map(|pause| pause.end - pause.start.max(started)).sum();
        (now - started).saturating_sub(paused)
    }
}

/// Pauses are noticed from the first call on.
pub(super) fn start() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        lock(&CLOCK).beat(Instant::now());
        thread::spawn(|| {
            loop {
                thread::sleep(BEAT);
                lock(&CLOCK).beat(Instant::now());
            }
        });
    });
}

/// Like [`Instant::elapsed`], less the time that passwalk has spent suspended.
pub fn time_awake_since(started: Instant) -> Duration {
    start();
    lock(&CLOCK).time_awake(started, Instant::now())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_part_of_a_pause_after_the_start_is_left_out() {
        let origin = Instant::now();
        let at = |milliseconds| origin + Duration::from_millis(milliseconds);
        let mut clock = Clock { last_beat: None, pauses: Vec::new() };
        [0, 100, 200, 5200].into_iter().for_each(|it| clock.beat(at(it)));
        let mut awake = |from, to| clock.time_awake(at(from), at(to)).as_millis();
        assert_eq!([awake(0, 5300), awake(3000, 5300), awake(5250, 5300)], [350, 100, 50]);
        assert_eq!(awake(5300, 9000), 50);
    }
}
