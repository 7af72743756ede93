//! PowerPC's AltiVec intrinsics.

use super::super::Combiner;
use super::super::change::Change;
use super::Hooks;
use crate::body::InstId;
use crate::ir::{Access, CastOp, Const, ConstKind, Inst, Int, Op, Type, Value};
use crate::walk::{Attempt, Refused};

pub static HOOKS: Hooks = Hooks { combine, demanded_bits, demanded_lanes };

const VECTOR_BYTES: u32 = 16;

fn mnemonic(name: &str) -> Option<&str> {
    name.strip_prefix("llvm.ppc.altivec.")
}

/// For a shift or rotation of each lane by its own amount, the width of a lane.
fn shifted_width(mnemonic: &str) -> Option<u128> {
    let sizes = ["vsl", "vsra", "vsr", "vrl"].iter().filter_map(|it| mnemonic.strip_prefix(it));
    sizes.into_iter().find_map(|size| {
        [("b", 8), ("h", 16), ("w", 32)].iter().find(|it| it.0 == size).map(|it| it.1)
    })
}

/// Amounts wrap round at the width of a lane, and `vperm` picks among 32 bytes.
fn demanded_bits(name: &str, index: usize) -> Option<u128> {
    match (mnemonic(name)?, index) {
        ("vperm", 2) => Some(31),
        (shift, 1) => Some(shifted_width(shift)? - 1),
        _ => None,
    }
}

fn demanded_lanes(name: &str, wanted: u128) -> Option<u128> {
    let mnemonic = mnemonic(name)?;
    let works_by_lane = shifted_width(mnemonic).is_some()
        || ["vavg", "vmax", "vmin"].iter().any(|it| mnemonic.starts_with(it));
    if works_by_lane { Some(wanted) } else { None }
}

fn combine(c: &Combiner, id: InstId, name: &str) -> Attempt<Change> {
    let call = c.inst(id);
    let access = Access { align: Some(VECTOR_BYTES.into()), atomic: None };
    match (mnemonic(name).ok_or(Refused)?, call.args()) {
        ("lvx" | "lvxl", &[address]) if call.ty.is_vector() => {
            plain_access(c, id, address, Inst::new(Op::Load(access), call.ty, [address]))
        }
        ("stvx" | "stvxl", &[value, address]) if !call.has_result() => {
            plain_access(c, id, address, Inst::new(Op::Store(access), Type::VOID, [value, address]))
        }
        ("vperm", &[first, second, selector]) => {
            constant_permutation(c, id, [first, second], selector)
        }
        _ => Err(Refused),
    }
}

/// `lvx` and `stvx` ignore the low four bits of their address.
fn plain_access(c: &Combiner, id: InstId, address: Value, access: Inst) -> Attempt<Change> {
    if c.type_of(address) != Type::PTR {
        return Err(Refused);
    }
    let (shown, mnemonic) = (c.show(address), access.op.mnemonic());
    let is_aligned = c.bits(id).are_zero(address, (VECTOR_BYTES - 1).into());
    c.cx.require(format_args!("{shown} is aligned to {VECTOR_BYTES} bytes"), is_aligned)?;
    c.draft(id).becomes(access).because(format_args!(
        "{shown} is aligned already, so AltiVec's rounding does nothing and this is a plain {mnemonic}."
    ))
}

fn constant_permutation(
    c: &Combiner,
    id: InstId,
    mut sources: [Value; 2],
    selector: Value,
) -> Attempt<Change> {
    let (body, bytes) = (c.cx.body(), Type::vector(Type::I8, VECTOR_BYTES));
    let (ty, words) = (body[id].ty, Type::vector(Type::I32, 4));
    if ty != words
        || !sources.iter().all(|&it| body.type_of(it) == words)
        || body.type_of(selector) != bytes
    {
        return Err(Refused);
    }
    // The instruction numbers bytes from the big end, whichever end the program starts from.
    let mirror = if c.module.layout.is_big_endian().ok_or(Refused)? { 0 } else { 31 };
    if mirror != 0 {
        sources.reverse();
    }
    let pick = |lane: usize| {
        let byte = selector.constant()?.member(lane, Type::I8)?;
        let number = if matches!(byte.kind, ConstKind::Undef | ConstKind::Poison) {
            0
        } else {
            byte.as_int()?.to_u128()?
        };
        Some(Const::int(Int::new(32, number & 31 ^ mirror)))
    };
    let picks = c.cx.require_some(
        "the selector is a constant",
        (0..VECTOR_BYTES as usize).map(pick).collect(),
    )?;
    let mask = Const::aggregate(c.module, Type::vector(Type::I32, VECTOR_BYTES), picks);
    let mut draft = c.draft(id);
    let [first, second] =
        sources.map(|it| draft.insert(Inst::new(Op::Cast(CastOp::BitCast), bytes, [it])));
    let shuffled = draft.insert(Inst::new(Op::ShuffleVector, bytes, [first, second, mask.into()]));
    draft
        .becomes(Inst::new(Op::Cast(CastOp::BitCast), ty, [shuffled]))
        .because("A `vperm` with a constant selector is a shuffle of bytes.")
}
