//! How large types are once their names are written out.
//!
//! A few lines that each name the one before can define a type of any depth, or of 2⁶⁰ fields.
//! Those are refused here, so that all other code may simply recurse over a type.

use rustc_hash::FxHashMap;

use crate::ir::{Module, Type, TypeKind};

/// A `std::variant` or a `std::tuple` takes a level for each of its members.
const MAX_DEPTH: usize = 1000;
/// An array counts as one of its elements.
const MAX_FIELDS: usize = 1 << 16;

#[derive(Clone, Copy)]
struct TypeSize {
    depth: usize,
    fields: usize,
}

/// Measures types, and remembers each result.
pub struct TypeSizes<'a> {
    module: &'a Module,
    /// The size of each type, which is `None` while that type is being measured.
    known: FxHashMap<Type, Option<TypeSize>>,
}

impl<'a> TypeSizes<'a> {
    pub fn new(module: &'a Module) -> Self {
        TypeSizes { module, known: FxHashMap::default() }
    }

    /// Fails with what is wrong with `ty`, if it is too deep, too large or recursive.
    pub fn check(&mut self, ty: Type) -> Result<(), String> {
        self.measure(ty, 0).map(drop)
    }

    fn measure(&mut self, ty: Type, above: usize) -> Result<TypeSize, String> {
        let too_deep = || format!("is nested more than {MAX_DEPTH} levels deep");
        let ty = self.module.resolve(ty);
        let members = match ty.get() {
            TypeKind::Struct { fields, .. } => fields,
            TypeKind::Array { element, .. } => std::slice::from_ref(element),
            _ => return Ok(TypeSize { depth: 0, fields: 1 }),
        };
        match self.known.get(&ty) {
            Some(known) => return known.ok_or_else(|| "holds a type that holds itself".into()),
            None if above > MAX_DEPTH => return Err(too_deep()),
            None => _ = self.known.insert(ty, None),
        }
        let mut size = TypeSize { depth: 1, fields: 1 };
        for &member in members {
            let TypeSize { depth, fields } = self.measure(member, above + 1)?;
            size = TypeSize { depth: size.depth.max(depth + 1), fields: size.fields + fields };
            if size.depth > MAX_DEPTH {
                return Err(too_deep());
            } else if size.fields > MAX_FIELDS {
                return Err(format!("has more than {MAX_FIELDS} fields in all"));
            }
        }
        self.known.insert(ty, Some(size));
        Ok(size)
    }
}
