//! The operands of inline assembly. They come in groups, each behind a descriptor: a number up to
//! LLVM 22, words such as `mem:m` from LLVM 23 on, and `$1:[mem:m]` in a dump.

use super::{Inst, Operand};

/// The text and the options stand before the first group.
const FIRST_DESCRIPTOR: usize = 2;

/// In a numeric descriptor, the kind of a memory operand and the code of the constraint `A`.
const MEMORY_KIND: i64 = 6;
const CONSTRAINT_A: i64 = 7;

/// A memory operand of inline assembly that is a base and an offset.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct AsmAddress {
    /// The index of the base. The offset follows it.
    pub base: usize,
    /// Whether its constraint is `A`, for atomic instructions, which have no offset field.
    pub is_bare: bool,
}

impl Inst {
    pub fn is_inline_asm(&self) -> bool {
        self.opcode.starts_with("INLINEASM")
    }

    pub fn asm_addresses(&self) -> Vec<AsmAddress> {
        let (mut addresses, mut at) = (Vec::new(), FIRST_DESCRIPTOR);
        while self.is_inline_asm() && at < self.operands.len() {
            let (is_memory, is_bare, count) = match self.operands[at] {
                Operand::Immediate(flags, _) => {
                    let count = (flags >> 3 & 0x1fff) as usize;
                    (flags & 7 == MEMORY_KIND, flags >> 16 & 0x7fff == CONSTRAINT_A, count)
                }
                operand => {
                    let words = descriptor(&operand).unwrap_or_default();
                    let count = self.operands[at + 1..].iter().take_while(|it| is_in_group(it));
                    (words.starts_with("mem:"), words == "mem:A", count.count())
                }
            };
            if is_memory && count == 2 {
                addresses.push(AsmAddress { base: at + 1, is_bare });
            }
            at += 1 + count;
        }
        addresses
    }
}

/// Whether `text` is one of the words that describe inline assembly or a group of its operands.
pub(super) fn is_descriptor(text: &str) -> bool {
    let first = text.split([':', ' ']).next().unwrap_or_default();
    matches!(first, "regdef" | "regdef-ec" | "reguse" | "clobber" | "imm" | "mem" | "func")
        || matches!(first, "attdialect" | "inteldialect" | "sideeffect" | "mayload" | "maystore")
        || (text.starts_with('$') && text.contains(":["))
}

/// The words of a descriptor, without what a dump puts around them.
fn descriptor(operand: &Operand) -> Option<&'static str> {
    let Operand::Other(text) = operand else { return None };
    let words = text.get().split_once(":[").map_or(text.get(), |(_, it)| it.trim_end_matches(']'));
    if is_descriptor(text) { Some(words) } else { None }
}

/// A group ends at the next descriptor, or at what follows the last group.
fn is_in_group(operand: &Operand) -> bool {
    match operand {
        Operand::Register(register) => !register.is_implicit(),
        Operand::Other(text) => !is_descriptor(text) && !text.starts_with('!'),
        _ => true,
    }
}
