//! Sizes, alignments and offsets.

use std::sync::{Arc, PoisonError, RwLock};

use rustc_hash::FxHashMap;

use super::{Module, Type, TypeKind, parse::MAX_NESTING, triple::inferred_layout};

/// How a target keeps values in memory. Widths are in bits and alignments in bytes. In each list, a
/// later entry overrides an earlier.
///
/// A module may have a triple that we do not know, and no layout. Then every question that targets
/// answer differently gives `None`, so that no pass or verdict can rest on a guess.
#[derive(Clone, PartialEq, Debug)]
pub struct DataLayout {
    is_known: bool,
    big_endian: bool,
    /// The integer widths that the target has registers for.
    pub native_widths: Vec<u32>,
    pub alloca_space: u32,
    pub global_space: u32,
    pub program_space: u32,
    /// Address spaces whose pointers have no stable value as integers.
    pub non_integral_spaces: Vec<u32>,
    named_spaces: Vec<(String, u32)>,
    pointers: Vec<PointerLayout>,
    ints: Vec<(u32, u64)>,
    floats: Vec<(u32, u64)>,
    vectors: Vec<(u32, u64)>,
    /// Whether a vector that is not listed is aligned like its element, rather than to its size.
    vectors_align_like_elements: bool,
    aggregate_align: u64,
}

/// The pointers of one address space.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct PointerLayout {
    space: u32,
    pub width: u32,
    /// The width of the arithmetic that `getelementptr` does.
    pub index_width: u32,
    align: u64,
    null_is_zero: bool,
}

const DEFAULT_POINTER: PointerLayout =
    PointerLayout { space: 0, width: 64, index_width: 64, align: 8, null_is_zero: true };

impl Default for DataLayout {
    fn default() -> Self {
        DataLayout {
            is_known: true,
            big_endian: false,
            native_widths: Vec::new(),
            alloca_space: 0,
            global_space: 0,
            program_space: 0,
            non_integral_spaces: Vec::new(),
            named_spaces: Vec::new(),
            pointers: Vec::new(),
            ints: vec![(1, 1), (8, 1), (16, 2), (32, 4), (64, 4)],
            floats: Vec::new(),
            vectors: Vec::new(),
            vectors_align_like_elements: false,
            aggregate_align: 1,
        }
    }
}

impl DataLayout {
    /// Parses a data layout string. The error is the part that cannot be read.
    pub fn parse(text: &str) -> Result<DataLayout, &str> {
        let mut layout = DataLayout::default();
        let mut specs = text.split('-').filter(|spec| !spec.is_empty());
        specs.try_for_each(|spec| layout.add(spec).ok_or(spec))?;
        Ok(layout)
    }

    /// What LLVM infers for a module that has this triple and states no layout.
    pub fn for_triple(triple: &str) -> DataLayout {
        let inferred = inferred_layout(triple).and_then(|text| DataLayout::parse(&text).ok());
        inferred.unwrap_or_else(|| DataLayout { is_known: false, ..DataLayout::default() })
    }

    fn add(&mut self, spec: &str) -> Option<()> {
        let numbers = spec.trim_start_matches(char::is_alphabetic);
        let letters = &spec[..spec.len() - numbers.len()];
        if matches!(letters, "m" | "S" | "Fi" | "Fn" | "s") {
            return Some(());
        }
        // An address space may have a name after its number: `p1(global):64:64`.
        let named =
            numbers.split_once('(').and_then(|(space, rest)| Some((space, rest.split_once(')')?)));
        let numbers = match named {
            Some((space, (_, rest))) => [space, rest].concat(),
            None => numbers.to_owned(),
        };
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
            ("ve", _) => self.vectors_align_like_elements = true,
            ("a", &[_, align, ..]) => self.aggregate_align = bytes(align)?,
            (_, &[space, width @ 1..=1024, align, ref rest @ ..])
                if let Some(flags) = letters.strip_prefix('p')
                    && flags.chars().all(|flag| "euzo".contains(flag)) =>
            {
                let index_width = rest.get(1).copied().unwrap_or(width).clamp(1, width);
                self.pointers.push(PointerLayout {
                    space,
                    width,
                    index_width,
                    align: bytes(align)?,
                    null_is_zero: !flags.contains('o'),
                });
                if flags.contains(['e', 'u']) {
                    self.non_integral_spaces.push(space);
                }
                self.named_spaces.extend(named.map(|(_, (name, _))| (name.to_owned(), space)));
            }
            _ => return None,
        }
        Some(())
    }

    pub fn is_known(&self) -> bool {
        self.is_known
    }

    pub fn is_big_endian(&self) -> Option<bool> {
        if self.is_known { Some(self.big_endian) } else { None }
    }

    /// The number that `addrspace("name")` stands for.
    pub(super) fn named_space(&self, name: &str) -> Option<u32> {
        match name {
            "A" => Some(self.alloca_space),
            "G" => Some(self.global_space),
            "P" => Some(self.program_space),
            _ => self.named_spaces.iter().find(|it| it.0 == name).map(|it| it.1),
        }
    }

    /// The layout of pointers in an address space. It is `None` too where `null` has all its bits
    /// set, since all other code takes `null` for zero.
    pub fn pointer(&self, space: u32) -> Option<PointerLayout> {
        let find = |space| self.pointers.iter().rfind(|pointer| pointer.space == space);
        let pointer = find(space).or_else(|| find(0)).copied().unwrap_or(DEFAULT_POINTER);
        if self.is_known && pointer.null_is_zero { Some(pointer) } else { None }
    }

    /// The number of bits in an integer, byte, float, pointer, or fixed vector of them.
    pub fn bit_width(&self, ty: Type) -> Option<u64> {
        Some(match *ty {
            TypeKind::Int(width) | TypeKind::Byte(width) => width.into(),
            TypeKind::Float(kind) => kind.width().into(),
            TypeKind::Pointer { space, .. } => self.pointer(space)?.width.into(),
            _ => u64::from(ty.lanes()?) * self.bit_width(ty.scalar())?,
        })
    }

    fn primitive(&self, ty: Type) -> Option<TypeLayout> {
        if !self.is_known {
            return None;
        }
        let bits = self.bit_width(ty)?;
        let stored = bits.div_ceil(8);
        let listed = |list: &[(u32, u64)], bits: u64| {
            let entry = list.iter().rfind(|&&(width, _)| u64::from(width) == bits);
            entry.map_or(stored.next_power_of_two(), |&(_, align)| align)
        };
        let align = match *ty {
            TypeKind::Pointer { space, .. } => self.pointer(space)?.align,
            TypeKind::Float(_) => listed(&self.floats, bits),
            TypeKind::Vector { element, .. }
                if self.vectors_align_like_elements
                    && !self.vectors.iter().any(|&(width, _)| u64::from(width) == bits) =>
            {
                self.primitive(element)?.align
            }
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

/// The size and alignment of a type, in bytes.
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
    /// `None` for a type whose size is not a known number: opaque, scalable or endless, or any
    /// where the data layout is unknown.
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
