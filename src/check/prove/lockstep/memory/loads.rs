//! Showing that each load of the code after is defined, mostly by a matching access of the code before.

use super::{Access, MAX_CANDIDATES};
use crate::body::InstId;
use crate::check::prove::lockstep::Prover;
use crate::check::prove::lockstep::address::Location;
use crate::check::prove::lockstep::graph::{Node, Origin};
use crate::check::prove::lockstep::refinement::Tactic;
use crate::check::prove::lockstep::state::{Obligation, Role, State};
use crate::check::semantics;
use crate::ir::{Attachment, MemoryEffects};

impl Prover<'_> {
    pub fn load_before(&mut self, state: &mut State, mut access: Access) -> Node {
        let value =
            self.read(&state.memory, Role::Before, (access.pointer, access.ty, access.tbaa()));
        access.loaded = Some(value);
        if !state.accesses.contains(&access) {
            state.accesses.push(access);
        }
        value
    }

    /// The load is taken to be the one of the code before that justifies it, if there is one yet.
    pub fn load_after(&mut self, state: &mut State, id: InstId, mut access: Access) -> Node {
        if let Some(value) = self.justified(state, &access, None) {
            return value;
        }
        let value =
            self.read(&state.memory, Role::After, (access.pointer, access.ty, access.tbaa()));
        access.loaded = Some(value);
        state.obligations.push((id, Obligation::Load(access)));
        value
    }

    /// What a load of the code after gets, if it is defined. `earlier` is what it got, if it has run.
    pub fn justified(
        &mut self,
        state: &State,
        load: &Access,
        earlier: Option<Node>,
    ) -> Option<Node> {
        let location = self.location(load.pointer);
        let mut candidates = Vec::from_iter(
            state.accesses.iter().rev().filter(|it| it.size >= load.size && load.has_tags_of(it)),
        );
        self.spend(state.accesses.len() / 8);
        candidates.sort_by_cached_key(|it| {
            let other = self.location(it.pointer);
            (
                other != location,
                it.loaded.is_none(),
                other.object != location.object,
                other.offset != location.offset,
            )
        });
        for tactic in [Tactic::Syntactic, Tactic::Solver] {
            for other in candidates.iter().take(MAX_CANDIDATES) {
                if !self.is_same_place(&state.facts, load, other, tactic) {
                    continue;
                }
                let value = earlier.unwrap_or_else(|| {
                    self.read(&state.memory, Role::After, (other.pointer, load.ty, other.tbaa()))
                });
                let is_about_aliasing = |it: &Attachment| &*it.kind == "tbaa";
                if other.loaded == Some(value)
                    || load.tags.iter().all(is_about_aliasing) && self.may_read_freely(location)
                {
                    return Some(value);
                }
            }
            if tactic == Tactic::Syntactic && self.may_speculate(state, load, location) {
                return earlier.or_else(|| {
                    Some(self.read(&state.memory, Role::After, (load.pointer, load.ty, None)))
                });
            }
        }
        None
    }

    /// Whether a load is of bytes that are known to be inside an object which has not been freed.
    fn may_speculate(&mut self, state: &State, load: &Access, location: Location) -> bool {
        let is_alive = !matches!(self.graph.origin(location.object), Some(Origin::Caller { .. }))
            || state.accesses.iter().any(|it| self.graph.object_of(it.pointer) == location.object);
        let extent = self.graph.extent_of(location.object).zip(location.offset_in_object());
        extent.is_some_and(|((size, _), offset)| {
            u64::try_from(offset).is_ok_and(|it| it.saturating_add(load.size) <= size)
        }) && load.tags.is_empty()
            && load.align <= self.alignment_at(location)
            && is_alive
            && self.is_defined(&state.facts, load.pointer)
            && self.may_read_freely(location)
    }

    /// Whether no promise of the function could be broken by one more load.
    fn may_read_freely(&self, location: Location) -> bool {
        let (module, header) = (self.step.module, self.step.before.header());
        let limits = ["noalias", "initializes", "writeonly", "readnone"];
        self.graph.as_slot(location.object).is_some()
            || module.promised_effects(header.attrs).memory.contains(MemoryEffects::READ)
                && !semantics::of_header(module, header).iter().any(|it| limits.contains(&it.name))
    }
}
