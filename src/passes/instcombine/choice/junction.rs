//! Two conditions on the same values become one.

use super::super::Combiner;
use super::super::change::{Change, Draft, Fold};
use super::super::rule::{Predicate, Range};
use super::condition::{BitTest, Compare, Junction};
use super::{splat, truth};
use crate::body::InstId;
use crate::ir::{BinaryOp, Flags, Inst, Int, IntPredicate, Op, Type, Value};
use crate::walk::{Attempt, Refused, Rule};

pub const FOLDS: &[Fold] = &[
    Fold {
        rule: Rule { name: "implied-condition", family: "junction" },
        about: "Where one side of an `and` or `or` settles the other, one side is enough.",
        on: is_junction,
        find: implied_condition,
    },
    Fold {
        rule: Rule { name: "merge-conditions", family: "junction" },
        about: "Two tests of the same operands, or of one value's range or bits, become one.",
        on: is_junction,
        find: merge_conditions,
    },
    Fold {
        rule: Rule { name: "merge-distant-conditions", family: "junction" },
        about: "Two tests in a chain of `and` or of `or` become one.",
        on: is_junction,
        find: merge_distant_conditions,
    },
    Fold {
        rule: Rule { name: "merge-differing-conditions", family: "junction" },
        about: "The `xor` of two tests of the same operands, or of one value's range, is one test.",
        on: |op| op == Op::Binary(BinaryOp::Xor),
        find: merge_differing_conditions,
    },
];

fn is_junction(op: Op) -> bool {
    matches!(op, Op::Binary(BinaryOp::And | BinaryOp::Or) | Op::Select)
}

fn implied_condition(c: &Combiner, id: InstId) -> Attempt<Change> {
    let Junction { is_and, is_lazy, parts: [a, b] } = Junction::of(c, c.inst(id)).ok_or(Refused)?;
    for (known, asked) in [(a, b), (b, a)] {
        let Some(outcome) = c.implied(known, is_and, asked) else { continue };
        let result = match outcome == is_and {
            true if is_lazy && known == b && !c.bits(id).implies_poison(b, a) => continue,
            true => known,
            false => truth(c.inst(id).ty, !is_and),
        };
        return c.draft(id).gives(result).because(format_args!(
            "Where {} is {is_and}, {} is {outcome}, so {} is {}.",
            c.show(known),
            c.show(asked),
            c.show(id),
            c.show(result)
        ));
    }
    Err(Refused)
}

/// One test that does the work of two.
enum Merged {
    Constant(bool),
    Compare(Compare, Flags),
    /// The value, with only the bits of the mask if there is one, is in the range.
    Range(Value, Option<Int>, Range),
    Bits(BitTest),
    /// The value has every bit of both masks.
    Covers(Value, [Value; 2]),
}

impl Merged {
    /// The test that is true exactly where both conditions are `holds`.
    fn of(c: &Combiner, parts: [Value; 2], holds: bool, is_lazy: bool) -> Option<Merged> {
        let by_bits = || Merged::of_bits(parts.map(|it| BitTest::of(c, it, holds)));
        let [Some(a), Some(b)] = parts.map(|it| Compare::of(c, it, holds)) else {
            return by_bits();
        };
        let are_unshared = parts.iter().all(|&it| c.is_used_once(it));
        Merged::of_outcomes(c, parts, [a, b], |a, b| a & b)
            .or_else(|| {
                let (value, [a, b]) = a.ranges(b, c)?;
                let whole = a.both(&b).map(|it| Merged::Range(value, None, it));
                whole.or_else(
                    || if are_unshared { Merged::of_twin_gaps(value, [a, b]) } else { None },
                )
            })
            .or_else(by_bits)
            .or_else(|| if !is_lazy { Merged::of_masks(c, [a, b]) } else { None })
    }

