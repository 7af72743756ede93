//! Did a step keep the program's meaning?
//!
//! Nothing here may use `passes`, so that one mistake cannot both make a wrong step and pass it.

pub mod interpret;
pub mod machine;
pub mod search;
mod side;
pub mod smt;

pub use side::{Pair, Side};
