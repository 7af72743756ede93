//! Stopping inside a pass run, by means of LLVM's debug counters.

use std::cmp::Ordering;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::dumps::function_filter;
use super::{ANNOUNCE_RUNS, Compilation, Observer, stop_after};
use crate::toolchain::log::{FunctionDump, ModuleDump};
use crate::walk::{CompilerRun, Stage};

/// The passes that count their transformations, each with its counter.
const COUNTERS: [(&str, &str); 8] = [
    ("instcombine", "instcombine-visit"),
    ("early-cse", "early-cse"),
    ("dse", "dse-memoryssa"),
    ("dce", "dce-transform"),
    ("constraint-elimination", "conds-eliminated"),
    ("div-rem-pairs", "div-rem-pairs-transform"),
    ("slp-vectorizer", "slp-vectorized"),
    ("machine-cp", "machine-cp-fwd"),
];
/// The counter of each target's instruction selector.
const SELECTOR: (&str, &str) = ("-isel", "dagcombine");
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

impl Visits {
    /// The option under which the run makes only this many visits.
    pub fn option(&self, made: usize) -> String {
        let allowed = match self.first + made {
            0 => NEVER.to_string(),
            1 => "0".into(),
            end => format!("0-{}", end - 1),
        };
        format!("-debug-counter={}={allowed}", self.counter)
    }
}

impl Compilation {
    /// Counts the visits of `run`. The error says why it cannot be split.
    pub fn visits(&self, run: &CompilerRun, observer: Observer) -> Result<Visits> {
        let is_selector = run.pass.ends_with(SELECTOR.0) && &*run.pass != "finalize-isel";
        let found = COUNTERS.iter().find(|it| it.0 == run.pass.get() && !run.is_required);
        let found = if is_selector { Some(&SELECTOR) } else { found };
        let (_, counter) = found.with_context(|| {
            format!("{} has no debug counter, so a whole run is its smallest step", run.pass)
        })?;
        ensure!(
            self.abilities().has_counters,
            "{} ignores debug counters: they need LLVM 22, or a build with assertions",
            self.tool().name()
        );
        if run.stage == Stage::CodeGenerator {
            return self.machine_visits(run, counter, observer);
        }
        let first = self.count_until(run.bisect_number.saturating_sub(1), counter, observer)?;
        let end = self.count_until(run.bisect_number, counter, observer)?;
        Ok(Visits { counter, first, count: end.saturating_sub(first) })
    }

    /// The same compile, in which the run of `visits` does its clean-up and only `made` visits.
    pub fn cut_after(&self, visits: &Visits, made: usize) -> Compilation {
        self.with(visits.option(made))
    }

    /// The machine function when `run` has made this many visits, unless it cannot do with so few.
    pub fn function_after_visits(
        &self,
        run: &CompilerRun,
        visits: &Visits,
        made: usize,
        observer: Observer,
    ) -> Option<FunctionDump> {
        let (name, mut found) = (run.unit.function()?, None);
        let mut options =
            vec![ANNOUNCE_RUNS.into(), visits.option(made), format!("-print-after={}", run.pass)];
        options.extend(function_filter([name]));
        // Later functions get no visits at all, which their selector may not survive.
        _ = self.read(options, observer, &mut |_, _| {}, &mut |dump| {
            if dump.run().is_some_and(|it| it.bisect_number == run.bisect_number) {
                found = dump.after.and_then(|it| it.function(name));
            }
        });
        found
    }

    /// A selector combines nodes even past `-opt-bisect-limit`, so its queries are counted as they come.
    fn machine_visits(
        &self,
        run: &CompilerRun,
        counter: &'static str,
        observer: Observer,
    ) -> Result<Visits> {
        ensure!(self.abilities().prints_counter_queries, "splitting a machine pass needs LLVM 22");
        let (query, mut visits) =
            (format!("DebugCounter {counter}="), Visits { counter, first: 0, count: 0 });
        let mut hear = |line: &str, reader: &super::Reader| {
            if line.starts_with(&query) {
                match reader.announced().map_or(0, |it| it.bisect_number).cmp(&run.bisect_number) {
                    Ordering::Less => visits.first += 1,
                    Ordering::Equal => visits.count += 1,
                    Ordering::Greater => {}
                }
            }
        };
        let everything = format!("-debug-counter={counter}=0-{NEVER}");
        let options = vec![ANNOUNCE_RUNS.into(), everything, "-print-debug-counter-queries".into()];
        self.read(options, observer, &mut hear, &mut drop)?;
        Ok(visits)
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
