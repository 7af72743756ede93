//! Classes and their bases, as the `type_info` objects of a module give them.

use super::exceptions::STANDARD;
use crate::body::Symbol;
use crate::check::interpret::memory::Kind;
use crate::check::interpret::runtime::{Library, null};
use crate::check::interpret::{Eval, Interpreter, OrUnsupported, Pointer, Val, unsupported};
use crate::ir::{Const, ConstKind};

/// The bits below the offset in a base's entry.
const IS_VIRTUAL: i64 = 1;
const IS_PUBLIC: i64 = 2;

/// The global that a constant points into, behind any casts.
fn global_in(constant: Const) -> Option<Symbol> {
    match &constant.kind {
        ConstKind::Global(name) => Some(*name),
        ConstKind::Expr(expr) => global_in(*expr.operands.first()?),
        _ => None,
    }
}

impl Interpreter<'_> {
    /// The symbol of the `type_info` that `pointer` leads to.
    pub(super) fn type_symbol(&mut self, pointer: Pointer) -> Eval<Symbol> {
        match self.object(self.object_of(pointer).or_unsupported("this type_info")?)?.kind {
            Kind::Global(name) => Ok(name),
            _ => unsupported("this type_info"),
        }
    }

    /// The direct public bases of a class, each with its offset.
    fn bases(&self, class: Symbol) -> Eval<Vec<(Symbol, u64)>> {
        let fields = self.module.variable(class).and_then(|it| it.initializer);
        let Some(ConstKind::Aggregate(fields)) = fields.map(|it| &it.get().kind) else {
            let known = STANDARD.iter().find(|it| class.strip_prefix("_ZTI") == Some(it.0));
            return Ok(Vec::from_iter(known.map(|it| (Symbol::new(&format!("_ZTI{}", it.1)), 0))));
        };
        let kind = fields.first().and_then(|&it| global_in(it)).or_unsupported("this type_info")?;
        if kind.contains("__si_class") {
            return Ok(Vec::from_iter(fields.get(2).and_then(|&it| Some((global_in(it)?, 0)))));
        }
        let entries = if kind.contains("__vmi_class") { fields.get(4..) } else { None };
        let mut bases = Vec::new();
        for entry in entries.unwrap_or_default().chunks_exact(2) {
            let read = global_in(entry[0]).zip(entry[1].as_int().and_then(|it| it.to_i64()));
            match read.or_unsupported("this type_info")? {
                (_, place) if place & IS_VIRTUAL != 0 => {
                    return unsupported("casts to a virtual base");
                }
                (base, place) if place & IS_PUBLIC != 0 => bases.push((base, (place >> 8) as u64)),
                _ => {}
            }
        }
        Ok(bases)
    }

    /// Where the one `wanted` part of an object of this `class` is, if there is one.
    pub(super) fn offset_of_base(&mut self, class: Symbol, wanted: Symbol) -> Eval<Option<u64>> {
        let (mut pending, mut found) = (vec![(class, 0u64)], Vec::new());
        while let Some((class, offset)) = pending.pop() {
            self.burn(1)?;
            found.extend(if class == wanted { Some(offset) } else { None });
            pending
                .extend(self.bases(class)?.into_iter().map(|it| (it.0, offset.wrapping_add(it.1))));
        }
        if found.len() > 1 { unsupported("casts to an ambiguous base") } else { Ok(found.pop()) }
    }
}

impl Library<'_, '_> {
    pub(super) fn dynamic_cast(&mut self) -> Eval<Val> {
        let (part, wanted) = (self.pointer(0)?, self.pointer(2)?);
        let table = self.get_pointer(part)?;
        let whole = part.plus(self.get_number(table.plus(-16i64 as u64), 8)?);
        let class = self.get_pointer(table.plus(-8i64 as u64))?;
        let (class, wanted) = (self.run.type_symbol(class)?, self.run.type_symbol(wanted)?);
        let offset = self.run.offset_of_base(class, wanted)?;
        Ok(offset.map_or_else(null, |it| Val::Pointer(whole.plus(it))))
    }
}
