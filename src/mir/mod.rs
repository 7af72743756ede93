//! Machine IR, for any target.
//!
//! An opcode is only a name here: what it does is in [`crate::arch`]. Operands say for themselves
//! whether they are read or written, which is enough for control flow and def-use.

mod assembly;
mod function;
mod generated;
mod highlight;
mod inline_asm;
mod inst;
mod module;
mod parse;
mod print;

pub use function::*;
pub use generated::{GENERATED_ARCH, StackSlot, generated_file, slot_name};
pub use inst::*;
pub use module::*;
pub use parse::{LineReader, complete, is_mir, without_slot};
