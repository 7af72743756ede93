//! Stopping inside a pass run, by means of LLVM's debug counters.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::{Compilation, Observer, stop_after};
use crate::toolchain::log::ModuleDump;
use crate::walk::CompilerRun;

/// The passes that count their transformations, each with its counter.
const COUNTERS: [(&str, &str); 7] = [
    ("instcombine", "instcombine-visit"),
    ("early-cse", "early-cse"),
    ("dse", "dse-memoryssa"),
    ("dce", "dce-transform"),
    ("constraint-elimination", "conds-eliminated"),
    ("div-rem-pairs", "div-rem-pairs-transform"),
    ("slp-vectorizer", "slp-vectorized"),
];
/// There is no spelling for "allow nothing", but this count never comes.
const NEVER: u64 = i64::MAX as u64;

/// The visits of one run: the transformations that it considers, one at a time.
#[derive(Clone, Copy, Debug)]
pub struct Visits {
    counter: &'static str,
    /// The counter runs on through the whole pipeline, and has this value as the run starts.
    first: usize,
    pub count: usize,
}

impl Compilation {
    /// Counts the visits of `run`. The error says why it cannot be split.
    pub fn visits(&self, run: &CompilerRun, observer: Observer) -> Result<Visits> {
        let found = COUNTERS.iter().find(|it| it.0 == run.pass.get() && !run.is_required);
        let (_, counter) = found.with_context(|| {
            format!("{} has no debug counter, so a whole run is its smallest step", run.pass)
        })?;
        ensure!(
            self.abilities().has_counters,
            "{} ignores debug counters: they need LLVM 22, or a build with assertions",
            self.tool().name()
        );
        let first = self.count_until(run.bisect_number.saturating_sub(1), counter, observer)?;
        let end = self.count_until(run.bisect_number, counter, observer)?;
        Ok(Visits { counter, first, count: end.saturating_sub(first) })
    }

    /// The same compile, in which the run of `visits` does its clean-up and only `made` visits.
    pub fn cut_after(&self, visits: &Visits, made: usize) -> Compilation {
        let allowed = match visits.first + made {
            0 => NEVER.to_string(),
            1 => "0".into(),
            end => format!("0-{}", end - 1),
        };
        self.with(format!("-debug-counter={}={allowed}", visits.counter))
    }

    /// The module when `run` has made this many visits, or `None` if those change nothing.
    pub fn module_after_visits(
        &self,
        run: CompilerRun,
        visits: &Visits,
        made: usize,
        observer: Observer,
    ) -> Result<Option<Arc<ModuleDump>>> {
        let sides = self.cut_after(visits, made).modules_of(run, observer)?;
        Ok(sides.filter(|it| it.before.text != it.after.text).map(|it| it.after))
    }

    fn count_until(&self, number: u32, counter: &str, observer: Observer) -> Result<usize> {
        let report = match self.abilities().prints_counter_queries {
            true => "-print-debug-counter-queries",
            false => "-print-debug-counter",
        };
        let everything = format!("-debug-counter={counter}=0-{NEVER}");
        let (query, mut count) = (format!("DebugCounter {counter}="), 0);
        let total = |line: &str| {
            let rest = line.strip_prefix(counter)?.trim_start().strip_prefix(": {")?;
            rest.split(',').next()?.parse().ok()
        };
        let options = vec![stop_after(number), everything, report.into()];
        let mut hear = |line: &str, _: &super::Reader| {
            count = total(line).unwrap_or(count + usize::from(line.starts_with(&query)));
        };
        self.read(options, observer, &mut hear, &mut drop)?;
        Ok(count)
    }
}
