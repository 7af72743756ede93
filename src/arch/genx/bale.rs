//! What baling knows about one instruction.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How an instruction relates to its bale.
#[derive(
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    Debug,
    Default,
    strum::IntoStaticStr,
    strum::Display,
    Serialize,
    Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum BaleType {
    #[default]
    MainInst,
    WrRegion,
    Saturate,
    NotMod,
    NegMod,
    AbsMod,
    RdRegion,
    AddrAdd,
    AddrOr,
    RdPredRegion,
    AllAny,
    NotP,
    ZExt,
    SExt,
    ShufflePred,
    WrPredRegion,
    WrPredPredRegion,
    CmpDst,
    GStore,
    RegIntr,
}

impl BaleType {
    /// The name that Intel's pass prints. That pass has no name for three of the types, and
    /// misspells one.
    pub fn dumped(self) -> &'static str {
        match self {
            BaleType::AddrOr | BaleType::WrPredPredRegion | BaleType::RegIntr => "???",
            BaleType::WrPredRegion => "wrpreregion",
            BaleType::GStore => "g_store",
            other => other.into(),
        }
    }
}

/// The note that baling leaves on an instruction: its part in the bale, and the operands baled into it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default, Serialize, Deserialize)]
pub struct BaleInfo {
    pub ty: BaleType,
    /// One bit for each operand that is baled in.
    operands: u16,
    /// On a region: the vector that it reads or writes has to start at a register.
    pub is_aligned: bool,
}

impl BaleInfo {
    pub const MAX_OPERANDS: usize = u16::BITS as usize;

    pub fn of(ty: BaleType) -> BaleInfo {
        BaleInfo { ty, ..BaleInfo::default() }
    }

    pub fn has(self, operand: usize) -> bool {
        operand < Self::MAX_OPERANDS && self.operands >> operand & 1 == 1
    }

    pub fn with(self, operand: usize) -> BaleInfo {
        let bit = 1u16.checked_shl(operand as u32).unwrap_or(0);
        BaleInfo { operands: self.operands | bit, ..self }
    }

    pub fn baled(self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        (0..Self::MAX_OPERANDS).filter(move |&operand| self.has(operand))
    }
}

impl fmt::Display for BaleInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.ty)?;
        self.baled().try_for_each(|operand| write!(f, " {operand}"))?;
        f.write_str(if self.is_aligned { " aligned" } else { "" })
    }
}
