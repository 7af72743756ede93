//! What a target tells instcombine about its own intrinsics.

mod powerpc;

use super::Combiner;
use super::change::{Change, Fold};
use crate::arch::Arch;
use crate::body::InstId;
use crate::ir::Op;
use crate::walk::{Attempt, Refused, Rule};

/// Each hook is given the name of the function that is called.
pub struct Hooks {
    /// Rewrites a call.
    combine: fn(&Combiner, InstId, &str) -> Attempt<Change>,
    /// The bits that the call reads in each lane of the argument at an index.
    pub demanded_bits: fn(&str, usize) -> Option<u128>,
    /// The lanes of the arguments that the given lanes of the result come from.
    pub demanded_lanes: fn(&str, u128) -> Option<u128>,
}

impl Hooks {
    pub fn of(arch: Option<Arch>) -> Option<&'static Hooks> {
        if !matches!(arch?, Arch::PowerPc32 | Arch::PowerPc64) {
            return None;
        }
        Some(&powerpc::HOOKS)
    }
}

pub const FOLDS: &[Fold] = &[Fold {
    rule: Rule { name: "target-intrinsic", family: "target" },
    about: "The target turns one of its intrinsics into ordinary instructions.",
    on: |op| matches!(op, Op::Call(site) if site.bundles.is_empty()),
    find: |c, id| {
        let (hooks, name) = c.options.hooks.zip(c.cx.body()[id].callee_name()).ok_or(Refused)?;
        (hooks.combine)(c, id, &name)
    },
}];
