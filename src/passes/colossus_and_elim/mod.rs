//! `colossus-and-elim`: removes a mask of a value that a load has already zero-extended.
//!
//! The pass runs after register allocation, so there is no def-use chain to follow, and it has to
//! [`search`] the control-flow graph for writers and readers. Its tests are Graphcore's, holes
//! included; `docs/targets.md` lists those. With `<sound>`, it also makes the tests in [`sound`].

mod liveness;
mod search;
mod sound;

use std::ops::Range;

use super::Env;
use crate::analysis::{Cfg, Dominators};
use crate::arch::colossus::{Form, Opcode, Operation};
use crate::body::{InstId, Var};
use crate::mir::{Function, Inst, Mir, RegisterFlags, register_name};
use crate::walk::{Attempt, Counter, Recorder, Rule};
use liveness::Repair;
use search::{Found, Search};

const REMOVE_AND: Rule = Rule { name: "remove-and", family: "and-elim" };

pub const RULES: &[(Rule, &str)] =
    &[(REMOVE_AND, "removes a mask of a value that is already zero-extended")];

pub const PARAMS: &[(&str, &str)] =
    &[("sound", "close the holes of the original, and repair liveness")];

static REMOVED: Counter = Counter { name: "NumAndsRemoved", counts: "masks removed" };

/// `dst = AND_ZI src, 255` or `65535`.
#[derive(Clone, Copy)]
struct Mask {
    inst: InstId,
    dst: Var,
    src: Var,
    bits: u32,
}

impl Mask {
    fn at(f: &Function, inst: InstId) -> Option<Mask> {
        if !f[inst].is("AND_ZI") {
            return None;
        }
        let bits = match f[inst].immediate(2)? {
            0xff => 8,
            0xffff => 16,
            _ => return None,
        };
        Some(Mask { inst, dst: f[inst].var(0)?, src: f[inst].var(1)?, bits })
    }
}

/// A mask that has passed every test.
struct Removable {
    inst: InstId,
    writers: Found,
    readers: Vec<InstId>,
    /// The moves that showed it.
    evidence: Range<usize>,
}

pub fn run(cx: &mut Recorder<Mir>, env: &Env) {
    let (f, is_sound) = (cx.body(), env.params.has("sound"));
    let masks: Vec<Mask> = f.insts().filter_map(|inst| Mask::at(f, inst)).collect();
    if masks.iter().any(|mask| [mask.dst, mask.src].iter().any(|it| matches!(it, Var::Virtual(_))))
    {
        return cx.notice(
            "colossus-and-elim runs after register allocation, but this has virtual registers",
        );
    }
    let cfg = Cfg::of(f);
    let dominators = Dominators::of(&cfg);
    let judge =
        |cx: &Recorder<Mir>, mask| judge(&Search { cx, cfg: &cfg }, &dominators, mask, is_sound);

    // Every mask is judged on the untouched function, before any is removed.
    let removable: Vec<Removable> =
        masks.into_iter().filter_map(|mask| judge(cx, mask).ok()).collect();
    for (index, mut found) in removable.into_iter().enumerate() {
        let Some(mask) = Mask::at(cx.body(), found.inst) else { continue };
        if is_sound && index > 0 {
            // An earlier removal may have undone what the tests found.
            let Ok(again) = judge(cx, mask) else { continue };
            found = again;
        }
        let repair = if is_sound {
            Repair::of(cx.body(), &cfg, mask, &found.readers)
        } else {
            Repair::default()
        };
        _ = remove(cx, mask, found, &repair);
    }
}

