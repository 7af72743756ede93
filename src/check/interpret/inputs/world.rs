//! All that lies outside a function: its arguments, the memory that it finds, and what the functions
//! that it cannot see do.
//!
//! Nothing is decided until a run asks, and then at the type that it asks for, so a pointer that is
//! loaded from an argument leads to memory too. Each answer is kept. The code after a step is thus
//! given the same world as the code before, and the list of answers is the witness.

use std::ops::Range;
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::body::{InstId, Symbol};
use crate::check::Scope;
use crate::check::interpret::calls::external::Callee;
use crate::check::interpret::calls::promise::Promises;
use crate::check::interpret::calls::quiet::Conduct;
use crate::check::interpret::memory::bytes::{Bytes, encode};
use crate::check::interpret::memory::sparse::{IfKnown, Read, SparseBytes};
use crate::check::interpret::{
    Byte, Distribution, Eval, InputGenerator, ObjectId, Pointer, Val, unsupported,
};
use crate::ir::{Module, Type};

/// An address that no constant in a program is likely to be.
const FIRST_ADDRESS: u64 = 0x1357_9000;
/// Objects are aligned to this, since passes may raise a global's alignment, and kept this far apart.
pub const PAGE: u64 = 4096;
/// Where the objects of a run lie.
pub const WIDE_LOCALS: Range<u64> = 0x4000_0000..1 << 32;
/// Where those of the world and of a run lie if pointers have as few as 16 bits, and how large an input
/// object is there.
const NARROW_INPUTS: Range<u64> = 2 * PAGE..0xa000;
pub const NARROW_LOCALS: Range<u64> = 0xa000..1 << 16;
const NARROW_ROOM: u64 = 128;
/// The size of most input objects.
pub const ROOMY: u64 = 1 << 16;

pub fn is_narrow(module: &Module, space: u32) -> bool {
    module.layout.pointer(space).is_some_and(|it| it.width < 32)
}

/// A stretch of memory whose contents the world decides.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Region {
    /// An object as the function finds it.
    Initial(ObjectId),
    /// What an external call leaves behind one of its arguments.
    Left { event: usize, argument: usize },
    /// What is in the new memory that a call gives, after so many events.
    Returned(usize),
    /// What the callee of this event leaves in an object that it was not given.
    Overwritten(usize, ObjectId),
}

/// The name of one part of an input, by which a run asks the [`World`] for its value.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum InputKey {
    Argument(usize),
    Cell(Region, u64, Type),
    /// The result of a call with effects, by its place among the events.
    Result(usize, Type),
    /// The result of a function without effects, by a hash of its arguments.
    Pure(Symbol, u64, Type),
    /// Whether this event is a call that never comes back.
    Ends(usize),
    /// Whether the callee writes the region.
    Writes(Region),
    /// Whether the callee of this event writes other memory too.
    WritesElsewhere(usize),
    /// Whether a function without effects reads behind this argument.
    Reads(Symbol, usize),
    /// Whether this event is a call that throws an exception, and what a landing pad gets of that.
    Unwinds(usize),
    Exception(usize, Type),
    /// Whether the callee of this event returns a pointer that it was given.
    GivesBack(usize),
    /// Whether an allocation gives null, by its place among those that may.
    AllocationFails(usize),
    /// Whether a weak declaration has no definition.
    IsMissing(Symbol),
}

/// An object that is there before the function runs.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub global: Option<Symbol>,
    pub base: u64,
    pub size: u64,
    /// The offset that the world's pointers to it start from, and that a witness counts from.
    pub anchor: u64,
    /// Whether other pointers that the world makes may point into it.
    pub is_shared: bool,
}

/// A value that a solver has suggested, with its type.
pub type Hint = (Type, Val);

