//! The verdicts on many steps, summed up.

use indexmap::IndexMap;
use serde::Serialize;

use super::{Finding, Notices, Undefined};
use crate::walk::{Judgement, Reason, Verdict};

/// How many steps got each verdict.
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

/// What `check` or `compare` has found.
#[derive(Default)]
pub struct Report {
    pub tally: Tally,
    /// The steps that the user should hear of: those that are bad, unknown or have a warning.
    pub findings: Vec<Finding>,
    pub notices: Notices,
    /// Why a tool did not get to the end, so that the verdicts are only those up to there.
    pub failure: Option<String>,
    /// Whether the user stopped it, so that the verdicts are only those up to there.
    pub is_interrupted: bool,
    /// What to know before trusting the verdicts.
    pub caveat: Option<&'static str>,
    /// The program's own fault, if its `main` has one.
    pub undefined: Option<Undefined>,
    /// Why `main` could not be run to its end, if there is one.
    pub unfinished_run: Option<String>,
}

impl Report {
    pub(super) fn add(&mut self, finding: Finding) {
        let Judgement { verdict, warnings } = &finding.judgement;
        self.tally.count(verdict);
        if !matches!(verdict, Verdict::Proved(_) | Verdict::Tested { .. }) || !warnings.is_empty() {
            self.findings.push(finding);
        }
    }

    pub fn bad(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|it| it.judgement.verdict.is_bad())
    }

    /// Whether the program is undefined, or there are steps and nothing is known of any.
    pub fn has_no_answer(&self) -> bool {
        self.undefined.is_some()
            || self.tally.unknown > 0 && self.tally.unknown == self.tally.total()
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
