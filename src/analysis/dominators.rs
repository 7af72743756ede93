//! Dominators, post-dominators and their frontiers.
//!
//! The algorithm is Semi-NCA. The simpler iterative one is quadratic on functions with many early
//! exits, which generated code has.

use std::iter::successors;

use cranelift_entity::{EntitySet, SecondaryMap};

use super::Cfg;
use crate::body::{BlockId, Body, InstId, Language};

/// A forest over the blocks. Dominators have one root, the entry, and leave out what it cannot
/// reach. Post-dominators have a root for each exit and for each block that leads to several.
#[derive(Clone)]
pub struct Dominators {
    direction: Direction,
    roots: Vec<BlockId>,
    nodes: SecondaryMap<BlockId, Node>,
}

#[derive(Clone, Default)]
struct Node {
    parent: Option<BlockId>,
    children: Vec<BlockId>,
    /// The preorder numbers of the subtree, counted from 1. Empty for a block outside the tree.
    subtree: std::ops::Range<u32>,
}

#[derive(Clone, Copy)]
enum Direction {
    Forward,
    Backward,
}

impl Direction {
    fn onward(self, cfg: &Cfg, block: BlockId) -> &[BlockId] {
        match self {
            Direction::Forward => cfg.successors(block),
            Direction::Backward => cfg.predecessors(block),
        }
    }

    fn back(self, cfg: &Cfg, block: BlockId) -> &[BlockId] {
        match self {
            Direction::Forward => cfg.predecessors(block),
            Direction::Backward => cfg.successors(block),
        }
    }
}

impl Dominators {
    pub fn of(cfg: &Cfg) -> Self {
        let mut search = Search::new(cfg, Direction::Forward);
        cfg.entry().into_iter().for_each(|entry| search.start_at(entry));
        search.finish()
    }

    pub fn post(cfg: &Cfg) -> Self {
        let mut search = Search::new(cfg, Direction::Backward);
        let exits = cfg.blocks().iter().filter(|&&block| cfg.successors(block).is_empty());
        // An endless loop reaches no exit, so its last block stands in for one.
        exits.chain(cfg.blocks().iter().rev()).for_each(|&block| search.start_at(block));
        search.finish()
    }

    pub fn immediate(&self, block: BlockId) -> Option<BlockId> {
        self.nodes[block].parent
    }

    /// The blocks that `block` immediately dominates, in layout order.
    pub fn children(&self, block: BlockId) -> &[BlockId] {
        &self.nodes[block].children
    }

    /// `block`, then each block that dominates it, nearest first.
    pub fn chain(&self, block: BlockId) -> impl Iterator<Item = BlockId> + '_ {
        successors(Some(block), |&block| self.immediate(block))
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        !self.nodes[block].subtree.is_empty()
    }

    /// A block dominates itself. As in LLVM, every block dominates an unreachable one.
    pub fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        !self.is_reachable(b) || self.nodes[a].subtree.contains(&self.nodes[b].subtree.start)
    }

    /// Whether `a` has run on every path to `b`.
    pub fn precedes<L: Language>(&self, body: &Body<L>, a: InstId, b: InstId) -> bool {
        match (body.block_of(a), body.block_of(b)) {
            (Some(x), Some(y)) if x == y => body.is_above(a, b),
            (Some(x), Some(y)) => self.dominates(x, y),
            _ => false,
        }
    }

    /// Every block of the forest, each before its children.
    pub fn preorder(&self) -> Vec<BlockId> {
        let mut order = Vec::new();
        let mut stack: Vec<BlockId> = self.roots.iter().rev().copied().collect();
        while let Some(block) = stack.pop() {
            order.push(block);
            stack.extend(self.children(block).iter().rev());
        }
        order
    }

    /// For each block, the blocks where its dominance ends, in layout order.
    pub fn frontiers(&self, cfg: &Cfg) -> SecondaryMap<BlockId, Vec<BlockId>> {
        let mut frontiers: SecondaryMap<BlockId, Vec<BlockId>> = SecondaryMap::new();
        for &join in cfg.blocks().iter().filter(|&&block| self.is_reachable(block)) {
            let arrivals = self.direction.back(cfg, join).iter();
            for &from in arrivals.filter(|&&from| self.is_reachable(from)) {
                for block in self.chain(from) {
                    if Some(block) == self.immediate(join) || frontiers[block].last() == Some(&join)
                    {
                        break;
                    }
                    frontiers[block].push(join);
                }
            }
        }
        frontiers
    }
}

/// A depth-first numbering. Number 0 is a virtual root above every starting block.
struct Search<'a> {
    cfg: &'a Cfg,
    direction: Direction,
    number: SecondaryMap<BlockId, usize>,
    starts: EntitySet<BlockId>,
    /// The block with number `n` is at `n - 1`.
    blocks: Vec<BlockId>,
    parent: Vec<usize>,
}

impl<'a> Search<'a> {
    fn new(cfg: &'a Cfg, direction: Direction) -> Self {
        let (number, starts) = Default::default();
        Search { cfg, direction, number, starts, blocks: Vec::new(), parent: vec![0] }
    }

    fn start_at(&mut self, start: BlockId) {
        if self.number[start] != 0 {
            return;
        }
        self.starts.insert(start);
        let mut stack = vec![(start, 0)];
        while let Some((block, parent)) = stack.pop() {
            if self.number[block] == 0 {
                let number = self.parent.len();
                self.number[block] = number;
                self.blocks.push(block);
                self.parent.push(parent);
                let onward = self.direction.onward(self.cfg, block);
                stack.extend(onward.iter().rev().map(|&next| (next, number)));
            }
        }
    }

