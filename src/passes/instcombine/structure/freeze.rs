//! `freeze` goes where nothing needs it, and otherwise moves up to where the poison may come from.

use super::Combiner;
use super::{Change, Fold};
use crate::body::{InstId, Place};
use crate::ir::{Const, Flags, Inst, Op, Value};
use crate::passes::fold::{is_poison, is_undef};
use crate::walk::{Refused, Rule};

pub const FOLDS: &[Fold] = &[
    Fold {
        rule: Rule { name: "needless-freeze", family: "freeze" },
        about: "A value that is never undef or poison needs no `freeze`.",
        on: is_freeze,
        find: |c, id| drop_needless(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "freeze-operand", family: "freeze" },
        about: "A `freeze` moves to the one operand that may be poison.",
        on: is_freeze,
        find: |c, id| freeze_operand(c, id).ok_or(Refused),
    },
    Fold {
        rule: Rule { name: "share-frozen", family: "freeze" },
        about: "A later use of a value that has been frozen takes the frozen one.",
        on: is_freeze,
        find: |c, id| share(c, id).ok_or(Refused),
    },
];

fn is_freeze(op: Op) -> bool {
    op == Op::Freeze
}

fn drop_needless(c: &Combiner, id: InstId) -> Option<Change> {
    let (value, ty) = (c.inst(id).operands[0], c.inst(id).ty);
    if value.constant().is_some_and(|it| is_undef(it) || is_poison(it)) && !ty.is_aggregate() {
        let why = format_args!("{} may be any one value, and zero is the simplest.", c.show(id));
        return c.draft(id).gives(Const::zero(ty)).explain(why);
    }
    if !c.bits(id).is_well_defined(value) {
        return None;
    }
    c.draft(id).gives(value).explain(format_args!("{} is never undef or poison.", c.show(value)))
}

fn freeze_operand(c: &Combiner, id: InstId) -> Option<Change> {
    let (value, bits) = (c.inst(id).operands[0], c.bits(id));
    let inst = c.single_use(value).filter(|it| !matches!(it.op, Op::Call(_)))?;
    let plain = Inst { flags: Flags::empty(), ..inst.clone() };
    let mut doubtful = inst.operands.iter().filter(|&&it| !bits.is_well_defined(it));
    let source = doubtful.next().copied();
    if bits.may_create_poison(&plain) || !doubtful.all(|&it| Some(it) == source) {
        return None;
    }
    let (def, mut draft) = (value.inst()?, c.draft(id));
    let frozen = source.map(|source| {
        let freeze = Inst::new(Op::Freeze, c.type_of(source), [source]);
        (source, draft.insert_at(freeze, Place::Before(def)))
    });
    let draft = draft.modify(def, |inst| {
        inst.flags = Flags::empty();
        let operands = inst.operands.iter_mut();
        operands.for_each(|it| *it = frozen.filter(|by| by.0 == *it).map_or(*it, |by| by.1));
    });
    draft.gives(value).explain(format_args!(
        "Without flags, {} is poison only if an operand is, so that is what gets frozen.",
        c.show(value)
    ))
}

fn share(c: &Combiner, id: InstId) -> Option<Change> {
    let value = c.inst(id).operands[0];
    let is_later = |&&user: &&InstId| {
        let is_live = c.cx.body().block_of(user).is_some_and(|it| c.live.contains(it));
        user != id
            && is_live
            && c.inst(user).op != Op::Phi
            && c.dominators().precedes(c.cx.body(), id, user)
    };
    let &user = c.users_of(value).iter().find(is_later)?;
    let draft = c.draft(id).modify(user, |it| it.replace_operand(value, Value::Inst(id)));
    draft.explain(format_args!("{} is {} or better, so it will do.", c.show(id), c.show(value)))
}
