//! The first step after which a test fails.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};

use super::Hunt;
use super::check::describe;
use super::follow::steps_before;
use super::judge::Sides;
use super::machine::Llc;
use super::oracle::{Outcome, Test};
use super::snapshot::changed_lines;
use crate::engine::{StepAddress, Walk};
use crate::toolchain::{Limits, Opt, OptRun};
use crate::walk::Detail;

/// The step at which a program goes from good to bad.
#[derive(Default)]
pub struct Bisection {
    /// As in `f:7`, or `f:7.6` for a visit.
    pub place: String,
    pub pass: String,
    pub why: String,
    pub removed: Vec<String>,
    pub added: Vec<String>,
    /// What the test saw on either side.
    pub good: String,
    pub bad: String,
}

/// A candidate that has been tested.
#[derive(Clone)]
struct Tried {
    number: usize,
    text: String,
    seen: String,
}

enum Side {
    Good,
    Bad,
}

/// Candidates are numbered by how many steps have been made.
struct Search<'a> {
    test: &'a mut Test,
    extension: &'a str,
    candidate: &'a dyn Fn(usize) -> Result<String>,
}

impl Search<'_> {
    /// The last good candidate of `0..=last`, and the bad one after it.
    fn run(&mut self, last: usize) -> Result<(Tried, Tried)> {
        let text = (self.candidate)(0)?;
        let good = match self.test.try_out(&text, self.extension)? {
            Outcome::Good(seen) => Tried { number: 0, text, seen },
            Outcome::Bad(seen) | Outcome::Skipped(seen) => {
                self.test.clear_input(&text)?;
                bail!("no pass is to blame, since even before the first one {seen}")
            }
        };
        match self.nearest(last, 1..last + 1)? {
            Some((Side::Bad, bad)) => self.narrow(good, bad),
            Some((Side::Good, it)) if it.number == last => {
                bail!("there is nothing to bisect: after all the passes, {} as before", it.seen)
            }
            None if last == 0 => bail!("there is nothing to bisect: the passes make no step"),
            _ => bail!("the result of the passes cannot be tested, and no earlier step is bad"),
        }
    }

    fn narrow(&mut self, mut good: Tried, mut bad: Tried) -> Result<(Tried, Tried)> {
        while bad.number - good.number > 1 {
            let (first, last) = (good.number + 1, bad.number);
            match self.nearest(good.number.midpoint(last), first..last)? {
                Some((Side::Good, tried)) => good = tried,
                Some((Side::Bad, tried)) => bad = tried,
                None => {
                    bail!("the fault is in one of steps {first} to {last}, which the test skips")
                }
            }
        }
        Ok((good, bad))
    }

    /// Tests the candidate closest to `wanted` that the test does not skip.
    fn nearest(&mut self, wanted: usize, among: Range<usize>) -> Result<Option<(Side, Tried)>> {
        let (mut numbers, mut skipped) = (Vec::from_iter(among), String::new());
        numbers.sort_by_key(|it| it.abs_diff(wanted));
        for number in numbers {
            let text = (self.candidate)(number)?;
            if text == skipped {
                continue;
            }
            match self.test.try_out(&text, self.extension)? {
                Outcome::Good(seen) => return Ok(Some((Side::Good, Tried { number, text, seen }))),
                Outcome::Bad(seen) => return Ok(Some((Side::Bad, Tried { number, text, seen }))),
                Outcome::Skipped(_) => skipped = text,
            }
        }
        Ok(None)
    }
}

impl Bisection {
    fn between(good: Tried, bad: Tried) -> Bisection {
        let (removed, added) = changed_lines(&good.text, &bad.text);
        Bisection { removed, added, good: good.seen, bad: bad.seen, ..Bisection::default() }
    }
}

impl Walk {
    pub fn bisect(&self, test: &mut Test) -> Result<Bisection> {
        ensure!(
            self.is_built_in(),
            "steps that LLVM has already made cannot be bisected: give the module, with --opt"
        );
        let mut steps = Vec::new();
        for id in self.selected() {
            let (timeline, function) = (self.record(id, Detail::Steps).0, self.outline(id).name);
            for (step, number) in timeline.steps.iter().zip(1..) {
                let address = StepAddress { function: function.to_string(), step: number };
                let pass = format!("{}  {}", timeline.runs[step.run].pass, step.rule.name);
                steps.push((step.run, address, pass, step.why.clone()));
            }
        }
        steps.sort_by_key(|it| it.0);
        let input = self.program().print(&vec![None; self.functions().len()]);
        let candidate = |made: usize| match made.checked_sub(1) {
            Some(last) => Ok(self.run(Some(&steps[last].1), false)?.text.into_owned()),
            None => Ok(input.to_string()),
        };
        let extension = if self.program().is_ir() { "ll" } else { "mir" };
        let (good, bad) = Search { test, extension, candidate: &candidate }.run(steps.len())?;
        test.clear_input(&input)?;
        let (_, address, pass, why) = steps.swap_remove(good.number);
        Ok(Bisection { place: address.to_string(), pass, why, ..Bisection::between(good, bad) })
    }
}

