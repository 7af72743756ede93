//! The dominator or post-dominator tree.

use super::{Context, List};
use crate::body::BlockId;
use crate::tui::viewport::{Line, Rows};
use crate::view::dominance::{Relation, Tree};
use crate::view::listing::Subject;
use crate::view::{Target, Text, Tone};

/// The Dominators pane, for one frame.
pub struct Dominators<'a> {
    cx: Context<'a>,
    tree: &'a Tree,
    /// The selected block, then those that dominate it.
    chain: Vec<BlockId>,
    /// How many outer levels are scrolled out to the left, to leave the selection room.
    hidden_levels: usize,
}

impl<'a> Dominators<'a> {
    pub fn new(cx: Context<'a>, width: usize) -> Self {
        let tree = cx.scene.shape().tree(cx.options.relation);
        let selected = cx.scene.selected_block();
        let chain: Vec<_> = selected.into_iter().flat_map(|it| tree.dominators.chain(it)).collect();
        // In strides, so that the tree does not shift with every move of the selection.
        let stride = (width / 8).max(1);
        let hidden_levels = (chain.len() / stride).saturating_sub(1) * stride;
        Dominators { cx, tree, chain, hidden_levels }
    }

    fn remark(&self, block: BlockId) -> String {
        let scene = self.cx.scene;
        if !self.tree.dominators.is_reachable(block) {
            return "  unreachable".to_owned();
        }
        if !self.cx.options.frontiers {
            return String::new();
        }
        let frontier = self.tree.frontier(&scene.shape().cfg, block).iter();
        let names: Vec<_> = frontier.map(|&it| scene.code().block_name(it)).collect();
        format!(" {{{}}}", names.join(", "))
    }
}

impl Rows for Dominators<'_> {
    fn len(&self) -> usize {
        self.tree.rows.len()
    }

    fn lines(&self, row: usize, _width: usize) -> Vec<Line> {
        let (scene, block) = (self.cx.scene, self.tree.rows[row]);
        let tone = if self.chain.contains(&block) { Tone::Accent } else { Tone::Plain };
        let mark = if scene.listing().touched.contains(&block) { "*" } else { "" };
        let name = Text::new(Tone::Changed, mark).and(tone, scene.code().block_name(block));
        let guides = self.tree.guides(block, self.hidden_levels);
        vec![guides.then(name).and(Tone::Dim, self.remark(block)).into()]
    }
}

impl List for Dominators<'_> {
    fn target(&self, row: usize) -> Option<Target> {
        Some(Target::Subject(Subject::Label(self.tree.rows[row])))
    }

    fn current(&self) -> Option<usize> {
        self.tree.rows.iter().position(|block| self.chain.first() == Some(block))
    }

    fn title(&self) -> Option<String> {
        let name = match self.cx.options.relation {
            Relation::Dominators => "Dominators",
            Relation::PostDominators => "Post-dominators",
        };
        Some(format!("{name}{}", if self.cx.options.frontiers { " {frontier}" } else { "" }))
    }
}
