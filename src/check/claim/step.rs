//! A change to one function, in the form that the provers read.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::flow::Flow;
use crate::body::{InstId, Uses, Var};
use crate::ir::{Function, Module};

/// A set of instructions, in the order in which they were added.
pub type Insts = IndexSet<InstId, FxBuildHasher>;

/// One change to a function: its two versions, which both verify, and in which one id is one
/// instruction.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub module: &'a Module,
    pub before: &'a Function,
    pub after: &'a Function,
    /// That of the code before.
    pub flow: &'a Flow,
    /// As they are after the step.
    pub uses: &'a Uses,
    /// All that the step inserted, erased, moved or replaced.
    pub touched: &'a Insts,
    pub moved: &'a Insts,
    /// Whether the blocks and the edges between them are the same. Only then are there slices.
    pub keeps_cfg: bool,
}

/// Which side of a step.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Version {
    Before,
    After,
}

impl<'a> Step<'a> {
    pub fn body(&self, version: Version) -> &'a Function {
        match version {
            Version::Before => self.before,
            Version::After => self.after,
        }
    }

    pub fn is_in_both(&self, inst: InstId) -> bool {
        self.before.block_of(inst).is_some() && self.after.block_of(inst).is_some()
    }

    /// Whether the instruction can run on either side, and is more than debug information.
    pub fn matters(&self, id: InstId) -> bool {
        [self.before, self.after].into_iter().any(|body| {
            body.block_of(id).is_some_and(|it| self.flow.is_live(it) && !body[id].is_debug_info())
        })
    }

    pub fn is_unused_after(&self, inst: InstId) -> bool {
        self.uses.users(Var::Result(inst)).is_empty()
    }
}
