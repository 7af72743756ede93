//! Making a module smaller for as long as a trial still shows its fault.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::shrink;
use super::trial::{CANDIDATE_TIME, Fault, Symptom, Trial};
use crate::engine::{Progress, Watch};
use crate::ir;
use crate::toolchain::{Cancel, Compilation, Input, Observer, time_awake_since};
use crate::walk::Stage;

/// Shrinking stops after this long, and after as long again for each 20 kB of input.
const TIME: Duration = Duration::from_secs(15);
const MAX_TIME: Duration = Duration::from_secs(300);
/// Passes that make a module smaller in ways that edits to its lines cannot.
const HELPERS: [&str; 5] = ["globaldce", "deadargelim", "sroa", "simplifycfg", "dce"];
/// llvm-reduce takes hundreds of trials, which a module of so few instructions is not worth.
#[cfg(unix)]
const SMALL_ENOUGH: usize = 12;

struct Shrinker<'a> {
    trial: &'a Trial<'a>,
    best: Fault,
    started: Instant,
    time: Duration,
    watch: &'a Watch<'a>,
}

/// By edits of our own, and then by llvm-reduce, where that is installed and does better.
pub fn shrink<'a>(trial: &'a Trial<'a>, fault: Fault, watch: &'a Watch<'a>) -> Fault {
    let time = (TIME * (1 + fault.sides.before.text.len() / 20_000) as u32).min(MAX_TIME);
    let mut shrinker =
        Shrinker { trial, best: fault.clone(), started: Instant::now(), time, watch };
    shrinker.edit();
    // Our own edits do nothing to a module that we cannot read, which counts as having no instruction.
    #[cfg(unix)]
    if !(1..=SMALL_ENOUGH).contains(&instructions(&shrinker.text())) {
        shrinker.time = time_awake_since(shrinker.started) + time;
        shrinker.ask_llvm_reduce();
    }
    if let Symptom::Hang(waited) = trial.symptom {
        // The smaller module may only be slow.
        trial.patience.set(waited);
        return trial.fault(&shrinker.text()).unwrap_or(fault);
    }
    let tidy = helped(trial, &shrinker.text(), "verify", &[]);
    tidy.and_then(|it| trial.fault(&it)).unwrap_or(shrinker.best)
}

impl Shrinker<'_> {
    fn text(&self) -> Arc<str> {
        self.best.sides.before.text.clone()
    }

    fn has_time(&self) -> bool {
        time_awake_since(self.started) < self.time && !self.watch.is_cancelled()
    }

    fn try_out(&self, candidate: &str) -> Option<Fault> {
        (self.watch.on_progress)(Progress {
            activity: "reducing",
            done: time_awake_since(self.started).as_secs() as usize,
            total: self.time.as_secs() as usize,
            is_estimate: true,
            items: "seconds",
        });
        if self.has_time() { self.trial.fault(candidate) } else { None }
    }

    fn accept(&mut self, candidate: &str) -> bool {
        shrink::is_valid(candidate) && self.try_out(candidate).map(|it| self.best = it).is_some()
    }

    fn edit(&mut self) {
        // With a name on every value, lines can go without any renumbering.
        for options in [&["-strip-debug", "-strip-named-metadata"][..], &["-strip-debug"], &[]] {
            if helped(self.trial, &self.text(), "instnamer", options)
                .is_some_and(|it| self.accept(&it))
            {
                break;
            }
        }
        let (started, time) = (self.started, self.time);
        let has_time = || time_awake_since(started) < time;
        loop {
            let start = size(&self.text());
            for family in shrink::FAMILIES {
                shrink::apply(family, self.text().to_string(), &has_time, |it| self.accept(it));
            }
            for helper in HELPERS {
                let text = helped(self.trial, &self.text(), helper, &[]);
                let text = text.and_then(|it| helped(self.trial, &it, "instnamer", &[]));
                if let Some(smaller) = text.filter(|it| size(it) < size(&self.text())) {
                    self.accept(&smaller);
                }
            }
            if size(&self.text()) >= start || !self.has_time() {
                break;
            }
        }
    }

    #[cfg(unix)]
    fn ask_llvm_reduce(&mut self) {
        use crate::toolchain::LlvmReduce;
        let Some(reducer) = self.trial.helper.as_ref().and_then(LlvmReduce::beside) else { return };
        let time = self.time.saturating_sub(time_awake_since(self.started));
        // If it fails, what it has found until then still counts.
        _ = reducer.reduce(&self.text(), time, &mut |candidate| {
            let Some(fault) = self.try_out(candidate) else { return false };
            let measure = |text: &str| (instructions(text), size(text));
            if measure(candidate) < measure(&self.text()) {
                self.best = fault;
            }
            true
        });
    }
}

/// What one of opt's own passes makes of a module.
pub fn helped(trial: &Trial, input: &str, pass: &str, options: &[&str]) -> Option<String> {
    let opt = Arc::new(trial.helper.as_ref()?.with_pipeline(pass));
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
