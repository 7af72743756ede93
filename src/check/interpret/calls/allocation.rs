//! Functions that give out and take back memory: the C and C++ libraries' by their names, and any
//! other by its attributes.
//!
//! LLVM may drop such a call with all that is done to the block, so it is no event.

use super::Call;
use crate::body::Symbol;
use crate::check::interpret::inputs::world::{ROOMY, Region};
use crate::check::interpret::memory::access::Spot;
use crate::check::interpret::memory::{Backing, Kind, Life};
use crate::check::interpret::{
    Byte, Choices, Eval, InputKey, Interpreter, Object, Pointer, Val, undefined, unsupported,
};
use crate::ir::{Attrs, Inst};

/// What `malloc` aligns to.
const HEAP_ALIGN: u64 = 16;
/// No 64-bit system has this many bytes to give to a program.
const TOO_MUCH: u64 = 1 << 47;

/// What `allockind` says that a function does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Allocates,
    Reallocates,
    Frees,
}

/// What is known of a callee as an allocator. Each number is the index of an argument.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Allocator {
    pub role: Option<Role>,
    /// What new memory holds, unless it may hold anything.
    fill: Option<Byte>,
    size: Option<usize>,
    count: Option<usize>,
    align: Option<usize>,
    block: Option<usize>,
}

impl Allocator {
    /// `name` is given if the callee may be the library's function of that name.
    pub fn of(call: &Inst, name: Option<Symbol>, attrs: Attrs, args: &[[Attrs; 2]]) -> Allocator {
        let named = name.and_then(|name| Allocator::of_library(&name, call));
        named.unwrap_or_else(|| Allocator::of_attrs(attrs, args))
    }

    fn of_library(name: &str, call: &Inst) -> Option<Allocator> {
        let (result, params, _) = call.op.call_site()?.ty.signature()?;
        let shape: Vec<bool> =
            [&result].into_iter().chain(params).map(|it| it.is_pointer()).collect();
        let new = |size| Allocator {
            role: Some(Role::Allocates),
            fill: Some(Byte::UNDEF),
            size: Some(size),
            ..Allocator::default()
        };
        Some(match (name, &shape[..]) {
            ("malloc" | "_Znwm" | "_Znam" | "_Znwj" | "_Znaj", [true, false]) => new(0),
            ("_ZnwmRKSt9nothrow_t" | "_ZnamRKSt9nothrow_t", [true, false, true]) => new(0),
            ("_ZnwmSt11align_val_t" | "_ZnamSt11align_val_t", [true, false, false]) => {
                Allocator { align: Some(1), ..new(0) }
            }
            ("calloc", [true, false, false]) => {
                Allocator { fill: Some(Byte::of(0)), count: Some(1), ..new(0) }
            }
            ("reallocarray", [true, true, false, false]) => Allocator {
                role: Some(Role::Reallocates),
                block: Some(0),
                count: Some(2),
                ..new(1)
            },
            ("aligned_alloc", [true, false, false]) => Allocator { align: Some(0), ..new(1) },
            ("realloc", [true, true, false]) => {
                Allocator { role: Some(Role::Reallocates), block: Some(0), ..new(1) }
            }
            ("free" | "_ZdlPv" | "_ZdaPv", [false, true])
            | (
                "_ZdlPvm" | "_ZdaPvm" | "_ZdlPvSt11align_val_t" | "_ZdaPvSt11align_val_t",
                [false, true, false],
            )
            | ("_ZdlPvmSt11align_val_t" | "_ZdaPvmSt11align_val_t", [false, true, false, false]) => {
                Allocator { role: Some(Role::Frees), block: Some(0), ..Allocator::default() }
            }
            _ => return None,
        })
    }

    fn of_attrs(attrs: Attrs, args: &[[Attrs; 2]]) -> Allocator {
        let words = |name: &str| -> Vec<&str> {
            let inside = attrs.list().iter().find_map(|it| it.text.get().strip_prefix(name));
            inside
                .unwrap_or_default()
                .split(|it: char| !it.is_alphanumeric())
                .filter(|it| !it.is_empty())
                .collect()
        };
        let marked = |name: &str| {
            args.iter()
                .position(|lists| lists.iter().flat_map(|it| it.list()).any(|it| &*it.text == name))
        };
        let (kinds, sizes) = (words("allockind("), words("allocsize("));
        let index = |at: usize| sizes.get(at)?.parse().ok().filter(|&it| it < args.len());
        let roles =
            [("alloc", Role::Allocates), ("realloc", Role::Reallocates), ("free", Role::Frees)];
        let fills = [("uninitialized", Byte::UNDEF), ("zeroed", Byte::of(0))];
        Allocator {
            role: roles.iter().find(|it| kinds.contains(&it.0)).map(|it| it.1),
            fill: fills.iter().find(|it| kinds.contains(&it.0)).map(|it| it.1),
            size: index(0),
            count: index(1),
            align: marked("allocalign"),
            block: marked("allocptr"),
        }
    }
}

