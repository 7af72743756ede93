//! The targets, and the passes that each runs unless told otherwise.

use crate::arch::Arch;

/// Which IR a target's passes take.
#[derive(Clone, Copy, PartialEq, Eq, Debug, strum::Display)]
pub enum InputKind {
    #[strum(serialize = "LLVM IR")]
    Ir,
    #[strum(serialize = "Machine IR")]
    Mir,
}

impl InputKind {
    /// The end of a message for someone who needs this kind and has the other.
    pub fn advice(self) -> &'static str {
        match self {
            InputKind::Ir => "",
            InputKind::Mir => ". With `--lower-with llc`, your llc makes Machine IR of it",
        }
    }
}

/// One row of the table of targets.
#[derive(Debug)]
pub struct Target {
    pub name: &'static str,
    pub about: &'static str,
    pub arch: Option<Arch>,
    pub input: InputKind,
    pub pipeline: &'static str,
}

pub const TARGETS: &[Target] = &[
    Target {
        name: "generic",
        about: "any LLVM IR",
        arch: None,
        input: InputKind::Ir,
        pipeline: "instcombine",
    },
    Target {
        name: "ppc64",
        about: "64-bit PowerPC",
        arch: Some(Arch::PowerPc64),
        input: InputKind::Ir,
        pipeline: "instcombine,ppc-bool-ret-to-int",
    },
    Target {
        name: "ppc32",
        about: "32-bit PowerPC",
        arch: Some(Arch::PowerPc32),
        input: InputKind::Ir,
        pipeline: "instcombine,ppc-bool-ret-to-int",
    },
    Target {
        name: "genx",
        about: "Intel's GPUs",
        arch: Some(Arch::GenX),
        input: InputKind::Ir,
        pipeline: "instcombine,genx-func-baling,genx-group-baling",
    },
    Target {
        name: "riscv64",
        about: "64-bit RISC-V",
        arch: Some(Arch::RiscV64),
        input: InputKind::Mir,
        pipeline: "riscv-merge-base-offset",
    },
    Target {
        name: "riscv32",
        about: "32-bit RISC-V",
        arch: Some(Arch::RiscV32),
        input: InputKind::Mir,
        pipeline: "riscv-merge-base-offset",
    },
    Target {
        name: "colossus",
        about: "Graphcore's Colossus",
        arch: Some(Arch::Colossus),
        input: InputKind::Mir,
        pipeline: "colossus-and-elim",
    },
    Target {
        name: "machine",
        about: "any other Machine IR, to look at",
        arch: None,
        input: InputKind::Mir,
        pipeline: "none",
    },
];

impl Target {
    /// The target for this kind of input and architecture, or else the one for any architecture.
    pub fn detect(input: InputKind, arch: Option<Arch>) -> &'static Target {
        let find = |arch| TARGETS.iter().find(|it| it.input == input && it.arch == arch);
        find(arch).or(find(None)).unwrap_or(&TARGETS[0])
    }
}
