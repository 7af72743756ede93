//! Folding the low half of the address into the loads and stores that use it.

use super::{FOLD_MEMORY, Folder, Pair, opcode};
use crate::arch::riscv::Opcode;
use crate::body::{InstId, Symbol};
use crate::mir::{AddressKind, Release, register_name};
use crate::walk::Attempt;

/// An operand that holds an offset from the address.
#[derive(Clone, Copy)]
struct Access {
    inst: InstId,
    operand: usize,
    offset: i64,
}

impl Folder<'_> {
    pub(super) fn fold_into_memory(&mut self, pair: Pair) -> Attempt {
        let (cx, name) = (&*self.cx, register_name(pair.address));
        cx.visit(
            pair.lo,
            format_args!("can the accesses through {name} add the low half themselves?"),
        );
        let mut accesses = Vec::new();
        for user in cx.mentions(pair.address) {
            accesses.extend(self.accesses(pair, user)?);
        }
        let common = cx.require_some(format_args!("{name} is used"), accesses.first())?.offset;
        cx.test(format_args!("every use of {name} is the base of a load or store"), true);
        cx.require(
            format_args!("all of them add {common}"),
            accesses.iter().all(|it| it.offset == common),
        )?;
        let so_far = cx.body()[pair.hi].address(1).map_or(0, |symbol| symbol.offset);
        let offset = self.require_32_bits(so_far.saturating_add(common))?;
        let high = self.virtual_result(pair.hi)?;

        let why = cx.why(format_args!(
            "{name} is only used to reach {} ({so_far} + {common}), so {} can add the low half itself.",
            self.symbol_at(pair, offset),
            if accesses.len() == 1 { "the access".into() } else { format!("each of the {} accesses", accesses.len()) },
        ));
        self.cx.step(FOLD_MEMORY, pair.hi, why, |edit| {
            pair.set_offset(edit, offset);
            let low = edit.body()[pair.lo].operands[2];
            accesses
                .iter()
                .for_each(|it| edit.modify(it.inst, |inst| inst.operands[it.operand] = low));
            if pair.lo == pair.hi {
                edit.modify(pair.hi, |hi| {
                    hi.opcode = Symbol::new(Opcode::Lui.into());
                    hi.operands.remove(2);
                });
            } else {
                edit.erase(pair.lo);
                edit.rename(pair.address, high);
            }
        })
    }

    fn accesses(&self, pair: Pair, user: InstId) -> Attempt<Vec<Access>> {
        let (cx, inst, name) = (&*self.cx, &self.cx.body()[user], register_name(pair.address));
        if inst.is_inline_asm() && self.release >= Release::Llvm19 {
            return self.asm_accesses(pair, user);
        }
        if opcode(inst).and_then(Opcode::transfer).is_none() {
            return Err(
                cx.refuse(format_args!("{} uses {name}, and is no load or store", inst.opcode))
            );
        }
        if inst.var(0) == Some(pair.address) || inst.var(1) != Some(pair.address) {
            return Err(cx.refuse(format_args!("{} needs the value of {name} itself", inst.opcode)));
        }
        let offset =
            inst.immediate(2).ok_or_else(|| cx.refuse("the access already adds a symbol"))?;
        Ok(vec![Access { inst: user, operand: 2, offset }])
    }

    fn asm_accesses(&self, pair: Pair, user: InstId) -> Attempt<Vec<Access>> {
        let (cx, f) = (&*self.cx, self.cx.body());
        if f[pair.lo].address(2).is_some_and(|low| low.kind == AddressKind::ConstantPool) {
            return Err(cx.refuse("LLVM aborts on a constant-pool symbol in inline assembly"));
        }
        let (asm, mut accesses) = (&f[user], Vec::new());
        for address in asm.asm_addresses() {
            if address.is_bare {
                return Err(
                    cx.refuse("the inline assembly has an `A` operand, which takes no offset")
                );
            }
            if let Some(offset) = asm.immediate(address.base + 1)
                && asm.var(address.base) == Some(pair.address)
            {
                accesses.push(Access { inst: user, operand: address.base + 1, offset });
            }
        }
        let uses = asm.registers().filter(|it| it.reads(pair.address)).count();
        cx.require(
            "the inline assembly uses the address only in memory operands",
            uses == accesses.len(),
        )?;
        Ok(accesses)
    }
}
