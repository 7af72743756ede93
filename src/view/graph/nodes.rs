//! The blocks that are drawn: their labels, their edges and the layer that each stands in.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;
use unicode_width::UnicodeWidthChar;

use super::Contents;
use super::scope::{Scope, distinct};
use crate::analysis::{Cfg, LoopId, Loops};
use crate::body::BlockId;
use crate::view::Text;

/// The most columns that a name may take.
const LONGEST_NAME: usize = 14;
/// The most columns that the label of an edge may take.
const LONGEST_EDGE_LABEL: usize = 9;

/// Nodes are named by their place in a list in which every forward edge goes to a later one.
#[derive(Clone)]
pub struct Node {
    pub block: BlockId,
    /// The glyphs of the name, one for each column.
    pub label: Vec<char>,
    pub body: Vec<Text>,
    /// By the node that the edge leads to. None is empty.
    pub edge_labels: FxHashMap<usize, String>,
    /// Such as `+12`, for the predecessors that are not drawn. Empty when all are.
    pub top_mark: String,
    /// The count of the successors that are not drawn, in the same form.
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
        let rooms = self
            .forward
            .iter()
            .chain(&self.back)
            .map(|&to| self.edge_label(to).chars().count().max(1));
        let spare = self.longest_edge_label().saturating_sub(rooms.clone().min().unwrap_or(0));
        let ports = rooms.map(|it| it + 1).sum::<usize>() + spare;
        let widest = self.body.iter().map(Text::width).fold(self.label.len(), usize::max);
        let inside = (widest + 2).max(3 + self.top_mark.len());
        inside.max(ports + self.bottom_mark.len()) + 2
    }

    pub fn height(&self) -> usize {
        3 + self.body.len()
    }

    pub fn edge_label(&self, to: usize) -> &str {
        self.edge_labels.get(&to).map_or("", |it| it)
    }

    fn longest_edge_label(&self) -> usize {
        self.edge_labels.values().map(|it| it.chars().count()).max().unwrap_or(0)
    }

    /// The columns where an edge may arrive, when the box starts at `x`.
    pub fn top_side(&self, x: usize) -> RangeInclusive<usize> {
        x + 1..=x + self.width() - 2 - self.top_mark.len()
    }

    /// The columns where an edge may leave.
    pub fn bottom_side(&self, x: usize) -> RangeInclusive<usize> {
        x + 1..=x + self.width() - 2 - self.bottom_mark.len() - self.longest_edge_label()
    }
}

pub fn build(
    cfg: &Cfg,
    loops: &Loops,
    scope: &Scope,
    contents: &dyn Fn(BlockId) -> Contents,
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
        let Contents { name, edge_labels, body } = contents(block);
        let mut joined = FxHashMap::<usize, Vec<String>>::default();
        for (to, text) in
            cfg.successors(block).iter().zip(edge_labels).filter(|it| !it.1.is_empty())
        {
            if let Some(&to) = index.get(to) {
                joined.entry(to).or_default().push(text);
            }
        }
        Node {
            block,
            label: label(&name, if body.is_empty() { LONGEST_NAME } else { 2 * LONGEST_NAME }),
            body,
            edge_labels: joined.into_iter().map(|(to, all)| (to, edge_label(&all))).collect(),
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

/// Such as `1,2` or `10,11,12…`.
fn edge_label(labels: &[String]) -> String {
    let joined = labels.join(",");
    let printable = joined.chars().map(|it| if it.is_ascii_graphic() { it } else { '?' });
    match joined.chars().count() {
        0..=LONGEST_EDGE_LABEL => printable.collect(),
        _ => printable.take(LONGEST_EDGE_LABEL - 1).chain(['…']).collect(),
    }
}

/// A long name loses its middle, because compilers tell blocks apart by a number at the end.
fn label(name: &str, longest: usize) -> Vec<char> {
    let printable = name.chars().map(|c| if c.is_control() { '\u{fffd}' } else { c });
    let mut glyphs: Vec<char> = printable.filter(|&c| matches!(columns(c), 1 | 2)).collect();
    if glyphs.iter().copied().map(columns).sum::<usize>() > longest {
        let head = fitting(glyphs.iter(), longest / 2);
        let tail = fitting(glyphs.iter().rev(), (longest - 1) / 2);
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
