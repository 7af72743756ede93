//! A small back end for integer code on 64-bit RISC-V.
//!
//! `select` turns LLVM IR into Machine IR in SSA form, `phi-elimination` leaves that form,
//! `regalloc` gives out the registers, and `schedule` orders each block. The frame is left to llc.

mod drawing;
mod instructions;
mod names;
pub mod phi_elimination;
pub mod regalloc;
pub mod schedule;
pub mod select;
