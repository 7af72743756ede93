//! Cutting a slot into pieces, and giving each a type.

use std::ops::Range;

use super::slices::{Kind, MAX_PARTS, Slices};
use crate::body::InstId;
use crate::ir::{Const, Float, Int, Ir, Module, Type, TypeKind, Value};
use crate::passes::fold::is_undef;
use crate::walk::{Attempt, Recorder};

/// Back ends are slow on integers that are much wider than this.
const MAX_UNDEF_BYTES: u64 = 1024;

/// Bytes of a slot that every access takes all or none of.
pub struct Piece {
    pub bytes: Range<u64>,
    /// An array of bytes, for a piece that is only ever copied or filled.
    pub ty: Type,
    pub is_read: bool,
    pub is_written: bool,
}

impl Piece {
    pub fn len(&self) -> u64 {
        self.bytes.end - self.bytes.start
    }

    pub fn is_scalar(&self) -> bool {
        !self.ty.is_aggregate()
    }

    /// Bytes that hold nothing are one integer, since a store of an array would be taken apart.
    pub fn undef(&self) -> Const {
        let is_short = !self.is_scalar() && self.len() <= MAX_UNDEF_BYTES;
        Const::undef(if is_short { Type::int(8 * self.len() as u32) } else { self.ty })
    }

    /// The value of a scalar piece whose bytes all hold `byte`, if that is a constant.
    pub fn filled_with(&self, byte: Value) -> Option<Const> {
        let byte = byte.constant()?;
        if is_undef(byte) || byte.is_zero() {
            return Some(if byte.is_zero() { Const::zero(self.ty) } else { Const::undef(self.ty) });
        }
        let width =
            number_width(self.ty).filter(|&it| it <= 128 && u64::from(it) == 8 * self.len())?;
        let bits = Int::new(width, byte.as_int()?.to_u128()? * (u128::MAX / 0xff));
        Some(match self.ty.float_kind() {
            Some(kind) => Const::float(Float { kind, bits: bits.to_u128()? }),
            None => Const::int(bits),
        })
    }
}

/// The indices of the pieces that make up `bytes`.
pub fn within(pieces: &[Piece], bytes: &Range<u64>) -> Range<usize> {
    let first = pieces.partition_point(|it| it.bytes.start < bytes.start);
    first..pieces.partition_point(|it| it.bytes.end <= bytes.end).max(first)
}

/// The width of an integer or float. Two of one width convert into each other without loss.
pub fn number_width(ty: Type) -> Option<u32> {
    match *ty {
        TypeKind::Int(width) => Some(width),
        TypeKind::Float(kind) => Some(kind.width()),
        _ => None,
    }
}

pub fn cut(
    cx: &Recorder<Ir>,
    module: &Module,
    slot: InstId,
    slices: &Slices,
) -> Attempt<Vec<Piece>> {
    let name = cx.body().show(slot);
    let accesses = || slices.all.iter().filter(|it| it.kind != Kind::Birth);
    let scalars = || accesses().flat_map(|it| &it.scalars);
    let ranges = accesses().map(|it| &it.bytes).chain(scalars().map(|it| &it.bytes));
    let mut cuts: Vec<u64> = ranges.flat_map(|it| [it.start, it.end]).collect();
    cuts.sort_unstable();
    cuts.dedup();
    if cuts.len() > MAX_PARTS + 1 {
        return Err(cx.refuse(format_args!("{name} has more than {MAX_PARTS} parts")));
    }
    let piece = |ends: &[u64]| Piece {
        bytes: ends[0]..ends[1],
        ty: Type::of(TypeKind::Array { element: Type::I8, length: ends[1] - ends[0] }),
        is_read: false,
        is_written: false,
    };
    let mut pieces: Vec<Piece> = cuts.windows(2).map(piece).collect();
    let stays = |piece: &Piece, what: &str| {
        cx.refuse(format_args!("{name} stays whole: bytes {:?} {what}", piece.bytes))
    };

    let (exact, wide): (Vec<_>, Vec<_>) =
        scalars().partition(|it| within(&pieces, &it.bytes).len() == 1);
    for scalar in exact {
        let index = within(&pieces, &scalar.bytes).start;
        let piece = &mut pieces[index];
        if !piece.is_scalar() {
            piece.ty = scalar.ty;
        } else if piece.ty != scalar.ty
            && number_width(piece.ty).is_none_or(|it| Some(it) != number_width(scalar.ty))
        {
            return Err(stays(piece, &format!("are both {} and {}", piece.ty, scalar.ty)));
        }
    }
    // An integer that covers several pieces, as a calling convention makes, is put together by shifts.
    for scalar in wide {
        let is_full = |ty, bytes: &Range<u64>| {
            number_width(ty).is_some_and(|it| u64::from(it) == 8 * (bytes.end - bytes.start))
        };
        let can_shift = matches!(*scalar.ty, TypeKind::Int(_)) && is_full(scalar.ty, &scalar.bytes);
        for index in within(&pieces, &scalar.bytes) {
            let piece = &mut pieces[index];
            if can_shift && !piece.is_scalar() {
                piece.ty = Type::int(8 * piece.len() as u32);
            }
            if !can_shift || !is_full(piece.ty, &piece.bytes) {
                return Err(stays(piece, &format!("are also part of a {}", scalar.ty)));
            }
        }
    }

    let mut is_copied_out = vec![false; pieces.len()];
    for slice in accesses() {
        let touched = match slice.kind {
            Kind::Load | Kind::Store => slice.scalars.iter().map(|it| &it.bytes).collect(),
            _ => vec![&slice.bytes],
        };
        for index in touched.into_iter().flat_map(|it| within(&pieces, it)).collect::<Vec<_>>() {
            pieces[index].is_read |= matches!(slice.kind, Kind::Load | Kind::CopyOut);
            pieces[index].is_written |=
                matches!(slice.kind, Kind::Store | Kind::Fill(_) | Kind::CopyIn);
            is_copied_out[index] |= matches!(slice.kind, Kind::CopyOut);
        }
    }
    for slice in accesses() {
        for index in within(&pieces, &slice.bytes) {
            let piece = &pieces[index];
            if !piece.is_scalar() || !piece.is_read {
                continue;
            }
            let has_padding = module.layout.bit_width(piece.ty) != Some(8 * piece.len());
            match slice.kind {
                // A copy keeps each byte as it is. A load and a store would spread one byte's poison.
                Kind::CopyIn if is_copied_out[index] => {
                    return Err(stays(piece, "are copied in and out again, poison and all"));
                }
                Kind::Fill(byte)
                    if piece.filled_with(byte).is_none() || has_padding && is_copied_out[index] =>
                {
                    return Err(stays(
                        piece,
                        &format!("are filled with what is no constant {}", piece.ty),
                    ));
                }
                _ => {}
            }
        }
    }
    let mut needed = pieces.iter().filter(|it| it.is_read);
    if needed.clone().next().is_some() && !needed.any(|it| it.is_scalar() || !it.is_written) {
        return Err(cx.refuse(format_args!("{name} stays whole: it is only ever copied")));
    }
    Ok(pieces)
}
