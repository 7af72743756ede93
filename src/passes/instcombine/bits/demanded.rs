//! Demanded bits: an operand only has to be right in the bits that its user reads.
//!
//! The search goes from one instruction down through operands that nothing else uses, and stops
//! at the first thing that it can simplify.

use smallvec::SmallVec;

use super::super::Combiner;
use super::super::change::{Change, Draft, Fold};
use super::{binary, some, splat};
use crate::analysis::bits::{Bits, Known, low_mask, uniform};
use crate::body::InstId;
use crate::ir::{BinaryOp, CastOp, Flags, Inst, Op, Value};
use crate::walk::{Attempt, Refused, Rule};

pub const FOLDS: &[Fold] = &[Fold {
    rule: Rule { name: "demanded-bits", family: "demanded" },
    about: "Constants shrink and operations go where they only affect bits that nothing reads.",
    on: |op| matches!(op, Op::Binary(_) | Op::Cast(CastOp::Trunc) | Op::ICmp(_) | Op::Call(_)),
    find: demanded_bits,
}];

const MAX_DEPTH: usize = 6;

struct Search<'a> {
    c: &'a Combiner<'a>,
    bits: Bits<'a>,
    root: InstId,
    /// The users on the way down, each with whether its operand may change in bits not demanded.
    path: SmallVec<[(InstId, bool); MAX_DEPTH]>,
}

fn demanded_bits(c: &Combiner, root: InstId) -> Attempt<Change> {
    let (body, inst) = (c.cx.body(), c.inst(root));
    let all = low_mask(inst.ty.int_width().filter(|&it| it <= 128).ok_or(Refused)?);
    let bits =
        if matches!(inst.op, Op::ICmp(_)) { c.bits(root).without_branches() } else { c.bits(root) };
    let mut search = Search { c, bits, root, path: SmallVec::new() };
    match search.bypass(inst, all) {
        Some(source) => c.draft(root).gives(source).because(format_args!(
            "Given the bits that are known, this `{}` leaves {} as it is.",
            inst.op.mnemonic(),
            body.show(source)
        )),
        None => search.operands(root, all).ok_or(Refused),
    }
}

impl<'a> Search<'a> {
    fn operands(&mut self, id: InstId, wanted: u128) -> Option<Change> {
        let inst = &self.c.cx.body()[id];
        let count = if inst.callee().is_some() { inst.args().len() } else { inst.operands.len() };
        (0..count).rev().find_map(|index| {
            let demanded = self.demand(inst, index, wanted)?;
            let is_partial = demanded != low_mask(self.bits.width(inst.operands[index])?);
            self.path.push((id, is_partial));
            let change = self.operand(id, index, demanded, is_partial);
            self.path.pop();
            change
        })
    }

    /// The analysis's answer, less what the known bits of the other operand make irrelevant.
    fn demand(&self, inst: &Inst, index: usize, wanted: u128) -> Option<u128> {
        use BinaryOp::*;
        if inst.callee().is_some() {
            // An attribute such as `range` reads every bit.
            let site = inst
                .op
                .call_site()
                .filter(|it| it.result_attrs.list().is_empty() || self.path.is_empty())?;
            if !site.arg_attrs[index].list().is_empty() {
                return None;
            }
            let by_target = self
                .c
                .options
                .hooks
                .and_then(|hooks| (hooks.demanded_bits)(&inst.callee_name()?, index));
            return by_target.or_else(|| self.bits.demanded_of_operand(inst, index, wanted));
        }
        let demanded = match inst.op {
            Op::Phi => return None,
            _ => self.bits.demanded_of_operand(inst, index, wanted)?,
        };
        let other = || self.bits.known(inst.operands[1 - index]);
        let is_constant = inst.operands[index].constant().is_some();
        Some(match inst.op {
            Op::Binary(And) if index == 0 || is_constant => demanded & other()?.possible(),
            Op::Binary(Or) if index == 0 => demanded & !other()?.one,
            Op::Binary(Add | Sub) if index == 0 => {
                demanded & !low_mask((other()?.zero & !wanted).trailing_ones())
            }
            // Keeping the flag is worth more than what could be done to the bits shifted out.
            Op::Binary(Shl) if !inst.flags.is_empty() => return None,
            _ => demanded,
        })
    }