    /// For each number, the lowest number with a path to it through higher numbers only.
    fn semidominators(&self) -> Vec<usize> {
        let mut semi: Vec<usize> = (0..self.parent.len()).collect();
        // `lowest[v]` is the least semidominator on the tree path from `v` up to `ancestor[v]`.
        let (mut lowest, mut ancestor) = (semi.clone(), self.parent.clone());
        let mut path = Vec::new();
        for w in (1..semi.len()).rev() {
            let block = self.blocks[w - 1];
            semi[w] = if self.starts.contains(block) { 0 } else { self.parent[w] };
            let arrivals = self.direction.back(self.cfg, block).iter();
            for v in arrivals.map(|&from| self.number[from]).filter(|&v| v != 0) {
                path.extend(successors(Some(v), |&u| Some(ancestor[u])).take_while(|&u| u > w));
                path.pop();
                while let Some(u) = path.pop() {
                    lowest[u] = lowest[u].min(lowest[ancestor[u]]);
                    ancestor[u] = ancestor[ancestor[u]];
                }
                semi[w] = semi[w].min(lowest[v]);
            }
            lowest[w] = semi[w];
        }
        semi
    }

    fn finish(self) -> Dominators {
        let semi = self.semidominators();
        let mut idom = self.parent.clone();
        for w in 1..idom.len() {
            while idom[w] > semi[w] {
                idom[w] = idom[idom[w]];
            }
        }
        let mut tree =
            Dominators { direction: self.direction, roots: Vec::new(), nodes: SecondaryMap::new() };
        for &block in self.cfg.blocks().iter().filter(|&&block| self.number[block] != 0) {
            let parent = idom[self.number[block]].checked_sub(1).map(|at| self.blocks[at]);
            tree.nodes[block].parent = parent;
            match parent {
                Some(parent) => tree.nodes[parent].children.push(block),
                None => tree.roots.push(block),
            }
        }
        for (index, block) in tree.preorder().into_iter().enumerate().rev() {
            let start = index as u32 + 1;
            let last = tree.children(block).last();
            let end = last.map_or(start + 1, |&child| tree.nodes[child].subtree.end);
            tree.nodes[block].subtree = start..end;
        }
        tree
    }
}

#[cfg(test)]
mod tests {
    use petgraph::algo::dominators::simple_fast;
    use petgraph::graph::{DiGraph, NodeIndex};

    use super::*;
    use crate::analysis::cfg::random_cfg;

    fn random_cfgs() -> impl Iterator<Item = Cfg> {
        (0..500).map(|seed| random_cfg(&mut fastrand::Rng::with_seed(seed), 2 + seed as u32 % 30))
    }

    fn node(block: BlockId) -> NodeIndex {
        NodeIndex::new(block.as_u32() as usize)
    }

    fn petgraph_of(cfg: &Cfg, direction: Direction) -> DiGraph<(), ()> {
        let mut graph = DiGraph::new();
        cfg.blocks().iter().for_each(|_| _ = graph.add_node(()));
        for &from in cfg.blocks() {
            for &to in direction.onward(cfg, from) {
                graph.add_edge(node(from), node(to), ());
            }
        }
        graph
    }

    #[test]
    fn dominators_equal_petgraphs() {
        for cfg in random_cfgs() {
            let ours = Dominators::of(&cfg);
            let theirs = simple_fast(&petgraph_of(&cfg, Direction::Forward), NodeIndex::new(0));
            for &b in cfg.blocks() {
                assert_eq!(ours.immediate(b).map(node), theirs.immediate_dominator(node(b)));
                for &a in cfg.blocks() {
                    let above = theirs.dominators(node(b));
                    let expected = above.is_none_or(|mut above| above.any(|it| it == node(a)));
                    assert_eq!(ours.dominates(a, b), expected);
                }
            }
        }
    }

    #[test]
    fn post_dominators_equal_petgraphs_where_every_block_reaches_an_exit() {
        let mut compared = 0;
        for cfg in random_cfgs() {
            let mut graph = petgraph_of(&cfg, Direction::Backward);
            let exit = graph.add_node(());
            for &block in cfg.blocks().iter().filter(|&&block| cfg.successors(block).is_empty()) {
                graph.add_edge(exit, node(block), ());
            }
            let (ours, theirs) = (Dominators::post(&cfg), simple_fast(&graph, exit));
            assert_eq!(ours.preorder().len(), cfg.blocks().len());
            let parents = cfg.blocks().iter().map(|&block| theirs.immediate_dominator(node(block)));
            if let Some(parents) = parents.collect::<Option<Vec<_>>>() {
                let ours = cfg.blocks().iter().map(|&b| ours.immediate(b).map_or(exit, node));
                assert_eq!(ours.collect::<Vec<_>>(), parents);
                compared += 1;
            }
        }
        assert!(compared > 100);
    }

    #[test]
    fn frontiers_follow_their_definition() {
        for cfg in random_cfgs() {
            let tree = Dominators::of(&cfg);
            let frontiers = tree.frontiers(&cfg);
            for &a in cfg.blocks() {
                let ends_at = |&join: &BlockId| {
                    let mut arrivals = cfg.predecessors(join).iter();
                    arrivals.any(|&from| tree.is_reachable(from) && tree.dominates(a, from))
                        && (a == join || !tree.dominates(a, join))
                };
                let expected: Vec<_> = cfg.blocks().iter().copied().filter(ends_at).collect();
                assert_eq!(frontiers[a], expected);
            }
        }
    }
}
