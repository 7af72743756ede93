//! From the run that halving has found to a step of the walk, with a verdict.

use super::Culprit;
use crate::body::Symbol;
use crate::check::Checker;
use crate::engine::source::compiler::Compiler;
use crate::engine::source::transitions::{RunJudge, changed_lines};
use crate::engine::source::{Selection, StepSource, Stretch};
use crate::engine::{Finding, Watch};
use crate::walk::{CompilerRun, Reason, Stage, Verdict};

/// The step that a run of the optimizer makes, with its verdict.
pub(super) fn judge_culprit(
    compiler: &Compiler,
    culprit: &Culprit,
    checker: &Checker,
    watch: &Watch,
) -> Finding {
    let judge = RunJudge::new(culprit.sides.clone(), Some(culprit.run), checker, &watch.cancel);
    let judged = judge.fault().or_else(|| judge.judge(&[culprit.function?]).pop());
    let (function, verdict) = match judged {
        Some(it) => (Some(it.name), it.verdict),
        None => (None, Verdict::Unknown(Reason::NoCallerShowsIt)),
    };
    let finding = finding_for(compiler, culprit.run, function, verdict, watch);
    let (removed, added) = judge.lines(finding.function);
    Finding { visit: culprit.visit, removed, added, ..finding }
}

/// The step that `run` makes of `function`. Without a function, it is step 0 of the run's unit.
pub(in crate::engine::commands) fn finding_for(
    compiler: &Compiler,
    run: CompilerRun,
    function: Option<Symbol>,
    verdict: Verdict,
    watch: &Watch,
) -> Finding {
    let name = function.unwrap_or_else(|| Symbol::new(&run.unit.to_string()));
    let (step, run) = function.map_or((0, run), |it| compiler.find_step(it, &run, watch));
    Finding {
        step,
        order: run.order(),
        pass: Some(run.pass),
        compiler_run: Some(run),
        why: Some(compiler.describe(&run)),
        ..Finding::new(name, verdict.into())
    }
}

/// The step of the run at `index` of `runs`, which is the code generator's. If the checker finds a step of
/// the same function bad, then that is to blame, and this run at most lets it show.
pub(super) fn blame_machine_run(
    compiler: &Compiler,
    runs: &[CompilerRun],
    index: usize,
    checker: &Checker,
    watch: &Watch,
) -> Finding {
    let (announced, quiet) = (runs[index], Watch::silent(&watch.cancel));
    // A loop of the code generator does not name its function, but the run before it does.
    let function = runs[..=index].iter().rev().find_map(|it| it.unit.function());
    let is_it = |run: &CompilerRun| {
        (run.stage, run.bisect_number, run.is_required)
            == (Stage::CodeGenerator, announced.bisect_number, false)
    };
    let mut made = None;
    _ = compiler.transitions(compiler.stages(), function, &quiet, &mut |transition| {
        let stretch = transition.stretches.into_iter().find(|it| !it.timeline.steps.is_empty());
        if let Some(run) = transition.run.filter(is_it) {
            made = Some((run, stretch));
        }
    });
    // Only a dump has the name that llc's options take.
    let (run, stretch) = made.unwrap_or((announced, None));
    let unjudged = Verdict::Unknown(Reason::ModulesNotPrinted);
    let mut finding = finding_for(compiler, run, function, unjudged, &quiet);
    if let Some(Stretch { start: mut code, timeline, .. }) = stretch {
        let before = code.text();
        code.replay(&timeline.steps);
        (finding.removed, finding.added) = changed_lines(&before, &code.text());
    }
    let Some(id) = function.and_then(|it| compiler.functions().named(it)) else { return finding };
    let mut judged = Vec::new();
    let selection = Selection::One(id);
    _ = compiler.judge_all(selection, checker, watch, &mut |more| judged.extend(more));
    judged.retain(|it| it.compiler_run.is_none_or(|run| run.stage == Stage::CodeGenerator));
    if let Some(own) = judged.iter().find(|it| it.step == finding.step) {
        finding.judgement = own.judgement.clone();
    }
    judged.into_iter().find(|it| it.judgement.verdict.is_bad()).unwrap_or(finding)
}
