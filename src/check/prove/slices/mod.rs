//! Proving a step from the few instructions around it.
//!
//! The two sides of a local step run in lockstep: through the same blocks, with the same effects in
//! the same order. The proof is an induction along that run. Its hypothesis is that each value which
//! both sides define is, after the step, a refinement of what it was before. A changed instruction
//! then owes a [`claim::Claim`] or two, such as "my new operand refines my old one".
//!
//! Loops do no harm, because of a property of SSA form: wherever a pure instruction's result is
//! available, it equals the operation on the *current* values of its operands. So a claim can be
//! unfolded through pure instructions, and whatever else it meets becomes a parameter. The result
//! is a [`Slice`]: two small functions without loops, for a solver or the input search.
//!
//! A slice has more inputs than the function can produce. If it fails, that shows nothing.

mod address;
mod claim;
mod cone;
mod facts;
mod graph;
mod join;
mod kinds;
mod memory;
mod settle;
mod sign;
mod slot;
#[cfg(test)]
mod tests;

pub use address::{Stride, strides};
pub use claim::incoming;
pub use graph::{Half, Node, Slice, Term};
pub use kinds::{chooses, differ_only_in_operands};
pub use settle::{harmless, prove};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::flow::Flow;
use crate::body::{InstId, Uses, Var};
use crate::ir::{Function, Module};
use crate::walk::{Proof, Verdict};

/// A set of instructions, in the order in which they were added.
pub type Insts = IndexSet<InstId, FxBuildHasher>;

/// Two versions of a function that both verify, in which one id is one instruction.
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

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Version {
    Before,
    After,
}

impl<'a> Step<'a> {
    fn body(&self, version: Version) -> &'a Function {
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

    fn is_unused_after(&self, inst: InstId) -> bool {
        self.uses.users(Var::Result(inst)).is_empty()
    }
}

/// Why a claim is believed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Evidence {
    Proved(Proof),
    Tested { inputs: usize },
}

impl From<Evidence> for Verdict {
    fn from(evidence: Evidence) -> Verdict {
        match evidence {
            Evidence::Proved(proof) => Verdict::Proved(proof),
            Evidence::Tested { inputs } => Verdict::Tested { inputs },
        }
    }
}

impl Evidence {
    const NO_EFFECT: Evidence = Evidence::Proved(Proof::NoEffect);
    const SAME: Evidence = Evidence::Proved(Proof::SameExpression);

    /// The evidence for two claims together, which is that of the one that was harder to show.
    fn and(self, other: Evidence) -> Evidence {
        use Evidence::*;
        match (self, other) {
            (Proved(a), Proved(b)) => Proved(a.max(b)),
            (Tested { inputs: a }, Tested { inputs: b }) => Tested { inputs: a.min(b) },
            (tested @ Tested { .. }, _) | (_, tested) => tested,
        }
    }
}
