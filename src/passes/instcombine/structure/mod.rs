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
mod alias;
pub mod control;
pub mod gep;
pub mod memory;
pub mod pointers;
mod query;
pub mod through_phi;

use std::fmt::Display;

use super::Combiner;
use super::change::{Change, Draft, Fold};

impl Draft<'_> {
    fn explain(self, sentence: impl Display) -> Option<Change> {
        self.because(sentence).ok()
    }
}
