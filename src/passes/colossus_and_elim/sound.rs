//! What the original lacks: the tests that close its holes, and keeping liveness true.

use super::search::{Found, Search, touches, writes};
use super::{Mask, narrow_result};
use crate::analysis::{Cfg, Liveness};
use crate::arch::colossus::Opcode;
use crate::body::{InstId, Var};
use crate::mir::{Inst, Mir, Register, RegisterFlags, register_name};
use crate::walk::{Attempt, Editor};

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

/// The source now lives longer, and the result no longer does.
pub fn repair_liveness(edit: &mut Editor<Mir>, cfg: &Cfg, mask: Mask) {
    let (src, dst) =
        (Liveness::of(edit.body(), cfg, mask.src), Liveness::of(edit.body(), cfg, mask.dst));
    for &block in cfg.blocks() {
        let f = edit.body();
        let (old, may_change) =
            (&f.label(block).live_ins, f.header().tracks_liveness && Some(block) != f.entry());
        let mut new = old.clone();
        new.retain(|&var| var != mask.dst || dst.is_live_in(block));
        if src.is_live_in(block) && !new.iter().any(|&var| touches(Some(var), mask.src)) {
            new.push(mask.src);
        }
        if may_change && new != *old {
            edit.modify_label(block, |label| label.set_live_ins(new));
        }
    }
    for inst in edit.body().insts().collect::<Vec<_>>() {
        let f = edit.body();
        let stale =
            if writes(&f[inst], mask.src) { RegisterFlags::DEAD } else { RegisterFlags::KILLED };
        let is_stale = |it: &Register| touches(it.var, mask.src) && it.flags.contains(stale);
        if f[inst].registers().any(is_stale) && src.is_live_after(f, inst) {
            edit.modify(inst, |inst| {
                inst.registers_mut().filter(|it| is_stale(it)).for_each(|it| it.flags -= stale)
            });
        }
    }
}
