//! Intel's GenX: its intrinsics, and the notes that baling leaves on instructions.

mod bale;
mod operands;

pub use bale::{BaleInfo, BaleType};
pub use operands::{Description, Destination, Limits, Modifiers, Role, Saturation, Shape};

/// The CPUs whose registers have 64 bytes. All others have 32.
const WIDE_CPUS: [&str; 6] = ["XeHPC", "XeHPCVG", "Xe2", "Xe3", "Xe3P", "Xe3PLPG"];

pub fn register_bytes(cpu: &str) -> u32 {
    if WIDE_CPUS.contains(&cpu) { 64 } else { 32 }
}

/// The operands of `rdregion`.
pub mod read {
    pub const INPUT: usize = 0;
    pub const OFFSET: usize = 4;
}

/// The operands of `wrregion`.
pub mod write {
    pub const OLD: usize = 0;
    pub const NEW: usize = 1;
    pub const OFFSET: usize = 5;
    pub const MASK: usize = 7;
}

/// The intrinsics that have a meaning of their own here. Others have at most a [`Description`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Genx {
    RdRegion,
    WrRegion,
    RdPredRegion,
    WrPredRegion,
    WrPredPredRegion,
    Sat,
    IntSat { is_result_signed: bool, is_operand_signed: bool },
    FpToIntSat { is_signed: bool },
    Absi,
    Absf,
    All,
    Any,
    Convert,
    ConvertAddr,
    AddAddr,
    Constant,
    ConstantPred,
    Goto,
    Join,
    VLoad,
    VStore,
    ReadPredefined,
    WritePredefined,
}

impl Genx {
    /// Reads a function's name, such as `llvm.genx.rdregioni.v8i32.v16i32.i16`.
    pub fn from_name(name: &str) -> Option<Genx> {
        stems(name.strip_prefix("llvm.genx.")?).find_map(Genx::from_stem)
    }

    fn from_stem(stem: &str) -> Option<Genx> {
        use Genx::*;
        Some(match stem {
            "rdregioni" | "rdregionf" => RdRegion,
            "wrregioni" | "wrregionf" | "wrconstregion" => WrRegion,
            "rdpredregion" => RdPredRegion,
            "wrpredregion" => WrPredRegion,
            "wrpredpredregion" => WrPredPredRegion,
            "sat" => Sat,
            "sstrunc.sat" | "sutrunc.sat" | "ustrunc.sat" | "uutrunc.sat" => IntSat {
                is_result_signed: stem.starts_with('s'),
                is_operand_signed: stem[1..].starts_with('s'),
            },
            "fptosi.sat" => FpToIntSat { is_signed: true },
            "fptoui.sat" => FpToIntSat { is_signed: false },
            "absi" => Absi,
            "absf" => Absf,
            "all" => All,
            "any" => Any,
            "convert" => Convert,
            "convert.addr" => ConvertAddr,
            "add.addr" => AddAddr,
            "constanti" | "constantf" => Constant,
            "constantpred" => ConstantPred,
            "simdcf.goto" => Goto,
            "simdcf.join" => Join,
            "vload" => VLoad,
            "vstore" => VStore,
            "read.predef.reg" => ReadPredefined,
            "write.predef.reg" => WritePredefined,
            _ => return None,
        })
    }

    pub fn arity(self) -> usize {
        use Genx::*;
        match self {
            WrRegion => 8,
            RdRegion => 6,
            WrPredPredRegion => 4,
            WrPredRegion | Goto => 3,
            RdPredRegion | ConvertAddr | AddAddr | Join | VStore => 2,
            ReadPredefined | WritePredefined => 2,
            _ => 1,
        }
    }

    /// The operands that have to be constant integers, each with its name.
    pub fn constant_operands(self) -> &'static [(usize, &'static str)] {
        match self {
            Genx::RdRegion => &[(1, "vertical stride"), (2, "width"), (3, "stride")],
            Genx::WrRegion => &[(2, "vertical stride"), (3, "width"), (4, "stride")],
            Genx::RdPredRegion => &[(1, "offset")],
            Genx::WrPredRegion | Genx::WrPredPredRegion => &[(2, "offset")],
            _ => &[],
        }
    }

    /// The operand that holds an address into a register.
    pub fn address_operand(self) -> Option<usize> {
        match self {
            Genx::RdRegion => Some(read::OFFSET),
            Genx::WrRegion => Some(write::OFFSET),
            Genx::AddAddr => Some(0),
            _ => None,
        }
    }
}

/// What may be the name without its type suffixes, longest first. Files often misspell those.
fn stems(name: &str) -> impl Iterator<Item = &str> {
    std::iter::once(name).chain(name.rmatch_indices('.').map(|(at, _)| &name[..at]))
}
