//! The right side of a rule.

use super::super::builtins::Sort;
use super::super::lexer::Kind;
use super::super::{Expr, FlagTerm, InstTerm, Opcode, Slot, Term};
use super::{Parse, Parser, opcode_of};
use crate::ir::Flags;

impl Parser<'_> {
    pub(super) fn result(&mut self) -> Parse<Term> {
        if opcode_of(self.peek()).is_some() { self.inst_term() } else { self.operand_term() }
    }

    fn inst_term(&mut self) -> Parse<Term> {
        let (opcode, count) = self.opcode()?;
        let mut flags = Vec::new();
        while let Some(flag) = self.flag(opcode)? {
            flags.push(self.flag_term(flag)?);
        }
        let mut detail = match opcode {
            Opcode::ICmp | Opcode::FCmp => Some(match self.predicate(opcode) {
                Some(predicate) => Expr::Predicate(predicate),
                None => self.atom_of(Sort::Predicate)?,
            }),
            _ => None,
        };
        let operands = self.operands((opcode, count), Self::operand_term)?;
        if matches!(opcode, Opcode::Cast(_)) && self.eat("to") {
            detail = Some(self.atom_of(Sort::Type)?);
        }
        Ok(Term::Inst(Box::new(InstTerm { opcode, flags, detail, operands })))
    }

    /// What may follow a flag: `?`, then a condition in square brackets.
    fn flag_term(&mut self, flags: Flags) -> Parse<FlagTerm> {
        let mut term = FlagTerm { flags, kept_from: Vec::new(), condition: None };
        if self.eat("?") {
            let can_have = |&slot: &Slot| {
                self.variables[slot].opcode.is_some_and(|it| it.allowed_flags().contains(flags))
            };
            term.kept_from = (0..self.variables.len()).filter(can_have).collect();
            if term.kept_from.is_empty() {
                return self.fail(format!("no instruction of the pattern can have{flags}"));
            }
        }
        if self.eat("[") {
            term.condition = Some(self.expr(Sort::Test)?);
            self.expect("]")?;
        }
        Ok(term)
    }

    fn operand_term(&mut self) -> Parse<Term> {
        if self.peek().kind == Kind::Global {
            return self.inst_term();
        }
        if opcode_of(self.peek_at(1)).is_some() && self.eat("(") {
            let term = self.inst_term()?;
            self.expect(")")?;
            return Ok(term);
        }
        let expr = self.expr(Sort::Value)?;
        self.keeps_matched |=
            matches!(expr, Expr::Slot(slot) if self.variables[slot].opcode.is_some());
        Ok(Term::Expr(expr))
    }
}
