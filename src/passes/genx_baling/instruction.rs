//! The rule for each kind of instruction.

use super::forms::{description, inverted, is_inline_asm, is_predicate};
use super::{Baler, Baling, Kind, Use, rules};
use crate::arch::genx::{BaleInfo, BaleType, Genx, Limits, Modifiers, Role, Saturation, read};
use crate::body::InstId;
use crate::ir::{BinaryOp, Op, Signedness};

impl Baler<'_> {
    pub(super) fn visit(&mut self, id: InstId) {
        let inst = self.inst(id);
        if inst.is_debug_info() {
            return;
        }
        self.cx.visit(id, "");
        let (name, at) = (self.describe(id), |operand| Use { user: id, operand });
        match (inst.op, inst.genx()) {
            (_, Some(Genx::WrRegion)) => self.visit_wrregion(id),
            (_, Some(Genx::WrPredRegion)) => self.visit_predicate_write(id, false),
            (_, Some(Genx::WrPredPredRegion)) => self.visit_predicate_write(id, true),
            (_, Some(Genx::Sat)) => self.visit_saturate(id, Saturation::Float),
            (_, Some(Genx::IntSat { .. })) => self.visit_saturate(id, Saturation::Integer),
            (_, Some(Genx::ReadPredefined | Genx::WritePredefined)) => {
                self.classify(id, BaleType::RegIntr, format!("{name} is a predefined register"));
            }
            (_, Some(Genx::RdPredRegion)) => {
                self.classify(
                    id,
                    BaleType::RdPredRegion,
                    format!("{name} is a part of a predicate"),
                );
            }
            (_, Some(Genx::RdRegion)) => self.visit_rdregion(id),
            (Op::Store(_), _) => self.visit_store(id),
            (Op::Br, _) if inst.operands.len() > 1 => self.bale_predicate(at(0)),
            _ if is_inline_asm(inst) => self.visit_inline_asm(id),
            _ if self.reads_inline_asm(id) => {
                self.classify(id, BaleType::MainInst, format!("{name} is an output of assembly"));
            }
            (Op::Select, _) => self.visit_select(id),
            // What uses it as a predicate sees to it.
            _ if is_predicate(inst) && inverted(inst).is_some() => {}
            _ => match self.accepted_modifiers(id) {
                Some(accepted) => self.visit_operator(id, accepted),
                None => self.visit_call(id),
            },
        }
    }

    fn visit_rdregion(&mut self, user: InstId) {
        let Some(region) = self.region(user) else { return };
        let input = self.show(self.inst(user).operands[read::INPUT]);
        let reason = format!("{} reads the region {region} of {input}", self.show(user));
        self.classify(user, BaleType::RdRegion, reason);
        self.bale_address(Use { user, operand: read::OFFSET });
    }

    fn visit_inline_asm(&mut self, user: InstId) {
        self.classify(user, BaleType::MainInst, "This is inline assembly");
        for operand in 0..self.inst(user).args().len() {
            let (at, value) = (Use { user, operand }, self.inst(user).operands[operand]);
            let is_read = value
                .inst()
                .filter(|&it| self.is(it, Genx::RdRegion))
                .is_some_and(|it| !self.is(self.inst(it).operands[read::INPUT], Genx::Constant));
            let most = BaleInfo::MAX_OPERANDS;
            if is_read && operand >= most {
                self.warnings.push(format!(
                    "Inline asm baling failed for {}: operand #{operand} is not baled, at most \
                     {most} operands can be baled.",
                    self.describe(user)
                ));
            }
            _ = self.consider(at, |baler, read| {
                let name = baler.show(read);
                baler.cx.require(format_args!("{name} reads a region of a variable"), is_read)?;
                baler.cx.require(format_args!("it is among the first {most}"), operand < most)?;
                Ok(Baling::new(rules::REGION, baler.reads_in_place(at, read)))
            });
        }
    }

    /// What an operator takes on its operands. `None` for anything else.
    fn accepted_modifiers(&self, id: InstId) -> Option<Modifiers> {
        use BinaryOp::*;
        let inst = self.inst(id);
        let (switch, accepted) = match (inst.op, self.modifier(id)) {
            (_, Some(BaleType::AbsMod)) => return Some(Modifiers::ABS | Modifiers::EXTENDS),
            (_, Some(BaleType::ZExt)) => ("no-cast", Modifiers::ABS | Modifiers::ZEXT),
            (_, Some(BaleType::SExt)) => ("no-cast", Modifiers::ABS | Modifiers::SEXT),
            (Op::Binary(And | Or | Xor), _) => ("no-binary", Modifiers::LOGIC),
            (Op::Binary(Shl | LShr | AShr), _) => ("no-binary", Modifiers::empty()),
            (Op::Binary(_), _) => ("no-binary", Modifiers::ARITHMETIC),
            (Op::FNeg, _) => ("no-fneg", Modifiers::ARITHMETIC),
            (Op::ICmp(test), _) if test.signedness() == Some(Signedness::Signed) => {
                ("no-cmp", Modifiers::SIGN | Modifiers::SEXT)
            }
            (Op::ICmp(_) | Op::FCmp(_), _) => ("no-cmp", Modifiers::SIGN | Modifiers::ZEXT),
            _ if self.is_real_cast(id) => ("no-cast", Modifiers::ARITHMETIC),
            _ => {
                let converts = matches!(inst.genx(), Some(Genx::Convert | Genx::ConvertAddr));
                return if converts { Some(Modifiers::ARITHMETIC) } else { None };
            }
        };
        if !self.params.has(switch) { Some(accepted) } else { None }
    }

    fn visit_operator(&mut self, user: InstId, accepted: Modifiers) {
        if let Some(ty) = self.modifier(user) {
            if self.fold_modifier(user, ty).is_ok() {
                return;
            }
            self.classify(user, ty, format!("{} can be a source modifier", self.show(user)));
        }
        let inst = self.inst(user);
        let operands = if inst.op.call_site().is_some() { 1 } else { inst.operands.len() };
        for operand in 0..operands {
            self.bale_source(Use { user, operand }, accepted, Limits::NONE);
        }
    }

    fn visit_call(&mut self, user: InstId) {
        let roles = description(self.inst(user)).map_or(&[][..], |it| it.args);
        for (operand, &role) in roles.iter().enumerate().take(self.inst(user).args().len()) {
            let at = Use { user, operand };
            match role {
                Role::General(accepted, limits) => self.bale_source(at, accepted, limits),
                Role::Raw => self.bale_raw(at),
                Role::Predicate => self.bale_predicate(at),
                Role::TwoAddress if self.kind == Kind::Codegen => self.sends.push((user, operand)),
                Role::TwoAddress => {
                    let claim = "this is the baling for code generation";
                    _ = self.consider(at, |baler, _| baler.cx.require_some(claim, None));
                }
                Role::Fixed => {}
            }
        }
    }
}
