//! What can be baled into the destination side: region writes, saturation and stores.

use super::forms::{calls, description, is_compare, is_inline_asm, is_intrinsic};
use super::{Baler, Baling, Use, rules};
use crate::analysis::bales;
use crate::analysis::region::{Region, constant_int};
use crate::arch::genx::{BaleType, Destination, Genx, Role, Saturation, read, write};
use crate::body::InstId;
use crate::ir::{CastOp, ConstKind, FloatKind, Op, Value};
use crate::walk::{Attempt, Refused};

impl Baler<'_> {
    pub(super) fn visit_wrregion(&mut self, user: InstId) {
        let Some(region) = self.region(user) else { return };
        let old = self.show(self.inst(user).operands[write::OLD]);
        let reason = format!("{} writes the region {region} of {old}", self.show(user));
        self.classify(user, BaleType::WrRegion, reason);
        let baled = self.consider(Use { user, operand: write::NEW }, |baler, value| {
            baler.require_writable(value, region)?;
            baler.require_worth_writing(value, user)?;
            baler.require_movable(value, value, user)?;
            let name = baler.show(value);
            let why = format_args!("{name} can put its result straight into {region} of {old}.");
            Ok(Baling::new(rules::RESULT, why))
        });
        if baled.is_ok_and(|value| self.is_message(value)) {
            self.mark_aligned(user, user.into());
        }
        self.bale_address(Use { user, operand: write::OFFSET });
        self.bale_predicate(Use { user, operand: write::MASK });
    }

    fn is_message(&self, id: InstId) -> bool {
        let inst = self.inst(id);
        calls(inst, "llvm.genx.")
            && description(inst).is_some_and(|it| it.result == Destination::Raw)
    }

    /// Whether the instruction can have `region` for its destination.
    pub(super) fn require_writable(&self, value: InstId, region: Region) -> Attempt {
        let (inst, name) = (self.inst(value), self.show(value));
        let always = matches!(inst.op, Op::Binary(_))
            || matches!(inst.genx(), Some(Genx::Sat | Genx::RdRegion))
            || self.is_real_cast(value)
            || self.packs_mask(value)
            || is_inline_asm(inst)
            || self.reads_inline_asm(value);
        let described = description(inst).filter(|it| it.result != Destination::None);
        let claim = format_args!("{name} is an instruction that can write to a region");
        self.cx.require(claim, always || inst.op == Op::Select || described.is_some())?;
        if inst.op == Op::Select {
            let claim = "the write has no mask, since a select needs the predicate itself";
            return self.cx.require(claim, region.mask.is_none());
        }
        let Some(described) = described else { return Ok(()) };
        if let Some(mask) = region.mask
            && !described.is_predicable
        {
            let claim = format_args!("{name} has the same mask as the write");
            self.cx.require(claim, self.has_mask(value, mask).is_some())?;
        }
        if let Destination::General(_, limits) = described.result {
            return self.require_general(region, limits, value);
        }
        self.require_raw(region)?;
        let Some(at) = described.args.iter().position(|&it| it == Role::TwoAddress) else {
            return Ok(());
        };
        let old = inst.args().get(at).and_then(|it| it.constant());
        let is_undef =
            old.is_some_and(|it| matches!(it.kind, ConstKind::Undef | ConstKind::Poison));
        self.cx.require(format_args!("{name} keeps no old value"), is_undef)
    }

    /// `Some` if the first predicate among the arguments of `call` enables the lanes of `mask`.
    fn has_mask(&self, call: InstId, mask: Value) -> Option<()> {
        let (body, inst) = (self.body(), self.inst(call));
        let is_mask =
            |&&it: &&Value| body.type_of(it).is_vector() && body.type_of(it).int_width() == Some(1);
        let own = *inst.args().iter().find(is_mask)?;
        // A predicate as the one that it is cut from, and where it starts there.
        let origin = |value: Value| {
            let part = body.def(value)?;
            match part.op {
                Op::ShuffleVector => {
                    let lanes = part.operands[2].constant()?;
                    let start = constant_int(lanes.member(0, lanes.ty.scalar())?.into())?;
                    Some((part.operands[0], start))
                }
                _ if self.is(value, Genx::RdPredRegion) => {
                    Some((part.operands[0], constant_int(part.operands[1])?))
                }
                _ => None,
            }
        };
        let repeats = || {
            let (long, short) = (mask.constant()?, own.constant()?);
            let (lane, period) = (long.ty.scalar(), short.ty.lanes()? as usize);
            let mut lanes = 0..long.ty.lanes()? as usize;
            Some(lanes.all(|at| long.member(at, lane) == short.member(at % period, lane)))
        };
        let is_shuffle = body.def(mask).is_some_and(|it| it.op == Op::ShuffleVector);
        let own_part = if self.is(own, Genx::RdPredRegion) { origin(own) } else { None };
        // Of a shuffle, the original compares only where it starts.
        let is_same_part = |(mask, own): ((Value, i64), (Value, i64))| {
            mask == own || is_shuffle && mask.1 == own.1
        };
        let is_same = own == mask
            || origin(mask).zip(own_part).is_some_and(is_same_part)
            || is_shuffle && origin(mask).is_some_and(|(source, _)| source == own)
            || calls(inst, "llvm.genx.gather4.masked.scaled2") && repeats() == Some(true);
        if is_same { Some(()) } else { None }
    }

    /// The cases in which a write could take the instruction, but the copy would cost or be wrong.
    fn require_worth_writing(&self, value: InstId, write: InstId) -> Attempt {
        let (body, name) = (self.body(), self.show(value));
        let source = if self.is(value, Genx::RdRegion) {
            Some(body[value].operands[read::INPUT])
        } else {
            None
        };
        let source = source.and_then(|input| self.vload_behind(input));
        if !self.has_one_use(value) && body.block_of(value) == body.block_of(write) {
            let is_costly = bales::main_inst(body, value).map(|it| &body[it]).is_some_and(|main| {
                main.op == Op::Select
                    || main.op.call_site().is_some() && !self.module.effects(main).memory.is_empty()
            });
            let claim = format_args!("{name}, which has several uses, is cheap to repeat");
            self.cx.require(claim, !is_costly)?;
        } else if !self.has_one_use(value) {
            let claim = format_args!("{name}, which has several uses, is in the same block");
            self.cx.require(claim, source.is_some())?;
        }
        if let Some((source, old)) = source.zip(self.vload_behind(body[write].operands[write::OLD]))
            && self.loaded_pointer(source) == self.loaded_pointer(old)
        {
            let claim = format_args!(
                "{} and {} are two loads of the same value",
                self.show(source),
                self.show(old)
            );
            self.cx.require(claim, self.see_the_same(source, old))?;
        }
        if self.is_message(value) {
            let mut users = self.users(write).iter().map(|&it| body[it].genx());
            let is_predefined =
                |it| matches!(it, Some(Genx::ReadPredefined | Genx::WritePredefined));
            self.cx.require(
                "the result is not for a predefined register",
                !users.any(is_predefined),
            )?;
        }
        match calls(&body[value], "llvm.readcyclecounter") {
            true => self.cx.require("it does not read the clock", false),
            false => Ok(()),
        }
    }

    /// For `wrpredregion`, and for `wrpredpredregion` if it is masked.
    pub(super) fn visit_predicate_write(&mut self, user: InstId, is_masked: bool) {
        let ty = if is_masked { BaleType::WrPredPredRegion } else { BaleType::WrPredRegion };
        self.classify(user, ty, format!("{} writes a part of a predicate", self.show(user)));
        _ = self.consider(Use { user, operand: 1 }, |baler, value| {
            let name = baler.show(value);
            let fits =
                is_masked || is_compare(baler.inst(value)) || baler.is(value, Genx::RdPredRegion);
            baler.cx.require(format_args!("{name} is a compare or a part of a predicate"), fits)?;
            let why = format_args!("{name} can set those flags directly.");
            Ok(Baling::new(rules::COMPARE, why))
        });
        if is_masked {
            _ = self.consider(Use { user, operand: 3 }, |baler, mask| {
                let name = baler.show(mask);
                let claim = format_args!("{name} is a part of a predicate");
                baler.cx.require(claim, baler.is(mask, Genx::RdPredRegion))?;
                Ok(Baling::new(rules::PREDICATE, format_args!("{name} can be read in place.")))
            });
        }
    }

    pub(super) fn visit_saturate(&mut self, user: InstId, kind: Saturation) {
        self.classify(user, BaleType::Saturate, format!("{} clamps its operand", self.show(user)));
        _ = self.consider(Use { user, operand: 0 }, |baler, value| {
            let name = baler.show(value);
            baler.cx.require(format_args!("{name} has one use"), baler.has_one_use(value))?;
            baler
                .cx
                .require(format_args!("{name} can saturate"), baler.can_saturate(value, kind))?;
            let why =
                format_args!("{name} can clamp its own result, and nothing wants it unclamped.");
            Ok(Baling::new(rules::SATURATE, why))
        });
    }

    fn can_saturate(&self, value: InstId, kind: Saturation) -> bool {
        let inst = self.inst(value);
        match (inst.op, inst.genx()) {
            (Op::Cast(CastOp::BitCast), _) | (_, Some(Genx::WrRegion | Genx::Sat)) => false,
            (Op::Cast(CastOp::FpExt | CastOp::FpTrunc), _) => {
                let types = [inst.ty, self.body().type_of(inst.operands[0])];
                types.iter().all(|ty| ty.float_kind() != Some(FloatKind::BFloat))
            }
            (Op::Binary(_) | Op::Select | Op::Cast(_), _) | (_, Some(Genx::RdRegion)) => true,
            _ => match description(inst).map(|it| it.result) {
                Some(Destination::Raw) => false,
                Some(Destination::General(own, _)) => own == kind,
                _ => is_intrinsic(inst) && kind == Saturation::Float,
            },
        }
    }

    pub(super) fn visit_store(&mut self, user: InstId) {
        let (at, value) = (Use { user, operand: 0 }, self.inst(user).operands[0]);
        if let Some(write) = value.inst().filter(|&it| self.is(it, Genx::WrRegion))
            && let Some(main) = bales::baled_operand(self.body(), write, write::NEW)
            && self.info(main).ty == BaleType::MainInst
            && self.require_movable(main, write, user).is_err()
        {
            _ = self.consider(at, |_, _| Err(Refused));
            return;
        }
        self.classify(user, BaleType::GStore, "This is a store");
        _ = self.consider(at, |baler, value| {
            let name = baler.show(value);
            let fits = baler.is(value, Genx::WrRegion) || is_inline_asm(baler.inst(value));
            baler.cx.require(format_args!("{name} is a region write or inline assembly"), fits)?;
            let why = format_args!("{name} can write straight to where it is stored.");
            Ok(Baling::new(rules::STORE, why))
        });
    }
}
