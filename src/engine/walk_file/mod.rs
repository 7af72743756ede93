//! The `.walk` file: its format, and how timelines go into it and come back.

pub mod format;
mod lines;
pub mod restore;
pub mod store;
