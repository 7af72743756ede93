//! Tests of the command line, through the real binary.
#![cfg(test)]

mod bad_input;
mod common;
mod ppc;
mod run;
mod trace;
