//! What if: other futures of a function.

use anyhow::{Context, Result, ensure};

use super::Draft;
use crate::engine::{FunctionId, Recording, Request, Version, Walk, Watch};
use crate::toolchain::Driver;
use crate::walk::{BranchCause, EDIT, Fork, PipelineSegment, Timeline};

const STALE: &str =
    "these steps were saved by a release whose passes differ, so none can be skipped";

/// The branch that leaves `parent` at `fork`. If a tool failed, the steps before that, and why.
pub fn branch(
    walk: &Walk,
    id: FunctionId,
    parent: &Timeline,
    fork: &Fork,
    watch: &Watch,
) -> Result<Recording> {
    ensure_can_rerun(walk, parent)?;
    let (source, is_built_in) = (walk.source(), walk.is_built_in());
    let segment = match fork.cause {
        BranchCause::Skip => segment_without(walk, parent, fork.shared)?,
        _ => PipelineSegment { start: fork.shared, ..PipelineSegment::default() },
    };
    let mut timeline = parent.until(segment.start);
    let mut function = walk.functions().start_of(id, parent);
    function.replay(&timeline.steps);
    let here = Version { id, timeline: parent, steps: fork.shared, function: &function };
    let segment = match &fork.cause {
        BranchCause::Skip => segment,
        BranchCause::Passes(passes) => {
            let module =
                if is_built_in { None } else { Some(source.module_at(here, &watch.cancel)?) };
            PipelineSegment { passes: passes.to_string(), module, ..segment }
        }
        BranchCause::Edit(text) => {
            let draft = Draft::of(walk, here, &watch.cancel)?;
            ensure!(draft.text().trim_end() != text.trim_end(), "the edit changes nothing");
            let (module, edited) = draft.apply(text, !is_built_in)?;
            let (change, module, rest) = match is_built_in {
                true => (function.take_edit(&edited), None, "the passes go on from here"),
                false => (
                    function.follow(&edited),
                    Some(module),
                    "the whole pipeline runs on the result",
                ),
            };
            let modules = module.clone().map(|edited| [draft.module, edited]);
            timeline.push_edit(format!("You changed the code, and {rest}."), change, modules);
            PipelineSegment {
                passes: remaining_passes(walk, parent, fork.shared),
                module,
                ..segment
            }
        }
    };
    let rest = source.run_segment(&segment, function, watch)?;
    timeline.push_segment(segment, rest.timeline);
    Ok(Recording { timeline, ..rest })
}

/// The request for the same program under other passes. clang and rustc have only their own, so
/// those take the opt of the same LLVM.
pub fn request_with_passes(walk: &Walk, passes: String) -> Result<Request> {
    let mut request = Request { passes: Some(passes), ..walk.request().clone() };
    let optimizer = walk.source().compiler().and_then(|it| it.stages().optimizer.as_ref());
    if let (Some(optimizer), None, None) = (optimizer, &request.opt, request.run_line) {
        request.opt = Some(optimizer.driver().opt()?.tool().command_name().into());
    }
    Ok(request)
}

pub(super) fn ensure_can_rerun(walk: &Walk, timeline: &Timeline) -> Result<()> {
    ensure!(timeline.inside.is_none(), "a branch starts at a whole pass run, not at a visit");
    walk.source().ensure_can_rerun()
}

/// The segment that makes the step after the first `steps`, with that step withheld.
fn segment_without(walk: &Walk, timeline: &Timeline, steps: usize) -> Result<PipelineSegment> {
    let step = timeline.steps.get(steps).context("there is no such step")?;
    ensure!(step.rule != EDIT, "this step is your own edit: the branch before goes without it");
    let mut segment = timeline.segment_after(steps).context(STALE)?.clone();
    walk.source().withhold(&mut segment, timeline, steps)?;
    Ok(segment)
}

/// The pass that is running after `steps` steps, and the passes after it. LLVM cannot take up a
/// pipeline in the middle, so it starts again.
fn remaining_passes(walk: &Walk, timeline: &Timeline, steps: usize) -> String {
    let Some(segment) = timeline.segment_after(steps) else { return walk.source().pipeline() };
    let done = match timeline.steps[segment.start..steps].last() {
        Some(latest) if walk.is_built_in() => latest.run - segment.first_run,
        _ => 0,
    };
    segment.passes.splitn(done + 1, ',').last().unwrap_or_default().to_owned()
}
