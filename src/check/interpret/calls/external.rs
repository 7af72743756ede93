//! Calls of functions that the module only declares.
//!
//! Such a callee may do anything that its attributes allow, so what it does is part of the input.
//! Ours returns a drawn value, may write behind its arguments, and now and then never comes back.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::Call;
use super::library::is_library;
use super::promise::Promises;
use crate::body::Symbol;
use crate::check::interpret::inputs::world::Region;
use crate::check::interpret::memory::{Backing, Kind, Life};
use crate::check::interpret::{
    Eval, InputKey, Interpreter, Object, ObjectId, Pointer, Stop, Val, undefined, unsupported,
};
use crate::ir::{AttrWord, Attrs, Effects, Linkage, MemoryEffects, Type};

const MAX_EVENTS: usize = 5000;
/// Only the first few events keep the memory that their callee could see.
const MAX_EVENTS_WITH_MEMORY: usize = 64;

const PLACES: [MemoryEffects; 3] =
    [MemoryEffects::ARGUMENTS, MemoryEffects::HIDDEN, MemoryEffects::OTHER];

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Callee {
    Named(Symbol),
    /// A function pointer that came from outside.
    At(u64),
    Assembly(Symbol),
    VolatileLoad,
    VolatileStore,
}

/// Something that the world outside sees happen. Both sides of a step must make the same ones.
pub struct Event {
    pub callee: Callee,
    pub args: Vec<(Type, Val)>,
    /// For each argument, the object behind it, if the callee may read that.
    pub behind_args: Vec<Option<Object>>,
    /// The world's objects as they are, if the callee may read more than its arguments lead to.
    /// Each comes with whether it can be reached from outside.
    pub elsewhere: Option<Vec<(ObjectId, Object, bool)>>,
}

