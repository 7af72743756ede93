//! Values and inputs in words.

use std::fmt;

use super::inputs::world::Region;
use super::memory::Kind;
use super::value::member_types;
use super::{Byte, Callee, Event, InputKey, Memory, ObjectId, Pointer, Stop, Val, World};
use crate::ir::{Float, Function, Module, Signedness, Type, TypeKind, Value};

impl World {
    /// A value with its type in front, as LLVM writes a constant. One that is all poison has no
    /// type.
    pub fn show(&self, module: &Module, memory: &Memory, value: &Val, ty: Type) -> String {
        match value {
            _ if ty == Type::VOID => "void".into(),
            _ if !value.lanes().is_empty() && !value.any(&|it| *it != Val::Poison) => {
                "poison".into()
            }
            _ => self.typed(module, memory, value, ty),
        }
    }

    fn typed(&self, module: &Module, memory: &Memory, value: &Val, ty: Type) -> String {
        let text = match value {
            Val::Poison => "poison".into(),
            Val::Bits(bits) => match ty.float_kind().zip(bits.to_u128()) {
                Some((kind, bits)) => Float { kind, bits }.spelled(module.dialect).to_string(),
                None => bits.to_string(),
            },
            Val::Undef(it) if it.free.is_all_ones() => "undef".into(),
            Val::Undef(it) => format!(
                "{} with undef in bits {:#x}",
                it.fixed,
                it.free.to_big(Signedness::Unsigned)
            ),
            Val::Nan { is_negative } => {
                is_negative.map_or("NaN", |it| if it { "-NaN" } else { "+NaN" }).into()
            }
            Val::Pointer(pointer) => self.pointer_name(memory, *pointer),
            Val::Raw(bytes) => {
                let byte = |it: &Byte| match (it.poison, it.free, it.object) {
                    (1.., ..) => "poison".to_owned(),
                    (_, 1.., _) => "undef".to_owned(),
                    (.., Some(id)) => format!("part of a pointer to {}", self.place(memory, id, 0)),
                    _ => format!("{:#04x}", it.bits),
                };
                format!("[{}]", bytes.iter().map(byte).collect::<Vec<_>>().join(", "))
            }
            Val::Members(members) => {
                let types = member_types(module, ty).ok().flatten().unwrap_or_default();
                let members: Vec<_> = members
                    .iter()
                    .zip(types)
                    .map(|(it, ty)| self.typed(module, memory, it, ty))
                    .collect();
                match *ty {
                    TypeKind::Vector { .. } => format!("<{}>", members.join(", ")),
                    TypeKind::Array { .. } => format!("[{}]", members.join(", ")),
                    _ => format!("{{ {} }}", members.join(", ")),
                }
            }
        };
        format!("{ty} {text}")
    }

    fn pointer_name(&self, memory: &Memory, pointer: Pointer) -> String {
        let base = |id| {
            self.placement(id)
                .map(|placement| placement.base)
                .or_else(|| Some(memory.get(id)?.base))
        };
        match pointer.object.and_then(|id| Some((id, base(id)?))) {
            Some((id, base)) => self.place(memory, id, pointer.address.wrapping_sub(base)),
            None if pointer.address == 0 => "null".into(),
            None => format!("{:#x}", pointer.address),
        }
    }

    /// The name of an address, such as `@g+4`, `mem1` or `stack0-8`.
    pub fn place(&self, memory: &Memory, id: ObjectId, offset: u64) -> String {
        let kind = memory
            .get(id)
            .map(|it| it.kind)
            .or_else(|| self.placement(id)?.global.map(Kind::Global));
        let object = match kind {
            Some(Kind::Global(name)) => format!("@{name}"),
            Some(Kind::Stack) => format!("stack{}", id.index()),
            Some(Kind::Heap) => format!("heap{}", id.index()),
            _ => format!("mem{}", id.index()),
        };
        displaced(object, offset.wrapping_sub(self.placement(id).map_or(0, |it| it.anchor)))
    }

