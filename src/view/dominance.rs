//! A dominator tree as rows.

use std::cell::OnceCell;

use cranelift_entity::SecondaryMap;

use super::{Text, Tone};
use crate::analysis::{Cfg, Dominators};
use crate::body::BlockId;

/// Which of the two trees is meant.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum Relation {
    #[default]
    Dominators,
    PostDominators,
}

impl Relation {
    /// Switches between the dominator tree and the post-dominator tree.
    pub fn turn(&mut self) {
        *self = match self {
            Relation::Dominators => Relation::PostDominators,
            Relation::PostDominators => Relation::Dominators,
        };
    }
}

/// A dominator or post-dominator tree, in the order of its rows.
pub struct Tree {
    pub dominators: Dominators,
    /// Each block before its children, and last the blocks that are outside the tree.
    pub rows: Vec<BlockId>,
    frontiers: OnceCell<SecondaryMap<BlockId, Vec<BlockId>>>,
}

impl Tree {
    pub fn new(cfg: &Cfg, relation: Relation) -> Self {
        let dominators = match relation {
            Relation::Dominators => Dominators::of(cfg),
            Relation::PostDominators => Dominators::post(cfg),
        };
        let mut rows = dominators.preorder();
        rows.extend(cfg.blocks().iter().filter(|&&block| !dominators.is_reachable(block)));
        Tree { dominators, rows, frontiers: OnceCell::new() }
    }

    pub fn frontier(&self, cfg: &Cfg, block: BlockId) -> &[BlockId] {
        &self.frontiers.get_or_init(|| self.dominators.frontiers(cfg))[block]
    }

    /// The lines that lead to `block`, two cells a level, without the `hidden` outermost levels.
    pub fn guides(&self, block: BlockId, hidden: usize) -> Text {
        let guide = |it: BlockId| {
            let is_last =
                self.dominators.children(self.dominators.immediate(it)?).last() == Some(&it);
            Some(match (it == block, is_last) {
                (true, true) => "└ ",
                (true, false) => "├ ",
                (false, true) => "  ",
                (false, false) => "│ ",
            })
        };
        let levels: Vec<&str> = self.dominators.chain(block).filter_map(guide).collect();
        let margin = match hidden {
            0 => "",
            _ if levels.len() < hidden => "«",
            _ => " ",
        };
        let shown: String = levels.into_iter().rev().skip(hidden).collect();
        Text::new(Tone::Dim, margin).and(Tone::Dim, shown)
    }
}
