//! The folds that do not fit a pattern: addresses, memory, calls, phis and control flow.

/// A row of a table of folds, for a function that gives `None` where it does not apply.
macro_rules! fold {
    ($family:literal, $name:literal, $on:expr, $find:path, $about:literal $(,)?) => {
        Fold {
            rule: crate::walk::Rule { name: $name, family: $family },
            about: $about,
            on: $on,
            find: |c, id| $find(c, id).ok_or(crate::walk::Refused),
        }
    };
}

mod address;
pub mod aggregate;
pub mod calls;
pub mod control;
pub mod freeze;
pub mod gep;
pub mod memory;
pub mod pointers;
pub mod query;
pub mod table;
pub mod through_phi;
pub mod undefined;

use super::Combiner;
use super::change::{Change, Draft, Fold};
