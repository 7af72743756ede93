//! A cast of a whole expression goes away when the expression is worked out in the other width.

use super::super::Combiner;
use super::super::change::{Change, Draft, Fold};
use super::{binary, extension, splat};
use crate::analysis::bits::{low_mask, uniform};
use crate::body::{InstId, Place};
use crate::ir::Signedness::{self, Signed, Unsigned};
use crate::ir::{BinaryOp, CastOp, ConstKind, Flags, Inst, Op, Type, Value};
use crate::walk::{Attempt, Refused, Rule};

pub const FOLDS: &[Fold] = &[
    Fold {
        rule: Rule { name: "evaluate-narrow", family: "narrow" },
        about: "An expression that is only truncated is worked out in the narrow type.",
        on: |op| op == Op::Cast(CastOp::Trunc),
        find: evaluate_narrow,
    },
    Fold {
        rule: Rule { name: "evaluate-wide", family: "narrow" },
        about: "An expression of casts that is only extended is worked out in the wide type.",
        on: |op| matches!(op, Op::Cast(CastOp::ZExt | CastOp::SExt)),
        find: evaluate_wide,
    },
];

const MAX_DEPTH: u32 = 16;

impl Combiner<'_> {
    /// Whether integer work is as well off in `to` as in `from`, on the data layout's machine.
    pub(super) fn suits_target(&self, from: Type, to: Type) -> bool {
        let Some((old, new)) = from.int_width().zip(to.int_width()) else { return false };
        let is_legal = |width| width == 1 || self.module.layout.native_widths.contains(&width);
        let is_common = |width| matches!(width, 8 | 16 | 32);
        let suits =
            is_legal(new) || (new < old && (is_common(new) || !(is_legal(old) || is_common(old))));
        self.cx
            .test(format_args!("{to} suits the target as well as {from}"), suits && !to.is_vector())
    }
}

/// An expression that is to be moved to the type `to`.
struct Move<'a> {
    c: &'a Combiner<'a>,
    root: InstId,
    to: Type,
    /// How constants are extended.
    sign: Signedness,
}

impl<'a> Move<'a> {
    /// A constant, or a cast of something that has the type already.
    fn is_free(&self, value: Value) -> bool {
        match value {
            Value::Const(it) => {
                !matches!(it.kind, ConstKind::Expr(_)) && self.constant(value).is_some()
            }
            _ => self
                .c
                .cx
                .body()
                .def(value)
                .is_some_and(|it| is_resize(it.op) && self.c.type_of(it.operands[0]) == self.to),
        }
    }

    fn constant(&self, value: Value) -> Option<Value> {
        let constant = value.constant()?;
        let op = if constant.ty.int_width() > self.to.int_width() {
            CastOp::Trunc
        } else {
            extension(self.sign)
        };
        self.c.folder.apply(Op::Cast(op), self.to, &[constant]).map(Value::from)
    }

    /// Whether the low bits of `value` come out the same in the narrower type.
    fn can_narrow(&self, value: Value, depth: u32) -> bool {
        use BinaryOp::*;
        if self.is_free(value) {
            return true;
        }
        if depth == 0 {
            return false;
        }
        let (Some(inst), Some(width)) = (self.c.single_use(value), self.to.int_width()) else {
            return false;
        };
        // A division runs where it stands, so what is only known later does not count.
        let bits = self.c.bits(value.inst().unwrap_or(self.root));
        let fits = |index: usize| bits.are_zero(inst.operands[index], !low_mask(width));
        let amount =
            || bits.known(inst.operands[1]).map(|it| it.possible()).filter(|&it| it < width.into());
        let is_exact = match inst.op {
            op if is_resize(op) => return true,
            Op::Binary(Add | Sub | Mul | And | Or | Xor) | Op::Select | Op::Phi => true,
            Op::Binary(UDiv | URem) => fits(0) && fits(1),
            Op::Binary(Shl) => amount().is_some(),
            Op::Binary(LShr) => amount().is_some_and(|most| {
                bits.are_zero(inst.operands[0], low_mask(width + most as u32) & !low_mask(width))
            }),
            Op::Binary(AShr) => {
                amount().is_some()
                    && Some(bits.sign_bits(inst.operands[0]) + width) > inst.ty.int_width()
            }
            _ => false,
        };
        is_exact && moved_operands(inst).all(|it| self.can_narrow(inst.operands[it], depth - 1))
    }

