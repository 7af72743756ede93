//! The contents of memory: an unknown start, and the writes since.
//!
//! The two sides share the writes that have been paired. Each may also be ahead by some of its own. A
//! load gets the value of the latest write to just its bytes. Otherwise it gets a leaf that is named by
//! the writes which may have touched them, so that loads agree wherever those do.
//!
//! Two accesses are also apart where `!tbaa` or `noalias` says so. That is only ever used of accesses
//! that the code before makes, which is undefined if they meet.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Prover;
use super::address::Location;
use super::facts::Facts;
use super::graph::{Node, Origin};
use super::refinement::Rigour;
use super::state::{Debt, Role, State};
use crate::body::InstId;
use crate::check::interpret::AliasMetadata;
use crate::check::semantics::{self, is_beyond_values, meaningful};
use crate::ir::{Attachment, Const, ConstKind, Flags, Inst, MemoryEffects, NodeRef, Op, Type};

/// How many of the accesses of the code before are put to the solver as the match of one.
const MAX_CANDIDATES: usize = 3;

/// A load or a store.
#[derive(Clone, PartialEq)]
pub struct Access {
    pub pointer: Node,
    pub ty: Type,
    pub size: u64,
    pub align: u64,
    /// The metadata that promises something of the access.
    pub tags: SmallVec<[Attachment; 1]>,
    /// What a load got.
    pub loaded: Option<Node>,
}

/// What a write may touch.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Target {
    Bytes(Location, u64),
    Object(Node),
    /// All but the private slots.
    Anything,
    /// Only what the module has no pointer to.
    Hidden,
}

/// One change to memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Write {
    pub target: Target,
    /// For an event, a leaf that stands for whatever it wrote, or undef for a new lifetime.
    pub value: Node,
    pub tbaa: Option<NodeRef>,
}

/// A store that the other side has yet to make.
#[derive(Clone)]
struct Store {
    id: InstId,
    access: Access,
    write: Write,
}

/// What a load with this pointer, type and `!tbaa` would get, before any of the writes.
#[derive(Clone, Copy, PartialEq)]
pub struct Content {
    pub pointer: Node,
    pub ty: Type,
    pub tbaa: Option<NodeRef>,
    pub value: Node,
}

/// The memory of both sides.
#[derive(Clone, Default)]
pub struct Memory {
    /// The number of the unknown start. Zero is the entry to the function.
    start: usize,
    pub contents: Vec<Content>,
    shared: Vec<Write>,
    ahead: [Vec<Store>; 2],
}

/// A start of memory and some writes, the latest first.
type History = (usize, Vec<Write>);

/// All that tells one call from another, besides its operands.
type Call = (Op, Type, Flags);

/// The leaves that have been given to loads, and to calls that only read.
#[derive(Default)]
pub struct Reads {
    starts: usize,
    loads: FxHashMap<(History, Location, Type), Node>,
    pub calls: FxHashMap<(History, Call, Vec<Node>), Node>,
    types: AliasMetadata,
}

impl Reads {
    /// Memory of which nothing is known.
    pub fn unknown_memory(&mut self) -> Memory {
        self.starts += 1;
        Memory { start: self.starts, ..Memory::default() }
    }

    pub fn has_merged(&self) -> bool {
        self.starts > 0
    }
}

impl Access {
    /// One that has no type, and promises nothing.
    pub fn of_bytes(pointer: Node, size: u64, align: u64) -> Access {
        Access { pointer, ty: Type::I8, size, align, tags: SmallVec::new(), loaded: None }
    }

    pub fn tbaa(&self) -> Option<NodeRef> {
        self.tags.iter().find(|it| &*it.kind == "tbaa").map(|it| it.node)
    }

    /// Whether it promises nothing that `other` does not.
    fn has_tags_of(&self, other: &Access) -> bool {
        self.tags.iter().all(|it| other.tags.contains(it))
    }
}

impl Memory {
    pub fn is_level(&self) -> bool {
        self.ahead.iter().all(Vec::is_empty)
    }

    /// Both sides are level.
    pub fn write(&mut self, target: Target, value: Node) {
        self.shared.push(Write { target, value, tbaa: None });
    }

