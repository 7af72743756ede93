//! Classes and their bases, as the `type_info` objects of a module give them.

use super::exceptions::STANDARD;
use crate::body::Symbol;
use crate::check::interpret::memory::Kind;
use crate::check::interpret::memory::access::Spot;
use crate::check::interpret::runtime::{Fields, Library, as_pointer, null};
use crate::check::interpret::{Eval, Interpreter, OrUnsupported, Pointer, Val, unsupported};
use crate::ir::{Const, ConstKind, Type};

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

    /// The fields of a `type_info` that the library defines. Inline code reads only its name.
    pub fn type_info_fields(&mut self, symbol: &str) -> Eval<Option<Fields>> {
        let Some(name) = symbol.strip_prefix("_ZTI") else { return Ok(None) };
        Ok(Some(vec![(8, (Type::PTR, self.constant_string(name)?))]))
    }

    /// The direct public bases of a class, each with its offset and the bits below that.
    fn bases(&self, class: Symbol) -> Eval<Vec<(Symbol, i64)>> {
        let module = self.home_of_variable(class).map_or(self.module, |it| it.side.module);
        let fields = module.variable(class).and_then(|it| it.initializer);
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
            let (base, place) = read.or_unsupported("this type_info")?;
            if place & IS_PUBLIC != 0 {
                bases.push((base, place));
            }
        }
        Ok(bases)
    }

    /// Reads what the runtime itself keeps, which no promise of the program covers.
    pub(super) fn load_at(&mut self, pointer: Pointer, ty: Type) -> Eval<Val> {
        let (id, size) = (self.object_of(pointer), self.layout(ty)?.stored);
        let id = id.or_unsupported("this object's type")?;
        self.initialise(id)?;
        let offset = self.object(id)?.offset_of(pointer.address, size);
        self.load(Spot { id, offset: offset.or_unsupported("this object's type")? }, ty)
    }

    /// The one `wanted` part of an `object` of this `class`, if it has one.
    pub(super) fn base_of(
        &mut self,
        object: Pointer,
        class: Symbol,
        wanted: Symbol,
    ) -> Eval<Option<Pointer>> {
        let (mut pending, mut found) = (vec![(class, object)], None::<Pointer>);
        while let Some((class, part)) = pending.pop() {
            self.burn(1)?;
            if class == wanted && found.replace(part).is_some_and(|it| it.address != part.address) {
                return unsupported("casts to an ambiguous base");
            }
            for (base, place) in self.bases(class)? {
                let mut offset = (place >> 8) as u64;
                // The offset of a virtual base is in the virtual table.
                if place & IS_VIRTUAL != 0 {
                    let table = as_pointer(&self.load_at(part, Type::PTR)?)?;
                    let entry = self.load_at(table.plus(offset), Type::int(64))?;
                    offset = self.count(&entry)?;
                }
                pending.push((base, part.plus(offset)));
            }
        }
        Ok(found)
    }
}

impl Library<'_, '_> {
    pub(super) fn dynamic_cast(&mut self) -> Eval<Val> {
        let (part, wanted) = (self.pointer(0)?, self.pointer(2)?);
        let table = self.get_pointer(part)?;
        let whole = part.plus(self.get_number(table.plus(-16i64 as u64), 8)?);
        let class = self.get_pointer(table.plus(-8i64 as u64))?;
        let (class, wanted) = (self.run.type_symbol(class)?, self.run.type_symbol(wanted)?);
        Ok(self.run.base_of(whole, class, wanted)?.map_or_else(null, Val::Pointer))
    }
}
