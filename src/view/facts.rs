//! What a run has found out so far, replayed from its moves.

use rustc_hash::FxHashMap;

use crate::body::BlockId;
use crate::walk::{Item, Move, MoveKind, PassRun};

/// The facts that a pass has stated, and the blocks that it has reached.
#[derive(Default)]
pub struct Facts {
    /// The indices of the moves that state a fact of each item, in order.
    stated: FxHashMap<Item, Vec<usize>>,
    /// The index of a move, the block that it reaches, and from where.
    reached: Vec<(usize, BlockId, Option<BlockId>)>,
}

impl Facts {
    pub fn new(run: &PassRun, moves: &[Move]) -> Self {
        let mut facts = Facts::default();
        for at in run.moves.clone() {
            match (moves[at].kind, moves[at].item) {
                (MoveKind::Fact, Some(item)) => facts.stated.entry(item).or_default().push(at),
                (MoveKind::Reach(from), Some(Item::Block(to))) => {
                    facts.reached.push((at, to, from))
                }
                _ => {}
            }
        }
        facts
    }

    /// The index of the latest move that states a fact of `item`, among the first `moves` moves.
    pub fn latest(&self, item: Item, moves: usize) -> Option<usize> {
        let stated = self.stated.get(&item)?;
        stated[..stated.partition_point(|&at| at < moves)].last().copied()
    }

    /// Each block that the first `moves` moves reach, once for each edge.
    pub fn reached(&self, moves: usize) -> impl Iterator<Item = (BlockId, Option<BlockId>)> {
        self.reached.iter().take_while(move |it| it.0 < moves).map(|it| (it.1, it.2))
    }
}
