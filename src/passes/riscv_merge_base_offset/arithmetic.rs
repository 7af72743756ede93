//! Folding an addition that follows the address.

use super::{FOLD_ADDI, FOLD_ADDI_PAIR, FOLD_LARGE, FOLD_SHIFTED, Folder, Pair, opcode};
use crate::arch::riscv::{Opcode, common_class};
use crate::body::{InstId, Symbol, Var};
use crate::ir;
use crate::mir::{AddressKind, Release, register_name};
use crate::walk::{Attempt, Rule};

/// Instructions that between them only add a constant to the address.
struct Addition {
    rule: Rule,
    offset: i64,
    /// How the offset comes about, such as `8 + 4`.
    working: String,
    /// The one whose result is the sum.
    tail: InstId,
    /// The others.
    feeders: Vec<InstId>,
}

impl Folder<'_> {
    pub(super) fn fold_arithmetic(&mut self, pair: Pair) -> Attempt {
        let tail = self.only_user(pair.lo)?;
        let addition = match opcode(&self.cx.body()[tail]) {
            Some(Opcode::Addi) => self.small_offset(tail)?,
            Some(Opcode::Add) => self.large_offset(pair, tail)?,
            Some(Opcode::Sh1add) => self.shifted_offset(pair, tail, 1)?,
            Some(Opcode::Sh2add) => self.shifted_offset(pair, tail, 2)?,
            Some(Opcode::Sh3add) => self.shifted_offset(pair, tail, 3)?,
            _ => {
                let user = self.cx.body()[tail].opcode;
                return Err(self
                    .cx
                    .refuse(format_args!("its user, {user}, adds no constant to it")));
            }
        };
        let Addition { rule, offset, working, tail, feeders } = addition;
        let sum = self.virtual_result(tail)?;
        self.require_32_bits(offset)?;
        self.require_in_bounds(pair, offset)?;

        let f = self.cx.body();
        let classes = f.result_class(pair.lo).zip(f.result_class(tail));
        // LLVM 16 forgets this, and so can put a tail call's target in a callee-saved register.
        let narrowed = match classes {
            Some((old, wanted)) if self.release >= Release::Llvm19 => {
                common_class(&old, &wanted).map(Symbol::new).filter(|&new| new != old)
            }
            _ => None,
        };
        let why = self.cx.why(format_args!(
            "{} is {} plus {working}, so the linker can do the addition: {} becomes {}.",
            register_name(sum),
            self.symbol_at(pair, 0),
            register_name(pair.address),
            self.symbol_at(pair, offset),
        ));
        self.cx.step(rule, pair.hi, why, |edit| {
            pair.set_offset(edit, offset);
            feeders.into_iter().chain([tail]).for_each(|inst| edit.erase(inst));
            edit.rename(sum, pair.address);
            if let Some(class) = narrowed {
                edit.modify(pair.lo, |lo| {
                    lo.registers_mut().take(1).for_each(|it| it.class = Some(class))
                });
            }
        })
    }

    /// `ADDI address, i`, and a second `ADDI` if that is the first one's only use.
    fn small_offset(&self, first: InstId) -> Attempt<Addition> {
        let (f, i) = (self.cx.body(), self.number(first, 2)?);
        if let [second] = self.users(self.virtual_result(first)?)[..]
            && opcode(&f[second]) == Some(Opcode::Addi)
        {
            let j = self.number(second, 2)?;
            let (offset, working) = (i.saturating_add(j), format!("{i} + {j}"));
            return Ok(Addition {
                rule: FOLD_ADDI_PAIR,
                offset,
                working,
                tail: second,
                feeders: vec![first],
            });
        }
        Ok(Addition {
            rule: FOLD_ADDI,
            offset: i,
            working: i.to_string(),
            tail: first,
            feeders: Vec::new(),
        })
    }

    /// `ADD` of the address and a constant: a `LUI`, an `ADDI` of zero, or one after the other.
    fn large_offset(&self, pair: Pair, tail: InstId) -> Attempt<Addition> {
        let f = self.cx.body();
        let last = self.feeder(tail, if f[tail].var(1) == Some(pair.address) { 2 } else { 1 })?;
        let upper = |lui| self.number(lui, 1).map(|bits| (bits, i64::from((bits << 12) as i32)));
        let (offset, working, feeders) = match opcode(&f[last]) {
            Some(Opcode::Lui) => {
                upper(last).map(|(bits, it)| (it, format!("{bits} << 12"), vec![last]))?
            }
            Some(Opcode::Addi | Opcode::Addiw) if self.reads_zero(last) => {
                self.number(last, 2).map(|low| (low, low.to_string(), vec![last]))?
            }
            Some(kind @ (Opcode::Addi | Opcode::Addiw)) => {
                let (low, lui) = (self.number(last, 2)?, self.feeder(last, 1)?);
                self.cx.require(
                    "the constant starts with a LUI",
                    opcode(&f[lui]) == Some(Opcode::Lui),
                )?;
                let (bits, high) = upper(lui)?;
                let (sum, wraps) =
                    (high.saturating_add(low), kind == Opcode::Addiw || !self.is_64_bit());
                let offset = if wraps { i64::from(sum as i32) } else { sum };
                (offset, format!("({bits} << 12) + {low}"), vec![last, lui])
            }
            _ => {
                return Err(self.cx.refuse(format_args!(
                    "the addend comes from {}, so it is no constant",
                    f[last].opcode
                )));
            }
        };
        Ok(Addition { rule: FOLD_LARGE, offset, working, tail, feeders })
    }

    /// `SHnADD (ADDI $x0, i), address`.
    fn shifted_offset(&self, pair: Pair, tail: InstId, shift: u32) -> Attempt<Addition> {
        let f = self.cx.body();
        self.cx.require(
            "the address is the operand that is not shifted",
            f[tail].var(2) == Some(pair.address),
        )?;
        let constant = self.feeder(tail, 1)?;
        let is_constant = opcode(&f[constant]) == Some(Opcode::Addi) && self.reads_zero(constant);
        self.cx.require("the shifted operand is an ADDI of $x0", is_constant)?;
        let i = self.number(constant, 2)?;
        let (offset, working) = (i.saturating_mul(1 << shift), format!("{i} << {shift}"));
        Ok(Addition { rule: FOLD_SHIFTED, offset, working, tail, feeders: vec![constant] })
    }

    fn reads_zero(&self, inst: InstId) -> bool {
        self.cx.body()[inst].var(1).is_some_and(|var| register_name(var) == "$x0")
    }

    fn number(&self, inst: InstId, operand: usize) -> Attempt<i64> {
        let inst = &self.cx.body()[inst];
        let is_symbol = format_args!(
            "the {} holds a symbol, which LLVM would misread as a number",
            inst.opcode
        );
        inst.immediate(operand).ok_or_else(|| self.cx.refuse(is_symbol))
    }

    /// The definition of an operand, which nothing else may use since it is going to be erased.
    fn feeder(&self, user: InstId, operand: usize) -> Attempt<InstId> {
        let var = self.cx.body()[user].var(operand).filter(|var| matches!(var, Var::Virtual(_)));
        let def = var.and_then(|var| *self.defs.get(&var)?);
        let def =
            self.cx.require_some("the addend is a virtual register with one definition", def)?;
        self.only_user(def).map(|_| def)
    }

    /// LLVM 22 keeps a pc-relative symbol inside its object, which is known to be within reach.
    fn require_in_bounds(&self, pair: Pair, offset: i64) -> Attempt {
        let global = self.cx.body()[pair.hi].address(1).filter(|it| it.kind == AddressKind::Global);
        let Some(global) = global else {
            return Ok(());
        };
        if !pair.is_pc_relative || self.release < Release::Llvm22 {
            return Ok(());
        }
        let (module, name) = (self.env.module, global.symbol);
        let ty = match module.globals.get(&Symbol::new(&name[1..])) {
            Some(
                &ir::Global::Variable(ir::Variable { ty, .. }) | &ir::Global::Alias { ty, .. },
            ) => Some(ty),
            _ => None,
        };
        let size = ty.and_then(|ty| Some(module.layout_of(ty)?.size));
        let size = self.cx.require_some(format_args!("{name} has a known size"), size)?;
        let is_inside = u64::try_from(offset).is_ok_and(|offset| offset <= size);
        self.cx.require(format_args!("{offset} lies within the {size} bytes of {name}"), is_inside)
    }
}
