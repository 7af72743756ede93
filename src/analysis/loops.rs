//! Natural loops and how they nest. A cycle with several ways in is not one.

use std::iter::successors;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use super::{Cfg, Dominators};
use crate::body::BlockId;

/// One loop of a function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LoopId(u32);
entity_impl!(LoopId, "loop");

#[derive(Clone)]
struct Loop {
    header: BlockId,
    parent: Option<LoopId>,
}

/// The loop nest of a function.
#[derive(Clone, Default)]
pub struct Loops {
    loops: PrimaryMap<LoopId, Loop>,
    innermost: SecondaryMap<BlockId, Option<LoopId>>,
}

impl Loops {
    pub fn of(cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut found = Loops::default();
        let reachable_predecessors = |block| {
            cfg.predecessors(block).iter().copied().filter(|&from| dominators.is_reachable(from))
        };
        // Inner loops come first, so an outer one meets them whole and steps over them.
        for header in dominators.preorder().into_iter().rev() {
            let latches = reachable_predecessors(header);
            let mut stack: Vec<_> = latches.filter(|&b| dominators.dominates(header, b)).collect();
            if stack.is_empty() {
                continue;
            }
            let this = found.loops.push(Loop { header, parent: None });
            found.innermost[header] = Some(this);
            while let Some(block) = stack.pop() {
                match found.around(block).last() {
                    None => {
                        found.innermost[block] = Some(this);
                        stack.extend(reachable_predecessors(block));
                    }
                    Some(inner) if inner != this => {
                        found.loops[inner].parent = Some(this);
                        stack.extend(reachable_predecessors(found.header(inner)));
                    }
                    Some(_) => {}
                }
            }
        }
        found
    }

    pub fn header(&self, id: LoopId) -> BlockId {
        self.loops[id].header
    }

    /// The loops that hold `block`, innermost first.
    pub fn around(&self, block: BlockId) -> impl Iterator<Item = LoopId> + '_ {
        successors(self.innermost[block], |&id| self.loops[id].parent)
    }

    pub fn contains(&self, id: LoopId, block: BlockId) -> bool {
        self.around(block).any(|other| other == id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::cfg::random_cfg;

    /// The header, and what reaches one of its latches without passing it.
    fn naive_loop(cfg: &Cfg, dominators: &Dominators, header: BlockId) -> Vec<BlockId> {
        let below = |&&b: &&BlockId| dominators.is_reachable(b) && dominators.dominates(header, b);
        let mut stack: Vec<_> = cfg.predecessors(header).iter().filter(below).copied().collect();
        let mut members = if stack.is_empty() { vec![] } else { vec![header] };
        while let Some(block) = stack.pop() {
            if !members.contains(&block) {
                members.push(block);
                stack.extend(cfg.predecessors(block).iter().filter(below));
            }
        }
        members.sort();
        members
    }

    #[test]
    fn loops_equal_the_naive_ones() {
        for seed in 0..500 {
            let cfg = random_cfg(&mut fastrand::Rng::with_seed(seed), 12);
            let dominators = Dominators::of(&cfg);
            let loops = Loops::of(&cfg, &dominators);
            for &header in cfg.blocks() {
                let inside = |&b: &BlockId| loops.around(b).any(|id| loops.header(id) == header);
                let members: Vec<_> = cfg.blocks().iter().copied().filter(inside).collect();
                assert_eq!(members, naive_loop(&cfg, &dominators, header), "seed {seed}");
            }
        }
    }
}
