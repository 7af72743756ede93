//! What depends only on a function's blocks and edges, and so outlives most steps.

use std::cell::OnceCell;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::dominance::{Relation, Tree};
use super::graph::{Contents, Graph};
use super::overview::Overview;
use super::text::printable;
use super::{Text, Tone};
use crate::analysis::{Cfg, Loops};
use crate::body::{BlockId, Code, TokenClass};

/// A function's CFG, with the trees and the drawing that are worked out from it.
#[derive(Default)]
pub struct Shape {
    pub cfg: Cfg,
    /// The graph's boxes are as wide as these: each block's name, and the labels of its edges.
    names: Vec<(String, Vec<String>)>,
    dominators: OnceCell<Tree>,
    post_dominators: OnceCell<Tree>,
    loops: OnceCell<Loops>,
    graph: OnceCell<Arc<Graph>>,
    overview: OnceCell<Overview>,
}

impl Shape {
    /// Forgets everything, unless `code` still has this shape.
    pub fn update(&mut self, code: &dyn Code) {
        let cfg = Cfg::of(code);
        let names = Vec::from_iter(
            cfg.blocks().iter().map(|&it| (code.block_name(it), code.edge_labels(it))),
        );
        if cfg != self.cfg || names != self.names {
            *self = Shape { cfg, names, ..Shape::default() };
        }
    }

    pub fn tree(&self, relation: Relation) -> &Tree {
        let tree = match relation {
            Relation::Dominators => &self.dominators,
            Relation::PostDominators => &self.post_dominators,
        };
        tree.get_or_init(|| Tree::new(&self.cfg, relation))
    }

    /// Forgets a graph of part of the function, once `block` is at its rim or beyond.
    pub fn turn_to(&mut self, block: BlockId) {
        if self.graph.get().is_some_and(|graph| !graph.shows_surroundings_of(block)) {
            self.graph.take();
        }
    }

    pub fn loops(&self) -> &Loops {
        self.loops.get_or_init(|| Loops::of(&self.cfg, &self.tree(Relation::Dominators).dominators))
    }

    /// The blocks of the innermost loop that holds `block`, if one does.
    pub fn innermost_loop(&self, block: BlockId) -> FxHashSet<BlockId> {
        let Some(id) = self.loops().around(block).next() else { return FxHashSet::default() };
        self.cfg.blocks().iter().copied().filter(|&it| self.loops().contains(id, it)).collect()
    }

    pub fn graph(&self, code: &dyn Code, around: BlockId) -> &Arc<Graph> {
        self.graph.get_or_init(|| {
            Graph::layout(&self.cfg, self.loops(), &|it| contents(code, it), around).into()
        })
    }

    pub fn overview(&self) -> &Overview {
        self.overview.get_or_init(|| {
            Overview::new(&self.cfg, &self.tree(Relation::Dominators).dominators, self.loops())
        })
    }
}

/// The box of `block`, with nothing under its name.
pub fn contents(code: &dyn Code, block: BlockId) -> Contents {
    let name = code.block_name(block).chars().map(printable).collect();
    Contents { name, edge_labels: code.edge_labels(block), body: Vec::new() }
}

pub fn block_text(code: &dyn Code, block: BlockId) -> Text {
    Text::new(Tone::Code(TokenClass::Label), code.block_name(block))
}
