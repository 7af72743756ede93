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
    /// 1 for an outermost loop.
    depth: u32,
    /// Its number in a preorder of the nest. The loops that it holds have the numbers after it.
    number: u32,
    /// How many loops it holds, with itself.
    size: u32,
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
        // For each loop, some loop that holds it, or itself: a union-find forest.
        let mut outer: PrimaryMap<LoopId, LoopId> = PrimaryMap::new();
        // Inner loops come first, so an outer one meets them whole and steps over them.
        for header in dominators.preorder().into_iter().rev() {
            let latches = reachable_predecessors(header);
            let mut stack: Vec<_> = latches.filter(|&b| dominators.dominates(header, b)).collect();
            if stack.is_empty() {
                continue;
            }
            let this =
                found.loops.push(Loop { header, parent: None, depth: 1, number: 0, size: 1 });
            outer.push(this);
            found.innermost[header] = Some(this);
            while let Some(block) = stack.pop() {
                match found.innermost[block].map(|it| outermost(&mut outer, it)) {
                    None => {
                        found.innermost[block] = Some(this);
                        stack.extend(reachable_predecessors(block));
                    }
                    Some(inner) if inner != this => {
                        found.loops[inner].parent = Some(this);
                        found.loops[this].size += found.loops[inner].size;
                        outer[inner] = this;
                        stack.extend(reachable_predecessors(found.header(inner)));
                    }
                    Some(_) => {}
                }
            }
        }
        found.number_loops();
        found
    }

    /// A loop is found after those that it holds, so going backwards meets each parent first.
    fn number_loops(&mut self) {
        let (mut next_outermost, mut next_within) = (0, SecondaryMap::<LoopId, u32>::new());
        for id in self.loops.keys().rev() {
            let parent = self.loops[id].parent;
            let next = parent.map_or(&mut next_outermost, |it| &mut next_within[it]);
            let number = *next;
            *next += self.loops[id].size;
            next_within[id] = number + 1;
            self.loops[id].number = number;
            self.loops[id].depth = parent.map_or(1, |it| self.loops[it].depth + 1);
        }
    }

    /// How many loops hold `block`.
    pub fn depth(&self, block: BlockId) -> u32 {
        self.innermost[block].map_or(0, |id| self.loops[id].depth)
    }

    pub fn header(&self, id: LoopId) -> BlockId {
        self.loops[id].header
    }

    /// The loops that hold `block`, innermost first.
    pub fn around(&self, block: BlockId) -> impl Iterator<Item = LoopId> + '_ {
        successors(self.innermost[block], |&id| self.loops[id].parent)
    }

    pub fn contains(&self, id: LoopId, block: BlockId) -> bool {
        let Loop { number, size, .. } = self.loops[id];
        self.innermost[block]
            .is_some_and(|it| (number..number + size).contains(&self.loops[it].number))
    }
}

/// The root of `id` in a union-find forest, whose paths this halves on the way.
fn outermost(outer: &mut PrimaryMap<LoopId, LoopId>, mut id: LoopId) -> LoopId {
    while outer[id] != id {
        outer[id] = outer[outer[id]];
        id = outer[id];
    }
    id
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
                assert_eq!(loops.depth(header) as usize, loops.around(header).count());
                for id in loops.loops.keys() {
                    assert_eq!(loops.contains(id, header), loops.around(header).any(|it| it == id));
                }
            }
        }
    }
}
