//! Memory with contents, and what the after side owes the before side in it.
//!
//! Each side keeps the list of its changes to memory. A byte holds what the latest change to it left,
//! or else what an unknown function of its object and address says. Both sides share that function.
//!
//! A call is an event. The bytes that it can see have to refine those of the before side, so the callee
//! can do the same on both. What it may write then comes from a new unknown function, which stands for
//! the real contents after the step. Those refine the real ones before it, and all operations are
//! monotone, so the before side is never taken to do more than it can. The caller sees memory too.
//!
//! Equal contents are not enough. A new store may race with another thread or hit a constant, and a new
//! load may break `noalias`, `memory` or `!tbaa`. So the before side has to make each such access as
//! well, to the same byte, through the same parameter and under the same promises. That is also why the
//! object of a `noalias` parameter may be kept apart: where the before side is defined, neither side
//! reaches one written byte both through it and in another way.
//!
//! The unknown functions allow more than real memory does, such as objects that overlap. A formula
//! that can be true therefore shows nothing.

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Encoded;
use super::choice::{Choices, Input, Role};
use super::identity::{Class, older_than_the_call, within_reach_of_callees};
use super::pointer::Pointer;
use super::shared::{MemoryModel, Shared};
use super::term::{Kind, Sort, Term, substitute};
use super::value::Lane;
use crate::ir::Attachment;

/// The bytes of a write up to this size are compared one by one, and those of a larger one at any offset.
const MAX_ENUMERATED_BYTES: u64 = 32;
/// How many changes one reading may look at. Copies of copies could take exponential time.
const MAX_LOOKUPS: usize = 20_000;

/// Eight bits, with the object of the pointer that they are part of, or else zero.
#[derive(Clone, Copy)]
pub struct Byte<'t> {
    pub lane: Lane<'t>,
    pub object: Term<'t>,
}

/// Bytes in the order of memory, and the picks in them. Each reading picks again.
#[derive(Clone, Default)]
pub struct Bytes<'t> {
    pub list: Vec<Byte<'t>>,
    pub picks: Vec<Term<'t>>,
}

/// Consecutive bytes of one object.
#[derive(Clone, Copy)]
pub struct Span<'t> {
    pub start: Pointer<'t>,
    pub size: Term<'t>,
}

/// What a write leaves.
pub enum Data<'t> {
    Each(Bytes<'t>),
    /// The same byte everywhere.
    Every(Bytes<'t>),
    CopyOf(Pointer<'t>, View<'t>),
}

/// The memory that a callee may read or write. Private slots are never part of it.
#[derive(Clone)]
pub enum Reach<'t> {
    Objects(Vec<Pointer<'t>>),
    Everything,
    /// All but the function's own frame.
    Outside,
}

/// One thing that happens to memory.
pub enum Change<'t> {
    Write(Span<'t>, Data<'t>),
    /// A slot comes to life or dies.
    Reset(Span<'t>, Data<'t>),
    /// The event of this number may write or free anything within its reach.
    Call(usize, Reach<'t>),
}

/// Memory at one point: the changes so far, oldest first, each with whether it was made.
pub type View<'t> = Rc<[(Term<'t>, Rc<Change<'t>>)]>;

/// A read or a write by one side.
pub struct Access<'t> {
    pub role: Role,
    pub reached: Term<'t>,
    pub span: Span<'t>,
    pub is_write: bool,
    /// When an attribute may rule out a read.
    pub is_restricted: Term<'t>,
    /// The number of the latest event that cannot be removed.
    pub latest_event: Term<'t>,
    /// What its metadata says of other accesses.
    pub promises: Vec<Attachment>,
}

/// A byte of each side, of which the second has to refine the first on a condition.
pub struct Observation<'t> {
    pub when: Term<'t>,
    pub before: Byte<'t>,
    pub after: Byte<'t>,
}

impl<'t> Byte<'t> {
    fn select(test: Term<'t>, then: Self, otherwise: Self) -> Self {
        Byte {
            lane: Lane::select(test, then.lane, otherwise.lane),
            object: test.if_else(then.object, otherwise.object),
        }
    }
}

