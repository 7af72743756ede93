//! Where in the source an instruction came from.

use rustc_hash::FxHashMap;

use crate::body::{InstId, Symbol};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Location {
    /// As the debug information names it, which may be relative to the compiler's folder.
    pub file: Symbol,
    pub line: u32,
    /// In bytes from 1, or 0 for the whole line.
    pub column: u32,
    /// The file and line of the call that it was inlined at.
    pub call: Option<(Symbol, u32)>,
}

/// For one version of a function.
pub type Locations = FxHashMap<InstId, Location>;
