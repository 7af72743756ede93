//! What the checker knows about a step. `docs/verdicts.md` says what each verdict promises.
//!
//! Saved walks hold these types as they are, so their names are part of that format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Reason;
use crate::body::InstId;

/// Whether the code after a step refines the code before it.
#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The code after refines the code before, for all inputs.
    Proved(Proof),
    /// No difference on this many inputs, at least one of which is defined and runs the change.
    Tested { inputs: usize },
    /// The interpreter has seen the two differ on an input for which the code before is defined.
    Wrong(Box<Witness>),
    /// The code after fails the verifier, with this message, and the code before does not.
    Invalid(String),
    /// None of these, for this reason.
    Unknown(Reason),
}

/// How a step was proved, from the cheapest method to the most expensive.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Proof {
    /// The step changes no code, or only code that has no effect.
    NoEffect,
    /// Both sides compute the same expressions, perhaps spelled differently.
    SameExpression,
    EveryInput,
    /// The formula for a counterexample is false, either by simplification or according to a
    /// solver.
    Solver,
}

/// A verdict, with any warnings that go with it.
#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
pub struct Judgement {
    pub verdict: Verdict,
    /// What the step left stale that does not change what the code does, such as a kill flag.
    pub warnings: Vec<String>,
}

impl Judgement {
    /// Translates the judgement for a copy of the function with other ids. Values that have no
    /// counterpart are dropped.
    pub fn with_ids(mut self, new: impl Fn(InstId) -> Option<InstId>) -> Judgement {
        if let Verdict::Wrong(witness) = &mut self.verdict {
            for run in [&mut witness.before, &mut witness.after] {
                run.values.retain_mut(|(id, _)| new(*id).map(|it| *id = it).is_some());
            }
        }
        self
    }
}

impl From<Verdict> for Judgement {
    fn from(verdict: Verdict) -> Self {
        Judgement { verdict, warnings: Vec::new() }
    }
}

/// How the code after differs.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum MismatchKind {
    Value,
    Poison,
    Ub,
    Memory,
}

/// An input on which the code before is defined and the code after differs.
#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
pub struct Witness {
    /// The function that the inputs are for, without `@`.
    pub entry: String,
    /// Arguments first, such as `("%x", "i8 3")`, then the memory and call results that were read.
    pub inputs: Vec<(String, String)>,
    #[serde(rename = "harm")]
    pub kind: MismatchKind,
    /// The outcome of each says what differs, such as `i8 -2` and `poison`.
    pub before: Execution,
    pub after: Execution,
    /// Where only the end of a compile could be run: the other passes that may have made the fault.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub suspects: Vec<String>,
}

/// One run of a function.
#[derive(Clone, Default, PartialEq, Debug, Serialize, Deserialize)]
pub struct Execution {
    /// The function's own instructions as they ran, each with its result, which may be empty. A long
    /// run keeps only its start.
    pub values: Vec<(InstId, String)>,
    /// The typed result, `poison`, or `ub: ` and the reason.
    pub outcome: String,
    /// What the program printed.
    pub output: String,
    /// How many instructions of each opcode ran, in callees too. It is empty where nobody counted.
    #[serde(default)]
    pub counts: BTreeMap<String, u64>,
}

impl Execution {
    /// How many instructions ran, if they were counted.
    pub fn executed(&self) -> Option<u64> {
        self.counts.values().copied().reduce(u64::saturating_add)
    }
}

impl Verdict {
    pub const NAMES: [&str; 5] = ["proved", "tested", "wrong", "invalid", "unknown"];

    pub fn name(&self) -> &'static str {
        match self {
            Verdict::Proved(_) => "proved",
            Verdict::Tested { .. } => "tested",
            Verdict::Wrong(_) => "wrong",
            Verdict::Invalid(_) => "invalid",
            Verdict::Unknown(_) => "unknown",
        }
    }

    pub fn is_bad(&self) -> bool {
        matches!(self, Verdict::Wrong(_) | Verdict::Invalid(_))
    }
}
