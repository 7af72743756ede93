//! The rewrites that come before baling, so that more can be baled.

use super::forms::{is_inline_asm, is_intrinsic};
use super::{Baler, rules};
use crate::arch::genx::{Genx, write};
use crate::body::{BlockId, InstId, Place};
use crate::ir::{Inst, Op, Value};

impl Baler<'_> {
    pub(super) fn clean_up(&mut self) {
        let blocks = self.cfg.blocks().to_vec();
        blocks.iter().for_each(|&block| self.each_backwards(block, Baler::read_back));
        self.everywhere(Baler::hoist_store);
        for &block in &blocks {
            self.each_in(block, |baler, id| {
                _ = baler.merge_bitcasts(id);
                _ = baler.retype_access(id);
                _ = baler.drop_store_back(id);
            });
            self.each_backwards(block, Baler::erase_if_dead);
        }
        self.everywhere(Baler::gather_asm_outputs);
        self.everywhere(Baler::normalise_store);
        self.everywhere(Baler::drop_single_phi);
    }

    /// A clean-up gives `None` where it does not apply.
    fn everywhere(&mut self, clean_up: fn(&mut Self, InstId) -> Option<()>) {
        for block in self.cfg.blocks().to_vec() {
            self.each_in(block, |baler, id| _ = clean_up(baler, id));
        }
    }

    fn each_backwards(&mut self, block: BlockId, clean_up: fn(&mut Self, InstId) -> Option<()>) {
        let insts: Vec<_> = self.body().insts_of(block).collect();
        insts.into_iter().rev().for_each(|id| _ = clean_up(self, id));
    }

    /// Leaves the write as the only user of its value, which can then be baled without a clone.
    fn read_back(&mut self, write: InstId) -> Option<()> {
        let region = self.region(write)?;
        if !self.is(write, Genx::WrRegion) {
            return None;
        }
        let value = self.inst(write).operands[write::NEW].inst()?;
        let is_extracted = matches!(self.inst(value).op, Op::ExtractValue(_));
        if self.has_one_use(value) || is_extracted || region.mask.is_some() {
            return None;
        }
        let read =
            self.new_read((self.inst(write).ty, write.into()), region, self.inst(value).ty)?;
        let (name, vector) = (self.show(value), self.show(write));
        self.cx.visit(write, format_args!("to see whether {name} can be read back"));
        let claim = format_args!("the other users of {name} come while {vector} is in use anyway");
        self.cx.require(claim, self.outlives_users(write, value)).ok()?;

        let read = read.named(self.new_name("split")).located_like(self.inst(write));
        let others: Vec<_> = self.users(value).iter().copied().filter(|&it| it != write).collect();
        let place = self.body().place_after(write)?;
        let why = self.cx.why(format_args!(
            "{vector} holds {name} too. Reading it from there leaves {name} one use, so it can bale."
        ));
        let step = self.cx.step(rules::READ_BACK, write, why, |edit| {
            let read = Value::from(edit.insert(read, place));
            for user in others {
                edit.modify(user, |it| {
                    it.operands
                        .iter_mut()
                        .filter(|it| **it == value.into())
                        .for_each(|it| *it = read);
                });
            }
        });
        step.ok()
    }

    /// Whether every other user of `value` follows `write`, while that is live and not written over.
    fn outlives_users(&self, write: InstId, value: InstId) -> bool {
        let body = self.body();
        let is_local = self
            .users(write)
            .iter()
            .all(|&it| body.block_of(it) == body.block_of(write) && body[it].op != Op::Phi);
        let mut waiting: Vec<_> = self.users(value).iter().filter(|&&it| it != write).collect();
        let mut readers = self.users(write).to_vec();
        for id in body.insts_after(write) {
            let overwrites =
                self.is(id, Genx::WrRegion) && body[id].operands[write::OLD] == write.into();
            let is_over = body[id].op.is_terminator() || is_local && readers.is_empty();
            if waiting.is_empty() || overwrites || is_over {
                break;
            }
            waiting.retain(|&&it| it != id);
            readers.retain(|&it| it != id);
        }
        waiting.is_empty()
    }

    fn merge_bitcasts(&mut self, outer: InstId) -> Option<()> {
        let inner = self.bitcast_source(outer.into())?;
        let source = self.bitcast_source(inner).filter(|&it| it != outer.into())?;
        let (from, to) = (self.body().type_of(source), self.inst(outer).ty);
        // No instruction turns a predicate into a vector of numbers.
        if from.int_width() == Some(1) && to.is_vector() && to.int_width() != Some(1) {
            return None;
        }
        self.cx.visit(outer, "");
        let [name, inner, origin] = [outer.into(), inner, source].map(|it| self.show(it));
        let why = self.cx.why(format_args!("{name} can cast {origin} itself, without {inner}."));
        let change = |inst: &mut Inst| inst.operands[0] = source;
        self.cx.step(rules::MERGE_BITCASTS, outer, why, |edit| edit.modify(outer, change)).ok()
    }

    /// An intrinsic that writes nothing is taken to return, whatever its declaration says.
    pub(super) fn erase_if_dead(&mut self, id: InstId) -> Option<()> {
        let (inst, effects) = (self.inst(id), self.module.effects(self.inst(id)));
        let stays = effects.writes()
            || effects.may_unwind
            || effects.may_not_return && !is_intrinsic(inst)
            || inst.op.is_terminator()
            || inst.is_debug_info();
        if stays || !self.users(id).is_empty() || self.body().block_of(id).is_none() {
            return None;
        }
        self.cx.visit(id, "");
        let why = format_args!("Nothing uses {}, and it has no effect.", self.describe(id));
        self.cx.step(rules::ERASE_DEAD, id, self.cx.why(why), |edit| edit.discard(id)).ok()
    }

    /// The assembly writes all its outputs at once, so what says where they go has to be near.
    fn gather_asm_outputs(&mut self, call: InstId) -> Option<()> {
        if !is_inline_asm(self.inst(call)) || self.module.fields(self.inst(call).ty).is_none() {
            return None;
        }
        // Each instruction to move, with the one that it is to follow. `None` is before the call.
        let mut moves = Vec::new();
        for &output in self.users(call).iter().rev().filter(|&&it| self.reads_inline_asm(it)) {
            moves.push((output, Some(call)));
            for &write in self.users(output).iter().rev().filter(|&&it| self.is(it, Genx::WrRegion))
            {
                let operands = &self.inst(write).operands;
                let mut index = operands[write::OFFSET];
                if let Some(sum) = index.inst().filter(|&it| self.is(it, Genx::AddAddr)) {
                    index = self.inst(sum).operands[0];
                }
                let address = index.inst().filter(|&it| self.is(it, Genx::ConvertAddr));
                let load =
                    operands[write::OLD].inst().filter(|&it| self.accessed_global(it).is_some());
                moves.push((write, Some(output)));
                moves.extend([address, load].into_iter().flatten().map(|it| (it, None)));
            }
        }
        let body = self.body();
        let is_in_place = |&(id, leader): &(InstId, Option<InstId>)| match leader {
            Some(leader) => body.prev(id) == Some(leader),
            None => body.next(id) == Some(call),
        };
        if moves.iter().all(is_in_place) {
            return None;
        }
        self.cx.visit(call, "");
        let why = format_args!("The outputs of {} are written as it runs.", self.show(call));
        let step = self.cx.step(rules::GATHER_OUTPUTS, call, self.cx.why(why), |edit| {
            for (id, leader) in moves {
                let before_call = Some(Place::Before(call));
                let place = leader.map_or(before_call, |it| edit.body().place_after(it));
                place.into_iter().for_each(|place| edit.move_to(id, place));
            }
        });
        step.ok()
    }

    fn drop_single_phi(&mut self, phi: InstId) -> Option<()> {
        let (Op::Phi, &[value, _]) = (self.inst(phi).op, &self.inst(phi).operands[..]) else {
            return None;
        };
        // A phi in a loop that is never entered can have itself for its one value.
        if value == phi.into() {
            return None;
        }
        self.cx.visit(phi, "");
        let why = format_args!("{} can only be {}.", self.show(phi), self.show(value));
        let step = self.cx.step(rules::DROP_PHI, phi, self.cx.why(why), |edit| {
            edit.replace_uses(phi, value);
            edit.erase(phi);
        });
        step.ok()
    }
}