/// One test input: each value that a run has asked for, by its [`InputKey`].
#[derive(Clone, Default)]
pub struct World {
    pub scope: Scope,
    /// Whether every global starts from its initialiser, which is one input among many.
    pub is_pristine: bool,
    /// `None` for a program that runs by itself, and so may ask for nothing.
    pub generator: Option<InputGenerator>,
    pub answers: IndexMap<InputKey, (Type, Val), FxBuildHasher>,
    /// The questions of the present runs, in the order first asked.
    pub asked: IndexSet<InputKey, FxBuildHasher>,
    /// Whether defined callees are taken as if they were only declared.
    pub has_stubs: bool,
    /// The declared functions that are called as any other would be, whatever we know of them.
    pub opaque: Rc<FxHashSet<Symbol>>,
    /// What these instructions of the code before would best get, each time that they run.
    pub hints: Rc<FxHashMap<InstId, Vec<Option<Hint>>>>,
    /// How often each of those has run, and the hint for the instruction that is running.
    hints_taken: FxHashMap<InstId, usize>,
    hint: Option<Hint>,
    /// What callees did for the code before, and so do again for the code after: the choices that
    /// came out true, which calls were events, which argument or new memory each call returned, and
    /// which objects it wrote over.
    pub(in crate::check::interpret) happened: FxHashSet<InputKey>,
    pub(in crate::check::interpret) conduct: FxHashMap<(Callee, Option<u64>), Conduct>,
    pub(in crate::check::interpret) result_kinds: FxHashMap<InputKey, (Option<usize>, bool)>,
    pub(in crate::check::interpret) overwritten: FxHashMap<usize, Vec<ObjectId>>,
    /// The callees that have been called as allocators.
    pub(in crate::check::interpret) allocators: FxHashSet<Callee>,
    placements: Vec<Placement>,
    cells: SparseBytes<Region>,
}

impl World {
    pub fn new(scope: Scope, generator: Option<InputGenerator>) -> World {
        World { scope, is_pristine: generator.is_none(), generator, ..World::default() }
    }

    pub fn is_closed(&self) -> bool {
        self.generator.is_none()
    }

    /// Makes ready for a new pair of runs, after answers have been changed or removed.
    pub fn rewind(&mut self) {
        self.asked.clear();
        self.cells.clear();
        self.happened.clear();
        self.conduct.clear();
        self.allocators.clear();
        self.overwritten.clear();
        self.result_kinds.clear();
        self.hints_taken.clear();
        self.hint = None;
    }

    /// Says which instruction is running, if it is one of the outermost call of the code before.
    pub fn take_hint(&mut self, inst: Option<InstId>) {
        self.hint = inst.and_then(|id| {
            let (hints, taken) = (self.hints.get(&id)?, self.hints_taken.entry(id).or_default());
            *taken += 1;
            hints.get(*taken - 1)?.clone()
        });
    }

    /// A pointer to the start of a new object.
    pub fn add_input(&mut self, size: u64) -> Eval<Pointer> {
        let id = self.add(
            Placement { global: None, base: 0, size, anchor: 0, is_shared: true },
            1,
            false,
        )?;
        Ok(Pointer { address: self.placements[id.index()].base, object: Some(id), tag: None })
    }

    /// Drops what the latest runs had no use for, so that the world is cheap to copy.
    pub fn forget_unasked(&mut self) {
        self.answers.retain(|key, _| self.asked.contains(key));
        (self.cells, self.happened, self.conduct, self.result_kinds, self.hints) =
            Default::default();
    }

    pub fn globals(&self) -> impl Iterator<Item = Symbol> {
        self.placements.iter().filter_map(|it| it.global)
    }

    pub fn object_count(&self) -> usize {
        self.placements.len()
    }

    /// The bytes that the latest runs have drawn, each with its region and its offset there.
    pub fn drawn_bytes(&self) -> impl Iterator<Item = (Region, u64, Byte)> {
        self.cells.iter()
    }

    /// Gives each global another address. The pointers among the answers move with it.
    pub fn move_globals(&mut self, address_of: impl Fn(Symbol) -> u64) {
        fn shift(value: &mut Val, distances: &[u64]) {
            match value {
                Val::Members(members) => {
                    Rc::make_mut(members).iter_mut().for_each(|it| shift(it, distances))
                }
                Val::Pointer(pointer @ Pointer { object: Some(_), .. }) => {
                    let distance = pointer.object.and_then(|id| distances.get(id.index()));
                    *pointer = pointer.plus(distance.copied().unwrap_or(0));
                }
                _ => {}
            }
        }
        let mut distances = Vec::new();
        for placement in &mut self.placements {
            let base = placement.global.map_or(placement.base, &address_of);
            distances.push(base.wrapping_sub(std::mem::replace(&mut placement.base, base)));
        }
        self.answers.values_mut().for_each(|(_, value)| shift(value, &distances));
    }

    pub fn placement(&self, id: ObjectId) -> Option<Placement> {
        if id.is_local() { None } else { self.placements.get(id.index()).copied() }
    }

