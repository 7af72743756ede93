//! Every future of one function that the user has looked at.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use serde::{Deserialize, Serialize};

use super::Timeline;

/// One branch of a history.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BranchId(u32);
entity_impl!(BranchId, "branch ");

impl BranchId {
    /// The number that the user sees, counted from 1.
    pub fn number(self) -> usize {
        self.0 as usize + 1
    }
}

/// Where a branch leaves its parent, and how.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Fork {
    pub parent: BranchId,
    /// How many steps the two have in common.
    pub shared: usize,
    pub cause: BranchCause,
}

/// What the user did to start a branch.
#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BranchCause {
    /// The parent's next step does not happen.
    Skip,
    /// The function gets this text.
    Edit(Arc<str>),
    /// These passes run in place of the rest of the pipeline.
    Passes(Arc<str>),
}

#[derive(Clone)]
struct Branch {
    fork: Option<Fork>,
    /// The whole timeline from the input on, with a copy of the steps that it shares with its
    /// parent.
    timeline: Arc<Timeline>,
}

/// The tree of a function's branches.
#[derive(Clone)]
pub struct History {
    branches: PrimaryMap<BranchId, Branch>,
}

impl History {
    /// The original branch, with no skip, edit or change of passes.
    pub const TRUNK: BranchId = BranchId(0);

    pub fn new(trunk: Arc<Timeline>) -> Self {
        History { branches: [Branch { fork: None, timeline: trunk }].into_iter().collect() }
    }

    /// Every branch, each parent before its children.
    pub fn branches(&self) -> impl ExactSizeIterator<Item = BranchId> + use<> {
        self.branches.keys()
    }

    pub fn timeline(&self, branch: BranchId) -> &Arc<Timeline> {
        &self.branches[branch].timeline
    }

    pub(super) fn extend_trunk(&mut self, more: Timeline) {
        Arc::make_mut(&mut self.branches[History::TRUNK].timeline).append(more);
    }

    pub fn fork_of(&self, branch: BranchId) -> Option<&Fork> {
        self.branches[branch].fork.as_ref()
    }

    /// The branch that first took step `number` of `branch`: itself, or an ancestor.
    pub fn owner(&self, mut branch: BranchId, number: usize) -> BranchId {
        while let Some(fork) = self.fork_of(branch).filter(|fork| fork.shared >= number) {
            branch = fork.parent;
        }
        branch
    }

    /// The fork that leaves `branch` after the given number of steps, without the later steps of
    /// `branch`.
    pub fn fork(&self, branch: BranchId, shared: usize, cause: BranchCause) -> Fork {
        Fork { parent: self.owner(branch, shared + 1), shared, cause }
    }

    /// The branch that starts at `fork`, if it has been recorded.
    pub fn find(&self, fork: &Fork) -> Option<BranchId> {
        self.branches().find(|&branch| self.fork_of(branch) == Some(fork))
    }

    /// Whether some other branch leaves `branch` just before its step `number`.
    pub fn forks_before(&self, branch: BranchId, number: usize) -> bool {
        let parent = self.owner(branch, number);
        let mut forks = self.branches().filter_map(|it| self.fork_of(it));
        forks.any(|fork| fork.parent == parent && fork.shared + 1 == number)
    }

    pub fn add(&mut self, fork: Fork, timeline: Arc<Timeline>) -> BranchId {
        self.branches.push(Branch { fork: Some(fork), timeline })
    }
}
