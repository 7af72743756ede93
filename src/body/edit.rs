//! Reversible changes to a function.

use std::sync::Arc;

use super::{BlockId, Body, InstId, Language, Place};

/// One change, with everything needed to take it back.
#[derive(Clone, Debug)]
pub enum Edit<L: Language> {
    Insert { id: InstId, inst: Arc<L::Inst>, at: Place },
    Erase { id: InstId, inst: Arc<L::Inst>, from: Place },
    Move { id: InstId, from: Place, to: Place },
    Replace { id: InstId, old: Arc<L::Inst>, new: Arc<L::Inst> },
    // A replacement that changes few of very many operands, and keeps only those.
    ReplacePart { id: InstId, old: Arc<PartialInst<L>>, new: Arc<PartialInst<L>> },
    // A block is empty when it is inserted or erased. `next` is the block after it in the layout.
    InsertBlock { id: BlockId, label: Arc<L::Label>, next: Option<BlockId> },
    EraseBlock { id: BlockId, label: Arc<L::Label>, next: Option<BlockId> },
    Relabel { id: BlockId, old: Arc<L::Label>, new: Arc<L::Label> },
    ReplaceHeader { old: Arc<L::Header>, new: Arc<L::Header> },
}

/// An instruction with only the operands that an edit changes.
#[derive(Clone, Debug)]
pub struct PartialInst<L: Language> {
    pub inst: L::Inst,
    /// Where those operands stand among all of them. The two sides of an edit either have the same
    /// positions, or each has one run of them, from the same start.
    pub positions: Box<[u32]>,
}

impl<L: Language> Edit<L> {
    /// The smallest edit that turns `old` into `new`.
    pub fn replace(id: InstId, old: Arc<L::Inst>, new: Arc<L::Inst>) -> Self {
        match L::difference(&old, &new) {
            Some([old, new]) => Edit::ReplacePart { id, old: Arc::new(old), new: Arc::new(new) },
            None => Edit::Replace { id, old, new },
        }
    }

    pub fn inverse(&self) -> Self {
        match self.clone() {
            Edit::Insert { id, inst, at } => Edit::Erase { id, inst, from: at },
            Edit::Erase { id, inst, from } => Edit::Insert { id, inst, at: from },
            Edit::Move { id, from, to } => Edit::Move { id, from: to, to: from },
            Edit::Replace { id, old, new } => Edit::Replace { id, old: new, new: old },
            Edit::ReplacePart { id, old, new } => Edit::ReplacePart { id, old: new, new: old },
            Edit::InsertBlock { id, label, next } => Edit::EraseBlock { id, label, next },
            Edit::EraseBlock { id, label, next } => Edit::InsertBlock { id, label, next },
            Edit::Relabel { id, old, new } => Edit::Relabel { id, old: new, new: old },
            Edit::ReplaceHeader { old, new } => Edit::ReplaceHeader { old: new, new: old },
        }
    }

    /// The instruction that this edit changes, if it changes one.
    pub fn inst(&self) -> Option<InstId> {
        match *self {
            Edit::Insert { id, .. }
            | Edit::Erase { id, .. }
            | Edit::Move { id, .. }
            | Edit::Replace { id, .. }
            | Edit::ReplacePart { id, .. } => Some(id),
            _ => None,
        }
    }

    /// The block that this edit inserts, erases or relabels.
    pub fn block(&self) -> Option<BlockId> {
        match *self {
            Edit::InsertBlock { id, .. }
            | Edit::EraseBlock { id, .. }
            | Edit::Relabel { id, .. } => Some(id),
            _ => None,
        }
    }
}

impl<L: Language> Body<L> {
    pub fn apply(&mut self, edit: &Edit<L>) {
        match edit {
            Edit::Insert { id, inst, at } => {
                self.set_inst(*id, inst);
                self.link_inst(*id, *at);
            }
            Edit::Erase { id, .. } => self.unlink_inst(*id),
            Edit::Move { id, to, .. } => {
                self.unlink_inst(*id);
                self.link_inst(*id, *to);
            }
            Edit::Replace { id, new, .. } => self.set_inst(*id, new),
            Edit::ReplacePart { id, old, new } => L::replace_part(self.inst_mut(*id), old, new),
            Edit::InsertBlock { id, label, next } => {
                self.set_label(*id, label);
                self.link_block(*id, *next);
            }
            Edit::EraseBlock { id, .. } => self.unlink_block(*id),
            Edit::Relabel { id, new, .. } => self.set_label(*id, new),
            Edit::ReplaceHeader { new, .. } => self.set_header(new.clone()),
        }
    }

    pub fn apply_all(&mut self, edits: &[Edit<L>]) {
        edits.iter().for_each(|edit| self.apply(edit));
    }

    pub fn revert_all(&mut self, edits: &[Edit<L>]) {
        edits.iter().rev().for_each(|edit| self.apply(&edit.inverse()));
    }
}
