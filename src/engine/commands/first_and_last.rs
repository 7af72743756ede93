//! The cheap evidence about a real compile: does each function's last form refine its first?
//!
//! That takes one compile, where a verdict on every step takes a hundred. A function that differs
//! has its own steps judged. If none of those is bad, the compile is bisected.

use anyhow::Result;

use super::bisect::{TestOutcome, find_culprit, finding_for};
use crate::body::{Code, Symbol};
use crate::check::{Checker, Effort, Modules};
use crate::engine::source::compiler::Compiler;
use crate::engine::source::transitions::{RunJudge, parse_printed};
use crate::engine::source::{OnFindings, Selection, StepSource};
use crate::engine::{Finding, Watch, parallel};
use crate::ir;
use crate::toolchain::Observer;
use crate::walk::Verdict;

/// A function of more instructions than this gets only a short search, since a long one would
/// seldom get far into it.
const SMALL_FUNCTION: usize = 300;
/// Taken from the smallest function up, so many instructions get a long search, and so many a short
/// one. The rest get a glance, since every step of theirs is judged afterwards.
const LONG_SEARCH_INSTRUCTIONS: usize = 3_000;
const SHORT_SEARCH_INSTRUCTIONS: usize = 20_000;
/// A small function may run its callees, so the long searches are limited in number too.
const MAX_LONG_SEARCHES: usize = 120;
/// Each takes a compile for every halving.
const MAX_BISECTIONS: usize = 3;

/// Gives `on_findings` the steps of the functions that the optimizer visibly gets wrong.
pub fn compare_forms(
    compiler: &Compiler,
    checker: &Checker,
    watch: &Watch,
    on_findings: OnFindings,
) {
    let Some(optimizer) = &compiler.stages().optimizer else { return };
    let (first, last) = rayon::join(
        || parse_printed(&optimizer.output_after(0, Observer::silent(&watch.cancel)).ok()?).ok(),
        || parse_printed(&compiler.optimized_module(watch)?).ok(),
    );
    // Whatever went wrong will be met again, and reported, with the steps.
    let (Some(first), Some(last)) = (first, last) else { return };
    let modules = Modules::new(&first, &last);
    let mut subjects = modules.subjects();
    subjects.sort_by_cached_key(|it| it.insts().count());
    let counter = watch.counter("comparing first and last forms", subjects.len(), "functions");
    let differs = |(function, effort): (&ir::Function, Effort)| {
        let is_wrong = !watch.is_cancelled()
            && matches!(modules.judge(checker, function, effort, &watch.cancel), Verdict::Wrong(_));
        counter();
        if is_wrong { Some(function.name()) } else { None }
    };
    let mut bisections_left = MAX_BISECTIONS;
    let investigate = |suspect: Option<Symbol>| {
        let Some(id) = suspect.and_then(|name| compiler.functions().named(name)) else { return };
        let mut findings = Vec::<Finding>::new();
        _ = compiler
            .judge_all(Selection::One(id), checker, watch, &mut |more| findings.extend(more));
        let is_explained = findings.iter().any(|it| it.judgement.verdict.is_bad());
        if !is_explained && bisections_left > 0 {
            bisections_left -= 1;
            if let Ok(Some(found)) =
                bisect(compiler, &first, compiler.functions().name(id), checker, watch)
            {
                findings.retain(|it| (it.function, it.step) != (found.function, found.step));
                findings.push(found);
                // One wrong callee may show in all its callers, and would be found again from each.
                bisections_left = 0;
            }
        }
        on_findings(findings);
    };
    let submit_all = |submit: &mut dyn FnMut(_)| {
        let mut earlier = 0;
        for (rank, function) in subjects.into_iter().enumerate() {
            let effort = match earlier {
                ..LONG_SEARCH_INSTRUCTIONS if rank < MAX_LONG_SEARCHES => effort_for(function),
                ..SHORT_SEARCH_INSTRUCTIONS => Effort::Bulk,
                _ => Effort::Quick,
            };
            submit((function, effort));
            earlier += function.insts().count();
        }
    };
    parallel::map_in_order(submit_all, differs, investigate);
}

fn effort_for(function: &ir::Function) -> Effort {
    if function.insts().count() <= SMALL_FUNCTION { Effort::Normal } else { Effort::Bulk }
}

/// The first run after which `entry` no longer refines its form in `first`, if that run can itself
/// be shown wrong.
fn bisect(
    compiler: &Compiler,
    first: &ir::Module,
    entry: Symbol,
    checker: &Checker,
    watch: &Watch,
) -> Result<Option<Finding>> {
    let of_entry = |before: &ir::Module, after: &str| {
        let after = parse_printed(after).ok()?;
        let function = before.functions.iter().find(|it| it.name() == entry)?;
        Some(Modules::new(before, &after).judge(
            checker,
            function,
            effort_for(function),
            &watch.cancel,
        ))
    };
    let mut test = |text: &str| {
        Ok(match of_entry(first, text) {
            Some(Verdict::Wrong(_)) => TestOutcome::Bad(String::new()),
            Some(_) => TestOutcome::Good(String::new()),
            None => TestOutcome::Skipped(String::new()),
        })
    };
    let culprit = find_culprit(compiler, &mut test, watch)?;
    let judge = RunJudge::new(culprit.sides.clone(), Some(culprit.run), checker, &watch.cancel);
    let from_entry = || {
        let verdict =
            of_entry(&parse_printed(&culprit.sides.before.text).ok()?, &culprit.sides.after.text)?;
        if verdict.is_bad() { Some((culprit.function.unwrap_or(entry), verdict)) } else { None }
    };
    let Some((function, verdict)) =
        judge.fault().map(|it| (it.name, it.verdict)).or_else(from_entry)
    else {
        return Ok(None);
    };
    let (removed, added) = judge.lines(function);
    let finding = finding_for(compiler, culprit.run, Some(function), verdict, watch);
    Ok(Some(Finding { visit: culprit.visit, removed, added, ..finding }))
}
