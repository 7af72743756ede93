//! The verdicts on many steps, summed up.

use indexmap::IndexMap;
use serde::Serialize;

use crate::body::Symbol;
use crate::walk::{Judgement, Reason, Verdict};

#[derive(Clone, Copy, Default, Debug, Serialize)]
pub struct Tally {
    pub proved: usize,
    pub tested: usize,
    pub wrong: usize,
    pub invalid: usize,
    pub unknown: usize,
}

impl Tally {
    pub(super) fn count(&mut self, verdict: &Verdict) {
        *match verdict {
            Verdict::Proved(_) => &mut self.proved,
            Verdict::Tested { .. } => &mut self.tested,
            Verdict::Wrong(_) => &mut self.wrong,
            Verdict::Invalid(_) => &mut self.invalid,
            Verdict::Unknown(_) => &mut self.unknown,
        } += 1;
    }

    pub fn total(self) -> usize {
        self.proved + self.tested + self.wrong + self.invalid + self.unknown
    }
}

/// A step that the user should hear of: it is bad, could not be judged, or has a warning.
pub struct Finding {
    pub function: Symbol,
    /// Counted from 1.
    pub step: usize,
    /// The place of its pass run in the order of the whole module.
    pub run: usize,
    pub pass: Option<Symbol>,
    pub rule: Option<&'static str>,
    /// Inside a run of real LLVM, counted from 0.
    pub visit: Option<usize>,
    pub why: Option<String>,
    /// What a pass was given, if it crashed or broke the code.
    pub input: Option<String>,
    /// Lines of code, for a bad step.
    pub removed: Vec<String>,
    pub added: Vec<String>,
    pub judgement: Judgement,
}

impl Finding {
    /// The one step of a function that no known pass made.
    pub(super) fn new(function: Symbol, judgement: Judgement) -> Self {
        let (removed, added) = (Vec::new(), Vec::new());
        Finding {
            function,
            step: 1,
            run: 0,
            pass: None,
            rule: None,
            visit: None,
            why: None,
            input: None,
            removed,
            added,
            judgement,
        }
    }
}

#[derive(Default)]
pub struct Report {
    pub tally: Tally,
    pub findings: Vec<Finding>,
    /// Why a tool did not get to the end, so that the verdicts are only those up to there.
    pub failure: Option<String>,
}

impl Report {
    pub(super) fn add(
        &mut self,
        judgement: Judgement,
        describe: impl FnOnce(Judgement) -> Finding,
    ) {
        self.tally.count(&judgement.verdict);
        let is_fine = matches!(judgement.verdict, Verdict::Proved(_) | Verdict::Tested { .. });
        if !is_fine || !judgement.warnings.is_empty() {
            self.findings.push(describe(judgement));
        }
    }

    pub(super) fn merge(&mut self, other: Report) {
        self.tally.proved += other.tally.proved;
        self.tally.tested += other.tally.tested;
        self.tally.wrong += other.tally.wrong;
        self.tally.invalid += other.tally.invalid;
        self.tally.unknown += other.tally.unknown;
        self.findings.extend(other.findings);
    }

    /// From function by function to pass by pass.
    pub(super) fn in_module_order(mut self) -> Report {
        self.findings.sort_by_key(|it| it.run);
        self
    }

    pub fn bad(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|it| it.judgement.verdict.is_bad())
    }

    /// The steps that could not be judged, by reason, the most common first.
    pub fn unjudged(&self) -> IndexMap<&Reason, Vec<&Finding>> {
        let mut groups: IndexMap<&Reason, Vec<&Finding>> = IndexMap::new();
        for finding in &self.findings {
            if let Verdict::Unknown(reason) = &finding.judgement.verdict {
                groups.entry(reason).or_default().push(finding);
            }
        }
        groups.sort_by(|_, a, _, b| b.len().cmp(&a.len()));
        groups
    }
}
