//! The memory that a function without a body may read, and what it writes.

use super::external::{Callee, Event};
use super::{Argument, Call};
use crate::check::interpret::inputs::world::Region;
use crate::check::interpret::memory::{Backing, Kind, Life};
use crate::check::interpret::{
    Choices, Eval, InputKey, Interpreter, Object, ObjectId, Pointer, Val, undefined,
};
use crate::ir::{Linkage, MemoryEffects};

/// Only the first few events keep the memory that their callee could see.
const MAX_EVENTS_WITH_MEMORY: usize = 64;

impl Interpreter<'_> {
    /// A pointer argument, and the live object that it leads to.
    pub fn target(&mut self, value: &Val) -> Eval<Option<(Pointer, ObjectId)>> {
        let Val::Pointer(pointer @ Pointer { object: Some(id), .. }) = *value else {
            return Ok(None);
        };
        let object = self.object(id)?;
        let is_usable = object.life == Life::Live && object.offset_of(pointer.address, 1).is_some();
        Ok(if is_usable { Some((pointer, id)) } else { None })
    }

    pub(super) fn visible_memory(&mut self, call: &Call, may: MemoryEffects) -> Eval<Event> {
        let is_watched = self.notes.events.len() < MAX_EVENTS_WITH_MEMORY;
        let mut behind_args = Vec::new();
        for arg in &call.args {
            let may_read = may.contains(MemoryEffects::READ_ARGUMENTS)
                && !arg.is(|it| it.never_reads || !it.initialises.is_empty());
            let target = self.target(&arg.value)?.filter(|&(pointer, id)| {
                let is_hidden = self.memory.get(id).is_some_and(|it| it.is_hidden);
                is_watched && may_read && !is_hidden && self.may_access(pointer, id, false)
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
        let sees_more = may.contains(MemoryEffects::READ_OTHER)
            && ["noalias", "tbaa"].iter().all(|it| call.inst.attachment(it).is_none());
        let elsewhere = if is_watched && sees_more {
            let objects = self.memory.outside.iter();
            Some(
                objects
                    .map(|(&id, object)| (id, object.clone(), self.is_exposed(id, object)))
                    .collect(),
            )
        } else {
            None
        };
        let args = call.args.iter().map(|arg| (arg.ty, arg.value.clone())).collect();
        let copy = |arg: &Argument| {
            Some(self.module.layout_of(arg.promises.iter().find_map(|it| it.by_value)?)?.size)
        };
        let copied = call.args.iter().map(copy).collect();
        Ok(Event { callee: call.callee, args, behind_args, copied, elsewhere, result: None })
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

    /// Now and then a callee writes over all that the code before has met and that others can reach.
    pub(super) fn write_elsewhere(&mut self, call: &Call, event: usize) -> Eval<()> {
        let may_write = call.facts.effects.memory.contains(MemoryEffects::OTHER)
            && !call.facts.is_known_to_llvm;
        let forced = if may_write { None } else { Some(false) };
        if !self.callee_choice(InputKey::WritesElsewhere(event), forced)? {
            return Ok(());
        } else if !may_write {
            return undefined("a callee writes memory, which an attribute rules out");
        }
        if self.program.choices == Choices::All {
            let is_open = |it: &(&ObjectId, &Object)| {
                !it.1.is_constant && it.1.life == Life::Live && self.is_exposed(*it.0, it.1)
            };
            let open = self.memory.outside.iter().filter(is_open).map(|it| *it.0).collect();
            self.world.overwritten.insert(event, open);
        }
        for id in self.world.overwritten.get(&event).cloned().unwrap_or_default() {
            let object = self.object(id)?;
            let (pointer, size) =
                (Pointer { address: object.base, object: Some(id), tag: None }, object.size);
            object.reset(Backing::Drawn { region: Region::Overwritten(event, id), origin: 0 });
            self.log_access(call.inst, pointer, id, 0..size, true)?;
        }
        Ok(())
    }

    pub(super) fn write_behind_arguments(&mut self, call: &Call, event: usize) -> Eval<()> {
        let may_write = call.facts.effects.memory.contains(MemoryEffects::WRITE_ARGUMENTS);
        // The list that these fill in would otherwise often stay undef.
        let must_write = matches!(call.callee, Callee::Named(it) if it.starts_with("llvm.va_"));
        for (argument, arg) in call.args.iter().enumerate() {
            let Some((pointer, id)) = self.target(&arg.value)? else { continue };
            let (region, object) = (Region::Left { event, argument }, self.object(id)?);
            let is_allowed = !object.is_constant
                && !object.is_hidden
                && may_write
                && !arg.is(|it| it.never_writes)
                && self.may_access(pointer, id, true);
            let is_needed = must_write || arg.is(|it| !it.initialises.is_empty());
            let forced = if !is_allowed || is_needed { Some(is_allowed) } else { None };
            if !self.callee_choice(InputKey::Writes(region), forced)? {
                continue;
            } else if !is_allowed {
                return undefined(
                    "a callee writes behind an argument, which an attribute or `tail` rules out",
                );
            }
            let object = self.object(id)?;
            let size = object.size;
            object.reset(Backing::Drawn { region, origin: pointer.address - object.base });
            self.log_access(call.inst, pointer, id, 0..size, true)?;
        }
        Ok(())
    }
}