fn judge(
    search: &Search,
    dominators: &Dominators,
    mask: Mask,
    is_sound: bool,
) -> Attempt<Removable> {
    let (cx, f) = (search.cx, search.cx.body());
    let (dst, src, start) = (register_name(mask.dst), register_name(mask.src), cx.len());
    cx.visit(mask.inst, format_args!("is {src} already zero-extended from {} bits?", mask.bits));

    let writers = search.writers(mask.inst, &[mask.src]);
    cx.require(format_args!("{src} has a writer"), !writers.insts.is_empty())?;
    let all_extend = writers.insts.iter().all(|&writer| zero_extends(&f[writer], mask));
    cx.require(format_args!("every writer of {src} zero-extends {} bits", mask.bits), all_extend)?;

    let readers = match is_sound {
        true => sound::judge(search, mask, &writers)?,
        false => search.readers(mask.inst, mask.dst),
    };
    let same_writers =
        readers.iter().all(|&reader| search.writers(reader, &[mask.src]).insts == writers.insts);
    cx.require(format_args!("{src} has the same writers at every reader of {dst}"), same_writers)?;
    let mut operands = readers.iter().flat_map(|&reader| f[reader].registers());
    let is_implicit = operands.any(|it| it.var == Some(mask.dst) && it.is_implicit());
    cx.require(format_args!("no reader names {dst} implicitly"), !is_implicit)?;

    let mut killers =
        search.readers(mask.inst, mask.src).into_iter().filter(|&it| kills(&f[it], mask.src));
    let is_killed = killers
        .any(|killer| readers.iter().any(|&reader| dominates(f, dominators, killer, reader)));
    cx.require(format_args!("{src} is not killed before a reader of {dst}"), !is_killed)?;
    Ok(Removable { inst: mask.inst, writers, readers, evidence: start..cx.len() })
}

/// The operand that `writer` fills with a value no wider than the mask, if it has one.
fn narrow_result(writer: &Inst, mask: Mask) -> Option<usize> {
    if writer.is("COPY") {
        return if writer.var(1).is_some_and(|it| register_name(it) == "$mzero") {
            Some(0)
        } else {
            None
        };
    }
    let load = Opcode::parse(&writer.opcode).filter(|it| it.form != Form::Slot)?;
    let fits = matches!((load.operation, mask.bits), (Operation::Ldz8, 8) | (Operation::Ldz16, 16));
    if fits { Some(usize::from(load.steps)) } else { None }
}

/// Only for a load that also steps a pointer does the original ask which register was loaded.
fn zero_extends(writer: &Inst, mask: Mask) -> bool {
    narrow_result(writer, mask)
        .is_some_and(|operand| operand == 0 || writer.var(operand) == Some(mask.src))
}

fn kills(inst: &Inst, var: Var) -> bool {
    inst.registers().any(|it| it.reads(var) && it.flags.contains(RegisterFlags::KILLED))
}

fn dominates(f: &Function, dominators: &Dominators, a: InstId, b: InstId) -> bool {
    a == b || dominators.precedes(f, a, b)
}

fn remove(cx: &mut Recorder<Mir>, mask: Mask, found: Removable, repair: &Repair) -> Attempt {
    let (dst, src) = (register_name(mask.dst), register_name(mask.src));
    cx.visit(mask.inst, "this mask passed every test");
    search::recall(cx, mask, &found.writers, &found.readers);
    cx.recall(found.evidence);
    let why = cx.why(format_args!(
        "{src} always comes from {} {}-bit zero-extending load or from zero, so masking it with {} \
         changes nothing, and readers of {dst} can read {src}.",
        if mask.bits == 8 { "an" } else { "a" },
        mask.bits,
        (1 << mask.bits) - 1,
    ));
    cx.step(REMOVE_AND, mask.inst, why, |edit| {
        edit.erase(mask.inst);
        // A reader may be a mask that has gone already. The original follows a dangling pointer.
        for reader in found.readers {
            if edit.body().block_of(reader).is_some() {
                edit.modify(reader, |reader| {
                    for operand in reader.registers_mut().filter(|it| it.reads(mask.dst)) {
                        operand.var = Some(mask.src);
                        operand.flags -= RegisterFlags::RENAMABLE;
                    }
                });
            }
        }
        repair.apply(edit, mask);
    })?;
    cx.count(&REMOVED);
    Ok(())
}
