//! Blocks that control never reaches.

use std::fmt;

use cranelift_entity::EntitySet;
use rustc_hash::FxHashSet;

use super::Simplifier;
use crate::body::{BlockId, InstId, Var};
use crate::ir::Type;
use crate::walk::{Attempt, Refused, Rule};

pub const ERASE: Rule = Rule { name: "unreachable-block", family: "cfg" };

impl Simplifier<'_> {
    /// Erases a block that has no predecessor.
    pub(super) fn erase_orphan(&mut self, block: BlockId) -> Attempt {
        self.require_erasable(block)?;
        self.erase_blocks(&[block])
    }

    /// A block whose address is taken stays, and so does what it leads to.
    pub(super) fn erase_unreachable_blocks(&mut self) -> Attempt {
        let body = self.body();
        let is_root =
            |&it: &BlockId| body.entry() == Some(it) || self.module.is_address_taken(body, it);
        let mut stack: Vec<_> = body.blocks().filter(is_root).collect();
        let mut reached = EntitySet::new();
        while let Some(block) = stack.pop() {
            if reached.insert(block) {
                stack.extend(&self.successors[block]);
            }
        }
        let lost: Vec<_> = body.blocks().filter(|&it| !reached.contains(it)).collect();
        self.cx.visit(*lost.first().ok_or(Refused)?, "a search from the entry does not find it");
        self.erase_blocks(&lost)
    }

    fn erase_blocks(&mut self, blocks: &[BlockId]) -> Attempt {
        let body = self.body();
        let subject = blocks.first().and_then(|&it| body.last_inst(it)).ok_or(Refused)?;
        let doomed: FxHashSet<_> = blocks.iter().copied().collect();
        let stays = |&id: &InstId| body.block_of(id).is_some_and(|it| !doomed.contains(&it));
        let insts = blocks.iter().flat_map(|&it| body.insts_of(it));
        let is_needed = |&id: &InstId| self.cx.users(Var::Result(id)).iter().any(stays);
        if let Some(token) = insts.filter(|&id| body[id].ty == Type::TOKEN).find(is_needed) {
            return Err(self
                .cx
                .refuse(format_args!("the token {} is still used", body.show(token))));
        }
        let mut exits: Vec<_> =
            blocks.iter().flat_map(|&it| &self.successors[it]).copied().collect();
        exits.retain(|it| !doomed.contains(it));
        exits.sort_unstable();
        exits.dedup();
        let what = fmt::from_fn(|f| match *blocks {
            [a, b] => write!(f, "{} or {}, so they go", self.label(a), self.label(b)),
            [a, _, ..] => {
                write!(f, "{} or {} other blocks, so they go", self.label(a), blocks.len() - 1)
            }
            _ => write!(f, "{}, so it goes", self.label(blocks[0])),
        });
        let why = self.cx.why(format_args!("No path from the entry leads to {what}."));
        self.step(ERASE, subject, why, |edit| {
            exits
                .into_iter()
                .for_each(|it| edit.retain_entries(it, |from| !doomed.contains(&from)));
            blocks.iter().rev().for_each(|&it| edit.discard_block(it));
        })
    }
}
