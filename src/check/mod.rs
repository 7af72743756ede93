//! Did a step keep the program's meaning?
//!
//! Nothing here may use `passes`, so that one mistake cannot both make a wrong step and pass it.

mod checker;
mod flow;
mod identical;
pub mod interpret;
mod jumps;
pub mod machine;
mod modules;
pub mod search;
mod side;
mod slice;
pub mod smt;
mod steps;

pub use checker::Checker;
pub use modules::Modules;
pub use side::{Pair, Side};
pub use steps::{ALREADY_INVALID, Steps};
