//! The steps that could rightly come next.
//!
//! Which of several ready steps a pass makes first is an accident of its worklist. So the pass runs
//! again, and from the step in question on is refused everything. Whatever it then asks to do, it
//! has found right for the code as it stands.

use crate::engine::{FunctionId, Walk, Watch};
use crate::walk::{EDIT, Step, Timeline};

/// Each step that the running pass could make after `steps` steps, without its edits. A real
/// compiler's step is a whole pass run, so it has no alternatives.
pub fn candidates(walk: &Walk, id: FunctionId, timeline: &Timeline, steps: usize) -> Vec<Step> {
    let (Some(next), Some(segment)) = (timeline.steps.get(steps), timeline.segment_after(steps))
    else {
        return Vec::new();
    };
    if !walk.is_built_in() || next.rule == EDIT {
        return Vec::new();
    }
    let mut segment = segment.clone();
    segment.withhold_rest_of_run(timeline, steps);
    let mut function = walk.functions().start_of(id, timeline);
    function.replay(&timeline.steps[..segment.start]);
    let recording = walk.source().run_segment(&segment, function, &Watch::default());
    let runs = recording.into_iter().flat_map(|it| it.timeline.runs);
    runs.flat_map(|run| run.candidates).collect()
}
