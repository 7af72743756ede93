//! The control-flow graph, drawn in character cells.
//!
//! Blocks stand in layers from top to bottom, a loop's exits below its body, and back edges climb
//! a lane to the right of their header. Nothing is searched for or optimised, so a small change to
//! the graph makes a small change to the picture.
//!
//! Lines merge only when they have the same target. Where two others meet, the vertical one is
//! drawn and the horizontal one passes under it.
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
use crate::analysis::{Cfg, Loops};
use crate::body::BlockId;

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
}

pub struct Graph {
    scope: Scope,
    canvas: Canvas,
}

impl Graph {
    /// The whole function if it is small enough to read, or else the neighbourhood of `around`.
    pub fn layout(
        cfg: &Cfg,
        loops: &Loops,
        name: &dyn Fn(BlockId) -> String,
        around: BlockId,
    ) -> Graph {
        let scope = Scope::of(cfg, around);
        let nodes = nodes::build(cfg, loops, &scope, name);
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

    /// The cells at which each edge starts, turns and ends, and whether it is a back edge.
    pub fn edges(&self) -> impl Iterator<Item = (BlockId, BlockId, &[(usize, usize)], bool)> {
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
