//! A test of an entry of a constant table is a test of the index.

use super::Combiner;
use super::query::{binary, cast, number};
use super::{Change, Draft, Fold};
use crate::body::InstId;
use crate::ir::{BinaryOp, CastOp, Flags, Inst, IntPredicate, Op, Type, Value};
use crate::walk::{Refused, Rule};

pub const FOLDS: &[Fold] = &[Fold {
    rule: Rule { name: "test-of-table", family: "memory" },
    about: "A compare of an entry of a constant array becomes a test of its index.",
    on: |op| matches!(op, Op::ICmp(_)),
    find: |c, id| test_index(c, id).ok_or(Refused),
}];

fn test_index(c: &Combiner, id: InstId) -> Option<Change> {
    let (compare, body) = (c.inst(id), c.cx.body());
    let bound = compare.operands[1].constant()?;
    let mask = c.made_by(compare.operands[0], Op::Binary(BinaryOp::And));
    let entry = mask.map_or(compare.operands[0], |it| it.operands[0]);
    let place = c.memory().location(body.def(entry)?).filter(|it| !it.ty.is_vector())?;
    // Only an offset that cannot wrap stands for a single index.
    let address =
        c.memory().address(place.pointer).filter(|it| it.flags.contains(Flags::INBOUNDS))?;
    let (index, stride) = address.scaled_index()?;
    let (table, 0) = c.constant_memory(address.base())? else { return None };
    let (stride, size) = (stride.unsigned_abs(), c.module.layout_of(table.ty)?.size);
    let length = c.within_array_limit(table.ty, size / stride)?;
    if size % stride != 0 {
        return None;
    }
    let passes = |at: u64| {
        let mut value = c.member_at(table, at * stride, place.ty)?;
        if let Some(mask) = mask {
            value = c.folder.apply(mask.op, mask.ty, &[value, mask.operands[1].constant()?])?;
        }
        Some(!c.folder.apply(compare.op, compare.ty, &[value, bound])?.as_int()?.is_zero())
    };
    let outcomes: Vec<bool> = (0..length).map(passes).collect::<Option<_>>()?;
    let mut draft = c.draft(id);
    let test = emit_test(c, &mut draft, index, &outcomes)?;
    draft.gives(test).explain(format_args!(
        "{} of the {length} entries of {} pass, and {} tells whether this is one.",
        outcomes.iter().filter(|&&it| it).count(),
        c.show(address.base()),
        c.show(index)
    ))
}

/// The cheapest test that gives `outcomes[index]`.
fn emit_test(c: &Combiner, draft: &mut Draft, index: Value, outcomes: &[bool]) -> Option<Value> {
    use IntPredicate::*;
    let ty = c.type_of(index);
    let with =
        |wanted| Vec::from_iter((0..).zip(outcomes).filter(|it| *it.1 == wanted).map(|it| it.0));
    let compare = |draft: &mut Draft, predicate, value, ty, bound: i128| {
        draft.insert(Inst::new(Op::ICmp(predicate), Type::I1, [value, number(ty, bound)]))
    };
    let plain = |op, ty, operands| binary(op, Flags::empty(), ty, operands);
    let sides = [(with(true), Eq, BinaryOp::Or, Ult), (with(false), Ne, BinaryOp::And, Uge)];
    if let Some((few, is, join, _)) = sides.iter().find(|it| it.0.len() <= 2) {
        let tests: Vec<_> = few.iter().map(|&at| compare(draft, *is, index, ty, at)).collect();
        let joined = tests.into_iter().reduce(|a, b| draft.insert(plain(*join, Type::I1, [a, b])));
        return joined.or(Some(number(Type::I1, (*is == Ne).into())));
    }
    let is_run = |all: &[i128]| all[all.len() - 1] - all[0] + 1 == all.len() as i128;
    if let Some((run, _, _, within)) = sides.iter().find(|it| is_run(&it.0)) {
        let offset = draft.insert(plain(BinaryOp::Add, ty, [index, number(ty, -run[0])]));
        return Some(compare(draft, *within, offset, ty, run.len() as i128));
    }
    // One bit for each entry, in a constant as wide as the index.
    if outcomes.len() > ty.int_width()?.min(64) as usize {
        return None;
    }
    let bits = sides[0].0.iter().map(|at| 1 << at).sum();
    let shifted = draft.insert(plain(BinaryOp::LShr, ty, [number(ty, bits), index]));
    Some(draft.insert(cast(CastOp::Trunc, shifted, Type::I1)))
}
