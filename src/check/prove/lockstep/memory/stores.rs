//! Pairing the stores of the code after with those of the code before.

use super::{Access, MAX_CANDIDATES, Memory, Store, Target, Write, covers};
use crate::body::InstId;
use crate::check::prove::lockstep::Prover;
use crate::check::prove::lockstep::graph::Node;
use crate::check::prove::lockstep::refinement::Tactic;
use crate::check::prove::lockstep::state::{Role, State};
use crate::ir::{Const, ConstKind};

impl Prover<'_> {
    pub fn store(
        &mut self,
        state: &mut State,
        role: Role,
        id: InstId,
        access: Access,
        value: Node,
    ) {
        let location = self.location(access.pointer);
        let write =
            Write { target: Target::Bytes(location, access.size), value, tbaa: access.tbaa() };
        if role == Role::Before && !state.accesses.contains(&access) {
            state.accesses.push(access.clone());
        }
        state.memory.ahead[role as usize].push(Store { id, access, write });
        if role == Role::After {
            self.pair_stores(state);
        }
    }

    /// Shares the stores that both sides have made, and those that only the code before needs to.
    pub fn pair_stores(&mut self, state: &mut State) {
        loop {
            self.share_idle_stores(state);
            let Some(new) = state.memory.ahead[1].first().cloned() else { return };
            let Some(at) = self.partner_of(state, &new) else { return };
            state.memory.ahead[1].remove(0);
            self.share(&mut state.memory, at);
        }
    }

    /// Shares the stores of the code before that put `byte` in just the bytes of `fill`, if it has
    /// made such stores.
    pub fn pair_fill(&mut self, state: &mut State, fill: &Access, byte: u64) -> bool {
        let (start, mut memory, mut filled) =
            (self.location(fill.pointer), state.memory.clone(), 0);
        while filled < fill.size && memory.ahead[1].is_empty() {
            let is_next = |store: &Store| {
                matches!(store.write.target, Target::Bytes(at, _) if start.distance_to(at) == i64::try_from(filled).ok())
                    && self.graph.as_const(store.write.value).is_some_and(|it| repeats(it, byte))
            };
            let Some(at) = memory.ahead[0].iter().position(is_next) else { return false };
            let access = &memory.ahead[0][at].access;
            if filled == 0 && !self.is_same_place(&state.facts, fill, access, Tactic::Solver)
                || !self.may_come_first(&memory.ahead[0], at)
            {
                return false;
            }
            filled += access.size;
            self.share(&mut memory, at);
        }
        let is_exact = filled == fill.size && filled > 0;
        if is_exact {
            state.memory = memory;
        }
        is_exact
    }

    fn partner_of(&mut self, state: &State, new: &Store) -> Option<usize> {
        let stores = &state.memory.ahead[0];
        let fits = |it: &Store| it.access.ty == new.access.ty && new.access.has_tags_of(&it.access);
        let candidates = Vec::from_iter(
            (0..stores.len()).filter(|&at| fits(&stores[at])).take(2 * MAX_CANDIDATES),
        );
        candidates.into_iter().find(|&at| {
            self.is_same_place(&state.facts, &new.access, &stores[at].access, Tactic::Solver)
                && self.may_come_first(stores, at)
                && self.refines(
                    &state.facts,
                    new.write.value,
                    stores[at].write.value,
                    Tactic::Solver,
                )
        })
    }

    /// Whether each earlier store is elsewhere, or leaves no trace.
    fn may_come_first(&mut self, stores: &[Store], at: usize) -> bool {
        self.spend(at);
        (0..at).all(|earlier| {
            self.are_apart(stores[earlier].write, stores[at].write)
                || is_overwritten(stores, earlier)
        })
    }

    /// Makes a store of the code before, which [`Prover::may_come_first`], one of both sides.
    fn share(&mut self, memory: &mut Memory, at: usize) {
        let stores = std::mem::take(&mut memory.ahead[0]);
        let write = stores[at].write;
        for (index, store) in stores.into_iter().enumerate() {
            if index > at || index < at && self.are_apart(store.write, write) {
                memory.ahead[0].push(store);
            }
        }
        memory.shared.push(write);
    }

    /// Deals with the erased stores that the code after cannot miss: those to a private slot that it
    /// lacks, those of poison, and those of what was there already.
    fn share_idle_stores(&mut self, state: &mut State) {
        let mut at = 0;
        while let Some(store) = state.memory.ahead[0].get(at).cloned() {
            let slot = self.graph.as_slot(self.graph.object_of(store.access.pointer));
            if self.step.after.block_of(store.id).is_some() && !slot.is_some_and(|it| it.is_erased)
            {
                at += 1;
            } else if slot.is_some_and(|it| it.is_erased && it.is_private)
                && self.may_come_first(&state.memory.ahead[0], at)
            {
                self.share(&mut state.memory, at);
            } else if self.changes_nothing(&state.memory, at) {
                state.memory.ahead[0].remove(at);
            } else {
                at += 1;
            }
        }
    }

    fn changes_nothing(&mut self, memory: &Memory, at: usize) -> bool {
        let Store { access, write, .. } = &memory.ahead[0][at];
        let mut earlier = memory.clone();
        earlier.ahead[0].truncate(at);
        self.graph.as_const(write.value).is_some_and(|it| it.kind == ConstKind::Poison)
            || self.read(&earlier, Role::Before, (access.pointer, access.ty, write.tbaa))
                == write.value
    }
}

/// Whether each byte of a constant in memory is `byte`.
fn repeats(constant: Const, byte: u64) -> bool {
    match constant.as_int() {
        Some(value) if value.width().is_multiple_of(8) => {
            (0..value.width()).all(|at| value.bit(at) == (byte >> (at % 8) & 1 == 1))
        }
        Some(_) => false,
        None => {
            byte == 0
                && constant.is_zero()
                && constant.ty.is_pointer()
                && constant.ty.address_space() == Some(0)
        }
    }
}

fn is_overwritten(stores: &[Store], at: usize) -> bool {
    stores[at + 1..].iter().any(|it| covers(it.write.target, stores[at].write.target))
}
