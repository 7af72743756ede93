//! The code on either side of a step.

use crate::ir::{Function, Module};

/// A function, and the module that it runs in. It stands in for the module's own function of its
/// name, if there is one.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
}

/// The claim that `after` refines `before`.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub before: Side<'a>,
    pub after: Side<'a>,
}
