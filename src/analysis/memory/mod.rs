//! What pointers point to, and what may write there.

mod address;
mod alias;

pub use address::{Address, MAX_CHAIN, Term};

use crate::ir::{Function, Module};

/// Answers queries about the pointers of one function. Nothing is cached.
pub struct Memory<'a> {
    pub module: &'a Module,
    pub body: &'a Function,
}
