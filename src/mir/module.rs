//! A whole `.mir` file.

use super::Function;
use crate::arch::Arch;
use crate::ir;

/// The machine functions of a file, with the IR that they came from.
pub struct Module {
    /// The embedded LLVM IR, which may be empty. Its source is the whole file.
    pub ir: ir::Module,
    pub functions: Vec<Function>,
    pub arch: Option<Arch>,
    /// The LLVM that printed the file, where that shows.
    pub release: Option<Release>,
}

/// The releases that can be told apart by the fields that they print.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Release {
    Llvm16,
    Llvm19,
    Llvm22,
}

impl Release {
    /// The first of these releases to print a function's field called `key`.
    pub(super) fn of_key(key: &str) -> Option<Release> {
        match key {
            "noPhis" | "isSSA" | "noVRegs" | "hasFakeUses" => Some(Release::Llvm22),
            "isOutlined" | "entry_values" | "isCalleeSavedInfoValid" => Some(Release::Llvm19),
            "debugInstrRef" | "callsEHReturn" => Some(Release::Llvm16),
            _ => None,
        }
    }
}
