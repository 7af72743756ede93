//! Flags that are true anyway. Written down, they outlive the facts that showed them.

use super::super::Combiner;
use super::super::change::{Change, Fold};
use super::no_wrap;
use crate::analysis::bits::{Overflow, low_mask};
use crate::body::InstId;
use crate::ir::Signedness::{Signed, Unsigned};
use crate::ir::{BinaryOp, CastOp, Flags, Op};
use crate::walk::{Attempt, Refused, Rule};

pub const FOLDS: &[Fold] = &[
    Fold {
        rule: Rule { name: "infer-no-wrap", family: "flags" },
        about: "Arithmetic that cannot overflow gets `nuw` or `nsw`.",
        on: |op| {
            matches!(op, Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl))
        },
        find: infer_no_wrap,
    },
    Fold {
        rule: Rule { name: "infer-exact", family: "flags" },
        about: "A right shift that only drops zeros gets `exact`.",
        on: |op| matches!(op, Op::Binary(BinaryOp::LShr | BinaryOp::AShr)),
        find: infer_exact,
    },
    Fold {
        rule: Rule { name: "infer-disjoint", family: "flags" },
        about: "An `or` of values with no common bit gets `disjoint`.",
        on: |op| op == Op::Binary(BinaryOp::Or),
        find: infer_disjoint,
    },
    Fold {
        rule: Rule { name: "infer-nneg", family: "flags" },
        about: "A `zext` or `uitofp` of a value that is never negative gets `nneg`.",
        on: |op| matches!(op, Op::Cast(CastOp::ZExt | CastOp::UiToFp)),
        find: infer_nneg,
    },
    Fold {
        rule: Rule { name: "infer-lossless-trunc", family: "flags" },
        about: "A `trunc` that only drops zeros gets `nuw`, and one that only drops signs `nsw`.",
        on: |op| op == Op::Cast(CastOp::Trunc),
        find: infer_lossless_trunc,
    },
];

fn lacking(c: &Combiner, id: InstId, flag: Flags) -> Attempt {
    if c.cx.body()[id].flags.contains(flag) { Err(Refused) } else { Ok(()) }
}

fn add(c: &Combiner, id: InstId, flags: Flags, reason: impl std::fmt::Display) -> Attempt<Change> {
    if flags.is_empty() {
        return Err(Refused);
    }
    let name = c.show(id);
    c.draft(id)
        .modify(id, |it| it.flags |= flags)
        .because(format_args!("{reason}, so {name} is{flags}."))
}

fn infer_no_wrap(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, inst) = (c.cx.body(), c.inst(id));
    let (Op::Binary(op), &[a, b]) = (inst.op, &inst.operands[..]) else { return Err(Refused) };
    let bits = c.bits(id);
    let is_safe = |sign| {
        // A product of two such values that fits as signed fits as unsigned too.
        let follows = || {
            inst.flags.contains(Flags::NSW)
                && op == BinaryOp::Mul
                && bits.is_non_negative(b)
                && bits.is_non_negative(a)
        };
        let holds = bits.overflow(op, sign, a, b) == Overflow::Never || follows();
        c.cx.test(
            format_args!(
                "{} never overflows as {}",
                body.show(id),
                if sign == Signed { "signed" } else { "unsigned" }
            ),
            holds,
        )
    };
    let missing = [Unsigned, Signed].into_iter().filter(|&it| !inst.flags.contains(no_wrap(it)));
    let flags = missing.filter(|&sign| is_safe(sign)).map(no_wrap).collect();
    add(c, id, flags, format_args!("The {op} of {} and {} always fits", body.show(a), body.show(b)))
}

fn infer_exact(c: &Combiner, id: InstId) -> Attempt<Change> {
    lacking(c, id, Flags::EXACT)?;
    let (body, bits) = (c.cx.body(), c.bits(id));
    let (value, amount) = (body[id].operands[0], body[id].operands[1]);
    let known = c.ask_known(bits, value)?;
    let most = c.ask_known(bits, amount)?.possible().min((known.width - 1).into());
    c.cx.require("the bits shifted out are zero", known.possible() & low_mask(most as u32) == 0)?;
    add(c, id, Flags::EXACT, format_args!("Only zeros are shifted out of {}", body.show(value)))
}

fn infer_disjoint(c: &Combiner, id: InstId) -> Attempt<Change> {
    lacking(c, id, Flags::DISJOINT)?;
    let (a, b) = c.require_no_common_bits(id)?;
    let (a, b) = (c.show(a), c.show(b));
    add(c, id, Flags::DISJOINT, format_args!("{a} and {b} have no set bit in common"))
}

fn infer_nneg(c: &Combiner, id: InstId) -> Attempt<Change> {
    lacking(c, id, Flags::NNEG)?;
    let source = c.cx.body()[id].operands[0];
    c.require_non_negative(id, source)?;
    add(c, id, Flags::NNEG, format_args!("{} is never negative", c.show(source)))
}

fn infer_lossless_trunc(c: &Combiner, id: InstId) -> Attempt<Change> {
    lacking(c, id, Flags::NUW | Flags::NSW)?;
    let (inst, bits) = (c.inst(id), c.bits(id));
    let known = c.ask_known(bits, inst.operands[0])?;
    let dropped = known.width - inst.ty.int_width().ok_or(Refused)?;
    let mut flags = Flags::empty();
    flags.set(Flags::NUW, c.cx.test("the dropped bits are zero", known.leading_zeros() >= dropped));
    let are_signs = bits.sign_bits(inst.operands[0]) > dropped;
    flags.set(Flags::NSW, c.cx.test("the dropped bits are copies of the sign", are_signs));
    let source = c.show(inst.operands[0]);
    add(c, id, flags - inst.flags, format_args!("{source} always fits in {}", inst.ty.scalar()))
}
