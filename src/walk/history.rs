//! Every future of one function that the user has looked at.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};

use super::{Rule, Step, Timeline};
use crate::body::InstId;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BranchId(u32);
entity_impl!(BranchId, "branch ");

/// A skipped step: its rule stays away from its subject for the rest of its run.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Withheld {
    pub run: usize,
    pub rule: Rule,
    pub subject: Option<InstId>,
    pub operand: Option<u32>,
}

/// Where a branch leaves its parent.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Fork {
    pub parent: BranchId,
    /// The number of the parent's step that the branch goes without. Earlier steps are shared.
    pub skipped: usize,
}

struct Branch {
    fork: Option<Fork>,
    /// Runs are deterministic, so a branch is a whole new recording that starts like its parent.
    timeline: Arc<Timeline>,
}

pub struct History {
    branches: PrimaryMap<BranchId, Branch>,
}

impl History {
    /// The branch on which nothing is skipped.
    pub const TRUNK: BranchId = BranchId(0);

    pub fn new(trunk: Arc<Timeline>) -> Self {
        History { branches: [Branch { fork: None, timeline: trunk }].into_iter().collect() }
    }

    pub fn branches(&self) -> impl ExactSizeIterator<Item = BranchId> + use<> {
        self.branches.keys()
    }

    pub fn timeline(&self, branch: BranchId) -> &Arc<Timeline> {
        &self.branches[branch].timeline
    }

    pub fn fork_of(&self, branch: BranchId) -> Option<Fork> {
        self.branches[branch].fork
    }

    /// The branch that starts at `fork`, if it has been recorded.
    pub fn find(&self, fork: Fork) -> Option<BranchId> {
        self.branches().find(|&branch| self.fork_of(branch) == Some(fork))
    }

    /// What to withhold to record the branch that starts at `fork`: its own step, and those that
    /// its ancestors skipped on the way there.
    pub fn withheld_for(&self, fork: Fork) -> Vec<Withheld> {
        let mut withheld = Vec::new();
        let mut shared = fork.skipped;
        for fork in std::iter::successors(Some(fork), |fork| self.fork_of(fork.parent)) {
            let steps = &self.timeline(fork.parent).steps;
            let step = fork.skipped.checked_sub(1).and_then(|index| steps.get(index));
            if let Some(step) = step.filter(|_| fork.skipped <= shared) {
                let &Step { run, rule, subject, operand, .. } = step;
                withheld.push(Withheld { run, rule, subject, operand });
                shared = fork.skipped;
            }
        }
        withheld
    }

    pub fn add(&mut self, fork: Fork, timeline: Arc<Timeline>) -> BranchId {
        self.branches.push(Branch { fork: Some(fork), timeline })
    }
}
