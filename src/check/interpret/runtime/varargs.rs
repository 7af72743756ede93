//! The arguments behind a `...`.
//!
//! Front ends walk a `va_list` with code of their own. So the list says that no argument came in a
//! register, which leaves them all in one area of memory.

use super::Library;
use crate::check::interpret::calls::Argument;
use crate::check::interpret::memory::access::Spot;
use crate::check::interpret::memory::{Backing, Kind};
use crate::check::interpret::{
    Byte, Eval, Interpreter, Object, OrUnsupported, Pointer, Val, unsupported,
};
use crate::ir::{Inst, Type};

const SLOT: u64 = 8;

/// Where the variadic arguments of a running function start.
#[derive(Clone, Copy)]
pub struct VariadicArea(pub Pointer);

/// What a `va_list` is on a target.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ListKind {
    X86_64,
    AArch64,
    Pointer,
}

impl Interpreter<'_> {
    fn list_kind(&self) -> Eval<ListKind> {
        let triple = self.module.triple.as_deref().unwrap_or("x86_64");
        match triple.split('-').next().unwrap_or(triple) {
            _ if triple.contains("windows") || self.width(Type::PTR) != 64 => {
                unsupported("variadic functions on this target")
            }
            "x86_64" => Ok(ListKind::X86_64),
            "aarch64" | "arm64" if triple.contains("apple") => Ok(ListKind::Pointer),
            "aarch64" => Ok(ListKind::AArch64),
            "riscv64" => Ok(ListKind::Pointer),
            _ => unsupported("variadic functions on this target"),
        }
    }

    fn slot_alignment(&self, ty: Type) -> Eval<u64> {
        Ok(self.layout(ty)?.align.clamp(SLOT, 2 * SLOT))
    }

    pub fn variadic_area(&mut self, args: &[Argument]) -> Eval<VariadicArea> {
        let mut image = Vec::new();
        for arg in args {
            let copied = arg.promises.iter().find_map(|it| it.by_value);
            let start = (image.len() as u64)
                .next_multiple_of(self.slot_alignment(copied.unwrap_or(arg.ty))?);
            image.resize(start as usize, Byte::UNDEF);
            image.extend(match (copied, &arg.value) {
                (Some(ty), &Val::Pointer(Pointer { object: Some(id), .. })) => {
                    self.read(Spot { id, offset: 0 }, self.layout(ty)?.size, None)?
                }
                _ => self.bytes_of(&arg.value, arg.ty)?,
            });
        }
        let size = (image.len() as u64).next_multiple_of(SLOT);
        let object = Object::new(Kind::Stack, size, Backing::Image(image.into()));
        self.allocate(object, 2 * SLOT).map(VariadicArea)
    }

    /// The `va_arg` instruction.
    pub fn next_variadic(&mut self, inst: &Inst, list: &Val) -> Eval<Val> {
        let offset = if self.list_kind()? == ListKind::X86_64 { 8 } else { 0 };
        let cursor = super::as_pointer(list)?.plus(offset);
        let (symbol, args, types) = (crate::body::Symbol::new("va_arg"), Vec::new(), Vec::new());
        let mut library =
            Library { run: self, inst, symbol, args, types, result: inst.ty, may_set_errno: false };
        let mut next = library.get_pointer(cursor)?;
        let value = library.take_variadic(&mut next, inst.ty)?;
        library.put_pointer(cursor, next).map(|()| value)
    }
}

impl Library<'_, '_> {
    pub(super) fn start_list(&mut self, list: Pointer) -> Eval<()> {
        let kind = self.run.list_kind()?;
        let area = self.run.contracts.last().and_then(|it| it.variadic_area);
        let VariadicArea(area) = area.or_unsupported("va_start outside a variadic function")?;
        let (pointers, counts): (&[u64], &[(u64, u64)]) = match kind {
            // The offsets are those past the last register of each kind.
            ListKind::X86_64 => (&[8, 16], &[(0, 48), (4, 176)]),
            ListKind::AArch64 => (&[0, 8, 16], &[(24, 0), (28, 0)]),
            ListKind::Pointer => (&[0], &[]),
        };
        pointers.iter().try_for_each(|&offset| self.put_pointer(list.plus(offset), area))?;
        counts.iter().try_for_each(|&(offset, count)| self.put_number(list.plus(offset), 4, count))
    }

    pub(super) fn copy_list(&mut self) -> Eval<()> {
        let size = match self.run.list_kind()? {
            ListKind::X86_64 => 24,
            ListKind::AArch64 => 32,
            ListKind::Pointer => 8,
        };
        self.copy(self.pointer(0)?, self.pointer(1)?, size, true)
    }

    /// The next argument of the `va_list` that is passed at `index`.
    pub(super) fn rest_of_list(&mut self, index: usize) -> Eval<Pointer> {
        let list = self.pointer(index)?;
        match self.run.list_kind()? {
            ListKind::X86_64 => self.get_pointer(list.plus(8)),
            ListKind::AArch64 => self.get_pointer(list),
            ListKind::Pointer => Ok(list),
        }
    }

    pub(super) fn take_variadic(&mut self, next: &mut Pointer, ty: Type) -> Eval<Val> {
        let address = next.address.next_multiple_of(self.run.slot_alignment(ty)?);
        let here = Pointer { address, ..*next };
        *next = here.plus(self.run.layout(ty)?.size.next_multiple_of(SLOT));
        self.get(here, ty)
    }
}
