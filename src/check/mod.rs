//! Did a step keep the program's meaning?
//!
//! Every step, built in or real, becomes a [`Claim`], and [`Checker::judge`] gives it a verdict.
//! [`Steps`] makes the claims of a built-in pass from its edits. [`Modules`] makes those of any
//! other source, by matching the code before with the code after.
//!
//! Nothing here may use `passes`, so that one mistake cannot both make a wrong step and pass it.

mod checker;
mod claim;
mod correspondence;
mod effort;
pub mod interpret;
pub mod machine;
mod modules;
mod program;
mod prove;
mod semantics;
mod steps;
mod test;
#[cfg(test)]
mod tests;

pub use checker::Checker;
pub use claim::{Claim, Pair, Scope, Side};
pub use effort::Effort;
pub use modules::{Modules, leads_to};
pub use program::{Comparison, Reference, has_main};
pub use steps::Steps;
