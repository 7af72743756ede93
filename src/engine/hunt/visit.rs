//! From a wrong run to its first wrong visit.

use std::sync::Arc;

use anyhow::Result;

use super::follow::ChangingRun;
use super::judge::{Sides, effort_for};
use super::snapshot::Snapshot;
use crate::body::Symbol;
use crate::check::Checker;
use crate::engine::Finding;
use crate::toolchain::{Limits, Opt};
use crate::walk::Verdict;

/// Makes `finding` speak of the first wrong visit of its run, or say why it cannot.
pub fn narrow_to_visit(
    opt: &Opt,
    ir: &str,
    guilty: &ChangingRun,
    checker: &Checker,
    finding: &mut Finding,
) {
    if guilty.is_required || !matches!(finding.judgement.verdict, Verdict::Wrong(_)) {
        return;
    }
    match wrong_visit(opt, ir, guilty, checker) {
        Ok(Some((visit, sides, (function, verdict)))) => {
            (finding.removed, finding.added) = sides.lines(function);
            (finding.visit, finding.judgement) = (visit, verdict.into());
        }
        Ok(None) => {}
        Err(why) => finding.why = finding.why.take().map(|it| format!("{it}; {why}")),
    }
}

/// A visit's number, or `None` for a run's clean-up, with the modules around it and its fault.
type WrongVisit = (Option<usize>, Sides, (Symbol, Verdict));

fn wrong_visit(
    opt: &Opt,
    ir: &str,
    guilty: &ChangingRun,
    checker: &Checker,
) -> Result<Option<WrongVisit>> {
    let (limits, effort) = (Limits::default(), effort_for(ir));
    let visits = opt.visits(ir, &guilty.run, &limits)?;
    // Cut 0 is the run's input, and cut 1 has had its clean-up but no visit.
    let (mut good, mut bad, mut sides) = (0, visits.count + 1, guilty.sides.clone());
    while bad - good > 1 {
        let middle = good.midpoint(bad);
        let cut =
            Arc::new(Snapshot::new(opt.module_after_visits(ir, &visits, middle - 1, &limits)?));
        let so_far = Sides { after: cut.clone(), ..guilty.sides.clone() };
        let is_bad = cut.text == sides.after.text
            || cut.text != sides.before.text && so_far.fault(checker, effort).is_some();
        match is_bad {
            true => (bad, sides.after) = (middle, cut),
            false => (good, sides.before) = (middle, cut),
        }
    }
    Ok(sides.fault(checker, effort).map(|fault| (good.checked_sub(1), sides, fault)))
}
