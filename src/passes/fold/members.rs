//! Operations that take vectors and aggregates apart and put them together.

use super::{Folder, MAX_MEMBERS, is_poison, is_undef};
use crate::ir::Signedness::Unsigned;
use crate::ir::{Const, ConstKind, Float, FloatKind, Int, Type, TypeKind};

/// Named structs can nest without limit, and so can a path into them.
const MAX_DEPTH: usize = 32;

pub fn extract_element(vector: Const, index: Const) -> Option<Const> {
    let ty = vector.ty.scalar();
    if vector.ty.lanes().is_none() {
        return vector.uniform();
    }
    match lane_index(vector.ty, index)? {
        Some(index) => vector.member(index, ty),
        None => Some(Const::poison(ty)),
    }
}

/// The lane that `index` picks, if that is known: `Some(None)` where it may be out of range.
fn lane_index(vector: Type, index: Const) -> Option<Option<usize>> {
    let lanes = u64::from(vector.lanes()?);
    let width = index.ty.int_width()?;
    if is_poison(index) || (is_undef(index) && 1u64.unbounded_shl(width).wrapping_sub(1) >= lanes) {
        return Some(None);
    }
    Some(index.as_int()?.to_u64().filter(|&index| index < lanes).map(|index| index as usize))
}

impl Folder<'_> {
    pub(super) fn members(self, value: Const) -> Option<Vec<Const>> {
        let count = match &*self.module.resolve(value.ty) {
            TypeKind::Array { length, .. } => *length,
            TypeKind::Struct { fields, .. } => fields.len() as u64,
            _ => value.ty.lanes()?.into(),
        };
        let member =
            |index| value.member(index as usize, self.module.member_type(value.ty, index)?);
        if count <= MAX_MEMBERS { (0..count).map(member).collect() } else { None }
    }

    pub(super) fn insert_element(self, vector: Const, lane: Const, index: Const) -> Option<Const> {
        let Some(index) = lane_index(vector.ty, index)? else {
            return Some(Const::poison(vector.ty));
        };
        let mut lanes = self.members(vector)?;
        *lanes.get_mut(index)? = lane;
        Some(Const::aggregate(self.module, vector.ty, lanes))
    }

    pub(super) fn shuffle(self, ty: Type, left: Const, right: Const, mask: Const) -> Option<Const> {
        let lanes = [self.members(left)?, self.members(right)?].concat();
        let pick = |index: Const| match index.as_int() {
            Some(index) => lanes.get(usize::try_from(index.to_u64()?).ok()?).copied(),
            None => Some(Const::poison(ty.scalar())),
        };
        let picked = self.members(mask)?.into_iter().map(pick).collect::<Option<_>>()?;
        Some(Const::aggregate(self.module, ty, picked))
    }

    pub(super) fn extract_value(self, aggregate: Const, path: &[u32]) -> Option<Const> {
        path.iter().try_fold(aggregate, |value, &index| {
            value.member(index as usize, self.module.member_type(value.ty, index.into())?)
        })
    }

    pub(super) fn insert_value(self, aggregate: Const, new: Const, path: &[u32]) -> Option<Const> {
        let Some((&index, rest)) = path.split_first() else { return Some(new) };
        if path.len() > MAX_DEPTH {
            return None;
        }
        let mut members = self.members(aggregate)?;
        let member = members.get_mut(index as usize)?;
        *member = self.insert_value(*member, new, rest)?;
        Some(Const::aggregate(self.module, aggregate.ty, members))
    }

    pub(super) fn bitcast(self, value: Const, to: Type) -> Option<Const> {
        match value.kind {
            _ if value.ty == to => return Some(value),
            _ if matches!(*to, TypeKind::Target(_)) => return None,
            ConstKind::Undef | ConstKind::Poison => return Some(Const::of(to, value.kind.clone())),
            _ if value.is_zero() => return self.zero_as(value, to),
            _ => {}
        }
        let (from_width, to_width) = (value.ty.lane_width()?, to.lane_width()?);
        if from_width == to_width && value.ty.is_vector() == to.is_vector() {
            return self
                .lanewise(to, &[value], |lanes| from_bits(bits(*lanes.first()?)?, to.scalar()));
        }

        let mut lanes = if value.ty.is_vector() { self.members(value)? } else { vec![value] };
        let total = from_width.checked_mul(lanes.len() as u32)?;
        if u64::from(total) > MAX_MEMBERS * 8 {
            return None;
        }
        // The first lane is at the lowest address, which holds the low bits if little-endian.
        self.lowest_first(&mut lanes)?;
        let whole = lanes.iter().rev().try_fold(Int::zero(total), |whole, &lane| {
            Some(&whole.shl(from_width) | &bits(lane)?.resize(total, Unsigned))
        })?;
        let part =
            |at| from_bits(whole.lshr(at * to_width).resize(to_width, Unsigned), to.scalar());
        let mut lanes: Vec<_> = (0..total / to_width).map(part).collect::<Option<_>>()?;
        self.lowest_first(&mut lanes)?;
        if to.is_vector() { Some(Const::aggregate(self.module, to, lanes)) } else { lanes.pop() }
    }

    /// `None` where the order matters and the byte order is unknown.
    fn lowest_first(self, lanes: &mut [Const]) -> Option<()> {
        if lanes.len() > 1 && self.module.layout.is_big_endian()? {
            lanes.reverse();
        }
        Some(())
    }
}

/// The order of the halves of a `ppc_fp128` depends on the target, so it is left alone.
fn bits(lane: Const) -> Option<Int> {
    match &lane.kind {
        ConstKind::Int(value) | ConstKind::Byte(value) => Some(value.clone()),
        ConstKind::Float(value) if value.kind != FloatKind::PpcFp128 => {
            Some(Int::new(value.kind.width(), value.bits))
        }
        _ => None,
    }
}

fn from_bits(bits: Int, ty: Type) -> Option<Const> {
    match ty.float_kind() {
        None if ty.byte_width().is_some() => Some(Const::byte(bits)),
        None => Some(Const::int(bits)),
        // LLVM reads some `x86_fp80` bit patterns as others.
        Some(FloatKind::PpcFp128 | FloatKind::X86Fp80) => None,
        Some(kind) => Some(Const::float(Float { kind, bits: bits.to_u128()? })),
    }
}
