//! Sizes, alignments and offsets.

use std::sync::{Arc, PoisonError, RwLock};

use rustc_hash::FxHashMap;

use super::{Module, Type, TypeKind, parse::MAX_NESTING};

/// Widths are in bits and alignments in bytes. In each list, a later entry overrides an earlier.
#[derive(Clone, PartialEq, Debug)]
pub struct DataLayout {
    pub big_endian: bool,
    /// The integer widths that the target has registers for.
    pub native_widths: Vec<u32>,
    pub alloca_space: u32,
    pub global_space: u32,
    pub program_space: u32,
    /// Address spaces whose pointers have no stable value as integers.
    pub non_integral_spaces: Vec<u32>,
    pointers: Vec<PointerLayout>,
    ints: Vec<(u32, u64)>,
    floats: Vec<(u32, u64)>,
    vectors: Vec<(u32, u64)>,
    aggregate_align: u64,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub struct PointerLayout {
    space: u32,
    pub width: u32,
    /// The width of the arithmetic that `getelementptr` does.
    pub index_width: u32,
    align: u64,
}

const DEFAULT_POINTER: PointerLayout =
    PointerLayout { space: 0, width: 64, index_width: 64, align: 8 };

/// What LLVM 19 and later assume for a file with a triple and no layout, by the triple's start.
const LAYOUTS_BY_ARCHITECTURE: &[(&str, &str)] = &[
    ("x86_64", "i64:64-i128:128-f80:128-n8:16:32:64"),
    ("i386", "p:32:32-i128:128-f64:32-f80:32-n8:16:32"),
    ("i686", "p:32:32-i128:128-f64:32-f80:32-n8:16:32"),
    ("aarch64", "i64:64-i128:128-n32:64"),
    ("arm64", "i64:64-i128:128-n32:64"),
    ("arm", "p:32:32-i64:64-v128:64-n32"),
    ("thumb", "p:32:32-i64:64-v128:64-n32"),
    ("powerpc64le", "i64:64-i128:128-n32:64"),
    ("powerpc64", "E-i64:64-i128:128-n32:64"),
    ("powerpcle", "p:32:32-i64:64-n32"),
    ("powerpc", "E-p:32:32-i64:64-n32"),
    ("riscv64", "i64:64-i128:128-n32:64"),
    ("riscv32", "p:32:32-i64:64-n32"),
    ("wasm32", "p:32:32-i64:64-i128:128-n32:64"),
    ("colossus", "p:32:32-n32"),
];

impl Default for DataLayout {
    fn default() -> Self {
        DataLayout {
            big_endian: false,
            native_widths: Vec::new(),
            alloca_space: 0,
            global_space: 0,
            program_space: 0,
            non_integral_spaces: Vec::new(),
            pointers: Vec::new(),
            ints: vec![(1, 1), (8, 1), (16, 2), (32, 4), (64, 4)],
            floats: Vec::new(),
            vectors: Vec::new(),
            aggregate_align: 1,
        }
    }
}

impl DataLayout {
    /// On failure, the part that cannot be read.
    pub fn parse(text: &str) -> Result<DataLayout, &str> {
        let mut layout = DataLayout::default();
        let mut specs = text.split('-').filter(|spec| !spec.is_empty());
        specs.try_for_each(|spec| layout.add(spec).ok_or(spec))?;
        Ok(layout)
    }

    pub fn for_triple(triple: &str) -> DataLayout {
        let known = LAYOUTS_BY_ARCHITECTURE.iter().find(|(start, _)| triple.starts_with(start));
        known.and_then(|(_, layout)| DataLayout::parse(layout).ok()).unwrap_or_default()
    }

    fn add(&mut self, spec: &str) -> Option<()> {
        let numbers = spec.trim_start_matches(char::is_alphabetic);
        let letters = &spec[..spec.len() - numbers.len()];
        if matches!(letters, "m" | "S" | "Fi" | "Fn" | "s") {
            return Some(());
        }
        let number = |text: &str| if text.is_empty() { Some(0) } else { text.parse().ok() };
        let numbers: Vec<u32> = numbers.split(':').map(number).collect::<Option<_>>()?;
        let bytes = |bits: u32| Some(u64::from(bits / 8).max(1)).filter(|it| it.is_power_of_two());
        match (letters, &numbers[..]) {
            ("e" | "E", _) => self.big_endian = letters == "E",
            ("n", _) => self.native_widths = numbers,
            ("ni", [_, spaces @ ..]) => self.non_integral_spaces.extend(spaces),
            ("A", &[space]) => self.alloca_space = space,
            ("G", &[space]) => self.global_space = space,
            ("P", &[space]) => self.program_space = space,
            ("i", &[width, align, ..]) => self.ints.push((width, bytes(align)?)),
            ("f", &[width, align, ..]) => self.floats.push((width, bytes(align)?)),
            ("v", &[width, align, ..]) => self.vectors.push((width, bytes(align)?)),
            ("a", &[_, align, ..]) => self.aggregate_align = bytes(align)?,
            (
                "p" | "pe" | "pu" | "peu" | "pue",
                &[space, width @ 1..=1024, align, ref rest @ ..],
            ) => {
                let index_width = rest.get(1).copied().unwrap_or(width).clamp(1, width);
                self.pointers.push(PointerLayout {
                    space,
                    width,
                    index_width,
                    align: bytes(align)?,
                });
                self.non_integral_spaces.extend((letters != "p").then_some(space));
            }
            _ => return None,
        }
        Some(())
    }

