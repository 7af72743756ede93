//! An arm of a select counts only where the condition picks it, so it may rely on that.

use super::super::Combiner;
use super::super::change::{Change, Fold};
use super::super::rule::Predicate;
use super::condition::Compare;
use super::simplify::{is_lanewise, is_speculable};
use super::{inputs, truth};
use crate::body::InstId;
use crate::ir::{Const, Flags, Inst, IntPredicate, Op, Value};
use crate::walk::{Attempt, Refused, Rule};

/// This comes before the written rules, which would only respell a select that is not needed.
pub const EQUAL_ARMS: &[Fold] = &[Fold {
    rule: Rule { name: "select-of-equal-arms", family: "select" },
    about: "Where its equality holds both arms of a select agree, so the other arm will do.",
    on: |op| op == Op::Select,
    find: select_of_equal_arms,
}];

pub const FOLDS: &[Fold] = &[
    Fold {
        rule: Rule { name: "simplify-arm", family: "select" },
        about: "An arm of a select is simplified by what the condition says where it is picked.",
        on: |op| op == Op::Select,
        find: simplify_arm,
    },
    Fold {
        rule: Rule { name: "implied-select", family: "select" },
        about: "A select in an arm of another is skipped where the outer condition decides it.",
        on: |op| op == Op::Select,
        find: implied_select,
    },
];

/// How many instructions deep a value is substituted.
const MAX_DEPTH: u32 = 3;

/// Where the select's operand `arm` is picked, `old` has the value of `new`.
#[derive(Clone, Copy)]
pub struct Equality {
    pub arm: usize,
    pub old: Value,
    pub new: Value,
}

impl Equality {
    /// Equal pointers may point into different objects, so only null stands for one.
    pub fn all_from(c: &Combiner, condition: Value) -> impl Iterator<Item = Equality> {
        let of_arm = move |arm: usize| {
            let own = Equality { arm, old: condition, new: truth(c.type_of(condition), arm == 1) };
            let equal = Compare::of(c, condition, arm == 1).filter(|it| {
                it.predicate == Predicate::Int(IntPredicate::Eq)
                    && (c.type_of(it.left).int_width().is_some()
                        || it.right.constant().is_some_and(Const::is_zero))
            });
            let ways = equal.into_iter().flat_map(|it| [it, it.swapped()]);
            ways.map(move |it| Equality { arm, old: it.left, new: it.right }).chain([own])
        };
        [1, 2].into_iter().flat_map(of_arm).filter(|it| it.old.constant().is_none())
    }

    /// `value` with the substitution made, if that comes to a value that exists.
    fn apply(
        self,
        c: &Combiner,
        value: Value,
        depth: u32,
        simplify: &mut impl FnMut(InstId, &Inst) -> Option<Value>,
    ) -> Option<Value> {
        if value == self.old {
            return Some(self.new);
        }
        let id = value.inst().filter(|&it| depth > 0 && is_lanewise(c, c.inst(it)))?;
        let mut changed: Option<Inst> = None;
        for (index, &operand) in inputs(c.inst(id)).iter().enumerate() {
            if let Some(new) = self.apply(c, operand, depth - 1, simplify) {
                changed.get_or_insert_with(|| without_flags(c.inst(id))).operands[index] = new;
            }
        }
        simplify(id, &changed?).filter(|&it| it != value)
    }

    /// The instruction that reads `old` on behalf of `value` alone.
    fn private_reader(self, c: &Combiner, value: Value, depth: u32) -> Option<InstId> {
        let id = value.inst().filter(|&it| depth > 0 && c.is_used_once(it))?;
        let inst = Some(c.inst(id)).filter(|it| is_lanewise(c, it) && is_speculable(it))?;
        let deeper = || inputs(inst).iter().find_map(|&it| self.private_reader(c, it, depth - 1));
        if inst.operands.contains(&self.old) { Some(id) } else { deeper() }
    }
}

fn without_flags(inst: &Inst) -> Inst {
    Inst::new(inst.op, inst.ty, inst.operands.iter().copied())
}

fn select_of_equal_arms(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (operands, bits) = (&c.inst(id).operands, c.bits(id));
    for equality in Equality::all_from(c, operands[0]).filter(|it| it.old != operands[0]) {
        let (picked, other) = (operands[equality.arm], operands[3 - equality.arm]);
        // The other arm takes over, so it may be poison only where the select was.
        let mut flagged = Vec::new();
        let mut exactly = |source: InstId, inst: &Inst| {
            let is_poisoned_alike = || {
                !bits.may_create_poison(&without_flags(c.inst(source)))
                    && inputs(inst).iter().all(|&it| bits.implies_poison(it, operands[0]))
            };
            let value = c
                .exactly(inst)
                .or_else(|| if is_poisoned_alike() { c.simplified(inst, id) } else { None });
            if value.is_some() && !c.inst(source).flags.is_empty() {
                flagged.push(source);
            }
            if inst.op.call_site().is_none() || is_speculable(inst) { value } else { None }
        };
        let theirs = equality.apply(c, other, MAX_DEPTH, &mut exactly).unwrap_or(other);
        let ours = equality.apply(c, picked, MAX_DEPTH, &mut |_, it| c.simplified(it, id));
        if ours != Some(theirs) && picked != theirs && ours != Some(other) {
            continue;
        }
        let plain = |it: &mut Inst| it.flags = Flags::empty();
        let draft = flagged.into_iter().fold(c.draft(id), |draft, it| draft.modify(it, plain));
        let [old, new, picked, shown] =
            [equality.old, equality.new, picked, other].map(|it| c.show(it));
        return draft.gives(other).because(format_args!(
            "Where {old} is {new}, {shown} has the value of {picked}, so it is right either way."
        ));
    }
    Err(Refused)
}

fn simplify_arm(c: &Combiner, id: InstId) -> Attempt<Change> {
    let operands = &c.inst(id).operands;
    for equality in Equality::all_from(c, operands[0]) {
        let Equality { arm, old, new } = equality;
        let is_plain =
            |value: Value| value.constant().is_some() && c.bits(id).is_well_defined(value);
        let simpler =
            equality.apply(c, operands[arm], MAX_DEPTH, &mut |_, it| c.simplified(it, id));
        let draft = match simpler {
            Some(value) if is_plain(new) || is_plain(value) => {
                c.draft(id).modify(id, |it| it.operands[arm] = value)
            }
            _ if is_plain(new)
                && !c.type_of(old).is_vector()
                && let Some(reader) = equality.private_reader(c, operands[arm], 2) =>
            {
                c.draft(id).modify(reader, |it| it.replace_operand(old, new))
            }
            _ => continue,
        };
        let [picked, old, new] = [operands[arm], old, new].map(|it| c.show(it));
        return draft.because(format_args!("{picked} is picked only where {old} is {new}."));
    }
    Err(Refused)
}

fn implied_select(c: &Combiner, id: InstId) -> Attempt<Change> {
    let operands = &c.inst(id).operands;
    let decided = |arm: usize| {
        let [test, yes, no] = c.select_parts(operands[arm])?;
        let outcome = c.implied(operands[0], arm == 1, test)?;
        let skip = |it: &mut Inst| it.operands[arm] = if outcome { yes } else { no };
        let (picked, test) = (c.show(operands[arm]), c.show(test));
        let reason =
            format_args!("Wherever {picked} is picked, its condition {test} is {outcome}.");
        c.draft(id).modify(id, skip).because(reason).ok()
    };
    decided(1).or_else(|| decided(2)).ok_or(Refused)
}