    pub fn object_at(&self, address: u64) -> Option<ObjectId> {
        self.placements
            .iter()
            .position(|it| (it.base..=it.base + it.size).contains(&address))
            .map(ObjectId::in_world)
    }

    /// The place of a global. `is_shared` lets input pointers point into it.
    pub fn global(
        &mut self,
        name: Symbol,
        size: u64,
        align: u64,
        is_shared: bool,
        is_narrow: bool,
    ) -> Eval<ObjectId> {
        match self.placements.iter().position(|placement| placement.global == Some(name)) {
            Some(index) => Ok(ObjectId::in_world(index)),
            None => self.add(
                Placement { global: Some(name), base: 0, size, anchor: 0, is_shared },
                align,
                is_narrow,
            ),
        }
    }

    /// Places a global right behind the object `last`, which is the latest, and gives its address.
    pub fn add_adjacent(&mut self, name: Symbol, size: u64, last: Option<ObjectId>) -> Eval<u64> {
        let Some(last) = last.and_then(|id| self.placement(id)) else {
            return unsupported("this layout");
        };
        let base = last.base + last.size;
        self.placements.push(Placement { global: Some(name), base, size, ..last });
        Ok(base)
    }

    /// Gives the first page of addresses some memory, as `null_pointer_is_valid` allows.
    pub fn place_at_null(&mut self) {
        if self.object_at(0).is_none() {
            self.placements.push(Placement {
                global: None,
                base: 0,
                size: PAGE,
                anchor: 0,
                is_shared: false,
            });
        }
    }

    /// Finds `object` a base.
    fn add(&mut self, object: Placement, align: u64, is_narrow: bool) -> Eval<ObjectId> {
        let (space, gap, least_align) = match is_narrow {
            true => (NARROW_INPUTS, NARROW_ROOM, NARROW_ROOM),
            false => (FIRST_ADDRESS..WIDE_LOCALS.start, 17 * PAGE, PAGE),
        };
        let last = self
            .placements
            .iter()
            .rfind(|it| it.base != 0 && (it.base < NARROW_INPUTS.end) == is_narrow);
        let free = last.map_or(space.start, |it| it.base + it.size + gap);
        let base = free.next_multiple_of(align.max(least_align));
        if base.saturating_add(object.size) >= space.end {
            return unsupported("this much global memory");
        }
        self.placements.push(Placement { base, ..object });
        Ok(ObjectId::in_world(self.placements.len() - 1))
    }

    /// A value that tries to keep `promises`, or the one that was given last time.
    pub fn ask(
        &mut self,
        module: &Module,
        source: InputKey,
        ty: Type,
        promises: &Promises,
    ) -> Eval<Val> {
        self.asked.insert(source);
        if let Some((_, value)) = self.answers.get(&source) {
            return Ok(value.clone());
        }
        let is_value =
            matches!(source, InputKey::Cell(..) | InputKey::Result(..) | InputKey::Pure(..));
        if let Some(hint) = self.hint.take_if(|it| is_value && it.0.agrees_with(ty)) {
            return Ok(self.answers.entry(source).or_insert((ty, hint.1)).1.clone());
        }
        let Some(mut generator) = self.generator.take() else {
            return unsupported("a value from outside the module");
        };
        // Programs do not keep poison in memory, and LLVM is not careful with it there.
        let may_be_ill_defined =
            !promises.is_defined && matches!(source, InputKey::Argument(_) | InputKey::Result(..));
        let value = Val::build(module, ty, &mut |scalar| match source {
            InputKey::Ends(_)
            | InputKey::Unwinds(_)
            | InputKey::AllocationFails(_)
            | InputKey::IsMissing(_)
            | InputKey::WritesElsewhere(_)
            | InputKey::GivesBack(_)
            | InputKey::Reads(..)
                if generator.distribution == Distribution::Tame =>
            {
                Ok(Val::bool(false))
            }
            InputKey::Ends(_) | InputKey::Unwinds(_) | InputKey::AllocationFails(_) => {
                Ok(Val::bool(generator.one_in(16)))
            }
            InputKey::IsMissing(_)
            | InputKey::WritesElsewhere(_)
            | InputKey::GivesBack(_)
            | InputKey::Reads(..) => Ok(Val::bool(generator.one_in(4))),
            // A solver counts on callees writing behind their arguments.
            InputKey::Writes(_) => Ok(Val::bool(
                !generator.one_in(3)
                    || !self.hints.is_empty() && generator.distribution == Distribution::Tame,
            )),
            _ if let Some(value) = generator.ill_defined(module, scalar)
                && may_be_ill_defined =>
            {
                Ok(value)
            }
            _ if let Some(space) = scalar.address_space() => {
                self.pointer(&mut generator, promises, is_narrow(module, space)).map(Val::Pointer)
            }
            _ if generator.distribution == Distribution::Repeating
                && generator.random.bool()
                && let Some(earlier) = self.latest_number(scalar) =>
            {
                Ok(earlier)
            }
            _ => generator.number(scalar, promises).map(Val::Bits),
        });
        self.generator = Some(generator);
        self.answers.insert(source, (ty, value.clone()?));
        value
    }

