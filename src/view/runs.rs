//! Two runs on one input, before a step and after it, lined up instruction by instruction.

use rustc_hash::FxHashMap;

use super::listing::{Sides, Status};
use super::{Text, Tone};
use crate::body::InstId;
use crate::walk::{Change, ExecutedInst, Execution, Moment, Witness, align};

/// How many of an instruction's values stand beside it.
const VALUES_BESIDE: usize = 3;

/// The two runs that the Witness pane shows.
pub struct Runs {
    pub inputs: String,
    pub moments: Vec<Moment>,
    pub first_difference: Option<usize>,
    /// The outcome before the step, and the outcome after it.
    pub outcomes: [String; 2],
    pub outputs: [String; 2],
    /// How many instructions ran, where both runs have counted.
    pub executed: Option<[u64; 2]>,
    /// What each instruction gave, before and after.
    values: [FxHashMap<InstId, Vec<String>>; 2],
}

impl Runs {
    pub fn new(
        sides: Sides,
        change: Option<&Change>,
        inputs: String,
        executions: [&Execution; 2],
    ) -> Self {
        let moments = align([sides.before, sides.after], executions, change);
        // Once the whole function is replaced, an id of the code before names no line on screen.
        let earlier = if change.is_some_and(Change::is_whole) { &[] } else { &moments[..] };
        let values = [
            by_inst(earlier.iter().flat_map(|it| &it.before)),
            by_inst(moments.iter().flat_map(|it| &it.after)),
        ];
        Runs {
            inputs,
            first_difference: moments.iter().position(Moment::differs),
            moments,
            outcomes: executions.map(|it| it.outcome.clone()),
            outputs: executions.map(|it| it.output.clone()),
            executed: executions[0].executed().zip(executions[1].executed()).map(Into::into),
            values,
        }
    }

    pub fn of_witness(sides: Sides, change: Option<&Change>, witness: &Witness) -> Self {
        Runs::new(sides, change, list_inputs(witness), [&witness.before, &witness.after])
    }

    /// What to write beside `inst`: its first values, with the old ones if the step changed them.
    pub fn beside(&self, inst: InstId, status: Status) -> Option<Text> {
        let [old, new] = self.values.each_ref().map(|it| it.get(&inst).map(|it| summary(it)));
        match (old, new) {
            (old, _) if status.is_gone() => Some(Text::new(Tone::Accent, old?)),
            (Some(old), Some(new)) if old != new => {
                Some(Text::new(Tone::Bad, format!("{old} → {new}")))
            }
            (_, new) => Some(Text::new(Tone::Accent, new?)),
        }
    }
}

pub fn list_inputs(witness: &Witness) -> String {
    let inputs = witness.inputs.iter().map(|(name, value)| format!("{name} = {value}"));
    let list = inputs.collect::<Vec<_>>().join(", ");
    if list.is_empty() { "any input".to_owned() } else { list }
}

fn by_inst<'a>(run: impl Iterator<Item = &'a ExecutedInst>) -> FxHashMap<InstId, Vec<String>> {
    let mut values = FxHashMap::<_, Vec<_>>::default();
    for (inst, value) in run.filter(|(_, value)| !value.is_empty()) {
        values.entry(*inst).or_default().push(value.clone());
    }
    values
}

fn summary(values: &[String]) -> String {
    let first = values[..values.len().min(VALUES_BESIDE)].join("; ");
    if values.len() > VALUES_BESIDE { format!("{first}; … ×{}", values.len()) } else { first }
}
