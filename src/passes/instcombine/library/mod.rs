//! What is known of the C library, and of the memory intrinsics that some of it becomes.

/// A row of a table of folds, for a function that takes a [`Call`].
macro_rules! library_fold {
    ($name:literal, $find:path, $about:literal) => {
        Fold {
            rule: crate::walk::Rule { name: $name, family: "library" },
            about: $about,
            on: |op| matches!(op, crate::ir::Op::Call(_)),
            find: |c, id| Call::of(c, id).and_then(|it| $find(&it)).ok_or(crate::walk::Refused),
        }
    };
}

pub mod allocation;
mod call;
pub mod compare;
pub mod copy;
mod functions;
pub mod intrinsics;
pub mod numbers;
pub mod output;
pub mod search;

use self::call::Call;
use self::functions::Function;
use super::Combiner;
use super::change::{Change, Draft, Fold};
use super::query::{binary, cast, int_of, is_zero, number};
