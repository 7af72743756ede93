//! Moving an operation across a phi: down where every edge does it, up where it then folds.

use super::Combiner;
use super::memory::aligned;
use super::query::{cast, int_of};
use super::{Change, Fold};
use crate::body::{BlockId, InstId, Place};
use crate::ir::{BinaryOp, CastOp, Const, Flags, Inst, Int, Op, Signedness, Value};
use crate::walk::{Refused, Rule};

pub const FOLDS: &[Fold] = &[
    Fold {
        rule: Rule { name: "phi-of-extensions", family: "phi" },
        about: "A phi of zero-extended values and small constants is made narrow.",
        on: |op| op == Op::Phi,
        find: |c, id| narrow_phi(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "phi-of-operations", family: "phi" },
        about: "What every edge does last is done once, after the phi.",
        on: |op| op == Op::Phi,
        find: |c, id| sink_operation(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "operation-into-phi", family: "phi" },
        about: "An operation on a phi of constants is worked out for each edge.",
        on: |op| {
            matches!(
                op,
                Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::ExtractValue(_)
            )
        },
        find: |c, id| hoist_operation(c, id).ok_or(Refused),
    },
];

fn narrow_phi(c: &Combiner, id: InstId) -> Option<Change> {
    let (body, phi) = (c.cx.body(), c.inst(id));
    let source = |value| {
        let extension = c.made_by(value, Op::Cast(CastOp::ZExt))?;
        if c.has_one_user(value) { Some(extension.operands[0]) } else { None }
    };
    let ty = c.type_of(phi.incoming().find_map(|(value, _)| source(value))?);
    // With fewer extensions, `operation-into-phi` would undo this.
    let constants = phi.incoming().filter(|(value, _)| value.constant().is_some()).count();
    if constants == 0 || phi.incoming().count() < constants + 2 {
        return None;
    }
    let mut narrow = Inst::new(Op::Phi, ty, phi.operands.clone());
    for value in narrow.operands.iter_mut().step_by(2) {
        *value = match int_of(*value) {
            Some(wide) => {
                let cut = wide.resize(ty.int_width()?, Signedness::Unsigned);
                if cut.resize(wide.width(), Signedness::Unsigned) != *wide {
                    return None;
                }
                Const::int(cut).into()
            }
            None => source(*value).filter(|&it| c.type_of(it) == ty)?,
        };
    }
    let mut draft = c.draft(id);
    let narrow = draft.insert(narrow);
    let wide = draft
        .insert_at(cast(CastOp::ZExt, narrow, phi.ty), body.place_after_phis(body.block_of(id)?)?);
    draft.gives(wide).explain(format_args!(
        "Every value of {} fits in {ty}, so one extension after it will do.",
        c.show(id)
    ))
}

fn sink_operation(c: &Combiner, id: InstId) -> Option<Change> {
    let (body, phi) = (c.cx.body(), c.inst(id));
    let (block, first) = (body.block_of(id)?, body.def(*phi.operands.first()?)?);
    let is_alike = |value| {
        body.def(value).filter(|it| {
            let types =
                |inst: &Inst| inst.operands.iter().map(|&it| c.type_of(it)).collect::<Vec<_>>();
            let is_same_op =
                it.op == first.op || matches!((it.op, first.op), (Op::Load(_), Op::Load(_)));
            is_same_op && c.has_one_user(value) && types(it) == types(first)
        })
    };
    let arms: Vec<&Inst> =
        phi.incoming().map(|(value, _)| is_alike(value)).collect::<Option<_>>()?;
    let differs =
        |&index: &usize| arms.iter().any(|it| it.operands[index] != first.operands[index]);
    let varying: Vec<usize> = (0..first.operands.len()).filter(differs).collect();
    if !can_sink(c, phi, &arms, &varying) {
        return None;
    }

    let mut merged = Inst::new(first.op, phi.ty, first.operands.clone());
    merged.flags = arms.iter().fold(first.flags, |flags, it| flags & it.flags);
    merged.attachments = first
        .attachments
        .iter()
        .copied()
        .filter(|it| arms.iter().all(|arm| arm.attachments.contains(it)))
        .collect();
    if let Op::Load(_) = first.op {
        merged.op = Op::Load(aligned(arms.iter().map(|it| c.alignment(it)).min()??));
    }
    let mut draft = c.draft(id);
    for (index, operand) in merged.operands.iter_mut().enumerate() {
        if varying.contains(&index) {
            let incoming = arms
                .iter()
                .zip(phi.incoming())
                .flat_map(|(arm, (_, from))| [arm.operands[index], Value::Block(from)]);
            *operand = draft.insert(Inst::new(Op::Phi, c.type_of(*operand), incoming));
        } else if !c.dominates_block(*operand, block) {
            return None;
        }
    }
    let merged = draft.insert_at(merged, body.place_after_phis(block)?);
    draft.gives(merged).explain(format_args!(
        "Every value of {} comes from the same kind of {}, so that is done once, after the edges meet.", c.show(id), first.op.mnemonic()))
}

