//! Where pointers point, and when two accesses cannot meet.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Prover;
use super::graph::{Expression, Graph, Node, Operation, Origin};
use crate::check::prove::slices::{Stride, strides};
use crate::check::semantics::is_ordinary_object;
use crate::ir::{
    BinaryOp, CastOp, ConstKind, Flags, Int, Op, Signedness, Type, TypeKind, Variable,
};

/// How many steps of an address are taken apart.
const MAX_STEPS: usize = 16;

/// One `getelementptr` that adds an index times a stride.
#[derive(Clone, Copy)]
pub struct Offset {
    pub base: Node,
    pub index: Node,
    pub stride: u64,
    pub flags: Flags,
}

/// The address of a pointer that is neither poison nor undef.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Location {
    /// The pointer that it is based on.
    pub object: Node,
    /// The number of a sum of a pointer and scaled indices, or `None` for the object itself.
    sum: Option<usize>,
    pub offset: i64,
}

/// A cache of the [`Location`] of each pointer.
#[derive(Default)]
pub struct Locations {
    sums: IndexSet<(Node, Vec<(Node, u64)>), FxBuildHasher>,
    of_pointers: FxHashMap<Node, Location>,
}

impl Location {
    /// How far `other` is past this location, if that is a constant.
    pub fn distance_to(self, other: Location) -> Option<i64> {
        if (self.object, self.sum) == (other.object, other.sum) {
            Some(other.offset - self.offset)
        } else {
            None
        }
    }

    /// How far it is into its object, if that is a constant.
    pub fn offset_in_object(self) -> Option<i64> {
        if self.sum.is_none() { Some(self.offset) } else { None }
    }
}

impl Graph<'_> {
    /// The width of the addresses of a pointer type whose arithmetic is that of plain integers.
    fn address_width(&self, ty: Type) -> Option<u32> {
        if !ty.is_pointer() {
            return None;
        }
        let space = ty.address_space()?;
        let layout = self.module.layout.pointer(space)?;
        let is_plain = layout.width == layout.index_width
            && (16..=64).contains(&layout.width)
            && !self.module.layout.non_integral_spaces.contains(&space);
        if is_plain { Some(layout.width) } else { None }
    }

    /// A `getelementptr` as a chain of [`Offset`]s, one for each index that adds something.
    pub(super) fn as_steps(&mut self, source: Type, gep: &Operation) -> Option<Node> {
        let (&base, indices) = gep.operands.split_first()?;
        let width = self.address_width(gep.ty)?;
        let constants = Vec::from_iter(indices.iter().map(|&it| self.as_const(it)));
        let mut steps = Vec::new();
        for (stride, &index) in strides(self.module, source, &constants)?.into_iter().zip(indices) {
            let index_width = self.type_of(index).int_width().filter(|&it| it <= width)?;
            let bytes = stride.times(self.as_const(index));
            match (bytes, stride) {
                (Some(0), _) => {}
                (Some(bytes), _)
                    if is_small(bytes, width) && (bytes > 0 || !gep.flags.contains(Flags::NUW)) =>
                {
                    steps.push((self.int(Int::signed(width, bytes.into())), 1));
                }
                (_, Stride::Elements { size }) if is_small(size.try_into().ok()?, width) => {
                    let wide = Type::int(width);
                    let index = if index_width < width {
                        self.cast(CastOp::SExt, index, wide)
                    } else {
                        index
                    };
                    steps.push((index, size));
                }
                _ => return None,
            }
        }
        // Without `inbounds`, `nusw` also speaks of the sum of the offsets.
        if steps.len() > 1
            && gep.flags.contains(Flags::NUSW)
            && !gep.flags.contains(Flags::INBOUNDS)
        {
            return None;
        }
        Some(steps.into_iter().fold(base, |base, (index, length)| {
            let element = Type::of(TypeKind::Array { element: Type::I8, length });
            let op = Op::GetElementPtr(if length == 1 { Type::I8 } else { element });
            self.verbatim(Operation { op, operands: [base, index][..].into(), ..gep.clone() })
        }))
    }

    pub fn as_offset(&self, node: Node) -> Option<Offset> {
        let gep = self.as_operation(node)?;
        let (Op::GetElementPtr(source), &[base, index]) = (gep.op, &gep.operands[..]) else {
            return None;
        };
        let stride = match *source {
            TypeKind::Int(8) => 1,
            TypeKind::Array { element, length: length @ 1.. } if element == Type::I8 => length,
            _ => return None,
        };
        let is_whole = self.type_of(index) == Type::int(self.address_width(gep.ty)?);
        if is_whole { Some(Offset { base, index, stride, flags: gep.flags }) } else { None }
    }

    /// An [`Offset`] that adds a small constant, with that constant.
    pub fn as_constant_offset(&self, node: Node) -> Option<(Offset, i64)> {
        let offset = self.as_offset(node).filter(|it| it.stride == 1)?;
        let bytes = self.as_int(offset.index)?;
        Some((offset, bytes.to_i64().filter(|&it| is_small(it, bytes.width()))?))
    }

    /// The pointer from which `pointer` has its provenance.
    pub fn object_of(&self, mut pointer: Node) -> Node {
        loop {
            pointer = match &self[pointer] {
                Expression::Restricted(value, _) => *value,
                Expression::Operation(it) if matches!(it.op, Op::GetElementPtr(_)) => {
                    it.operands[0]
                }
                _ => return pointer,
            };
        }
    }

    pub fn as_variable(&self, object: Node) -> Option<&Variable> {
        let ConstKind::Global(name) = self.as_const(object)?.kind else { return None };
        let variable = self.module.variable(name)?;
        if is_ordinary_object(self.module, name) { Some(variable) } else { None }
    }

    /// The least size and alignment of a slot, a global, or what a `dereferenceable` argument points to.
    pub fn extent_of(&self, object: Node) -> Option<(u64, u64)> {
        match self[object] {
            Expression::Leaf(_, _, Origin::Slot(slot)) => return Some((slot.size, slot.align)),
            Expression::Leaf(_, _, Origin::Caller { extent, .. }) => return extent,
            Expression::Restricted(value, _)
                if let Some(Origin::Caller { extent, .. }) = self.origin(value) =>
            {
                return extent;
            }
            _ => {}
        }
        let variable = self.as_variable(object)?;
        Some((self.module.layout_of(variable.ty)?.size, variable.attrs.align().unwrap_or(1)))
    }

    /// Whether pointers that are based on these two can never be used for the same bytes, at least
    /// if one of them writes.
    pub fn are_distinct_objects(&self, a: Node, b: Node) -> bool {
        let excludes = |a: Node, b: Node| {
            let is_older = matches!(self.origin(b), Some(Origin::Caller { .. }));
            let is_named = self.as_slot(b).is_some() || self.as_variable(b).is_some();
            match self.origin(a) {
                Some(Origin::Slot(slot)) => slot.is_private || is_older || is_named,
                Some(Origin::Caller { is_unaliased, .. }) => is_unaliased && (is_older || is_named),
                _ => self.as_variable(a).is_some() && is_named,
            }
        };
        a != b && (excludes(a, b) || excludes(b, a))
    }

    /// An index that is not poison, as another plus a constant.
    fn split_index(&mut self, index: Node) -> (Node, i64) {
        let sum = |this: &Self, node, flags| {
            let add = this.as_operation(node).filter(|it| it.op == Op::Binary(BinaryOp::Add));
            let add = add.filter(|it| it.flags.contains(flags))?;
            Some((add.operands[0], this.as_int(add.operands[1])?))
        };
        let (ty, cast) = (self.type_of(index), self.as_operation(index).cloned());
        let (op, flags, sign, narrow) = match cast.map(|it| (it.op, it.flags, it.operands[0])) {
            Some((Op::Cast(CastOp::ZExt), flags, narrow)) if flags.is_empty() => {
                (CastOp::ZExt, Flags::NUW, Signedness::Unsigned, narrow)
            }
            Some((Op::Cast(CastOp::ZExt | CastOp::SExt), _, narrow)) => {
                (CastOp::SExt, Flags::NSW, Signedness::Signed, narrow)
            }
            _ => {
                let split =
                    sum(self, index, Flags::empty()).and_then(|it| Some((it.0, it.1.to_i64()?)));
                return split.unwrap_or((index, 0));
            }
        };
        let split =
            sum(self, narrow, flags).and_then(|it| Some((it.0, it.1.resize(64, sign).to_i64()?)));
        let (rest, constant) = split.unwrap_or((narrow, 0));
        (self.cast(op, rest, ty), constant)
    }
}

