//! The objects of one run.

pub mod access;
pub mod aliasing;
pub mod bytes;
pub mod load_store;
pub mod sparse;

use std::num::NonZeroU32;
use std::ops::Range;
use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::body::Symbol;
use crate::check::interpret::inputs::world::Region;
use crate::check::interpret::{Byte, Eval, World, unsupported};
use crate::ir::{Module, Type};
use bytes::Bytes;
use sparse::{Read, SparseBytes};

/// Enough for a long program, whose dead stack objects keep their ids.
const MAX_LOCALS: usize = 1 << 22;
const LOCAL_BIT: u32 = 1 << 31;

/// Identifies an allocation. One that is part of the input has the same id and address in every
/// run. A local one belongs to one run, and nothing outside can tell it from a copy.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct ObjectId(NonZeroU32);

impl ObjectId {
    pub fn in_world(index: usize) -> ObjectId {
        ObjectId(NonZeroU32::MIN.saturating_add(index as u32))
    }

    pub fn is_local(self) -> bool {
        self.0.get() & LOCAL_BIT != 0
    }

    pub fn index(self) -> usize {
        ((self.0.get() & !LOCAL_BIT) - 1) as usize
    }
}

/// Where an object comes from.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    Stack,
    Heap,
    /// A variable or a function.
    Global(Symbol),
    /// Memory that the world points to.
    Input,
}

/// Whether an object may be used.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Life {
    Live,
    /// Outside its `llvm.lifetime` markers.
    Dormant,
    Dead,
}

/// What an object holds where the run has not written.
#[derive(Clone, Debug)]
pub enum Backing {
    /// A global's initialiser, which is worked out when the global is first accessed.
    Pending,
    Every(Byte),
    Image(Rc<[Byte]>),
    /// Whatever the world draws. Offsets in the region are counted from `origin`.
    Drawn {
        region: Region,
        origin: u64,
    },
}

/// One allocation, with its contents. A copy shares the written bytes until one of the two writes
/// again.
#[derive(Clone, Debug)]
pub struct Object {
    pub kind: Kind,
    pub base: u64,
    pub size: u64,
    pub life: Life,
    pub is_constant: bool,
    /// Whether what it holds at the end is part of what the function did.
    pub is_observed: bool,
    /// Whether it is on the stack of a function that is in the middle of a `tail` call.
    pub is_hidden: bool,
    /// Whether an attribute has promised that it can be read.
    pub was_dereferenceable: bool,
    /// Whether an access or an attribute has shown that it can be written.
    pub is_writable: bool,
    pub lowest_access: u64,
    pub backing: Backing,
    pub written: Rc<SparseBytes>,
}

/// Most objects of a program never have a byte in their table, and so share one.
fn unwritten() -> Rc<SparseBytes> {
    thread_local!(static UNWRITTEN: Rc<SparseBytes> = Rc::default());
    UNWRITTEN.with(Rc::clone)
}

impl Object {
    pub fn new(kind: Kind, size: u64, backing: Backing) -> Object {
        Object {
            kind,
            base: 0,
            size,
            life: Life::Live,
            is_constant: false,
            is_observed: true,
            is_hidden: false,
            was_dereferenceable: false,
            is_writable: false,
            lowest_access: u64::MAX,
            backing,
            written: unwritten(),
        }
    }

    /// The `length` bytes from `offset` on. What the world has yet to draw of them, it draws as one
    /// value of type `ty`, or else byte by byte.
    pub fn bytes(
        &self,
        world: &mut World,
        module: &Module,
        (offset, length): (u64, u64),
        ty: Option<Type>,
    ) -> Eval<Bytes> {
        let mut out = Bytes::new();
        while (out.len() as u64) < length {
            let (at, left) = (offset + out.len() as u64, length - out.len() as u64);
            let Read::Gap(gap) = self.written.read((), at, left, &mut out) else { continue };
            match &self.backing {
                Backing::Pending => return unsupported("a global that was never accessed"),
                Backing::Every(byte) => out.extend(std::iter::repeat_n(*byte, gap as usize)),
                Backing::Image(image) => match image.get(at as usize..(at + gap) as usize) {
                    Some(bytes) => out.extend_from_slice(bytes),
                    None => out.push(image.get(at as usize).copied().unwrap_or(Byte::UNDEF)),
                },
                &Backing::Drawn { region, origin } => {
                    let (start, ty) = ty.map_or((at, Type::I8), |ty| (offset, ty));
                    let value = (start.wrapping_sub(origin), ty);
                    world.read(module, region, (at.wrapping_sub(origin), gap), value, &mut out)?;
                }
            }
        }
        Ok(out)
    }

