//! What is shown, free of any terminal.

pub mod graph;
