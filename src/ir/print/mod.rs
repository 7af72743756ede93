//! IR to text.

mod baling;
mod constant;
mod inst;
mod module;
#[cfg(test)]
mod tests;

use std::fmt;

pub use inst::Printer;
pub use module::{PrintedFunction, declaration};

/// The items, with commas between them.
pub fn separated(items: impl Iterator<Item: fmt::Display> + Clone) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        items.clone().enumerate().try_for_each(|(index, item)| {
            f.write_str(if index == 0 { "" } else { ", " })?;
            fmt::Display::fmt(&item, f)
        })
    })
}