impl Interpreter<'_> {
    pub fn call_allocator(&mut self, role: Role, call: &Call) -> Eval<Val> {
        let old = call.facts.allocator.block.map(|index| &call.args[index].value);
        let (new, old) = match (role, old) {
            (Role::Allocates, _) => return self.new_block(call),
            (_, None) => return unsupported("an allocator without `allocptr`"),
            (Role::Frees, Some(old)) => return self.free(old).map(|()| Val::void()),
            (Role::Reallocates, Some(old)) => (self.new_block(call)?, old),
        };
        let Val::Pointer(Pointer { object: Some(to), .. }) = new else { return Ok(new) };
        if let Some(from) = self.block_to_free(old)? {
            let length = (self.object(from.id)?.size - from.offset).min(self.object(to)?.size);
            self.burn(length / 2)?;
            let bytes = self.read(from, length, None)?;
            self.write(Spot { id: to, offset: 0 }, &bytes)?;
        }
        self.free(old).map(|()| new)
    }

    /// The size and alignment that the call asks for.
    pub fn requested(&mut self, call: &Call) -> Eval<(Option<u64>, u64)> {
        let Allocator { size, count, align, .. } = call.facts.allocator;
        let mut argument =
            |index: Option<usize>| index.map(|it| self.count(&call.args[it].value)).transpose();
        let (size, count, align) =
            (argument(size)?, argument(count)?, argument(align)?.unwrap_or(1));
        if !align.is_power_of_two() || align > 1 << 20 {
            return unsupported("an allocation with this alignment");
        }
        Ok((size.map(|it| it.saturating_mul(count.unwrap_or(1))), align))
    }

    /// Memory that nothing else points to, or null where the world has the allocation fail.
    pub fn new_block(&mut self, call: &Call) -> Eval<Val> {
        let ((size, align), promises) = (self.requested(call)?, &call.facts.drawn_result);
        if !call.inst.ty.is_pointer() {
            return unsupported("an allocator that gives no pointer");
        }
        if !promises.is_non_null && promises.dereferenceable == 0 && !self.world.is_closed() {
            let key = InputKey::AllocationFails(self.notes.allocations);
            self.notes.allocations += 1;
            self.trace_result(key);
            if self.callee_choice(key, None)? {
                self.notes.has_failed_allocation = true;
                return Ok(Val::Pointer(Pointer::default()));
            }
        }
        if self.world.is_closed() && size >= Some(TOO_MUCH) {
            return self.refuse_allocation(call);
        }
        let drawn = Backing::Drawn { region: Region::Returned(self.notes.events.len()), origin: 0 };
        let backing = call.facts.allocator.fill.map_or(drawn, Backing::Every);
        let size = size
            .unwrap_or(ROOMY.max(promises.dereferenceable).max(promises.dereferenceable_or_null));
        let align = align.max(promises.align).max(HEAP_ALIGN);
        self.allocate(Object::new(Kind::Heap, size, backing), align).map(Val::Pointer)
    }

    /// A block as `malloc` gives it, for a library's own use.
    pub fn heap_block(&mut self, size: u64, align: u64, fill: Byte) -> Eval<Pointer> {
        self.allocate(Object::new(Kind::Heap, size, Backing::Every(fill)), align.max(HEAP_ALIGN))
    }

    /// The heap block that freeing `pointer` releases, or `None` for null.
    fn block_to_free(&mut self, pointer: &Val) -> Eval<Option<Spot>> {
        let Val::Pointer(pointer) = *pointer else { return undefined("a free of poison or undef") };
        if pointer.address == 0 {
            return Ok(None);
        }
        let Some(id) = self.object_of(pointer) else {
            return unsupported("a free of a fixed address");
        };
        let is_older = |first_local| !id.is_local() || id.index() < first_local;
        let is_kept = self.contracts.iter().any(|it| it.never_frees && is_older(it.first_local))
            || self.tags.behind(pointer).any(|it| it.1.never_frees);
        let may_free = !is_kept && self.may_access(pointer, id, true);
        let anchor = self.world.placement(id).map_or(0, |it| it.anchor);
        let object = self.object(id)?;
        // An input object may as well start at its anchor, so long as nothing below that was used.
        let offset = pointer.address.wrapping_sub(object.base);
        let is_start = offset == 0 || offset == anchor && object.lowest_access >= anchor;
        if !(matches!(object.kind, Kind::Heap | Kind::Input)
            && is_start
            && object.life == Life::Live
            && may_free)
        {
            self.explain_free(id);
            return undefined(
                "a free of something that malloc did not give out, or that may not be freed",
            );
        }
        Ok(Some(Spot { id, offset }))
    }

    pub fn free(&mut self, pointer: &Val) -> Eval<()> {
        let Some(block) = self.block_to_free(pointer)? else { return Ok(()) };
        self.note_history(block.id);
        self.end_life(block.id, Life::Dead)
    }

    /// Holds a defined function to what its attributes say of it as an allocator. `first_local` is
    /// the first object that the call may have made.
    pub fn check_allocator(&mut self, facts: &super::CallFacts, result: &Val, first_local: usize) {
        let is_new = match result {
            Val::Pointer(Pointer { object: Some(id), .. }) => {
                id.is_local() && id.index() >= first_local
            }
            _ => true,
        };
        // LLVM reasons from these attributes, whatever the body does.
        if self.program.choices == Choices::All
            && (facts.allocator != Allocator::default()
                || facts.drawn_result.is_unaliased && !is_new)
        {
            self.note_unmodelled("an allocator that the module defines");
        }
    }
}
