//! The control-flow graph, drawn in character cells.
//!
//! Blocks stand in layers from top to bottom, a loop's exits below its body, and back edges climb
//! a lane to the right of their header. Nothing is searched for or optimised, so a small change to
//! the graph makes a small change to the picture.
//!
//! Lines merge only when they have the same target. Where two others meet, the vertical one is
//! drawn and the horizontal one passes under it. Four arms that join get a dot, and never a cross.
//! An edge's label stands to the right of where it leaves its box.
//!
//! The stages are [`scope`], [`nodes`], [`layers`], [`columns`], [`routes`] and [`canvas`].

mod canvas;
mod columns;
mod glyphs;
mod layers;
mod nodes;
mod routes;
mod scope;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashSet;

use self::canvas::Canvas;
use self::layers::Layers;
use self::scope::Scope;
use super::Text;
use crate::analysis::{Cfg, Loops};
use crate::body::BlockId;

/// A rectangle of cells.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Area {
    pub x: usize,
    pub y: usize,
    pub width: usize,
    pub height: usize,
}

/// What stands out. Each kind shows in the glyphs alone, and none changes the layout.
#[derive(Clone, Default)]
pub struct Emphasis {
    /// Has a double border.
    pub selected: Option<BlockId>,
    /// Have a mark before their names.
    pub touched: FxHashSet<BlockId>,
    /// Have a heavy border or, when selected, a mark after the name.
    pub lit_blocks: FxHashSet<BlockId>,
    /// Are drawn in heavy lines.
    pub lit_edges: FxHashSet<(BlockId, BlockId)>,
}

/// A glyph that is two columns wide covers the next cell, which holds a space.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Cell {
    pub glyph: char,
    pub ink: Ink,
}

/// What a cell of the graph belongs to, which decides its colour.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Ink {
    Blank,
    Edge,
    BackEdge,
    LitEdge,
    Block,
    Selected,
    Touched,
    Lit,
    /// A count, on a box's border, of its neighbours outside the picture.
    Elided,
    /// When an edge is taken.
    EdgeLabel,
}

/// What is written in and on the box of one block.
#[derive(Clone, Default)]
pub struct Contents {
    pub name: String,
    /// As [`Code::edge_labels`](crate::body::Code::edge_labels) gives them.
    pub edge_labels: Vec<String>,
    /// The lines under the name.
    pub body: Vec<Text>,
}

/// One line between two boxes, which stands for all the edges from the one block to the other.
pub struct Edge<'a> {
    pub from: BlockId,
    pub to: BlockId,
    /// The cells at which it starts, turns and ends.
    pub points: &'a [(usize, usize)],
    pub is_back: bool,
    /// Such as `T` or `1,2,default`. There is room for it to the right of the first point.
    pub label: &'a str,
}

/// The drawing of a function's blocks, or of some of them.
pub struct Graph {
    scope: Scope,
    canvas: Canvas,
}

impl Graph {
    /// The whole function if it is small enough to read, or else the neighbourhood of `around`.
    pub fn layout(
        cfg: &Cfg,
        loops: &Loops,
        contents: &dyn Fn(BlockId) -> Contents,
        around: BlockId,
    ) -> Graph {
        Graph::within(Scope::of(cfg, around), cfg, loops, contents)
    }

    /// The same blocks, with other contents.
    pub fn refilled(
        &self,
        cfg: &Cfg,
        loops: &Loops,
        contents: &dyn Fn(BlockId) -> Contents,
    ) -> Graph {
        Graph::within(self.scope.clone(), cfg, loops, contents)
    }

    fn within(
        scope: Scope,
        cfg: &Cfg,
        loops: &Loops,
        contents: &dyn Fn(BlockId) -> Contents,
    ) -> Graph {
        let nodes = nodes::build(cfg, loops, &scope, contents);
        let mut layers = Layers::of(&nodes);
        columns::assign(&nodes, &mut layers);
        let (areas, routes) = routes::find(&nodes, &layers);
        Graph { scope, canvas: Canvas::new(nodes, areas, routes) }
    }

    pub fn is_partial(&self) -> bool {
        self.scope.is_partial()
    }

    /// False when a new layout around `block` would show more of its neighbours.
    pub fn shows_surroundings_of(&self, block: BlockId) -> bool {
        self.scope.surrounds(block)
    }

    pub fn width(&self) -> usize {
        self.canvas.width
    }

    pub fn height(&self) -> usize {
        self.canvas.height
    }

    /// Each block, with its label and its place.
    pub fn boxes(&self) -> impl Iterator<Item = (BlockId, String, Area)> {
        self.canvas.boxes()
    }

    /// Each line of the boxes' bodies, with the cell that it starts at. [`Graph::cell`] has blanks there.
    pub fn bodies(&self) -> impl Iterator<Item = (usize, usize, &Text)> {
        self.canvas.bodies()
    }

    pub fn edges(&self) -> impl Iterator<Item = Edge<'_>> {
        self.canvas.edges()
    }

    pub fn box_of(&self, block: BlockId) -> Option<Area> {
        self.canvas.box_of(block)
    }

    pub fn block_at(&self, x: usize, y: usize) -> Option<BlockId> {
        self.canvas.block_at(x, y)
    }

    /// Blank outside the picture.
    pub fn cell(&self, x: usize, y: usize, emphasis: &Emphasis) -> Cell {
        self.canvas.cell(x, y, emphasis)
    }
}
