//! One machine instruction. It is split at its commas first, so that an operand which we do not
//! model, from whatever target, is kept whole.

use smallvec::SmallVec;

use super::operand::{self, Blocks, is_name, register};
use super::scan::{skip_space, split_operands, split_word, top_level};
use super::{Parse, Text};
use crate::body::Symbol;
use crate::mir::inline_asm::is_descriptor;
use crate::mir::{Inst, Operand, Register, RegisterFlags};

/// The words that end the operands, although they stand among the commas.
#[rustfmt::skip]
const TRAILERS: &[&str] = &[
    "debug-location", "debug-instr-number", "pre-instr-symbol", "post-instr-symbol",
    "heap-alloc-marker", "pcsections", "cfi-type", "mmra", "deactivation-symbol",
];

#[rustfmt::skip]
const INST_FLAGS: &[&str] = &[
    "frame-setup", "frame-destroy", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc",
    "nuw", "nsw", "exact", "nofpexcept", "nomerge", "noconvergent", "unpredictable", "nneg",
    "disjoint", "nusw", "samesign", "inbounds", "lr-split",
];

pub fn parse(line: Text, blocks: &Blocks) -> Parse<Inst> {
    let (mut equals, mut end) = (None, line.text.len());
    for found in top_level(line.text) {
        match found
            .map_err(|()| line.error("this instruction is cut off: a bracket or quote is open"))?
        {
            (at, b'=') => equals = equals.or(Some(at)),
            (at, b':') if line.text[at..].starts_with("::") => end = end.min(at),
            (at, b'{' | b'}' | b'\n' | b';') => end = end.min(at),
            _ => {}
        }
    }
    let (results, rest) = match equals.filter(|&at| at < end) {
        Some(at) => (split_operands(line.at(&line.text[..at]))?, line.text[at + 1..end].trim()),
        None => (SmallVec::new(), line.text[..end].trim_end()),
    };
    let (mut opcode, mut inputs) = split_word(skip_space(rest));
    while INST_FLAGS.contains(&opcode) {
        (opcode, inputs) = split_word(skip_space(inputs));
    }
    let opcode = line.at(opcode);
    let (flags, after_flags) = rest.split_at(rest.len() - inputs.len() - opcode.text.len());
    if !opcode.text.starts_with(char::is_alphabetic)
        || !is_name(opcode.text)
        || inputs.starts_with([':', '.'])
    {
        let found = after_flags.split_ascii_whitespace().next();
        return Err(found.map_or(opcode, |it| line.at(it)).error("expected an opcode here"));
    }

    // llc lets a comma follow the last operand.
    let inputs = inputs.strip_suffix(',').unwrap_or(inputs);
    let mut inputs = split_operands(line.at(inputs))?;
    let is_trailer = |it: &Text| TRAILERS.iter().any(|word| it.text.starts_with(word));
    inputs.truncate(inputs.iter().position(is_trailer).unwrap_or(inputs.len()));
    let last = inputs.last().unwrap_or(&opcode).span();

    let result = |it: &Text| match register(*it)? {
        Some(it) => Ok(Operand::Register(Register { flags: it.flags | RegisterFlags::DEF, ..it })),
        None => Err(it.error("expected a register before `=`")),
    };
    let input = |it: &Text| match opcode.text {
        // The registers in a frame directive are neither read nor written.
        "CFI_INSTRUCTION" => Ok(Operand::Other(Symbol::new(it.text))),
        // These would pass for register masks, or in a dump for registers.
        "INLINEASM" | "INLINEASM_BR" if is_descriptor(it.text) => {
            Ok(Operand::Other(Symbol::new(it.text)))
        }
        _ => operand::parse(*it, blocks),
    };
    Ok(Inst {
        flags: if !flags.is_empty() { Some(Symbol::new(flags)) } else { None },
        opcode: Symbol::new(opcode.text),
        operands: results
            .iter()
            .map(result)
            .chain(inputs.iter().map(input))
            .collect::<Parse<_>>()?,
        results: results.len(),
        trailer: line.source[last.end as usize..line.span().end as usize].into(),
        spelling: None,
    })
}
