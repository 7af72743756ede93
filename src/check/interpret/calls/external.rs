//! Calls of functions that the module only declares.
//!
//! Such a callee may do anything that its attributes allow, so what it does is part of the input.
//! Ours returns a drawn value, may write behind its arguments, and now and then unwinds or never
//! comes back. The attributes of the code before say what it may do. The code after meets the same
//! callee whatever its own attributes say, and is undefined if they rule that callee out.

use super::allocation::Allocator;
use super::promise::Promises;
use super::{Argument, Call};
use crate::body::Symbol;
use crate::check::interpret::flow::Exception;
use crate::check::interpret::runtime::missing;
use crate::check::interpret::{
    Choices, Eval, InputKey, Interpreter, Object, ObjectId, Pointer, Stop, Val, undefined,
    unsupported,
};
use crate::check::semantics::is_input_or_output;
use crate::ir::{Atomic, MemoryEffects, Op, Ordering, Type};

const MAX_EVENTS: usize = 5000;

/// Only a volatile store among the first few events may end a run, or few runs would get far.
const MAX_VOLATILE_ENDINGS: usize = 4;
const PLACES: [MemoryEffects; 3] =
    [MemoryEffects::ARGUMENTS, MemoryEffects::HIDDEN, MemoryEffects::OTHER];

/// What an [`Event`] calls. A volatile access counts as a call too.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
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
    /// How many bytes of each argument are passed by value.
    pub copied: Vec<Option<u64>>,
    /// What the callee has returned.
    pub result: Option<Val>,
}

