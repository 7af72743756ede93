//! Which registers share storage, and which a call leaves alone.

use super::{Arch, colossus, riscv};

/// A register's storage, as a set of cells in one of its machine's banks.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Storage {
    bank: Bank,
    cells: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Bank {
    Integer,
    Float,
    Vector,
    Condition,
}

/// The bits from `first` to `last`.
const fn run(first: u32, last: u32) -> u64 {
    (u64::MAX >> (63 - last)) & (u64::MAX << first)
}

impl Arch {
    /// Names are spelled with their `$`.
    pub fn registers_overlap(self, a: &str, b: &str) -> bool {
        let shared = |(a, b): (Storage, Storage)| a.bank == b.bank && a.cells & b.cells != 0;
        a == b || self.storage(a).zip(self.storage(b)).is_some_and(shared)
    }

    /// Whether a register survives a call under the usual convention. MIR only names a call's mask.
    pub fn call_preserves(self, register: &str) -> bool {
        let Some(Storage { bank, cells }) = self.storage(register) else { return false };
        let preserved = match (self, bank) {
            (Arch::RiscV64 | Arch::RiscV32, Bank::Integer) => 0b11101 | run(8, 9) | run(18, 27),
            (Arch::RiscV64 | Arch::RiscV32, Bank::Float) => run(8, 9) | run(18, 27),
            (Arch::Colossus, Bank::Integer) => run(7, 15),
            (Arch::Colossus, Bank::Float) => run(6, 7) | run(15, 15),
            (Arch::X86, Bank::Integer) => run(6, 11) | run(24, 31),
            (Arch::AArch64, Bank::Integer) => run(19, 32),
            (Arch::AArch64, Bank::Vector) => run(8, 15),
            (Arch::PowerPc64 | Arch::PowerPc32, Bank::Integer) => run(1, 2) | run(13, 31),
            (Arch::PowerPc64 | Arch::PowerPc32, Bank::Float) => run(14, 31),
            (Arch::PowerPc64 | Arch::PowerPc32, Bank::Vector) => run(20, 31),
            (Arch::PowerPc64 | Arch::PowerPc32, Bank::Condition) => run(8, 19),
            _ => 0,
        };
        cells & !preserved == 0
    }

    /// The registers that make up a RISC-V or Colossus register, lowest first, each under one name
    /// whatever width it is used at.
    pub fn parts(self, register: &str) -> Vec<String> {
        let Some(Storage { bank, cells }) = self.storage(register) else {
            return vec![register.to_owned()];
        };
        let name = |cell| match (self, bank) {
            (Arch::Colossus, _) => colossus::register_name(bank == Bank::Float, cell),
            (_, Bank::Integer) => format!("$x{cell}"),
            (_, Bank::Float) => format!("$f{cell}_d"),
            _ => format!("$v{cell}"),
        };
        (0..64).filter(|cell| cells >> cell & 1 == 1).map(name).collect()
    }

    /// MIR's spelling of a register that a user typed, perhaps without `$` or by its ABI name.
    pub fn register_named(self, typed: &str) -> Option<String> {
        let bare = typed.trim_start_matches('$');
        let numbered = (0..32).flat_map(|n| [format!("$x{n}"), format!("$f{n}_d")]);
        let mut by_abi = numbered.filter(|it| riscv::abi_name(it) == Some(bare));
        let name = match by_abi.next() {
            Some(name) if self != Arch::Colossus => name,
            _ => format!("${bare}"),
        };
        self.storage(&name).map(|_| name)
    }

    /// Whether one of [`Arch::parts`] always holds a value, so that liveness says nothing of it.
    pub fn is_reserved(self, register: &str) -> bool {
        let Some(Storage { bank, cells }) = self.storage(register) else { return true };
        let reserved = match (self, bank) {
            (Arch::Colossus, Bank::Integer) => run(8, 15),
            (Arch::Colossus, _) => run(15, 15),
            (Arch::RiscV64 | Arch::RiscV32, Bank::Integer) => 0b11101 | run(8, 8),
            (Arch::RiscV64 | Arch::RiscV32, Bank::Float) => 0,
            _ => u64::MAX,
        };
        cells & reserved != 0
    }