    /// If `value` can be widened, how many of its own highest bits, all zero, then hold rubbish.
    fn can_widen(&self, value: Value, depth: u32) -> Option<u32> {
        use BinaryOp::*;
        if self.is_free(value) {
            return Some(0);
        }
        let inst = self.c.single_use(value)?;
        if depth == 0 {
            return None;
        }
        let operand = |index: usize| self.can_widen(inst.operands[index], depth - 1);
        let amount =
            || if self.sign == Unsigned { uniform(inst.operands[1])?.to_shift() } else { None };
        let width = inst.ty.int_width()?;
        match inst.op {
            op if is_resize(op) => Some(0),
            Op::Binary(op @ (Add | Sub | Mul | And | Or | Xor)) => match (operand(0)?, operand(1)?)
            {
                (0, 0) => Some(0),
                (spoilt, 0) if matches!(op, And | Or | Xor) => {
                    let is_clear = self
                        .c
                        .bits(self.root)
                        .are_zero(inst.operands[1], !low_mask(width - spoilt));
                    if is_clear { Some(if op == And { 0 } else { spoilt }) } else { None }
                }
                _ => None,
            },
            Op::Binary(Shl) => amount().and_then(|by| Some(operand(0)?.saturating_sub(by))),
            Op::Binary(LShr) => amount().and_then(|by| Some((operand(0)? + by).min(width))),
            Op::Select | Op::Phi => {
                moved_operands(inst).map(operand).reduce(|a, b| if a == b { a } else { None })?
            }
            _ => None,
        }
    }

    /// Each new instruction goes beside the one that it stands for.
    fn build(&self, draft: &mut Draft, value: Value) -> Option<Value> {
        let Value::Inst(id) = value else { return self.constant(value) };
        let inst = &self.c.cx.body()[id];
        let mut new = Inst::new(inst.op, self.to, inst.operands.iter().copied()).located_like(inst);
        if is_resize(inst.op) {
            let from = self.c.type_of(inst.operands[0]);
            if from == self.to {
                return Some(inst.operands[0]);
            } else if from.int_width() > self.to.int_width() {
                new.op = Op::Cast(CastOp::Trunc);
            } else if inst.op == Op::Cast(CastOp::Trunc) {
                new.op = Op::Cast(CastOp::ZExt);
            }
        } else {
            for index in moved_operands(inst) {
                new.operands[index] = self.build(draft, inst.operands[index])?;
            }
        }
        Some(draft.insert_at(new, Place::Before(id)))
    }
}

fn is_resize(op: Op) -> bool {
    matches!(op, Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt))
}

/// The operands that have the type of the result.
fn moved_operands(inst: &Inst) -> impl Iterator<Item = usize> {
    let (first, stride) =
        (usize::from(inst.op == Op::Select), if inst.op == Op::Phi { 2 } else { 1 });
    (first..inst.operands.len()).step_by(stride)
}

/// The cast's operand, if it is an expression that is worth looking into.
fn expression(c: &Combiner, id: InstId) -> Attempt<(Value, Type)> {
    let source = c.cx.body()[id].operands[0];
    let inst = c
        .single_use(source)
        .filter(|it| is_resize(it.op) || matches!(it.op, Op::Binary(_) | Op::Select | Op::Phi));
    let from = inst.ok_or(Refused)?.ty;
    let is_tracked = from.int_width().max(c.cx.body()[id].ty.int_width()) <= Some(128);
    if is_tracked { Ok((source, from)) } else { Err(Refused) }
}

fn evaluate_narrow(c: &Combiner, id: InstId) -> Attempt<Change> {
    let ((source, from), to) = (expression(c, id)?, c.cx.body()[id].ty);
    if !to.is_vector() && !c.suits_target(from, to) {
        return Err(Refused);
    }
    let (moved, shown) = (Move { c, root: id, to, sign: Unsigned }, c.show(source));
    c.cx.require(
        format_args!("all of {shown} can be worked out in {to}"),
        moved.can_narrow(source, MAX_DEPTH),
    )?;
    let mut draft = c.draft(id);
    let result = moved.build(&mut draft, source).ok_or(Refused)?;
    draft.gives(result).because(format_args!(
        "Only the low bits of {shown} are kept, and working it out in {to} gives the same ones."
    ))
}

fn evaluate_wide(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, (source, from)) = (c.cx.body(), expression(c, id)?);
    let (to, sign) =
        (body[id].ty, if body[id].op == Op::Cast(CastOp::SExt) { Signed } else { Unsigned });
    let awaits_trunc =
        c.users_of(id).only().is_some_and(|user| body[user].op == Op::Cast(CastOp::Trunc));
    if awaits_trunc || !c.suits_target(from, to) {
        return Err(Refused);
    }
    let (moved, shown) = (Move { c, root: id, to, sign }, body.show(source));
    let spoilt = c.cx.require_some(
        format_args!("all of {shown} can be worked out in {to}"),
        moved.can_widen(source, MAX_DEPTH),
    )?;
    let (narrow, wide) = from.int_width().zip(to.int_width()).ok_or(Refused)?;
    let mut draft = c.draft(id);
    let result = moved.build(&mut draft, source).ok_or(Refused)?;
    // Where the high bits are right already, a later step finds that and drops the correction.
    let corrected = match sign {
        Unsigned => binary(BinaryOp::And, to, result, splat(to, low_mask(narrow - spoilt))),
        Signed => {
            let spare = splat(to, (wide - narrow).into());
            let raised = draft.insert(binary(BinaryOp::Shl, to, result, spare));
            Inst { flags: Flags::EXACT, ..binary(BinaryOp::AShr, to, raised, spare) }
        }
    };
    draft.becomes(corrected).because(format_args!(
        "{shown} can be worked out in {to} from the start, with its high bits put right at the end."
    ))
}
