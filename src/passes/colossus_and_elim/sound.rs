//! What the original lacks: the tests that close its holes.

use super::search::{Found, Search, touches};
use super::{Mask, narrow_result};
use crate::arch::colossus::Opcode;
use crate::body::{InstId, Var};
use crate::mir::{Inst, Register, register_name};
use crate::walk::Attempt;

/// Gives the readers of the mask's result, if each of them can safely read its source instead.
pub fn judge(search: &Search, mask: Mask, writers: &Found) -> Attempt<Vec<InstId>> {
    let (cx, f) = (search.cx, search.cx.body());
    let (dst, src) = (register_name(mask.dst), register_name(mask.src));
    cx.require(
        format_args!("{src} is written on every path from the entry"),
        !writers.reaches_entry,
    )?;
    let loads_src = |writer: &Inst| {
        let results = (0..writer.results).filter(|&result| touches(writer.var(result), mask.src));
        results.eq(narrow_result(writer, mask))
    };
    cx.require(
        format_args!("what each writer loads is {src} itself"),
        writers.insts.iter().all(|&it| loads_src(&f[it])),
    )?;

    let readers = search.true_readers(mask.inst, mask.dst);
    let can_rename = readers.iter().all(|&reader| can_rename(&f[reader], mask.dst));
    cx.require(format_args!("no reader has {dst} tied to a result or inside a pair"), can_rename)?;
    let comes_straight = readers.iter().all(|&reader| {
        let nearest = search.writers(reader, &[mask.dst, mask.src]);
        !nearest.reaches_entry && nearest.insts.iter().eq([&mask.inst])
    });
    let claim = format_args!(
        "every path to a reader passes the mask, and then writes neither {dst} nor {src}"
    );
    cx.require(claim, comes_straight)?;
    Ok(readers)
}

fn can_rename(reader: &Inst, dst: Var) -> bool {
    let is_marked_tied =
        |it: &Register| it.suffix.is_some_and(|suffix| suffix.contains("tied-def"));
    let mut reads = reader.registers().filter(|it| !it.is_def() && touches(it.var, dst));
    let is_tied = match Opcode::parse(&reader.opcode).filter(|it| it.operands().is_some()) {
        Some(opcode) => opcode.tied_input().is_some_and(|input| reader.var(input) == Some(dst)),
        // MIR does not show the ties of an opcode, so one that we do not know may have any.
        None => {
            !reader.is("COPY") && (0..reader.results).any(|result| touches(reader.var(result), dst))
        }
    };
    !is_tied && reads.all(|it| it.var == Some(dst) && !is_marked_tied(it))
}
