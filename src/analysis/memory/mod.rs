//! What pointers point to, and what may write there.

mod address;
mod alias;
mod private;
mod versions;

pub use address::{Address, MAX_CHAIN, Term};
pub use alias::{Alias, Location};
pub use private::PrivateSlots;
pub use versions::{Version, Versions};

use crate::ir::{Function, Module};

/// Answers queries about the pointers of one function. Nothing is cached.
#[derive(Clone, Copy)]
pub struct Memory<'a> {
    pub module: &'a Module,
    pub body: &'a Function,
}
