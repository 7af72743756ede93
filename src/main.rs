//! passwalk: a step-through debugger for compiler passes. `docs/architecture.md` is the map.

mod analysis;
mod body;
mod tui;
mod view;

fn main() {}