    fn operand(
        &mut self,
        user: InstId,
        index: usize,
        demanded: u128,
        is_partial: bool,
    ) -> Option<Change> {
        let body = self.c.cx.body();
        let value = body[user].operands[index];
        let (ty, shown, read) = (body.type_of(value), body.show(value), some("bit", demanded));
        let replace = |new: Value, outcome: &str| {
            let (name, shown, other) = (body.show(user), body.show(value), body.show(new));
            self.finish(self.c.draft(self.root), |it| it.operands[index] = new)
                .because(format_args!("{name} needs {read} of {shown}, {outcome} {other}."))
                .ok()
        };
        let Value::Inst(id) = value else {
            let smaller = self.shrunk(&body[user], uniform(value)?.to_u128()?, demanded)?;
            return replace(splat(ty, smaller), "so it can be");
        };
        // Where every bit is read, the operand's own visit has found all that there is.
        if !is_partial {
            return None;
        }
        self.c.cx.note(format_args!("{} needs {read} of {shown}", body.show(user)));
        let known = self.c.ask_known(self.bits, value).ok()?;
        if demanded & !known.fixed() == 0 {
            return replace(splat(ty, known.one), "where it is the same as");
        }
        if let Some(source) = self.bypass(&body[id], demanded) {
            return replace(source, "where it is the same as");
        }
        if self.path.len() >= MAX_DEPTH {
            return None;
        }
        self.c.single_use(value)?;
        let Some(cheaper) = self.cheaper(&body[id], demanded) else {
            return self.operands(id, demanded);
        };
        let (mut draft, mnemonic) = (self.c.draft(self.root), cheaper.op.mnemonic());
        let new = draft.insert_at(cheaper, crate::body::Place::Before(id));
        let why = format_args!(
            "{} needs {read} of {shown}, and one `{mnemonic}` gets that right.",
            body.show(user)
        );
        self.finish(draft, |it| it.operands[index] = new).because(why).ok()
    }

