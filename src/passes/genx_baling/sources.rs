//! What can be baled into an operand: modifiers, region reads, predicates and addresses.

use super::forms::{calls, inverted, is_predicate};
use super::{Baler, Baling, Kind, Use, rules};
use crate::arch::genx::{BaleType, Genx, Limits, Modifiers, read};
use crate::body::InstId;
use crate::ir::{CastOp, Op};
use crate::walk::{Attempt, Refused};

impl Baler<'_> {
    pub(super) fn bale_source(&mut self, at: Use, accepted: Modifiers, limits: Limits) {
        _ = self.consider(at, |baler, operand| {
            // The original knows `absf` as a modifier only where it gives out types.
            match baler.modifier(operand) {
                Some(ty) if !baler.is(operand, Genx::Absf) => {
                    baler.source_modifier(at, operand, ty, accepted)
                }
                _ => baler.source_region(at, operand, limits),
            }
        });
    }

    fn source_modifier(
        &self,
        at: Use,
        operand: InstId,
        ty: BaleType,
        accepted: Modifiers,
    ) -> Attempt<Baling> {
        let (modifier, verb) = match ty {
            BaleType::NegMod => (Modifiers::NEG, "negate"),
            BaleType::NotMod => (Modifiers::NOT, "invert"),
            BaleType::AbsMod => (Modifiers::ABS, "take the magnitude of"),
            BaleType::ZExt => (Modifiers::ZEXT, "zero-extend"),
            _ => (Modifiers::SEXT, "sign-extend"),
        };
        let (name, user) = (self.show(operand), self.describe(at.user));
        self.cx
            .require(format_args!("{user} can {verb} an operand"), accepted.contains(modifier))?;
        let why =
            format_args!("{name} costs nothing: {user} can {verb} its operand as it reads it.");
        Ok(Baling::new(rules::MODIFIER, why))
    }

    fn source_region(&self, at: Use, operand: InstId, limits: Limits) -> Attempt<Baling> {
        let (name, user) = (self.show(operand), self.inst(at.user));
        let region = if self.is(operand, Genx::RdRegion) { self.region(operand) } else { None };
        let claim = format_args!("{name} is a region read or a source modifier");
        let region = self.cx.require_some(claim, region)?;
        self.require_general(region, limits, at.user)?;
        if calls(user, "llvm.genx.lsc.") || calls(user, "llvm.vc.internal.lsc.") {
            self.require_direct(region)?;
        }
        if self.kind != Kind::Codegen && !self.has_one_use(operand) {
            let is_direct = region.direct_offset().is_some();
            self.cx
                .require(format_args!("{name}, which has several uses, is direct"), is_direct)?;
            let claim = format_args!("no user of {name} is a bitcast");
            self.cx.require(claim, !self.is_bitcast(operand))?;
        }
        self.require_unclobbered(operand, at.user)?;
        Ok(Baling::new(rules::REGION, self.reads_in_place(at, operand)))
    }

    fn is_bitcast(&self, value: InstId) -> bool {
        let (mut known, now) = (self.bitcast.borrow_mut(), self.cx.revision());
        if let Some(&(_, answer)) = known.get(&value).filter(|it| it.0 == now) {
            return answer;
        }
        let answer =
            self.users(value).iter().any(|&it| self.inst(it).op == Op::Cast(CastOp::BitCast));
        known.insert(value, (now, answer));
        answer
    }

    pub(super) fn reads_in_place(&self, at: Use, read: InstId) -> String {
        let input = self.show(self.inst(read).operands[read::INPUT]);
        let region = self.region(read).map(|it| it.to_string()).unwrap_or_default();
        let (name, user) = (self.show(read), self.describe(at.user));
        format!("{name} needs no copy: {user} can read the region {region} of {input} in place.")
    }

    pub(super) fn bale_raw(&mut self, at: Use) {
        let baled = self.consider(at, |baler, operand| {
            let name = baler.show(operand);
            let region =
                if baler.is(operand, Genx::RdRegion) { baler.region(operand) } else { None };
            let region = baler.cx.require_some(format_args!("{name} is a region read"), region)?;
            baler.require_raw(region)?;
            let claim = format_args!("{name} reads no predefined register");
            baler.cx.require(claim, baler.predefined_source(operand).is_none())?;
            baler.require_unclobbered(operand, at.user)?;
            Ok(Baling::new(rules::RAW, baler.reads_in_place(at, operand)))
        });
        if let Ok(read) = baled {
            self.mark_aligned(read, self.inst(read).operands[read::INPUT]);
        }
    }

    /// Unlike the other rules, this one looks backwards and gives the operand its type.
    pub(super) fn bale_predicate(&mut self, at: Use) {
        // A chain of negations may be as long as the function, so this is a loop.
        let (mut chain, mut next) = (Vec::new(), Some(at));
        while let Some(at) = next.take() {
            let decided = self.operand_in_question(at, |baler, it| baler.predicate(at, it));
            let Ok(operand) = decided else { break };
            chain.push(at);
            let inner = Use { user: operand, operand: 0 };
            match self.info(operand).ty {
                BaleType::AllAny | BaleType::NotP => next = Some(inner),
                BaleType::MainInst => self.bale_branching(inner),
                _ => {}
            }
        }
        chain.into_iter().rev().for_each(|at| self.clone_later(at));
    }

    fn predicate(&self, at: Use, operand: InstId) -> Attempt<Baling> {
        let inst = self.inst(operand);
        let (ty, ability) = match (inst.op, inst.genx()) {
            (Op::ExtractValue(_), _) if self.is_branching(operand) => {
                (BaleType::MainInst, "is one instruction with its goto or join")
            }
            (_, Some(Genx::RdPredRegion)) => {
                (BaleType::RdPredRegion, "can use a part of a predicate")
            }
            (_, Some(Genx::All | Genx::Any)) => {
                (BaleType::AllAny, "can test all or any of the lanes")
            }
            _ if is_predicate(inst) && inverted(inst).is_some() => {
                (BaleType::NotP, "can invert its predicate")
            }
            (Op::ShuffleVector, _) => (BaleType::ShufflePred, "can repeat its predicate"),
            _ => {
                let name = self.show(operand);
                let claim = format_args!("{name} is a part, a not, a shuffle, an all or an any");
                return self.cx.require_some(claim, None);
            }
        };
        if matches!(ty, BaleType::MainInst | BaleType::AllAny) {
            self.cx
                .require("this is the baling for code generation", self.kind == Kind::Codegen)?;
        }
        let (name, user) = (self.show(operand), self.describe(at.user));
        let why = format_args!("{name} costs nothing: {user} {ability}.");
        Ok(Baling::new(rules::PREDICATE, why).making(ty))
    }

    /// Whether this extracts the flag of a `goto` or a `join`.
    fn is_branching(&self, extract: InstId) -> bool {
        let inst = self.inst(extract);
        !inst.ty.is_vector()
            && [Genx::Goto, Genx::Join].iter().any(|&it| self.is(inst.operands[0], it))
    }

    /// A `goto` or a `join` has several results, and is never cloned for that.
    fn bale_branching(&mut self, at: Use) {
        _ = self.operand_in_question(at, |baler, call| {
            let why = format_args!("{} is the branch that its flag asks for.", baler.show(call));
            Ok(Baling::new(rules::PREDICATE, why))
        });
    }

    /// Only a read can have an `or` for an address.
    pub(super) fn bale_address(&mut self, at: Use) {
        _ = self.consider(at, |baler, index| {
            let (name, is_read) = (baler.show(index), baler.is(at.user, Genx::RdRegion));
            let added = baler.added_to_index(index).map(|it| (it, BaleType::AddrAdd));
            let ored = || {
                if is_read { Some((baler.ored_into_index(index)?, BaleType::AddrOr)) } else { None }
            };
            let claim = format_args!("{name} adds a constant to an index");
            let (offset, ty) = baler.cx.require_some(claim, added.or_else(ored))?;
            if !baler.fits_address(offset) {
                return Err(Refused);
            }
            let why =
                format_args!("{name} costs nothing: an indirect region adds {offset} itself.");
            Ok(Baling::new(rules::ADDRESS, why).making(ty))
        });
    }
}
