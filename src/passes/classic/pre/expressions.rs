//! The expressions that may be worth moving, and what each block does with them.

use cranelift_entity::SecondaryMap;
use fixedbitset::FixedBitSet as Set;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::analysis::{Cfg, Dominators, Loops};
use crate::body::{BlockId, InstId};
use crate::ir::{Function, Inst, Ir, Module, Op};
use crate::passes::classic::expression::Key;
use crate::passes::classic::speculate::is_safe_to_speculate;
use crate::walk::Recorder;

/// Each block has sets over all expressions, so without a limit the work would be quadratic.
const MAX_EXPRESSIONS: usize = 1024;

/// The members of the sets, and the facts that each block has by itself.
pub struct Expressions {
    /// For each expression, the instructions that compute it, in reverse postorder.
    pub all: Vec<Vec<InstId>>,
    pub local: SecondaryMap<BlockId, Local>,
}

/// What one block does. In SSA form, nothing changes an operand after the block has used it.
#[derive(Clone, Default)]
pub struct Local {
    pub computed: Set,
    /// The expressions with an operand that the block defines.
    pub killed: Set,
}

impl Local {
    /// The expressions that could as well be computed at the block's start.
    pub fn exposed(&self) -> Set {
        self.computed.difference(&self.killed).collect()
    }
}

pub fn name(index: usize) -> String {
    format!("e{}", index + 1)
}

impl Expressions {
    pub fn of(
        cx: &Recorder<Ir>,
        module: &Module,
        cfg: &Cfg,
        dominators: &Dominators,
        order: &[BlockId],
    ) -> Expressions {
        let body = cx.body();
        let mut by_key = IndexMap::<Key, Vec<InstId>, FxBuildHasher>::default();
        for id in order.iter().flat_map(|&block| body.insts_of(block)) {
            if is_movable(module, body, &body[id]) {
                by_key.entry(Key::of(&body[id])).or_default().push(id);
            }
        }
        // One instruction alone is redundant only with itself, on an earlier trip round a loop.
        let loops = Loops::of(cfg, dominators);
        let is_invariant = |id: InstId| {
            let around = body.block_of(id).and_then(|block| loops.around(block).next());
            around
                .is_some_and(|it| !defining_blocks(body, id).any(|block| loops.contains(it, block)))
        };
        let repeated = by_key.into_values().filter(|it| it.len() > 1 || is_invariant(it[0]));
        let all: Vec<_> = repeated.take(MAX_EXPRESSIONS).collect();

        let mut local = SecondaryMap::<_, Local>::new();
        for (index, occurrences) in all.iter().enumerate() {
            for block in defining_blocks(body, occurrences[0]) {
                local[block].killed.grow_and_insert(index);
            }
            for &id in occurrences {
                cx.fact(id, name(index));
                body.block_of(id)
                    .into_iter()
                    .for_each(|it| local[it].computed.grow_and_insert(index));
            }
        }
        Expressions { all, local }
    }
}

fn defining_blocks(body: &Function, id: InstId) -> impl Iterator<Item = BlockId> {
    body[id].operands.iter().filter_map(|it| body.block_of(it.inst()?))
}

/// A call that never returns may stand between the new place and the old, so only what is harmless
/// can move. A comparison or a constant offset costs less to repeat than to keep in a register.
fn is_movable(module: &Module, body: &Function, inst: &Inst) -> bool {
    let is_worthwhile = match inst.op {
        Op::Binary(_) | Op::FNeg | Op::Cast(_) | Op::Select => true,
        Op::GetElementPtr(_) => inst.operands[1..].iter().any(|it| it.constant().is_none()),
        _ => false,
    };
    is_worthwhile && is_safe_to_speculate(module, body, inst)
}