    /// Changes the last user on the path. A flag speaks of every bit, so the users lose theirs.
    fn finish(&self, draft: Draft<'a>, change: impl FnOnce(&mut Inst)) -> Draft<'a> {
        let Some((&(last, is_partial), above)) = self.path.split_last() else { return draft };
        let draft = draft.modify(last, |it| {
            change(it);
            it.flags = if is_partial { Flags::empty() } else { it.flags };
        });
        // Rewriting the root, if only to what it was, brings it back for the next simplification.
        let touched =
            above.iter().filter(|it| it.0 == self.root || !self.c.cx.body()[it.0].flags.is_empty());
        touched.fold(draft, |draft, &(id, _)| draft.modify(id, |it| it.flags = Flags::empty()))
    }

    /// A better constant that agrees with this one in the demanded bits.
    fn shrunk(&self, user: &Inst, constant: u128, demanded: u128) -> Option<u128> {
        let all = low_mask(user.ty.int_width()?);
        let better = match user.op {
            // A `not` is the canonical `xor`.
            Op::Binary(BinaryOp::Xor) if constant & demanded == demanded => all,
            Op::Binary(BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr) => return None,
            Op::Binary(_) => constant & demanded,
            // An arm that repeats the constant of the condition may be part of a minimum.
            Op::Select => {
                let compare = self
                    .c
                    .cx
                    .body()
                    .def(user.operands[0])
                    .filter(|it| matches!(it.op, Op::ICmp(_)));
                let bound = compare
                    .and_then(|it| uniform(it.operands[1]))
                    .filter(|it| Some(it.width()) == user.ty.int_width());
                bound
                    .and_then(|it| it.to_u128())
                    .filter(|it| (it ^ constant) & demanded == 0)
                    .unwrap_or(constant & demanded)
            }
            _ => return None,
        };
        if better != constant { Some(better) } else { None }
    }

    /// An earlier value that equals the result in the `wanted` bits.
    fn bypass(&self, inst: &Inst, wanted: u128) -> Option<Value> {
        use BinaryOp::*;
        let (Op::Binary(op), &[a, b]) = (inst.op, &inst.operands[..]) else { return None };
        let carried = low_mask(128 - wanted.leading_zeros());
        let keeps = |kept: Known, other: Known| match op {
            And => wanted & !(kept.zero | other.one) == 0,
            Or => wanted & !(kept.one | other.zero) == 0,
            Xor => wanted & !other.zero == 0,
            _ => carried & !other.zero == 0,
        };
        match op {
            And | Or | Xor | Add | Sub => {
                let (x, y) = (self.bits.known(a)?, self.bits.known(b)?);
                if keeps(x, y) {
                    Some(a)
                } else {
                    if op != Sub && keeps(y, x) { Some(b) } else { None }
                }
            }
            AShr | LShr | Shl => self.bypass_shift(op, a, b, wanted),
            _ => None,
        }
    }

    fn bypass_shift(
        &self,
        op: BinaryOp,
        source: Value,
        amount: Value,
        wanted: u128,
    ) -> Option<Value> {
        let shape = Known::nothing(self.bits.width(source)?);
        let by = uniform(amount).and_then(|it| it.to_shift());
        let highest = shape.width.checked_sub(wanted.trailing_zeros())?;
        let are_signs = match op {
            BinaryOp::AShr => self.bits.sign_bits(source) >= highest,
            BinaryOp::Shl => {
                highest + by? <= shape.width && self.bits.sign_bits(source) >= highest + by?
            }
            _ => false,
        };
        if are_signs {
            return Some(source);
        }
        let inner =
            self.c.cx.body().def(source).filter(|it| it.operands.get(1) == Some(&amount))?;
        let lost = match (op, inner.op) {
            (BinaryOp::Shl, Op::Binary(BinaryOp::LShr | BinaryOp::AShr)) => low_mask(by?),
            (BinaryOp::LShr | BinaryOp::AShr, Op::Binary(BinaryOp::Shl)) => shape.high_mask(by?),
            _ => return None,
        };
        if wanted & lost == 0 { Some(inner.operands[0]) } else { None }
    }

    /// A more canonical instruction that equals this one in the `wanted` bits.
    fn cheaper(&self, inst: &Inst, wanted: u128) -> Option<Inst> {
        use BinaryOp::*;
        let (&source, ty) = (inst.operands.first()?, inst.ty);
        let shape = Known::nothing(self.bits.width(source)?);
        let with = |op| Some(Inst::new(op, ty, inst.operands.iter().copied()));
        let constant = || uniform(inst.operands[1])?.to_u128();
        let amount = |shift: &Inst| uniform(shift.operands[1])?.to_shift();
        match inst.op {
            Op::Cast(CastOp::SExt) if wanted <= shape.mask() => with(Op::Cast(CastOp::ZExt)),
            Op::Binary(AShr) if wanted == 1 || wanted & shape.high_mask(amount(inst)?) == 0 => {
                with(Op::Binary(LShr))
            }
            Op::Binary(Xor) => {
                let shared = self.bits.known(source)?.and(self.bits.known(inst.operands[1])?);
                if wanted & shared.possible() == 0 { with(Op::Binary(Or)) } else { None }
            }
            Op::Binary(Add) if Some(constant()?) == wanted.checked_ilog2().map(|top| 1 << top) => {
                with(Op::Binary(Xor))
            }
            Op::Binary(Mul)
                if wanted.is_power_of_two()
                    && constant()?.trailing_zeros() == wanted.trailing_zeros() =>
            {
                Some(binary(Shl, ty, source, splat(ty, wanted.trailing_zeros().into())))
            }
            Op::Binary(Shl) => {
                let inner = self.c.single_use(source)?;
                let Op::Binary(right @ (LShr | AShr)) = inner.op else { return None };
                let (down, up) = (amount(inner)?, amount(inst)?);
                let (op, by) = if up > down { (Shl, up - down) } else { (right, down - up) };
                if wanted & low_mask(up) == 0 {
                    Some(binary(op, ty, inner.operands[0], splat(ty, by.into())))
                } else {
                    None
                }
            }
            _ => None,
        }
    }
}
