//! `--skip`, which names steps by their numbers in the walk that skips nothing.

use std::hash::BuildHasher;

use anyhow::{Context, Result};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::BuiltIn;
use crate::body::InstId;
use crate::engine::{FunctionId, StepAddress};
use crate::walk::{Detail, PipelineSegment, Timeline, Withheld};

/// What the built-in passes have to withhold from each function.
pub fn withheld_for(
    passes: &BuiltIn,
    skips: &[StepAddress],
) -> Result<FxHashMap<FunctionId, Vec<Withheld>>> {
    let mut numbers = FxHashMap::<FunctionId, Vec<usize>>::default();
    for StepAddress { function, step } in skips {
        numbers.entry(passes.functions.find(function)?).or_default().push(*step);
    }
    numbers.into_iter().map(|(id, numbers)| Ok((id, withheld_in(passes, id, numbers)?))).collect()
}

fn withheld_in(passes: &BuiltIn, id: FunctionId, mut numbers: Vec<usize>) -> Result<Vec<Withheld>> {
    numbers.sort_unstable();
    let (outline, mut segment) = (passes.functions.outline(id), PipelineSegment::default());
    let record = |segment: &PipelineSegment| {
        passes.record_without(id, Detail::Steps, &segment.withheld).timeline
    };
    let unskipped = identities(&record(&segment), outline.insts);
    for number in numbers {
        let wanted = unskipped.get(number.wrapping_sub(1)).with_context(|| {
            format!(
                "there is no step {}:{number} to skip: it has {}",
                outline.name,
                unskipped.len()
            )
        })?;
        // After the skips before it, the step may have another number, or not come at all.
        let timeline = record(&segment);
        if let Some(index) = identities(&timeline, outline.insts).iter().position(|it| it == wanted)
        {
            segment.withhold(&timeline, index);
        }
    }
    Ok(segment.withheld)
}

/// For each step, something that other recordings of the function know it by. The id of a new
/// instruction depends on how many were made before, so it is known by the step that made it.
fn identities(timeline: &Timeline, input_insts: usize) -> Vec<u64> {
    let mut made = FxHashMap::<InstId, u64>::default();
    let mut repeats = FxHashMap::<u64, u64>::default();
    let identities = timeline.steps.iter().map(|step| {
        let subject = step.subject.map(|it| made.get(&it).copied().unwrap_or(it.as_u32().into()));
        let kind = FxBuildHasher.hash_one((step.run, step.rule, subject, step.operand, step.block));
        let repeat = *repeats.entry(kind).and_modify(|it| *it += 1).or_default();
        let identity = FxBuildHasher.hash_one((kind, repeat));
        let new = step.change.insts().into_iter().filter(|it| it.as_u32() as usize >= input_insts);
        let new: Vec<InstId> = new.filter(|it| !made.contains_key(it)).collect();
        for (place, inst) in new.into_iter().enumerate() {
            made.entry(inst).or_insert_with(|| FxBuildHasher.hash_one((identity, place)));
        }
        identity
    });
    identities.collect()
}