    fn of_outcomes(
        c: &Combiner,
        parts: [Value; 2],
        [a, b]: [Compare; 2],
        combine: fn(u8, u8) -> u8,
    ) -> Option<Merged> {
        let other = b.aligned_with(a)?.predicate;
        let every = a
            .predicate
            .with_outcomes(other, 1)
            .map(|it| it.outcomes() | it.inverse().outcomes())?;
        let outcomes = combine(a.predicate.outcomes(), other.outcomes());
        if outcomes == 0 || outcomes == every {
            return Some(Merged::Constant(outcomes == every));
        }
        let flags = parts.iter().filter_map(|&it| c.cx.body().def(it)).map(|it| it.flags);
        let predicate = a.predicate.with_outcomes(other, outcomes)?;
        Some(Merged::Compare(
            Compare { predicate, ..a },
            flags.fold(Flags::FAST, Flags::intersection),
        ))
    }

    /// The two ranges leave out stretches that are the same but for one bit.
    fn of_twin_gaps(value: Value, ranges: [Range; 2]) -> Option<Merged> {
        let [a, b] = ranges.map(|it| it.outside());
        let bit = a.first() ^ b.first();
        let lower = if (a.first() & &bit).is_zero() { &a } else { &b };
        let keeps_bit = (lower.first() ^ &lower.last()).leading_zeros() > bit.leading_zeros();
        if !bit.is_power_of_two() || a.size() != b.size() || !keeps_bit {
            return None;
        }
        Some(Merged::Range(value, Some(!&bit), lower.outside()))
    }

    fn of_bits(tests: [Option<BitTest>; 2]) -> Option<Merged> {
        let [a, b] = tests;
        let (a, mut b) = a.zip(b).map(|(a, b)| if a.is_equal { (a, b) } else { (b, a) })?;
        if a.value != b.value || !a.is_equal || a.conflicts_with(&b) {
            return None;
        }
        if !b.is_equal {
            // The first test fixes all the other bits, so this is the one that has to differ.
            let free = Some(&b.mask & &!&a.mask).filter(Int::is_power_of_two)?;
            b.bits = &b.bits ^ &free;
        }
        Some(Merged::Bits(BitTest { mask: &a.mask | &b.mask, bits: &a.bits | &b.bits, ..a }))
    }

    fn of_masks(c: &Combiner, compares: [Compare; 2]) -> Option<Merged> {
        let covered = |it: Compare| {
            let and = c.made_by(it.left, Op::Binary(BinaryOp::And))?;
            let mask = and.operands.iter().position(|&operand| operand == it.right)?;
            if it.predicate == Predicate::Int(IntPredicate::Eq) {
                Some((and.operands[1 - mask], it.right))
            } else {
                None
            }
        };
        let [a, b] = compares.map(|it| covered(it).or_else(|| covered(it.swapped())));
        a.zip(b).filter(|(a, b)| a.0 == b.0).map(|(a, b)| Merged::Covers(a.0, [a.1, b.1]))
    }

    /// The instruction that is `holds` where this test is true, unless that is a constant.
    fn build(self, c: &Combiner, draft: &mut Draft, ty: Type, holds: bool) -> Result<Inst, Value> {
        let mut apply = |op, like: Value, operands: [Value; 2]| {
            draft.insert(Inst::new(Op::Binary(op), c.type_of(like), operands))
        };
        let equality = |is_equal: bool, operands: [Value; 2]| {
            let predicate = if is_equal == holds { IntPredicate::Eq } else { IntPredicate::Ne };
            Inst::new(Op::ICmp(predicate), ty, operands)
        };
        Ok(match self {
            Merged::Constant(outcome) => return Err(truth(ty, outcome == holds)),
            Merged::Compare(compare, flags) => {
                let Compare { predicate, left, right } =
                    if holds { compare } else { compare.inverse() };
                Inst { flags, ..Inst::new(predicate.op(), ty, [left, right]) }
            }
            Merged::Range(value, mask, range) => {
                let like = |lane| splat(c.type_of(value), lane);
                let (predicate, offset, bound) = if holds { range } else { range.outside() }.test();
                let mut tested =
                    mask.map_or(value, |it| apply(BinaryOp::And, value, [value, like(it)]));
                if !offset.is_zero() {
                    tested = apply(BinaryOp::Add, value, [tested, like(offset)]);
                }
                Inst::new(Op::ICmp(predicate), ty, [tested, like(bound)])
            }
            Merged::Bits(BitTest { value, mask, bits, is_equal }) => {
                let like = |lane| splat(c.type_of(value), lane);
                equality(is_equal, [apply(BinaryOp::And, value, [value, like(mask)]), like(bits)])
            }
            Merged::Covers(value, masks) => {
                let mask = apply(BinaryOp::Or, value, masks);
                equality(true, [apply(BinaryOp::And, value, [value, mask]), mask])
            }
        })
    }

