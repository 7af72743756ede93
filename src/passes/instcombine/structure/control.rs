//! Branches, switches and `unreachable`, and moving code to the block that needs it.

use super::Combiner;
use super::query::{cast, int_of};
use super::{Change, Fold};
use crate::body::{BlockId, InstId, Var};
use crate::ir::{
    AttrWord, BinaryOp, CastOp, Const, Flags, Inst, Int, MemoryEffects, Op, Signedness, Type, Value,
};
use crate::passes::instcombine::dead::is_pinned;
use crate::walk::{Refused, Rule};

pub const SINK: &[Fold] = &[Fold {
    rule: Rule { name: "sink", family: "sink" },
    about: "An instruction moves to the one block that uses it, if that runs no more often.",
    on: |op| !op.is_terminator() && !matches!(op, Op::Phi | Op::Alloca { .. } | Op::Store(_)),
    find: |c, id| sink(c, id).ok_or(Refused),
}];

pub const FOLDS: &[Fold] = &[
    Fold {
        rule: Rule { name: "branch-either-way", family: "branch" },
        about: "A branch with one destination needs no condition.",
        on: |op| op == Op::Br,
        find: |c, id| forget_condition(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "branch-settles", family: "branch" },
        about: "Past a branch, its condition is a constant.",
        on: |op| op == Op::Br,
        find: |c, id| propagate_condition(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "before-unreachable", family: "branch" },
        about: "What always leads to unreachable never runs.",
        on: |op| op == Op::Unreachable,
        find: |c, id| erase_before_unreachable(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "switch-operand", family: "switch" },
        about: "An extension or added constant moves into the cases.",
        on: |op| op == Op::Switch,
        find: |c, id| switch_on_operand(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "switch-narrow", family: "switch" },
        about: "A switch leaves out the high bits that never differ.",
        on: |op| op == Op::Switch,
        find: |c, id| narrow_switch(c, id).ok_or(Refused),
    },
];

/// An instruction with more uses than this is not worth the search.
const MAX_SUNK_USES: usize = 32;
/// How many uses of its condition a branch looks at, since each of them may be a branch too.
const MAX_SETTLED_USES: usize = 256;

impl Combiner<'_> {
    /// Whether `value` exists before `block` starts.
    pub fn dominates_block(&self, value: Value, block: BlockId) -> bool {
        let Some(def) = value.inst() else { return true };
        // The result of an `invoke` exists only along one of its edges.
        !self.inst(def).op.is_terminator()
            && self
                .cx
                .body()
                .block_of(def)
                .is_some_and(|above| above != block && self.dominators().dominates(above, block))
    }

    /// Whether every path to `block` goes from `from` to `to`.
    pub fn edge_dominates(&self, from: BlockId, to: BlockId, block: BlockId) -> bool {
        let mut others = self.cfg.predecessors(to).iter().filter(|&&it| it != from);
        self.dominators().dominates(to, block)
            && to != from
            && others.all(|&it| self.dominators().dominates(to, it))
    }

    /// Whether the edge goes back, closing a loop.
    pub fn is_retreating(&self, from: BlockId, to: BlockId) -> bool {
        self.rank[from] >= self.rank[to] || !self.live.contains(from)
    }

    /// Whether the rest of its block may write to memory that a load can see.
    pub fn is_written_after(&self, id: InstId) -> bool {
        let visible = MemoryEffects::WRITE - MemoryEffects::HIDDEN;
        self.code_after(id).any(|it| self.module.effects(self.inst(it)).memory.intersects(visible))
    }

    /// Where each use of `value` by `user` happens: for a phi, at the end of an edge's source.
    fn blocks_of_use(&self, value: Value, user: InstId) -> impl Iterator<Item = BlockId> {
        let inst = self.inst(user);
        let edges = if inst.op == Op::Phi {
            Some(self.phis.sources(self.cx.body(), user, value))
        } else {
            None
        };
        let own_block = if inst.op == Op::Phi { None } else { self.cx.body().block_of(user) };
        edges.into_iter().flatten().chain(own_block)
    }
}

fn sink(c: &Combiner, id: InstId) -> Option<Change> {
    let (body, inst, users) = (c.cx.body(), c.inst(id), c.users_of(id));
    if users.len() > MAX_SUNK_USES {
        return None;
    }
    let mut blocks = users.iter().flat_map(|&user| c.blocks_of_use(id.into(), user));
    let (home, target) = (body.block_of(id)?, blocks.next()?);
    if target == home || !blocks.all(|it| it == target) {
        return None;
    }
    let is_next = c.only_predecessor(target) == Some(home);
    if !c.live.contains(target)
        || !is_next && !c.cfg.successors(target).is_empty()
        || !c.is_pure(inst)
    {
        return None;
    }
    let attrs = inst
        .op
        .call_site()
        .map(|it| it.attrs)
        .into_iter()
        .chain(c.module.callee(inst).map(|it| it.attrs));
    if !attrs.into_iter().all(|it| !c.module.has(it, AttrWord::Convergent)) {
        return None;
    }
    if c.module.effects(inst).reads() {
        let is_kept = is_next && !c.code_after(id).any(|it| c.module.effects(c.inst(it)).writes());
        c.cx.require(
            format_args!("memory stays as it is until {}", c.show(Value::Block(target))),
            is_kept,
        )
        .ok()?;
    }
    let is_left_behind = |&&user: &&InstId| {
        body.block_of(user).is_some_and(|it| !c.dominators().dominates(target, it))
    };
    let draft = c.cx.debug_users(Var::Result(id)).iter().filter(is_left_behind).fold(
        c.draft(id),
        |draft, &user| {
            draft.modify(user, |record| {
                record.replace_operand(id.into(), Const::poison(inst.ty).into())
            })
        },
    );
    draft.move_to(id, body.place_after_phis(target)?).explain(format_args!(
        "Only {} uses {}, so the other paths need not compute it.",
        c.show(Value::Block(target)),
        c.show(id)
    ))
}