impl<'t> Span<'t> {
    pub fn contains(self, at: Pointer<'t>) -> Term<'t> {
        self.start.shares_object_with(at) & (at.address - self.start.address).below(self.size)
    }

    /// Pointers that between them can be any byte of the span, each with when it is inside.
    fn probes(self) -> Vec<(Pointer<'t>, Term<'t>)> {
        let terms = self.size.terms;
        let offsets = match self.size.constant().and_then(|it| it.to_u64()) {
            Some(size @ ..=MAX_ENUMERATED_BYTES) => {
                (0..size).map(|it| self.size.like(it)).collect()
            }
            _ => vec![terms.var(self.size.width())],
        };
        offsets.into_iter().map(|it| (self.start.plus(it), it.below(self.size))).collect()
    }
}

impl<'t> Reach<'t> {
    fn contains(&self, at: Pointer<'t>) -> Term<'t> {
        match self {
            Reach::Everything => !at.is(Class::PRIVATE),
            Reach::Outside => !at.is(Class::IN_FRAME),
            Reach::Objects(pointers) => {
                let shares = pointers.iter().map(|it| it.shares_object_with(at));
                !at.is(Class::PRIVATE) & at.address.terms.any(shares)
            }
        }
    }
}

fn is_true(term: Term) -> bool {
    (!term).is_false()
}

/// An unknown function of an object, which is another one after each call that writes it.
fn unknown<'t>(name: &'static str, width: u32, call: Option<usize>, key: Term<'t>) -> Term<'t> {
    let generation = key.terms.number(16, call.map_or(0, |it| it as u64 + 1));
    key.terms.make(Kind::Opaque(name), Sort::Bits(width), &[generation.concat(key)])
}

/// Whether the object has not been freed. A slot outside its lifetime can be read, and holds poison.
pub fn is_alive<'t>(view: &View<'t>, pointer: Pointer<'t>) -> Term<'t> {
    let after = |call| unknown("alive", 1, call, pointer.serial());
    let latest = view.iter().fold(after(None), |earlier, (is_made, change)| match &**change {
        Change::Call(call, reach) => {
            (*is_made & reach.contains(pointer)).if_else(after(Some(*call)), earlier)
        }
        _ => earlier,
    });
    pointer.is(Class::LASTING) | latest
}

/// One look at memory. All the bytes of a stored value come from one pick of its undef.
pub struct Reading<'t> {
    role: Role,
    model: MemoryModel,
    pub picks: Vec<Term<'t>>,
    stored: FxHashMap<*const Change<'t>, Rc<[Byte<'t>]>>,
    lookups: usize,
}

impl<'t> Reading<'t> {
    pub fn new(role: Role, model: MemoryModel) -> Self {
        Reading { role, model, picks: Vec::new(), stored: FxHashMap::default(), lookups: 0 }
    }

    pub fn byte(
        &mut self,
        choices: &mut Choices<'t>,
        view: &View<'t>,
        at: Pointer<'t>,
    ) -> Encoded<Byte<'t>> {
        let mut cases = Vec::new();
        for (is_made, change) in view.iter().rev() {
            self.lookups += 1;
            if self.lookups > MAX_LOOKUPS {
                return Err("the function is too large".into());
            }
            let hits = *is_made
                & match &**change {
                    Change::Write(span, _) | Change::Reset(span, _) => span.contains(at),
                    Change::Call(_, reach) => reach.contains(at),
                };
            if !hits.is_false() {
                cases.push((hits, self.left_by(choices, change, at)?));
            }
            if is_true(hits) {
                break;
            }
        }
        let oldest = match cases.last() {
            Some(&(hits, byte)) if is_true(hits) => byte,
            _ => self.drawn(choices, None, at),
        };
        Ok(cases.into_iter().rfold(oldest, |rest, (hits, byte)| Byte::select(hits, byte, rest)))
    }

    fn left_by(
        &mut self,
        choices: &mut Choices<'t>,
        change: &Rc<Change<'t>>,
        at: Pointer<'t>,
    ) -> Encoded<Byte<'t>> {
        let (offset, data) = match &**change {
            Change::Call(call, _) => return Ok(self.drawn(choices, Some(*call), at)),
            Change::Write(span, data) | Change::Reset(span, data) => {
                (at.address - span.start.address, data)
            }
        };
        let bytes = match data {
            Data::CopyOf(source, view) => return self.byte(choices, view, source.plus(offset)),
            Data::Every(byte) => return Ok(self.picked_again(choices, byte)[0]),
            Data::Each(_) if let Some(known) = self.stored.get(&Rc::as_ptr(change)) => {
                known.clone()
            }
            Data::Each(bytes) => self.picked_again(choices, bytes),
        };
        self.stored.insert(Rc::as_ptr(change), bytes.clone());
        // The offset is inside, so its low bits are enough.
        let index = offset.extract(0, (bytes.len().ilog2() + 1).min(offset.width()));
        let numbered = (0u32..).zip(bytes.iter()).skip(1);
        Ok(numbered
            .fold(bytes[0], |rest, (at, &it)| Byte::select(index.equals(index.like(at)), it, rest)))
    }

    fn picked_again(&mut self, choices: &mut Choices<'t>, bytes: &Bytes<'t>) -> Rc<[Byte<'t>]> {
        let parts = bytes.list.iter().flat_map(|it| [it.lane.bits, it.lane.poison, it.object]);
        let parts = substitute(&Vec::from_iter(parts), &bytes.picks, |pick| {
            let again = choices.repeat(pick);
            self.picks.push(again);
            again
        });
        let byte =
            |it: &[Term<'t>]| Byte { lane: Lane { bits: it[0], poison: it[1] }, object: it[2] };
        parts.chunks(3).map(byte).collect()
    }

    /// What the function finds at `at`, or what a call leaves there.
    fn drawn(
        &mut self,
        choices: &mut Choices<'t>,
        call: Option<usize>,
        at: Pointer<'t>,
    ) -> Byte<'t> {
        let part = |name, width| unknown(name, width, call, at.serial().concat(at.address));
        if self.model == MemoryModel::Concrete {
            return Byte { lane: Lane::defined(part("byte", 8)), object: at.object.like(0u8) };
        }
        let lane = Lane { bits: part("byte", 8), poison: part("poison", 1) };
        let value = choices.read(self.role, &[Input { lane, may_be_undef: true }]);
        self.picks.extend(value.picks);
        let object = part("provenance", at.object.width());
        let object = match call {
            None => older_than_the_call(object),
            Some(_) => within_reach_of_callees(object),
        };
        Byte { lane: value.lanes[0], object }
    }
}

