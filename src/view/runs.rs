//! Two runs on one input, before a step and after it, lined up instruction by instruction.

use imara_diff::{Algorithm, Diff, InternedInput, Interner};
use rustc_hash::FxHashMap;

use super::listing::{Sides, Status};
use super::{Text, Tone};
use crate::body::{Code, InstId};
use crate::walk::{Execution, Witness};

/// How many of an instruction's values stand beside it.
const VALUES_BESIDE: usize = 3;

/// An instruction as it ran, and what it gave.
pub type Ran = (InstId, String);

/// One moment of the two runs. A side is `None` where only the other ran something.
pub struct Moment {
    pub before: Option<Ran>,
    pub after: Option<Ran>,
}

impl Moment {
    pub fn differs(&self) -> bool {
        self.before.as_ref().zip(self.after.as_ref()).is_some_and(|(old, new)| old.1 != new.1)
    }

    pub fn inst(&self) -> Option<InstId> {
        self.after.as_ref().or(self.before.as_ref()).map(|&(inst, _)| inst)
    }
}

pub struct Runs {
    pub inputs: String,
    pub moments: Vec<Moment>,
    pub first_difference: Option<usize>,
    /// Before and after.
    pub outcomes: [String; 2],
    pub outputs: [String; 2],
    /// What each instruction gave, before and after.
    values: [FxHashMap<InstId, Vec<String>>; 2],
}

/// What makes instructions of the two sides counterparts.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Kept(InstId),
    /// A new instruction stands for the erased one whose result it has.
    Defines(String),
}

impl Runs {
    pub fn new(sides: Sides, inputs: String, executions: [&Execution; 2]) -> Self {
        let ran = |code: &dyn Code, execution: &Execution| -> Vec<Ran> {
            execution.values.iter().filter(|it| code.parent(it.0).is_some()).cloned().collect()
        };
        let (before, after) = (ran(sides.before, executions[0]), ran(sides.after, executions[1]));
        let values = [by_inst(&before), by_inst(&after)];
        let moments = align(sides, before, after);
        Runs {
            inputs,
            first_difference: moments.iter().position(Moment::differs),
            moments,
            outcomes: executions.map(|it| it.outcome.clone()),
            outputs: executions.map(|it| it.output.clone()),
            values,
        }
    }

    pub fn of_witness(sides: Sides, witness: &Witness) -> Self {
        Runs::new(sides, list_inputs(witness), [&witness.before, &witness.after])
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

fn by_inst(run: &[Ran]) -> FxHashMap<InstId, Vec<String>> {
    let mut values = FxHashMap::<_, Vec<_>>::default();
    for (inst, value) in run.iter().filter(|(_, value)| !value.is_empty()) {
        values.entry(*inst).or_default().push(value.clone());
    }
    values
}

fn summary(values: &[String]) -> String {
    let first = values[..values.len().min(VALUES_BESIDE)].join("; ");
    if values.len() > VALUES_BESIDE { format!("{first}; … ×{}", values.len()) } else { first }
}

fn align(sides: Sides, before: Vec<Ran>, after: Vec<Ran>) -> Vec<Moment> {
    let identity = |code: &dyn Code, inst| {
        let is_kept = sides.before.parent(inst).is_some() && sides.after.parent(inst).is_some();
        match code.defs(inst).first() {
            Some(&result) if !is_kept => Identity::Defines(code.var_name(result)),
            _ => Identity::Kept(inst),
        }
    };
    let mut input =
        InternedInput { before: Vec::new(), after: Vec::new(), interner: Interner::new(0) };
    input.update_before(before.iter().map(|it| identity(sides.before, it.0)));
    input.update_after(after.iter().map(|it| identity(sides.after, it.0)));
    let diff = Diff::compute(Algorithm::Myers, &input);
    let (mut old, mut new) = ((0..).zip(before).peekable(), (0..).zip(after).peekable());
    let next = || {
        let (before, after) = match old.next_if(|it| diff.is_removed(it.0)) {
            Some(removed) => (Some(removed), None),
            None => match new.next_if(|it| diff.is_added(it.0)) {
                Some(added) => (None, Some(added)),
                None => (Some(old.next()?), new.next()),
            },
        };
        Some(Moment { before: before.map(|it| it.1), after: after.map(|it| it.1) })
    };
    std::iter::from_fn(next).collect()
}
