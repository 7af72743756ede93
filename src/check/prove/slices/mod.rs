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

pub use graph::{Half, Node, Slice, Term};
pub use kinds::{chooses, differ_only_in_operands};
pub use settle::{harmless, prove};

use crate::walk::{Proof, Verdict};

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
