//! Demanded vector elements: a lane that nothing reads may as well be poison.

use super::super::Combiner;
use super::super::bits::some;
use super::super::change::{Change, Draft, Fold};
use super::{Insertion, Shuffle, is_poison, lane_number, length, members, poison};
use crate::analysis::bits::low_mask;
use crate::body::InstId;
use crate::ir::{BinaryOp, CastOp, Const, Op, Value};
use crate::walk::{Refused, Rule};

pub const FOLDS: &[Fold] = &[Fold {
    rule: Rule { name: "demanded-lanes", family: "demanded" },
    about: "Lanes that nothing reads become poison, and insertions into them go.",
    on: |op| matches!(op, Op::ExtractElement | Op::InsertElement | Op::ShuffleVector),
    find: |c, root| Search { c, root }.operands(root, u128::MAX, MAX_DEPTH).ok_or(Refused),
}];

const MAX_DEPTH: u32 = 10;
/// An extraction looks at the other users of its vector only if they are this few.
const MAX_USERS: usize = 16;

struct Search<'a> {
    c: &'a Combiner<'a>,
    root: InstId,
}

fn has(lanes: u128, lane: usize) -> bool {
    lanes >> lane & 1 == 1
}

fn set_of(lanes: impl Iterator<Item = usize>) -> u128 {
    lanes.fold(0, |all, lane| all | 1 << lane)
}

impl<'a> Search<'a> {
    fn operands(&self, id: InstId, wanted: u128, depth: u32) -> Option<Change> {
        let body = self.c.cx.body();
        body[id].operands.iter().enumerate().find_map(|(index, &operand)| {
            let all = low_mask(length(body.type_of(operand))? as u32);
            let demanded = self.demand(id, index, wanted)? & all;
            if demanded == all { None } else { self.operand(id, index, demanded, depth) }
        })
    }

    /// The lanes of an operand that the `wanted` lanes of the result come from.
    fn demand(&self, id: InstId, index: usize, wanted: u128) -> Option<u128> {
        let (body, inst) = (self.c.cx.body(), &self.c.cx.body()[id]);
        let count = length(body.type_of(inst.operands[index]))?;
        let lane = |at: usize| Some(1 << lane_number(inst.operands[at]).filter(|&it| it < count)?);
        match inst.op {
            Op::ExtractElement => lane(1),
            Op::InsertElement => Some(wanted & !lane(2).unwrap_or(0)),
            Op::ShuffleVector if index < 2 => {
                let shuffle = Shuffle::of(self.c, id.into())?;
                let own = shuffle.picks().filter(|it| has(wanted, it.0) && it.1 / count == index);
                Some(set_of(own.map(|it| it.1 % count)))
            }
            // Poison in any lane of a divisor is undefined behaviour.
            Op::Binary(op) if op.is_division() => None,
            // A shift by the same amount in every lane is the cheap kind.
            Op::Binary(BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr) => None,
            Op::Binary(_) | Op::Select | Op::FNeg => Some(wanted),
            Op::Cast(CastOp::FpTrunc | CastOp::FpExt) => Some(wanted),
            Op::Cast(CastOp::BitCast) => {
                let results = length(inst.ty)?;
                let overlapped =
                    |it: usize| it * count / results..((it + 1) * count).div_ceil(results);
                Some(set_of((0..results).filter(|&it| has(wanted, it)).flat_map(overlapped)))
            }
            // An attribute such as `noundef` reads every lane.
            Op::Call(site) if site.result_attrs.list().is_empty() => {
                site.arg_attrs.get(index).filter(|it| it.list().is_empty())?;
                (self.c.options.hooks?.demanded_lanes)(&inst.callee_name()?, wanted)
            }
            _ => None,
        }
    }

    /// The lanes that the users of `id` read between them.
    fn demand_of_all(&self, id: InstId) -> Option<u128> {
        let (body, users) = (self.c.cx.body(), self.c.users_of(id));
        if users.len() > MAX_USERS {
            return None;
        }
        users.iter().try_fold(0, |all, &user| {
            if !matches!(body[user].op, Op::ExtractElement | Op::ShuffleVector) {
                return None;
            }
            let mut uses = body[user].operands.iter().enumerate().filter(|it| *it.1 == id.into());
            uses.try_fold(all, |all, (index, _)| Some(all | self.demand(user, index, u128::MAX)?))
        })
    }

    fn operand(&self, user: InstId, index: usize, demanded: u128, depth: u32) -> Option<Change> {
        let body = self.c.cx.body();
        let value = Some(body[user].operands[index]).filter(|&it| !is_poison(it))?;
        let (ty, shown, read) = (body.type_of(value), body.show(value), some("lane", demanded));
        self.c.cx.note(format_args!("{} needs {read} of {shown}", body.show(user)));
        let replace = |new: Value| {
            let (name, shown, other) = (body.show(user), body.show(value), body.show(new));
            let why = format_args!("{name} needs {read} of {shown}, so {other} will do.");
            self.draft(user).modify(user, |it| it.operands[index] = new).because(why).ok()
        };
        if demanded == 0 {
            return replace(poison(ty));
        }
        let Value::Inst(id) = value else {
            let unread = Const::poison(ty.scalar());
            let kept = |(lane, it)| if has(demanded, lane) { it } else { unread };
            let lanes = members(value)?.into_iter().enumerate().map(kept).collect();
            let new = Const::aggregate(self.c.module, ty, lanes).into();
            return if new == value { None } else { replace(new) };
        };
        let demanded = match self.c.single_use(value) {
            Some(_) => demanded,
            None if body[user].op == Op::ExtractElement => self.demand_of_all(id)?,
            None => return None,
        };
        if let Some(unread) = Insertion::of(self.c, value).filter(|it| !has(demanded, it.lane)) {
            return replace(unread.base);
        }
        self.trimmed_shuffle(id, demanded)
            .or_else(|| self.operands(id, demanded, depth.checked_sub(1)?))
    }

    fn trimmed_shuffle(&self, id: InstId, demanded: u128) -> Option<Change> {
        let old = Shuffle::of(self.c, id.into())?;
        let kept = old
            .mask
            .iter()
            .enumerate()
            .map(|(lane, it)| if has(demanded, lane) { *it } else { None });
        let new = Shuffle { mask: kept.collect(), ..old.clone() };
        // A whole broadcast is cheaper than part of one.
        if new == old || !old.mask.iter().any(|&it| it != Some(0)) {
            return None;
        }
        let (shown, read) = (self.c.show(id), some("lane", demanded));
        let why = format_args!("The users of {shown} need {read}, so the rest may be poison.");
        self.draft(id).modify(id, |it| it.operands = new.inst(self.c).operands).because(why).ok()
    }

    /// The root is rewritten too, if only to what it was, so that it comes back for the next lane.
    fn draft(&self, changed: InstId) -> Draft<'a> {
        let draft = self.c.draft(self.root);
        if changed == self.root { draft } else { draft.modify(self.root, |_| {}) }
    }
}
