//! The types that each cast can convert between, in an instruction or a constant.

use super::{CastOp, Type, TypeKind};

impl CastOp {
    /// Fails with what the cast needs, if it cannot take a `from` to a `to`.
    pub fn check(self, from: Type, to: Type) -> Result<(), &'static str> {
        let ints = from.int_width().zip(to.int_width());
        let floats = from.float_kind().zip(to.float_kind()).map(|(a, b)| (a.width(), b.width()));
        let spaces = from.address_space().zip(to.address_space());
        let (is_int, is_float) =
            (|ty: Type| ty.int_width().is_some(), |ty: Type| ty.float_kind().is_some());
        let (fits, expectation) = match self {
            CastOp::Trunc => (ints.is_some_and(|(a, b)| a > b), "an integer wider than its result"),
            CastOp::ZExt | CastOp::SExt => {
                (ints.is_some_and(|(a, b)| a < b), "an integer narrower than its result")
            }
            CastOp::FpTrunc => {
                (floats.is_some_and(|(a, b)| a > b), "a float wider than its result")
            }
            CastOp::FpExt => {
                (floats.is_some_and(|(a, b)| a < b), "a float narrower than its result")
            }
            CastOp::FpToUi | CastOp::FpToSi => {
                (is_float(from) && is_int(to), "a float and an integer result")
            }
            CastOp::UiToFp | CastOp::SiToFp => {
                (is_int(from) && is_float(to), "an integer and a float result")
            }
            CastOp::PtrToInt | CastOp::PtrToAddr => {
                (from.address_space().is_some() && is_int(to), "a pointer and an integer result")
            }
            CastOp::IntToPtr => {
                (is_int(from) && to.address_space().is_some(), "an integer and a pointer result")
            }
            CastOp::AddrSpaceCast => {
                (spaces.is_some_and(|(a, b)| a != b), "a pointer in another address space")
            }
            CastOp::BitCast if spaces.is_some_and(|(a, b)| a != b) => {
                (false, "a pointer in its result's address space")
            }
            CastOp::BitCast => (can_bitcast(from, to), "a value of its result's size"),
        };
        let keeps_lanes = from.with_scalar(Type::I1) == to.with_scalar(Type::I1);
        match fits {
            false => Err(expectation),
            true if self == CastOp::BitCast || keeps_lanes => Ok(()),
            true => Err("as many lanes as its result"),
        }
    }
}

fn can_bitcast(from: Type, to: Type) -> bool {
    let size = |ty: Type| {
        // Between pointers of one address space, the width cancels out.
        let lane = u64::from(ty.lane_width().or(ty.address_space().map(|_| 1))?);
        Some(match *ty {
            TypeKind::Vector { lanes, scalable, .. } => (lane * u64::from(lanes), scalable),
            _ => (lane, false),
        })
    };
    let is_target = |ty: Type| matches!(*ty, TypeKind::Target(_));
    // LLVM does not consult the data layout here, so it takes bytes of any width for a pointer.
    let holds_pointer =
        |bytes: Type, other: Type| bytes.byte_width().and(other.address_space()).is_some();
    is_target(from)
        || is_target(to)
        || holds_pointer(from, to)
        || holds_pointer(to, from)
        || from.address_space() == to.address_space()
            && size(from).is_some()
            && size(from) == size(to)
}
