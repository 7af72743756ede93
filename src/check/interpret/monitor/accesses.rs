//! What is wrong with an access to memory, or with a `free`.

use super::{Fault, FaultKind};
use crate::body::readable_name;
use crate::check::interpret::memory::access::{Request, Spot};
use crate::check::interpret::memory::{Kind, Life};
use crate::check::interpret::{Eval, Interpreter, ObjectId, Pointer, Site, Val};
use crate::ir::{Name, plain_name};

/// Addresses below this are taken for members of what a null pointer points to.
const NULL_PAGE: u64 = 1 << 16;

pub fn out_of_bounds(is_write: bool) -> FaultKind {
    if is_write { FaultKind::OutOfBoundsWrite } else { FaultKind::OutOfBoundsRead }
}

fn bytes(count: u64) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}

impl Interpreter<'_> {
    fn history(&self, id: ObjectId) -> Option<&[Site]> {
        Some(self.monitor.as_ref()?.histories.get(&id)?)
    }

    /// What the source calls an object, as far as the module shows it.
    pub(super) fn name_of(&self, id: ObjectId) -> String {
        let variable = |site: Site| match self.own_side().definition(site.function)?[site.inst].name
        {
            Name::Text(name) if !name.contains("tmp") && &*name != "vla" => {
                Some(format!("`{}`", plain_name(&name).trim_end_matches(".addr")))
            }
            _ => None,
        };
        match self.memory.get(id).map(|it| it.kind) {
            Some(Kind::Global(name)) if name.starts_with(".str") => "a string literal".into(),
            // A static variable has the name of its function in front.
            Some(Kind::Global(name)) => {
                let name = readable_name(&plain_name(&name)).into_owned();
                format!(
                    "`{}`",
                    name.rsplit('.').find(|it| it.parse::<u32>().is_err()).unwrap_or(&name)
                )
            }
            Some(Kind::Heap) => "a block on the heap".into(),
            _ => self
                .history(id)
                .and_then(|it| variable(*it.first()?))
                .unwrap_or_else(|| "an object on the stack".into()),
        }
    }

    /// A fault about the object `id`, with the place that made or freed that if it is on the heap.
    pub(super) fn fault_about(&self, id: ObjectId, kind: FaultKind, message: String) -> Fault {
        let role = match self.memory.get(id).map(|it| (it.kind, it.life)) {
            Some((Kind::Heap, Life::Dead)) => Some("freed here"),
            Some((Kind::Heap, _)) => Some("allocated here"),
            _ => None,
        };
        let is_guess = match self.memory.get(id).map(|it| it.kind) {
            Some(Kind::Global(name)) => {
                self.own_side().module.variable(name).is_none_or(|it| it.initializer.is_none())
            }
            _ => false,
        };
        Fault {
            is_guess,
            related: self.history(id).map(<[Site]>::to_vec).zip(role),
            ..Fault::new(kind, message)
        }
    }

    /// Where `pointer` is in or around its object, as in "offset 16 of `table`, which has 16 bytes".
    pub(super) fn whereabouts(&mut self, pointer: Pointer, id: ObjectId) -> Eval<String> {
        let (base, size) = self.object(id).map(|it| (it.base, it.size))?;
        let offset = pointer.address.wrapping_sub(base) as i64;
        Ok(format!("offset {offset} of {}, which has {}", self.name_of(id), bytes(size)))
    }

    /// Holds an access that IR allows to the stricter rules of this run.
    pub fn monitor_access(&mut self, pointer: Pointer, spot: Spot, request: Request) -> Eval<()> {
        let Some(monitor) = &self.monitor else { return Ok(()) };
        self.notes.wants_input |= monitor.arguments == Some(spot.id) && spot.offset > 0;
        if self.follows_c() && self.object(spot.id)?.life == Life::Dormant {
            let fault = self.out_of_scope(spot.id, request.is_write);
            return self.fail(fault);
        }
        self.check_aliasing(pointer, spot, request)
    }

    pub(super) fn out_of_scope(&self, id: ObjectId, is_write: bool) -> Fault {
        let verb = if is_write { "written" } else { "read" };
        let message = format!("{} is {verb} after its lifetime has ended", self.name_of(id));
        Fault::new(FaultKind::UseAfterScope, message)
    }

    /// Works out why an access is undefined. An ill-defined pointer has a cause of its own.
    pub fn explain_access(&mut self, pointer: &Val, request: Request) -> Eval<()> {
        let (&Val::Pointer(pointer), Some(true)) =
            (pointer, self.monitor.as_ref().map(|it| it.explains()))
        else {
            return Ok(());
        };
        let Request { length, align, is_write, .. } = request;
        let access = format!("a {} of {}", if is_write { "write" } else { "read" }, bytes(length));
        let Some(id) = self.object_of(pointer) else {
            self.blame(match pointer.address {
                ..NULL_PAGE => {
                    Fault::new(FaultKind::NullPointer, format!("{access} through a null pointer"))
                }
                _ => Fault::new(
                    out_of_bounds(is_write),
                    format!("{access} where there is no object"),
                ),
            });
            return Ok(());
        };
        let (object, name) = (self.object(id)?.clone(), self.name_of(id));
        let (kind, message) = match object.life {
            Life::Dead if object.kind == Kind::Heap => {
                (FaultKind::UseAfterFree, format!("{access} in {name} that has been freed"))
            }
            Life::Dead => (
                FaultKind::UseAfterReturn,
                format!("{access} in {name}, whose function has returned"),
            ),
            _ if object.offset_of(pointer.address, length).is_none() => {
                (out_of_bounds(is_write), format!("{access} at {}", self.whereabouts(pointer, id)?))
            }
            Life::Dormant => (FaultKind::UseAfterScope, self.out_of_scope(id, is_write).message),
            _ if is_write && object.is_constant => {
                (FaultKind::WriteToConstant, format!("{access} in {name}"))
            }
            _ if !pointer.address.is_multiple_of(align.max(1)) => {
                let place = self.whereabouts(pointer, id)?;
                (
                    FaultKind::Misaligned,
                    format!("{access} that needs an alignment of {align}, at {place}"),
                )
            }
            _ => (
                FaultKind::Other,
                format!("{access} in {name}, by code that has promised not to make one"),
            ),
        };
        self.blame(self.fault_about(id, kind, message));
        Ok(())
    }

    pub fn explain_overlap(&mut self, id: ObjectId) {
        let message = format!("the source and the destination overlap in {}", self.name_of(id));
        self.blame(Fault::new(FaultKind::OverlappingCopy, message));
    }

    pub fn explain_free(&mut self, id: ObjectId) {
        let message = match self.memory.get(id).map(|it| (it.kind, it.life)) {
            Some((Kind::Heap, Life::Dead)) => "a block is freed for the second time".into(),
            Some((Kind::Heap, _)) => "the pointer is not the start of its block".into(),
            _ => format!("{} is freed, but is not on the heap", self.name_of(id)),
        };
        self.blame(self.fault_about(id, FaultKind::InvalidFree, message));
    }

    pub(super) fn uninitialised(&self, id: ObjectId) -> Fault {
        let message = format!("{} is read where nothing has been written to it", self.name_of(id));
        let is_local = self.memory.get(id).is_some_and(|it| it.kind == Kind::Stack);
        let flag = if is_local { Some("-ftrivial-auto-var-init=zero") } else { None };
        Fault { flag, ..self.fault_about(id, FaultKind::Uninitialised, message) }
    }
}
