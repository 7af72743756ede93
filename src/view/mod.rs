//! What is shown, free of any terminal.
//!
//! Every list is built as rows of ids, which is cheap, and a row becomes text only when it is
//! asked for. That keeps a step quick in a function of any size.

pub mod bales;
pub mod bits;
mod brackets;
mod columns;
pub mod comparison;
pub mod dominance;
mod facts;
pub mod folds;
pub mod graph;
pub mod history;
mod inline_diff;
pub mod listing;
mod negation;
pub mod notes;
pub mod origin;
pub mod outline;
pub mod overview;
pub mod prediction;
mod quiet;
pub mod refusals;
pub mod remarks;
pub mod runs;
mod scene;
pub mod search_path;
mod shape;
pub mod source;
mod text;
pub mod values;
pub mod verdicts;
pub mod why;
pub mod worklists;

pub use negation::negate;
pub use scene::{Scene, Target, Trial};
pub use text::{Text, Tone, count, matches, printable};
