//! The path of a pass's search through the blocks, for the CFG to light up.

use rustc_hash::FxHashMap;

use crate::analysis::Cfg;
use crate::body::BlockId;
use crate::walk::{Item, Move, MoveKind};

/// The blocks and edges that a search has covered during one visit.
#[derive(Default)]
pub struct SearchPath {
    /// Every block that it entered.
    pub blocks: Vec<BlockId>,
    /// The edges by which it came to the latest of them, each as control flows.
    pub edges: Vec<(BlockId, BlockId)>,
}

impl SearchPath {
    pub fn new(visit: &[Move], cfg: &Cfg) -> Self {
        let (mut path, mut came_from) = (SearchPath::default(), FxHashMap::default());
        for it in visit {
            if let (MoveKind::Enter(from), Some(Item::Block(block))) = (it.kind, it.item) {
                path.blocks.push(block);
                came_from.insert(block, from);
            }
        }
        let mut latest = path.blocks.last().copied();
        while let Some(block) = latest {
            latest = came_from.remove(&block).flatten();
            path.edges.extend(latest.map(|from| (from, block)));
        }
        // A move does not say whether its search runs with the edges or against them.
        if path.edges.iter().all(|&(from, to)| cfg.predecessors(from).contains(&to)) {
            path.edges.iter_mut().for_each(|(from, to)| std::mem::swap(from, to));
        }
        path
    }
}