fn forget_condition(c: &Combiner, id: InstId) -> Option<Change> {
    let &[condition, yes, no] = &c.inst(id).operands[..] else { return None };
    if yes != no || condition.constant().is_some() {
        return None;
    }
    c.draft(id).modify(id, |branch| branch.operands[0] = Const::zero(Type::I1).into()).explain(
        format_args!("Both ways lead to {}, whatever {} is.", c.show(yes), c.show(condition)),
    )
}

fn propagate_condition(c: &Combiner, id: InstId) -> Option<Change> {
    let &[condition, Value::Block(yes), Value::Block(no)] = &c.inst(id).operands[..] else {
        return None;
    };
    let home = c.cx.body().block_of(id)?;
    if yes == no {
        return None;
    }
    let outcome = |block| {
        [(yes, true), (no, false)]
            .into_iter()
            .find(|it| c.edge_dominates(home, it.0, block))
            .map(|it| it.1)
    };
    let (user, position, value) = c
        .users_of(condition)
        .iter()
        .take(MAX_SETTLED_USES)
        .filter(|&&it| it != id)
        .find_map(|&user| {
            let (inst, block) =
                (c.inst(user), c.cx.body().block_of(user).filter(|&it| c.live.contains(it))?);
            (0..inst.operands.len()).filter(|&at| inst.operands[at] == condition).find_map(|at| {
                let from = if inst.op == Op::Phi { inst.operands[at + 1].block() } else { None };
                let value = match from {
                    Some(from) if from == home => block == yes,
                    from => outcome(from.unwrap_or(block))?,
                };
                Some((user, at, value))
            })
        })?;
    let known = Value::from(Const::int(Int::bool(value)));
    // A phi lists a block once for each edge from it, and those entries must stay alike.
    let draft = c.draft(id).modify(user, |inst| match inst.op {
        Op::Phi => {
            let from = inst.operands[position + 1];
            inst.operands
                .chunks_exact_mut(2)
                .filter(|pair| pair[1] == from)
                .for_each(|pair| pair[0] = known);
        }
        _ => inst.replace_operand(condition, known),
    });
    draft.explain(format_args!(
        "This use of {} is reached only when the branch found it {value}.",
        c.show(condition)
    ))
}

fn erase_before_unreachable(c: &Combiner, id: InstId) -> Option<Change> {
    let last = c
        .code_before(id)
        .next()
        .filter(|&it| c.falls_through(it) && !is_pinned(c.cx.body(), c.inst(it)))?;
    c.draft(id).erase(last).explain(format_args!(
        "This {} always goes on to unreachable, so it never runs.",
        c.inst(last).op.mnemonic()
    ))
}

/// The switch on `value` instead, with each case mapped.
fn with_cases(
    c: &Combiner,
    id: InstId,
    value: Value,
    map: impl Fn(&Int) -> Option<Int>,
) -> Option<Inst> {
    let mut switch = c.inst(id).clone();
    switch.operands[0] = value;
    for case in switch.operands.iter_mut().step_by(2).skip(1) {
        *case = Const::int(map(int_of(*case)?)?).into();
    }
    Some(switch)
}

fn switch_on_operand(c: &Combiner, id: InstId) -> Option<Change> {
    let tested = c.inst(id).operands[0];
    let inst = c.cx.body().def(tested)?;
    let (value, cut) = match (inst.op, &inst.operands[..]) {
        (Op::Binary(BinaryOp::Add), &[value, added]) => {
            (value, with_cases(c, id, value, |case| Some(case - int_of(added)?))?)
        }
        (Op::Cast(op @ (CastOp::ZExt | CastOp::SExt)), &[value]) => {
            let sign = if op == CastOp::ZExt { Signedness::Unsigned } else { Signedness::Signed };
            let width = c.type_of(value).int_width()?;
            (
                value,
                with_cases(c, id, value, |case| {
                    Some(case.resize(width, sign))
                        .filter(|it| it.resize(case.width(), sign) == *case)
                })?,
            )
        }
        _ => return None,
    };
    c.draft(id).becomes(cut).explain(format_args!(
        "Each case of {} stands for one value of {}, so the switch can test that.",
        c.show(tested),
        c.show(value)
    ))
}

fn narrow_switch(c: &Combiner, id: InstId) -> Option<Change> {
    let (switch, tested) = (c.inst(id), c.inst(id).operands[0]);
    let known = c.bits(id).known(tested)?;
    if tested.constant().is_some() {
        return None;
    }
    let cases = switch.cases().filter_map(|(case, _)| case.as_int());
    let spare = cases.map(Int::leading_zeros).fold(known.leading_zeros(), u32::min);
    let width = Some(known.width - spare).filter(|&it| it > 0 && spare > 0)?;
    let ty = Some(Type::int(width)).filter(|&it| c.is_worth_retyping(c.type_of(tested), it))?;
    let mut draft = c.draft(id);
    let narrow = draft.insert(Inst { flags: Flags::NUW, ..cast(CastOp::Trunc, tested, ty) });
    draft
        .becomes(with_cases(c, id, narrow, |case| Some(case.resize(width, Signedness::Unsigned)))?)
        .explain(format_args!(
            "The top {spare} bits are 0 in {} and in every case, so {ty} tells them apart.",
            c.show(tested)
        ))
}
