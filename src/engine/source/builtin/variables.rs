//! The source variables that the steps of built-in passes lose.

use indexmap::{IndexMap, IndexSet};

use crate::body::{Code, InstId};
use crate::ir::{self, SourceVariable, VariableLocation, VariableRecord};
use crate::walk::{Function, Timeline};

/// Tells each step of `timeline` which variables it leaves without a location. `function` is the
/// one of `module` that the steps start from.
pub fn note_lost(timeline: &mut Timeline, mut function: Function, module: &ir::Module) {
    let located = |code: &dyn Code, insts: &[InstId]| -> Vec<SourceVariable> {
        let records = insts.iter().filter(|&&it| code.parent(it).is_some() && code.is_debug(it));
        let variable = |&inst: &InstId| {
            let text = code.inst_text(inst);
            let record = VariableRecord::parse(&text)
                .filter(|it| it.variable_location() != VariableLocation::Nowhere);
            record?.variable_in(module)
        };
        records.filter_map(variable).collect()
    };
    let mut counts = IndexMap::<SourceVariable, isize>::new();
    for variable in located(function.code(), &function.code().all_insts()) {
        *counts.entry(variable).or_default() += 1;
    }
    for step in &mut timeline.steps {
        let touched = Vec::from_iter(IndexSet::<InstId>::from_iter(step.change.insts()));
        let before = located(function.code(), &touched);
        function.apply(&step.change);
        before.iter().for_each(|&it| *counts.entry(it).or_default() -= 1);
        located(function.code(), &touched)
            .into_iter()
            .for_each(|it| *counts.entry(it).or_default() += 1);
        let lost = IndexSet::<_>::from_iter(before).into_iter().filter(|it| counts[it] == 0);
        step.lost = lost.map(|it| it.name).filter(|it| !it.is_empty()).collect();
    }
}