impl Interpreter<'_> {
    pub fn note_volatile(&mut self, is_write: bool, args: Vec<(Type, Val)>) -> Eval<()> {
        let callee = if is_write { Callee::VolatileStore } else { Callee::VolatileLoad };
        let (behind_args, copied) = Default::default();
        self.note(Event { callee, args, behind_args, copied, elsewhere: None, result: None })
    }

    /// The device behind a volatile store may keep the program from going on.
    pub fn end_at_volatile_store(&mut self) -> Eval<()> {
        let Some(event @ ..MAX_VOLATILE_ENDINGS) = self.notes.events.len().checked_sub(1) else {
            return Ok(());
        };
        let may_end = self.program.is_trial && !self.contracts.iter().any(|it| it.must_return);
        if may_end && self.callee_choice(InputKey::Ends(event), None)? {
            return Err(Stop::Ended("a volatile store does not return".into()));
        }
        Ok(())
    }

    fn note(&mut self, event: Event) -> Eval<()> {
        if !self.world.is_closed() {
            self.notes.events.push(event);
        }
        if self.notes.events.len() > MAX_EVENTS { Err(Stop::OutOfFuel) } else { Ok(()) }
    }

    /// A fence, or an atomic access to memory that other threads may see.
    pub fn synchronise(&mut self, op: Op, atomic: Atomic) -> Eval<()> {
        if self.world.is_closed() || atomic.ordering == Ordering::Unordered {
            return Ok(());
        } else if atomic.ordering != Ordering::Monotonic
            && self.contracts.iter().any(|it| it.never_synchronises)
        {
            return self.breach("a nosync function synchronises");
        }
        self.notes.ordered.push((op.mnemonic(), Some(atomic)));
        Ok(())
    }

    pub fn call_outside(&mut self, call: &Call) -> Eval<Val> {
        let (name, facts) = match call.callee {
            Callee::Named(name) | Callee::Assembly(name) => (name, &call.facts),
            _ => (Symbol::new("a function pointer"), &call.facts),
        };
        if !self.world.is_closed() {
            self.notes.outside_calls.push(call.callee);
            self.note_progress();
        }
        let is_opaque = self.world.opaque.contains(&name);
        if !is_opaque && let Some(role) = facts.allocator.role {
            self.world.allocators.insert(call.callee);
            return self.call_allocator(role, call);
        } else if !is_opaque && let Some(result) = self.modelled_by_name(name, call)? {
            return Ok(result);
        } else if self.world.is_closed() {
            let Some(definition) = self.library_definition(name) else { return missing(name) };
            return self.run_linked(definition, call.args.clone());
        }
        if self.world.allocators.contains(&call.callee) {
            self.note_unmodelled("a function that is an allocator for only some calls");
        }
        let has_lost_body =
            self.program.other.definition(name).is_some() && self.module.definition(name).is_none();
        let may_be_exploited = facts.is_known_to_llvm
            && !(self.program.is_changed_in_place && is_input_or_output(&name));
        if may_be_exploited || matches!(call.callee, Callee::Assembly(_)) || has_lost_body {
            self.notes.note_library(name);
        }
        let numbers = self.digest_of_numbers(call);
        if self.is_quiet(call, numbers)? {
            for arg in &call.args {
                if let Val::Pointer(pointer) = arg.value {
                    self.forget_initialised(pointer, &*arg.promises, self.program.choices)?;
                }
            }
            let digest = match numbers {
                Some(numbers) => self.digest_of_memory(call, name, numbers)?,
                None => None,
            };
            return match digest {
                Some(numbers) => {
                    self.drawn_result(InputKey::Pure(name, numbers, call.inst.ty), call)
                }
                None if call.inst.has_result() => self.poison(call.inst.ty),
                None => Ok(Val::void()),
            };
        }
        // A callee that cannot read what it writes does the same thing if it is called twice.
        // One that writes nothing and never returns breaks any promise of progress.
        let is_forgetful = !PLACES.iter().any(|&place| facts.effects.memory.contains(place));
        let must_progress = facts.must_progress
            || self
                .contracts
                .iter()
                .any(|it| it.facts.must_progress || it.facts.has_loop_that_must_end);
        if is_forgetful && (facts.effects.writes() || must_progress) {
            self.notes.note_library(name);
        }
        let event = self.notes.events.len();
        let seen = self.visible_memory(call, facts.effects.memory)?;
        self.note(seen)?;
        self.act(call, event, name)?;
        let result = self.drawn_result(InputKey::Result(event, call.inst.ty), call)?;
        self.notes.events[event].result = Some(result.clone());
        Ok(result)
    }

    fn modelled_by_name(&mut self, name: Symbol, call: &Call) -> Eval<Option<Val>> {
        if name.starts_with("llvm.x86.") {
            self.x86_intrinsic(call)
        } else if self.program.is_trial
            && let Some(name) = name.strip_prefix("llvm.experimental.constrained.")
        {
            self.constrained(name, call)
        } else if self.program.is_trial
            && let Some(result) = self.vector_intrinsic(&name, call)?
        {
            Ok(Some(result))
        } else if name.starts_with("llvm.genx.") {
            self.genx_intrinsic(call)
        } else if call.facts.is_known_to_llvm || self.world.is_closed() {
            let result = self.call_library(name, call);
            if call.facts.effects.memory.intersects(MemoryEffects::WRITE - MemoryEffects::ARGUMENTS)
                && !name.starts_with("llvm.")
            {
                self.note_progress();
            }
            result
        } else {
            Ok(None)
        }
    }

    /// What the callee does before it returns, if it does.
    fn act(&mut self, call: &Call, event: usize, name: Symbol) -> Eval<()> {
        let (effects, never_returns) = (call.facts.effects, call.facts.never_returns);
        let may_end = effects.may_not_return && !self.contracts.iter().any(|it| it.must_return);
        let catcher = self.contracts.iter().rfind(|it| it.is_invoking || !it.may_unwind);
        let may_unwind = effects.may_unwind
            && catcher.is_none_or(|it| it.is_invoking)
            && !matches!(call.callee, Callee::Assembly(_));

        let forced = if !may_unwind {
            Some(false)
        } else if never_returns && !may_end {
            Some(true)
        } else {
            None
        };
        if forced == Some(true) {
            // Not every reading of `willreturn` lets a function leave by unwinding.
            self.note_unmodelled("a `noreturn` call under `willreturn`");
        }
        let unwinds = self.callee_choice(InputKey::Unwinds(event), forced)?;
        if let (None, Some(trace)) = (forced, &mut self.notes.trace) {
            trace.unwinds = trace.input(InputKey::Unwinds(event));
        }
        let forced = if never_returns || unwinds || !may_end {
            Some(never_returns && !unwinds)
        } else {
            None
        };
        if self.callee_choice(InputKey::Ends(event), forced)? {
            return match may_end {
                true => Err(Stop::Ended(format!("{name} does not return"))),
                false => undefined(format!("{name} does not return, in spite of `willreturn`")),
            };
        }
        self.write_behind_arguments(call, event)?;
        self.write_elsewhere(call, event)?;
        if !unwinds {
            return Ok(());
        } else if !effects.may_unwind {
            return undefined(format!("{name} unwinds, in spite of `nounwind`"));
        }
        self.exception = Some(Exception::Thrown(event));
        Err(Stop::Unwound)
    }

    /// Whether a callee does something. For the code before the world says, unless attributes have
    /// `forced` the answer. For the code after, the callee does what it did before.
    pub fn callee_choice(&mut self, key: InputKey, forced: Option<bool>) -> Eval<bool> {
        if self.program.choices == Choices::One {
            return Ok(self.world.happened.contains(&key));
        }
        let happens = forced.map_or_else(|| self.world.decide(self.module, key), Ok)?;
        if happens {
            self.world.happened.insert(key);
        }
        Ok(happens)
    }

    /// Stops at what is probably undefined, but too much our own reading to hold against a step.
    pub fn breach<T>(&mut self, what: &str) -> Eval<T> {
        if self.must_cover() { undefined(what) } else { unsupported(what) }
    }

    /// Now and then a callee returns the first pointer that it was given and may keep.
    fn given_back(&mut self, key: InputKey, call: &Call) -> Eval<Option<usize>> {
        let InputKey::Result(event, ty) = key else { return Ok(None) };
        let may_be_kept = |arg: &Argument| {
            matches!(arg.value, Val::Pointer(Pointer { object: Some(_), .. }))
                && arg.ty.agrees_with(ty)
                && !arg
                    .is(|it| it.never_escapes || !it.confined.is_empty() || it.by_value.is_some())
        };
        let is_free = self.program.is_trial
            && !call.facts.is_known_to_llvm
            && call.facts.allocator == Allocator::default();
        match call.args.iter().position(may_be_kept) {
            Some(index)
                if is_free && self.world.decide(self.module, InputKey::GivesBack(event))? =>
            {
                Ok(Some(index))
            }
            _ => Ok(None),
        }
    }

    fn drawn_result(&mut self, key: InputKey, call: &Call) -> Eval<Val> {
        let ty = call.inst.ty;
        if !call.inst.has_result() {
            return Ok(Val::void());
        }
        // The code after may have lost the attribute that made the result what it was.
        let returned =
            call.args.iter().position(|arg| arg.is(|it| it.is_returned) && arg.ty.agrees_with(ty));
        let is_new = call.facts.drawn_result.is_unaliased && ty.is_pointer();
        let promised = (returned, is_new);
        let (returned, is_new) = match self.program.choices {
            Choices::All => {
                let given = if returned.is_none() && !is_new {
                    self.given_back(key, call)?
                } else {
                    returned
                };
                *self.world.result_kinds.entry(key).or_insert((given, is_new))
            }
            Choices::One => {
                self.world.result_kinds.get(&key).copied().unwrap_or((returned, is_new))
            }
        };
        if !call.facts.is_known_to_llvm
            && (promised.0.is_some() && promised.0 != returned || promised.1 && !is_new)
        {
            self.notes.suspicion = Some("a new `returned` or `noalias` on a call");
        }
        if let Some(arg) = returned.and_then(|index| call.args.get(index)) {
            return Ok(arg.value.clone());
        } else if is_new {
            return self.new_block(call);
        }
        self.check_width(ty)?;
        self.trace_result(key);
        let (size, align) = self.requested(call)?;
        if size.is_none() && align == 1 {
            return self.world.ask(self.module, key, ty, &call.facts.drawn_result);
        }
        let mut promises =
            Promises { exact_size: size, is_defined: true, ..call.facts.drawn_result.clone() };
        promises.align = promises.align.max(align);
        let result = self.world.ask(self.module, key, ty, &promises)?;
        // The search may have changed the answer, or the arguments that it was drawn for.
        let Val::Pointer(pointer) = result else {
            return self.breach("an allocation that is no pointer");
        };
        let placement = pointer.object.and_then(|id| self.world.placement(id));
        let has_size =
            |size| placement.is_some_and(|it| (it.base, it.size) == (pointer.address, size));
        if pointer.address != 0 && (pointer.address % align != 0 || !size.is_none_or(has_size)) {
            return self.breach("an allocation that is not as its arguments say");
        }
        Ok(result)
    }
}
