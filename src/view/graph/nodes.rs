//! The blocks that are drawn: their labels, their edges and the layer that each stands in.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;
use unicode_width::UnicodeWidthChar;

use super::scope::{Scope, distinct};
use crate::analysis::{Cfg, LoopId, Loops};
use crate::body::BlockId;

/// The most columns that a name may take.
const LONGEST_NAME: usize = 14;

/// Nodes are named by their place in a list in which every forward edge goes to a later one.
#[derive(Clone)]
pub struct Node {
    pub block: BlockId,
    /// One for each column.
    pub label: Vec<char>,
    /// Such as `+12`, for the predecessors that are not drawn. Empty when all are.
    pub top_mark: String,
    /// The same for successors.
    pub bottom_mark: String,
    /// From left to right.
    pub forward: Vec<usize>,
    pub back: Vec<usize>,
    /// The sources of forward edges.
    pub parents: Vec<usize>,
    pub layer: usize,
}

impl Node {
    pub fn width(&self) -> usize {
        let ports = 2 * (self.forward.len() + self.back.len());
        let inside = (self.label.len() + 2).max(3 + self.top_mark.len());
        inside.max(ports + self.bottom_mark.len()) + 2
    }

    /// The columns where an edge may arrive, when the box starts at `x`.
    pub fn top_side(&self, x: usize) -> RangeInclusive<usize> {
        x + 1..=x + self.width() - 2 - self.top_mark.len()
    }

    /// The columns where an edge may leave.
    pub fn bottom_side(&self, x: usize) -> RangeInclusive<usize> {
        x + 1..=x + self.width() - 2 - self.bottom_mark.len()
    }
}

pub fn build(
    cfg: &Cfg,
    loops: &Loops,
    scope: &Scope,
    name: &dyn Fn(BlockId) -> String,
) -> Vec<Node> {
    // Unreachable blocks come first, so their edges into the rest run forwards.
    let mut order = cfg.reverse_postorder_from(cfg.blocks());
    order.retain(|&block| scope.shows(block));
    let index: FxHashMap<BlockId, usize> = order.iter().copied().zip(0..).collect();
    let mark = |side| match distinct(side).filter(|block| !index.contains_key(block)).count() {
        0 => String::new(),
        hidden => format!("+{hidden}"),
    };
    let drawn = |side| distinct(side).filter_map(|block| index.get(&block).copied());
    let node = |(this, &block): (usize, &BlockId)| {
        let (mut forward, back): (Vec<_>, _) =
            drawn(cfg.successors(block)).partition(|&to| to > this);
        // A loop's lane is on its right, so an exit on the left crosses no back edge.
        forward.sort_by_key(|&to| loop_left(loops, block, order[to]).is_none());
        Node {
            block,
            label: label(&name(block)),
            top_mark: mark(cfg.predecessors(block)),
            bottom_mark: mark(cfg.successors(block)),
            forward,
            back,
            parents: drawn(cfg.predecessors(block)).filter(|&from| from < this).collect(),
            layer: 0,
        }
    };
    let mut nodes: Vec<Node> = order.iter().enumerate().map(node).collect();
    assign_layers(&mut nodes, loops);
    lower_roots(&mut nodes, cfg.entry());
    nodes
}

/// The outermost loop that an edge leaves.
fn loop_left(loops: &Loops, from: BlockId, to: BlockId) -> Option<LoopId> {
    loops.around(from).take_while(|&id| !loops.contains(id, to)).last()
}

/// Each node goes below its parents and the loops that they leave, and not above its headers.
fn assign_layers(nodes: &mut [Node], loops: &Loops) {
    let mut loop_bottom: FxHashMap<LoopId, usize> = FxHashMap::default();
    // An exit may come before part of its loop in the list, so one round is not always enough.
    for _ in 0..nodes.len() {
        let mut settled = true;
        for this in 0..nodes.len() {
            let node = &nodes[this];
            let below = node.parents.iter().map(|&from| {
                let left = loop_left(loops, nodes[from].block, node.block);
                1 + left.and_then(|id| loop_bottom.get(&id).copied()).unwrap_or(nodes[from].layer)
            });
            let headers = node.back.iter().map(|&header| nodes[header].layer);
            let layer = below.chain(headers).max().unwrap_or(0);
            for id in loops.around(node.block) {
                let bottom = loop_bottom.entry(id).or_default();
                *bottom = layer.max(*bottom);
            }
            settled &= layer == node.layer;
            nodes[this].layer = layer;
        }
        if settled {
            break;
        }
    }
}

/// Moves a node that nothing drawn leads to down beside the code that it joins.
fn lower_roots(nodes: &mut [Node], entry: Option<BlockId>) {
    for this in 0..nodes.len() {
        let is_header = nodes.iter().any(|node| node.back.contains(&this));
        let node = &nodes[this];
        if node.parents.is_empty() && !is_header && Some(node.block) != entry {
            let above = node.forward.iter().map(|&to| nodes[to].layer - 1).min();
            nodes[this].layer = above.unwrap_or(node.layer);
        }
    }
}

/// A long name loses its middle, because compilers tell blocks apart by a number at the end.
fn label(name: &str) -> Vec<char> {
    let printable = name.chars().map(|c| if c.is_control() { '\u{fffd}' } else { c });
    let mut glyphs: Vec<char> = printable.filter(|&c| matches!(columns(c), 1 | 2)).collect();
    if glyphs.iter().copied().map(columns).sum::<usize>() > LONGEST_NAME {
        let head = fitting(glyphs.iter(), LONGEST_NAME / 2);
        let tail = fitting(glyphs.iter().rev(), (LONGEST_NAME - 1) / 2);
        glyphs.splice(head..glyphs.len() - tail, ['…']);
    }
    glyphs.into_iter().flat_map(|c| [c, ' '].into_iter().take(columns(c))).collect()
}

fn columns(glyph: char) -> usize {
    glyph.width().unwrap_or(0)
}

/// How many of `glyphs` fit in `room` columns.
fn fitting<'a>(glyphs: impl Iterator<Item = &'a char>, room: usize) -> usize {
    let left = glyphs.scan(room, |room, &c| room.checked_sub(columns(c)).inspect(|&it| *room = it));
    left.count()
}
