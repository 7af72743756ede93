//! Keeping kill flags and live-in lists true when a mask goes, which the original does not do.
//!
//! The source now lives as far as the readers, and the result no longer does. Nothing else changes,
//! so only the code between the mask and its readers is looked at.

use std::collections::BTreeSet;
use std::iter::successors;

use super::Mask;
use super::search::{touches, writes};
use crate::analysis::{Cfg, is_live_at};
use crate::body::{BlockId, Code, InstId};
use crate::mir::{Function, Mir, Register, RegisterFlags};
use crate::walk::Editor;

/// The code whose liveness the removal of one mask changes.
#[derive(Default)]
pub struct Repair {
    /// The instructions on the paths from the mask to its readers, with the readers.
    insts: BTreeSet<InstId>,
    /// The blocks that those paths enter.
    src_live_in: BTreeSet<BlockId>,
    /// The blocks that list the mask's result as live on entry.
    dst_live_in: BTreeSet<BlockId>,
}

impl Repair {
    /// The mask is still in `f`, and every path to one of `readers` passes it.
    pub fn of(f: &Function, cfg: &Cfg, mask: Mask, readers: &[InstId]) -> Repair {
        let mut repair = Repair::default();
        let readers = readers.iter().filter(|&&it| !f.is_debug(it));
        let mut pending: Vec<_> =
            readers.filter_map(|&it| Some((f.block_of(it)?, Some(it)))).collect();
        while let Some((block, last)) = pending.pop() {
            let mut upwards = successors(last, |&it| f.prev(it));
            if upwards.all(|it| it != mask.inst && repair.insts.insert(it))
                && repair.src_live_in.insert(block)
            {
                pending.extend(cfg.predecessors(block).iter().map(|&it| (it, f.last_inst(it))));
            }
        }

        let keeps_dst = |inst: InstId| !writes(&f[inst], mask.dst);
        let mut pending = Vec::new();
        if mask.dst != mask.src && f.insts_after(mask.inst).all(keeps_dst) {
            pending.extend(f.block_of(mask.inst));
        }
        while let Some(block) = pending.pop() {
            for &next in cfg.successors(block) {
                let is_listed = f.label(next).live_ins.contains(&mask.dst);
                if is_listed && repair.dst_live_in.insert(next) && f.insts_of(next).all(keeps_dst) {
                    pending.push(next);
                }
            }
        }
        repair
    }

    /// The mask has gone, and its readers read its source.
    pub fn apply(&self, edit: &mut Editor<Mir>, mask: Mask) {
        for &block in self.src_live_in.union(&self.dst_live_in) {
            let f = edit.body();
            if !f.header().tracks_liveness || Some(block) == f.entry() {
                continue;
            }
            let old = &f.label(block).live_ins;
            let mut new = old.clone();
            if self.dst_live_in.contains(&block) {
                new.retain(|&var| var != mask.dst);
            }
            if self.src_live_in.contains(&block)
                && !new.iter().any(|&it| touches(Some(it), mask.src))
            {
                new.push(mask.src);
            }
            if new != *old {
                edit.modify_label(block, |label| label.set_live_ins(new));
            }
        }
        let kills_src =
            |it: &Register| touches(it.var, mask.src) && it.flags.contains(RegisterFlags::KILLED);
        for &inst in &self.insts {
            let f = edit.body();
            if f[inst].registers().any(kills_src)
                && !writes(&f[inst], mask.src)
                && f.place_after(inst).is_some_and(|after| is_live_at(f, mask.src, after))
            {
                edit.modify(inst, |inst| {
                    for register in inst.registers_mut().filter(|it| kills_src(it)) {
                        register.flags -= RegisterFlags::KILLED;
                    }
                });
            }
        }
    }
}
