//! What LLVM IR and Machine IR share: ids, blocks, instruction order and edits.
//!
//! A [`Body`] knows where its instructions stand but not what they mean. A [`Language`] supplies
//! the meaning, and [`Code`] is the result with the language erased, which is all that analyses
//! and panes need.

mod budget;
mod code;
mod demangle;
mod edit;
mod intern;
mod layout;
mod pasted;
mod source;
mod token;
mod uses;

pub use budget::{MemoryBudget, OverBudget};
pub use code::{Code, Language, Read, Successors, Vars};
pub use demangle::{demangle, demangle_path, function_title, readable_name};
pub use edit::{Edit, PartialInst};
pub use intern::{Interned, Interner, Symbol};
pub use layout::{Body, Place};
pub use pasted::Completed;
pub use source::{Snippet, SourceError, Span, Spelling, for_screen, newline_of, splice};
pub use token::{Token, TokenClass};
pub use uses::{Users, Uses};

use cranelift_entity::entity_impl;

/// An instruction of one function. The id outlives moves, rewrites and even erasure.
#[derive(
    Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub struct InstId(u32);
entity_impl!(InstId, "inst");

/// A block of one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(u32);
entity_impl!(BlockId, "block");

/// Something that instructions write and read.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Var {
    /// The value that an IR instruction computes.
    Result(InstId),
    /// An IR function's parameter, by position.
    Param(u32),
    /// A virtual register, by its spelling.
    Virtual(Symbol),
    /// A physical register, by its spelling.
    Physical(Symbol),
}
