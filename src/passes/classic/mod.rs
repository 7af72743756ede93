//! The passes of a compiler course. See `docs/classic.md` and `docs/course.md`.

pub mod adce;
pub mod dce;
pub mod early_cse;
mod edges;
mod expression;
pub mod gvn;
pub mod inline;
pub mod licm;
pub mod mem2reg;
mod pointers;
pub mod pre;
pub mod sccp;
pub mod simplifycfg;
mod speculate;
pub mod sroa;
pub mod strength_reduce;

use std::fmt::{self, Display};

/// How many things a sentence names.
const MAX_NAMED: usize = 4;

/// `a, b and c`, cut short where there are many.
fn listed(items: impl ExactSizeIterator<Item: Display> + Clone) -> impl Display {
    fmt::from_fn(move |f| {
        for (index, item) in items.clone().enumerate() {
            match index {
                0 => {}
                MAX_NAMED => return write!(f, " and {} more", items.len() - index),
                _ if index + 1 == items.len() => f.write_str(" and ")?,
                _ => f.write_str(", ")?,
            }
            write!(f, "{item}")?;
        }
        Ok(())
    })
}
