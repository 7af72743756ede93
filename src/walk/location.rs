//! Where in the source an instruction came from.

use rustc_hash::FxHashMap;

use crate::body::{InstId, Symbol};

/// A place in a source file, with the call through which it was inlined.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Location {
    /// As the debug information names it, which may be relative to the compiler's folder.
    pub file: Symbol,
    pub line: u32,
    /// In bytes from 1, or 0 for the whole line.
    pub column: u32,
    /// The file and line of the call, in the function itself, that it was inlined at.
    pub call: Option<(Symbol, u32)>,
}

impl Location {
    /// `FILE:LINE` or `FILE:LINE:COLUMN`.
    pub fn parse(text: &str) -> Option<Location> {
        fn split_number(text: &str) -> Option<(&str, u32)> {
            let (rest, digits) = text.rsplit_once(':')?;
            Some((rest, digits.parse().ok()?))
        }
        let (rest, last) = split_number(text)?;
        let (file, line, column) =
            split_number(rest).map_or((rest, last, 0), |it| (it.0, it.1, last));
        Some(Location { file: Symbol::new(file), line, column, call: None })
    }

    /// Remarks and debug information spell the folders of one file differently.
    pub fn is_on_line_of(&self, other: &Location) -> bool {
        let name = |it: &Location| it.file.get().rsplit(['/', '\\']).next();
        self.line == other.line && name(self) == name(other)
    }

    pub fn is_at(&self, other: &Location) -> bool {
        self.column == other.column && self.is_on_line_of(other)
    }

    /// The line of the function's own source that it comes from.
    pub fn outermost(self) -> Location {
        match self.call {
            Some((file, line)) => Location { file, line, column: 0, call: None },
            None => self,
        }
    }
}

/// For one version of a function.
pub type Locations = FxHashMap<InstId, Location>;
