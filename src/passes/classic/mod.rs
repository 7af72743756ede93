//! The passes of a compiler course. See `docs/classic.md`.

pub mod dce;
pub mod mem2reg;
pub mod sccp;
