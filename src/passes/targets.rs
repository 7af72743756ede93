//! The targets, and the passes that each runs unless told otherwise.

use crate::arch::Arch;

#[derive(Clone, Copy, PartialEq, Eq, Debug, strum::Display)]
pub enum InputKind {
    #[strum(serialize = "LLVM IR")]
    Ir,
}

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
];

impl Target {
    /// The target for this kind of input and architecture, or else the one for any architecture.
    pub fn detect(input: InputKind, arch: Option<Arch>) -> &'static Target {
        let find = |arch| TARGETS.iter().find(|it| it.input == input && it.arch == arch);
        find(arch).or(find(None)).unwrap_or(&TARGETS[0])
    }
}
