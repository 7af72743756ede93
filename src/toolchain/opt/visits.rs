//! Stopping inside a pass run, by means of LLVM's debug counters.

use anyhow::{Context, Result, ensure};

use super::{Opt, OptRun};
use crate::toolchain::Limits;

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

/// The visits of one run.
#[derive(Clone, Copy, Debug)]
pub struct Visits {
    run: usize,
    counter: &'static str,
    /// The counter runs on through the whole pipeline, and has this value as the run starts.
    first: usize,
    pub count: usize,
}

/// A visit that changed something.
#[derive(Clone, Debug)]
pub struct Visit {
    /// From 0 within its run, or `None` for the clean-up that a run does without counting.
    pub number: Option<usize>,
    /// The whole module after it.
    pub module: String,
}

impl Visits {
    /// The arguments that stop the pipeline when the run has made this many visits.
    pub fn stop_after(&self, made: usize) -> [String; 2] {
        let allowed = match self.first + made {
            0 => NEVER.to_string(),
            1 => "0".into(),
            end => format!("0-{}", end - 1),
        };
        let counter = format!("-debug-counter={}={allowed}", self.counter);
        [format!("-opt-bisect-limit={}", self.run), counter]
    }
}

impl Opt {
    /// Release builds before LLVM 22 accept `-debug-counter`, and ignore it.
    fn has_counters(&self) -> bool {
        *self.has_counters.get_or_init(|| {
            let dead = "define void @f() {\n  %dead = add i8 1, 2\n  ret void\n}\n";
            let nothing = format!("-debug-counter=dce-transform={NEVER}");
            let left = self.with_pipeline("dce").module(dead, &[&nothing], &Limits::default());
            left.is_ok_and(|it| it.contains("%dead"))
        })
    }

    /// Counts the visits of a run. The error says why it cannot be split.
    pub fn visits(&self, ir: &str, run: &OptRun, limits: &Limits) -> Result<Visits> {
        let found = COUNTERS.iter().find(|it| it.0 == run.pass);
        let (_, counter) = found.with_context(|| {
            format!("{} has no debug counter, so a whole run is its smallest step", run.pass)
        })?;
        ensure!(
            self.has_counters(),
            "{} ignores debug counters: they need LLVM 22, or a build with assertions",
            self.tool.name()
        );
        let (first, end) = rayon::join(
            || self.count_until(ir, run.number.saturating_sub(1), counter, limits),
            || self.count_until(ir, run.number, counter, limits),
        );
        let (first, end) = (first?, end?);
        Ok(Visits { run: run.number, counter, first, count: end.saturating_sub(first) })
    }

    fn count_until(&self, ir: &str, run: usize, counter: &str, limits: &Limits) -> Result<usize> {
        let (limit, all) =
            (format!("-opt-bisect-limit={run}"), format!("-debug-counter={counter}=0-{NEVER}"));
        let said = self.run(ir, &[&limit, &all, "-print-debug-counter"], limits)?.stderr;
        let count = |line: &str| {
            let rest = line.strip_prefix(counter)?.trim_start().strip_prefix(": {")?;
            rest.split(',').next()?.parse().ok()
        };
        said.lines().find_map(count).with_context(|| format!("opt gave no count of {counter}"))
    }

    /// The whole module when the run has made this many visits.
    pub fn module_after_visits(
        &self,
        ir: &str,
        visits: &Visits,
        made: usize,
        limits: &Limits,
    ) -> Result<String> {
        let [limit, counter] = visits.stop_after(made);
        self.module(ir, &[&limit, &counter], limits)
    }

    /// The module before a run, and each of the run's visits that changed it.
    pub fn changing_visits(
        &self,
        ir: &str,
        run: &OptRun,
        limits: &Limits,
    ) -> Result<(String, Vec<Visit>)> {
        let visits = self.visits(ir, run, limits)?;
        let before = self.module_after(ir, run.number.saturating_sub(1), limits)?;
        let fetch = |made| self.module_after_visits(ir, &visits, made, limits);
        let (cleaned, last) = (fetch(0)?, fetch(visits.count)?);
        let mut changes = changes_between((0, &cleaned), (visits.count, &last), &fetch)?;
        if cleaned != before {
            changes.insert(0, Visit { number: None, module: cleaned });
        }
        Ok((before, changes))
    }
}

/// Each cut costs a process, so a stretch that ends as it began is not looked into.
fn changes_between(
    (start, old): (usize, &str),
    (end, new): (usize, &str),
    fetch: &(impl Fn(usize) -> Result<String> + Sync),
) -> Result<Vec<Visit>> {
    if old == new || start == end {
        return Ok(Vec::new());
    } else if end - start == 1 {
        return Ok(vec![Visit { number: Some(start), module: new.to_owned() }]);
    }
    let half = start.midpoint(end);
    let middle = fetch(half)?;
    let (early, late) = rayon::join(
        || changes_between((start, old), (half, &middle), fetch),
        || changes_between((half, &middle), (end, new), fetch),
    );
    Ok(early?.into_iter().chain(late?).collect())
}
