//! The interference graph.

use std::collections::BTreeSet;

use super::live_ranges::LiveRanges;
use crate::analysis::{Cfg, Dominators, Loops};
use crate::body::{InstId, Var};
use crate::mir::{Function, GENERATED_ARCH, register_name};
use crate::passes::codegen::instructions::{
    as_copy, inputs, is_call, physical, physical_number, written,
};

/// An access in a loop is taken to run this many times as often as one outside it.
const LOOP_WEIGHT: u64 = 10;

/// A set of the machine's registers, with bit N for `xN`.
pub type Mask = u32;

/// One virtual register.
#[derive(Clone)]
pub struct Node {
    pub register: Var,
    pub neighbours: BTreeSet<usize>,
    /// The registers of the palette that are in use, or that a call destroys, while it is live.
    pub forbidden: Mask,
    /// The instructions that read or write it.
    pub mentions: Vec<InstId>,
    /// The loads and stores that a spill would add, each weighted by its depth in loops.
    pub spill_cost: u64,
    /// How many instructions it is live after.
    pub length: usize,
    /// Whether it has become part of another node.
    pub is_merged: bool,
}

/// Two nodes are neighbours if one is written while the other is live.
pub struct Graph {
    /// In the order of [`LiveRanges::registers`].
    pub nodes: Vec<Node>,
    /// The copies between virtual registers, those that run most often first.
    pub copies: Vec<InstId>,
}

fn mask_of(registers: impl Iterator<Item = Var>) -> Mask {
    registers.filter_map(physical_number).fold(0, |mask, number| mask | 1 << number)
}

impl Graph {
    pub fn build(f: &Function, ranges: &LiveRanges, palette: &[u32]) -> Graph {
        let colours = || palette.iter().map(|&it| physical(it));
        let destroyed =
            mask_of(colours().filter(|&it| !GENERATED_ARCH.call_preserves(register_name(it))));
        let (palette, cfg) = (mask_of(colours()), Cfg::of(f));
        let loops = Loops::of(&cfg, &Dominators::of(&cfg));
        let (mut nodes, mut copies) =
            (Vec::from_iter(ranges.registers.iter().map(Node::new)), Vec::new());
        let index = |var: Var| ranges.registers.get_index_of(&var);
        for block in f.blocks() {
            let weight = LOOP_WEIGHT.saturating_pow(loops.depth(block));
            // The machine's own registers carry arguments and results, and never leave their block.
            let mut in_use: Mask = 0;
            ranges.walk_back(f, block, |id, live| {
                let inst = &f[id];
                // A copy leaves its two registers with one value, which they may as well share.
                let source = as_copy(inst).map(|it| it.1);
                let clobbered = mask_of(written(inst)) | if is_call(inst) { destroyed } else { 0 };
                for other in live.ones() {
                    nodes[other].length += 1;
                    if Some(nodes[other].register) == source {
                        continue;
                    }
                    nodes[other].forbidden |= clobbered & palette;
                    for own in written(inst).filter_map(index).filter(|&own| own != other) {
                        nodes[own].neighbours.insert(other);
                        nodes[other].neighbours.insert(own);
                    }
                }
                for own in written(inst).filter_map(index) {
                    nodes[own].forbidden |= in_use & !mask_of(source.into_iter()) & palette;
                }
                in_use = in_use & !clobbered | mask_of(inputs(inst));
                for node in written(inst).chain(inputs(inst)).filter_map(index) {
                    nodes[node].mentions.push(id);
                    nodes[node].spill_cost = nodes[node].spill_cost.saturating_add(weight);
                }
                if as_copy(inst).is_some_and(|(to, from)| index(to).and(index(from)).is_some()) {
                    copies.push((weight, id));
                }
            });
        }
        copies.sort_by_key(|&(weight, id)| (std::cmp::Reverse(weight), id));
        Graph { nodes, copies: copies.into_iter().map(|it| it.1).collect() }
    }

    pub fn edge_count(&self) -> usize {
        self.nodes.iter().map(|it| it.neighbours.len()).sum::<usize>() / 2
    }

    /// Makes `gone` a part of `kept`.
    pub fn merge(&mut self, kept: usize, gone: usize) {
        let empty = Node { is_merged: true, ..Node::new(&self.nodes[gone].register) };
        let old = std::mem::replace(&mut self.nodes[gone], empty);
        for &neighbour in &old.neighbours {
            self.nodes[neighbour].neighbours.remove(&gone);
            self.nodes[neighbour].neighbours.insert(kept);
        }
        let node = &mut self.nodes[kept];
        node.neighbours.extend(old.neighbours);
        node.mentions.extend(old.mentions);
        node.forbidden |= old.forbidden;
        node.spill_cost = node.spill_cost.saturating_add(old.spill_cost);
        node.length += old.length;
    }
}

impl Node {
    fn new(&register: &Var) -> Node {
        let (neighbours, mentions) = Default::default();
        Node {
            register,
            neighbours,
            forbidden: 0,
            mentions,
            spill_cost: 0,
            length: 0,
            is_merged: false,
        }
    }

    pub fn name(&self) -> &'static str {
        register_name(self.register)
    }

    /// How many colours its neighbours and the machine's own uses could take from it.
    pub fn degree(&self) -> usize {
        self.neighbours.len() + self.forbidden.count_ones() as usize
    }

    /// The instructions that still mention it, each once.
    pub fn instructions(&self, f: &Function) -> BTreeSet<InstId> {
        self.mentions.iter().copied().filter(|&id| f.block_of(id).is_some()).collect()
    }

    /// The instruction that a step about it points to.
    pub fn definition(&self, f: &Function) -> Option<InstId> {
        self.instructions(f).into_iter().find(|&id| written(&f[id]).any(|it| it == self.register))
    }
}