    /// Forgets the stores that only the code before has made to objects that nothing reads again.
    pub fn discard(&mut self, is_dead: impl Fn(Node) -> bool) {
        self.ahead[0]
            .retain(|it| !matches!(it.write.target, Target::Bytes(at, _) if is_dead(at.object)));
    }

    fn writes(&self, role: Role) -> impl Iterator<Item = Write> + '_ {
        let own = self.ahead[role as usize].iter().map(|it| it.write);
        self.shared.iter().copied().chain(own).rev()
    }

    /// All that a call of the code before could read.
    pub fn history(&self) -> History {
        (self.start, self.writes(Role::Before).collect())
    }
}

/// Whether `outer` is sure to write all of `inner`.
fn covers(outer: Target, inner: Target) -> bool {
    let (Target::Bytes(a, size), Target::Bytes(b, inner_size)) = (outer, inner) else {
        return false;
    };
    let start = a.distance_to(b).and_then(|it| u64::try_from(it).ok());
    start.is_some_and(|start| start.saturating_add(inner_size) <= size)
}

impl Prover<'_> {
    /// A load or a store of a value of type `ty`.
    pub(super) fn access(&self, inst: &Inst, pointer: Node, ty: Type) -> Option<Access> {
        let (Op::Load(access) | Op::Store(access)) = inst.op else { return None };
        let layout = self.step.module.layout_of(ty)?;
        Some(Access {
            pointer,
            ty: ty.without_pointees(),
            size: layout.stored,
            align: access.align.unwrap_or(layout.align),
            tags: meaningful(inst).filter(|it| is_beyond_values(it)).copied().collect(),
            loaded: None,
        })
    }

    fn are_apart(&mut self, a: Write, b: Write) -> bool {
        let object = |target| match target {
            Target::Bytes(location, _) => Some(location.object),
            Target::Object(object) => Some(object),
            Target::Anything | Target::Hidden => None,
        };
        if let (Target::Bytes(a, a_size), Target::Bytes(b, b_size)) = (a.target, b.target)
            && let Some(distance) = a.distance_to(b)
        {
            return distance.unsigned_abs() >= if distance >= 0 { a_size } else { b_size };
        }
        let by_objects = match (object(a.target), object(b.target)) {
            _ if a.target == Target::Hidden || b.target == Target::Hidden => true,
            (Some(a), Some(b)) => self.graph.are_distinct_objects(a, b),
            (a, b) => a.or(b).and_then(|it| self.graph.as_slot(it)).is_some_and(|it| it.is_private),
        };
        by_objects
            || a.tbaa
                .zip(b.tbaa)
                .is_some_and(|(a, b)| self.reads.types.are_unrelated(self.step.module, a, b))
    }

    /// What a load by one side gets.
    pub(super) fn read(
        &mut self,
        memory: &Memory,
        role: Role,
        (pointer, ty, tbaa): (Node, Type, Option<NodeRef>),
    ) -> Node {
        let location = self.location(pointer);
        let size = self.step.module.layout_of(ty).map_or(u64::MAX, |it| it.stored);
        let wanted = Write { target: Target::Bytes(location, size), value: pointer, tbaa };
        let mut history: History = (memory.start, Vec::new());
        if self.graph.as_variable(location.object).is_some_and(|it| it.is_constant) {
            return self.loaded(History::default(), location, ty);
        }
        for write in memory.writes(role) {
            self.spend(1);
            let is_overwritten = history.1.iter().any(|it| covers(it.target, write.target));
            if is_overwritten || self.are_apart(write, wanted) {
                continue;
            }
            let is_whole = write.target == Target::Object(location.object);
            if history.1.is_empty() {
                if write.target == wanted.target && self.graph.type_of(write.value) == ty {
                    return write.value;
                } else if is_whole && self.graph.as_const(write.value).is_some() {
                    return self.graph.constant(Const::undef(ty));
                }
            }
            history.1.push(Write { tbaa: None, ..write });
            // The leaf of an event stands for all that it leaves, written or not.
            if write.target == Target::Anything || covers(write.target, wanted.target) {
                return self.loaded((0, history.1), location, ty);
            }
        }
        if history.1.is_empty() {
            for known in &memory.contents {
                let applies = known.ty == ty && (known.tbaa.is_none() || known.tbaa == tbaa);
                if applies && self.location(known.pointer) == location {
                    return known.value;
                }
            }
            if memory.start == 0
                && self.graph.as_slot(location.object).is_some_and(|it| it.is_always_live)
            {
                return self.graph.constant(Const::undef(ty));
            }
        }
        self.loaded(history, location, ty)
    }

    fn loaded(&mut self, history: History, location: Location, ty: Type) -> Node {
        let is_from_caller =
            history == History::default() && self.graph.as_slot(location.object).is_none();
        let origin = if is_from_caller {
            Origin::Caller { is_unaliased: false, extent: None }
        } else {
            Origin::Unknown
        };
        let graph = &mut self.graph;
        *self.reads.loads.entry((history, location, ty)).or_insert_with(|| graph.leaf(ty, origin))
    }

    pub(super) fn load_before(&mut self, state: &mut State, mut access: Access) -> Node {
        let value =
            self.read(&state.memory, Role::Before, (access.pointer, access.ty, access.tbaa()));
        access.loaded = Some(value);
        if !state.accesses.contains(&access) {
            state.accesses.push(access);
        }
        value
    }

    /// The load is taken to be the one of the code before that justifies it, if there is one yet.
    pub(super) fn load_after(&mut self, state: &mut State, id: InstId, mut access: Access) -> Node {
        if let Some(value) = self.justified(state, &access, None) {
            return value;
        }
        let value =
            self.read(&state.memory, Role::After, (access.pointer, access.ty, access.tbaa()));
        access.loaded = Some(value);
        state.debts.push((id, Debt::Load(access)));
        value
    }

    /// What a load of the code after gets, if it is defined. `earlier` is what it got, if it has run.
    pub(super) fn justified(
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
        for rigour in [Rigour::Glance, Rigour::Solver] {
            for other in candidates.iter().take(MAX_CANDIDATES) {
                if !self.is_same_place(&state.facts, load, other, rigour) {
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
            if rigour == Rigour::Glance && self.may_speculate(state, load, location) {
                return earlier.or_else(|| {
                    Some(self.read(&state.memory, Role::After, (load.pointer, load.ty, None)))
                });
            }
        }
        None
    }

    fn is_same_place(&mut self, facts: &Facts, new: &Access, old: &Access, rigour: Rigour) -> bool {
        let (at, other) = (self.location(new.pointer), self.location(old.pointer));
        let is_elsewhere = at.distance_to(other).is_some_and(|it| it != 0)
            || self.graph.are_distinct_objects(at.object, other.object);
        !is_elsewhere
            && (new.align <= old.align || new.align <= self.alignment_at(other))
            && self.refines(facts, new.pointer, old.pointer, rigour)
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

    pub(super) fn store(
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
    pub(super) fn pair_stores(&mut self, state: &mut State) {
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
    pub(super) fn pair_fill(&mut self, state: &mut State, fill: &Access, byte: u64) -> bool {
        let (start, mut memory, mut filled) =
            (self.location(fill.pointer), state.memory.clone(), 0);
        while filled < fill.size && memory.ahead[1].is_empty() {
            let is_next = |store: &Store| {
                matches!(store.write.target, Target::Bytes(at, _) if start.distance_to(at) == i64::try_from(filled).ok())
                    && self.graph.as_const(store.write.value).is_some_and(|it| repeats(it, byte))
            };
            let Some(at) = memory.ahead[0].iter().position(is_next) else { return false };
            let access = &memory.ahead[0][at].access;
            if filled == 0 && !self.is_same_place(&state.facts, fill, access, Rigour::Solver)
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
            self.is_same_place(&state.facts, &new.access, &stores[at].access, Rigour::Solver)
                && self.may_come_first(stores, at)
                && self.refines(
                    &state.facts,
                    new.write.value,
                    stores[at].write.value,
                    Rigour::Solver,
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
