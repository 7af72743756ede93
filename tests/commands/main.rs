//! Tests of the command line, through the real binary.
#![cfg(test)]

mod bad_input;
mod check;
mod classic;
mod colossus;
mod common;
mod compilers;
mod config;
mod course;
mod csmith;
mod data_layout;
mod export;
mod file_forms;
mod genx;
mod homework;
mod hunt;
mod lessons;
mod limits;
mod llvm;
mod llvm_23;
mod manual;
mod mir;
mod mir_forms;
mod mutation;
mod output;
mod pages;
mod pasted;
mod ppc;
mod privacy;
mod riscv;
mod run;
mod saved;
mod signals;
mod skip;
mod trace;
mod verdicts;