    pub fn pointer(&self, space: u32) -> PointerLayout {
        let find = |space| self.pointers.iter().rfind(|pointer| pointer.space == space);
        find(space).or(find(0)).copied().unwrap_or(DEFAULT_POINTER)
    }

    /// The number of bits in an integer, float, pointer, or fixed vector of them.
    pub fn bit_width(&self, ty: Type) -> Option<u64> {
        Some(match *ty {
            TypeKind::Int(width) => width.into(),
            TypeKind::Float(kind) => kind.width().into(),
            TypeKind::Pointer { space, .. } => self.pointer(space).width.into(),
            _ => u64::from(ty.lanes()?) * self.bit_width(ty.scalar())?,
        })
    }

    fn primitive(&self, ty: Type) -> Option<TypeLayout> {
        let bits = self.bit_width(ty)?;
        let stored = bits.div_ceil(8);
        let listed = |list: &[(u32, u64)], bits: u64| {
            let entry = list.iter().rfind(|&&(width, _)| u64::from(width) == bits);
            entry.map_or(stored.next_power_of_two(), |&(_, align)| align)
        };
        let align = match *ty {
            TypeKind::Pointer { space, .. } => self.pointer(space).align,
            TypeKind::Float(_) => listed(&self.floats, bits),
            TypeKind::Vector { .. } => listed(&self.vectors, bits),
            // An unlisted integer is aligned like the next wider one, or else like the widest.
            _ => {
                let widths = self.ints.iter().map(|&(width, _)| u64::from(width));
                listed(&self.ints, widths.clone().filter(|&it| it >= bits).min().or(widths.max())?)
            }
        };
        Some(TypeLayout { stored, size: stored.checked_next_multiple_of(align)?, align })
    }
}

/// In bytes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct TypeLayout {
    /// What a store writes.
    pub stored: u64,
    /// The distance between elements of an array.
    pub size: u64,
    pub align: u64,
}

/// Structs are laid out once, since address arithmetic asks for the same few again and again.
#[derive(Default)]
pub(super) struct StructLayouts(RwLock<FxHashMap<Type, WithOffsets>>);

type WithOffsets = (TypeLayout, Arc<[u64]>);

impl Module {
    /// `None` for a type whose size is not a known number: opaque, scalable or endless.
    pub fn layout_of(&self, ty: Type) -> Option<TypeLayout> {
        self.layout_within(ty, MAX_NESTING)
    }

    /// Where each field of a struct starts.
    pub fn field_offsets(&self, ty: Type) -> Option<Arc<[u64]>> {
        Some(self.struct_layout(ty, MAX_NESTING)?.1)
    }

    fn layout_within(&self, ty: Type, depth: usize) -> Option<TypeLayout> {
        match *ty {
            TypeKind::Array { element, length } => {
                let element = self.layout_within(element, depth.checked_sub(1)?)?;
                let size = element.size.checked_mul(length)?;
                Some(TypeLayout { stored: size, size, align: element.align })
            }
            TypeKind::Struct { .. } | TypeKind::Named(_) => Some(self.struct_layout(ty, depth)?.0),
            _ => self.layout.primitive(ty),
        }
    }

    fn struct_layout(&self, ty: Type, depth: usize) -> Option<(TypeLayout, Arc<[u64]>)> {
        let cache = &self.struct_layouts.0;
        if let Some(known) = cache.read().unwrap_or_else(PoisonError::into_inner).get(&ty) {
            return Some(known.clone());
        }
        let TypeKind::Struct { fields, packed } = self.resolve(ty).get() else { return None };
        let (mut offsets, mut end, mut align) = (Vec::new(), 0u64, 1);
        for &field in fields {
            let field = self.layout_within(field, depth.checked_sub(1)?)?;
            let field_align = if *packed { 1 } else { field.align };
            let offset = end.checked_next_multiple_of(field_align)?;
            offsets.push(offset);
            (end, align) = (offset.checked_add(field.size)?, align.max(field_align));
        }
        let stored = end.checked_next_multiple_of(align)?;
        let align = if *packed { 1 } else { align.max(self.layout.aggregate_align) };
        let layout = TypeLayout { stored, size: stored.checked_next_multiple_of(align)?, align };
        let found = (layout, Arc::from(offsets));
        cache.write().unwrap_or_else(PoisonError::into_inner).insert(ty, found.clone());
        Some(found)
    }
}
