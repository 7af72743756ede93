//! The pieces of a line of code, for colouring and for diffs inside a line.

use std::ops::Range;

/// What a piece of a line is, as far as its colour goes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, strum::EnumIter)]
pub enum TokenClass {
    Opcode,
    /// Flags, predicates, attributes and other reserved words.
    Keyword,
    /// A type or a register class.
    Type,
    /// A local value or a register.
    Local,
    Global,
    /// A block, where it is defined or named.
    Label,
    Constant,
    String,
    Metadata,
    Comment,
    Punctuation,
}

/// White space is no token: it is what lies between them.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Token {
    pub range: Range<usize>,
    pub class: TokenClass,
}
