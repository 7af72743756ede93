//! Tests of the command line, through the real binary.
#![cfg(test)]

mod bad_input;
mod check;
mod classic;
mod classic_shapes;
mod colossus;
mod common;
mod csmith;
mod genx;
mod hunt;
mod llvm;
mod mir;
mod ppc;
mod riscv;
mod run;
mod trace;
