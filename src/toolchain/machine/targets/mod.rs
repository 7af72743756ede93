//! What differs between the targets whose code can be run: one file for each.

mod aarch64;
mod riscv64;
mod x86_64;

use object::Architecture;

use super::ObjectFile;

/// The numbers of Linux's generic table, which every recent architecture uses.
const GENERIC_SYSTEM_CALLS: [(&str, u64); 7] = [
    ("OPENAT", 56),
    ("MMAP", 222),
    ("MUNMAP", 215),
    ("PRCTL", 167),
    ("PRLIMIT", 261),
    ("SETITIMER", 103),
    ("EXIT_GROUP", 94),
];

/// A 64-bit, little-endian instruction set, with its C calling convention on Linux.
pub struct Target {
    architecture: Architecture,
    /// As the name of its emulator has it.
    pub(super) name: &'static str,
    pub(super) runs_natively: fn() -> bool,
    /// qemu's `-cpu`, for this code and for the least `vscale` that it counts on.
    pub(super) emulated_processor: fn(&ObjectFile, u64) -> String,
    /// The five routines that `runtime.ll` cannot have in IR:
    ///
    /// - `passwalk_start` moves to our stack, and gives the old one to `passwalk_main`.
    /// - `passwalk_system_call` takes the number last. Its instruction, `passwalk_gate`, ends a page
    ///   that holds no other code.
    /// - `passwalk_call` calls the function under test with its own caller's arguments, and with the
    ///   tape's values in the callee-saved registers.
    /// - `passwalk_abandon` is the second half of that, and works from any depth.
    /// - `passwalk_scramble` overwrites the registers that a callee need not keep.
    pub(super) assembly: fn(&ObjectFile) -> String,
    pub(super) system_calls: [(&'static str, u64); 7],
    /// What the kernel calls this target in a seccomp filter.
    pub(super) audit_architecture: u64,
    /// How many places in this code would call the system, if control came there.
    pub(super) count_system_calls: fn(&[u8]) -> usize,
    pub saved_registers: fn(&ObjectFile) -> Vec<String>,
    /// How many bits `signext` and `zeroext` fill.
    pub extended_width: u32,
    /// Whether they do so for a result too.
    pub extends_results: bool,
    pub passes_variadic_floats_as_integers: bool,
}

impl Target {
    pub(super) fn of(architecture: Architecture) -> Option<&'static Target> {
        let all = [&x86_64::TARGET, &aarch64::TARGET, &riscv64::TARGET];
        all.into_iter().find(|it| it.architecture == architecture)
    }
}

/// One `line` for each register, which is given the register and the offset of its word in a list.
fn for_each(registers: &[String], line: impl Fn(&str, usize) -> String) -> String {
    registers.iter().enumerate().map(|(index, it)| line(it, 8 * index) + "\n").collect()
}

fn numbered(prefix: &str, numbers: impl Iterator<Item = u32>) -> Vec<String> {
    numbers.map(|number| format!("{prefix}{number}")).collect()
}

/// The 32-bit words that start at every `stride` bytes.
fn words(code: &[u8], stride: usize) -> impl Iterator<Item = u32> {
    code.windows(4).step_by(stride).filter_map(|it| Some(u32::from_le_bytes(it.try_into().ok()?)))
}
