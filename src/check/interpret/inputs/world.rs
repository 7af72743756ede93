//! All that lies outside a function: its arguments, the memory that it finds, and what the functions
//! that it cannot see do.
//!
//! Nothing is decided until a run asks, and then at the type that it asks for, so a pointer that is
//! loaded from an argument leads to memory too. Each answer is kept. The code after a step is thus
//! given the same world as the code before, and the list of answers is the witness.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::body::Symbol;
use crate::check::interpret::calls::promise::Promises;
use crate::check::interpret::memory::bytes::encode;
use crate::check::interpret::{
    Byte, Distribution, Eval, InputGenerator, ObjectId, Pointer, Val, unsupported,
};
use crate::check::test::Scope;
use crate::ir::{Module, Type};

/// An address that no constant in a program is likely to be.
const FIRST_ADDRESS: u64 = 0x1357_9000;
/// Objects are aligned to this, since passes may raise a global's alignment, and kept this far apart.
const PAGE: u64 = 4096;
/// The size of most input objects.
const ROOMY: u64 = 1 << 16;

/// A stretch of memory whose contents the world decides.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Region {
    /// An object as the function finds it.
    Initial(ObjectId),
    /// What an external call leaves behind one of its arguments.
    Left { event: usize, argument: usize },
}

/// A question that the world answers.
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
}

/// An object that is there before the function runs.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub global: Option<Symbol>,
    pub base: u64,
    pub size: u64,
    /// Whether other pointers that the world makes may point into it.
    pub is_shared: bool,
}

#[derive(Clone)]
pub struct World {
    pub scope: Scope,
    /// Whether every global starts from its initialiser, which is one input among many.
    pub is_pristine: bool,
    /// `None` for a program that runs by itself, and so may ask for nothing.
    pub generator: Option<InputGenerator>,
    pub answers: IndexMap<InputKey, (Type, Val), FxBuildHasher>,
    /// The questions of the present runs, in the order first asked.
    pub asked: IndexSet<InputKey, FxBuildHasher>,
    placements: Vec<Placement>,
    cells: FxHashMap<(Region, u64), Byte>,
}

impl World {
    pub fn new(scope: Scope, generator: Option<InputGenerator>) -> World {
        let (answers, asked, placements, cells) = Default::default();
        World {
            scope,
            is_pristine: generator.is_none(),
            generator,
            answers,
            asked,
            placements,
            cells,
        }
    }

    pub fn is_closed(&self) -> bool {
        self.generator.is_none()
    }

    /// Makes ready for a new pair of runs, after answers have been changed or removed.
    pub fn rewind(&mut self) {
        self.asked.clear();
        self.cells.clear();
    }

    pub fn placement(&self, id: ObjectId) -> Option<Placement> {
        self.placements.get(id.index()).copied().filter(|_| !id.is_local())
    }

    pub fn object_at(&self, address: u64) -> Option<ObjectId> {
        self.placements
            .iter()
            .position(|it| (it.base..=it.base + it.size).contains(&address))
            .map(ObjectId::in_world)
    }

    /// The place of a global. `is_shared` lets input pointers point into it.
    pub fn global(&mut self, name: Symbol, size: u64, is_shared: bool) -> Eval<ObjectId> {
        match self.placements.iter().position(|placement| placement.global == Some(name)) {
            Some(index) => Ok(ObjectId::in_world(index)),
            None => self.place_object(Some(name), size, is_shared),
        }
    }

    fn place_object(
        &mut self,
        global: Option<Symbol>,
        size: u64,
        is_shared: bool,
    ) -> Eval<ObjectId> {
        let base = self
            .placements
            .last()
            .map_or(FIRST_ADDRESS, |it| (it.base + it.size + 17 * PAGE).next_multiple_of(PAGE));
        if base.saturating_add(size) >= 0x4000_0000 {
            return unsupported("this much global memory");
        }
        self.placements.push(Placement { global, base, size, is_shared });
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
        let Some(mut generator) = self.generator.take() else {
            return unsupported("a value from outside the module");
        };
        // Programs do not keep poison in memory, and LLVM is not careful with it there.
        let may_be_ill_defined =
            !promises.is_defined && matches!(source, InputKey::Argument(_) | InputKey::Result(..));
        let value = Val::build(module, ty, &mut |scalar| match source {
            InputKey::Ends(_) => Ok(Val::bool(generator.one_in(12))),
            InputKey::Writes(_) => Ok(Val::bool(!generator.one_in(3))),
            _ if let Some(value) =
                generator.ill_defined(module, scalar).filter(|_| may_be_ill_defined) =>
            {
                Ok(value)
            }
            _ if scalar.is_pointer() => self.pointer(&mut generator, promises).map(Val::Pointer),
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

    fn pointer(&mut self, generator: &mut InputGenerator, promises: &Promises) -> Eval<Pointer> {
        let needed = promises.dereferenceable.max(promises.dereferenceable_or_null);
        if !promises.is_non_null && promises.dereferenceable == 0 && generator.one_in(8) {
            return Ok(Pointer::default());
        }
        let shared = (0..self.placements.len())
            .filter(|&it| self.placements[it].is_shared && self.placements[it].size >= needed);
        let existing = generator
            .choose(shared.collect())
            .filter(|_| !promises.is_unaliased && generator.one_in(5));
        let offset = match generator.one_in(4) {
            true => generator
                .choose(vec![1, 2, 4, 8, 16, 64, 256])
                .unwrap_or(0u64)
                .next_multiple_of(promises.align.max(1)),
            false => 0,
        };
        let object = match existing {
            Some(index) => ObjectId::in_world(index),
            None => {
                let tight =
                    generator.choose(vec![0, 1, 2, 4, 8, 16]).filter(|_| generator.one_in(8));
                self.place_object(
                    None,
                    tight.unwrap_or(ROOMY).max(needed).saturating_add(offset),
                    !promises.is_unaliased,
                )?
            }
        };
        let placement = self.placements[object.index()];
        Ok(Pointer {
            address: placement.base + offset.min(placement.size),
            object: Some(object),
            tag: None,
        })
    }

    /// The byte at `offset`. If it is new, the whole `ty` at `start` that holds it is drawn.
    pub fn byte(
        &mut self,
        module: &Module,
        region: Region,
        offset: u64,
        (start, ty): (u64, Type),
    ) -> Eval<Byte> {
        if !self.cells.contains_key(&(region, offset)) {
            let value =
                self.ask(module, InputKey::Cell(region, start, ty), ty, &Promises::default())?;
            for (index, byte) in (0..).zip(encode(module, &value, ty)) {
                self.cells.entry((region, start.wrapping_add(index))).or_insert(byte);
            }
        }
        Ok(self.cells.get(&(region, offset)).copied().unwrap_or(Byte::UNDEF))
    }
}
