//! What the edits of a step suggest about how its two sides relate.

use crate::body::InstId;
use crate::check::prove::lockstep::Prover;
use crate::check::prove::lockstep::code::Kind;
use crate::check::prove::lockstep::state::Role;
use crate::ir::{Flags, Value};

/// What the edits of a step suggest.
#[derive(Default)]
pub struct Hints {
    /// An operand of the code before, and the one in its place after.
    pub(super) replaced: Vec<(Value, Value)>,
    /// The loads of the code before that are like one which is erased or moved.
    pub(super) loads: Vec<InstId>,
    /// Whether something in a loop may have come to count on a value not being negative.
    pub(super) needs_signs: bool,
}

impl Prover<'_> {
    pub fn find_hints(&self) -> Hints {
        let (step, mut hints) = (self.step, Hints::default());
        let mut kinds_of_load = Vec::new();
        for &id in step.touched {
            let [old, new] = [step.before, step.after].map(|it| it.block_of(id).map(|_| &it[id]));
            if let Some((old, new)) = old.zip(new) {
                let pairs = old.operands.iter().copied().zip(new.operands.iter().copied());
                hints.replaced.extend(pairs.filter(|it| it.0 != it.1));
            }
            if let Some(old) = old
                && self.code(Role::Before).kinds[id] == Kind::Load
                && self.is_erased_or_moved(id)
            {
                kinds_of_load.push((old.ty, old.attachment("tbaa")));
            }
            hints.needs_signs |= new.is_some_and(|new| {
                let added = new.flags - old.map_or(Flags::empty(), |it| it.flags);
                added.intersects(Flags::NNEG | Flags::NUW | Flags::SAMESIGN)
                    && self.code(Role::After).is_in_cycle(id)
            });
        }
        let code = self.code(Role::Before);
        hints.loads.extend(step.before.insts().filter(|&id| {
            code.kinds[id] == Kind::Load
                && kinds_of_load.contains(&(step.before[id].ty, step.before[id].attachment("tbaa")))
        }));
        hints.loads.sort_by_key(|&it| code.order[it]);
        hints
    }
}