/// Whether one operation after the phi is safe, and no dearer than one on each edge.
fn can_sink(c: &Combiner, phi: &Inst, arms: &[&Inst], varying: &[usize]) -> bool {
    let first = arms[0];
    let is_alloca =
        |value| c.cx.body().def(value).is_some_and(|it| matches!(it.op, Op::Alloca { .. }));
    let is_stack_slot = |it: &Inst| {
        is_alloca(it.operands[0]) && it.operands[1..].iter().all(|it| it.constant().is_some())
    };
    match first.op {
        Op::Cast(_) => c.is_worth_retyping(phi.ty, c.type_of(first.operands[0])),
        Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_) => varying.len() < 2,
        Op::ExtractValue(_) | Op::InsertValue(_) => true,
        Op::GetElementPtr(_) => {
            let is_variable = |&index: &usize| {
                index == 0 || arms.iter().all(|it| it.operands[index].constant().is_none())
            };
            varying.len() < 2
                && varying.iter().all(is_variable)
                && !arms.iter().all(|it| is_stack_slot(it))
        }
        Op::Load(_) => phi.incoming().zip(arms).all(|((value, from), load)| {
            let pointer = load.operands[0];
            let is_cheap = c.cx.body().def(pointer).is_some_and(|it| match it.op {
                Op::GetElementPtr(_) => is_stack_slot(it),
                Op::Alloca { .. } => {
                    it.flags.contains(Flags::SWIFTERROR)
                        || c.users_of(pointer).iter().all(|&it| {
                            c.memory().location(c.inst(it)).is_some_and(|it| it.pointer == pointer)
                        })
                }
                _ => false,
            });
            !is_cheap
                && c.memory().location(load).is_some()
                && value.inst().is_some_and(|load| {
                    c.cx.body().block_of(load) == Some(from) && !c.is_written_after(load)
                })
        }),
        _ => false,
    }
}

fn hoist_operation(c: &Combiner, id: InstId) -> Option<Change> {
    let (body, inst) = (c.cx.body(), c.inst(id));
    let (&subject, others) = inst.operands.split_first()?;
    let phi = c.made_by(subject, Op::Phi)?;
    if !others.iter().all(|it| it.constant().is_some()) {
        return None;
    }
    let is_twin = |&user: &InstId| {
        let user = c.inst(user);
        (user.op, user.ty, user.flags, &user.operands)
            == (inst.op, inst.ty, inst.flags, &inst.operands)
    };
    let is_worthwhile = !matches!(inst.op, Op::Cast(_)) || c.is_worth_retyping(phi.ty, inst.ty);
    if !is_worthwhile || !c.users_of(subject).iter().all(is_twin) {
        return None;
    }

    let (block, mut draft) = (body.block_of(subject.inst()?)?, c.draft(id));
    let (mut operands, mut has_copy) = (Vec::new(), false);
    for (value, from) in phi.incoming() {
        let mut copy =
            Inst { flags: inst.flags, ..Inst::new(inst.op, inst.ty, inst.operands.clone()) };
        copy.operands[0] = value;
        let result = match c.folder.fold(&copy).or_else(|| settled_on_edge(c, &copy, from, block)) {
            Some(constant) => constant.into(),
            None => {
                let exit = body
                    .last_inst(from)
                    .filter(|&it| c.inst(it).op == Op::Br && c.inst(it).operands.len() == 1)?;
                let can_trap = matches!(inst.op, Op::Binary(op) if BinaryOp::is_division(op))
                    && int_of(others[0]).is_none_or(|it| it.is_zero() || it.is_all_ones());
                // On a back edge the copy would meet the phi again, for ever.
                if has_copy || can_trap || c.is_retreating(from, block) {
                    return None;
                }
                has_copy = true;
                draft.insert_at(copy, Place::Before(exit))
            }
        };
        operands.extend([result, Value::Block(from)]);
    }
    let new =
        draft.insert_at(Inst::new(Op::Phi, inst.ty, operands), Place::Before(subject.inst()?));
    c.users_of(subject).iter().fold(draft, |draft, &user| draft.replace(user, new)).explain(
        format_args!(
            "The {} of {} can be worked out edge by edge, leaving a phi of the results.",
            inst.op.mnemonic(),
            c.show(subject)
        ),
    )
}

/// The outcome of a compare, where the branch into `block` has just made the same one or its opposite.
fn settled_on_edge(c: &Combiner, compare: &Inst, from: BlockId, block: BlockId) -> Option<Const> {
    let Op::ICmp(predicate) = compare.op else { return None };
    let branch = c.inst(c.cx.body().last_inst(from)?);
    let (Op::Br, &[condition, yes, no]) = (branch.op, &branch.operands[..]) else { return None };
    let test =
        c.cx.body().def(condition).filter(|it| it.operands == compare.operands && yes != no)?;
    let is_same = test.op == compare.op;
    if !is_same && test.op != Op::ICmp(predicate.inverse()) {
        return None;
    }
    Some(Const::int(Int::bool(is_same == (yes == Value::Block(block)))))
}