impl Interpreter<'_> {
    pub fn note_volatile(&mut self, is_write: bool, args: Vec<(Type, Val)>) -> Eval<()> {
        let callee = if is_write { Callee::VolatileStore } else { Callee::VolatileLoad };
        self.note(Event { callee, args, behind_args: Vec::new(), elsewhere: None })
    }

    fn note(&mut self, event: Event) -> Eval<()> {
        if !self.world.is_closed() {
            self.notes.events.push(event);
        }
        if self.notes.events.len() > MAX_EVENTS { Err(Stop::OutOfFuel) } else { Ok(()) }
    }

    pub fn call_outside(&mut self, call: &Call) -> Eval<Val> {
        let name = match call.callee {
            Callee::Named(name) | Callee::Assembly(name) => name,
            _ => Symbol::new("a function pointer"),
        };
        if let Some(result) = self.libc(&name, call)? {
            return Ok(result);
        } else if let Some(result) = self.x86_intrinsic(&name, call)? {
            return Ok(result);
        } else if let Some(result) = self.genx_intrinsic(call)? {
            return Ok(result);
        } else if self.world.is_closed() {
            return unsupported(format!("a call of {name}, which the module does not define"));
        }
        let (site, declared) =
            (call.inst.op.call_site().map(|it| it.attrs), call.declared.map(|it| it.attrs));
        let attrs = || site.into_iter().chain(declared);
        let is_known_to_llvm = is_library(&name)
            || matches!(call.callee, Callee::Assembly(_))
            || self.settings.other.definition(name).is_some()
            || attrs().any(|attrs| self.module.string_attr(attrs, "alloc-family").is_some());
        if is_known_to_llvm {
            self.notes.library.get_or_insert(name);
        }

        // LLVM may merge or drop a call that writes nothing, or only memory that then dies.
        let effects = self.module.effects(call.inst);
        let never_returns = attrs().any(|attrs| self.module.has(attrs, AttrWord::NoReturn));
        let is_quiet = !effects.writes()
            || !Effects { memory: effects.memory - MemoryEffects::ARGUMENTS, ..effects }
                .are_observable();
        let lasting = effects.memory & (MemoryEffects::WRITE - MemoryEffects::ARGUMENTS);
        let forbids = self.contracts.iter().rposition(|it| !it.memory.contains(lasting));
        // A callee that does nothing keeps any promise. But only the outermost function is sure to
        // have that promise on both sides: the others may have been inlined.
        if (is_quiet || forbids == Some(0)) && !never_returns {
            return self.pure_result(name, call);
        } else if forbids.is_some() {
            return self.breach("a call that an attribute rules out");
        }
        // A callee that cannot read what it writes does the same thing if it is called twice.
        if !PLACES.iter().any(|&place| effects.memory.contains(place)) {
            self.notes.library.get_or_insert(name);
        }

        let event = self.notes.events.len();
        let seen = self.visible_memory(call, effects.memory)?;
        self.note(seen)?;
        let may_end = effects.may_not_return && !self.contracts.iter().any(|it| it.must_return);
        if never_returns && !may_end {
            return self.breach("a willreturn function does not return");
        } else if never_returns
            || may_end && self.world.decide(self.module, InputKey::Ends(event))?
        {
            return Err(Stop::Ended(format!("{name} does not return")));
        }
        if effects.memory.contains(MemoryEffects::WRITE_ARGUMENTS) {
            self.write_behind_arguments(call, event)?;
        }
        self.drawn_result(InputKey::Result(event, call.inst.ty), call)
    }

    /// For what is probably undefined, but too much our own reading to hold against a step.
    pub fn breach<T>(&mut self, what: &str) -> Eval<T> {
        if self.must_cover() { undefined(what) } else { unsupported(what) }
    }

    /// The callee that we choose looks only at its integer arguments.
    pub fn pure_result(&mut self, name: Symbol, call: &Call) -> Eval<Val> {
        let mut numbers = Vec::new();
        for arg in call.args.iter().filter(|arg| arg.ty.int_width().is_some()) {
            for lane in arg.value.lanes() {
                match self.settle(lane, false) {
                    Some(Val::Bits(bits)) => numbers.push(bits),
                    _ => return self.poison(call.inst.ty),
                }
            }
        }
        self.drawn_result(InputKey::Pure(name, FxBuildHasher.hash_one(numbers), call.inst.ty), call)
    }

    fn drawn_result(&mut self, source: InputKey, call: &Call) -> Eval<Val> {
        if let Some(returned) = call
            .args
            .iter()
            .find(|arg| arg.is(|it| it.is_returned) && arg.ty.agrees_with(call.inst.ty))
        {
            return Ok(returned.value.clone());
        } else if !call.inst.has_result() {
            return Ok(Val::void());
        }
        let site = call.inst.op.call_site().map(|it| it.result_attrs).unwrap_or_default();
        let declared = call.declared.map(|it| it.result_attrs).unwrap_or_default();
        let promises = Promises::of(Attrs::new(&[site.list(), declared.list()].concat()));
        self.check_width(call.inst.ty)?;
        self.world.ask(self.module, source, call.inst.ty, &promises)
    }

    /// A pointer argument, and the live object that it leads to.
    fn target(&mut self, value: &Val) -> Eval<Option<(Pointer, ObjectId)>> {
        let Val::Pointer(pointer @ Pointer { object: Some(id), .. }) = *value else {
            return Ok(None);
        };
        let object = self.object(id)?;
        let is_usable = object.life == Life::Live && object.offset_of(pointer.address, 1).is_some();
        Ok(is_usable.then_some((pointer, id)))
    }

    fn visible_memory(&mut self, call: &Call, may: MemoryEffects) -> Eval<Event> {
        let is_watched = self.notes.events.len() < MAX_EVENTS_WITH_MEMORY;
        let mut behind_args = Vec::new();
        for arg in &call.args {
            let may_read = may.contains(MemoryEffects::READ_ARGUMENTS)
                && !arg.is(|it| it.never_reads || it.is_dead_on_entry);
            let target = self.target(&arg.value)?.filter(|&(pointer, id)| {
                is_watched && may_read && self.may_access(pointer, id, false)
            });
            behind_args.push(match target {
                // A function, or a global without contents, has nothing to see.
                Some((pointer, id)) if self.initialise(id).is_ok() => {
                    let object = self.object(id)?.clone();
                    self.log_access(call.inst, pointer, id, 0..object.size, false)?;
                    Some(object)
                }
                _ => None,
            });
        }
        let sees_more =
            may.contains(MemoryEffects::READ_OTHER) && call.inst.attachment("noalias").is_none();
        let elsewhere = (is_watched && sees_more).then(|| {
            let objects = self.memory.outside.iter();
            objects.map(|(&id, object)| (id, object.clone(), self.is_exposed(id, object))).collect()
        });
        let args = call.args.iter().map(|arg| (arg.ty, arg.value.clone())).collect();
        Ok(Event { callee: call.callee, args, behind_args, elsewhere })
    }

    fn is_exposed(&self, id: ObjectId, object: &Object) -> bool {
        let is_named_outside = match object.kind {
            Kind::Global(name) => !self
                .module
                .variable(name)
                .and_then(|it| it.attrs.linkage())
                .is_some_and(Linkage::is_local),
            _ => self.world.placement(id).is_some_and(|placement| placement.is_shared),
        };
        is_named_outside && self.noalias_tags(id).next().is_none()
    }

    fn write_behind_arguments(&mut self, call: &Call, event: usize) -> Eval<()> {
        for (argument, arg) in
            call.args.iter().enumerate().filter(|(_, arg)| !arg.is(|it| it.never_writes))
        {
            let Some((pointer, id)) = self.target(&arg.value)? else { continue };
            let region = Region::Left { event, argument };
            let is_needed = arg.is(|it| it.is_dead_on_entry);
            if self.object(id)?.is_constant || !self.may_access(pointer, id, true) {
                continue;
            }
            if self.world.decide(self.module, InputKey::Writes(region))? || is_needed {
                let object = self.object(id)?;
                let size = object.size;
                object.reset(Backing::Drawn { region, origin: pointer.address - object.base });
                self.log_access(call.inst, pointer, id, 0..size, true)?;
            }
        }
        Ok(())
    }
}