    fn storage(self, register: &str) -> Option<Storage> {
        if self == Arch::Colossus {
            let register = colossus::Register::parse(register)?;
            let bank = if register.is_float { Bank::Float } else { Bank::Integer };
            return Some(Storage {
                bank,
                cells: run(register.first, register.first + register.count - 1),
            });
        }
        // A tuple joins its members' names with `_`, and RISC-V adds a width in the same way.
        let mut members = register.strip_prefix('$')?.split('_').filter_map(|it| self.member(it));
        let first = members.next()?;
        Some(Storage { cells: members.fold(first.cells, |cells, it| cells | it.cells), ..first })
    }

    fn member(self, name: &str) -> Option<Storage> {
        let rest = name.trim_start_matches(char::is_alphabetic);
        let suffix = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let prefix = &name[..name.len() - rest.len()];
        let number =
            rest[..rest.len() - suffix.len()].parse().ok().filter(|&number: &u32| number < 32);
        let one = |bank, cell| Some(Storage { bank, cells: run(cell, cell) });
        match (self, prefix) {
            (Arch::X86, "xmm" | "ymm" | "zmm") => one(Bank::Vector, number?),
            (Arch::X86, "r") => x86_integer(number?, suffix == "b", false),
            (Arch::X86, _) => x86_legacy(name),
            (Arch::AArch64, "fp") => one(Bank::Integer, 29),
            (Arch::AArch64, "lr") => one(Bank::Integer, 30),
            (Arch::AArch64, "sp" | "wsp") => one(Bank::Integer, 31),
            (Arch::AArch64, "xzr" | "wzr") => one(Bank::Integer, 32),
            (Arch::AArch64, "b" | "h" | "s" | "d" | "q" | "z") => one(Bank::Vector, number?),
            (_, "x" | "w" | "r") => one(Bank::Integer, number?),
            (_, "f" | "vsl") => one(Bank::Float, number?),
            (_, "v" | "vf") => one(Bank::Vector, number?),
            (_, "lr") => one(Bank::Integer, 32),
            (_, "ctr") => one(Bank::Integer, 33),
            (_, "cr") => {
                let first = 4 * number.filter(|&field| field < 8)?;
                match ["lt", "gt", "eq", "un"].iter().position(|&bit| bit == suffix) {
                    Some(bit) => one(Bank::Condition, first + bit as u32),
                    None => Some(Storage { bank: Bank::Condition, cells: run(first, first + 3) }),
                }
            }
            _ => None,
        }
    }
}

/// Each register has two cells, its low byte and the rest, so that `al` and `ah` stay apart.
fn x86_integer(number: u32, is_low: bool, is_high: bool) -> Option<Storage> {
    let cells = run(2 * number + u32::from(is_high), 2 * number + u32::from(!is_low));
    Some(Storage { bank: Bank::Integer, cells })
}

fn x86_legacy(name: &str) -> Option<Storage> {
    let names = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"];
    (0..).zip(names).find_map(|(number, word)| {
        let stem = word.trim_end_matches('x');
        match name.strip_prefix(stem) {
            Some("l") => x86_integer(number, true, false),
            Some("h") => x86_integer(number, false, true),
            _ if name.trim_start_matches(['r', 'e']) == word => x86_integer(number, false, false),
            _ => None,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn registers_overlap_their_parts_and_pairs_only() {
        let cases = [
            (Arch::X86, "$rax", "$al", "$dl"),
            (Arch::X86, "$al", "$eax", "$ah"),
            (Arch::X86, "$r8d", "$r8b", "$r9d"),
            (Arch::X86, "$sil", "$rsi", "$spl"),
            (Arch::AArch64, "$x29", "$fp", "$d29"),
            (Arch::AArch64, "$q0_q1", "$s1", "$w1"),
            (Arch::PowerPc64, "$cr1", "$cr1eq", "$cr0eq"),
            (Arch::RiscV64, "$f10_d", "$f10_f", "$x10"),
            (Arch::Colossus, "$md4", "$fp", "$lr"),
            (Arch::Colossus, "$aq1", "$ad3", "$m6"),
        ];
        for (arch, register, inside, outside) in cases {
            assert!(arch.registers_overlap(register, inside), "{register} {inside}");
            assert!(!arch.registers_overlap(register, outside), "{register} {outside}");
        }
    }
}