    /// The answers that the present runs asked for: each argument, then the rest.
    pub fn inputs(
        &self,
        module: &Module,
        function: &Function,
        events: &[Event],
    ) -> Vec<(String, String)> {
        let memory = Memory::default();
        let call = |index: usize| {
            format!(
                "call {} ({})",
                index + 1,
                events.get(index).map_or("?".into(), |it| it.callee.to_string())
            )
        };
        let describe = |source: &InputKey| {
            let (ty, value) = self.answers.get(source)?;
            let mut text = self.typed(module, &memory, value, *ty);
            if let Val::Pointer(Pointer { object: Some(id), .. }) = value
                && let Some(placement) =
                    self.placement(*id).filter(|it| it.global.is_none() && it.size < 1024)
            {
                text += &format!(" (an object of {} bytes)", placement.size);
            }
            Some(match *source {
                InputKey::Argument(index) => {
                    (function.show(Value::Param(index as u32)).to_string(), text)
                }
                InputKey::Cell(Region::Initial(id), offset, _) => {
                    (format!("[{}]", self.place(&memory, id, offset)), text)
                }
                InputKey::Cell(Region::Left { event, argument }, offset, _) => (
                    format!(
                        "[{}] after {}",
                        displaced(format!("argument {}", argument + 1), offset),
                        call(event)
                    ),
                    text,
                ),
                InputKey::Result(event, _) => (format!("result of {}", call(event)), text),
                InputKey::Pure(name, hash, _) => {
                    (format!("result of @{name} (#{:02x})", hash >> 56), text)
                }
                InputKey::Ends(event) if *value == Val::bool(true) => {
                    (call(event), "does not return".into())
                }
                InputKey::Cell(Region::Returned(_), offset, _) => {
                    (format!("[{}]", displaced("new memory".into(), offset)), text)
                }
                InputKey::Cell(Region::Overwritten(event, id), offset, _) => {
                    (format!("[{}] after {}", self.place(&memory, id, offset), call(event)), text)
                }
                InputKey::Unwinds(event) if *value == Val::bool(true) => {
                    (call(event), "unwinds".into())
                }
                InputKey::Exception(event, _) => (format!("exception of {}", call(event)), text),
                InputKey::IsMissing(name) if *value == Val::bool(true) => {
                    (format!("@{name}"), "ptr null".into())
                }
                InputKey::GivesBack(event) if *value == Val::bool(true) => {
                    (call(event), "returns the pointer that it was given".into())
                }
                InputKey::Ends(_)
                | InputKey::GivesBack(_)
                | InputKey::Writes(_)
                | InputKey::WritesElsewhere(_)
                | InputKey::Reads(..)
                | InputKey::Unwinds(_)
                | InputKey::IsMissing(_)
                | InputKey::AllocationFails(_) => return None,
            })
        };
        self.asked.iter().filter_map(describe).collect()
    }

    /// The typed result, `poison`, or why there is none.
    pub fn outcome(
        &self,
        module: &Module,
        memory: &Memory,
        result: &Result<Val, Stop>,
        ty: Type,
    ) -> String {
        match result {
            Ok(value) => self.show(module, memory, value, ty),
            Err(stop) => stop.to_string(),
        }
    }
}

fn displaced(name: String, offset: u64) -> String {
    if offset == 0 { name } else { format!("{name}{:+}", offset as i64) }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Stop::Undefined(reason) => write!(f, "ub: {reason}"),
            Stop::Ended(how) => write!(f, "ends: {how}"),
            Stop::Unwound => f.write_str("unwinds"),
            Stop::Endless => f.write_str("never ends"),
            Stop::OutOfFuel => f.write_str("the run is too long or too deep"),
            Stop::Unsupported(what) => write!(f, "the interpreter does not model {what}"),
        }
    }
}

impl fmt::Display for Callee {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Callee::Named(name) => write!(f, "@{name}"),
            Callee::At(_) => f.write_str("a function pointer"),
            Callee::Assembly(_) => f.write_str("inline assembly"),
            Callee::VolatileLoad => f.write_str("a volatile load"),
            Callee::VolatileStore => f.write_str("a volatile store"),
        }
    }
}
