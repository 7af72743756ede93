//! What depends only on a function's blocks and edges, and so outlives most steps.

use std::cell::OnceCell;
use std::sync::Arc;

use super::dominance::{Relation, Tree};
use super::graph::Graph;
use super::text::printable;
use super::{Text, Tone};
use crate::analysis::{Cfg, Loops};
use crate::body::{BlockId, Code, TokenClass};

#[derive(Default)]
pub struct Shape {
    pub cfg: Cfg,
    /// The graph's boxes are as wide as these.
    names: Vec<String>,
    dominators: OnceCell<Tree>,
    post_dominators: OnceCell<Tree>,
    loops: OnceCell<Loops>,
    graph: OnceCell<Arc<Graph>>,
}

impl Shape {
    /// Forgets everything, unless `code` still has this shape.
    pub fn update(&mut self, code: &dyn Code) {
        let cfg = Cfg::of(code);
        let names: Vec<String> = cfg.blocks().iter().map(|&block| code.block_name(block)).collect();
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

    pub fn graph(&self, code: &dyn Code, around: BlockId) -> &Arc<Graph> {
        self.graph.get_or_init(|| {
            let dominators = &self.tree(Relation::Dominators).dominators;
            let loops = self.loops.get_or_init(|| Loops::of(&self.cfg, dominators));
            let name = |block| code.block_name(block).chars().map(printable).collect();
            Graph::layout(&self.cfg, loops, &name, around).into()
        })
    }
}

pub fn block_text(code: &dyn Code, block: BlockId) -> Text {
    Text::new(Tone::Code(TokenClass::Label), code.block_name(block))
}
