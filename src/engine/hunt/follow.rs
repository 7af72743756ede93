//! Following a real pipeline from run to run, and numbering the steps of each function.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::judge::Sides;
use super::snapshot::Snapshot;
use super::unhurried;
use crate::body::Symbol;
use crate::toolchain::{Opt, OptRun, Transition};

/// How many runs have changed each function.
pub(super) type StepCounts = FxHashMap<Symbol, usize>;

/// A run that changed something.
#[derive(Clone)]
pub(super) struct ChangingRun {
    pub run: OptRun,
    pub is_required: bool,
    pub sides: Sides,
    /// The functions whose text it changed, each with the number of this step.
    pub steps: Vec<(Symbol, usize)>,
}

/// Numbers the steps as they come.
#[derive(Default)]
pub(super) struct Follower {
    pub only: Option<Symbol>,
    pub counts: StepCounts,
    pub latest: Option<Arc<Snapshot>>,
}

impl Follower {
    pub fn follow(&mut self, transition: Transition) -> Option<ChangingRun> {
        let Transition { run, is_required, before, after } = transition;
        let known = self.latest.take().filter(|it| it.text == before);
        let before = known.unwrap_or_else(|| Snapshot::new(before).into());
        let after = self.latest.insert(Snapshot::new(after).into()).clone();
        let sides = Sides { before, after, is_local: run.is_local() };
        let mut changed = sides.changed(&run.unit);
        changed.retain(|&name| self.only.is_none_or(|it| it == name));
        let count = |name| (name, *self.counts.entry(name).and_modify(|it| *it += 1).or_insert(1));
        let steps: Vec<_> = changed.into_iter().map(count).collect();
        (self.only.is_none() || !steps.is_empty()).then_some(ChangingRun {
            run,
            is_required,
            sides,
            steps,
        })
    }
}

/// How many steps `function` has before `run`.
pub(super) fn steps_before(opt: &Opt, ir: &str, run: &OptRun, function: Symbol) -> Result<usize> {
    let mut follower = Follower { only: Some(function), ..Follower::default() };
    let limit = run.number.saturating_sub(1);
    opt.transitions(ir, limit, Some(&function), &unhurried(), |it| _ = follower.follow(it))?;
    Ok(follower.counts.get(&function).copied().unwrap_or(0))
}
