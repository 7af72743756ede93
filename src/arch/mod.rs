//! Plain data about target machines.

mod allocatable;
pub mod colossus;
pub mod genx;
mod registers;
pub mod riscv;

pub use allocatable::RegisterFile;

/// An instruction set that passwalk knows something about.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Arch {
    PowerPc64,
    PowerPc32,
    RiscV64,
    RiscV32,
    Colossus,
    GenX,
    X86,
    AArch64,
}

/// Words of MIR that only one architecture has.
const TELLTALES: &[(Arch, &[&str])] = &[
    (Arch::Colossus, &["$mzero", "RTN_PSEUDO", "RTN_REG_HOLDER", "AND_ZI", "LDZ8_ZI", "LDZ16_ZI"]),
    (Arch::RiscV64, &["PseudoRET", "PseudoBR", "PseudoTAIL", "PseudoMovAddr", "LUI", "AUIPC"]),
    (Arch::X86, &["$eflags", "$rax", "$eax", "$rdi", "$edi", "RET64"]),
    (Arch::AArch64, &["RET_ReallyLR", "$nzcv", "$wzr", "$xzr"]),
    (Arch::PowerPc64, &["BLR8", "$lr8"]),
];

/// The starts of the names of opcodes after which control never falls through, on any target.
#[rustfmt::skip]
const BARRIERS: &[&str] = &[
    "RET", "RTN", "JMP", "BLR8", "BRIND", "TCRETURN", "TAILJMP", "G_BRJT", "G_BRINDIRECT",
    "PseudoRET", "PseudoBR", "PseudoTAIL", "PseudoJump",
];

impl Arch {
    pub fn of_triple(triple: &str) -> Option<Arch> {
        Some(match triple.split('-').next()? {
            "powerpc64" | "powerpc64le" | "ppc64" | "ppc64le" | "ppu" => Arch::PowerPc64,
            "powerpc" | "powerpcle" | "powerpcspe" | "ppc" | "ppcle" | "ppc32" => Arch::PowerPc32,
            "riscv64" => Arch::RiscV64,
            "riscv32" => Arch::RiscV32,
            "colossus" => Arch::Colossus,
            "genx32" | "genx64" => Arch::GenX,
            "x86_64" | "amd64" | "i386" | "i486" | "i586" | "i686" => Arch::X86,
            "aarch64" | "aarch64_be" | "arm64" => Arch::AArch64,
            _ => return None,
        })
    }

    /// The architecture that an opcode or register gives away.
    pub fn of_word(word: &str) -> Option<Arch> {
        TELLTALES.iter().find(|(_, words)| words.contains(&word)).map(|&(arch, _)| arch)
    }

    /// The width of an integer register.
    pub fn word_width(self) -> u32 {
        match self {
            Arch::PowerPc32 | Arch::RiscV32 | Arch::Colossus | Arch::GenX => 32,
            Arch::PowerPc64 | Arch::RiscV64 | Arch::X86 | Arch::AArch64 => 64,
        }
    }

    /// What each explicit operand of an opcode has to be, results first, if we know the opcode.
    pub fn operands(self, opcode: &str) -> Option<&'static [Slot]> {
        match self {
            Arch::RiscV64 | Arch::RiscV32 => Some(opcode.parse::<riscv::Opcode>().ok()?.operands()),
            Arch::Colossus => colossus::Opcode::parse(opcode)?.operands(),
            _ => None,
        }
    }
}

pub fn is_barrier(opcode: &str) -> bool {
    // These are whole names, since calls such as `BCTRL` start in the same way.
    matches!(opcode, "B" | "BR" | "G_BR" | "BCTR" | "BCTR8")
        || BARRIERS.iter().any(|start| opcode.starts_with(start))
}

/// What an opcode takes as one of its operands.
#[derive(Clone, Copy, PartialEq, Eq, Debug, strum::Display)]
pub enum Slot {
    #[strum(serialize = "a result register")]
    Result,
    #[strum(serialize = "a register")]
    Register,
    #[strum(serialize = "a register or a stack slot")]
    Base,
    #[strum(serialize = "a number or a symbol")]
    Immediate,
    #[strum(serialize = "a block")]
    Block,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_indirect_call_is_no_barrier() {
        assert!(is_barrier("BCTR") && is_barrier("BCTR8"));
        assert!(!is_barrier("BCTRL") && !is_barrier("BCTRL8_LDinto_toc"));
    }
}