impl Hunt {
    pub fn bisect(&self, test: &mut Test) -> Result<Bisection> {
        ensure!(self.function.is_none(), "opt and llc run on every function: leave out --function");
        let (runs, trouble) = match &self.opt {
            Some(opt) => opt.runs(&self.ir, &Limits::default())?,
            None => Default::default(),
        };
        if let (Some(run), Some(trouble)) = (runs.last(), trouble) {
            bail!("there is no result to test: in {} on {}, opt {trouble}", run.pass, run.unit);
        }
        let found = match &self.llc {
            Some(llc) => self.bisect_assembly(llc, &runs, test)?,
            None => {
                let candidate = |made| self.module_after(made);
                let (good, bad) =
                    Search { test, extension: "ll", candidate: &candidate }.run(runs.len())?;
                self.blame_visit(self.opt("bisect")?, &runs[good.number], good, bad, test)?
            }
        };
        test.clear_input(&self.ir)?;
        Ok(found)
    }

    fn module_after(&self, runs: usize) -> Result<String> {
        match &self.opt {
            Some(opt) => opt.module_after(&self.ir, runs, &Limits::default()),
            None => Ok(self.ir.to_string()),
        }
    }

    fn blame_run(
        &self,
        opt: &Opt,
        run: &OptRun,
        sides: &Sides,
        it: Bisection,
    ) -> Result<Bisection> {
        let (pass, why) = (run.pass.clone(), describe(opt, run, false));
        let Some(&function) = sides.changed(&run.unit).first() else {
            return Ok(Bisection { place: run.unit.clone(), pass, why, ..it });
        };
        let place = format!("{function}:{}", steps_before(opt, &self.ir, run, function)? + 1);
        let (removed, added) = sides.lines(function);
        Ok(Bisection { place, pass, why, removed, added, ..it })
    }

    fn blame_visit(
        &self,
        opt: &Opt,
        run: &OptRun,
        mut good: Tried,
        mut bad: Tried,
        test: &mut Test,
    ) -> Result<Bisection> {
        let (limits, mut visit) = (Limits::default(), None);
        if let Ok(visits) = opt.visits(&self.ir, run, &limits) {
            // Candidate 1 has had the run's clean-up, but no visit.
            let candidate = |it: usize| opt.module_after_visits(&self.ir, &visits, it - 1, &limits);
            let first = Tried { number: 0, ..good.clone() };
            let last = Tried { number: visits.count + 1, ..bad.clone() };
            let mut search = Search { test, extension: "ll", candidate: &candidate };
            if let Ok(closer) = search.narrow(first, last) {
                visit = closer.0.number.checked_sub(1);
                (good, bad) = closer;
            }
        }
        let sides = Sides::new(&*good.text, &*bad.text);
        let mut found = self.blame_run(opt, run, &sides, Bisection::between(good, bad))?;
        found.place.extend(visit.map(|it| format!(".{it}")));
        Ok(found)
    }

    /// The runs of opt and then those of llc, as one row.
    fn bisect_assembly(&self, llc: &Llc, runs: &[OptRun], test: &mut Test) -> Result<Bisection> {
        ensure!(test.is_command(), "passwalk cannot run assembly: give a command with --test");
        let optimised = self.module_after(runs.len())?;
        let (_, machine_runs) = llc.assembly(&optimised, None)?;
        let candidate = |made: usize| match made.checked_sub(runs.len()) {
            Some(limit) => Ok(llc.assembly(&optimised, Some(limit))?.0),
            None => Ok(llc.assembly(&self.module_after(made)?, Some(0))?.0),
        };
        let mut search = Search { test, extension: "s", candidate: &candidate };
        let (good, bad) = search.run(runs.len() + machine_runs.len())?;
        let made = good.number;
        let found = Bisection::between(good, bad);
        if let Some(run) = runs.get(made) {
            let sides = Sides::new(self.module_after(made)?, self.module_after(made + 1)?);
            return self.blame_run(self.opt("bisect")?, run, &sides, found);
        }
        let index = made - runs.len();
        let (pass, unit) = machine_runs.get(index).cloned().context("llc ran no such pass")?;
        let why = format!("{} runs it as run {} of -opt-bisect-limit", llc.tool.name(), index + 1);
        Ok(Bisection { place: unit, pass, why, ..found })
    }
}
