//! The passes of a compiler course. See `docs/classic.md`.

pub mod early_cse;
mod edges;
pub mod licm;
pub mod simplifycfg;
mod speculate;
