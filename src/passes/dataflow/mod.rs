//! Analyses that the user can step to their fixpoint. They change no code.
//!
//! These are the textbook's algorithms. The passes themselves use quicker ones, in `analysis`.

pub mod dominators;
pub mod frontiers;
pub mod liveness;
pub mod reaching_definitions;
mod rounds;
pub mod solver;
#[cfg(test)]
mod tests;

use std::fmt;

/// A set of a large function would fill the screen.
const MOST_SHOWN: usize = 16;

/// Names between braces. Nothing is spelled unless somebody is watching.
fn braces<I: Iterator<Item = String>>(count: usize, names: impl Fn() -> I) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        let mut shown: Vec<String> = names().take(MOST_SHOWN).collect();
        if count > MOST_SHOWN {
            shown.push(format!("… {} more", count - MOST_SHOWN));
        }
        write!(f, "{{{}}}", shown.join(", "))
    })
}
