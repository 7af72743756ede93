//! Making a module smaller for as long as a trial still shows its fault.

use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::shrink;
use super::trial::{CANDIDATE_TIME, Symptom, TestCase, Trial};
use crate::engine::Watch;
use crate::ir;
use crate::toolchain::{Cancel, Compilation, Input, Observer, time_awake_since};
use crate::walk::Stage;

/// How much work our own edits get for each [`BYTES_PER_BUDGET`] of input, in the units of
/// [`Trial::cost`]. llvm-reduce then gets as much again.
const BUDGET: usize = 15_000;
const MAX_BUDGET: usize = 20 * BUDGET;
const BYTES_PER_BUDGET: usize = 20_000;
/// A trial's cost does not count the checker's work, which is large where the code never ends. So
/// shrinking also stops once it has taken this long for each unit of its budget.
const MAX_TIME_PER_UNIT: Duration = Duration::from_millis(3);
/// Passes that make a module smaller in ways that edits to its lines cannot.
const SHRINKING_PASSES: [&str; 5] = ["globaldce", "deadargelim", "sroa", "simplifycfg", "dce"];
/// llvm-reduce takes hundreds of trials, which a module of so few instructions is not worth.
#[cfg(unix)]
const SMALL_ENOUGH: usize = 12;
/// What it costs llvm-reduce to make a candidate and to ask about it.
#[cfg(unix)]
const LLVM_REDUCE_COST: usize = 10;

/// The smallest module so far, and the work that is left.
struct Shrinker<'a, 't> {
    trial: &'a Trial<'t>,
    best: TestCase,
    budget: usize,
    spent: &'a Cell<usize>,
    started: Instant,
    watch: &'a Watch<'a>,
}

/// Shrinks by edits of our own, and then by llvm-reduce, where that is installed and does better.
pub fn shrink(trial: &Trial, fault: TestCase, watch: &Watch) -> TestCase {
    let budget = (BUDGET * (1 + fault.sides.before.text.len() / BYTES_PER_BUDGET)).min(MAX_BUDGET);
    let spent = &Cell::new(0);
    let mut shrinker =
        Shrinker { trial, best: fault.clone(), budget, spent, started: Instant::now(), watch };
    shrinker.edit();
    // Our own edits do nothing to a module that we cannot read, which counts as having no instruction.
    #[cfg(unix)]
    if !(1..=SMALL_ENOUGH).contains(&instructions(&shrinker.text())) {
        spent.set(0);
        shrinker.started = Instant::now();
        shrinker.ask_llvm_reduce();
    }
    if let Symptom::Hang(waited) = trial.symptom {
        // The smaller module may only be slow.
        trial.hang_timeout.set(waited);
        return trial.fault(&shrinker.text()).unwrap_or(fault);
    }
    let tidy = run_opt_pass(trial, &shrinker.text(), "verify", &[]);
    tidy.and_then(|it| trial.fault(&it)).unwrap_or(shrinker.best)
}

impl Shrinker<'_, '_> {
    fn text(&self) -> Arc<str> {
        self.best.sides.before.text.clone()
    }

    fn may_go_on(&self) -> bool {
        is_within(self.budget, self.spent.get(), self.started) && !self.watch.is_cancelled()
    }

    fn try_out(&self, candidate: &str) -> Option<TestCase> {
        if !self.may_go_on() {
            return None;
        }
        self.watch.count("reducing", self.spent.get() * 100 / self.budget, 100, "percent");
        self.spent.update(|it| it + self.trial.cost(candidate));
        self.trial.fault(candidate)
    }

    /// Makes `candidate` the best module, if it is valid and still shows the fault.
    fn accept(&mut self, candidate: &str) -> bool {
        self.spent.update(|it| it + candidate.len().div_ceil(BYTES_PER_BUDGET));
        if !shrink::is_valid(candidate) {
            return false;
        }
        let Some(fault) = self.try_out(candidate) else { return false };
        self.best = fault;
        true
    }

    fn edit(&mut self) {
        // With a name on every value, lines can go without any renumbering.
        for options in [&["-strip-debug", "-strip-named-metadata"][..], &["-strip-debug"], &[]] {
            if run_opt_pass(self.trial, &self.text(), "instnamer", options)
                .is_some_and(|it| self.accept(&it))
            {
                break;
            }
        }
        let (budget, spent, started) = (self.budget, self.spent, self.started);
        let may_go_on = || is_within(budget, spent.get(), started);
        loop {
            let start = size(&self.text());
            for family in shrink::FAMILIES {
                shrink::apply(family, self.text().to_string(), &may_go_on, |it| self.accept(it));
            }
            for opt in SHRINKING_PASSES {
                let text = run_opt_pass(self.trial, &self.text(), opt, &[]);
                let text = text.and_then(|it| run_opt_pass(self.trial, &it, "instnamer", &[]));
                if let Some(smaller) = text.filter(|it| size(it) < size(&self.text())) {
                    self.accept(&smaller);
                }
            }
            if size(&self.text()) >= start || !self.may_go_on() {
                break;
            }
        }
    }

    #[cfg(unix)]
    fn ask_llvm_reduce(&mut self) {
        use crate::toolchain::LlvmReduce;
        let Some(reducer) = self.trial.opt.as_ref().and_then(LlvmReduce::beside) else { return };
        let cancel = Cancel::default();
        // If it fails, what it has found until then still counts.
        _ = reducer.reduce(&self.text(), &cancel, &mut |candidate| {
            if !self.may_go_on() {
                cancel.request();
            }
            self.spent.update(|it| it + LLVM_REDUCE_COST);
            let Some(fault) = self.try_out(candidate) else { return false };
            let measure = |text: &str| (instructions(text), size(text));
            if measure(candidate) < measure(&self.text()) {
                self.best = fault;
            }
            true
        });
    }
}

fn is_within(budget: usize, spent: usize, started: Instant) -> bool {
    spent < budget && time_awake_since(started) < MAX_TIME_PER_UNIT * budget as u32
}

/// What one of opt's own passes makes of a module.
pub fn run_opt_pass(trial: &Trial, input: &str, pass: &str, options: &[&str]) -> Option<String> {
    let opt = Arc::new(trial.opt.as_ref()?.with_pipeline(pass));
    let plain =
        Compilation::new(opt, Input::Module(input.into()), Stage::Optimizer).within(CANDIDATE_TIME);
    let compilation = options.iter().fold(plain, |it, &option| it.with(option));
    let text = compilation.output(Observer::silent(&Cancel::default())).ok()?;
    let is_needed = |it: &&str| !it.starts_with("; ModuleID") && !it.starts_with("source_filename");
    Some(text.split_inclusive('\n').filter(is_needed).collect())
}

pub fn instructions(module: &str) -> usize {
    let module = ir::Module::parse(module.into());
    module.iter().flat_map(|it| &it.functions).map(|it| it.insts().count()).sum()
}

/// In words of code, so that neither layout nor the length of names counts.
fn size(module: &str) -> usize {
    let code = module.lines().filter_map(|line| line.split(';').next());
    code.map(|line| line.split_whitespace().count()).sum()
}