    /// A global that one run never accessed holds what the other run found in it.
    pub fn or_initialised_like(&self, other: &Object) -> Object {
        let backing =
            if let Backing::Pending = self.backing { &other.backing } else { &self.backing };
        Object { backing: backing.clone(), ..self.clone() }
    }

    /// All its bytes in a row, unless few have been written. That is faster for a program, where
    /// nobody asks which bytes were written.
    fn image(&mut self) -> Option<&mut [Byte]> {
        const DENSITY: u64 = 16;
        if let Backing::Every(byte) = self.backing
            && self.size <= DENSITY * (self.written.extent() + DENSITY)
        {
            let at = |offset| self.written.get((), offset).unwrap_or(byte);
            self.reset(Backing::Image((0..self.size).map(at).collect()));
        }
        match &mut self.backing {
            Backing::Image(image) if self.written.is_empty() && image.len() as u64 == self.size => {
                Some(Rc::make_mut(image))
            }
            _ => None,
        }
    }

    pub fn reset(&mut self, backing: Backing) {
        self.backing = backing;
        if !self.written.is_empty() {
            self.written = unwritten();
        }
    }

    /// The offset of `address`, if `length` bytes from there lie inside.
    pub fn offset_of(&self, address: u64, length: u64) -> Option<u64> {
        address
            .checked_sub(self.base)
            .filter(|offset| offset.checked_add(length).is_some_and(|end| end <= self.size))
    }
}

/// All the objects that one run has made or met.
#[derive(Clone, Default)]
pub struct Memory {
    /// The world's objects that the run has met.
    pub outside: IndexMap<ObjectId, Object, FxBuildHasher>,
    /// In address order.
    locals: Vec<Object>,
}

impl Memory {
    pub fn get(&self, id: ObjectId) -> Option<&Object> {
        if id.is_local() { self.locals.get(id.index()) } else { self.outside.get(&id) }
    }

    pub fn get_mut(&mut self, id: ObjectId) -> Option<&mut Object> {
        if id.is_local() { self.locals.get_mut(id.index()) } else { self.outside.get_mut(&id) }
    }

    pub fn locals(&self) -> impl Iterator<Item = &Object> {
        self.locals.iter()
    }

    pub fn local_count(&self) -> usize {
        self.locals.len()
    }

    /// Places an object at least `gap` bytes past the last, aligned to `align` and to no more.
    pub fn add_local(
        &mut self,
        mut object: Object,
        align: u64,
        gap: u64,
        space: Range<u64>,
    ) -> Eval<ObjectId> {
        let end = self.locals.last().map_or(space.start, |last| last.base + last.size);
        let base = (end + gap)
            .checked_next_multiple_of(align.saturating_mul(2))
            .and_then(|it| it.checked_add(align));
        let fits = |base: &u64| base.checked_add(object.size).is_some_and(|end| end < space.end);
        let base = match base {
            Some(base) if fits(&base) && self.locals.len() < MAX_LOCALS => base,
            _ => return unsupported("a run that allocates this much"),
        };
        object.base = base;
        self.locals.push(object);
        Ok(ObjectId(ObjectId::in_world(self.locals.len() - 1).0 | LOCAL_BIT))
    }

    pub fn local_at(&self, address: u64) -> Option<ObjectId> {
        let index = self.locals.partition_point(|it| it.base <= address).checked_sub(1)?;
        self.locals[index]
            .offset_of(address, 0)
            .map(|_| ObjectId(ObjectId::in_world(index).0 | LOCAL_BIT))
    }
}
