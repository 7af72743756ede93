//! A GenX region: the elements of a big vector that one operand reads or writes.

use std::fmt;

use crate::arch::genx::{Genx, Shape, read, write};
use crate::ir::{Function, Inst, Module, Type, Value};

/// Where a region starts in its vector: at a fixed byte, or where a value says.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Offset {
    Bytes(i64),
    /// A number of bytes that is known only at run time, or one for each row.
    Indirect(Value),
}

/// Strides count elements. One that is read from an instruction is in its normal form.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Region {
    pub count: i64,
    pub element_bytes: i64,
    pub vstride: i64,
    pub width: i64,
    pub stride: i64,
    pub offset: Offset,
    /// `None` where every element is written.
    pub mask: Option<Value>,
}

/// Far more than all the registers hold. Nothing longer is gone through element by element.
pub const MAX_ELEMENTS: i64 = 1 << 16;

/// A scalar counts as one element.
pub fn element_count(ty: Type) -> i64 {
    ty.lanes().map_or(1, i64::from)
}

pub fn constant_int(value: Value) -> Option<i64> {
    value.constant()?.as_int()?.to_i64()
}

impl Region {
    /// All of a value of this type, if regions can have such elements.
    pub fn whole(module: &Module, ty: Type) -> Option<Region> {
        let bits = module.layout.bit_width(ty.scalar())?;
        let (count, element_bytes, offset) =
            (element_count(ty), bits.div_ceil(8) as i64, Offset::Bytes(0));
        Some(Region {
            count,
            element_bytes,
            vstride: 0,
            width: count,
            stride: 1,
            offset,
            mask: None,
        })
    }

    /// The region of an `rdregion` or a `wrregion`.
    pub fn of(module: &Module, body: &Function, inst: &Inst) -> Option<Region> {
        let (genx, args) = (inst.genx()?, inst.args());
        let (ty, at, mask) = match genx {
            _ if args.len() != genx.arity() => return None,
            Genx::RdRegion => (inst.ty, read::OFFSET, None),
            Genx::WrRegion => {
                (body.type_of(args[write::NEW]), write::OFFSET, Some(args[write::MASK]))
            }
            _ => return None,
        };
        let small = |value| constant_int(value).filter(|&it| i32::try_from(it).is_ok());
        let is_all_true = |mask: &Value| {
            mask.constant().and_then(|it| it.uniform()?.as_int()).is_some_and(|it| it.is_all_ones())
        };
        let written = Region {
            vstride: small(args[at - 3])?,
            width: small(args[at - 2])?,
            stride: small(args[at - 1])?,
            offset: small(args[at]).map_or(Offset::Indirect(args[at]), Offset::Bytes),
            mask: mask.filter(|mask| !is_all_true(mask)),
            ..Region::whole(module, ty)?
        };
        Some(written.normalised(body.type_of(args[at]).is_vector()))
    }

    /// The direct region that has these elements in this order, if there is one.
    pub fn through(positions: &[i64], element_bytes: i64) -> Option<Region> {
        let (&first, count) = (positions.first()?, positions.len());
        let stride = positions.get(1).map_or(1, |second| second - first);
        let width = (1..count).find(|&at| positions[at] - positions[at - 1] != stride);
        let region = Region {
            count: count as i64,
            element_bytes,
            vstride: width.map_or(0, |width| positions[width] - first),
            width: width.unwrap_or(count) as i64,
            stride,
            offset: Offset::Bytes(first * element_bytes),
            mask: None,
        };
        let fits = region.count % region.width == 0 && region.positions().eq(positions.to_vec());
        if fits { Some(region.normalised(false)) } else { None }
    }

    fn normalised(self, has_row_offsets: bool) -> Region {
        let Region { count, vstride, width, stride, .. } = self;
        let (vstride, width, stride) = match () {
            _ if count == 1 => (0, 1, 1),
            _ if count <= width => (0, count, stride),
            _ if has_row_offsets => (vstride, width, stride),
            _ if vstride == width * stride => (0, count, stride),
            _ if width == 1 => (0, count, vstride),
            _ => (vstride, width, stride),
        };
        let width = if stride == 0 && width == count { 1 } else { width };
        Region { vstride, width, stride, ..self }
    }

    pub fn direct_offset(self) -> Option<i64> {
        if let Offset::Bytes(bytes) = self.offset { Some(bytes) } else { None }
    }

    /// Where each element lies in the big vector. An indirect region is taken to start at 0.
    pub fn positions(self) -> impl Iterator<Item = i64> {
        let first = self.direct_offset().unwrap_or(0) / self.element_bytes;
        let width = self.width.max(1);
        (0..self.count).map(move |at| first + at / width * self.vstride + at % width * self.stride)
    }

    pub fn is_one_row(self) -> bool {
        self.width == self.count
    }

    pub fn is_broadcast(self) -> bool {
        self.stride == 0 && self.vstride == 0
    }

    pub fn has_shape(self, shape: Shape) -> bool {
        let Region { vstride, width, stride, .. } = self;
        match shape {
            Shape::Contiguous => {
                (width == 1 || stride == 1) && (self.is_one_row() || vstride == width)
            }
            Shape::StrideOne => stride == 1 && width >= 4,
            Shape::Row => self.is_one_row() && stride == 1,
        }
    }
}

/// As vISA writes it.
impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{};{},{}>", self.vstride, self.width, self.stride)
    }
}
