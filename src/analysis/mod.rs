//! Facts about a function that are computed from its code and change nothing.

pub mod bales;
pub mod bits;
mod cfg;
mod components;
mod def_use;
mod dominators;
pub mod induction;
mod liveness;
mod loops;
pub mod memory;
mod phis;
pub mod region;

pub use cfg::Cfg;
#[cfg(test)]
pub use cfg::random_cfg;
pub use components::{components, is_cycle};
pub use def_use::DefUse;
pub use dominators::Dominators;
pub use liveness::is_live_at;
pub use loops::{LoopId, Loops};
pub use phis::Phis;