    fn subject(&self) -> &'static str {
        match self {
            Merged::Constant(_) | Merged::Compare(..) => "compare the same two values",
            Merged::Range(..) => "test the range of one value",
            Merged::Bits(_) | Merged::Covers(..) => "test bits of one value",
        }
    }

    fn replace(self, c: &Combiner, id: InstId, [a, b]: [Value; 2], holds: bool) -> Attempt<Change> {
        let (mut draft, subject) = (c.draft(id), self.subject());
        let draft = match self.build(c, &mut draft, c.inst(id).ty, holds) {
            Ok(test) => draft.becomes(test),
            Err(constant) => draft.gives(constant),
        };
        draft.because(format_args!(
            "{} and {} {subject}, so one test will do.",
            c.show(a),
            c.show(b)
        ))
    }
}

fn merge_conditions(c: &Combiner, id: InstId) -> Attempt<Change> {
    let Junction { is_and, is_lazy, parts } = Junction::of(c, c.inst(id)).ok_or(Refused)?;
    Merged::of(c, parts, is_and, is_lazy).ok_or(Refused)?.replace(c, id, parts, is_and)
}

fn merge_distant_conditions(c: &Combiner, id: InstId) -> Attempt<Change> {
    let ty = c.inst(id).ty;
    let outer = Junction::of(c, c.inst(id)).ok_or(Refused)?;
    let attempt = |side: usize, inner_side: usize| {
        let (chain, single) = (outer.parts[side], outer.parts[1 - side]);
        let mut inner = Junction::of(c, c.cx.body().def(chain)?)
            .filter(|it| it.is_and == outer.is_and && c.is_used_once(chain))?;
        // A test that a select guards may not move ahead of its guard.
        let is_unguarded = !(inner.is_lazy && inner_side == 1);
        let pair = [single, inner.parts[inner_side]];
        if outer.is_lazy && !(is_unguarded && side == 0) {
            return None;
        }
        let merged = Merged::of(c, pair, outer.is_and, outer.is_lazy || inner.is_lazy)?;
        let (mut draft, subject) = (c.draft(id), merged.subject());
        let test = merged.build(c, &mut draft, ty, outer.is_and);
        inner.parts[inner_side] = test.map_or_else(|constant| constant, |it| draft.insert(it));
        let [a, b] = pair.map(|it| c.show(it));
        let reason =
            format_args!("{a} and {b} {subject}, and the order of the chain does not matter.");
        draft.becomes(inner.inst(ty)).because(reason).ok()
    };
    [(1, 0), (1, 1), (0, 0), (0, 1)].into_iter().find_map(|(a, b)| attempt(a, b)).ok_or(Refused)
}

fn merge_differing_conditions(c: &Combiner, id: InstId) -> Attempt<Change> {
    let parts = [c.inst(id).operands[0], c.inst(id).operands[1]];
    let [Some(a), Some(b)] = parts.map(|it| Compare::of(c, it, true)) else { return Err(Refused) };
    let by_range = || {
        let (value, [a, b]) = a.ranges(b, c)?;
        if !parts.iter().any(|&it| c.is_used_once(it)) {
            return None;
        }
        Some(Merged::Range(value, None, a.either(&b)?.both(&a.both(&b)?.outside())?))
    };
    let merged = Merged::of_outcomes(c, parts, [a, b], |a, b| a ^ b).or_else(by_range);
    merged.ok_or(Refused)?.replace(c, id, parts, true)
}
