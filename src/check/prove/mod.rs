//! The ways to show that a claim holds for all inputs.

pub mod jumps;
pub mod lockstep;
pub mod slices;
pub mod smt;
