//! Telling the guilty step from one that only makes its fault show.
//!
//! A pass may add a false promise, such as an attribute, that changes nothing until a later pass
//! relies on it. Halving finds the later one. So that step is judged, and unless it is wrong, the
//! search goes on among the steps before it.

use super::blame::{finding_for, judge_culprit};
use super::test::outcome_of_main;
use super::{Culprit, find_culprit};
use crate::check::interpret::{Conditions, Strictness};
use crate::check::{Checker, Comparison, Reference, leads_to};
use crate::engine::commands::own_run::conditions_for;
use crate::engine::source::compiler::Compiler;
use crate::engine::source::transitions::{lines_between, parse_printed};
use crate::engine::source::{Selection, StepSource};
use crate::engine::{Finding, Watch};
use crate::toolchain::ModuleDump;
use crate::walk::{Stage, Verdict, Witness};

/// In a module of up to this many bytes, the steps of every function are searched.
const SMALL_MODULE: usize = 100_000;

/// The step to blame, where `culprit` is the first after which a test fails.
pub fn blame(compiler: &Compiler, culprit: &Culprit, checker: &Checker, watch: &Watch) -> Finding {
    let found = judge_culprit(compiler, culprit, checker, watch);
    if found.judgement.verdict.is_bad() {
        return found;
    }
    let earlier = match by_running_main(compiler, culprit, watch) {
        Some(guilty) if guilty.compiler_run.is_some_and(|it| it.is_same_run(&culprit.run)) => {
            return guilty;
        }
        Some(guilty) => Some(guilty),
        None => among_earlier_steps(compiler, &found, checker, watch),
    };
    let (pass, said) = (culprit.run.pass, |why: &Option<String>| why.clone().unwrap_or_default());
    if let Some(guilty) = earlier {
        let why = format!("{}; the program goes wrong only later, in {pass}", said(&guilty.why));
        return Finding { why: Some(why), suspects: vec![pass], ..guilty };
    }
    let doubt = match found.judgement.verdict {
        Verdict::Proved(_) => "it is proved right, so it only exposes",
        _ => "it is not shown wrong, so it may only expose",
    };
    let why = format!("{}; {doubt} a fault of the program or of another pass", said(&found.why));
    Finding { why: Some(why), ..found }
}

/// The first run after which `main` breaks a promise or does something else, if it is no later than
/// the `culprit`.
fn by_running_main(compiler: &Compiler, culprit: &Culprit, watch: &Watch) -> Option<Finding> {
    let (first, strictness) = (compiler.functions().program().ir(), Strictness::Promises);
    let conditions =
        Conditions { strictness, ..conditions_for(compiler.functions().program(), watch) };
    let reference = Reference::of(first, &conditions)?;
    let compare = |module: &ModuleDump| {
        Some(reference.compare(first, &parse_printed(&module.text).ok()?, strictness))
    };
    let earlier;
    let guilty = match compare(&culprit.sides.before)? {
        Comparison::Same => culprit,
        Comparison::MayDiffer(_) | Comparison::Unclear(_) => return None,
        Comparison::Differs(_) => {
            let test =
                &mut |text: &str| Ok(outcome_of_main((first, &reference), text, strictness, false));
            earlier = find_culprit(compiler, test, watch).ok()?;
            if earlier.run.bisect_number > culprit.run.bisect_number {
                return None;
            }
            &earlier
        }
    };
    let Comparison::Differs(witness) = compare(&guilty.sides.after)? else { return None };
    Some(shown_wrong(compiler, guilty, witness, watch))
}

fn shown_wrong(
    compiler: &Compiler,
    culprit: &Culprit,
    witness: Box<Witness>,
    watch: &Watch,
) -> Finding {
    let finding =
        finding_for(compiler, culprit.run, culprit.function, Verdict::Wrong(witness), watch);
    let (removed, added) = lines_between(&culprit.sides, finding.function);
    Finding { visit: culprit.visit, removed, added, ..finding }
}

/// The last bad step before the one that was `found`.
fn among_earlier_steps(
    compiler: &Compiler,
    found: &Finding,
    checker: &Checker,
    watch: &Watch,
) -> Option<Finding> {
    let selection = match compiler.first_module().len() <= SMALL_MODULE {
        true => Selection::All,
        false => Selection::One(compiler.functions().named(found.function)?),
    };
    // The function's own steps matter, and those of the callees whose attributes it relies on.
    let first = compiler.functions().program().ir();
    let is_related = |it: &Finding| leads_to(first, found.function, it.function);
    let place = |it: &Finding| {
        it.compiler_run.map_or((Stage::CodeGenerator, 0), |run| (run.stage, run.bisect_number))
    };
    let mut bad = Vec::new();
    _ = compiler.judge_all(selection, checker, watch, &mut |findings| {
        let is_earlier = |it: &Finding| it.judgement.verdict.is_bad() && place(it) < place(found);
        bad.extend(findings.into_iter().filter(is_earlier));
    });
    bad.into_iter().filter(is_related).max_by_key(|it| it.order)
}