/// Whether [`MAX_STEPS`] such offsets, and the distance between two such sums, cannot wrap.
fn is_small(bytes: i64, width: u32) -> bool {
    bytes.unsigned_abs() < 1 << (width - 7)
}

impl Prover<'_> {
    pub(super) fn location(&mut self, pointer: Node) -> Location {
        if let Some(&known) = self.locations.of_pointers.get(&pointer) {
            return known;
        }
        let graph = &mut self.graph;
        let (mut root, mut indices, mut offset) = (pointer, Vec::new(), 0);
        for _ in 0..MAX_STEPS {
            if let Expression::Restricted(value, _) = graph[root] {
                root = value;
            } else if let Some((step, bytes)) = graph.as_constant_offset(root) {
                (root, offset) = (step.base, offset + bytes);
            } else if let Some(step) = graph.as_offset(root) {
                let (rest, constant) = graph.split_index(step.index);
                let width = graph.type_of(rest).int_width().unwrap_or(64);
                let bytes = i64::try_from(step.stride).ok().and_then(|it| it.checked_mul(constant));
                let bytes = bytes.filter(|&it| is_small(it, width));
                indices.push((if bytes.is_some() { rest } else { step.index }, step.stride));
                (root, offset) = (step.base, offset + bytes.unwrap_or(0));
            } else {
                break;
            }
        }
        indices.sort_unstable();
        let object = graph.object_of(root);
        let is_object = indices.is_empty() && root == object;
        let sum =
            if is_object { None } else { Some(self.locations.sums.insert_full((root, indices)).0) };
        let location = Location { object, sum, offset };
        self.locations.of_pointers.insert(pointer, location);
        location
    }

    /// What the address is known to be a multiple of.
    pub(super) fn alignment_at(&self, location: Location) -> u64 {
        let Some((_, align)) = self.graph.extent_of(location.object) else { return 1 };
        let strides = match location.sum.map(|it| &self.locations.sums[it]) {
            Some((root, _)) if *root != location.object => return 1,
            Some((_, indices)) => indices.iter().fold(0, |all, it| all | it.1),
            None => 0,
        };
        1 << (align.max(1) | strides | location.offset.unsigned_abs()).trailing_zeros()
    }
}
