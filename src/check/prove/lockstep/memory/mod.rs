//! The contents of memory: an unknown start, and the writes since.
//!
//! The two sides share the writes that have been paired. Each may also be ahead by some of its own. A
//! load gets the value of the latest write to just its bytes. Otherwise it gets a leaf that is named by
//! the writes which may have touched them, so that loads agree wherever those do.
//!
//! Two accesses are also apart where `!tbaa` or `noalias` says so. That is only ever used of accesses
//! that the code before makes, which is undefined if they meet.

mod loads;
mod stores;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Prover;
use super::address::Location;
use super::facts::Facts;
use super::graph::{Node, Origin};
use super::refinement::Tactic;
use super::state::Role;
use crate::body::InstId;
use crate::check::interpret::AliasMetadata;
use crate::check::semantics::{is_beyond_values, meaningful};
use crate::ir::{Attachment, Const, Flags, Inst, NodeRef, Op, Type};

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
    /// An access that has no type, and promises nothing.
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
    /// Whether every store of either side has been paired.
    pub fn has_all_stores_paired(&self) -> bool {
        self.ahead.iter().all(Vec::is_empty)
    }

    /// Adds a write that both sides make. Neither has an unpaired store.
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

    fn is_same_place(&mut self, facts: &Facts, new: &Access, old: &Access, tactic: Tactic) -> bool {
        let (at, other) = (self.location(new.pointer), self.location(old.pointer));
        let is_elsewhere = at.distance_to(other).is_some_and(|it| it != 0)
            || self.graph.are_distinct_objects(at.object, other.object);
        !is_elsewhere
            && (new.align <= old.align || new.align <= self.alignment_at(other))
            && self.refines(facts, new.pointer, old.pointer, tactic)
    }
}
