//! The passes of a compiler course. See `docs/classic.md`.

pub mod dce;
pub mod early_cse;
mod edges;
pub mod licm;
pub mod mem2reg;
pub mod sccp;
pub mod simplifycfg;
mod speculate;
