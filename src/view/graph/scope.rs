//! Which blocks are drawn.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use crate::analysis::Cfg;
use crate::body::BlockId;

/// The most blocks that a function can have and still be drawn whole.
const WHOLE: usize = 48;
/// The most successors that a block of such a function can have, as they stand side by side.
const WIDEST: usize = 16;
/// The size of a neighbourhood. It has room for a block and `FAN` neighbours on each side.
const NEIGHBOURHOOD: usize = 20;
/// The most successors, or predecessors, that a neighbourhood promises to show.
const FAN: usize = 8;
/// A block with more edges than this on one side is a hub. What lies beyond it, such as the other
/// cases of a switch, says little about the block that the user is looking at.
const HUB: usize = 4;

/// All the blocks of a function, or a part of them.
#[derive(Clone)]
pub enum Scope {
    Whole,
    Part { shown: IndexSet<BlockId>, surrounded: FxHashSet<BlockId> },
}

impl Scope {
    pub fn of(cfg: &Cfg, around: BlockId) -> Scope {
        let is_narrow = |&block: &BlockId| distinct(cfg.successors(block)).count() <= WIDEST;
        if cfg.blocks().len() <= WHOLE && cfg.blocks().iter().all(is_narrow) {
            return Scope::Whole;
        }
        let centre = if cfg.blocks().contains(&around) { around } else { cfg.blocks()[0] };
        let shown = neighbourhood(cfg, centre);
        let is_surrounded = |&block: &BlockId| nearest(cfg, block).all(|it| shown.contains(&it));
        let surrounded = shown.iter().copied().filter(is_surrounded).chain([around]).collect();
        Scope::Part { shown, surrounded }
    }

    pub fn is_partial(&self) -> bool {
        matches!(self, Scope::Part { .. })
    }

    pub fn shows(&self, block: BlockId) -> bool {
        match self {
            Scope::Whole => true,
            Scope::Part { shown, .. } => shown.contains(&block),
        }
    }

    pub fn surrounds(&self, block: BlockId) -> bool {
        match self {
            Scope::Whole => true,
            Scope::Part { surrounded, .. } => surrounded.contains(&block),
        }
    }
}

pub fn distinct(blocks: &[BlockId]) -> impl Iterator<Item = BlockId> {
    let mut seen = FxHashSet::default();
    blocks.iter().copied().filter(move |&block| seen.insert(block))
}

fn nearest(cfg: &Cfg, block: BlockId) -> impl Iterator<Item = BlockId> {
    distinct(cfg.successors(block)).take(FAN).chain(distinct(cfg.predecessors(block)).take(FAN))
}

/// Breadth first, along edges and against them.
fn neighbourhood(cfg: &Cfg, centre: BlockId) -> IndexSet<BlockId> {
    let mut shown: IndexSet<_> = [centre].into_iter().chain(nearest(cfg, centre)).collect();
    let mut next = 1;
    while shown.len() < NEIGHBOURHOOD
        && let Some(&block) = shown.get_index(next)
    {
        for side in [cfg.successors(block), cfg.predecessors(block)] {
            if distinct(side).nth(HUB).is_none() {
                shown.extend(side);
            }
        }
        next += 1;
    }
    shown.truncate(NEIGHBOURHOOD);
    shown
}
