//! Tests of the command line, through the real binary.
#![cfg(test)]

mod bad_input;
mod check;
mod classic;
mod colossus;
mod common;
mod config;
mod csmith;
mod export;
mod genx;
mod hunt;
mod lessons;
mod llvm;
mod manual;
mod mir;
mod mutation;
mod pages;
mod ppc;
mod riscv;
mod run;
mod saved;
mod skip;
mod trace;
