//! The left side of a rule.

use super::super::builtins::Sort;
use super::super::lexer::Kind;
use super::super::{Condition, InstPattern, Opcode, Pattern};
use super::{Parse, Parser, int_width, variable_sort};

impl<'a> Parser<'a> {
    pub(super) fn inst_pattern(&mut self, name: &'a str) -> Parse<InstPattern> {
        let has_one_use = self.eat("one_use");
        let (opcode, count) = self.opcode()?;
        let slot = self.declare(name, Some(opcode))?;
        if has_one_use {
            self.conditions.push(Condition::OneUse(slot));
        }
        while let Some(flag) = self.flag(opcode)? {
            self.conditions.push(Condition::Flags(slot, flag));
        }
        let mut detail = match opcode {
            Opcode::ICmp | Opcode::FCmp => Some(match self.predicate(opcode) {
                Some(predicate) => Pattern::Predicate(predicate),
                None => self.variable(Sort::Predicate)?,
            }),
            _ => None,
        };
        let operands = self.operands((opcode, count), Self::operand_pattern)?;
        if matches!(opcode, Opcode::Cast(_)) && self.eat("to") {
            detail = Some(self.type_pattern()?);
        }
        // Constants are moved to the right before any rule is tried.
        let commutes = match (opcode, &operands[..]) {
            (Opcode::Select, [Pattern::Inst(test), ..]) => {
                test.opcode == Opcode::ICmp && self.variables[test.slot].name.is_empty()
            }
            (_, [_, Pattern::Constant(_) | Pattern::Literal(_), ..]) => false,
            _ => opcode.commutes(),
        };
        self.commutable += u32::from(commutes);
        Ok(InstPattern { slot, opcode, commutes, detail, operands })
    }

    fn operand_pattern(&mut self) -> Parse<Pattern> {
        let token = self.peek();
        match variable_sort(token) {
            sort if sort == Some(Sort::Type) || int_width(token).is_some() => {
                Ok(Pattern::Typed(Box::new([self.type_pattern()?, self.operand_pattern()?])))
            }
            Some(sort @ (Sort::Value | Sort::Constant)) => self.variable(sort),
            _ if token.kind == Kind::Global => Ok(Pattern::Inst(self.inst_pattern("")?.into())),
            _ if self.eat("(") => self.nested_pattern(),
            _ => match self.literal()? {
                Some(literal) => Ok(Pattern::Literal(literal)),
                None => {
                    self.advance();
                    self.fail("expected `%x`, `C`, a literal, or an instruction in brackets")
                }
            },
        }
    }

    /// What follows the bracket in `(add …)` or `(%t = add …)`.
    fn nested_pattern(&mut self) -> Parse<Pattern> {
        let mut name = "";
        if self.peek().kind == Kind::Local {
            name = self.advance().text;
            if self.slot_of(name).is_some() {
                return self.fail(format!("`{name}` already has a meaning in this pattern"));
            }
            self.expect("=")?;
        }
        let inst = self.inst_pattern(name)?;
        self.expect(")")?;
        Ok(Pattern::Inst(inst.into()))
    }

    fn type_pattern(&mut self) -> Parse<Pattern> {
        let Some(width) = int_width(self.peek()) else { return self.variable(Sort::Type) };
        self.advance();
        Ok(Pattern::Width(width))
    }

    fn variable(&mut self, sort: Sort) -> Parse<Pattern> {
        let token = self.advance();
        if variable_sort(token) != Some(sort) {
            return self.fail(format!("expected {sort}"));
        }
        Ok(match self.slot_of(token.text) {
            Some(slot) => Pattern::Same(slot),
            None if sort == Sort::Constant => Pattern::Constant(self.declare(token.text, None)?),
            None => Pattern::Any(self.declare(token.text, None)?),
        })
    }
}