impl<'t> Shared<'_, 't> {
    /// Notes that somebody looks at the memory within `reach`. Only written bytes can differ.
    pub fn observe(
        &mut self,
        when: Term<'t>,
        [before, after]: [&View<'t>; 2],
        reach: &Reach<'t>,
    ) -> Encoded<()> {
        let mut probes = IndexMap::<[Term; 2], (Pointer, Term), FxBuildHasher>::default();
        for view in [before, after] {
            for (is_made, change) in view.iter().rev() {
                match &**change {
                    // That call has seen all the earlier writes, and has left its own.
                    Change::Call(_, Reach::Everything) if is_true(*is_made) => break,
                    Change::Write(span, _) if !reach.contains(span.start).is_false() => {
                        for (at, is_inside) in span.probes() {
                            let written = *is_made & is_inside;
                            let known = probes.entry([at.serial(), at.address]);
                            let known = known.or_insert((at, written));
                            known.1 = known.1 | written;
                        }
                    }
                    _ => {}
                }
            }
        }
        let [mut old, mut new] = [Role::Before, Role::After].map(|it| Reading::new(it, self.model));
        for (at, written) in probes.into_values() {
            self.check_size()?;
            self.observations.push(Observation {
                when: when & written & reach.contains(at),
                before: old.byte(&mut self.choices, before, at)?,
                after: new.byte(&mut self.choices, after, at)?,
            });
        }
        Ok(())
    }

    /// When the after side makes an access that it has no leave for, and the before side does not.
    pub fn has_new_access(&self) -> Term<'t> {
        let of = |role| self.accesses.iter().filter(move |it| it.role == role);
        self.terms.any(of(Role::After).map(|new| {
            let is_shared = !new.span.start.is(Class::PRIVATE);
            let is_bound = new.is_write || !new.promises.is_empty();
            let needs_leave = self.terms.bool(!new.promises.is_empty())
                | (is_shared & (self.terms.bool(new.is_write) | new.is_restricted));
            let offset = self.terms.var(new.span.size.width());
            let alike = of(Role::Before).filter(|old| {
                (old.is_write || !new.is_write)
                    && new.promises.iter().all(|it| old.promises.contains(it))
            });
            let covers = alike.map(|old| {
                let (a, b) = (old.span, new.span);
                let is_same = (a.start.bits(), a.size) == (b.start.bits(), b.size);
                (self.terms.bool(is_same) | a.contains(b.start.plus(offset)))
                    & a.start.parameter().equals(b.start.parameter())
                    & (self.terms.bool(!is_bound) | old.latest_event.equals(new.latest_event))
                    & old.reached
            });
            (new.reached & needs_leave).unless(self.terms.any(covers)) & offset.below(new.span.size)
        }))
    }
}
