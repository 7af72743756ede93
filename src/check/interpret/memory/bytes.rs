//! Values as memory holds them, which is also how `bitcast` sees them.

use smallvec::SmallVec;

use crate::check::interpret::calls::promise::AliasTag;
use crate::check::interpret::intrinsics::vector::with_vscale;
use crate::check::interpret::operations::ieee::any_nan;
use crate::check::interpret::value::width_of;
use crate::check::interpret::{ObjectId, Pointer, Val};
use crate::ir::Signedness::Unsigned;
use crate::ir::{Int, Module, Type};

/// One byte of memory, each bit of which is fixed, undef or poison.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Byte {
    /// Zero at the bits that are free or poison.
    pub bits: u8,
    pub free: u8,
    pub poison: u8,
    /// For part of a pointer, its provenance.
    pub object: Option<ObjectId>,
    pub tag: Option<AliasTag>,
}

/// The bytes of one value, in the order of memory.
pub type Bytes = SmallVec<[Byte; 16]>;

impl Byte {
    pub const UNDEF: Byte = Byte { free: 0xff, ..Byte::of(0) };
    pub const POISON: Byte = Byte { poison: 0xff, ..Byte::of(0) };

    pub const fn of(bits: u8) -> Byte {
        Byte { bits, free: 0, poison: 0, object: None, tag: None }
    }
}

/// The bits of a scalar or of a whole vector: the fixed ones, the free ones and the poison ones.
pub struct Packed([Int; 3]);

impl Packed {
    pub fn of(module: &Module, value: &Val, ty: Type) -> Packed {
        let width = width_of(module, ty);
        let zero = || Int::zero(width);
        let lane = |value: &Val| {
            let value = match (value, ty.float_kind()) {
                (Val::Nan { is_negative }, Some(kind)) => &any_nan(kind, *is_negative),
                (Val::Pointer(pointer), _) => &Val::Bits(Int::new(width, pointer.address.into())),
                _ => value,
            };
            value
                .masks()
                .map_or_else(|| [zero(), zero(), !&zero()], |(fixed, free)| [fixed, free, zero()])
        };
        let Val::Members(lanes) = value else { return Packed(lane(value)) };
        let total = width * lanes.len() as u32;
        let mut packed = [(); 3].map(|()| Int::zero(total));
        for (index, value) in lanes.iter().enumerate() {
            let at = width * place(module, index, lanes.len());
            for (all, part) in
                packed.iter_mut().zip(lane(value)).filter(|(_, part)| !part.is_zero())
            {
                *all = &*all | &part.resize(total, Unsigned).shl(at);
            }
        }
        Packed(packed)
    }

    pub fn unpack(&self, module: &Module, ty: Type) -> Val {
        let width = width_of(module, ty);
        let lane = |at: u32| {
            let [fixed, free, poison] =
                self.0.each_ref().map(|all| all.lshr(at).resize(width, Unsigned));
            if poison.is_zero() { Val::partly(fixed, free) } else { Val::Poison }
        };
        match with_vscale(ty).lanes().map(|lanes| lanes as usize) {
            Some(lanes) => {
                Val::Members((0..lanes).map(|it| lane(width * place(module, it, lanes))).collect())
            }
            None => lane(0),
        }
    }
}

/// Where item `index` of `count` lies, counted from the least significant. No value gets here
/// whose order matters and is unknown.
fn place(module: &Module, index: usize, count: usize) -> u32 {
    (if module.layout.is_big_endian() == Some(true) { count - 1 - index } else { index }) as u32
}

/// The bytes of a scalar or vector. Bits that only fill up its last byte are zero.
pub fn encode(module: &Module, value: &Val, ty: Type) -> Bytes {
    match value {
        Val::Raw(bytes) => return Bytes::from_slice(bytes),
        Val::Bits(it) if let (Some(bits), ..=128) = (it.to_u128(), it.width()) => {
            return plain_bytes(module, bits, it.width(), Byte::default());
        }
        &Val::Pointer(Pointer { address, object, tag })
            if let width @ ..=128 = width_of(module, ty) =>
        {
            let address = u128::from(address) & u128::MAX >> (128 - width);
            return plain_bytes(module, address, width, Byte { object, tag, ..Byte::default() });
        }
        _ => {}
    }
    if let (Val::Members(lanes), 0) = (value, width_of(module, ty) % 8) {
        return lanes.iter().flat_map(|lane| encode(module, lane, ty.scalar())).collect();
    }
    let Packed(parts) = Packed::of(module, value, ty);
    let count = parts[0].width().div_ceil(8) as usize;
    let Pointer { object, tag, .. } =
        if let Val::Pointer(pointer) = value { *pointer } else { Pointer::default() };
    let byte = |index| {
        let at = 8 * place(module, index, count);
        let eight = |all: &Int| {
            all.to_u128().map_or_else(
                || all.lshr(at).resize(8, Unsigned).to_u128().unwrap_or(0),
                |all| all.unbounded_shr(at),
            )
        };
        let [bits, free, poison] = parts.each_ref().map(|all| eight(all) as u8);
        Byte { bits, free, poison, object, tag }
    };
    (0..count).map(byte).collect()
}

/// The bytes of a number that has no undef or poison, each with the object and tag of `provenance`.
fn plain_bytes(module: &Module, bits: u128, width: u32, provenance: Byte) -> Bytes {
    let (count, little_endian) = (width.div_ceil(8) as usize, bits.to_le_bytes());
    let mut bytes = Bytes::from_elem(provenance, count);
    for (index, byte) in bytes.iter_mut().enumerate() {
        byte.bits = little_endian[place(module, index, count) as usize];
    }
    bytes
}

/// The scalar or vector that `bytes` hold.
pub fn decode(module: &Module, bytes: &[Byte], ty: Type) -> Val {
    let width = width_of(module, ty);
    if ty.is_vector() && width.is_multiple_of(8) {
        return Val::Members(
            bytes
                .chunks(width as usize / 8)
                .map(|lane| decode(module, lane, ty.scalar()))
                .collect(),
        );
    }
    let is_partly_poison =
        || bytes.iter().any(|it| it.poison != 0) && bytes.iter().any(|it| it.poison != 0xff);
    if ty.byte_width().is_some()
        && (bytes.iter().any(|it| it.object.is_some()) || is_partly_poison())
    {
        return Val::Raw(bytes.into());
    }
    let total = 8 * bytes.len() as u32;
    let gather = |part: fn(&Byte) -> u8| {
        let placed = bytes
            .iter()
            .enumerate()
            .map(|(index, byte)| (part(byte), 8 * place(module, index, bytes.len())));
        match total {
            ..=128 => {
                Int::new(total, placed.fold(0, |all, (eight, at)| all | u128::from(eight) << at))
            }
            _ => placed.fold(Int::zero(total), |all, (eight, at)| {
                &all | &Int::new(total, eight.into()).shl(at)
            }),
        }
    };
    let bits = gather(|it| it.bits);
    let value = if !ty.is_vector() && bytes.iter().all(|it| it.free | it.poison == 0) {
        Val::Bits(bits.resize(width, Unsigned))
    } else {
        Packed([bits, gather(|it| it.free), gather(|it| it.poison)]).unpack(module, ty)
    };
    match value {
        Val::Bits(address) if ty.is_pointer() => {
            let whole =
                bytes.first().filter(|first| bytes.iter().all(|it| it.object == first.object));
            let (object, tag) = whole.map_or((None, None), |byte| (byte.object, byte.tag));
            Val::Pointer(Pointer { address: address.to_u64().unwrap_or_default(), object, tag })
        }
        value => value,
    }
}
