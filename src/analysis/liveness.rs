//! Whether one variable's value may still be read.

use std::iter::successors;

use rustc_hash::FxHashSet;

use crate::body::{Body, InstId, Language, Place, Read, Var};

/// Whether some path from `place` reads `var` before it writes it. The search ends at the next
/// access on each path, so it seldom sees much of a large function.
pub fn is_live_at<L: Language>(body: &Body<L>, var: Var, place: Place) -> bool {
    let (mut pending, mut visited) = (vec![place], FxHashSet::default());
    while let Some(place) = pending.pop() {
        let (block, first) = match place {
            Place::Before(inst) => (body.block_of(inst), Some(inst)),
            Place::End(block) => (Some(block), None),
        };
        match successors(first, |&it| body.next(it)).find_map(|it| access(body, var, it)) {
            Some(Access::Read) => return true,
            Some(Access::Write) => {}
            None => {
                let next = block.into_iter().flat_map(|it| L::successors(body, it));
                pending.extend(
                    next.filter(|&it| visited.insert(it)).map(|it| body.place_at_start(it)),
                );
            }
        }
    }
    false
}

enum Access {
    Read,
    Write,
}

/// What `inst` does to `var` first. Debug information keeps nothing alive.
fn access<L: Language>(body: &Body<L>, var: Var, inst: InstId) -> Option<Access> {
    let mut is_read = false;
    L::reads(&body[inst], |it, how| is_read |= how == Read::Operand && L::overlap(body, it, var));
    if is_read {
        Some(Access::Read)
    } else if L::clobbers(body, inst, var) {
        Some(Access::Write)
    } else {
        None
    }
}