    fn latest_number(&self, ty: Type) -> Option<Val> {
        let mut answers = self.asked.iter().rev().filter_map(|it| self.answers.get(it));
        answers.find(|it| it.0 == ty && matches!(it.1, Val::Bits(_))).map(|it| it.1.clone())
    }

    pub fn decide(&mut self, module: &Module, source: InputKey) -> Eval<bool> {
        Ok(self.ask(module, source, Type::I1, &Promises::default())? == Val::bool(true))
    }

    fn pointer(
        &mut self,
        generator: &mut InputGenerator,
        promises: &Promises,
        is_narrow: bool,
    ) -> Eval<Pointer> {
        let room = if is_narrow { NARROW_ROOM } else { ROOMY };
        let needed = promises.dereferenceable.max(promises.dereferenceable_or_null);
        let is_wild = generator.distribution != Distribution::Tame;
        if is_wild && !promises.is_non_null && promises.dereferenceable == 0 && generator.one_in(8)
        {
            return Ok(Pointer::default());
        }
        let mut new = Placement {
            global: None,
            base: 0,
            size: room.max(needed),
            anchor: 0,
            is_shared: !promises.is_unaliased,
        };
        let (mut existing, mut offset) = (None, 0);
        if let Some(size) = promises.exact_size {
            (new.size, new.is_shared) = (size, false);
        } else if is_wild {
            if generator.one_in(4) {
                let offsets = [1, 2, 4, 8, 16, 64, 256u64];
                offset = generator
                    .random
                    .choice(offsets)
                    .unwrap_or(0)
                    .next_multiple_of(promises.align.max(1));
            }
            if !promises.is_unaliased && generator.one_in(5) {
                let fits = |it: &Placement| {
                    it.is_shared
                        && it.size - it.anchor >= needed
                        && (it.base < NARROW_INPUTS.end) == is_narrow
                };
                let shared = (0..self.placements.len()).filter(|&it| fits(&self.placements[it]));
                existing = generator.random.choice(Vec::from_iter(shared)).map(ObjectId::in_world);
            } else if generator.one_in(8) {
                new.size = generator.random.choice([0, 1, 2, 4, 8, 16]).unwrap_or(0).max(needed);
            }
            new.size = new.size.saturating_add(offset);
        } else if promises.align <= PAGE.min(room) {
            // Real code steps back from its pointers too.
            (new.anchor, new.size) = (room, new.size.saturating_add(room));
        }
        let id = existing.map_or_else(|| self.add(new, promises.align, is_narrow), Ok)?;
        let Placement { base, size, anchor, .. } = self.placements[id.index()];
        Ok(Pointer { address: base + (anchor + offset).min(size), object: Some(id), tag: None })
    }

    /// Adds to `out` at least one of the `length` bytes from `offset` on. If the first is new, the
    /// whole `ty` at `start` that holds it is drawn.
    pub fn read(
        &mut self,
        module: &Module,
        region: Region,
        (offset, length): (u64, u64),
        (start, ty): (u64, Type),
        out: &mut Bytes,
    ) -> Eval<()> {
        if self.cells.read(region, offset, length, out) == Read::Known {
            return Ok(());
        }
        let value =
            self.ask(module, InputKey::Cell(region, start, ty), ty, &Promises::default())?;
        self.cells.write(region, start, &encode(module, &value, ty), IfKnown::Keep);
        if self.cells.read(region, offset, length, out) != Read::Known {
            out.push(Byte::UNDEF);
        }
        Ok(())
    }
}
