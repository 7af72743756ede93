//! The dumps of a large module, at a cost that follows each function.
//!
//! Every dump of LLVM's takes time in proportion to the whole module, even a dump of one function.
//! So the user's compiler is given pieces of the real module, each with a few functions. A function's
//! replay is used only if it ends in the same code as the real compile does, and all others are dumped
//! from the real compile. A piece lacks the rest of the module, so no step is called bad on its word.

mod code_generator;
mod optimizer;
mod piece;
mod plan;
mod spans;

pub use code_generator::Pieces;
pub use optimizer::{PieceId, Replay, is_worthwhile};
