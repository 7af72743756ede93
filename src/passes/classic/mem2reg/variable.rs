//! Which allocas are plain variables, and what is done with each.

use super::{Graph, is_slot};
use crate::body::{BlockId, InstId, Var};
use crate::ir::{CastOp, Const, Flags, Inst, Intrinsic, Ir, Op, Type};
use crate::walk::{Attempt, Editor, Recorder, Refused};

/// An alloca that is only ever loaded and stored whole, so that nothing else can know its address.
pub struct Variable {
    pub alloca: InstId,
    pub ty: Type,
    /// The loads and stores in dominator order, after those that never run.
    pub accesses: Vec<Access>,
}

/// One use of a variable's alloca.
#[derive(Clone, Copy)]
pub struct Access {
    pub inst: InstId,
    pub block: BlockId,
    pub kind: Kind,
}

/// What an access does to its variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Load,
    Store,
    /// `llvm.lifetime.start`, after which the variable holds undef again.
    Birth,
}

impl Variable {
    pub fn of(cx: &Recorder<Ir>, graph: &Graph, alloca: InstId) -> Attempt<Variable> {
        let f = cx.body();
        let Op::Alloca { ty, .. } = f[alloca].op else { return Err(Refused) };
        let (name, users) = (f.show(alloca), cx.users(Var::Result(alloca)));
        let obstacle = users.iter().find_map(|&user| Some((user, obstacle(cx, alloca, ty, user)?)));
        cx.test(format_args!("{name} is only loaded and stored, as {ty}"), obstacle.is_none());
        if let Some((user, what)) = obstacle {
            let user = f[user].op.mnemonic();
            return Err(cx.refuse(format_args!("{name} stays in memory: `{user}` {what}")));
        }

        let access = |inst: InstId| {
            let kind = match f[inst].op {
                Op::Load(_) => Kind::Load,
                Op::Store(_) => Kind::Store,
                _ if f[inst].intrinsic() == Some(Intrinsic::LifetimeStart) => Kind::Birth,
                _ => return None,
            };
            Some(Access { inst, block: f.block_of(inst)?, kind })
        };
        let mut accesses: Vec<_> = mentions(cx, alloca).filter_map(access).collect();
        accesses.sort_by_key(|access| graph.turn[access.inst]);
        Ok(Variable { alloca, ty, accesses })
    }

    pub fn is_read(&self) -> bool {
        self.accesses.iter().any(|access| access.kind == Kind::Load)
    }

    pub fn stores(&self) -> impl Iterator<Item = InstId> + '_ {
        self.accesses.iter().filter(|access| access.kind == Kind::Store).map(|access| access.inst)
    }

    /// Erases the `alloca`, with its stores and lifetime markers.
    pub fn erase(&self, edit: &mut Editor<Ir>) {
        let mentions: Vec<_> = mentions(edit, self.alloca).collect();
        mentions.into_iter().rev().for_each(|id| edit.discard(id));
        edit.discard(self.alloca);
    }
}

/// Whether `id` is an alloca that can be promoted.
pub fn is_variable(cx: &Recorder<Ir>, id: InstId) -> bool {
    let Op::Alloca { ty, .. } = cx.body()[id].op else { return false };
    let mut users = cx.users(Var::Result(id)).iter();
    is_slot(cx.body(), id) && users.all(|&user| obstacle(cx, id, ty, user).is_none())
}

/// The users of an alloca, each cast followed by its own.
fn mentions(cx: &Recorder<Ir>, alloca: InstId) -> impl Iterator<Item = InstId> {
    cx.users(Var::Result(alloca)).iter().flat_map(|&user| {
        let markers =
            if is_alias(&cx.body()[user]) { Some(cx.users(Var::Result(user))) } else { None };
        [user].into_iter().chain(markers.into_iter().flatten().copied())
    })
}

/// What `user` does that needs the variable to be in memory.
fn obstacle(cx: &Recorder<Ir>, alloca: InstId, ty: Type, user: InstId) -> Option<&'static str> {
    let f = cx.body();
    let inst = &f[user];
    let only_marks = || cx.users(Var::Result(user)).iter().all(|&it| is_marker(&f[it]));
    match inst.op {
        Op::Load(_) | Op::Store(_) if inst.flags.contains(Flags::VOLATILE) => Some("is volatile"),
        Op::Load(_) => {
            if inst.ty != ty {
                Some("reads it as another type")
            } else {
                None
            }
        }
        Op::Store(_) if inst.operands[0] == alloca.into() => Some("puts its address in memory"),
        Op::Store(_) => {
            if f.type_of(inst.operands[0]) != ty {
                Some("writes it as another type")
            } else {
                None
            }
        }
        _ if is_marker(inst) || is_alias(inst) && only_marks() => None,
        _ => Some("takes its address"),
    }
}

fn is_marker(inst: &Inst) -> bool {
    matches!(inst.op, Op::Call(_))
        && matches!(inst.intrinsic(), Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd))
}

/// Whether `inst` gives the same address at another type, which is how lifetime markers get it
/// where pointers are typed.
fn is_alias(inst: &Inst) -> bool {
    match inst.op {
        Op::Cast(op) => matches!(op, CastOp::BitCast | CastOp::AddrSpaceCast),
        Op::GetElementPtr(_) => {
            inst.operands[1..].iter().all(|index| index.constant().is_some_and(Const::is_zero))
        }
        _ => false,
    }
}
