//! The control-flow graph.

use std::collections::VecDeque;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};

use super::{components, is_cycle};
use crate::body::{BlockId, Code, Successors};

/// A function's blocks, with the edges between them in both directions.
#[derive(Clone, Default, PartialEq, Debug)]
pub struct Cfg {
    blocks: Vec<BlockId>,
    successors: SecondaryMap<BlockId, Successors>,
    predecessors: SecondaryMap<BlockId, Successors>,
}

impl Cfg {
    pub fn of(code: &(impl Code + ?Sized)) -> Self {
        Cfg::new(code.block_list(), |block| code.successors(block))
    }

    /// The graph over `blocks`, of which the first is the entry.
    pub fn new(blocks: Vec<BlockId>, mut successors: impl FnMut(BlockId) -> Successors) -> Self {
        let mut cfg = Cfg::default();
        for &block in &blocks {
            let targets = successors(block);
            targets.iter().for_each(|&target| cfg.predecessors[target].push(block));
            cfg.successors[block] = targets;
        }
        Cfg { blocks, ..cfg }
    }

    /// The blocks in layout order.
    pub fn blocks(&self) -> &[BlockId] {
        &self.blocks
    }

    pub fn entry(&self) -> Option<BlockId> {
        self.blocks.first().copied()
    }

    /// The successors of `block`, one for each edge, in branch order.
    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        &self.successors[block]
    }

    /// The predecessors of `block`, one for each edge, in layout order.
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.predecessors[block]
    }

    /// The reachable blocks, each before its successors except along back edges.
    pub fn reverse_postorder(&self) -> Vec<BlockId> {
        self.reverse_postorder_from(self.entry().as_slice())
    }

    /// The reverse postorder of the blocks that `roots` reach. Blocks that only a later root
    /// reaches come earlier.
    pub fn reverse_postorder_from(&self, roots: &[BlockId]) -> Vec<BlockId> {
        let mut order = Vec::with_capacity(self.blocks.len());
        let mut seen = EntitySet::new();
        let mut path = vec![(None, roots.iter())];
        while let Some((block, rest)) = path.last_mut() {
            match rest.find(|&&next| seen.insert(next)) {
                Some(&next) => path.push((Some(next), self.successors(next).iter())),
                None => {
                    order.extend(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// How many edges the shortest path from each block to an exit has. An endless loop has no path.
    pub fn distances_to_exit(&self) -> SecondaryMap<BlockId, Option<u32>> {
        let exits = self.blocks.iter().filter(|&&block| self.successors(block).is_empty());
        let mut queue: VecDeque<_> = exits.map(|&block| (block, 0)).collect();
        let mut distances = SecondaryMap::<_, Option<u32>>::new();
        while let Some((block, distance)) = queue.pop_front() {
            if distances[block].is_none() {
                distances[block] = Some(distance);
                queue.extend(self.predecessors(block).iter().map(|&from| (from, distance + 1)));
            }
        }
        distances
    }

    /// The blocks that control can come back to, whether or not their cycle is a natural loop.
    pub fn blocks_in_cycles(&self) -> EntitySet<BlockId> {
        let mut edges = vec![Vec::new(); self.blocks.iter().max().map_or(0, |it| it.index() + 1)];
        for &block in &self.blocks {
            edges[block.index()] = self.successors(block).iter().map(|it| it.index()).collect();
        }
        let cycles = components(&edges).into_iter().filter(|it| is_cycle(it, &edges));
        let mut blocks = EntitySet::new();
        blocks.extend(cycles.flatten().map(BlockId::new));
        blocks
    }
}

/// A graph of `size` blocks with random edges, which is often irreducible.
#[cfg(test)]
pub fn random_cfg(random: &mut fastrand::Rng, size: u32) -> Cfg {
    Cfg::new((0..size).map(BlockId::from_u32).collect(), |_| {
        (0..random.usize(0..4)).map(|_| BlockId::from_u32(random.u32(1..size))).collect()
    })
}
