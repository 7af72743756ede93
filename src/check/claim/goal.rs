//! What an input has to run for it to count as a test of a step.

use super::Step;
use crate::body::{BlockId, InstId, Symbol};
use crate::ir::{Function, Inst, Op};

/// Code that a test input has to run: an instruction of the code before that the step changes, or
/// that it puts something in front of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Goal {
    pub function: Symbol,
    pub block: BlockId,
    pub inst: InstId,
    /// For a phi of which only some values change, a block that one of those comes from.
    pub from: Option<BlockId>,
}

impl Goal {
    pub fn at(function: &Function, inst: InstId) -> Option<Goal> {
        Some(Goal {
            function: function.header().name,
            block: function.block_of(inst)?,
            inst,
            from: None,
        })
    }

    /// A value that merely comes or goes matters only where it is used, and its users have changed
    /// too. So such instructions are goals only in a step that has no others.
    pub fn all_of(step: &Step) -> Vec<Goal> {
        let Step { module, before, after, .. } = *step;
        let does_more =
            |inst: &Inst| inst.op.is_terminator() || module.effects(inst).are_observable();
        let may_trap = |inst: &Inst| {
            module.effects(inst).reads() || matches!(inst.op, Op::Binary(it) if it.is_division())
        };
        let (mut goals, mut lesser) = (Vec::new(), Vec::new());
        for &id in step.touched {
            let [old, new] = [before, after]
                .map(|it| it.block_of(id).map(|_| &it[id]).filter(|it| !it.is_debug_info()));
            match (old, new) {
                (Some(old), Some(new))
                    if old.op == Op::Phi && new.op == Op::Phi && old.operands != new.operands =>
                {
                    let changed = old
                        .incoming()
                        .filter(|&(value, from)| new.incoming_from(from) != Some(value));
                    goals.extend(changed.filter_map(|(_, from)| {
                        Some(Goal { from: Some(from), ..Goal::at(before, id)? })
                    }));
                }
                (Some(old), None) if !does_more(old) => lesser.extend(Goal::at(before, id)),
                (Some(_), _) => goals.extend(Goal::at(before, id)),
                (None, Some(new)) => {
                    let next = after
                        .insts_after(id)
                        .find(|it| step.is_in_both(*it) && !step.moved.contains(it));
                    let list =
                        if does_more(new) || may_trap(new) { &mut goals } else { &mut lesser };
                    list.extend(next.and_then(|it| Goal::at(before, it)));
                }
                (None, None) => {}
            }
        }
        for list in [&mut goals, &mut lesser] {
            list.retain(|it| {
                step.flow.is_live(it.block)
                    && it.from.is_none_or(|from| step.flow.is_taken(before, from, it.block))
            });
        }
        if goals.is_empty() { lesser } else { goals }
    }
}
