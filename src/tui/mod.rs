//! The debugger in the terminal.

pub mod theme;
