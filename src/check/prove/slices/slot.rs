//! A stack slot that nothing but its own loads and stores can reach, as it gives way to SSA values.

use rustc_hash::FxHashMap;

use super::kinds::differ_only_in_operands;
use crate::body::{InstId, Var};
use crate::check::claim::Step;
use crate::check::semantics::is_removable;
use crate::ir::{ConstKind, Inst, Intrinsic, Op, Value};

/// What an instruction does with a slot.
#[derive(Clone, Copy, PartialEq)]
enum Access {
    Load,
    Store,
    /// From here on it holds undef.
    Start,
    /// From here on it must not be read.
    End,
}

struct Slot<'a> {
    step: &'a Step<'a>,
    alloca: InstId,
    /// What the slot is claimed to hold, in the code after, once an instruction has run.
    claims: FxHashMap<InstId, Value>,
}

impl Step<'_> {
    /// Whether all that the step does is to replace loads of one such slot by what they load, or to
    /// erase one that is never read.
    pub(super) fn promotes_a_variable(&self) -> bool {
        let erased = self.touched.iter().filter(|&&it| self.after.block_of(it).is_none());
        let mut erased = erased.filter(|&&it| self.matters(it));
        let slot = erased.find_map(|&id| match self.before[id].op {
            Op::Alloca { .. } => Some(id),
            Op::Load(_) => self.before[id].operands[0].inst(),
            _ => None,
        });
        let slot = slot.filter(|&it| matches!(self.before[it].op, Op::Alloca { .. }));
        let slot = slot.map(|alloca| Slot { step: self, alloca, claims: FxHashMap::default() });
        self.moved.is_empty() && slot.is_some_and(Slot::gives_way)
    }
}

impl Slot<'_> {
    fn gives_way(mut self) -> bool {
        let Step { module, before, after, uses, touched, .. } = self.step;
        let users = uses.users(Var::Result(self.alloca)).iter().chain(*touched).copied();
        let users = users.filter(|&it| before.block_of(it).is_some());
        let users = users.filter(|&it| before[it].operands.contains(&self.alloca.into()));
        let accesses: Option<Vec<_>> = users.map(|it| self.access(it)).collect();
        let Some(is_read) = accesses.map(|it| it.contains(&Access::Load)) else { return false };
        let goes_unread = !is_read && after.block_of(self.alloca).is_none();
        touched.iter().all(|&id| match (before.block_of(id), after.block_of(id)) {
            _ if !self.step.matters(id) => true,
            (None, _) => false,
            (_, None) => {
                is_removable(module, &before[id]) || goes_unread && self.access(id).is_some()
            }
            _ => self.only_replaces_loads(&before[id], &after[id]),
        })
    }

    /// What an instruction does to the slot. `None` if the instruction has nothing to do with the
    /// slot, or lets its address out.
    fn access(&self, id: InstId) -> Option<Access> {
        let (inst, slot) = (&self.step.before[id], Value::from(self.alloca));
        match (inst.op, &inst.operands[..]) {
            _ if id == self.alloca => Some(Access::Start),
            _ if inst.operands.iter().filter(|&&it| it == slot).count() != 1 => None,
            (Op::Load(_), _) if self.step.is_plain_access(inst) => Some(Access::Load),
            (Op::Store(_), &[_, address]) if address == slot && self.step.is_plain_access(inst) => {
                Some(Access::Store)
            }
            _ => match inst.intrinsic()? {
                Intrinsic::LifetimeStart => Some(Access::Start),
                Intrinsic::LifetimeEnd => Some(Access::End),
                _ => None,
            },
        }
    }

    fn only_replaces_loads(&mut self, old: &Inst, new: &Inst) -> bool {
        let mut operands = old.operands.iter().zip(&new.operands);
        differ_only_in_operands(old, new)
            && operands.all(|(&was, &is)| match was {
                _ if was == is => true,
                Value::Const(it) => old.op == Op::Phi && it.kind == ConstKind::Poison,
                Value::Inst(load) => {
                    self.access(load) == Some(Access::Load) && self.gives(load, is)
                }
                _ => false,
            })
    }

    /// Whether, along every path back from the load, `value` is what was last put in the slot.
    fn gives(&mut self, load: InstId, value: Value) -> bool {
        let Step { before, after, flow, .. } = self.step;
        if value.inst().is_some_and(|it| !flow.precedes(before, it, load))
            || before[load].ty != after.type_of(value)
        {
            return false;
        }
        let mut pending = vec![(load, value)];
        while let Some((at, value)) = pending.pop() {
            match self.claims.insert(at, value) {
                Some(claimed) if claimed == value => {}
                None if let Some(earlier) = self.claims_before(at, value) => {
                    pending.extend(earlier)
                }
                _ => return false,
            }
        }
        true
    }

    /// What has to hold earlier for the slot to hold `value` after `at`. `None` if nothing would do.
    fn claims_before(&self, at: InstId, value: Value) -> Option<Vec<(InstId, Value)>> {
        let Step { before, after, flow, .. } = self.step;
        let is_undef = value.constant().is_some_and(|it| it.kind == ConstKind::Undef);
        for id in [at].into_iter().chain(before.insts_before(at)) {
            match self.access(id) {
                Some(Access::Store) if after[id].operands[0] == value => return Some(Vec::new()),
                Some(Access::Start) if is_undef => return Some(Vec::new()),
                Some(Access::Store | Access::Start) => return None,
                Some(Access::End) => return Some(Vec::new()),
                // Further back, `value` would be that of the iteration before.
                _ if value == id.into() && before[id].op != Op::Phi => return None,
                Some(Access::Load) if id != at => return Some(vec![(id, value)]),
                _ => {}
            }
        }
        let block = before.block_of(at)?;
        let phi = value.inst().filter(|&it| after.block_of(it) == Some(block));
        let phi = phi.map(|it| &after[it]).filter(|it| it.op == Op::Phi);
        let sources = flow.predecessors(block).iter().filter(|&&it| flow.is_live(it));
        let on_edge = |from| match phi {
            Some(phi) if phi.flags.is_empty() => phi.incoming_from(from),
            Some(_) => None,
            None => Some(value),
        };
        sources.map(|&from| Some((before.last_inst(from)?, on_edge(from)?))).collect()
    }
}
