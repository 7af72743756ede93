//! Which register names share storage, and which a call keeps, on the targets whose code is run.

use super::Arch;

/// A target, as far as its register allocation goes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum RegisterFile {
    X86,
    AArch64,
    RiscV,
}

impl RegisterFile {
    pub fn of_triple(triple: &str) -> Option<RegisterFile> {
        match Arch::of_triple(triple)? {
            Arch::X86 if triple.starts_with("x86_64") && !triple.contains("windows") => {
                Some(RegisterFile::X86)
            }
            Arch::AArch64 if !triple.starts_with("aarch64_be") => Some(RegisterFile::AArch64),
            Arch::RiscV32 | Arch::RiscV64 => Some(RegisterFile::RiscV),
            _ => None,
        }
    }

    /// One name for a register and all its low parts, without the `$`. `None` for a high part or a tuple.
    pub fn whole(self, name: &str) -> Option<String> {
        let name = name.trim_start_matches('$');
        let (letters, rest) =
            name.split_at(name.find(|it: char| it.is_ascii_digit()).unwrap_or(name.len()));
        let (number, suffix) =
            rest.split_at(rest.find(|it: char| !it.is_ascii_digit()).unwrap_or(rest.len()));
        Some(match (self, letters, suffix) {
            (RegisterFile::X86, "ah" | "bh" | "ch" | "dh", _) => return None,
            (RegisterFile::X86, "xmm" | "ymm" | "zmm", _) => format!("zmm{number}"),
            (RegisterFile::X86, "r", _) => format!("r{number}"),
            (RegisterFile::X86, "al" | "bl" | "cl" | "dl", _) => format!("r{}x", &name[..1]),
            (RegisterFile::X86, "sil" | "dil" | "bpl" | "spl", _) => format!("r{}", &name[..2]),
            (RegisterFile::X86, ..) if number.is_empty() && name.len() <= 3 => {
                format!("r{}", name.get(name.len().checked_sub(2)?..)?)
            }
            (RegisterFile::AArch64, "w" | "x", "") => format!("x{number}"),
            (RegisterFile::AArch64, "fp", _) => "x29".into(),
            (RegisterFile::AArch64, "lr", _) => "x30".into(),
            (RegisterFile::AArch64, "wzr", _) => "xzr".into(),
            (RegisterFile::AArch64, "b" | "h" | "s" | "d" | "q" | "z", "") => format!("z{number}"),
            (RegisterFile::RiscV, "x" | "f", "_h" | "_w" | "_f" | "_d") => {
                format!("{letters}{number}")
            }
            (.., "") => name.into(),
            _ => return None,
        })
    }

    /// Whether a call under the C convention keeps at least the low part of this whole register.
    pub fn is_kept_by_calls(self, whole: &str) -> bool {
        let number = whole.trim_start_matches(char::is_alphabetic).parse().unwrap_or(0);
        match self {
            RegisterFile::X86 => {
                matches!(whole, "rbx" | "rbp" | "rsp" | "r12" | "r13" | "r14" | "r15")
            }
            RegisterFile::AArch64 if whole.starts_with('z') => (8..=15).contains(&number),
            RegisterFile::AArch64 => (19..=29).contains(&number) || matches!(whole, "sp" | "xzr"),
            RegisterFile::RiscV => {
                matches!(number, 8 | 9 | 18..=27) || matches!(whole, "x0" | "x2" | "x3" | "x4")
            }
        }
    }
}
