//! Did a step keep the program's meaning?
//!
//! Nothing here may use `passes`, so that one mistake cannot both make a wrong step and pass it.

mod checker;
pub mod interpret;
pub mod machine;
mod modules;
mod prove;
mod side;
mod steps;
pub mod test;

pub use checker::Checker;
pub use modules::Modules;
pub use side::{Pair, Side};
pub use steps::Steps;
pub use test::Effort;
